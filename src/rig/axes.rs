//! Anatomical axes, and the rotation helpers of calibration and transfer.
//!
//! A joint's anatomical frame is the world's when the body stands in a T-pose with its palms down:
//! X to its left, Y up and Z ahead.

use std::f32::consts::TAU;

use crate::math::{Quat, Vec3, aligning, normalized};
use crate::motion::{Role, Side};

/// The roles and anatomical axes of an arm or a leg.
#[derive(Clone, Copy)]
pub(crate) struct LimbAxes {
    /// From the trunk outwards.
    pub(crate) roles: [Role; 3],
    /// Where both bones point, in their anatomical frames.
    pub(crate) along: Vec3,
    /// Upper bone × lower bone when it is bent, in the same frames.
    pub(crate) hinge: Vec3,
}

impl LimbAxes {
    pub(crate) fn leg(side: Side) -> Self {
        let roles = [Role::Hip(side), Role::Knee(side), Role::Ankle(side)];
        Self { roles, along: -Vec3::y(), hinge: Vec3::x() }
    }

    pub(crate) fn arm(side: Side) -> Self {
        let roles = [Role::Shoulder(side), Role::Elbow(side), Role::Wrist(side)];
        let along = if side == Side::Left { Vec3::x() } else { -Vec3::x() };
        Self { roles, along, hinge: along.cross(&Vec3::z()) }
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Side::BOTH.map(Self::leg).into_iter().chain(Side::BOTH.map(Self::arm))
    }

    /// The anatomical frame of a bone with this direction and hinge.
    pub(crate) fn frame(&self, along: Vec3, hinge: Vec3) -> Option<Quat> {
        aligning([self.along, self.hinge], [along, hinge])
    }
}

/// The twist of `q` about the unit vector `axis` in a swing-twist decomposition, from -π to π.
pub(crate) fn twist_angle(q: &Quat, axis: Vec3) -> f32 {
    2.0 * libm::atan2f(q.imag().dot(&axis) * q.w.signum(), q.w.abs())
}

/// The same angle, from -π to π.
pub(crate) fn wrapped(radians: f32) -> f32 {
    radians - TAU * (radians / TAU).round()
}

/// The mean of rotations that lie near each other. `None` if there are none.
pub(crate) fn mean(rotations: impl IntoIterator<Item = Quat>) -> Option<Quat> {
    let coords = rotations.into_iter().map(|q| q.coords);
    coords.reduce(|sum, q| if sum.dot(&q) < 0.0 { sum - q } else { sum + q }).map(normalized)
}
