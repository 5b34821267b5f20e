//! The columns of a shard, and their values for one clip.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema};
use serde::{Deserialize, Serialize};

use crate::math::to_wxyz;
use crate::motion::{Clip, Feature, Flags};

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
pub(super) const HANDS_NEAR: &str = "hands_near";
pub(super) const PHASE: &str = "phase";

/// A list column of a shard, as the manifest describes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) dtype: Dtype,
    /// What one frame's list reshapes to. `None` for a list of any length, which may be null.
    pub(crate) shape: Option<Vec<usize>>,
    pub(crate) meaning: Cow<'static, str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Dtype {
    Float32,
    Uint8,
}

impl Column {
    /// The length of a fixed-size list.
    pub(crate) fn width(&self) -> Option<usize> {
        self.shape.as_ref().map(|shape| shape.iter().fold(1, |n: usize, &m| n.saturating_mul(m)))
    }

    fn field(&self) -> Field {
        let dtype = match self.dtype {
            Dtype::Float32 => DataType::Float32,
            Dtype::Uint8 => DataType::UInt8,
        };
        let element = Arc::new(Field::new("element", dtype, false));
        match self.width() {
            Some(width) => {
                Field::new(&self.name, DataType::FixedSizeList(element, width as i32), false)
            }
            None => Field::new(&self.name, DataType::List(element), true),
        }
    }
}

pub(super) fn schema(columns: &[Column]) -> Schema {
    let keys =
        [Field::new(CLIP_ID, DataType::Utf8, false), Field::new(FRAME, DataType::Int32, false)];
    Schema::new(keys.into_iter().chain(columns.iter().map(Column::field)).collect::<Vec<_>>())
}

/// One column's lists for some frames, end to end. Empty where the lists are null.
pub(super) enum Values<'a> {
    Floats(Cow<'a, [f32]>),
    Flags(&'a [u8]),
}

/// Every list column of `clip`, with its values over `frames`.
pub(super) fn of<'a>(clip: &'a Clip, frames: &Range<usize>) -> Vec<(Column, Values<'a>)> {
    let (skeleton, poses, annotations) = (clip.skeleton(), clip.poses(), &clip.annotations);
    let joints = skeleton.len();
    let span = |width: usize| frames.start * width..frames.end * width;
    let path = |joint: usize| {
        floats(
            frames
                .clone()
                .map(|frame| clip.positions_at(frame)[joint].into())
                .collect::<Vec<[f32; 3]>>(),
        )
    };
    let flags = |flags: &'a Flags| Values::Flags(&flags.values[span(flags.width)]);

    let rotations = floats(poses.rotations[span(joints)].iter().map(to_wxyz).collect());
    let positions =
        Values::Floats(bytemuck::cast_slice(&clip.world_positions()[span(joints)]).into());
    let mut translations: Vec<[f32; 3]> = Vec::new();
    if poses.translated_joints().len() > 1 {
        for frame in frames.clone() {
            translations.extend(
                (0..joints)
                    .map(|joint| <[f32; 3]>::from(poses.translation(skeleton, frame, joint))),
            );
        }
    }
    let source_contacts = annotations.source_contacts.as_ref().map_or(Values::Flags(&[]), flags);

    let mut columns = vec![
        column(
            ROOT_POSITION,
            Some(&[3]),
            "world position of joint 0, where forward kinematics starts",
            path(0),
        ),
        column(HIPS_POSITION, Some(&[3]), "world position of the hips", path(clip.body.hips)),
        column(ROTATIONS, Some(&[joints, 4]), "local rotations, w x y z", rotations),
        column(POSITIONS, Some(&[joints, 3]), "world positions", positions),
        column(
            TRANSLATIONS,
            None,
            "local translations, 3 a joint, in place of the offsets; null if only the root moves",
            floats(translations),
        ),
        column(
            SOURCE_CONTACTS,
            None,
            "contact labels from the source file; null if it has none",
            source_contacts,
        ),
    ];
    if let Some(contacts) = &annotations.contacts {
        let shape = Some(&[contacts.touching.width][..]);
        columns.push(column(
            CONTACTS,
            shape,
            "1 where a contact point touches its support",
            flags(&contacts.touching),
        ));
        columns.push(column(
            PLANTED,
            shape,
            "1 where a contact point also stands still",
            flags(&contacts.planted),
        ));
    }
    if let Some(hands) = &annotations.hands_near {
        let meaning = "1 where the left and the right wrist are near the recipe's chosen joint";
        columns.push(column(HANDS_NEAR, Some(&[2]), meaning, flags(hands)));
    }
    if let Some(gait) = &annotations.gait {
        let phase = Values::Floats(gait.phase[frames.clone()].as_flattened().into());
        columns.push(column(
            PHASE,
            Some(&[2]),
            "left and right gait phase from 0 at a strike toward 1; -1 outside a cycle",
            phase,
        ));
    }
    for Feature { name, shape, meaning, values } in &annotations.features.columns {
        let values = Values::Floats(values[span(shape.iter().product())].into());
        columns.push(column(name, Some(shape), meaning.clone(), values));
    }
    if annotations.features.omit_positions {
        columns.retain(|(column, _)| column.name != POSITIONS);
    }
    columns
}

fn floats<'a, const N: usize>(values: Vec<[f32; N]>) -> Values<'a> {
    Values::Floats(values.into_flattened().into())
}

fn column<'a>(
    name: &str,
    shape: Option<&[usize]>,
    meaning: impl Into<Cow<'static, str>>,
    values: Values<'a>,
) -> (Column, Values<'a>) {
    let dtype = match values {
        Values::Floats(_) => Dtype::Float32,
        Values::Flags(_) => Dtype::Uint8,
    };
    (
        Column {
            name: name.to_owned(),
            dtype,
            shape: shape.map(<[usize]>::to_vec),
            meaning: meaning.into(),
        },
        values,
    )
}
