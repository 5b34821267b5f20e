//! Analytic sphere casts against planes, capsules and triangles. A ray is a cast of radius 0.

use nalgebra::Vector3;
use parry3d::bounding_volume::BoundingVolume;
use parry3d::partitioning::BvhNode;
use parry3d::query::{Ray, RayCast};

use super::hit::{Hit, to_parry};
use crate::math::Vec3;

/// Float32 would lose a foot's few millimetres on a triangle that is a kilometre wide.
type Exact = Vector3<f64>;

/// Metres by which triangles overlap, and by which a cast may start under a surface and still meet
/// it. This is more than the rounding of a float32 within a hundred metres of the origin.
const SLACK: f64 = 1e-5;
/// Metres of margin around a BVH node, whose test is in float32.
const NODE_MARGIN: f32 = 1e-2;

pub(super) struct SphereCast {
    origin: Exact,
    radius: f64,
    direction: Exact,
    reach: f64,
    ray: Ray,
}

impl SphereCast {
    /// `None` for input that is not finite, a zero direction, or a negative radius or reach.
    pub(super) fn new(origin: Vec3, radius: f32, direction: Vec3, reach: f32) -> Option<Self> {
        let is_finite = origin.iter().chain(&direction).all(|value| value.is_finite());
        let exact = direction.cast::<f64>().try_normalize(0.0)?;
        (is_finite && radius >= 0.0 && reach >= 0.0).then(|| Self {
            origin: origin.cast(),
            radius: radius.into(),
            direction: exact,
            reach: reach.into(),
            ray: Ray::new(to_parry(origin), to_parry(exact.cast())),
        })
    }

    /// A lower bound on the distance to anything in the node, or `f32::MAX` if the cast misses it.
    pub(super) fn enters(&self, node: &BvhNode) -> f32 {
        let grown = node.aabb().loosened(self.radius as f32 + NODE_MARGIN);
        grown.cast_local_ray(&self.ray, self.reach as f32, true).unwrap_or(f32::MAX)
    }

    pub(super) fn plane(&self, point: Exact, normal: Exact) -> Option<Hit> {
        Some(self.hit(self.to_plane(point, normal)?, normal))
    }

    pub(super) fn capsule(&self, start: Exact, end: Exact, radius: f64) -> Option<Hit> {
        let (both, axis) = (radius + self.radius, end - start);
        let share =
            |at: Exact| (at - start).dot(&axis) / axis.norm_squared().max(f64::MIN_POSITIVE);
        let outward = |at: Exact| at - (start + axis * share(at).clamp(0.0, 1.0));
        if outward(self.origin).norm() < both - SLACK {
            return None;
        }
        let side = axis.try_normalize(0.0).and_then(|along| {
            let across = |v: Exact| v - along * v.dot(&along);
            let distance = entry(across(self.origin - start), across(self.direction), both)?;
            (0.0..=1.0).contains(&share(self.at(distance))).then_some(distance)
        });
        let caps = [start, end].map(|centre| entry(self.origin - centre, self.direction, both));
        let distance = caps.into_iter().chain([side]).flatten().min_by(f64::total_cmp)?;
        let normal = outward(self.at(distance)).try_normalize(0.0)?;
        (distance <= self.reach).then(|| self.hit(distance, normal))
    }

    /// Back faces are culled. The front is the side from which the corners run anticlockwise.
    pub(super) fn triangle(&self, corners: [Vec3; 3]) -> Option<Hit> {
        let [a, b, c] = corners.map(|corner| corner.cast::<f64>());
        let (edges, normal) = ([(a, b), (b, c), (c, a)], face_normal(corners)?);
        let is_on_face = |&distance: &f64| {
            edges.iter().all(|(from, to)| {
                let edge = to - from;
                normal.cross(&edge).dot(&(self.at(distance) - from)) >= -SLACK * edge.norm()
            })
        };
        if let Some(distance) = self.to_plane(a, normal).filter(is_on_face) {
            return Some(self.hit(distance, normal));
        }
        let edges = edges.into_iter().filter(|_| self.radius > 0.0);
        let hits = edges.filter_map(|(from, to)| self.capsule(from, to, 0.0));
        hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    fn to_plane(&self, point: Exact, normal: Exact) -> Option<f64> {
        let gap = (self.origin - point).dot(&normal) - self.radius;
        let closing = -self.direction.dot(&normal);
        let distance = gap.max(0.0) / closing;
        (closing > 0.0 && gap >= -SLACK && distance <= self.reach).then_some(distance)
    }

    fn at(&self, distance: f64) -> Exact {
        self.origin + self.direction * distance
    }

    fn hit(&self, distance: f64, normal: Exact) -> Hit {
        let point = self.at(distance) - normal * self.radius;
        Hit { distance: distance as f32, point: point.cast(), normal: normal.cast() }
    }
}

/// `None` for a triangle with no area.
pub(super) fn face_normal(corners: [Vec3; 3]) -> Option<Exact> {
    let [a, b, c] = corners.map(|corner| corner.cast::<f64>());
    (b - a).cross(&(c - a)).try_normalize(0.0)
}

/// When a point that moves from `from` comes within `radius` of the origin.
fn entry(from: Exact, velocity: Exact, radius: f64) -> Option<f64> {
    let (closing, outside) = (-from.dot(&velocity), from.norm_squared() - radius * radius);
    let discriminant = closing * closing - velocity.norm_squared() * outside;
    let meets = closing > 0.0 && discriminant >= 0.0 && from.norm() >= radius - SLACK;
    meets.then(|| outside.max(0.0) / (closing + discriminant.sqrt()))
}
