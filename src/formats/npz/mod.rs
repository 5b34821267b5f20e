//! NumPy's npz archives. The container says nothing of motion, so each layout of keys is a module.

mod amass;
pub(crate) mod archive;
mod fit;
mod keys;
mod metadata;
mod named;
mod people;
mod points;
mod positions;
mod reading;
mod sequence;
mod skeleton_json;
#[cfg(test)]
mod tests;
mod tree;
pub(crate) mod vectors;
mod write;

pub(crate) use amass::BodyModel;
pub(super) use amass::write as write_amass;
use archive::Archive;
pub(super) use keys::is_motion_key;
pub(super) use people::read_value;
pub(crate) use points::{first_lost_position, points};
pub(super) use positions::read_npy;

use super::robot::training;
use super::{Context, Written, rate};
use crate::base::{Code, Error, Note, Result};
use crate::motion::{Clip, RawClip};
use crate::rig::smpl;

/// Every layout, in the order that they are tried. Adding one is a module and a line here.
const LAYOUTS: &[Layout] =
    &[amass::LAYOUT, ROBOT, named::LAYOUT, sequence::LAYOUT, positions::LAYOUT];

const ROBOT: Layout = Layout {
    summary: "a robot's motion (`joint_pos`, `body_pos_w`, `body_quat_w`, `fps`)",
    claims: training::claims,
    read: |archive, context| Ok(vec![training::read(archive, context)?]),
};

struct Layout {
    /// Its name and keys, for someone whose file has others.
    summary: &'static str,
    /// Whether the file is meant to be in this layout, even if something is missing.
    claims: fn(&Archive) -> bool,
    /// The clips of one file are told apart by their `animation`.
    read: fn(&Archive, &Context) -> Result<Vec<RawClip>>,
}

pub(super) fn read(bytes: &[u8], context: &Context) -> Result<Vec<RawClip>> {
    let archive = Archive::open(bytes, context.limits)?;
    match layout_of(&archive) {
        Some(layout) => read_layout(layout, &archive, context),
        None => people::read_pickled(&archive, context),
    }
}

fn layout_of(archive: &Archive) -> Option<&'static Layout> {
    LAYOUTS.iter().find(|layout| (layout.claims)(archive))
}

fn read_layout(layout: &Layout, archive: &Archive, context: &Context) -> Result<Vec<RawClip>> {
    let clips = (layout.read)(archive, context)?;
    let is_odd = |clip: &&RawClip| clip.poses.frames() > 1 && !rate::is_plausible(clip.fps);
    match clips.iter().find(is_odd) {
        Some(clip) if context.overrides.fps.is_none() => Err(odd_rate(clip.fps, &clip.notes)),
        _ => Ok(clips),
    }
}

/// A robot's clip is written as its trainers read it.
pub(super) fn write(clip: &Clip) -> Result<Written> {
    if clip.mechanism.is_some() { training::for_mujoco(clip) } else { write::write(clip) }
}

/// `notes` tell whether the rate was stated or came from a duration.
fn odd_rate(fps: f64, notes: &[Note]) -> Error {
    let complaint = if notes.iter().any(|note| note.is(Code::NpzRateFromDuration)) {
        rate::complaint("`duration_sec`", fps, &[(fps * 1e3, "in milliseconds")])
    } else {
        let slips = [
            (1.0 / fps, "the seconds a frame in place of the rate"),
            (fps * 1e3, "frames a millisecond"),
            (fps / 1e3, "multiplied by 1000"),
        ];
        rate::complaint("the stated rate", fps, &slips)
    };
    Error::new(Code::NpzOddRate, format!("{complaint}; {}", rate::ADVICE))
}

fn unknown(archive: &Archive) -> Error {
    if archive.has("J_regressor") {
        let message = "this is a body model, not motion; name it with `body_model` in a rule";
        return Error::new(Code::NpzNotMotion, message);
    }
    if archive.has("betas") && archive.has("gender") {
        let message = "this holds a body's shape but no `poses`; read the takes beside it";
        return Error::new(Code::NpzNotMotion, message);
    }
    let known: Vec<_> = LAYOUTS.iter().map(|layout| layout.summary).collect();
    let message = format!(
        "this file holds {}, which is no known layout of motion; save it as {}",
        archive.contents(),
        known.join(" or ")
    );
    Error::new(Code::NpzUnknownLayout, message)
}

/// Whether a file in a folder is one of those that AMASS and HumanML3D keep beside their motion.
pub(crate) fn is_companion(name: &str) -> bool {
    matches!(name, "shape.npz" | "Mean.npy" | "Std.npy") || name.ends_with("_stagei.npz")
}
