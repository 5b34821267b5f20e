//! Root motion of a result: kept on the hips, extracted to the root bone, or removed.

use super::Rig;
use super::facing::front;
use super::options::RootMotion;
use crate::base::{Code, Error, Result};
use crate::math::{Vec3, from_axis_angle, horizontal};
use crate::motion::Clip;
use crate::rig::axes::twist_angle;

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
        let ground = horizontal(at);
        translations[slot] -= above.inverse() * ground;
        if choice == RootMotion::Extract {
            let pelvis =
                above * rotations[hips] * rig.anatomy.frames[hips] * front(&rig.clip).inverse();
            let heading = from_axis_angle(Vec3::y(), twist_angle(&pelvis, Vec3::y()));
            // The hips are now over the origin, so turning all about it leaves them in place.
            rotations[0] = heading * rotations[0];
            translations[0] = heading * translations[0] + ground;
            rotations[hips] = above.inverse() * heading.inverse() * above * rotations[hips];
        }
    }
    poses.make_continuous();
    if choice == RootMotion::Remove {
        // Contacts and gait were detected against a fixed ground, which now moves.
        (clip.annotations.contacts, clip.annotations.gait) = (None, None);
    }
    Ok(())
}
