//! Positions only, in an archive or as one npy array: on a skeleton that is given, or in a known joint set.

mod choice;
mod figure;
mod gaps;
mod keypoints;
mod person;
mod samples;
mod sets;
mod space;

pub(super) use choice::known_sets;
pub(super) use samples::Samples;
pub(super) use sets::JointSet;

use super::archive::{Archive, Array};
use super::fit::{self, Storage};
use super::keys::{self, POSITIONS};
use super::reading::{self, Convention, Tracks};
use super::skeleton_json::Listed;
use super::vectors::{self, kit};
use super::{Layout, smpl};
use crate::base::{Code, Error, Note, Result};
use crate::formats::Context;
use crate::ik::{fit_positions, rotations_from_positions};
use crate::math::Vec3;
use crate::motion::{QuaternionOrder, RawClip, Roles, RotationSpace, Skeleton};
use crate::rig;
use person::Reading;
use sets::Body;

pub(super) const LAYOUT: Layout = Layout { summary: "`positions` alone", claims, read };

/// The rate of HumanML3D, whose files state none.
const HUMANML3D_FPS: f64 = 20.0;
/// The key of MDM's positions. Other programs keep other things under it.
const GENERATED: &str = "motion";

/// What a file, or a rule, says beside the positions.
#[derive(Default)]
struct Stated {
    listed: Option<Listed>,
    fps: Option<f64>,
    /// One for each sample, or none.
    captions: Vec<String>,
    /// Whether it is MDM's results, whose rate is that of the model's dataset.
    is_generated: bool,
    notes: Vec<Note>,
}

/// The key that holds an archive's positions.
pub(super) fn key(archive: &Archive) -> Option<&'static str> {
    let is_positions = |array: Array| samples::axes(array.shape()).is_some();
    keys::first(archive, POSITIONS)
        .or_else(|| archive.array(GENERATED).is_ok_and(is_positions).then_some(GENERATED))
}

fn claims(archive: &Archive) -> bool {
    key(archive).is_some()
}

fn read(archive: &Archive, context: &Context) -> Result<Vec<RawClip>> {
    let array = archive.array(key(archive).unwrap_or(POSITIONS[0]))?;
    let (mut samples, mut notes) = (Samples::of(&array, context.limits)?, Vec::new());
    for other in POSITIONS.iter().filter(|&&key| key != array.key() && archive.has(key)) {
        let message = format!("passed over `{other}`, and read `{}`", array.key());
        notes.push(Note::new(Code::NpzIgnored, message));
    }
    let frames = samples.tracks[0].len() / samples.joints;
    let fps = keys::rate(archive, frames, context.overrides, &mut notes)?;
    let listed = match JointSet::of_rule(context.overrides) {
        Some(_) => None,
        None => keys::skeleton(archive, samples.joints, context, &mut notes)?,
    };
    let is_generated = array.key() == GENERATED && archive.has("lengths");
    if is_generated {
        samples.cut_to(&archive.array("lengths")?)?;
    }
    let captions = captions(archive, samples.tracks.len(), &mut notes)?;
    clips(samples, &array, Stated { listed, fps, captions, is_generated, notes }, context)
}

fn captions(archive: &Archive, count: usize, notes: &mut Vec<Note>) -> Result<Vec<String>> {
    let Some(array) = keys::optional(archive, &["text"], notes)? else { return Ok(Vec::new()) };
    if array.holds_texts() && array.shape().iter().product::<usize>() == count {
        return Ok(array.texts()?.into_iter().collect());
    }
    notes.push(Note::new(Code::NpzIgnored, "passed over `text`: it is not one string a sample"));
    Ok(Vec::new())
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
    if let Some(clips) = super::amass::read_packed(&array, context)? {
        return Ok(clips);
    }
    if let Some(clips) = vectors::read(&array, context)? {
        return Ok(clips);
    }
    let samples = Samples::of(&array, context.limits)?;
    let mut stated = Stated { fps: context.overrides.fps, ..Stated::default() };
    if JointSet::of_rule(context.overrides).is_none() {
        stated.listed = keys::skeleton_by_rule(samples.joints, context, &mut stated.notes)?;
    }
    clips(samples, &array, stated, context)
}

