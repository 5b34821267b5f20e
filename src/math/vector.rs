//! Directions and the rotations between them, with a defined result for zero vectors.

use nalgebra::{Matrix3, Quaternion, Rotation3, Vector4};

use super::{Quat, Vec3};

/// The direction of a shorter vector is mostly float32 rounding.
pub(super) const NO_LENGTH: f32 = 1e-6;
/// Unit vectors whose sum is shorter than this are opposite: their cross product is rounding.
const OPPOSITE: f32 = 1e-4;

/// Of unit length, or zero if `v` has no direction.
pub(crate) fn direction(v: Vec3) -> Vec3 {
    try_direction(v).unwrap_or_default()
}

pub(super) fn try_direction(v: Vec3) -> Option<Vec3> {
    let length = v.norm();
    (length > NO_LENGTH && length.is_finite()).then(|| v / length)
}

/// The projection of `v` onto the ground plane.
pub(crate) fn horizontal(v: Vec3) -> Vec3 {
    Vec3::new(v.x, 0.0, v.z)
}

/// The midpoint of two joints, given the positions `at`.
pub(crate) fn midpoint(at: &[Vec3], [a, b]: [usize; 2]) -> Vec3 {
    (at[a] + at[b]) * 0.5
}

/// Whether both vectors have a direction, and the angle between them is under `degrees`.
pub(crate) fn within_degrees(a: Vec3, b: Vec3, degrees: f32) -> bool {
    direction(a).dot(&direction(b)) > libm::cosf(degrees.to_radians())
}

/// The shortest-arc rotation from one direction to another. Opposite vectors give a half turn about
/// a perpendicular axis, and a zero vector gives the identity.
pub(crate) fn rotation_between(from: Vec3, to: Vec3) -> Quat {
    let squares = [from, to].map(|v| v.norm_squared());
    let lengths = (squares[0] * squares[1]).sqrt();
    let scalar = lengths + from.dot(&to);
    // Most pairs are of ordinary length and far from opposite, and need only one division.
    if squares.iter().all(|square| (1e-8..1e8).contains(square)) && scalar > 0.01 * lengths {
        return Quat::new_normalize(Quaternion::from_parts(scalar, from.cross(&to)));
    }
    let (from, to) = (direction(from), direction(to));
    let rotation = if (from + to).norm_squared() < OPPOSITE * OPPOSITE {
        Quaternion::from_imag(from.cross(&Vec3::ith(from.iamin(), 1.0)))
    } else {
        Quaternion::from_parts(1.0 + from.dot(&to), from.cross(&to))
    };
    normalized(rotation.coords)
}

/// TRIAD: aligns the first vectors exactly, and the second as closely as possible.
pub(crate) fn aligning(from: [Vec3; 2], to: [Vec3; 2]) -> Option<Quat> {
    let basis = |[first, second]: [Vec3; 2]| {
        let x = direction(first);
        let z = direction(x.cross(&direction(second)));
        (z != Vec3::zeros()).then(|| Matrix3::from_columns(&[x, z.cross(&x), z]))
    };
    let matrix = Rotation3::from_matrix_unchecked(basis(to)? * basis(from)?.transpose());
    Some(normalized(Quat::from_rotation_matrix(&matrix).coords))
}

/// A rotation about `axis`, which has unit length. A zero axis gives the identity.
pub(crate) fn from_axis_angle(axis: Vec3, radians: f32) -> Quat {
    let (sin, cos) = libm::sincosf(0.5 * radians);
    normalized(Quaternion::from_parts(cos, axis * sin).coords)
}

/// The unit quaternion with these coordinates, or the identity if they are all near zero.
pub(crate) fn normalized(coords: Vector4<f32>) -> Quat {
    Quat::try_new(Quaternion::from(coords), NO_LENGTH).unwrap_or_else(Quat::identity)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortest_arc_reaches_any_direction_including_the_opposite() {
        for from in [Vec3::x(), Vec3::y() * 3.0, Vec3::new(2.0, -3.0, 6.0)] {
            for to in [from, -from, Vec3::z() * 0.01 - from, Vec3::z()] {
                let reached = rotation_between(from, to) * direction(from);
                assert!((reached - direction(to)).norm() < 1e-3, "{from} to {to}");
            }
            for (a, b) in [(from, from * 0.0), (from * 0.0, from), (from * 0.0, from * 0.0)] {
                assert_eq!(rotation_between(a, b), Quat::identity());
            }
        }
    }
}
