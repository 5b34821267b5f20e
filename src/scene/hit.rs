//! The result of a query, and conversions to and from `parry3d`.

use parry3d::math::Vector;
use parry3d::partitioning::BvhLeafCost;

use crate::math::Vec3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Hit {
    /// How far a cast went, or how far a point is outside.
    pub(crate) distance: f32,
    /// On the surface.
    pub(crate) point: Vec3,
    /// Of unit length, and outward.
    pub(crate) normal: Vec3,
}

impl BvhLeafCost for Hit {
    fn cost(&self) -> f32 {
        self.distance
    }
}

pub(super) fn to_parry(v: Vec3) -> Vector {
    Vector::new(v.x, v.y, v.z)
}

pub(super) fn from_parry(v: Vector) -> Vec3 {
    Vec3::new(v.x, v.y, v.z)
}
