//! URDF: links, and the joints between them.

use std::collections::BTreeMap;

use super::checked::{Draft, Mimic, range};
use super::mesh::Meshes;
use super::xml::Element;
use crate::base::{Code, Result, did_you_mean};
use crate::math::{Quat, Vec3, from_axis_angle};
use crate::motion::{Dof, DofKind, Limits};
use crate::robot::{Link, Shape};

/// Folders above the model's in which the root of a `package://` is looked for.
const PACKAGE_LEVELS: usize = 4;

/// A joint, with its place among the file's.
type Numbered<'a> = (usize, &'a Element);

pub(super) fn read(robot: &Element, meshes: &mut Meshes, limits: &Limits) -> Result<Draft> {
    if let Some(xacro) = robot.children.iter().find(|child| child.tag.starts_with("xacro:")) {
        return Err(
            xacro.error(Code::RobotUnsupported, "this is a template; run xacro on the file first")
        );
    }
    let links = by_name(robot, "link")?;
    by_name(robot, "joint")?;
    let (mut children, mut parents) = (BTreeMap::<&str, Vec<Numbered>>::new(), BTreeMap::new());
    for (number, joint) in robot.all("joint").enumerate() {
        let [parent, child] = ["parent", "child"].map(|tag| end(joint, tag, &links));
        children.entry(parent?).or_default().push((number, joint));
        if parents.insert(child.clone()?, joint).is_some() {
            return Err(joint.fault(format!(
                "the link {:?} is the child of two joints; a robot is a tree",
                child?
            )));
        }
    }
    let root = root(robot, &links, &children, &parents)?;

    let (mut draft, mut elements, mut numbers) = (Draft::default(), Vec::new(), Vec::new());
    let mut waiting: Vec<(&str, Option<(usize, Numbered)>)> = vec![(root, None)];
    while let Some((name, above)) = waiting.pop() {
        let (element, index) = (links[name], draft.model.links.len());
        let mut link = Link { name: name.to_owned(), mass: mass(element)?, ..Link::default() };
        if let Some((parent, (number, joint))) = above {
            (link.parent, (link.offset, link.rotation)) = (Some(parent), origin(joint)?);
            if let Some(dof) = dof(joint, index)? {
                draft.mimics.extend(mimic(joint, &dof)?);
                draft.model.dofs.push(dof);
                numbers.push(number);
            }
        }
        draft.model.links.push(link);
        draft.check_last(above.map_or(element, |(_, (_, joint))| joint), limits)?;
        elements.push(element);
        for &joint in children.get(name).into_iter().flatten().rev() {
            waiting.push((end(joint.1, "child", &links)?, Some((index, joint))));
        }
    }
    let is_read = |name: &str| draft.model.links.iter().any(|link| link.name == name);
    if let Some((name, joint)) = parents.iter().find(|(name, _)| !is_read(name)) {
        return Err(joint.fault(format!("the link {name:?} does not hang from the root {root:?}")));
    }
    let mut dofs = Vec::from_iter(numbers.into_iter().zip(std::mem::take(&mut draft.model.dofs)));
    dofs.sort_by_key(|(number, _)| *number);
    draft.model.dofs = dofs.into_iter().map(|(_, dof)| dof).collect();

    for tag in ["collision", "visual"] {
        let wanted = if tag == "visual" { draft.wants_looks() } else { vec![true; elements.len()] };
        for (index, link) in elements.iter().enumerate().filter(|(index, _)| wanted[*index]) {
            for element in link.all(tag) {
                let Some(shape) = shape(element, meshes)? else { continue };
                draft.add_shape(index, shape, element)?;
            }
        }
    }
    Ok(draft)
}

fn by_name<'a>(robot: &'a Element, tag: &'a str) -> Result<BTreeMap<&'a str, &'a Element>> {
    let mut named = BTreeMap::new();
    for element in robot.all(tag) {
        let name = element.required("name")?;
        if named.insert(name, element).is_some() {
            return Err(element.fault(format!("there is already a {tag} {name:?}")));
        }
    }
    Ok(named)
}

/// The name of a joint's parent or child.
fn end<'a>(joint: &'a Element, tag: &str, links: &BTreeMap<&str, &Element>) -> Result<&'a str> {
    let end = joint.child(tag).ok_or_else(|| joint.fault(format!("a joint needs a <{tag}>")))?;
    let name = end.required("link")?;
    if !links.contains_key(name) {
        return Err(
            end.fault(format!("there is no link {name:?}{}", did_you_mean(name, links.keys())))
        );
    }
    Ok(name)
}

