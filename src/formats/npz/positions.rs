//! Positions only, in an npz or as one npy array, such as those of HumanML3D's `new_joints`.

use super::archive::{Archive, Array};
use super::fit::{self, Storage};
use super::keys::{self, POSITIONS};
use super::reading::{self, Convention, Tracks};
use super::skeleton_json::Listed;
use super::{Layout, smpl};
use crate::base::{Code, Error, Note, Result};
use crate::formats::Context;
use crate::ik::rotations_from_positions;
use crate::math::{Vec3, stats};
use crate::motion::{QuaternionOrder, RawClip, RotationSpace, Skeleton, Up};

pub(super) const LAYOUT: Layout = Layout { summary: "`positions` alone", claims, read };

/// The rate of HumanML3D, whose files state none.
const HUMANML3D_FPS: f64 = 20.0;
/// The widths of the feature vectors of HumanML3D and KIT-ML.
const FEATURE_WIDTHS: [usize; 2] = [263, 251];
/// The largest length ratio between a limb's bone and its twin. Generated motion stays well below
/// it, and joints in another order exceed it.
const UNEVEN_TWINS: f32 = 1.25;

fn claims(archive: &Archive) -> bool {
    keys::first(archive, POSITIONS).is_some()
}

fn read(archive: &Archive, context: &Context) -> Result<RawClip> {
    let (array, mut notes) = (keys::required(archive, POSITIONS)?, Vec::new());
    let (frames, joints) = keys::size(&array, context)?;
    let fps = keys::rate(archive, frames, context.overrides, &mut notes)?;
    let listed = keys::skeleton(archive, joints, context, &mut notes)?;
    clip(&array, listed, fps, context, notes)
}

pub(in crate::formats) fn read_npy(bytes: &[u8], context: &Context) -> Result<Vec<RawClip>> {
    let (array, mut notes) = (Array::alone(bytes, context.limits)?, Vec::new());
    if let Some((_, leading)) =
        array.shape().split_last().filter(|it| FEATURE_WIDTHS.contains(it.0))
    {
        let what = if leading.is_empty() { "the mean or deviation of " } else { "" };
        let message = format!(
            "{}, as {what}HumanML3D's or KIT-ML's feature vectors; read the positions in \
             `new_joints` instead",
            array.description()
        );
        return Err(Error::new(Code::NpzNotMotion, message));
    }
    let (_, joints) = keys::size(&array, context)?;
    let listed = keys::skeleton_by_rule(joints, context, &mut notes)?;
    Ok(vec![clip(&array, listed, context.overrides.fps, context, notes)?])
}

fn clip(
    array: &Array,
    listed: Option<Listed>,
    fps: Option<f64>,
    context: &Context,
    mut notes: Vec<Note>,
) -> Result<RawClip> {
    let is_assumed = listed.is_none();
    let (mut skeleton, positions) = match listed {
        Some(listed) => (listed.skeleton, keys::by_joint(array, &listed.columns)?),
        None => as_smpl(array, context)?,
    };
    if is_assumed {
        notes.push(assumptions(fps.is_none(), context.overrides.up.is_none()));
    }
    let fps = (fps.or(is_assumed.then_some(HUMANML3D_FPS)))
        .ok_or_else(|| keys::no_rate("this file states no frame rate"))?;
    let lacks_offsets = reading::lacks_offsets(&skeleton);
    if lacks_offsets {
        rest_as_first_frame(&mut skeleton, &positions);
    }

    let tracks = Tracks { quaternions: rotations_from_positions(&skeleton, &positions), positions };
    let reading = Convention { order: QuaternionOrder::Wxyz, space: RotationSpace::World };
    if is_assumed || lacks_offsets {
        fit::measure_offsets(&mut skeleton, &tracks, reading);
    }
    let storage = Storage { reading, precision: array.precision(), translated_joints: &[] };
    let poses = fit::poses(&mut skeleton, &tracks, &storage, &mut notes);
    let message = "fitted rotations to the positions; the twist of each bone about its length, \
                   and the rotation of the last joint of each chain, are unknown";
    notes.push(Note::new(Code::NpzRotationsFitted, message));
    Ok(RawClip { up: is_assumed.then_some(Up::Y), notes, ..RawClip::new(skeleton, poses, fps) })
}

fn as_smpl(array: &Array, context: &Context) -> Result<(Skeleton, Vec<Vec3>)> {
    let refusal = |cause: &str| {
        let advice = "name a skeleton.json with `skeleton` in an [[input.rule]]";
        Error::new(Code::NpzNoSkeleton, format!("{}, {cause}; {advice}", array.description()))
    };
    if keys::size(array, context)?.1 != smpl::BODY {
        return Err(refusal("and only 22 joints are taken to be SMPL's"));
    }
    let skeleton = Skeleton::new(smpl::joints(smpl::BODY), context.limits, &mut Vec::new())?;
    let positions: Vec<Vec3> = keys::by_joint(array, &Vec::from_iter(0..smpl::BODY))?;
    let length = |joint: usize| {
        let parent = skeleton[joint].parent?;
        let lengths = positions.chunks(smpl::BODY).map(|at| (at[joint] - at[parent]).norm());
        stats::median(&mut lengths.filter(|length| length.is_finite()).collect::<Vec<_>>())
    };
    let mut twins = smpl::LIMBS.iter().filter_map(|&[left, right]| length(left).zip(length(right)));
    if twins.any(|(left, right)| left.max(right) > UNEVEN_TWINS * left.min(right)) {
        return Err(refusal("but in SMPL's order its left and right limbs differ in length"));
    }
    Ok((skeleton, positions))
}

fn assumptions(of_rate: bool, of_up: bool) -> Note {
    let (mut taken, mut keys) = ("SMPL's 22 joints".to_owned(), "`skeleton`".to_owned());
    for (is_assumed, what, key) in [(of_up, ", Y up", ", `up`"), (of_rate, ", 20 fps", ", `fps`")] {
        if is_assumed {
            taken += what;
            keys += key;
        }
    }
    let message = format!("assumed as in HumanML3D: {taken}; an [[input.rule]] can set {keys}");
    Note::new(Code::NpzAssumedHumanml3d, message)
}

/// The first without gaps.
fn rest_as_first_frame(skeleton: &mut Skeleton, positions: &[Vec3]) {
    let is_whole = |frame: &&[Vec3]| frame.iter().all(|at| at.norm_squared().is_finite());
    let Some(frame) = positions.chunks(skeleton.len()).find(is_whole) else { return };
    for (joint, position) in skeleton.rest_pose_mut().iter_mut().zip(frame) {
        joint.offset = joint.parent.map_or(joint.offset, |parent| position - frame[parent]);
    }
}
