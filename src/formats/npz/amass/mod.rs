//! SMPL parameters, as AMASS, pose estimators and research code save them.

mod dialects;
mod fit;
mod gaps;
mod model;
mod parts;
mod person;
mod placing;
mod up;
mod write;

pub(super) use dialects::CAMERA;
use dialects::{Dialect, PACKED, Part};
pub(super) use gaps::SKELETON_FRAMES;
pub(crate) use model::BodyModel;
use model::Subject;
use parts::Parts;
use person::Person;
pub(in crate::formats) use write::write;

use super::archive::{Archive, Array};
use super::{Layout, keys, smpl};
use crate::base::{Code, Error, Note, Result};
use crate::formats::Context;
use crate::math::Vec3;
use crate::motion::{Joint, RawClip, Skeleton, Unit};

pub(super) const LAYOUT: Layout =
    Layout { summary: "AMASS (`poses`, `trans`, `mocap_framerate`)", claims, read };

/// Each joint's offset, in a file of ours, which then needs no body model.
const OWN_OFFSETS: &str = "posemill_offsets";
/// Keys whose text names the body model.
const MODEL_NAMES: [&str; 3] = ["surface_model_type", "model_type", "model"];
/// Keys that only one family's files have.
const FAMILY_MARKS: [(&str, usize); 4] = [
    ("expression", smpl::SMPL_X),
    ("expressions", smpl::SMPL_X),
    ("expr", smpl::SMPL_X),
    ("dmpls", smpl::SMPL_H),
];

/// What holds for every person in a file.
struct Shared {
    dialect: Dialect,
    fps: f64,
    stated_fps: Option<f64>,
    gender: Option<String>,
    own_offsets: Option<Vec<Vec3>>,
    notes: Vec<Note>,
}

/// Other layouts use the word `pose` too, so that key needs another of SMPL's beside it.
fn claims(archive: &Archive) -> bool {
    let (_, keys) = dialects::resolve(archive);
    let has = |wanted| keys.iter().any(|(part, _)| *part == wanted);
    if keys::first(archive, keys::POSITIONS).is_some() {
        // Positions are the better source, unless the parameters are usable and have a path.
        let has_path = [Part::Trans, Part::WeakCamera, Part::LongLensTrans].into_iter().any(has);
        return has_path && main_pose(archive).is_some_and(|array| parts::is_pose(&array));
    }
    has(Part::Body) || (has(Part::Pose) && keys.len() > 1)
}

fn main_pose<'a>(archive: &Archive<'a>) -> Option<Array<'a>> {
    let (_, keys) = dialects::resolve(archive);
    let (_, key) = keys.iter().find(|(part, _)| matches!(part, Part::Pose | Part::Body))?;
    archive.array(key).ok()
}

/// Whether these are the parameters of one moment, as a tracker lists them frame by frame.
pub(super) fn is_one_frame(archive: &Archive) -> bool {
    main_pose(archive).is_some_and(|array| parts::extent(&array).is_ok_and(|it| it == (1, 1)))
}

fn read(archive: &Archive, context: &Context) -> Result<Vec<RawClip>> {
    let (mut dialect, keys) = dialects::resolve(archive);
    let mut notes = Vec::new();
    let parts = Parts::read(archive, &keys, context.limits, &mut notes)?;
    let fps = (keys::rate(archive, parts.frames, context.overrides, &mut notes)?.or(dialect.fps))
        .ok_or_else(|| keys::no_rate("this file has no `mocap_framerate` or `fps`"))?;
    let stated = keys::first(archive, keys::RATES).filter(|_| context.overrides.fps.is_none());
    let stated_fps =
        stated.and_then(|key| archive.array(key).ok()?.numbers::<f64>().ok()?.first().copied());
    let text = |key: &str| archive.array(key).and_then(|array| array.text());
    let named = MODEL_NAMES.iter().find_map(|key| model::family_named(&text(key).ok()?));
    let marked = FAMILY_MARKS.iter().find(|(key, _)| archive.has(key)).map(|&(_, size)| size);
    dialect.family = named.or(marked).or(dialect.family);
    let has_model = context.overrides.body_model.is_some();
    let gender = (has_model && archive.has("gender")).then(|| text("gender").unwrap_or_default());
    let own_offsets =
        (!has_model && archive.has(OWN_OFFSETS)).then(|| own_offsets(archive)).transpose()?;
    clips(&parts, &Shared { dialect, fps, stated_fps, gender, own_offsets, notes }, context)
}

