//! The columns of a shard, and their values for one clip.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema};

use crate::math::{Moments, Quat};
use crate::motion::{Channel, Clip, Dtype, Flags, Mirror, Quantity, Sampling, Space};

pub(super) const CLIP_ID: &str = "clip_id";
pub(super) const FRAME: &str = "frame";
pub(super) const ROOT_POSITION: &str = "root_position";
pub(super) const HIPS_POSITION: &str = "hips_position";
pub(super) const ROTATIONS: &str = "rotations";
pub(super) const POSITIONS: &str = "positions";
pub(super) const TRANSLATIONS: &str = "translations";
pub(super) const SOURCE_CONTACTS: &str = "source_contacts";
pub(super) const CONTACTS: &str = "contacts";
pub(super) const PLANTED: &str = "planted";
pub(super) const PHASE: &str = "phase";

/// The columns that hold a clip's poses, contacts and gait. All others are `motion::Column`s.
pub(super) fn built_in(joints: usize, contact_points: usize) -> [Channel; 9] {
    use {Mirror::*, Quantity::*, Space::*};
    let point = |name, meaning| Channel::floats(name, &[3], (Point, World, InPlace), meaning);
    let by_joint = |name, quantity: Quantity, space, meaning| {
        Channel::floats(name, &[joints, quantity.width()], (quantity, space, Joints), meaning)
    };
    let contact = |name, meaning| Channel::flags(name, contact_points, ContactPoints, meaning);
    let translations =
        "local translations, 3 a joint, in place of the offsets; null if only the root moves";
    let labels = "contact labels from the source file; null if it has none";
    let phase = "left and right gait phase from 0 at a strike toward 1; -1 outside a cycle";
    let phase = Channel::floats(PHASE, &[2], (Scalar, Body, Sides), phase);
    [
        point(ROOT_POSITION, "world position of joint 0, where forward kinematics starts"),
        point(HIPS_POSITION, "world position of the hips"),
        by_joint(ROTATIONS, Quaternion, Parent, "local rotations, w x y z"),
        by_joint(POSITIONS, Point, World, "world positions"),
        Channel { shape: None, ..by_joint(TRANSLATIONS, Point, Parent, translations) },
        Channel { shape: None, ..Channel::flags(SOURCE_CONTACTS, 0, Mirror::Unknown, labels) },
        contact(CONTACTS, "1 where a contact point touches its support"),
        contact(PLANTED, "1 where a contact point also stands still"),
        Channel { sampling: Sampling::Nearest, ..phase },
    ]
}

fn field(channel: &Channel) -> Field {
    let dtype = match channel.dtype {
        Dtype::Float32 => DataType::Float32,
        Dtype::Uint8 => DataType::UInt8,
    };
    let (name, element) = (&*channel.name, Arc::new(Field::new("element", dtype, false)));
    match channel.width() {
        Some(width) => Field::new(name, DataType::FixedSizeList(element, width as i32), false),
        None => Field::new(name, DataType::List(element), true),
    }
}

pub(super) fn schema(columns: &[Channel]) -> Schema {
    let keys =
        [Field::new(CLIP_ID, DataType::Utf8, false), Field::new(FRAME, DataType::Int32, false)];
    Schema::new(keys.into_iter().chain(columns.iter().map(field)).collect::<Vec<_>>())
}

/// One column's lists for some frames, end to end. Empty where the lists are null.
pub(super) enum Values<'a> {
    Floats(Cow<'a, [f32]>),
    /// Stored as floats: `w x y z`.
    Rotations(&'a [Quat]),
    Flags(Cow<'a, [u8]>),
}

impl Values<'_> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Floats(values) => values.len(),
            Self::Rotations(rotations) => 4 * rotations.len(),
            Self::Flags(values) => values.len(),
        }
    }

    /// For floats, in rows of `width`.
    pub(super) fn moments(&self, width: usize) -> Option<Moments> {
        match self {
            Self::Floats(values) => Some(Moments::of(values, width)),
            Self::Rotations(rotations) => Some(Moments::of_rotations(rotations, width / 4)),
            Self::Flags(_) => None,
        }
    }
}

/// Every list column of `clip`, with its values over `frames`.
pub(super) fn of<'a>(clip: &'a Clip, frames: &Range<usize>) -> Vec<(Channel, Values<'a>)> {
    let (joints, annotations) = (clip.skeleton().len(), &clip.annotations);
    let points = annotations.contacts.as_ref().map_or(0, |contacts| contacts.touching.width);
    let [root, hips, rotations, positions, translations, labels, touching, planted, phase] =
        built_in(joints, points);
    let span = |width: usize| frames.start * width..frames.end * width;
    let flags = |flags: &'a Flags| Values::Flags(flags.values[span(flags.width)].into());

    let mut columns = vec![
        (root, path(clip, 0, frames)),
        (hips, path(clip, clip.body.hips, frames)),
        (rotations, Values::Rotations(&clip.poses().rotations[span(joints)])),
    ];
    if !annotations.omit_positions {
        let values = bytemuck::cast_slice(&clip.world_positions()[span(joints)]);
        columns.push((positions, Values::Floats(values.into())));
    }
    columns.push((translations, local_translations(clip, frames)));
    let no_labels = Values::Flags(Cow::default());
    columns.push((labels, annotations.source_contacts.as_ref().map_or(no_labels, flags)));
    if let Some(contacts) = &annotations.contacts {
        columns
            .extend([(touching, flags(&contacts.touching)), (planted, flags(&contacts.planted))]);
    }
    // Flags come before floats, whatever the order of the stages that made them.
    let further = |dtype| annotations.columns.iter().filter(move |it| it.channel.dtype == dtype);
    for column in further(Dtype::Uint8) {
        let values = column.rows(frames).iter().map(|&flag| flag as u8).collect();
        columns.push((column.channel.clone(), Values::Flags(values)));
    }
    if let Some(gait) = &annotations.gait {
        columns.push((phase, Values::Floats(gait.phase[frames.clone()].as_flattened().into())));
    }
    for column in further(Dtype::Float32) {
        columns.push((column.channel.clone(), Values::Floats(column.rows(frames).into())));
    }
    columns
}

fn path(clip: &Clip, joint: usize, frames: &Range<usize>) -> Values<'static> {
    let (positions, joints) = (clip.world_positions(), clip.skeleton().len());
    floats::<3>(frames.clone().map(|frame| positions[frame * joints + joint].into()).collect())
}

/// Empty if only the root moves.
fn local_translations(clip: &Clip, frames: &Range<usize>) -> Values<'static> {
    let (skeleton, poses) = (clip.skeleton(), clip.poses());
    let mut values: Vec<[f32; 3]> = Vec::new();
    if poses.translated_joints().len() > 1 {
        for frame in frames.clone() {
            let at = |joint| <[f32; 3]>::from(poses.translation(skeleton, frame, joint));
            values.extend((0..skeleton.len()).map(at));
        }
    }
    floats(values)
}

fn floats<const N: usize>(values: Vec<[f32; N]>) -> Values<'static> {
    Values::Floats(values.into_flattened().into())
}