/// The clips of a batch are named by their sample's number.
fn clips(
    samples: Samples,
    array: &Array,
    stated: Stated,
    context: &Context,
) -> Result<Vec<RawClip>> {
    let by_sample = match &stated.listed {
        Some(listed) => {
            let fps = stated.fps.ok_or_else(no_rate)?;
            let clip = |track: &Vec<Vec3>| {
                let frames = track.chunks_exact(samples.joints);
                let ordered = frames.flat_map(|at| listed.columns.iter().map(|&column| at[column]));
                let (skeleton, notes) = (listed.skeleton.clone(), stated.notes.clone());
                vec![on_skeleton(
                    skeleton,
                    ordered.collect(),
                    array.precision(),
                    fps,
                    context,
                    notes,
                )]
            };
            samples.tracks.iter().map(clip).collect()
        }
        None => in_joint_set(samples, &stated, context)?,
    };
    let (is_batch, mut clips) = (by_sample.len() > 1, Vec::new());
    for (index, own) in by_sample.into_iter().enumerate() {
        let caption = stated.captions.get(index).filter(|text| !text.is_empty());
        for mut clip in own {
            let parts = is_batch.then(|| index.to_string()).into_iter().chain(clip.animation);
            clip.animation = parts.reduce(|sample, piece| format!("{sample}.{piece}"));
            clip.labels.extend(caption.map(|text| ("caption".to_owned(), text.clone())));
            clips.push(clip);
        }
    }
    Ok(clips)
}

/// Each sample's clips.
fn in_joint_set(
    mut samples: Samples,
    stated: &Stated,
    context: &Context,
) -> Result<Vec<Vec<RawClip>>> {
    samples.lose_empty_frames();
    let (named, mut notes) = (JointSet::of_rule(context.overrides), stated.notes.clone());
    let set = choice::choose(&samples, named, &mut notes)?;
    let is_humanml3d = matches!(samples.joints, smpl::BODY | smpl::SMPL);
    let fps = match stated.fps {
        Some(fps) => fps,
        None if stated.is_generated && matches!(set.body, Body::Kit(_)) => kit::FPS,
        None if is_humanml3d => HUMANML3D_FPS,
        None => return Err(no_rate()),
    };
    if stated.fps.is_none() && !stated.is_generated {
        let message = "assumed as in HumanML3D: 20 fps; an [[input.rule]] can set `fps`";
        notes.push(Note::new(Code::NpzAssumedHumanml3d, message));
    }
    if named.is_none() {
        let message = format!("took the joints for {}, under which they are a person's", set.name);
        notes.push(Note::new(Code::NpzJointSet, message));
    }
    let reading = Reading::of(&samples, set, fps, context, notes)?;
    let tracks = std::mem::take(&mut samples.tracks).into_iter();
    let mut clips = tracks.map(|track| reading.clips(track)).collect::<Result<Vec<_>>>()?;
    let empty = clips.iter().filter(|own| own.is_empty()).count();
    let first = clips.iter_mut().flatten().next().ok_or_else(|| person::never_whole(&samples))?;
    first.notes.extend((empty > 0).then(|| {
        let message =
            format!("left out {empty} sample(s) that never have all the joints of a body");
        Note::new(Code::NpzIgnored, message)
    }));
    Ok(clips)
}

fn no_rate() -> Error {
    keys::no_rate("this file states no frame rate")
}

/// `precision` is the relative rounding of the positions.
fn on_skeleton(
    mut skeleton: Skeleton,
    positions: Vec<Vec3>,
    precision: f32,
    fps: f64,
    context: &Context,
    mut notes: Vec<Note>,
) -> RawClip {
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
    let storage = Storage { reading, precision, translated_joints: &[] };
    let poses = fit::poses(&mut skeleton, &tracks, &storage, &mut notes);
    let mut raw = RawClip { notes, ..RawClip::new(skeleton, poses, fps) };
    // Only a first fit shows whether it is a person, who has hinges.
    let body = rig::conform(raw.clone(), context.overrides).map(|clip| clip.body);
    if let Some(body) = body.ok().filter(|body| body.is_humanoid()) {
        person.rest_pose_mut().clone_from_slice(&raw.skeleton);
        raw = RawClip { notes: before, ..fitted(person, &body.roles, &tracks.positions, fps) };
    }
    raw.notes.push(fitted_note());
    raw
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

/// The first without gaps.
fn rest_as_first_frame(skeleton: &mut Skeleton, positions: &[Vec3]) {
    let is_whole = |frame: &&[Vec3]| frame.iter().all(|at| at.norm_squared().is_finite());
    let Some(frame) = positions.chunks(skeleton.len()).find(is_whole) else { return };
    for (joint, position) in skeleton.rest_pose_mut().iter_mut().zip(frame) {
        joint.offset = joint.parent.map_or(joint.offset, |parent| position - frame[parent]);
    }
}
