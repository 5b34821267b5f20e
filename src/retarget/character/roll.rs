//! Shares a forearm's roll between elbow and wrist. Linear blend skinning narrows a joint by the
//! cosine of half its twist, so a roll of 170 degrees in one joint leaves 9% and in two 74%.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use super::{SkinJoints, deforms, is_within};
use crate::ik::Limb;
use crate::math::stats::median;
use crate::math::{Quat, Vec3, direction, from_axis_angle, smoothstep};
use crate::motion::{Clip, Role};
use crate::retarget::drive::ON_THE_BONE;
use crate::rig::axes::{twist_angle, wrapped};

/// Radians, about 210 degrees. No arm rolls further, so the forearm's share then fades, and is
/// gone at a whole turn. A hand that spins thus leaves no winding behind.
const FURTHEST_ROLL: f32 = 3.7;
/// Radians in one frame. A larger change of roll is a cut, across which turns are not counted.
const CUT: f32 = FRAC_PI_2;

/// Returns the wrist's largest twist from the bind pose, before and after, in radians. `None` for an
/// arm that has a twist bone or no skin. The hand keeps its place and its world rotation.
pub(super) fn share(
    clip: &mut Clip,
    skin: &SkinJoints,
    arm: &Limb,
    apply: bool,
) -> Option<[f32; 2]> {
    let (elbow, wrist) = (arm.middle, arm.tip);
    if !deforms(skin[elbow]) || has_twist_bone(clip, skin, arm) {
        return None;
    }
    let [upper, lower, hand] = [skin[arm.root]?.bind, skin[elbow]?.bind, skin[wrist]?.bind];
    let (bound_hinge, bound_hand) = (lower.inverse() * upper * arm.hinge, lower.inverse() * hand);
    let skeleton = clip.skeleton().clone();
    let (to_elbow, to_wrist) = (skeleton.chain(arm.root, elbow)?, skeleton.chain(elbow, wrist)?);
    let across = |pose: &[Quat], chain: &[usize]| -> Quat {
        chain[1..].iter().fold(Quat::identity(), |above, &j| above * pose[j])
    };

    // For each frame, in the forearm's space: its axis, and the twists at its two ends.
    let measure = |frame| {
        let pose = clip.poses().rotations_at(frame);
        let step = |below: Vec3, &joint: &usize| {
            clip.poses().translation(&skeleton, frame, joint) + pose[joint] * below
        };
        let axis = direction(to_wrist[1..].iter().rfold(Vec3::zeros(), step));
        // The hinge shows the elbow's twist even when the arm is folded, where swing-twist fails.
        let hinge = across(pose, &to_elbow).inverse() * arm.hinge;
        let [from, to] = [hinge, bound_hinge].map(|hinge| axis.cross(&hinge));
        let at_elbow = libm::atan2f(axis.dot(&from.cross(&to)), from.dot(&to));
        (axis, at_elbow, twist_angle(&(across(pose, &to_wrist) * bound_hand.inverse()), axis))
    };
    let twists: Vec<(Vec3, f32, f32)> = (0..clip.frames()).map(measure).collect();
    let before = twists.iter().fold(0.0, |most: f32, twist| most.max(twist.2.abs()));
    if !apply {
        return Some([before; 2]);
    }
    let rolls =
        unwrapped(twists.iter().map(|(_, at_elbow, at_wrist)| wrapped(at_elbow + at_wrist)));
    let (poses, mut after) = (clip.poses_mut(), 0.0_f32);
    let frames = poses.rotations.chunks_exact_mut(skeleton.len());
    for ((pose, (axis, at_elbow, _)), roll) in frames.zip(twists).zip(rolls) {
        let taken = 0.5 * roll * smoothstep((TAU - roll.abs()) / (TAU - FURTHEST_ROLL));
        let turn = from_axis_angle(axis, taken - at_elbow);
        let between = across(pose, &to_wrist[..to_wrist.len() - 1]);
        pose[elbow] *= turn;
        pose[wrist] = between.inverse() * turn.inverse() * between * pose[wrist];
        after = after.max(wrapped(roll - taken).abs());
    }
    poses.make_continuous();
    Some([before, after])
}

/// Whether a skinned joint other than the hand lies along the forearm, or a finger hangs on it.
fn has_twist_bone(clip: &Clip, skin: &SkinJoints, arm: &Limb) -> bool {
    let at = clip.positions_at(0);
    let bone = at[arm.tip] - at[arm.middle];
    let is_finger = |joint| {
        clip.body.roles.iter().any(|(role, &own)| own == joint && matches!(role, Role::Finger(..)))
    };
    let is_on_bone = |joint: usize| {
        (at[joint] - at[arm.middle]).cross(&bone).norm() < ON_THE_BONE * bone.norm_squared()
    };
    (arm.middle + 1..skin.len())
        .filter(|&joint| is_within(clip, joint, arm.middle) && !is_within(clip, joint, arm.tip))
        .any(|joint| deforms(skin[joint]) && (is_on_bone(joint) || is_finger(joint)))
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
