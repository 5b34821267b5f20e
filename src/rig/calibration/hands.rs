//! The frames of a hand and its fingers.

use super::limbs::expected_hinge;
use super::pose::{Pose, sum_in, tip};
use super::reference::NeutralStance;
use crate::math::{Quat, Vec3, aligning, direction, from_axis_angle};
use crate::motion::{Clip, Finger, Reference, Role, Side};
use crate::rig::axes::{LimbAxes, mean};

/// Square radians: (4 degrees)². At this difference between the principal variances of the wrist's
/// swing, the flexion axis has as much weight as the reference pose.
const CLEAR_FLEXION: f32 = 0.005;

pub(super) fn calibrate(
    clip: &Clip,
    side: Side,
    sample: &[Pose],
    stance: &NeutralStance,
    frames: &mut [Quat],
) {
    let wrist = clip.body.roles[&Role::Wrist(side)];
    let hand = from_knuckles(clip, side, stance)
        .or_else(|| from_forearm(clip, &LimbAxes::arm(side), sample, stance, frames));
    frames[wrist] = hand.unwrap_or(frames[wrist]);
    for finger in Finger::ALL {
        calibrate_finger(clip, side, finger, stance, frames);
    }
}

/// The knuckles give the palm's plane in any pose.
fn from_knuckles(clip: &Clip, side: Side, stance: &NeutralStance) -> Option<Quat> {
    let knuckle = |finger| clip.body.joint(Role::Finger(side, finger, 1));
    let (index, outer) = (knuckle(Finger::Index)?, knuckle(Finger::Little)?);
    let wrist = clip.body.joint(Role::Wrist(side))?;
    let to = |joint: usize| {
        sum_in(wrist, &stance.poses, |pose| pose.positions[joint] - pose.positions[wrist])
    };
    let (index, outer) = (to(index), to(outer));
    aligning([LimbAxes::arm(side).along, Vec3::z()], [index + outer, index - outer])
}

/// Takes the hand to continue the forearm, in the stance or on average.
fn from_forearm(
    clip: &Clip,
    arm: &LimbAxes,
    sample: &[Pose],
    stance: &NeutralStance,
    frames: &[Quat],
) -> Option<Quat> {
    let [_, elbow, wrist] = arm.roles.map(|role| clip.body.roles[&role]);
    let forearm = |poses: &[Pose]| direction(sum_in(wrist, poses, |pose| pose.bones(arm)[1]));
    let hand = if stance.reference == Reference::Statistics {
        // On average the thumb is near the plane in which the arm bends.
        let upper = clip.skeleton()[elbow].parent?;
        let hinge = |pose: &Pose| pose.rotations[upper] * (frames[upper] * arm.hinge);
        arm.frame(forearm(sample), sum_in(wrist, sample, hinge))?
    } else {
        let palm_down = sum_in(wrist, &stance.poses, |pose| expected_hinge(pose, arm));
        if stance.is_exact {
            return arm.frame(forearm(&stance.poses), palm_down);
        }
        arm.frame(forearm(&stance.poses) + forearm(sample), palm_down)?
    };
    let swing = |pose: &Pose| hand.inverse() * pose.to_local(wrist, pose.bones(arm)[1]);
    Some(hand * roll_to_flexion(&sample.iter().map(swing).collect::<Vec<_>>()))
}

/// A wrist flexes and extends further than it deviates sideways. Given the forearm's directions in
/// the hand's frame, returns the roll that puts their principal axis along Y.
fn roll_to_flexion(forearm: &[Vec3]) -> Quat {
    let count = forearm.len() as f32;
    let centre = forearm.iter().sum::<Vec3>() / count;
    let (mut cos, mut sin) = (0.0, 0.0);
    for away in forearm.iter().map(|direction| direction - centre) {
        cos += (away.y * away.y - away.z * away.z) / count;
        sin += 2.0 * away.y * away.z / count;
    }
    let excess = libm::hypotf(cos, sin);
    from_axis_angle(Vec3::x(), 0.5 * libm::atan2f(sin, cos) * excess / (excess + CLEAR_FLEXION))
}

fn calibrate_finger(
    clip: &Clip,
    side: Side,
    finger: Finger,
    stance: &NeutralStance,
    frames: &mut [Quat],
) {
    let joint_at = |n| clip.body.joint(Role::Finger(side, finger, n));
    let wrist = clip.body.roles[&Role::Wrist(side)];
    // The axis of the hand that stays most nearly perpendicular to the finger as it curls.
    let square = if finger == Finger::Thumb { Vec3::y() } else { Vec3::z() };
    let mut before = wrist;
    for (n, joint) in (1..=3).filter_map(|n| Some((n, joint_at(n)?))) {
        let along = joint_at(n + 1).map_or(tip(clip, joint), |next| {
            let bone = |pose: &Pose| pose.positions[next] - pose.positions[joint];
            direction(sum_in(joint, &stance.poses, bone))
        });
        let carried = |pose: &Pose| pose.local(joint, &(pose.rotations[before] * frames[before]));
        let carried = mean(stance.poses.iter().map(carried)).unwrap_or_default();
        frames[joint] = aligning([LimbAxes::arm(side).along, square], [along, carried * square])
            .unwrap_or(carried);
        before = joint;
    }
}
