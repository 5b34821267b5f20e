//! `<geom>` as a shape.

use super::settings::{MAIN, Settings, turn_from_z};
use crate::base::Result;
use crate::formats::robot::mesh::Meshes;
use crate::formats::robot::xml::Element;
use crate::math::{Vec3, direction, from_wxyz, normalized};
use crate::robot::Shape;

/// Whether a geom, with its defaults filled in, takes part in contacts.
pub(super) fn collides(geom: &Element, model: &Element) -> bool {
    let is_paired = |name: &str| {
        let pairs = model.all("contact").flat_map(|contact| contact.all("pair"));
        pairs
            .flat_map(|pair| ["geom1", "geom2"].map(|key| pair.text(key)))
            .any(|own| own == Some(name))
    };
    ["contype", "conaffinity"].iter().any(|key| geom.text(key).map(str::trim) != Some("0"))
        || geom.text("name").is_some_and(is_paired)
}

/// In the space that the geom is placed in. `None` for a plane or the like, and for an absent mesh.
pub(super) fn shape(
    geom: &Element,
    model: &Element,
    settings: &Settings,
    meshes: &mut Meshes,
) -> Result<Option<Shape>> {
    let ((mut at, mut turn), mut sizes) = (settings.placement(geom)?, geom.list("size")?);
    let kind = geom.text("type").unwrap_or("sphere");
    if let Some(name) = geom.text("mesh").filter(|_| kind == "mesh" || sizes.is_empty()) {
        return Ok(mesh(name, model, settings, meshes)?.map(|shape| shape.placed(at, turn)));
    }
    if let Some(ends) = geom.numbers::<6>("fromto")? {
        let [from, to] = [0, 3].map(|start| Vec3::from_column_slice(&ends[start..start + 3]));
        (at, turn) = (0.5 * (from + to), turn_from_z(direction(from - to)));
        let across = if matches!(kind, "box" | "ellipsoid") { 2 } else { 1 };
        sizes = sizes
            .first()
            .map(|&size| [vec![size; across], vec![0.5 * (to - from).norm()]].concat())
            .unwrap_or_default();
    }
    let shape = match (kind, &sizes[..]) {
        ("sphere", &[radius, ..]) => Shape::capsule(radius, 0.0),
        ("capsule", &[radius, half, ..]) => Shape::capsule(radius, half),
        ("cylinder", &[radius, half, ..]) => Shape::cylinder(radius, half),
        ("box", &[x, y, z, ..]) => Shape::cuboid(Vec3::new(x, y, z)),
        ("ellipsoid", &[x, y, z, ..]) => Shape::ellipsoid(Vec3::new(x, y, z)),
        ("sphere" | "capsule" | "cylinder" | "box" | "ellipsoid", _) => {
            return Err(geom.fault(format!("`size` has too few numbers for a {kind}")));
        }
        _ => return Ok(None),
    };
    Ok(Some(shape.placed(at, turn)))
}

fn mesh(
    name: &str,
    model: &Element,
    settings: &Settings,
    meshes: &mut Meshes,
) -> Result<Option<Shape>> {
    let is_named = |mesh: &&Element| {
        let stem = || {
            mesh.text("file")?.rsplit(['/', '\\']).next()?.rsplit_once('.').map(|(stem, _)| stem)
        };
        mesh.text("name").or_else(stem) == Some(name)
    };
    let Some(mesh) = model.all("asset").flat_map(|asset| asset.all("mesh")).find(is_named) else {
        return Ok(None);
    };
    let mesh = settings.filled(mesh, MAIN)?;
    let shape = match mesh.text("file") {
        Some(file) if file.starts_with('/') || settings.mesh_folder.is_empty() => {
            meshes.shape(&[file.to_owned()], Vec3::repeat(1.0))?
        }
        Some(file) => meshes.shape(
            &[format!("{}/{file}", settings.mesh_folder.trim_end_matches('/'))],
            Vec3::repeat(1.0),
        )?,
        None => Shape::mesh(&Vec::from_iter(
            mesh.list("vertex")?.chunks_exact(3).map(Vec3::from_column_slice),
        )),
    };
    let back = mesh
        .numbers("refquat")?
        .map(|wxyz| normalized(from_wxyz(wxyz).coords).inverse())
        .unwrap_or_default();
    let (origin, scale) = (
        mesh.vector("refpos")?.unwrap_or_default(),
        mesh.vector("scale")?.unwrap_or(Vec3::repeat(1.0)),
    );
    Ok(shape.map(|mut shape| {
        shape.points.iter_mut().for_each(|at| *at = (back * (*at - origin)).component_mul(&scale));
        shape
    }))
}
