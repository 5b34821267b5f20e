//! The Sequence layout: `positions`, `rotations` and `metadata`, with the skeleton kept apart.

use super::Layout;
use super::archive::{Archive, Array};
use super::fit::{self, Storage};
use super::keys::{self, by_joint};
use super::metadata::Metadata;
use super::reading::{self, Convention, Tracks};
use super::skeleton_json::{self, Listed};
use crate::base::{Code, Error, Note, Result};
use crate::formats::Context;
use crate::math::Vec3;
use crate::motion::{Flags, Overrides, RawClip, Skeleton, Unit, Up};

pub(super) const LAYOUT: Layout = Layout {
    summary: "a Sequence (`positions`, `rotations`, `metadata`)",
    claims,
    read: |archive, context| Ok(vec![read(archive, context)?]),
};

/// The columns of `contacts`: left foot, right foot, left hand, right hand.
pub(super) const CONTACT_COLUMNS: usize = 4;
/// From this up, a probability of contact counts as a contact.
pub(super) const LIKELY: f32 = 0.5;

/// Other layouts also have `positions`, so two keys are required.
fn claims(archive: &Archive) -> bool {
    let keys = ["positions", "rotations", "metadata", "root_velocity"];
    keys.into_iter().filter(|key| archive.has(key)).count() >= 2
}

fn read(archive: &Archive, context: &Context) -> Result<RawClip> {
    let (overrides, mut notes) = (context.overrides, Vec::new());
    let arrays = Arrays::open(archive, context, &mut notes)?;
    let metadata = Metadata::read(archive, overrides, &mut notes)?;
    let fps = overrides.fps.map_or_else(|| metadata.rate(arrays.frames, &mut notes), Ok)?;
    let listed = skeleton(&metadata, context, &mut notes)?;
    let tracks = arrays.tracks(&listed)?;

    let mut skeleton = listed.skeleton;
    let storage = Storage {
        reading: choose_reading(&skeleton, &tracks, &metadata, overrides, &mut notes)?,
        precision: arrays.positions.precision().max(arrays.rotations.precision()),
        translated_joints: metadata.posemill.as_ref().map_or(&[], |own| &own.translated_joints),
    };
    let poses = fit::poses(&mut skeleton, &tracks, &storage, &mut notes);
    let source_contacts = arrays.contacts.map(|array| flags(&array, &mut notes)).transpose()?;

    let (unit, up) = (metadata.unit, metadata.up);
    let mut raw =
        RawClip { unit, up, source_contacts, notes, ..RawClip::new(skeleton, poses, fps) };
    // A rule's unit or up axis refers to the stored numbers, so do not convert those first.
    if let Some(own) = &metadata.posemill {
        if overrides.unit.is_none() && unit == Some(Unit::METRE) {
            restore_unit(&mut raw, own.source_unit);
        }
        if overrides.up.is_none() && up == Some(Up::Y) {
            restore_up(&mut raw, own.source_up);
        }
    }
    Ok(raw)
}

/// Arrays whose shapes agree and are within the limits, not yet unpacked.
struct Arrays<'a> {
    frames: usize,
    joints: usize,
    positions: Array<'a>,
    rotations: Array<'a>,
    contacts: Option<Array<'a>>,
}

impl<'a> Arrays<'a> {
    fn open(archive: &Archive<'a>, context: &Context, notes: &mut Vec<Note>) -> Result<Self> {
        let (positions, rotations) = (archive.array("positions")?, archive.array("rotations")?);
        let &[frames, joints, 3] = positions.shape() else {
            let message = format!("{}, but must be (frames, joints, 3)", positions.description());
            return Err(Error::new(Code::NpzShape, message));
        };
        context.limits.check_joints(joints)?;
        context.limits.check_clip(joints, frames as u64)?;

        let matching = |array: Array<'a>, shape: &[usize]| {
            if array.shape() == shape {
                return Ok(array);
            }
            let wanted = format!("{shape:?}").replace('[', "(").replace(']', ")");
            let (found, given) = (array.description(), positions.description());
            Err(Error::new(Code::NpzShape, format!("{found}, but must be {wanted}, since {given}")))
        };
        let mut optional = |key: &str, width: usize| {
            let array = keys::optional(archive, &[key], notes)?;
            array.map(|array| matching(array, &[frames, width])).transpose()
        };
        let rotations = matching(rotations, &[frames, joints, 4])?;
        let contacts = optional("contacts", CONTACT_COLUMNS)?;
        // It follows from the positions, so only its shape matters, as a sign of a mixed-up file.
        optional("root_velocity", 3)?;
        Ok(Self { frames, joints, positions, rotations, contacts })
    }

    fn tracks(&self, listed: &Listed) -> Result<Tracks> {
        if listed.columns.len() != self.joints {
            let message = format!(
                "{}, but {} has {} joints; name the right one with `skeleton` in an [[input.rule]]",
                self.positions.description(),
                listed.source,
                listed.columns.len()
            );
            return Err(Error::new(Code::NpzSkeletonMismatch, message));
        }
        Ok(Tracks {
            positions: by_joint::<3, Vec3>(&self.positions, &listed.columns)?,
            quaternions: by_joint::<4, [f32; 4]>(&self.rotations, &listed.columns)?,
        })
    }
}

