//! The AMASS layout: axis-angle poses of an SMPL body, in metres with Z up.

mod fit;
mod model;
mod write;

use fit::Fit;
pub(crate) use model::BodyModel;
use ndarray::{Array2, Axis};
pub(in crate::formats) use write::write;

use super::archive::{Archive, Array};
use super::{Layout, keys, smpl};
use crate::base::{Code, Error, Note, Result};
use crate::formats::Context;
use crate::math::{Quat, Vec3};
use crate::motion::{Joint, Poses, RawClip, Skeleton, Unit, Up};

pub(super) const LAYOUT: Layout = Layout {
    summary: "AMASS (`poses`, `trans`, `mocap_framerate`)",
    claims,
    read: |archive, context| Ok(vec![read(archive, context)?]),
};

const TRANS: &[&str] = &["trans", "transl"];
const ROOT: &[&str] = &["root_orient", "global_orient"];
const BODY: &[&str] = &["pose_body", "body_pose"];
/// What may follow the body in `poses`, in that order.
const EXTRAS: [&str; 3] = ["pose_jaw", "pose_eye", "pose_hand"];
/// Each joint's offset, in a file of ours, which then needs no body model.
const OWN_OFFSETS: &str = "posemill_offsets";

fn claims(archive: &Archive) -> bool {
    let has = |keys| keys::first(archive, keys).is_some();
    has(BODY) || (archive.has("poses") && (has(TRANS) || archive.has("betas")))
}

fn read(archive: &Archive, context: &Context) -> Result<RawClip> {
    let mut notes = Vec::new();
    let trans = keys::required(archive, TRANS)?;
    let &[frames, 3] = trans.shape() else {
        let message = format!("{}, but must be (frames, 3)", trans.description());
        return Err(Error::new(Code::NpzShape, message));
    };
    let turns = axis_angles(archive, &trans, context)?;
    let fps = keys::rate(archive, frames, context.overrides, &mut notes)?
        .ok_or_else(|| keys::no_rate("this npz has no `mocap_framerate`"))?;
    let mut joints = rest_pose(archive, turns.ncols() / 3, context, &mut notes)?;

    // Other tools save these keys with Y up, but not AMASS's own key for the rate.
    let up = archive.keys().any(|key| key.starts_with("mocap_frame")).then_some(Up::Z);
    // The model itself stands along Y, whatever the world's axes are.
    joints[0].rest_rotation = context.overrides.up.or(up).unwrap_or_default().to_y_up().inverse();
    let turns: Vec<f32> = turns.iter().copied().collect();
    let rotations = turns.as_chunks().0.iter().map(|&turn| Quat::new(Vec3::from(turn))).collect();
    let mut poses = Poses::new(joints.len(), rotations, vec![0], keys::by_joint(&trans, &[0])?);
    if context.overrides.body_model.is_none() && !archive.has(OWN_OFFSETS) {
        notes.push(fit_generic_body(&mut joints, &poses, fps, up.is_some()));
    }
    poses.translations.iter_mut().for_each(|place| *place += joints[0].offset);
    let skeleton = Skeleton::new(joints, context.limits, &mut notes)?;
    let stated = keys::first(archive, keys::RATES).filter(|_| context.overrides.fps.is_none());
    let stated_fps =
        stated.and_then(|key| archive.array(key).ok()?.numbers::<f64>().ok()?.first().copied());
    Ok(RawClip {
        unit: Some(Unit::METRE),
        up,
        stated_fps,
        notes,
        ..RawClip::new(skeleton, poses, fps)
    })
}

/// A row a frame: `poses`, or else its parts side by side.
fn axis_angles(archive: &Archive, trans: &Array, context: &Context) -> Result<Array2<f32>> {
    let parts = if archive.has("poses") {
        vec![archive.array("poses")?]
    } else {
        let extras = EXTRAS.iter().filter(|key| archive.has(key)).map(|key| archive.array(key));
        let body = [keys::required(archive, ROOT), keys::required(archive, BODY)];
        body.into_iter().chain(extras).collect::<Result<_>>()?
    };
    let frames = trans.shape()[0];
    let width = |part: &Array| match *part.shape() {
        [rows, width] if rows == frames && width % 3 == 0 => Ok(width),
        [rows, joints, 3] if rows == frames => Ok(joints * 3),
        _ => {
            let (found, given) = (part.description(), trans.description());
            let message = format!("{found}, but must be ({frames}, 3 * joints), since {given}");
            Err(Error::new(Code::NpzShape, message))
        }
    };
    let widths: Vec<usize> = parts.iter().map(width).collect::<Result<_>>()?;
    let total = widths.iter().copied().fold(0, usize::saturating_add);
    if !smpl::SIZES.contains(&(total / 3)) {
        let found: Vec<_> = parts.iter().map(Array::description).collect();
        let message =
            format!("{}, but a pose must have 66, 72, 156 or 165 numbers", found.join(", "));
        return Err(Error::new(Code::NpzShape, message));
    }
    context.limits.check_clip(total / 3, frames as u64)?;
    let mut all = Array2::zeros((frames, 0));
    for (part, width) in parts.iter().zip(widths) {
        let values = part.numbers::<f32>()?;
        let rows = values.to_shape((frames, width)).expect("its shape was checked");
        all.append(Axis(1), rows.view()).expect("its frames were counted");
    }
    Ok(all)
}

fn rest_pose(
    archive: &Archive,
    count: usize,
    context: &Context,
    notes: &mut Vec<Note>,
) -> Result<Vec<Joint>> {
    let mut joints = smpl::joints(count);
    if let Some(path) = &context.overrides.body_model {
        model::shape(&mut joints, path, archive, context, notes)?;
    } else if archive.has(OWN_OFFSETS) {
        let array = archive.array(OWN_OFFSETS)?;
        // A body without hands is written with hands at rest, and keeps the generic ones.
        let (&[smpl::BODY, 3] | &[smpl::SMPL, 3] | &[smpl::SMPL_H, 3] | &[smpl::SMPL_X, 3]) =
            array.shape()
        else {
            let message = format!("{}, but must be ({count}, 3)", array.description());
            return Err(Error::new(Code::NpzShape, message));
        };
        let offsets: Vec<Vec3> = keys::by_joint(&array, &[0])?;
        joints.iter_mut().zip(offsets).for_each(|(joint, offset)| joint.offset = offset);
    }
    Ok(joints)
}

/// Sizes the generic body and places its rest pelvis, as far as the motion shows them.
fn fit_generic_body(joints: &mut [Joint], poses: &Poses, fps: f64, has_floor: bool) -> Note {
    let fit = fit::fit(joints, poses, fps, has_floor);
    let fitted = fit.map_or(String::new(), |Fit { scale, pelvis }| {
        for joint in joints.iter_mut() {
            joint.offset *= scale;
            joint.end_site = joint.end_site.map(|tip| tip * scale);
        }
        joints[0].offset = pelvis;
        format!(", fitted to the motion at {scale:.2} times its size")
    });
    let message = format!(
        "posed a generic body{fitted}, so joint positions are approximate; for the subject's own, \
         set `body_model` in an [[input.rule]]"
    );
    Note::new(Code::NpzGenericBody, message)
}
