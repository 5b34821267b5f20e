//! Planes and capsules.

use parry3d::bounding_volume::Aabb;

use super::hit::{Hit, to_parry};
use crate::math::Vec3;

/// Metres from the axis, under which the normal is dominated by rounding.
const ON_AXIS: f32 = 1e-6;

/// An infinite plane, solid on the side away from its normal.
pub(crate) struct Plane {
    pub(crate) point: Vec3,
    /// Of unit length.
    pub(crate) normal: Vec3,
}

impl Plane {
    pub(super) fn nearest(&self, point: Vec3) -> Hit {
        let distance = (point - self.point).dot(&self.normal);
        Hit { distance, point: point - self.normal * distance, normal: self.normal }
    }
}

/// The points within `radius` of a line segment. With equal ends it is a sphere.
pub(crate) struct Capsule {
    pub(crate) start: Vec3,
    pub(crate) end: Vec3,
    pub(crate) radius: f32,
}

impl Capsule {
    pub(super) fn bounds(&self) -> Aabb {
        let (low, high) = (self.start.inf(&self.end), self.start.sup(&self.end));
        Aabb::new(to_parry(low.add_scalar(-self.radius)), to_parry(high.add_scalar(self.radius)))
    }

    pub(super) fn nearest(&self, point: Vec3) -> Hit {
        let axis = self.end - self.start;
        let along = (point - self.start).dot(&axis) / axis.norm_squared().max(f32::MIN_POSITIVE);
        let core = self.start + axis * along.clamp(0.0, 1.0);
        let away = point - core;
        let across = || axis.cross(&Vec3::x()).try_normalize(ON_AXIS);
        let normal = away.try_normalize(ON_AXIS).or_else(across).unwrap_or(Vec3::y());
        Hit { distance: away.norm() - self.radius, point: core + normal * self.radius, normal }
    }
}
