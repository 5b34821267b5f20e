//! Where the travel over the ground goes in a result.

use super::Rig;
use super::axes::{about, twist_angle};
use super::options::RootMotion;
use crate::base::{Code, Error, Result};
use crate::math::{Vec3, make_continuous};
use crate::motion::Clip;

/// `clip` comes with its travel on the hips, and every joint above them still.
pub(super) fn apply(clip: &mut Clip, rig: &Rig, choice: RootMotion) -> Result<()> {
    if choice == RootMotion::Hips {
        return Ok(());
    }
    let (hips, joints) = (clip.body.hips, clip.skeleton().len());
    let parent = clip.skeleton()[hips].parent;
    if choice == RootMotion::Extract && parent.is_none() {
        let message = "the rig has no root bone above its hips to take the root motion; \
                       keep it on the hips, or use a rig with one";
        return Err(Error::new(Code::RetargetNoRootBone, message));
    }
    let (above, origin) =
        parent.map(|p| (clip.world_rotation(0, p), clip.positions_at(0)[p])).unwrap_or_default();
    let skeleton = clip.skeleton().clone();
    let poses = clip.poses_mut();
    let mut translated_joints = poses.translated_joints().to_vec();
    let slot = translated_joints.binary_search(&hips).unwrap_or_else(|slot| {
        translated_joints.insert(slot, hips);
        slot
    });
    let width = translated_joints.len();
    poses.set_translated_joints(&skeleton, translated_joints);

    let frames = poses.rotations.chunks_exact_mut(joints);
    for (rotations, translations) in frames.zip(poses.translations.chunks_exact_mut(width)) {
        let at = origin + above * translations[slot];
        let ground = Vec3::new(at.x, 0.0, at.z);
        translations[slot] -= above.inverse() * ground;
        if choice == RootMotion::Extract {
            let pelvis = above * rotations[hips] * rig.anatomy.frames[hips];
            let heading = about(Vec3::y(), twist_angle(&pelvis, Vec3::y()));
            // The hips are now over the origin, so turning all about it leaves them in place.
            rotations[0] = heading * rotations[0];
            translations[0] = heading * translations[0] + ground;
            rotations[hips] = above.inverse() * heading.inverse() * above * rotations[hips];
        }
    }
    make_continuous(&mut poses.rotations, joints);
    if choice == RootMotion::Remove {
        // They were found against a ground that now moves.
        (clip.annotations.contacts, clip.annotations.gait) = (None, None);
    }
    Ok(())
}
