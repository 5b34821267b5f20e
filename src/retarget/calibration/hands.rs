//! The frames of a hand and its fingers.

use super::limbs::expected_hinge;
use super::pose::{Pose, sum_in, tip};
use super::reference::{Reference, Stance};
use crate::math::{Quat, Vec3};
use crate::motion::{Clip, Finger, Role, Side};
use crate::retarget::axes::{Limb, aligning, direction, mean};

pub(super) fn calibrate(
    clip: &Clip,
    side: Side,
    sample: &[Pose],
    stance: &Stance,
    frames: &mut [Quat],
) {
    let (arm, wrist) = (Limb::arm(side), clip.body.roles[&Role::Wrist(side)]);
    let hand = from_knuckles(clip, side, stance).or_else(|| {
        let (poses, posed) = match stance.reference {
            Reference::Statistics => (sample, false),
            _ => (&stance.poses[..], true),
        };
        // A posed hand has its palm down. On average, a moving one has its thumb in the arm's plane.
        let elbow = clip.body.roles[&Role::Elbow(side)];
        let upper = clip.skeleton()[elbow].parent?;
        let hinge = |pose: &Pose| {
            if posed {
                expected_hinge(pose, &arm)
            } else {
                pose.rotations[upper] * (frames[upper] * arm.hinge)
            }
        };
        arm.frame(sum_in(wrist, poses, |pose| pose.bones(&arm)[1]), sum_in(wrist, poses, hinge))
    });
    frames[wrist] = hand.unwrap_or(frames[wrist]);
    for finger in Finger::ALL {
        calibrate_finger(clip, side, finger, stance, frames);
    }
}

/// The knuckles give the palm's plane in any pose.
fn from_knuckles(clip: &Clip, side: Side, stance: &Stance) -> Option<Quat> {
    let knuckle = |finger| clip.body.joint(Role::Finger(side, finger, 1));
    let (index, outer) = (knuckle(Finger::Index)?, knuckle(Finger::Little)?);
    let wrist = clip.body.joint(Role::Wrist(side))?;
    let to = |joint: usize| {
        sum_in(wrist, &stance.poses, |pose| pose.positions[joint] - pose.positions[wrist])
    };
    let (index, outer) = (to(index), to(outer));
    aligning([Limb::arm(side).along, Vec3::z()], [index + outer, index - outer])
}

fn calibrate_finger(clip: &Clip, side: Side, finger: Finger, stance: &Stance, frames: &mut [Quat]) {
    let joint_at = |n| clip.body.joint(Role::Finger(side, finger, n));
    let wrist = clip.body.roles[&Role::Wrist(side)];
    // The axis of the hand that stays most nearly square to the finger as it curls.
    let square = if finger == Finger::Thumb { Vec3::y() } else { Vec3::z() };
    let mut before = wrist;
    for (n, joint) in (1..=3).filter_map(|n| Some((n, joint_at(n)?))) {
        let along = joint_at(n + 1).map_or(tip(clip, joint), |next| {
            let bone = |pose: &Pose| pose.positions[next] - pose.positions[joint];
            direction(sum_in(joint, &stance.poses, bone))
        });
        let carried = |pose: &Pose| pose.local(joint, &(pose.rotations[before] * frames[before]));
        let carried = mean(stance.poses.iter().map(carried)).unwrap_or_default();
        frames[joint] =
            aligning([Limb::arm(side).along, square], [along, carried * square]).unwrap_or(carried);
        before = joint;
    }
}
