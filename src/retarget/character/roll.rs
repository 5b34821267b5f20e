//! Shares a forearm's roll between elbow and wrist. Linear blend skinning narrows a joint by the
//! cosine of half its twist, so a roll of 170 degrees in one joint leaves 9% and in two 74%.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use super::{SkinJoints, deforms};
use crate::ik::Limb;
use crate::math::stats::median;
use crate::math::{Quat, Vec3, direction, from_axis_angle, smoothstep};
use crate::motion::{Clip, Poses, Role, Skeleton};
use crate::retarget::drive::ON_THE_BONE;
use crate::rig::axes::{twist_angle, wrapped};

/// Radians, about 210 degrees. No arm rolls further, so the forearm's share then fades, and is
/// gone at a whole turn. A hand that spins thus leaves no winding behind.
const FURTHEST_ROLL: f32 = 3.7;
/// Radians in one frame. A larger change of roll is a cut, across which turns are not counted.
const CUT: f32 = FRAC_PI_2;
/// A share of the forearm. A joint beyond it on the way to the hand is a second wrist, which leaves
/// the forearm as rigid as if it had no twist bone.
const NEAR_HAND: f32 = 0.7;

/// A skinned joint along the forearm, or the hand.
struct Segment {
    /// From the elbow down to it.
    chain: Vec<usize>,
    /// From it down to the hand. `None` if it hangs beside that way.
    onward: Option<Vec<usize>>,
    /// From 0 at the elbow to 1 at the wrist.
    place: f32,
    /// Its rotation against the forearm in the bind pose.
    bound: Quat,
}

/// Returns the largest twist between neighbours from forearm to hand, before and after, in radians
/// from the bind pose. `None` for a forearm with no skin. The hand keeps its place and rotation.
pub(super) fn share(
    clip: &mut Clip,
    skin: &SkinJoints,
    arm: &Limb,
    apply: bool,
) -> Option<[f32; 2]> {
    let segments = segments(clip, skin, arm)?;
    let (hand, twist_bones) = segments.split_last()?;
    let is_rigid = twist_bones.iter().all(|bone| bone.onward.is_some() && bone.place > NEAR_HAND);
    // Where only the fingers have bones, the palm is part of the forearm's mesh and must not twist.
    let has_palm = twist_bones.is_empty()
        && !deforms(skin[arm.tip])
        && (arm.tip..skin.len())
            .any(|joint| deforms(skin[joint]) && clip.skeleton().is_ancestor(arm.tip, joint));
    let bound_hinge = skin[arm.middle]?.bind.inverse() * skin[arm.root]?.bind * arm.hinge;
    let skeleton = clip.skeleton().clone();
    let to_elbow = skeleton.chain(arm.root, arm.middle)?;

    // For each frame, in the forearm's space: its axis, and the twist at the elbow that is shared.
    let measure = |frame| {
        let axis = line(&skeleton, clip.poses(), frame, &hand.chain);
        // The hinge shows the elbow's twist even when the arm is folded, where swing-twist fails.
        let hinge = across(clip.poses().rotations_at(frame), &to_elbow).inverse() * arm.hinge;
        let [from, to] = [hinge, bound_hinge].map(|hinge| axis.cross(&hinge));
        let twist = libm::atan2f(axis.dot(&from.cross(&to)), from.dot(&to));
        (axis, if is_rigid { twist } else { 0.0 })
    };
    let forearms: Vec<(Vec3, f32)> = (0..clip.frames()).map(measure).collect();
    let before = worst_twist(clip.poses(), &segments, &forearms);
    if !apply {
        return Some([before; 2]);
    }
    let poses = clip.poses_mut();
    let rolls = unwrapped(forearms.iter().enumerate().map(|(frame, &(axis, at_elbow))| {
        wrapped(at_elbow + hand.twist(poses.rotations_at(frame), axis))
    }));
    for (frame, (&(axis, at_elbow), roll)) in forearms.iter().zip(rolls).enumerate() {
        let faded = roll * smoothstep((TAU - roll.abs()) / (TAU - FURTHEST_ROLL));
        let taken = match (has_palm, is_rigid) {
            (true, _) => roll,
            (false, true) => 0.5 * faded,
            (false, false) => 0.0,
        };
        let turn = from_axis_angle(axis, taken - at_elbow);
        let (start, held) =
            (frame * skeleton.len(), across(poses.rotations_at(frame), &hand.chain));
        poses.rotations[start + arm.middle] *= turn;
        for bone in twist_bones {
            let pose = poses.rotations_at(frame);
            let lacking = bone.place * (faded - taken) - bone.twist(pose, axis);
            // Turning about the line to the hand, if there is one, leaves the hand where it is.
            let onward = bone.onward.as_ref().map(|onward| line(&skeleton, poses, frame, onward));
            let own_axis = (onward.filter(|line| *line != Vec3::zeros()))
                .unwrap_or_else(|| across(pose, &bone.chain).inverse() * axis);
            poses.rotations[start + bone.joint()] *= from_axis_angle(own_axis, lacking);
        }
        let between = across(poses.rotations_at(frame), &hand.chain[..hand.chain.len() - 1]);
        poses.rotations[start + arm.tip] = (turn * between).inverse() * held;
    }
    poses.make_continuous();
    Some([before, worst_twist(poses, &segments, &forearms)])
}

