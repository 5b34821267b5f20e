//! Arm IK: the two-bone solution bends the elbow, and the chain solver then aims the arm.

use super::Limb;
use super::chain::{self, Limit, Link, SOFT_REACH, soften_slack};
use crate::math::{Quat, Vec3, direction, from_axis_angle};
use crate::motion::Clip;

/// Radians: 155 degrees, where the forearm meets the upper arm.
const MAX_FLEXION: f32 = 2.7;
/// The share of its flexion by which the chain solver may still rotate the elbow. It vanishes near
/// full extension, where bending either way would shorten the arm.
const ELBOW_SLACK: f32 = 0.5;

/// The elbow's analytic solution in one frame.
#[derive(Default)]
struct ElbowBend {
    /// In the space of the elbow's parent.
    axis: Vec3,
    radians: f32,
    /// The resulting angle from straight.
    flexion: f32,
    /// The resulting distance from shoulder to wrist.
    span: f32,
}

impl Limb {
    /// The sum of both bones, in a pose with the world positions `at`.
    pub(crate) fn length(&self, at: &[Vec3]) -> f32 {
        (at[self.middle] - at[self.root]).norm() + (at[self.tip] - at[self.middle]).norm()
    }

    /// The part of the vector from the shoulder to `goal` that lies beyond the arm's soft reach.
    pub(crate) fn overreach(&self, at: &[Vec3], goal: Vec3) -> Vec3 {
        let reach =
            (self.length(at) * (1.0 - SOFT_REACH)).max((at[self.tip] - at[self.root]).norm());
        let way = goal - at[self.root];
        if way.norm() > reach { way * (1.0 - reach / way.norm()) } else { Vec3::zeros() }
    }

    /// Brings the wrist to a world-space goal in each frame. The hand keeps its world rotation.
    ///
    /// `stiffness(frame)` divides the width of the elbow's soft zones: above 1 the wrist comes
    /// closer to its goal, but more abruptly. `None` skips the frame.
    pub(crate) fn solve_arm(
        &self,
        clip: &mut Clip,
        goals: &[Vec3],
        stiffness: impl Fn(usize) -> Option<f32>,
    ) {
        let goals = chain::local_goals(clip, self.root, goals);
        let bends: Vec<Option<ElbowBend>> = (0..goals.len())
            .map(|frame| Some(self.elbow_bend(clip, frame, goals[frame].norm(), stiffness(frame)?)))
            .collect();
        let skeleton = clip.skeleton().clone();
        let mut joints = skeleton.chain(self.root, self.tip).unwrap_or_default();
        joints.pop();
        // Twist joints have no weight.
        let weight = |joint| f32::from(joint == self.root || joint == self.middle);
        let link = |&joint: &usize| Link { joint, weight: weight(joint), limit: Limit::Free };
        let mut links: Vec<Link> = joints.iter().map(link).collect();
        let elbow = joints.partition_point(|&joint| joint < self.middle);
        let forearm = |pose: &[Quat]| joints.iter().fold(Quat::identity(), |q, &j| q * pose[j]);

        let poses = clip.poses_mut();
        for (frame, (goal, bend)) in goals.iter().zip(bends).enumerate() {
            let Some(ElbowBend { axis, radians, flexion, span }) = bend else { continue };
            let bones = chain::bones(&skeleton, poses, frame, &links, self.tip);
            let pose = &mut poses.rotations[frame * skeleton.len()..][..skeleton.len()];
            let hand = forearm(pose) * pose[self.tip];
            pose[self.middle] = from_axis_angle(axis, radians) * pose[self.middle];
            let slack = ELBOW_SLACK * flexion.max(0.0);
            let max = slack.min(MAX_FLEXION - flexion).max(0.0);
            links[elbow].limit = Limit::Hinge { axis, min: -slack, max };
            chain::solve(&links, &bones, pose, direction(*goal) * span);
            pose[self.tip] = Quat::new_normalize((forearm(pose).inverse() * hand).into_inner());
        }
    }

    /// Seeds the chain solver, for which a straight arm is singular.
    fn elbow_bend(&self, clip: &Clip, frame: usize, distance: f32, stiffness: f32) -> ElbowBend {
        let pose = self.pose(clip, frame);
        if !pose.can_bend() {
            return ElbowBend { span: pose.span(), ..ElbowBend::default() };
        }
        let (reach, flexion) = (pose.reach(), pose.flexion());
        let slack = |span: f32| stiffness * (1.0 - span / reach);
        let span = reach * (1.0 - soften_slack(slack(pose.span()), slack(distance)) / stiffness);
        let radians = pose.flexion_at(span).min(MAX_FLEXION.max(flexion.abs())) - flexion.abs();
        let axis = clip.parent_rotation(frame, self.middle).inverse() * pose.hinge;
        ElbowBend { axis, radians, flexion: flexion + radians, span }
    }
}
