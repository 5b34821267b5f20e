//! The keys under which different programs keep the same things, and what is read from them.

use serde_json::{Value, json};

use super::archive::{Archive, Array};
use super::metadata::Metadata;
use super::skeleton_json::{self, Entry, Listed};
use crate::base::{Code, Error, Note, Result};
use crate::formats::{Context, pickle};
use crate::motion::{Limits, Overrides};

pub(super) const POSITIONS: &[&str] = &[
    "positions",
    "posed_joints",
    "global_positions",
    "world_positions",
    "joint_positions",
    "body_positions",
    "body_pos_w",
    "joints",
    "keypoints3d_optim",
    "keypoints3d",
    "keypoints_3d",
    "joints3d",
    "joints_3d",
    "reconstruction",
];
pub(super) const ROTATIONS: &[&str] = &[
    "rotations",
    "quaternions",
    "global_rot_mats",
    "local_rot_mats",
    "global_rotations",
    "world_rotations",
    "local_rotations",
    "joint_rotations",
    "body_rotations",
    "body_quat_w",
];
pub(super) const PARENTS: &[&str] = &["parents", "parent_indices", "joint_parents", "parent_names"];
pub(super) const RATES: &[&str] =
    &["mocap_framerate", "mocap_frame_rate", "fps", "framerate", "frame_rate"];
const NAMES: &[&str] = &["joint_names", "bone_names", "body_names", "names"];

/// Keys that come early in a pickle of motion, though no layout is known by them alone. VIBE's
/// `orig_cam` is before its large `verts`, and its `pose` after.
const EARLY_SIGNS: &[&str] = &["orig_cam", "motion", "root_pos", "dof_pos", "joint_pos"];

/// A rate within this share of a whole number, as 59.99998 is, was only rounded on its way here.
const RATE_ROUNDING: f64 = 1e-5;

/// Whether an array under `key` is a sign of motion: with a root's path, it would make a layout.
pub(in crate::formats) fn is_motion_key(key: &str, limits: &Limits) -> bool {
    let members = [key, "trans"].map(|key| (key.to_owned(), pickle::Value::None));
    EARLY_SIGNS.contains(&key) || super::layout_of(&Archive::of(members.into(), limits)).is_some()
}

/// The first of `keys` that the archive has.
pub(super) fn first<'k>(archive: &Archive, keys: &[&'k str]) -> Option<&'k str> {
    keys.iter().copied().find(|key| archive.has(key))
}

/// As [`first`], with an error that names the most usual key.
pub(super) fn required<'a>(archive: &Archive<'a>, keys: &[&str]) -> Result<Array<'a>> {
    archive.array(first(archive, keys).unwrap_or(keys[0]))
}

/// The first of `keys` that is there and is an array. Other pickled values are passed over.
pub(super) fn optional<'a>(
    archive: &Archive<'a>,
    keys: &[&str],
    notes: &mut Vec<Note>,
) -> Result<Option<Array<'a>>> {
    for key in keys.iter().filter(|key| archive.has(key)) {
        let cause = match archive.array(key) {
            Ok(array) if array.holds_objects() => format!("`{key}` holds {}", array.contents()),
            Err(error) if matches!(error.kind(), Code::PickleObject | Code::PickleUnsupported) => {
                error.message().to_owned()
            }
            array => return array.map(Some),
        };
        notes.push(Note::new(Code::NpzIgnored, format!("passed over: {cause}")));
    }
    Ok(None)
}

/// The frames and joints of an array of positions, which may have a leading batch axis of 1.
pub(super) fn size(positions: &Array, context: &Context) -> Result<(usize, usize)> {
    let (&[frames, joints @ 1..=usize::MAX, 3] | &[1, frames, joints @ 1..=usize::MAX, 3]) =
        positions.shape()
    else {
        let message = format!("{}, but must be (frames, joints, 3)", positions.description());
        return Err(Error::new(Code::NpzShape, message));
    };
    context.limits.check_joints(joints)?;
    context.limits.check_clip(joints, frames as u64)?;
    Ok((frames, joints))
}

