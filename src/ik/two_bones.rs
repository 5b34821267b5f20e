//! [`TwoBone`](super::TwoBone) for eight frames at a time.

use super::two_bone::{MAX_FLEXION, SOFT_REACH};
use crate::math::lanes::{Lanes, Lanes3, LanesQuat};

/// A limb's pose in each lane, in any one space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TwoBones {
    pub(crate) root: Lanes3,
    pub(crate) upper: Lanes3,
    pub(crate) lower: Lanes3,
    hinge: Lanes3,
    /// The current distance from root to tip, and the greatest that the hinge allows.
    pub(crate) span: Lanes,
    pub(crate) reach: Lanes,
    /// span² = fixed + varying × cos(flexion).
    fixed: Lanes,
    varying: Lanes,
}

/// `bend` about the middle joint, then `swing` about the root, and where they put the tip.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Solutions {
    pub(crate) bend: LanesQuat,
    pub(crate) swing: LanesQuat,
    pub(crate) tip: Lanes3,
}

impl TwoBones {
    #[inline(always)]
    pub(super) fn new([root, middle, tip]: [Lanes3; 3], hinge: Lanes3) -> Self {
        let (upper, lower) = (middle - root, tip - middle);
        let along = upper.dot(hinge) * lower.dot(hinge);
        let fixed = upper.norm_squared() + lower.norm_squared() + along * 2.0;
        let varying = upper.cross(hinge).norm() * lower.cross(hinge).norm() * 2.0;
        let (span, reach) = ((tip - root).norm(), (fixed + varying).sqrt());
        Self { root, upper, lower, hinge, span, reach, fixed, varying }
    }

    #[inline(always)]
    fn flexion_at(&self, span: Lanes) -> Lanes {
        ((span * span - self.fixed) / self.varying).clamp(-1.0, 1.0).acos()
    }

    /// The extra bend that puts the tip `distance` from the root, softened near full extension.
    #[inline(always)]
    pub(crate) fn bend_for(&self, distance: Lanes) -> Lanes {
        let zero = Lanes::default();
        let start = self.span.max(self.reach * (1.0 - SOFT_REACH));
        let (excess, room) = (distance - start, (self.reach - start).max(zero));
        let soft = start + room * excess / (room + excess);
        let now = self.flexion_at(self.span);
        let wanted = self.flexion_at(soft.or_outside(excess.is_over(zero), distance));
        let wanted = wanted.min(now.max(Lanes::splat(MAX_FLEXION)));

        let share = now / wanted;
        let blended = now + wanted - now * share * share * 2.0;
        let hyperextended = blended.or_outside(wanted.is_over(now), now - wanted);
        let is_hyperextended = zero.is_over(self.upper.cross(self.lower).dot(self.hinge));
        let can_bend = self.varying.is_between(f32::MIN_POSITIVE, f32::INFINITY);
        hyperextended.or_outside(is_hyperextended, wanted - now).within(can_bend)
    }

    /// The distance from root to tip after a bend by `radians`.
    #[inline(always)]
    pub(crate) fn span_after(&self, radians: Lanes) -> Lanes {
        (self.upper + LanesQuat::from_axis_angle(self.hinge, radians) * self.lower).norm()
    }

    /// Bends by `radians`, then aims the limb at `goal` along the shortest arc.
    #[inline(always)]
    pub(crate) fn aim(&self, radians: Lanes, goal: Lanes3) -> Solutions {
        let bend = LanesQuat::from_axis_angle(self.hinge, radians);
        let from = self.upper + bend * self.lower;
        let swing = LanesQuat::between(from, goal - self.root);
        Solutions { bend, swing, tip: self.root + swing * from }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ik::TwoBone;
    use crate::math::{Quat, Vec3};

    #[test]
    fn straight_bent_hyperextended_and_empty_limbs_match_the_plain_twin() {
        for (flexion, length) in [(0.0, 0.5), (0.4, 0.5), (2.0, 0.3), (-0.3, 0.5), (0.0, 0.0)] {
            let middle = Vec3::new(0.0, -length, 0.0);
            let tip = middle + Quat::new(Vec3::x() * flexion) * middle;
            let plain = TwoBone { root: Vec3::zeros(), middle, tip, hinge: Vec3::x() };
            let limbs = TwoBones::new(
                [plain.root, middle, tip].map(Lanes3::splat),
                Lanes3::splat(plain.hinge),
            );
            assert_eq!(limbs.bend_for(limbs.span).0, [0.0; 8]);
            let goals = Lanes3::from_fn(|lane| Vec3::new(0.05, -0.16 * lane as f32, 0.1));
            let bends = limbs.bend_for(goals.norm());
            let solved = limbs.aim(bends, goals);
            for lane in 0..8 {
                let bend = plain.bend_for(goals.lane(lane).norm());
                assert!((bends.0[lane] - bend).abs() < 1e-4, "{flexion}, lane {lane}");
                let want = plain.aim(bend, goals.lane(lane));
                assert!((solved.tip.lane(lane) - want.tip).norm() < 1e-5);
                assert!((solved.swing.lane(lane).coords - want.swing.coords).norm() < 1e-4);
            }
        }
    }
}
