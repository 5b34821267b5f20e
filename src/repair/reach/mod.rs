//! Holding a hand on a target, and keeping it out of the scene and the body.

mod capsules;
mod obstacles;
mod path;

use super::envelope;
use crate::ik::Limb;
use crate::math::{Quat, Vec3};
use crate::motion::Clip;
pub(crate) use obstacles::Obstacles;
use path::WristPath;

/// The elbow's stiffness on a target. Soft IK then costs under 0.05% of the arm's length.
const HOLD_STIFFNESS: f32 = 8.0;
/// The share of a hybrid's radius within which the hand is wholly on the target.
const HELD_WITHIN: f32 = 0.5;
/// Iterations of depenetration. One may not suffice in a corner, or once the hand has rotated.
const PUSH_ROUNDS: usize = 6;
/// Metres of penetration at which the iterations stop.
const CLEAR: f32 = 2e-4;

/// The goal of one hand. Slices have an entry for each frame.
pub(crate) struct Reach<'a> {
    pub(crate) arm: &'a Limb,
    /// In world space.
    pub(crate) targets: Option<&'a [Vec3]>,
    /// Metres. If given, the target applies only while the original hand is this near to it.
    pub(crate) radius: Option<f32>,
    pub(crate) obstacles: Option<&'a Obstacles<'a>>,
    /// From 0, which leaves a frame as it is, to 1.
    pub(crate) weights: &'a [f32],
    /// In frames.
    pub(crate) fade: usize,
    /// Whether the hand keeps its world rotation instead of its local one.
    pub(crate) keep_rotation: bool,
}

/// The result for a hand in each frame.
pub(crate) struct Reached {
    /// The target's share in the goal, from 0 to 1, whatever the weight.
    pub(crate) holds: Vec<f32>,
    /// The distance from the hand to its goal, in metres.
    pub(crate) misses: Vec<f32>,
}

impl Reach<'_> {
    pub(crate) fn apply(&self, clip: &mut Clip) -> Reached {
        let (frames, wrist) = (0..clip.frames(), self.arm.tip);
        let holds = self.holds(clip);
        let (pushes, stuck) = self.pushes(clip);
        let free: Vec<Vec3> = (clip.path(wrist).zip(&pushes).zip(self.weights))
            .map(|((at, push), &weight)| at + push * weight)
            .collect();
        let shares: Vec<f32> = holds.iter().zip(self.weights).map(|(a, b)| a * b).collect();
        let path = |frame: usize| {
            let end = self.targets.map_or(free[frame], |targets| targets[frame]);
            WristPath::new(clip, frame, self.arm, [free[frame], end])
        };
        let paths: Vec<WristPath> = frames.clone().map(path).collect();
        let stiffness = |frame: usize| {
            let is_pushed = self.weights[frame] > 0.0 && pushes[frame] != Vec3::zeros();
            let share = shares[frame];
            (is_pushed || share > 0.0).then_some(1.0 + (HOLD_STIFFNESS - 1.0) * share)
        };
        if self.targets.is_some() {
            // Go halfway first: the shortest arc to an opposite direction is ambiguous.
            let halves: Vec<f32> = shares.iter().map(|share| 0.5 * share).collect();
            self.turn(clip, &path::aims(clip, &paths, &halves), stiffness);
        }
        self.turn(clip, &path::aims(clip, &paths, &shares), stiffness);
        clip.poses_mut().make_continuous();

        let miss = |frame: usize| {
            let gap = (clip.positions_at(frame)[wrist] - paths[frame].point(shares[frame])).norm();
            let blocked = stuck[frame] * self.weights[frame] * (1.0 - holds[frame]);
            if shares[frame] > 0.0 && holds[frame] >= 1.0 { gap.max(blocked) } else { blocked }
        };
        let misses = frames.map(miss).collect();
        Reached { holds, misses }
    }

    fn holds(&self, clip: &Clip) -> Vec<f32> {
        let (Some(targets), Some(radius)) = (self.targets, self.radius) else {
            return vec![f32::from(self.targets.is_some()); clip.frames()];
        };
        let gaps = clip.path(self.arm.tip).zip(targets).map(|(at, target)| (at - target).norm());
        let near = gaps.map(|gap| envelope::within(gap, [HELD_WITHIN * radius, radius]));
        envelope::of_weights(&near.collect::<Vec<_>>(), self.fade)
    }

    /// The smooth wrist offsets that clear the obstacles, and the penetration that remains.
    fn pushes(&self, clip: &Clip) -> (Vec<Vec3>, Vec<f32>) {
        let mut pushes = vec![Vec3::zeros(); clip.frames()];
        let Some(obstacles) = self.obstacles else { return (pushes, vec![0.0; clip.frames()]) };
        let mut needs = obstacles.depenetrations(clip, self.arm);
        for _ in 0..PUSH_ROUNDS {
            if needs.iter().all(|need| need.norm() < CLEAR) {
                break;
            }
            let more = envelope::of_vectors(&needs, self.fade);
            pushes.iter_mut().zip(more).for_each(|(push, more)| *push += more);
            let goals = clip.path(self.arm.tip).zip(&pushes).map(|(at, push)| at + push);
            let mut trial = clip.clone();
            self.turn(&mut trial, &goals.collect::<Vec<_>>(), |frame| {
                (pushes[frame] != Vec3::zeros()).then_some(1.0)
            });
            needs = obstacles.depenetrations(&trial, self.arm);
        }
        (pushes, needs.iter().map(Vec3::norm).collect())
    }

    fn turn(&self, clip: &mut Clip, goals: &[Vec3], stiffness: impl Fn(usize) -> Option<f32>) {
        let (wrist, joints) = (self.arm.tip, clip.skeleton().len());
        let hands: Vec<Quat> =
            clip.poses().rotations.iter().skip(wrist).step_by(joints).copied().collect();
        self.arm.solve_arm(clip, goals, stiffness);
        if !self.keep_rotation {
            let turned = clip.poses_mut().rotations.iter_mut().skip(wrist).step_by(joints);
            turned.zip(hands).for_each(|(turned, hand)| *turned = hand);
        }
    }
}
