//! Positions only, in an npz or as one npy array, such as those of HumanML3D's `new_joints`.

use super::archive::{Archive, Array};
use super::fit::{self, Storage};
use super::keys::{self, POSITIONS};
use super::reading::{self, Convention, Tracks};
use super::skeleton_json::Listed;
use super::{Layout, smpl, vectors};
use crate::base::{Code, Error, Note, Result};
use crate::formats::Context;
use crate::ik::{fit_positions, rotations_from_positions};
use crate::math::{Vec3, stats};
use crate::motion::{QuaternionOrder, RawClip, Roles, RotationSpace, Skeleton, Up};
use crate::rig;

pub(super) const LAYOUT: Layout = Layout {
    summary: "`positions` alone",
    claims,
    read: |archive, context| Ok(vec![read(archive, context)?]),
};

/// The rate of HumanML3D, whose files state none.
const HUMANML3D_FPS: f64 = 20.0;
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
    let array = Array::alone(bytes, context.limits)?;
    match array.value() {
        Some(value) => super::read_value(value.clone(), context),
        None => read_array(array, context),
    }
}

/// An array that no key explains.
pub(super) fn read_array(array: Array, context: &Context) -> Result<Vec<RawClip>> {
    let mut notes = Vec::new();
    if let Some(clips) = super::amass::read_packed(&array, context)? {
        return Ok(clips);
    }
    if let Some(clips) = vectors::read(&array, context)? {
        return Ok(clips);
    }
    let batch = match *array.shape() {
        [count, smpl::BODY, 3, frames] if frames != 3 => Some((count, frames, [0, 3, 1, 2])),
        [count @ 2..=usize::MAX, frames, smpl::BODY, 3] => Some((count, frames, [0, 1, 2, 3])),
        _ => None,
    };
    if let Some((count, frames, axes)) = batch {
        context.limits.check_clip(smpl::BODY, count.saturating_mul(frames.max(1)) as u64)?;
        let samples = array.numbers::<f32>()?.permuted_axes(axes.to_vec());
        let sample = |own: ndarray::ArrayViewD<f32>| {
            let values = Vec::from_iter(own.iter().copied());
            assumed(
                &array,
                smpl::BODY,
                &Vec::from_iter(values.chunks_exact(3).map(Vec3::from_column_slice)),
                context.overrides.fps,
                context,
                Vec::new(),
            )
        };
        return numbered(samples.outer_iter().map(sample).collect::<Result<_>>()?, &array);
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
    let Some(Listed { mut skeleton, columns, .. }) = listed else {
        let joints = keys::size(array, context)?.1;
        return assumed(
            array,
            joints,
            &keys::by_joint(array, &Vec::from_iter(0..joints))?,
            fps,
            context,
            notes,
        );
    };
    let positions: Vec<Vec3> = keys::by_joint(array, &columns)?;
    let fps = fps.ok_or_else(|| keys::no_rate("this file states no frame rate"))?;
    let lacks_offsets = reading::lacks_offsets(&skeleton);
    if lacks_offsets {
        rest_as_first_frame(&mut skeleton, &positions);
    }
    let (mut person, before) = (skeleton.clone(), notes.clone());

    let tracks = Tracks { quaternions: rotations_from_positions(&skeleton, &positions), positions };
    let reading = Convention { order: QuaternionOrder::Wxyz, space: RotationSpace::World };
    if lacks_offsets {
        fit::measure_offsets(&mut skeleton, &tracks, reading);
    }
    let storage = Storage { reading, precision: array.precision(), translated_joints: &[] };
    let poses = fit::poses(&mut skeleton, &tracks, &storage, &mut notes);
    let mut raw = RawClip { notes, ..RawClip::new(skeleton, poses, fps) };
    // Only a first fit shows whether it is a person, who has hinges.
    let body = rig::conform(raw.clone(), context.overrides).map(|clip| clip.body);
    if let Some(body) = body.ok().filter(|body| body.is_humanoid()) {
        person.rest_pose_mut().clone_from_slice(&raw.skeleton);
        raw = RawClip { notes: before, ..fitted(person, &body.roles, &tracks.positions, fps) };
    }
    raw.notes.push(fitted_note());
    Ok(raw)
}

/// Without notes.
pub(super) fn fitted(
    mut skeleton: Skeleton,
    roles: &Roles,
    positions: &[Vec3],
    fps: f64,
) -> RawClip {
    let poses = fit_positions(&mut skeleton, roles, positions);
    RawClip::new(skeleton, poses, fps)
}

pub(super) fn fitted_note() -> Note {
    let message =
        "fitted rotations to the positions, which do not show how hands, toes and head are turned";
    Note::new(Code::NpzRotationsFitted, message)
}

/// The clips of a batch, which has at least one.
pub(super) fn numbered(mut clips: Vec<RawClip>, array: &Array) -> Result<Vec<RawClip>> {
    if clips.is_empty() {
        return Err(Error::new(
            Code::NpzShape,
            format!("{}, so it holds no sample", array.description()),
        ));
    }
    if clips.len() > 1 {
        clips
            .iter_mut()
            .enumerate()
            .for_each(|(index, clip)| clip.animation = Some(index.to_string()));
    }
    Ok(clips)
}

/// Positions that are taken for SMPL's `joints`.
fn assumed(
    array: &Array,
    joints: usize,
    positions: &[Vec3],
    fps: Option<f64>,
    context: &Context,
    mut notes: Vec<Note>,
) -> Result<RawClip> {
    let refusal = |cause: &str| {
        let advice = "name a skeleton.json with `skeleton` in an [[input.rule]]";
        Error::new(Code::NpzNoSkeleton, format!("{}, {cause}; {advice}", array.description()))
    };
    if ![smpl::BODY, smpl::SMPL].contains(&joints) {
        return Err(refusal("and only 22 or 24 joints are taken to be SMPL's"));
    }
    let mut bones = smpl::joints(joints);
    let length = |joint: usize| {
        let parent = bones[joint].parent?;
        let lengths = positions.chunks(joints).map(|at| (at[joint] - at[parent]).norm());
        stats::median(&mut lengths.filter(|length| length.is_finite()).collect::<Vec<_>>())
    };
    let mut twins = smpl::LIMBS.iter().filter_map(|&[left, right]| length(left).zip(length(right)));
    if twins.any(|(left, right)| left.max(right) > UNEVEN_TWINS * left.min(right)) {
        return Err(refusal("but in SMPL's order its left and right limbs differ in length"));
    }
    if 2 * positions.chunks(joints).filter(|at| smpl::has_real_trunk(at)).count() * joints
        > positions.len()
    {
        smpl::shape_as_real(&mut bones);
    }
    let skeleton = Skeleton::new(bones, context.limits, &mut Vec::new())?;
    notes.extend([assumptions(fps.is_none(), context.overrides.up.is_none()), fitted_note()]);
    Ok(RawClip {
        up: Some(Up::Y),
        notes,
        ..fitted(skeleton, &smpl::roles(joints), positions, fps.unwrap_or(HUMANML3D_FPS))
    })
}

fn assumptions(of_rate: bool, of_up: bool) -> Note {
    let (mut taken, mut keys) = ("SMPL's joints".to_owned(), "`skeleton`".to_owned());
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
