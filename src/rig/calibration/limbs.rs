//! The frames of arm and leg bones: where each points, and the axis that the limb bends about.

use super::pose::{Pose, sum_in};
use super::reference::NeutralStance;
use crate::math::{Quat, Vec3, direction};
use crate::motion::{Clip, Role};
use crate::rig::axes::LimbAxes;

/// The sine of 25 degrees. A limb bent this far shows its hinge clearly.
const BENT: f32 = 0.42;
/// The sine of 12 degrees. Less than this may be a bowed limb rather than a bent one.
const BARELY_BENT: f32 = 0.2;
/// Weights relative to 1 for a bent frame. They matter only when no frame is clearly bent.
const BARELY_BENT_WEIGHT: f32 = 0.02;
const ANATOMY_WEIGHT: f32 = 0.01;

pub(super) fn calibrate(
    clip: &Clip,
    limb: &LimbAxes,
    sample: &[Pose],
    stance: &NeutralStance,
    frames: &mut [Quat],
) {
    let bones: Vec<[Vec3; 2]> = sample.iter().map(|pose| pose.bones(limb)).collect();
    for bone in 0..2 {
        for joint in bone_joints(clip, limb, bone) {
            let expected = sum_in(joint, &stance.poses, |pose| expected_hinge(pose, limb));
            let (mut along, mut hinge) = (Vec3::zeros(), ANATOMY_WEIGHT * direction(expected));
            for (pose, bones) in sample.iter().zip(&bones) {
                along += pose.to_local(joint, bones[bone]);
                hinge += pose.to_local(joint, observed_hinge(bones));
            }
            frames[joint] = limb.frame(along, hinge).unwrap_or(frames[joint]);
        }
    }
}

/// The joints whose frames come from the limbs' hinges.
pub(in crate::rig) fn limb_joints(clip: &Clip) -> impl Iterator<Item = usize> + '_ {
    LimbAxes::all()
        .flat_map(move |limb| (0..2).flat_map(move |bone| bone_joints(clip, &limb, bone)))
}

/// The joint that starts a limb's upper (0) or lower (1) bone, and the twist joints within it.
fn bone_joints(clip: &Clip, limb: &LimbAxes, bone: usize) -> Vec<usize> {
    let [start, end] = [bone, bone + 1].map(|at| clip.body.roles[&limb.roles[at]]);
    let mut joints = clip.skeleton().chain(start, end).unwrap_or_else(|| vec![start, end]);
    joints.pop();
    joints
}

pub(super) fn is_bent(pose: &Pose, limb: &LimbAxes) -> bool {
    let [upper, lower] = pose.bones(limb);
    upper.cross(&lower).norm() > BENT
}

/// In a neutral stance knees bend backwards and elbows forwards.
pub(super) fn expected_hinge(pose: &Pose, limb: &LimbAxes) -> Vec3 {
    let bend = if matches!(limb.roles[0], Role::Hip(_)) { -pose.ahead() } else { pose.ahead() };
    pose.bones(limb)[0].cross(&bend)
}

/// The hinge axis that one pose shows, scaled by its weight.
fn observed_hinge([upper, lower]: &[Vec3; 2]) -> Vec3 {
    let normal = upper.cross(lower);
    match normal.norm() {
        sine if sine > BENT => normal,
        sine if sine > BARELY_BENT => BARELY_BENT_WEIGHT * normal,
        _ => Vec3::zeros(),
    }
}