/// The rate that a rule or the file states.
pub(super) fn rate(
    archive: &Archive,
    frames: usize,
    overrides: &Overrides,
    notes: &mut Vec<Note>,
) -> Result<Option<f64>> {
    if overrides.fps.is_some() {
        return Ok(overrides.fps);
    }
    let Some(array) = optional(archive, RATES, notes)? else {
        let stated = || Metadata::read(archive, overrides, notes)?.rate(frames, notes);
        return archive.has("metadata").then(stated).transpose();
    };
    match array.numbers::<f64>()?.as_slice() {
        Some(&[fps]) if fps.is_normal() && fps > 0.0 => {
            Ok(Some(if (fps.round() / fps - 1.0).abs() < RATE_ROUNDING {
                fps.round()
            } else {
                fps
            }))
        }
        _ => Err(no_rate(&format!("`{}` is not one number above 0", array.key()))),
    }
}

pub(super) fn no_rate(cause: &str) -> Error {
    Error::new(
        Code::NpzNoRate,
        format!("{cause}; set `fps` in an [[input.rule]], or with no recipe give --fps"),
    )
}

/// The file's own names for its joints, or numbered ones.
pub(super) fn names(
    archive: &Archive,
    joints: usize,
    notes: &mut Vec<Note>,
) -> Result<Vec<String>> {
    let Some(array) = optional(archive, NAMES, notes)? else {
        return Ok((0..joints).map(|joint| format!("joint_{joint}")).collect());
    };
    check_one_a_joint(&array, joints)?;
    Ok(array.texts()?.into_iter().collect())
}

/// The skeleton that a rule names, or else the file's own tree, whose offsets are all zero.
pub(super) fn skeleton(
    archive: &Archive,
    joints: usize,
    context: &Context,
    notes: &mut Vec<Note>,
) -> Result<Option<Listed>> {
    if let Some(mut listed) = skeleton_by_rule(joints, context, notes)? {
        let names = names(archive, joints, notes)?;
        let columns =
            listed.skeleton.iter().map(|joint| names.iter().position(|n| *n == joint.name));
        listed.columns = columns.collect::<Option<_>>().unwrap_or(listed.columns);
        return Ok(Some(listed));
    }
    let Some(array) = optional(archive, PARENTS, notes)? else { return Ok(None) };
    check_one_a_joint(&array, joints)?;
    let parents: Vec<Value> = if array.holds_texts() {
        array.texts()?.into_iter().map(Value::from).collect()
    } else {
        // An unsigned table holds the root's -1 as its largest number.
        let signed = |index: i64| json!(if index == i64::from(u32::MAX) { -1 } else { index });
        array.numbers()?.into_iter().map(signed).collect()
    };
    let entries: Vec<_> = std::iter::zip(names(archive, joints, notes)?, parents)
        .map(|(name, parent)| Entry::without_offset(name, parent))
        .collect();
    let source = format!("`{}`", array.key());
    skeleton_json::build(&entries, &source, |_| None, context.limits, notes).map(Some)
}

pub(super) fn skeleton_by_rule(
    joints: usize,
    context: &Context,
    notes: &mut Vec<Note>,
) -> Result<Option<Listed>> {
    let Some(path) = &context.overrides.skeleton else { return Ok(None) };
    let file = context.side_files.named(path).map_err(|error| {
        if path.extension().is_some() || path.components().count() > 1 {
            return error;
        }
        let message = format!(
            "`skeleton` names {path:?}, which is no file; positions without rotations may also name \
             a joint set: {}",
            super::positions::known_sets()
        );
        Error::new(Code::NpzNoSkeleton, message)
    })?;
    let listed = skeleton_json::read(&file, context.limits, notes)?;
    if listed.columns.len() != joints {
        let message = format!(
            "this file has {joints} joints, but {} has {}; name the right one with `skeleton`",
            listed.source,
            listed.columns.len()
        );
        return Err(Error::new(Code::NpzSkeletonMismatch, message));
    }
    Ok(Some(listed))
}

fn check_one_a_joint(array: &Array, joints: usize) -> Result<()> {
    if array.shape() == [joints] || array.shape() == [1, joints] {
        return Ok(());
    }
    let message = format!("{}, but must be ({joints},), one for each joint", array.description());
    Err(Error::new(Code::NpzShape, message))
}

/// Frame-major rows of `N` numbers, with each frame's joints in the order of `columns`.
pub(super) fn by_joint<const N: usize, T: From<[f32; N]>>(
    array: &Array,
    columns: &[usize],
) -> Result<Vec<T>> {
    let (values, _) = array.numbers::<f32>()?.into_raw_vec_and_offset();
    let frames = values.as_chunks::<N>().0.chunks_exact(columns.len());
    let mut ordered = Vec::with_capacity(values.len() / N);
    frames.for_each(|frame| ordered.extend(columns.iter().map(|&column| T::from(frame[column]))));
    Ok(ordered)
}
