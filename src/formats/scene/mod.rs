//! Scene files: shapes in TOML, and the height fields and meshes that they name.

mod description;
mod heights;
mod obj;
mod polygon;
#[cfg(test)]
mod tests;

use std::path::Path;

pub(crate) use description::Description;
use description::{FURTHEST_M, Point};

use super::SideFile;
use super::settings::Settings;
use crate::base::{Code, Error, Result};
use crate::math::{Quat, Vec3, from_wxyz};
use crate::scene::{Capsule, Mesh, Plane, Scene, Shape};

/// In a scene's height fields and meshes together. One field of 1025 by 1025 heights fits.
const MOST_TRIANGLES: usize = 2_500_000;

/// The way to a file.
pub(crate) type Fetch<'a> = &'a dyn Fn(&Path) -> Result<SideFile>;

/// The scene in the TOML file at `path`.
pub(crate) fn read(path: &Path, fetch: Fetch) -> Result<Scene> {
    let file = fetch(path)?;
    let settings = Settings::from_toml(&file.name, &file.bytes)?;
    let description: Description = settings.parse("", settings.value.clone())?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let beside = |named: &Path| match named.starts_with("~") {
        true => fetch(named),
        false => fetch(&folder.join(named)),
    };
    description.build(&settings, &beside)
}

impl Description {
    /// `settings` is where it was written, for the places of faults.
    pub(crate) fn build(&self, settings: &Settings, fetch: Fetch) -> Result<Scene> {
        let mut shapes = self.simple_shapes(settings)?;
        let mut room = MOST_TRIANGLES;
        let mut add = |place: String, path: &Path, read: &dyn Fn(&[u8], usize) -> Result<Mesh>| {
            let mesh = fetch(path)
                .and_then(|file| read(&file.bytes, room).map_err(|error| error.in_file(file.name)))
                .map_err(|fault| settings.blame(&place, fault))?;
            room = room.saturating_sub(mesh.faces().len());
            shapes.push(Shape::Mesh(Box::new(mesh)));
            Ok::<(), Error>(())
        };
        for (index, field) in self.height_field.iter().enumerate() {
            let read = |bytes: &[u8], room| heights::read(bytes, field, room);
            add(format!("height_field.{index}.path"), &field.path, &read)?;
        }
        for (index, mesh) in self.mesh.iter().enumerate() {
            let read = |bytes: &[u8], room| obj::read(bytes, mesh, room);
            add(format!("mesh.{index}.path"), &mesh.path, &read)?;
        }
        if shapes.is_empty() {
            let message =
                "the scene is empty; add a plane, box, sphere, capsule, height_field or mesh";
            return Err(settings.error("", Code::SceneEmpty, message));
        }
        Ok(Scene::new(shapes))
    }

    fn simple_shapes(&self, settings: &Settings) -> Result<Vec<Shape>> {
        let mut shapes = Vec::new();
        for (index, plane) in self.plane.iter().enumerate() {
            let normal = plane.normal.vector().try_normalize(1e-12).ok_or_else(|| {
                settings.bad_value(&format!("plane.{index}.normal"), "`normal` has no length")
            })?;
            shapes.push(Shape::Plane(Plane { point: plane.point.vector(), normal }));
        }
        for (index, cuboid) in self.r#box.iter().enumerate() {
            let size = Vec3::from(cuboid.size.map(|length| length.metres()));
            let mesh = Mesh::cuboid(cuboid.center.vector(), size, turned(cuboid.rotation_deg));
            shapes.push(Shape::Mesh(Box::new(mesh.ok_or_else(|| {
                let message = "`size` is too small for a box so far from the origin";
                settings.bad_value(&format!("box.{index}.size"), message)
            })?)));
        }
        let spheres =
            self.sphere.iter().map(|sphere| (sphere.center, sphere.center, sphere.radius));
        let capsules = self.capsule.iter().map(|it| (it.start, it.end, it.radius));
        shapes.extend(spheres.chain(capsules).map(|(start, end, radius)| {
            let (start, end, radius) = (start.vector(), end.vector(), radius.metres());
            Shape::Capsule(Capsule { start, end, radius })
        }));
        Ok(shapes)
    }
}

/// About the world's X, then its Y, then its Z.
fn turned(degrees: Point) -> Quat {
    (0..3).fold(Quat::identity(), |earlier, axis| {
        let (sin, cos) = libm::sincosf(degrees.vector()[axis].to_radians() / 2.0);
        let mut wxyz = [cos, 0.0, 0.0, 0.0];
        wxyz[1 + axis] = sin;
        from_wxyz(wxyz) * earlier
    })
}

fn is_in_range(metres: f32) -> bool {
    f64::from(metres).abs() <= FURTHEST_M
}

/// `room` is the triangle budget that earlier files have left.
fn check_room(triangles: usize, room: usize) -> Result<()> {
    if triangles <= room {
        return Ok(());
    }
    let message = format!(
        "this brings the scene to {} triangles, over the limit of {MOST_TRIANGLES}; crop it to \
         where the motion is, or make it coarser",
        triangles.saturating_add(MOST_TRIANGLES - room)
    );
    Err(Error::new(Code::SceneTooLarge, message))
}