/// The link that is nobody's child, or the robot below it if it stands for the world.
fn root<'a>(
    robot: &Element,
    links: &BTreeMap<&'a str, &'a Element>,
    children: &BTreeMap<&str, Vec<Numbered<'a>>>,
    parents: &BTreeMap<&str, &Element>,
) -> Result<&'a str> {
    // A link that no joint names is no part of the robot.
    let mut roots = links
        .iter()
        .filter(|(name, _)| !parents.contains_key(*name) && children.contains_key(*name));
    let (&root, _) = roots
        .next()
        .ok_or_else(|| robot.fault("it has no root: a link with joints that is nobody's child"))?;
    if let Some((other, link)) = roots.next() {
        return Err(link.fault(format!(
            "both {root:?} and {other:?} are nobody's child; a robot has one root"
        )));
    }
    match children[root][..] {
        [(_, joint)]
            if root == "world" && joint.text("type") == Some("fixed")
                || joint.text("type") == Some("floating") =>
        {
            end(joint, "child", links)
        }
        _ => Ok(root),
    }
}

fn origin(element: &Element) -> Result<(Vec3, Quat)> {
    let Some(origin) = element.child("origin") else { return Ok(Default::default()) };
    let angles = origin.vector("rpy")?.unwrap_or_default();
    let [roll, pitch, yaw] =
        [0, 1, 2].map(|axis| from_axis_angle(Vec3::ith(axis, 1.0), angles[axis]));
    Ok((origin.vector("xyz")?.unwrap_or_default(), yaw * pitch * roll))
}

fn mass(link: &Element) -> Result<Option<(f32, Vec3)>> {
    let Some(inertial) = link.child("inertial") else { return Ok(None) };
    let mass = inertial.child("mass").map(|mass| mass.number("value")).transpose()?.flatten();
    Ok(Some((mass.unwrap_or_default().max(0.0), origin(inertial)?.0)))
}

/// `None` for a fixed joint.
fn dof(joint: &Element, link: usize) -> Result<Option<Dof>> {
    let (kind, is_limited) = match joint.required("type")? {
        "fixed" => return Ok(None),
        "revolute" => (DofKind::Hinge, true),
        "continuous" => (DofKind::Hinge, false),
        "prismatic" => (DofKind::Slide, true),
        other => {
            let message = format!(
                "a {other:?} joint cannot be followed; joints are revolute, continuous, prismatic or fixed"
            );
            return Err(joint.error(Code::RobotUnsupported, message));
        }
    };
    let limit = joint.child("limit");
    let number = |key| limit.map(|limit| limit.number(key)).transpose().map(Option::flatten);
    let ends = [number("lower")?, number("upper")?];
    // Exporters write a range of 0 to 0, and a speed of 0, where they have none.
    let ends =
        Some(ends.map(Option::unwrap_or_default)).filter(|ends| is_limited && *ends != [0.0; 2]);
    Ok(Some(Dof {
        name: joint.required("name")?.to_owned(),
        joint: link,
        kind,
        axis: joint
            .child("axis")
            .map(|axis| axis.axis("xyz"))
            .transpose()?
            .flatten()
            .unwrap_or(Vec3::x())
            .into(),
        rest: 0.0,
        range: limit.zip(ends).map(|(limit, ends)| range(limit, ends)).transpose()?,
        max_speed: number("velocity")?.filter(|&speed| speed > 0.0),
        mimics: None,
        mirror: None,
    }))
}

fn mimic(joint: &Element, dof: &Dof) -> Result<Option<Mimic>> {
    let Some(mimic) = joint.child("mimic") else { return Ok(None) };
    Ok(Some(Mimic {
        follower: dof.name.clone(),
        leader: mimic.required("joint")?.to_owned(),
        factor: mimic.number("multiplier")?.unwrap_or(1.0),
        offset: mimic.number("offset")?.unwrap_or_default(),
        is_from_rest: false,
        place: mimic.clone(),
    }))
}

/// Of a `<collision>` or a `<visual>`.
fn shape(element: &Element, meshes: &mut Meshes) -> Result<Option<Shape>> {
    let Some(form) = element.child("geometry").and_then(|own| own.children.first()) else {
        return Ok(None);
    };
    let size =
        |key| form.required(key).and_then(|_| form.number(key)).map(Option::unwrap_or_default);
    let shape = match &*form.tag {
        "box" => form.vector("size")?.map(|size| Shape::cuboid(0.5 * size)),
        "sphere" => Some(Shape::capsule(size("radius")?, 0.0)),
        "capsule" => Some(Shape::capsule(size("radius")?, 0.5 * size("length")?)),
        "cylinder" => Some(Shape::cylinder(size("radius")?, 0.5 * size("length")?)),
        "mesh" => meshes.shape(
            &mesh_paths(form.required("filename")?),
            form.vector("scale")?.unwrap_or(Vec3::repeat(1.0)),
        )?,
        _ => None,
    };
    let (at, turn) = origin(element)?;
    Ok(shape.map(|shape| shape.placed(at, turn)))
}

/// Where a mesh may be, from the model's folder. A package's folder is that or one above it, under any
/// name, or lies beside one of those.
fn mesh_paths(name: &str) -> Vec<String> {
    let Some(full) = name.strip_prefix("package://") else {
        return vec![name.strip_prefix("file://").unwrap_or(name).to_owned()];
    };
    let within = full.split_once('/').map_or(full, |(_, within)| within);
    (0..=PACKAGE_LEVELS)
        .flat_map(|levels| [full, within].map(|path| "../".repeat(levels) + path))
        .collect()
}
