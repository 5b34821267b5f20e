//! MJCF, MuJoCo's format: bodies within bodies.

mod geoms;
mod includes;
mod settings;

use self::settings::{MAIN, Settings};
use super::Fetch;
use super::checked::{Draft, Mimic, range};
use super::mesh::Meshes;
use super::xml::Element;
use crate::base::{Code, Note, Result};
use crate::math::{Quat, Vec3};
use crate::motion::{Dof, DofKind, Limits};
use crate::robot::Link;

/// A position and a rotation.
type Placement = (Vec3, Quat);

struct Reader<'a> {
    settings: Settings<'a>,
    limits: &'a Limits,
    draft: Draft,
    /// Each with its defaults filled in, its link, and the place there of the frame that holds it.
    geoms: Vec<(Element, usize, Placement)>,
}

pub(super) fn read(
    mut model: Element,
    fetch: Fetch,
    meshes: &mut Meshes,
    limits: &Limits,
) -> Result<Draft> {
    includes::expand(&mut model, fetch, limits)?;
    let mut reader = Reader {
        settings: Settings::of(&model)?,
        limits,
        draft: Draft::default(),
        geoms: Vec::new(),
    };
    let mut tops = Vec::new();
    model.all("worldbody").try_for_each(|world| top_bodies(world, MAIN, &mut tops))?;
    // A scene's props have fewer joints than its robot.
    let robot = tops.into_iter().rev().max_by_key(|(body, _)| count_joints(body));
    let (robot, class) = robot.ok_or_else(|| model.fault("it has no <body> in a <worldbody>"))?;
    reader.body(robot, None, class, Placement::default())?;

    let Reader { settings, mut draft, geoms, .. } = reader;
    for collides in [true, false] {
        let wanted =
            if collides { vec![true; draft.model.links.len()] } else { draft.wants_looks() };
        for (geom, link, (at, turn)) in &geoms {
            if wanted[*link]
                && geoms::collides(geom, &model) == collides
                && let Some(shape) = geoms::shape(geom, &model, &settings, meshes)?
            {
                draft.add_shape(*link, shape.placed(*at, *turn), geom)?;
            }
        }
    }
    equalities(&model, &settings, &mut draft)?;
    Ok(draft)
}

/// The bodies of the world or of a frame in it, each with the class that it inherits.
fn top_bodies<'a>(
    holder: &'a Element,
    class: &'a str,
    tops: &mut Vec<(&'a Element, &'a str)>,
) -> Result<()> {
    refuse_generated(holder)?;
    tops.extend(holder.all("body").map(|body| (body, class)));
    holder
        .all("frame")
        .try_for_each(|frame| top_bodies(frame, frame.text("childclass").unwrap_or(class), tops))
}

fn refuse_generated(holder: &Element) -> Result<()> {
    let generated =
        holder.children.iter().find(|child| matches!(&*child.tag, "attach" | "replicate"));
    generated.map_or(Ok(()), |element| {
        let message = format!(
            "<{}> is not expanded; save the compiled model from MuJoCo, and name that",
            element.tag
        );
        Err(element.error(Code::RobotUnsupported, message))
    })
}

fn count_joints(element: &Element) -> usize {
    usize::from(element.tag == "joint") + element.children.iter().map(count_joints).sum::<usize>()
}

fn within((origin, above): Placement, (at, turn): Placement) -> Placement {
    (origin + above * at, above * turn)
}

