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
    let joints = limb.roles.map(|role| clip.body.roles[&role]);
    let bones: Vec<[Vec3; 2]> = sample.iter().map(|pose| pose.bones(limb)).collect();
    for bone in 0..2 {
        // Twist joints within the bone are measured like the joint that starts it.
        let chain = clip.skeleton().ancestors(joints[bone + 1]).skip(1);
        for joint in chain.take_while(|&joint| joint >= joints[bone]) {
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
