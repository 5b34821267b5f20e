//! Holding a hand on a target, and keeping it out of the scene and the body.

mod capsules;
mod obstacles;
mod way;

use super::arm::Arm;
use super::envelope;
use crate::math::{Quat, Vec3, make_continuous};
use crate::motion::Clip;
pub(crate) use obstacles::Obstacles;
use way::Way;

/// How many times narrower an elbow's easing is while the hand holds a target. It then costs under
/// 0.05% of the arm's length.
const HOLDING_FIRMNESS: f32 = 8.0;
/// The share of a hybrid's radius within which the hand is wholly on the target.
const HELD_WITHIN: f32 = 0.5;
/// Each round pushes by what the last one left: in a corner, or since the hand has turned.
const PUSH_ROUNDS: usize = 6;
/// Metres of depth that are not worth another round.
const CLEAR: f32 = 2e-4;

/// What is asked of one hand. Lists have an entry for each frame.
pub(crate) struct Reach<'a> {
    pub(crate) arm: &'a Arm,
    /// In world space.
    pub(crate) targets: Option<&'a [Vec3]>,
    /// Metres. With one, the target counts only when the hand comes that near of itself.
    pub(crate) radius: Option<f32>,
    pub(crate) obstacles: Option<&'a Obstacles<'a>>,
    /// From 0, which leaves a frame as it is, to 1.
    pub(crate) weights: &'a [f32],
    /// In frames.
    pub(crate) fade: usize,
    /// Whether the hand keeps its rotation in the world, and not that on the forearm.
    pub(crate) keep_rotation: bool,
}

/// What became of a hand in each frame.
pub(crate) struct Reached {
    /// The target's share in the goal, from 0 to 1, whatever the weight.
    pub(crate) holds: Vec<f32>,
    /// Metres by which the hand is not where it was to be.
    pub(crate) misses: Vec<f32>,
}

impl Reach<'_> {
    pub(crate) fn apply(&self, clip: &mut Clip) -> Reached {
        let (frames, wrist) = (0..clip.frames(), self.arm.wrist);
        let holds = self.holds(clip);
        let (pushes, stuck) = self.pushes(clip);
        let free: Vec<Vec3> = (clip.path(wrist).zip(&pushes).zip(self.weights))
            .map(|((at, push), &weight)| at + push * weight)
            .collect();
        let shares: Vec<f32> = holds.iter().zip(self.weights).map(|(a, b)| a * b).collect();
        let way = |frame: usize| {
            let end = self.targets.map_or(free[frame], |targets| targets[frame]);
            Way::new(clip, frame, self.arm, [free[frame], end])
        };
        let ways: Vec<Way> = frames.clone().map(way).collect();
        let firmness = |frame: usize| {
            let is_pushed = self.weights[frame] > 0.0 && pushes[frame] != Vec3::zeros();
            let share = shares[frame];
            (is_pushed || share > 0.0).then_some(1.0 + (HOLDING_FIRMNESS - 1.0) * share)
        };
        if self.targets.is_some() {
            // By way of the middle, since the least turn to the opposite direction could be any.
            let halves: Vec<f32> = shares.iter().map(|share| 0.5 * share).collect();
            self.turn(clip, &way::aims(clip, &ways, &halves), firmness);
        }
        self.turn(clip, &way::aims(clip, &ways, &shares), firmness);
        let joints = clip.skeleton().len();
        make_continuous(&mut clip.poses_mut().rotations, joints);

        let miss = |frame: usize| {
            let gap = (clip.positions_at(frame)[wrist] - ways[frame].point(shares[frame])).norm();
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
        let gaps = clip.path(self.arm.wrist).zip(targets).map(|(at, target)| (at - target).norm());
        let near = gaps.map(|gap| envelope::within(gap, [HELD_WITHIN * radius, radius]));
        envelope::of_weights(&near.collect::<Vec<_>>(), self.fade)
    }

    /// The smooth move of the wrist that clears the obstacles, and the depth that it leaves.
    fn pushes(&self, clip: &Clip) -> (Vec<Vec3>, Vec<f32>) {
        let mut pushes = vec![Vec3::zeros(); clip.frames()];
        let Some(obstacles) = self.obstacles else { return (pushes, vec![0.0; clip.frames()]) };
        let mut needs = obstacles.ways_out(clip, self.arm);
        for _ in 0..PUSH_ROUNDS {
            if needs.iter().all(|need| need.norm() < CLEAR) {
                break;
            }
            let more = envelope::of_vectors(&needs, self.fade);
            pushes.iter_mut().zip(more).for_each(|(push, more)| *push += more);
            let goals = clip.path(self.arm.wrist).zip(&pushes).map(|(at, push)| at + push);
            let mut trial = clip.clone();
            self.turn(&mut trial, &goals.collect::<Vec<_>>(), |frame| {
                (pushes[frame] != Vec3::zeros()).then_some(1.0)
            });
            needs = obstacles.ways_out(&trial, self.arm);
        }
        (pushes, needs.iter().map(Vec3::norm).collect())
    }

    fn turn(&self, clip: &mut Clip, goals: &[Vec3], firmness: impl Fn(usize) -> Option<f32>) {
        let (wrist, joints) = (self.arm.wrist, clip.skeleton().len());
        let hands: Vec<Quat> =
            clip.poses().rotations.iter().skip(wrist).step_by(joints).copied().collect();
        self.arm.reach_firmly(clip, goals, firmness);
        if !self.keep_rotation {
            let turned = clip.poses_mut().rotations.iter_mut().skip(wrist).step_by(joints);
            turned.zip(hands).for_each(|(turned, hand)| *turned = hand);
        }
    }
}
