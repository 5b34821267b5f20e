//! The closed form for a limb of two bones and a hinge.
//!
//! The hinge sets how far the tip is from the root, and a swing of the root sets in which direction.
//! The two are separate steps, so that a caller can smooth the bend over time in between.

use nalgebra::Quaternion;

use crate::math::{Quat, Vec3, from_wxyz};

/// The last share of a limb's reach, which it approaches ever more slowly. There a hair's breadth
/// of distance is degrees of bend, so a limb that went straight for its goal would snap.
const SOFT_REACH: f32 = 0.005;
/// Radians. No knee or elbow folds further than this.
const DEEPEST_BEND: f32 = 2.8;

/// A limb in one pose, in any one space. Other joints along its bones are carried with them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TwoBone {
    pub(crate) root: Vec3,
    pub(crate) middle: Vec3,
    pub(crate) tip: Vec3,
    /// Of unit length. A positive turn about it bends the limb its natural way.
    pub(crate) hinge: Vec3,
}

/// Turns in the limb's space: `bend` about the middle joint, and then `swing` about the root.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Turns {
    pub(crate) bend: Quat,
    pub(crate) swing: Quat,
    /// Where they leave the tip.
    pub(crate) tip: Vec3,
}

impl TwoBone {
    /// The greatest distance from root to tip that the hinge allows.
    pub(crate) fn reach(&self) -> f32 {
        let (fixed, varying) = self.squared_span();
        (fixed + varying).sqrt()
    }

    /// Radians of further bend that put the tip `distance` from the root, or as near as is gentle.
    /// The present distance gives 0, however straight the limb is.
    pub(crate) fn bend_for(&self, distance: f32) -> f32 {
        let (fixed, varying) = self.squared_span();
        if !varying.is_normal() {
            return 0.0;
        }
        let angle = |span: f32| libm::acosf(((span * span - fixed) / varying).clamp(-1.0, 1.0));
        let span = (self.tip - self.root).norm();
        let now = angle(span);
        let wanted = angle(soften(distance, span, self.reach())).min(DEEPEST_BEND.max(now));
        let (upper, lower) = self.bones();
        if upper.cross(&lower).dot(&self.hinge) >= 0.0 {
            wanted - now
        } else if wanted <= now {
            now - wanted
        } else {
            // A limb that is bent backwards shortens by passing over to its natural side, gradually.
            now + wanted - 2.0 * now * (now / wanted) * (now / wanted)
        }
    }

    /// Bends by `radians`, and points the limb at `goal` by the least turn.
    pub(crate) fn aim(&self, radians: f32, goal: Vec3) -> Turns {
        let (sin, w) = libm::sincosf(0.5 * radians);
        let axis = self.hinge * sin;
        let bend = from_wxyz([w, axis.x, axis.y, axis.z]);
        let (upper, lower) = self.bones();
        let (from, to) = (upper + bend * lower, goal - self.root);
        let halfway =
            Quaternion::from_parts(from.norm() * to.norm() + from.dot(&to), from.cross(&to));
        let length = halfway.norm();
        let swing = if length.is_normal() {
            Quat::new_unchecked(halfway / length)
        } else {
            Quat::identity()
        };
        Turns { bend, swing, tip: self.root + swing * from }
    }

    fn bones(&self) -> (Vec3, Vec3) {
        (self.middle - self.root, self.tip - self.middle)
    }

    /// The squared distance from root to tip is the first, plus the second times the bend's cosine.
    /// The bones need not be square to the hinge.
    fn squared_span(&self) -> (f32, f32) {
        let (upper, lower) = self.bones();
        let along = upper.dot(&self.hinge) * lower.dot(&self.hinge);
        let across = upper.cross(&self.hinge).norm() * lower.cross(&self.hinge).norm();
        (upper.norm_squared() + lower.norm_squared() + 2.0 * along, 2.0 * across)
    }
}

/// `distance` up to the soft zone or the present `span`, and from there a curve that nears `reach`.
fn soften(distance: f32, span: f32, reach: f32) -> f32 {
    let start = span.max((1.0 - SOFT_REACH) * reach);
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
