//! The frames of pelvis, spine, neck and clavicles.

use super::pose::Pose;
use super::reference::NeutralStance;
use crate::math::{Quat, Vec3, aligning};
use crate::motion::{Clip, Role};

/// Gives every joint the trunk's axes in the reference poses. Limb frames are refined afterwards.
pub(super) fn frames(clip: &Clip, stance: &NeutralStance) -> Vec<Quat> {
    let (hips, chest) = (clip.body.hips, clip.body.joint(Role::Chest));
    let of_joint = |joint: usize| {
        // The shoulders may be turned against the hips, and the spine lies between the two.
        let turned = match chest {
            Some(chest) if clip.skeleton().ancestors(joint).any(|above| above == chest) => 1.0,
            Some(chest) if joint > hips && joint < chest => 0.5,
            _ => 0.0,
        };
        let left = |pose: &Pose| pose.across(Role::Hip).lerp(&pose.across(Role::Shoulder), turned);
        frame(joint, &stance.poses, |pose| [pose.trunk(), left(pose)])
    };
    (0..clip.skeleton().len()).map(of_joint).collect()
}

/// `axes` gives the world's directions for the joint's up and left.
pub(super) fn frame(joint: usize, poses: &[Pose], axes: impl Fn(&Pose) -> [Vec3; 2]) -> Quat {
    let sum = poses.iter().fold([Vec3::zeros(); 2], |sum, pose| {
        let [up, left] = axes(pose).map(|axis| pose.to_local(joint, axis));
        [sum[0] + up, sum[1] + left]
    });
    aligning([Vec3::y(), Vec3::x()], sum).unwrap_or_default()
}
