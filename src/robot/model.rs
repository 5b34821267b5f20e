//! A robot as its file describes it.

use crate::base::Note;
use crate::math::{Quat, Vec3};
use crate::motion::Dof;

/// Lengths are finite, and in metres.
#[derive(Clone, Debug, Default)]
pub(crate) struct Model {
    /// Depth first, from the root. The root is at the origin, and is not turned.
    pub(crate) links: Vec<Link>,
    /// In the file's order. Each one's `joint` is a link other than the root.
    pub(crate) dofs: Vec<Dof>,
    pub(crate) notes: Vec<Note>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Link {
    pub(crate) name: String,
    pub(crate) parent: Option<usize>,
    /// Its place in its parent's space, at rest.
    pub(crate) offset: Vec3,
    pub(crate) rotation: Quat,
    /// Whether it only stands for one of a body's joints, which the file gives no link of its own.
    pub(crate) is_virtual: bool,
    /// Kilograms, and their centre in the link's space.
    pub(crate) mass: Option<(f32, Vec3)>,
    pub(crate) shapes: Vec<Shape>,
}

/// The convex hull of `points`, grown by `radius`, in its link's space.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub(crate) kind: ShapeKind,
    /// At least one.
    pub(crate) points: Vec<Vec3>,
    pub(crate) radius: f32,
    /// The axes that it was made along.
    pub(crate) axes: Quat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ShapeKind {
    /// A sphere or a capsule.
    Round,
    /// A box, a cylinder or an ellipsoid.
    Solid,
    Mesh,
}

/// Points on the rim of a cylinder: its side is then within 1% of its radius.
const RIM_POINTS: usize = 24;

impl Shape {
    fn new(kind: ShapeKind, points: Vec<Vec3>, radius: f32) -> Self {
        Self { kind, points, radius, axes: Quat::identity() }
    }

    /// Along Z. With no length it is a sphere.
    pub(crate) fn capsule(radius: f32, half_length: f32) -> Self {
        Self::new(ShapeKind::Round, vec![Vec3::z() * half_length, -Vec3::z() * half_length], radius)
    }

    pub(crate) fn cuboid(half: Vec3) -> Self {
        let corner =
            |bits: usize| Vec3::from_fn(|axis, _| half[axis] * [1.0, -1.0][bits >> axis & 1]);
        Self::new(ShapeKind::Solid, (0..8).map(corner).collect(), 0.0)
    }

    /// Along Z.
    pub(crate) fn cylinder(radius: f32, half_length: f32) -> Self {
        let rim = |step: usize| {
            let (sin, cos) = libm::sincosf(std::f32::consts::TAU * step as f32 / RIM_POINTS as f32);
            [half_length, -half_length].map(|z| Vec3::new(radius * cos, radius * sin, z))
        };
        Self::new(ShapeKind::Solid, (0..RIM_POINTS).flat_map(rim).collect(), 0.0)
    }

    pub(crate) fn ellipsoid(radii: Vec3) -> Self {
        let points = directions().map(|way| way.normalize().component_mul(&radii));
        Self::new(ShapeKind::Solid, points.collect(), 0.0)
    }

    /// Keeps the vertices that are outermost in some direction. `None` if there are none.
    pub(crate) fn mesh(vertices: &[Vec3]) -> Option<Self> {
        let outermost = |way: Vec3| {
            let heights = vertices.iter().map(|at| (at.dot(&way), at));
            heights
                .reduce(|best, next| if next.0 > best.0 { next } else { best })
                .map(|(_, at)| *at)
        };
        Some(Self::new(ShapeKind::Mesh, directions().map(outermost).collect::<Option<_>>()?, 0.0))
    }

    /// The shape turned, and then moved.
    pub(crate) fn placed(mut self, at: Vec3, turn: Quat) -> Self {
        self.points.iter_mut().for_each(|point| *point = at + turn * *point);
        Self { axes: turn * self.axes, ..self }
    }

    pub(crate) fn centre(&self) -> Vec3 {
        self.points.iter().sum::<Vec3>() / self.points.len() as f32
    }
}

/// Towards a cube's faces, edges and corners, and steeply towards the corners of each face. Those find
/// the corners of a sole under a wider foot.
fn directions() -> impl Iterator<Item = Vec3> {
    let cube =
        (0..27).map(|n| Vec3::from_fn(|axis, _| (n / 3_i32.pow(axis as u32) % 3 - 1) as f32));
    let corners = cube.clone().filter(|way| way.amin() > 0.0);
    let steep =
        corners.flat_map(|way| (0..3).map(move |axis| way + Vec3::ith(axis, 15.0 * way[axis])));
    cube.filter(|way| *way != Vec3::zeros()).chain(steep)
}
