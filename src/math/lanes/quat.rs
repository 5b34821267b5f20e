//! Rotations in lanes.

use std::ops::Mul;

use super::{LANES, Lanes, Lanes3};
use crate::math::{Quat, from_wxyz, rotation_between};

/// A unit quaternion in each lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LanesQuat {
    /// The scalar part.
    pub(crate) w: Lanes,
    /// The vector part.
    pub(crate) axis: Lanes3,
}

impl Default for LanesQuat {
    /// The identity.
    #[inline(always)]
    fn default() -> Self {
        Self { w: Lanes::splat(1.0), axis: Lanes3::default() }
    }
}

impl LanesQuat {
    #[inline(always)]
    pub(crate) fn splat(rotation: Quat) -> Self {
        Self { w: Lanes::splat(rotation.w), axis: Lanes3::splat(rotation.imag()) }
    }

    #[inline(always)]
    pub(crate) fn from_fn(rotation: impl Fn(usize) -> Quat) -> Self {
        let [x, y, z, w] = Lanes::gather(|lane| rotation(lane).coords.into());
        Self { w, axis: Lanes3([x, y, z]) }
    }

    #[inline(always)]
    pub(crate) fn lane(&self, lane: usize) -> Quat {
        let [x, y, z] = &self.axis.0;
        from_wxyz([self.w.0[lane], x.0[lane], y.0[lane], z.0[lane]])
    }

    #[inline(always)]
    pub(crate) fn each(&self) -> [Quat; LANES] {
        let [x, y, z] = self.axis.0;
        bytemuck::cast(Lanes::scatter([x, y, z, self.w]))
    }

    /// About `axis`, which has unit length. A zero axis gives the identity.
    #[inline(always)]
    pub(crate) fn from_axis_angle(axis: Lanes3, radians: Lanes) -> Self {
        let (sin, cos) =
            radians.within(axis.norm_squared().is_over(Lanes::default())).half_sin_cos();
        Self { w: cos, axis: axis * sin }
    }

    /// As [`rotation_between`].
    #[inline(always)]
    pub(crate) fn between(from: Lanes3, to: Lanes3) -> Self {
        let squares = [from.norm_squared(), to.norm_squared()];
        let lengths = (squares[0] * squares[1]).sqrt();
        let w = lengths + from.dot(to);
        let is_ordinary = squares[0].is_between(1e-8, 1e8)
            & squares[1].is_between(1e-8, 1e8)
            & w.is_over(lengths * 0.01);
        let mut rotations = Self { w, axis: from.cross(to) }.normalized();
        if (!is_ordinary).any() {
            rotations.mend(|lane| {
                (!is_ordinary.holds(lane)).then(|| rotation_between(from.lane(lane), to.lane(lane)))
            });
        }
        rotations
    }

    /// Replaces the lanes for which `rotation` gives one.
    #[cold]
    fn mend(&mut self, rotation: impl Fn(usize) -> Option<Quat>) {
        let mended: [Quat; LANES] =
            std::array::from_fn(|lane| rotation(lane).unwrap_or(self.lane(lane)));
        *self = Self::from_fn(|lane| mended[lane]);
    }

    /// The point at `t` on the shorter arc to `other`, in this one's hemisphere.
    #[inline(always)]
    pub(crate) fn slerp(self, other: Self, t: f32) -> Self {
        let Self { w, axis } = self.inverse() * other;
        let sine = axis.norm();
        let half = sine.atan2(w.abs());
        let (sin, cos) =
            ((-half).or_outside(Lanes::default().is_over(w), half) * (2.0 * t)).half_sin_cos();
        self * Self { w: cos, axis: axis * (sin / sine.max(Lanes::splat(f32::MIN_POSITIVE))) }
    }

    /// The twist about the unit vector `axis` in a swing-twist decomposition, from -π to π.
    #[inline(always)]
    pub(crate) fn twist(self, axis: Lanes3) -> Lanes {
        let sine = self.axis.dot(axis);
        (-sine).or_outside(Lanes::default().is_over(self.w), sine).atan2(self.w.abs()) * 2.0
    }

    #[inline(always)]
    pub(crate) fn inverse(self) -> Self {
        Self { w: self.w, axis: self.axis * -1.0 }
    }

    /// Removes the drift of rounding.
    #[inline(always)]
    pub(crate) fn normalized(self) -> Self {
        let scale = 1.0 / (self.w * self.w + self.axis.norm_squared()).sqrt();
        Self { w: self.w * scale, axis: self.axis * scale }
    }
}

impl Mul for LanesQuat {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let (a, b) = (self.axis, other.axis);
        Self {
            w: self.w * other.w - a.0[0] * b.0[0] - a.0[1] * b.0[1] - a.0[2] * b.0[2],
            axis: b * self.w + a * other.w + a.cross(b),
        }
    }
}

impl Mul<Lanes3> for LanesQuat {
    type Output = Lanes3;

    #[inline(always)]
    fn mul(self, vector: Lanes3) -> Lanes3 {
        let across = self.axis.cross(vector);
        let across = across + across;
        across * self.w + self.axis.cross(across) + vector
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::{Vec3, from_axis_angle, slerp};

    fn scattered(n: usize) -> Vec3 {
        Vec3::from_fn(|axis, _| libm::sinf((7 * n + axis * n) as f32))
    }

    fn assert_same(got: LanesQuat, want: impl Fn(usize) -> Quat) {
        for lane in 0..LANES {
            let (got, want) = (got.lane(lane), want(lane));
            assert!((got.coords - want.coords).norm() < 2e-6, "{lane}: {got:?} for {want:?}");
        }
    }

    #[test]
    fn each_lane_matches_the_plain_twin() {
        for first in (0..400).step_by(LANES) {
            let [from, to] = [first, first + 999].map(|n| Lanes3::from_fn(|i| scattered(n + i)));
            assert_same(LanesQuat::between(from, to), |i| {
                rotation_between(from.lane(i), to.lane(i))
            });
            assert_same(LanesQuat::between(from, from * -2.0), |i| {
                rotation_between(from.lane(i), from.lane(i) * -2.0)
            });
            let (axis, radians) = (from.direction(), to.y() * 3.0);
            let a = LanesQuat::from_axis_angle(axis, radians);
            assert_same(a, |i| from_axis_angle(axis.lane(i), radians.0[i]));
            for b in [a, LanesQuat::from_fn(|i| Quat::new(4.0 * to.lane(i)))] {
                assert_same(a * b, |i| a.lane(i) * b.lane(i));
                assert_same(a.slerp(b, 0.3), |i| slerp(&a.lane(i), &b.lane(i), 0.3));
            }
        }
    }
}
