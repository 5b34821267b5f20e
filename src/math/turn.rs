//! Directions and the turns between them, with an answer even where they have no length.

use nalgebra::{Quaternion, Vector4};

use super::{Quat, Vec3};

/// A vector shorter than this has no direction to speak of in float32.
const NO_LENGTH: f32 = 1e-6;

/// Of unit length, or zero if `v` has no direction.
pub(crate) fn direction(v: Vec3) -> Vec3 {
    try_direction(v).unwrap_or_default()
}

pub(super) fn try_direction(v: Vec3) -> Option<Vec3> {
    let length = v.norm();
    (length > NO_LENGTH && length.is_finite()).then(|| v / length)
}

/// The part of `v` that lies along the floor.
pub(crate) fn horizontal(v: Vec3) -> Vec3 {
    Vec3::new(v.x, 0.0, v.z)
}

/// The point halfway between two of the points `at`, as between a pair of joints.
pub(crate) fn middle(at: &[Vec3], [a, b]: [usize; 2]) -> Vec3 {
    (at[a] + at[b]) * 0.5
}

/// The shortest turn from one direction to another; none if they have none or are opposite.
pub(crate) fn arc(from: Vec3, to: Vec3) -> Quat {
    let (from, to) = (direction(from), direction(to));
    unit(Quaternion::from_parts(1.0 + from.dot(&to), from.cross(&to)).coords)
}

/// A turn about `axis`, which has unit length or is zero.
pub(crate) fn about(axis: Vec3, radians: f32) -> Quat {
    let (sin, cos) = libm::sincosf(0.5 * radians);
    unit(Quaternion::from_parts(cos, axis * sin).coords)
}

/// The rotation with these coordinates at any scale; none if they have no length.
pub(crate) fn unit(coords: Vector4<f32>) -> Quat {
    Quat::try_new(Quaternion::from(coords), NO_LENGTH).unwrap_or_else(Quat::identity)
}