impl Reader<'_> {
    /// Each joint gets a link at its anchor. The last is the body itself if that lies there too.
    fn body(
        &mut self,
        body: &Element,
        mut parent: Option<usize>,
        class: &str,
        frame: Placement,
    ) -> Result<()> {
        let class = body.text("childclass").unwrap_or(class);
        let name = body
            .text("name")
            .map_or_else(|| format!("body_{}", self.draft.model.links.len()), str::to_owned);
        let joints = body.all("joint").map(|joint| self.settings.filled(joint, class));
        let mut joints = joints.collect::<Result<Vec<_>>>()?;
        let mut place = within(frame, self.settings.placement(body)?);
        if parent.is_none() {
            // A row gives the root's place, whatever joints let it float.
            (place, joints) = Default::default();
        } else if let Some(free) = body.child("freejoint") {
            return Err(free.fault("only a body in the <worldbody> may be free"));
        }
        let mut is_own_link = false;
        for joint in &joints {
            let anchor = joint.vector("pos")?.unwrap_or_default();
            let dof = self.dof(joint)?;
            let anchor = if dof.kind == DofKind::Hinge { anchor } else { Vec3::zeros() };
            let link = Link {
                name: dof.name.clone(),
                parent,
                offset: place.0 + place.1 * anchor,
                rotation: place.1,
                is_virtual: true,
                ..Link::default()
            };
            (parent, place, is_own_link) =
                (Some(dof.joint), (-anchor, Quat::identity()), anchor == Vec3::zeros());
            self.draft.model.dofs.push(dof);
            self.add(link, joint)?;
        }
        if !is_own_link {
            self.add(Link { parent, offset: place.0, rotation: place.1, ..Link::default() }, body)?;
        }
        let index = self.draft.model.links.len() - 1;
        let link = &mut self.draft.model.links[index];
        (link.name, link.is_virtual) = (name, false);
        if let Some(inertial) = body.child("inertial") {
            link.mass = Some((
                inertial.number("mass")?.unwrap_or_default().max(0.0),
                inertial.vector("pos")?.unwrap_or_default(),
            ));
        }
        self.contents(body, index, class, Placement::default())
    }

    /// Of a body, or of a frame in it.
    fn contents(
        &mut self,
        holder: &Element,
        link: usize,
        class: &str,
        frame: Placement,
    ) -> Result<()> {
        refuse_generated(holder)?;
        for child in &holder.children {
            match &*child.tag {
                "geom" => self.geoms.push((self.settings.filled(child, class)?, link, frame)),
                "body" => self.body(child, Some(link), class, frame)?,
                "frame" => {
                    let inner = within(frame, self.settings.placement(child)?);
                    self.contents(child, link, child.text("childclass").unwrap_or(class), inner)?;
                }
                "joint" if holder.tag == "frame" => {
                    return Err(child.error(
                        Code::RobotUnsupported,
                        "a joint must stand in its <body>, and not in a <frame>",
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add(&mut self, link: Link, element: &Element) -> Result<()> {
        self.draft.model.links.push(link);
        self.draft.check_last(element, self.limits)
    }

    /// For the next link.
    fn dof(&self, joint: &Element) -> Result<Dof> {
        let (kind, unit) = match joint.text("type").unwrap_or("hinge") {
            "hinge" => (DofKind::Hinge, self.settings.radians),
            "slide" => (DofKind::Slide, 1.0),
            other => {
                let message = format!(
                    "a {other:?} joint cannot be followed; below the root, joints are hinges or slides"
                );
                return Err(joint.error(Code::RobotUnsupported, message));
            }
        };
        let dofs = &self.draft.model.dofs;
        let name =
            joint.text("name").map_or_else(|| format!("joint_{}", dofs.len()), str::to_owned);
        if dofs.iter().any(|dof| dof.name == name) {
            return Err(joint.fault(format!("there is already a joint {name:?}")));
        }
        let ends = joint
            .numbers("range")?
            .filter(|ends| *ends != [0.0; 2] && joint.text("limited") != Some("false"));
        Ok(Dof {
            name,
            joint: self.draft.model.links.len(),
            kind,
            axis: joint.axis("axis")?.unwrap_or(Vec3::z()).into(),
            rest: joint.number("ref")?.unwrap_or_default() * unit,
            range: ends
                .map(|ends| range(joint, ends))
                .transpose()?
                .map(|ends| ends.map(|end| end * unit)),
            max_speed: None,
            mimics: None,
            mirror: None,
        })
    }
}

/// Joints that are tied to another become mimics, and those that are tied to none are held.
fn equalities(model: &Element, settings: &Settings, draft: &mut Draft) -> Result<()> {
    let all = model.all("equality").flat_map(|equality| &equality.children);
    let active = all.filter(|own| own.text("active") != Some("false"));
    for tie in active.clone().filter(|own| own.tag == "joint") {
        let tie = settings.filled(tie, MAIN)?;
        let mut terms = tie.list("polycoef")?;
        terms.extend([0.0, 1.0].into_iter().skip(terms.len()));
        if terms[2..].iter().any(|&term| term != 0.0) {
            return Err(tie.error(
                Code::RobotUnsupported,
                "a joint can follow another only in a straight line; `polycoef` has higher terms",
            ));
        }
        let follower = tie.required("joint1")?.to_owned();
        match tie.text("joint2").map(str::to_owned) {
            Some(leader) => draft.mimics.push(Mimic {
                follower,
                leader,
                factor: terms[1],
                offset: terms[0],
                is_from_rest: true,
                place: tie,
            }),
            None => {
                let held = draft.model.dofs.iter_mut().filter(|dof| dof.name == follower);
                held.for_each(|dof| dof.range = Some([dof.rest + terms[0]; 2]));
            }
        }
    }
    if active.clone().any(|own| own.tag == "connect") {
        let message =
            "linkages that <connect> closes are left open, so their rods and motors stay at rest";
        draft.model.notes.push(Note::new(Code::RobotOpenLinkage, message));
    }
    Ok(())
}
