//! Analytic two-bone IK.
//!
//! The hinge's bend sets the tip's distance from the root, and the root's swing sets its direction.
//! They are separate steps, so that a caller can smooth the bend over time in between.

use crate::math::{Quat, Vec3, from_axis_angle, rotation_between};

/// The soft IK zone, as a share of the limb's reach. Near full extension a tiny change of distance
/// is degrees of bend, so an exact solve would snap.
pub(super) const SOFT_REACH: f32 = 0.005;
/// Radians. No knee or elbow folds further than this.
pub(super) const MAX_FLEXION: f32 = 2.8;

/// Joint positions of one pose, in any one space. Twist joints move rigidly with their bones.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TwoBone {
    pub(crate) root: Vec3,
    pub(crate) middle: Vec3,
    pub(crate) tip: Vec3,
    /// Of unit length. A positive rotation about it flexes the limb.
    pub(crate) hinge: Vec3,
}

/// Rotations in the limb's space: `bend` about the middle joint, then `swing` about the root.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Solution {
    pub(crate) bend: Quat,
    pub(crate) swing: Quat,
    /// The resulting position of the tip.
    pub(crate) tip: Vec3,
}

impl TwoBone {
    /// The greatest distance from root to tip that the hinge allows.
    pub(crate) fn reach(&self) -> f32 {
        let (fixed, varying) = self.squared_span();
        (fixed + varying).sqrt()
    }

    /// The current distance from root to tip.
    pub(crate) fn span(&self) -> f32 {
        (self.tip - self.root).norm()
    }

    /// Whether bending changes the span: the hinge is known, and neither bone lies along it.
    pub(super) fn can_bend(&self) -> bool {
        self.squared_span().1.is_normal()
    }

    /// The current angle from straight, in radians. Negative if the limb is hyperextended.
    pub(super) fn flexion(&self) -> f32 {
        let (upper, lower) = self.bones();
        let (upper, lower) = (self.hinge.cross(&upper), self.hinge.cross(&lower));
        libm::atan2f(self.hinge.dot(&upper.cross(&lower)), upper.dot(&lower))
    }

    /// The angle from straight that gives `span`, by the law of cosines.
    pub(super) fn flexion_at(&self, span: f32) -> f32 {
        let (fixed, varying) = self.squared_span();
        libm::acosf(((span * span - fixed) / varying).clamp(-1.0, 1.0))
    }

    /// The extra bend, in radians, that puts the tip `distance` from the root, softened near full
    /// extension. The current span gives 0, however straight the limb is.
    pub(crate) fn bend_for(&self, distance: f32) -> f32 {
        if !self.can_bend() {
            return 0.0;
        }
        let (span, reach) = (self.span(), self.reach());
        let now = self.flexion_at(span);
        let wanted =
            self.flexion_at(soften(distance, span, reach, SOFT_REACH)).min(MAX_FLEXION.max(now));
        let (upper, lower) = self.bones();
        if upper.cross(&lower).dot(&self.hinge) >= 0.0 {
            wanted - now
        } else if wanted <= now {
            now - wanted
        } else {
            // A hyperextended limb shortens by blending over to normal flexion.
            now + wanted - 2.0 * now * (now / wanted) * (now / wanted)
        }
    }

    /// Bends by `radians`, then aims the limb at `goal` along the shortest arc.
    pub(crate) fn aim(&self, radians: f32, goal: Vec3) -> Solution {
        let bend = from_axis_angle(self.hinge, radians);
        let (upper, lower) = self.bones();
        let from = upper + bend * lower;
        let swing = rotation_between(from, goal - self.root);
        Solution { bend, swing, tip: self.root + swing * from }
    }

    fn bones(&self) -> (Vec3, Vec3) {
        (self.middle - self.root, self.tip - self.middle)
    }

    /// `(fixed, varying)` such that span² = fixed + varying × cos(flexion). The bones need not be
    /// perpendicular to the hinge.
    fn squared_span(&self) -> (f32, f32) {
        let (upper, lower) = self.bones();
        let along = upper.dot(&self.hinge) * lower.dot(&self.hinge);
        let across = upper.cross(&self.hinge).norm() * lower.cross(&self.hinge).norm();
        (upper.norm_squared() + lower.norm_squared() + 2.0 * along, 2.0 * across)
    }
}

/// The identity up to the soft zone or the current `span`, and asymptotic to `reach` beyond.
/// `zone` is a share of `reach`.
pub(crate) fn soften(distance: f32, span: f32, reach: f32, zone: f32) -> f32 {
    let start = span.max((1.0 - zone) * reach);
    let (excess, room) = (distance - start, (reach - start).max(0.0));
    if excess > 0.0 { start + room * excess / (room + excess) } else { distance }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Bones of 0.5 m that hang down, with the knee bent by `radians`.
    fn leg(radians: f32) -> TwoBone {
        let middle = Vec3::new(0.0, -0.5, 0.0);
        let tip = middle + Quat::from_axis_angle(&Vec3::x_axis(), radians) * middle;
        TwoBone { root: Vec3::zeros(), middle, tip, hinge: Vec3::x() }
    }

    #[test]
    fn the_bend_is_that_of_an_isosceles_triangle() {
        for (from, to) in [(0.0, 1.0), (0.4, 2.0), (2.0, 0.5), (-0.02, 1.5)] {
            let bend = leg(from).bend_for(libm::cosf(0.5 * to));
            assert!((from + bend - to).abs() < 1e-3, "{from} to {to}: {bend}");
        }
    }

    #[test]
    fn a_goal_at_the_tip_changes_nothing() {
        for limb in [-0.2, 0.0, 0.05, 1.0, 3.0].map(leg) {
            assert_eq!(limb.bend_for(limb.tip.norm()), 0.0);
        }
    }

    #[test]
    fn a_receding_goal_straightens_the_limb_without_a_snap() {
        let bends: Vec<f32> =
            (0..200).map(|mm| leg(1.0).bend_for(0.9 + 0.001 * mm as f32)).collect();
        // Without softening, the last millimetre alone is 0.09 radians.
        assert!(bends.windows(2).all(|pair| (0.0..0.025).contains(&(pair[0] - pair[1]))));
        assert!((-1.0..-0.9).contains(&bends[199]));
    }

    #[test]
    fn a_limb_of_no_length_stays_as_it_is() {
        let point = TwoBone { middle: Vec3::zeros(), tip: Vec3::zeros(), ..leg(0.0) };
        let turns = point.aim(point.bend_for(1.0), Vec3::y());
        assert_eq!((turns.bend, turns.swing), (Quat::identity(), Quat::identity()));
    }
}