/// Parents first, and the hand last. `None` if they have no skin, or fingers hang on the forearm.
fn segments(clip: &Clip, skin: &SkinJoints, arm: &Limb) -> Option<Vec<Segment>> {
    let (skeleton, at) = (clip.skeleton(), clip.positions_at(0));
    let bone = at[arm.tip] - at[arm.middle];
    let mut joints: Vec<usize> = (arm.middle + 1..skin.len())
        .filter(|&joint| {
            clip.skeleton().is_ancestor(arm.middle, joint)
                && !clip.skeleton().is_ancestor(arm.tip, joint)
        })
        .collect();
    let mut roles = clip.body.roles.iter();
    if roles.any(|(role, joint)| matches!(role, Role::Finger(..)) && joints.contains(joint)) {
        return None;
    }
    joints.retain(|&joint| {
        let aside = (at[joint] - at[arm.middle]).cross(&bone).norm();
        let is_on_bone = aside < ON_THE_BONE * bone.norm_squared();
        deforms(skin[joint]) && (is_on_bone || clip.skeleton().is_ancestor(joint, arm.tip))
    });
    if !bone.norm_squared().is_normal() || (joints.is_empty() && !deforms(skin[arm.middle])) {
        return None;
    }
    let segment = |joint: usize| {
        Some(Segment {
            chain: skeleton.chain(arm.middle, joint)?,
            onward: skeleton.chain(joint, arm.tip),
            place: ((at[joint] - at[arm.middle]).dot(&bone) / bone.norm_squared()).clamp(0.0, 1.0),
            bound: skin[arm.middle]?.bind.inverse() * skin[joint]?.bind,
        })
    };
    joints.into_iter().chain([arm.tip]).map(segment).collect()
}

impl Segment {
    fn joint(&self) -> usize {
        self.chain[self.chain.len() - 1]
    }

    /// Against the forearm, about its `axis`.
    fn twist(&self, pose: &[Quat], axis: Vec3) -> f32 {
        twist_angle(&(across(pose, &self.chain) * self.bound.inverse()), axis)
    }
}

fn worst_twist(poses: &Poses, segments: &[Segment], forearms: &[(Vec3, f32)]) -> f32 {
    let mut outward: Vec<_> = segments.iter().collect();
    outward.sort_by(|a, b| a.place.total_cmp(&b.place));
    let mut worst = 0.0_f32;
    for (frame, &(axis, _)) in forearms.iter().enumerate() {
        outward.iter().fold(0.0, |before, segment| {
            let twist = segment.twist(poses.rotations_at(frame), axis);
            worst = worst.max(wrapped(twist - before).abs());
            twist
        });
    }
    worst
}

/// The rotation of a chain's last joint in the space of its first.
fn across(pose: &[Quat], chain: &[usize]) -> Quat {
    chain[1..].iter().fold(Quat::identity(), |above, &joint| above * pose[joint])
}

/// The direction to a chain's last joint, in the space of its first.
fn line(skeleton: &Skeleton, poses: &Poses, frame: usize, chain: &[usize]) -> Vec3 {
    let step = |below: Vec3, &joint: &usize| {
        poses.translation(skeleton, frame, joint) + poses.rotations_at(frame)[joint] * below
    };
    direction(chain[1..].iter().rfold(Vec3::zeros(), step))
}

/// Angles that go on past a half turn, and start again from zero at a whole one. Between two cuts,
/// most of them are within a half turn.
fn unwrapped(angles: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut angles: Vec<f32> = angles.collect();
    for shot in angles.chunk_by_mut(|a, b| wrapped(b - a).abs() < CUT) {
        let follow = |shot: &mut [f32], start: f32| {
            shot.iter_mut().fold(start, |before, angle| {
                *angle = (*angle + TAU * ((before - *angle) / TAU).round()) % TAU;
                *angle
            });
        };
        follow(shot, shot[0]);
        let usual = median(&mut shot.to_vec()).unwrap_or_default();
        if usual.abs() > PI {
            follow(shot, shot[0] - TAU.copysign(usual));
        }
    }
    angles
}
