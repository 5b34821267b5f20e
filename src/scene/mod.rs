//! Static collision geometry, with ray casts, sphere casts and nearest-point queries.
//!
//! Metres, Y up. `parry3d` provides the BVHs and nearest points. Casts are analytic, since its
//! sphere casts iterate to a tolerance and its rays can slip between two triangles.

mod hit;
mod mesh;
mod primitives;
mod scenery;
mod sketch;
mod sphere_cast;
#[cfg(test)]
mod tests;

use std::fmt;

use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhNode};
use parry3d::query::PointQuery;

pub(crate) use hit::Hit;
use hit::to_parry;
pub(crate) use mesh::Mesh;
pub(crate) use primitives::{Capsule, Plane};
pub(crate) use scenery::{Goal, Scenery, Staging};
pub(crate) use sketch::Sketch;
use sphere_cast::SphereCast;

use crate::math::Vec3;

pub(crate) enum Shape {
    Plane(Plane),
    Capsule(Capsule),
    Mesh(Box<Mesh>),
}

pub(crate) struct Scene {
    shapes: Vec<Shape>,
    /// A BVH of the bounded shapes.
    tree: Bvh,
    /// The index in `shapes` of each leaf of the tree.
    bounded: Vec<usize>,
    unbounded: Vec<usize>,
}

impl Scene {
    pub(crate) fn new(shapes: Vec<Shape>) -> Self {
        let (bounded, unbounded): (Vec<usize>, _) =
            (0..shapes.len()).partition(|&index| shapes[index].bounds().is_some());
        let boxes: Vec<Aabb> = shapes.iter().filter_map(Shape::bounds).collect();
        let tree = Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes);
        Self { shapes, tree, bounded, unbounded }
    }

    /// The first front face that a ray hits. A shape that contains `origin` is not hit on the way
    /// out. `direction` has unit length.
    pub(crate) fn ray(&self, origin: Vec3, direction: Vec3, reach: f32) -> Option<Hit> {
        self.cast(&SphereCast::new(origin, 0.0, direction, reach)?)
    }

    /// Where a moving ball first touches. `distance` is how far its centre went, which is 0 if it
    /// overlaps something from the start; the point and normal are then those of [`Scene::nearest`].
    pub(crate) fn sphere_cast(
        &self,
        origin: Vec3,
        radius: f32,
        direction: Vec3,
        reach: f32,
    ) -> Option<Hit> {
        match self.nearest(origin)? {
            hit if hit.distance <= radius => Some(Hit { distance: 0.0, ..hit }),
            hit if hit.distance > radius + reach => None,
            _ => self.cast(&SphereCast::new(origin, radius, direction, reach)?),
        }
    }

    /// The nearest point of the nearest shape, or of the one that `point` is deepest in. `distance`
    /// is below 0 inside a solid, and under a plane, a height field or the face of a mesh.
    pub(crate) fn nearest(&self, point: Vec3) -> Option<Hit> {
        if !point.iter().all(|value| value.is_finite()) {
            return None;
        }
        let least =
            |node: &BvhNode| match node.aabb().distance_to_local_point(to_parry(point), true) {
                outside if outside > 0.0 => outside,
                _ => f32::MIN,
            };
        self.best(least, |shape| shape.nearest(point)).filter(|hit| hit.distance.is_finite())
    }

    fn cast(&self, sweep: &SphereCast) -> Option<Hit> {
        self.best(|node| sweep.enters(node), |shape| shape.cast(sweep))
    }

    /// The nearest hit. `least` gives a lower bound on the distance of any shape in a node.
    fn best(
        &self,
        least: impl Fn(&BvhNode) -> f32,
        hit: impl Fn(&Shape) -> Option<Hit>,
    ) -> Option<Hit> {
        let of_leaf = |leaf: u32, _| hit(&self.shapes[self.bounded[leaf as usize]]);
        let bounded = self.tree.find_best(f32::MAX, |node, _| least(node), of_leaf);
        let others = self.unbounded.iter().filter_map(|&index| hit(&self.shapes[index]));
        others.chain(bounded.map(|(_, hit)| hit)).min_by(|a, b| a.distance.total_cmp(&b.distance))
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Scene of {} shapes", self.shapes.len())
    }
}

impl Shape {
    /// The bounding box of its interior, if that is finite.
    fn bounds(&self) -> Option<Aabb> {
        match self {
            Self::Plane(_) => None,
            Self::Capsule(capsule) => Some(capsule.bounds()),
            Self::Mesh(mesh) => mesh.bounds(),
        }
    }

    fn cast(&self, sweep: &SphereCast) -> Option<Hit> {
        match self {
            Self::Plane(plane) => sweep.plane(plane.point.cast(), plane.normal.cast()),
            Self::Capsule(Capsule { start, end, radius }) => {
                sweep.capsule(start.cast(), end.cast(), f64::from(*radius))
            }
            Self::Mesh(mesh) => mesh.cast(sweep),
        }
    }

    fn nearest(&self, point: Vec3) -> Option<Hit> {
        match self {
            Self::Plane(plane) => Some(plane.nearest(point)),
            Self::Capsule(capsule) => Some(capsule.nearest(point)),
            Self::Mesh(mesh) => mesh.nearest(point),
        }
    }
}