/// `None` unless the array has all parts side by side, as Motion-X saves them.
pub(super) fn read_packed(array: &Array, context: &Context) -> Result<Option<Vec<RawClip>>> {
    let ([_, width] | [_, _, width]) = array.shape() else { return Ok(None) };
    let Some(packed) = PACKED.iter().find(|packed| packed.width == *width) else { return Ok(None) };
    let message =
        format!("passed over: {}, which the skeleton's motion does not need", packed.others);
    let shared = Shared {
        dialect: packed.dialect,
        fps: (context.overrides.fps.or(packed.dialect.fps))
            .ok_or_else(|| keys::no_rate("this file states no frame rate"))?,
        stated_fps: None,
        gender: None,
        own_offsets: None,
        notes: vec![Note::new(Code::NpzUnusedArrays, message)],
    };
    clips(&Parts::unpack(array, packed, context.limits)?, &shared, context).map(Some)
}

fn clips(parts: &Parts, shared: &Shared, context: &Context) -> Result<Vec<RawClip>> {
    let mut clips = Vec::new();
    for index in 0..parts.people {
        let mut notes = shared.notes.clone();
        let mut person =
            Person::of(parts, index, shared.dialect.family, context.limits, &mut notes)?;
        let frame_ids = std::mem::take(&mut person.frame_ids);
        let (mut joints, is_generic) = rest_pose(&person, shared, context, &mut notes)?;
        let setting = placing::Setting {
            dialect: &shared.dialect,
            fps: shared.fps,
            up: context.overrides.up,
            is_generic,
        };
        let (poses, up) = placing::place(&mut joints, person, &setting, &mut notes);
        let skeleton = Skeleton::new(joints, context.limits, &mut notes)?;
        let clip = RawClip {
            animation: (parts.people > 1).then(|| index.to_string()),
            unit: Some(Unit::METRE),
            up: Some(up),
            is_up_found: true,
            stated_fps: shared.stated_fps,
            notes,
            ..RawClip::new(skeleton, poses, shared.fps)
        };
        clips.extend(gaps::cut(clip, &frame_ids, context.overrides.fps.is_some(), context.limits)?);
    }
    Ok(clips)
}

/// The joints, and whether they are the generic body's.
fn rest_pose(
    person: &Person,
    shared: &Shared,
    context: &Context,
    notes: &mut Vec<Note>,
) -> Result<(Vec<Joint>, bool)> {
    let mut joints = smpl::joints(person.joints);
    if let Some(path) = &context.overrides.body_model {
        let (gender, betas) = (shared.gender.as_deref(), person.betas.as_deref());
        let subject = Subject { family: person.family, gender, betas };
        model::shape(&mut joints, path, &subject, context, notes)?;
    } else if let Some(offsets) = &shared.own_offsets {
        // A body without hands is written with hands at rest, and keeps the generic ones.
        joints.iter_mut().zip(offsets).for_each(|(joint, &offset)| joint.offset = offset);
    } else {
        return Ok((joints, true));
    }
    Ok((joints, false))
}

fn own_offsets(archive: &Archive) -> Result<Vec<Vec3>> {
    let array = archive.array(OWN_OFFSETS)?;
    if !matches!(array.shape(), [joints, 3] if smpl::SIZES.contains(joints)) {
        let message = format!("{}, but must be (joints, 3)", array.description());
        return Err(Error::new(Code::NpzShape, message));
    }
    keys::by_joint(&array, &[0])
}
