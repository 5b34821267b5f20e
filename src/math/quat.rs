//! Operations on unit quaternions that keep track of their sign.

use nalgebra::Quaternion;

use super::lanes::vectorised;
use super::{Quat, Vec3};

/// Below this half-angle, in radians, a normalised lerp is within float32 rounding of the arc.
const STRAIGHT_ARC: f32 = 0.01;

/// Does not normalise: the caller is responsible for unit length.
pub(crate) fn from_wxyz([w, x, y, z]: [f32; 4]) -> Quat {
    Quat::new_unchecked(Quaternion::new(w, x, y, z))
}

pub(crate) fn to_wxyz(q: &Quat) -> [f32; 4] {
    [q.w, q.i, q.j, q.k]
}

/// The axis times the angle in radians, the shorter way round.
pub(crate) fn to_axis_angle(q: &Quat) -> Vec3 {
    let (axis, sine) = (q.imag(), q.imag().norm());
    if sine == 0.0 {
        return Vec3::zeros();
    }
    axis * (2.0 * libm::atan2f(sine, q.w.abs()) / sine).copysign(q.w)
}

/// The angle in radians of the shortest turn from `a` to `b`. Accurate near 0, unlike `acos`.
pub(crate) fn angle_between(a: &Quat, b: &Quat) -> f32 {
    let b = if a.coords.dot(&b.coords) < 0.0 { -b.coords } else { b.coords };
    4.0 * libm::atan2f((a.coords - b).norm(), (a.coords + b).norm())
}

/// The point at `t` on the shorter arc from `a` to `b`, in `a`'s hemisphere.
pub(crate) fn slerp(a: &Quat, b: &Quat, t: f32) -> Quat {
    let b = if a.coords.dot(&b.coords) < 0.0 { -b.coords } else { b.coords };
    let chord = (a.coords - b).norm();
    let (from, to) = if chord < STRAIGHT_ARC {
        (1.0 - t, t)
    } else {
        let arc = 2.0 * libm::asinf(0.5 * chord);
        (libm::sinf((1.0 - t) * arc), libm::sinf(t * arc))
    };
    Quat::new_normalize(Quaternion::from(a.coords * from + b * to))
}

/// Flips signs so that each joint's quaternion stays in the hemisphere of the frame before.
/// `rotations` holds `joints` entries a frame. Returns how many sign changes there were.
pub(crate) fn make_continuous(rotations: &mut [Quat], joints: usize) -> usize {
    let pairs = rotations.iter().zip(rotations.get(joints..).unwrap_or_default());
    if !vectorised(
        #[inline(always)]
        || pairs.fold(false, |any, (before, q)| any | (q.coords.dot(&before.coords) < 0.0)),
    ) {
        return 0;
    }
    let mut flipped = vec![false; joints];
    let mut changes = 0;
    let mut frames = rotations.chunks_exact_mut(joints);
    let Some(mut before) = frames.next() else { return 0 };
    for frame in frames {
        for ((q, previous), flipped) in frame.iter_mut().zip(&*before).zip(&mut flipped) {
            let flip = q.coords.dot(&previous.coords) < 0.0;
            if flip {
                *q = Quat::new_unchecked(-q.into_inner());
            }
            changes += usize::from(flip != *flipped);
            *flipped = flip;
        }
        before = frame;
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn about_y(radians: f32) -> Quat {
        Quat::from_axis_angle(&Vec3::y_axis(), radians)
    }

    fn negated(q: Quat) -> Quat {
        Quat::new_unchecked(-q.into_inner())
    }

    #[test]
    fn slerp_turns_at_a_steady_rate_whatever_the_sign() {
        for angle in [1e-4, 0.019, 0.021, 1.0, 3.1] {
            for end in [about_y(0.3 + angle), negated(about_y(0.3 + angle))] {
                let got = slerp(&about_y(0.3), &end, 0.25);
                assert!((got.coords - about_y(0.3 + angle / 4.0).coords).norm() < 3e-7, "{angle}");
            }
        }
    }

    #[test]
    fn small_angles_are_measured_accurately() {
        assert!((angle_between(&about_y(0.0), &negated(about_y(1e-4))) - 1e-4).abs() < 1e-8);
        assert!((angle_between(&about_y(-1.0), &about_y(2.0)) - 3.0).abs() < 1e-6);
    }

    #[test]
    fn a_flipped_stretch_counts_as_two_sign_changes() {
        let want: Vec<Quat> = (0..6).map(|i| about_y(i as f32)).collect();
        let mut track = want.clone();
        track[2..5].iter_mut().for_each(|q| *q = negated(*q));
        assert_eq!(make_continuous(&mut track, 1), 2);
        assert!(track.iter().zip(&want).all(|(a, b)| a.coords == b.coords));
    }
}