fn skeleton(metadata: &Metadata, context: &Context, notes: &mut Vec<Note>) -> Result<Listed> {
    let file = match (&context.overrides.skeleton, &metadata.posemill) {
        (Some(path), _) => context.side_files.named(path)?,
        (None, Some(own)) => {
            return skeleton_json::build(
                &own.joints,
                "`metadata`",
                |_| None,
                context.limits,
                notes,
            );
        }
        (None, None) => skeleton_json::find(context)?,
    };
    skeleton_json::read(&file, context.limits, notes)
}

fn choose_reading(
    skeleton: &Skeleton,
    tracks: &Tracks,
    metadata: &Metadata,
    overrides: &Overrides,
    notes: &mut Vec<Note>,
) -> Result<Convention> {
    let (mut order, mut space) = (overrides.quaternion_order, overrides.rotation_space);
    // Trust posemill's own metadata, even if the positions cannot confirm it.
    if metadata.posemill.is_some() {
        (order, space) = (order.or(metadata.quaternion_order), space.or(metadata.rotation_space));
    }
    let claimed = Convention::all(metadata.quaternion_order, metadata.rotation_space);
    let reading = reading::choose(skeleton, tracks, &Convention::all(order, space), &claimed)?;
    let expected = Convention {
        order: order.or(metadata.quaternion_order).unwrap_or(Convention::USUAL.order),
        space: space.or(metadata.rotation_space).unwrap_or(Convention::USUAL.space),
    };
    if reading != expected {
        let message = format!("read `rotations` as {reading}, not {expected}, to fit `positions`");
        notes.push(Note::new(Code::NpzRotationReading, message));
    }
    Ok(reading)
}

fn flags(contacts: &Array, notes: &mut Vec<Note>) -> Result<Flags> {
    let values = contacts.numbers::<f32>()?;
    let unsure = values.iter().filter(|&&value| value != 0.0 && value != 1.0).count();
    if unsure > 0 {
        let message = format!("{unsure} `contacts` are neither 0 nor 1; took {LIKELY} and up as 1");
        notes.push(Note::new(Code::NpzContactsRounded, message));
    }
    let values = values.iter().map(|&value| u8::from(value >= LIKELY)).collect();
    Ok(Flags { width: CONTACT_COLUMNS, values })
}

/// Converts from metres back to the original source's unit, which `rig` then records.
fn restore_unit(raw: &mut RawClip, unit: Unit) {
    let restore = |length: &mut Vec3| length.apply(|v| *v = (f64::from(*v) / unit.metres()) as f32);
    for joint in raw.skeleton.rest_pose_mut() {
        joint.end_site.iter_mut().chain([&mut joint.offset]).for_each(restore);
    }
    raw.poses.translations.iter_mut().for_each(restore);
    raw.unit = Some(unit);
}

/// Converts from Y up back to the original source's axes. Only the root was turned.
fn restore_up(raw: &mut RawClip, up: Up) {
    let (back, joints, translated_joints) =
        (up.to_y_up().inverse(), raw.poses.joints(), raw.poses.translated_joints().len());
    let root = &mut raw.skeleton.rest_pose_mut()[0];
    let rotations = raw.poses.rotations.iter_mut().step_by(joints);
    rotations.chain([&mut root.rest_rotation]).for_each(|rotation| *rotation = back * *rotation);
    let places = raw.poses.translations.iter_mut().step_by(translated_joints);
    places.chain([&mut root.offset]).for_each(|place| *place = up.turn_back(*place));
    raw.up = Some(up);
}
