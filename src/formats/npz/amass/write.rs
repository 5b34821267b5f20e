//! A clip on SMPL's joints in the AMASS layout.

use super::OWN_OFFSETS;
use super::model::usual_pelvis;
use crate::base::{Code, Error, Note, Result};
use crate::formats::Written;
use crate::formats::npz::archive::ArchiveWriter;
use crate::formats::npz::smpl;
use crate::math::{Vec3, to_axis_angle};
use crate::motion::{Clip, Skeleton, Up};

/// The sizes of AMASS's own `betas` and `dmpls`, which its loaders expect.
const BETAS: usize = 16;
const DMPLS: usize = 8;
/// The cosine of the angle (25°) within which a limb rests as in SMPL's T-pose. An A-pose does not.
const SAME_REST: f32 = 0.9;

pub(in crate::formats) fn write(clip: &Clip) -> Result<Written> {
    let (skeleton, poses, frames) = (clip.skeleton(), clip.poses(), clip.frames());
    let order = smpl_order(skeleton)?;
    let width = 3 * if order.len() == smpl::BODY { smpl::SMPL_H } else { order.len() };
    let to_z_up = Up::Z.to_y_up().inverse();
    let rest_pelvis = if lacks_rest_pelvis(clip) { Vec3::zeros() } else { usual_pelvis(width / 3) };
    let (mut turns, mut trans) = (Vec::with_capacity(frames * width), Vec::new());
    for frame in 0..frames {
        let local = poses.rotations_at(frame);
        for &joint in &order {
            let rotation = if joint == 0 { to_z_up * local[0] } else { local[joint] };
            turns.extend(to_axis_angle(&rotation).cast::<f64>().iter());
        }
        turns.resize((frame + 1) * width, 0.0_f64);
        let pelvis = Up::Z.turn_back(poses.translations_at(frame)[0]);
        trans.extend((pelvis.cast::<f64>() - rest_pelvis.cast::<f64>()).iter());
    }
    let mut offsets: Vec<Vec3> = order.iter().map(|&joint| skeleton[joint].offset).collect();
    offsets[0] = rest_pelvis;

    let mut npz = ArchiveWriter::new();
    npz.numbers("poses", &[frames, width], &turns)?;
    npz.numbers::<f64>("trans", &[frames, 3], &trans)?;
    npz.numbers("betas", &[BETAS], &[0.0_f64; BETAS])?;
    npz.stream("dmpls", &[frames, DMPLS], std::iter::repeat_n(0.0_f64, frames * DMPLS))?;
    npz.texts("gender", &[], &["neutral"])?;
    npz.numbers("mocap_framerate", &[], &[clip.fps()])?;
    npz.numbers("mocap_frame_rate", &[], &[clip.fps()])?;
    npz.numbers::<f32>(OWN_OFFSETS, &[order.len(), 3], bytemuck::cast_slice(&offsets))?;

    let message =
        "wrote a neutral body with zero `betas`; a body model will give it its own proportions";
    let mut notes = vec![Note::new(Code::NpzNeutralBody, message)];
    if poses.translated_joints().len() > 1 {
        let count = poses.translated_joints().len() - 1;
        let message =
            format!("left out the translations of {count} joint(s): AMASS bones are rigid");
        notes.push(Note::new(Code::NpzTranslationsLeftOut, message));
    }
    Ok(Written { bytes: npz.finish()?, side_files: Vec::new(), notes })
}

/// Z-up parameters that were read with no body model kept `trans` as their path over the floor.
fn lacks_rest_pelvis(clip: &Clip) -> bool {
    clip.provenance.up == Up::Z && clip.notes.iter().any(|note| note.is(Code::NpzGenericBody))
}

/// Where the skeleton has each of SMPL's joints. Rotations carry over only from the same zero pose.
fn smpl_order(skeleton: &Skeleton) -> Result<Vec<usize>> {
    let refusal = |cause: String| {
        let advice = "retarget the clip to the rig `smpl22` first";
        Error::new(Code::NpzNotSmpl, format!("AMASS holds only SMPL bodies, and {cause}; {advice}"))
    };
    let count = if smpl::SIZES.contains(&skeleton.len()) { skeleton.len() } else { smpl::BODY };
    let (wanted, mut order) = (smpl::joints(count), Vec::<usize>::new());
    for joint in &wanted {
        let parent = joint.parent.map(|parent| order[parent]);
        let found = skeleton.find(&joint.name).filter(|&found| skeleton[found].parent == parent);
        order
            .push(found.ok_or_else(|| refusal(format!("this one lacks SMPL's {:?}", joint.name)))?);
    }
    if order.len() < skeleton.len() {
        return Err(refusal(format!("none of them has {} joints", skeleton.len())));
    }
    for &limb in smpl::LIMBS.as_flattened() {
        let own = &skeleton[order[limb]];
        if own.offset.dot(&wanted[limb].offset.normalize()) <= SAME_REST * own.offset.norm() {
            return Err(refusal(format!("{:?} does not rest as in SMPL's T-pose", own.name)));
        }
    }
    Ok(order)
}
