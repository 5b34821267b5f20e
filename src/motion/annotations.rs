//! A clip's per-frame data beside the poses: contacts, gait and further columns.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::poses::rows;
use super::{Column, Side};
use crate::math::Vec3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Annotations {
    /// Labels that came with the file, in its own columns.
    pub(crate) source_contacts: Option<Flags>,
    pub(crate) contacts: Option<Contacts>,
    pub(crate) gait: Option<Gait>,
    /// Any further data, each with a distinct name. These are handled by their descriptions alone.
    pub(crate) columns: Vec<Column>,
    /// Whether a dataset leaves out the `positions` column.
    pub(crate) omit_positions: bool,
}

impl Annotations {
    /// Adds a column, or replaces the one of the same name.
    pub(crate) fn set_column(&mut self, column: Column) {
        match self.columns.iter_mut().find(|old| old.channel.name == column.channel.name) {
            Some(old) => *old = column,
            None => self.columns.push(column),
        }
    }

    pub(super) fn slice(&self, frames: &Range<usize>) -> Self {
        Self {
            source_contacts: self.source_contacts.as_ref().map(|flags| flags.slice(frames)),
            contacts: self.contacts.as_ref().map(|contacts| Contacts {
                touching: contacts.touching.slice(frames),
                planted: contacts.planted.slice(frames),
                ground_velocity: contacts.ground_velocity,
            }),
            gait: self.gait.as_ref().map(|gait| gait.slice(frames)),
            columns: self.columns.iter().map(|column| column.slice(frames)).collect(),
            omit_positions: self.omit_positions,
        }
    }
}

/// A frame-major table of 0 and 1, at least one column wide.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Flags {
    pub(crate) width: usize,
    pub(crate) values: Vec<u8>,
}

impl Flags {
    pub(crate) fn zeros(frames: usize, width: usize) -> Self {
        Self { width, values: vec![0; frames * width] }
    }

    pub(crate) fn at(&self, frame: usize) -> &[u8] {
        &self.values[frame * self.width..][..self.width]
    }

    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = bool> + '_ {
        self.values.chunks_exact(self.width).map(move |frame| frame[column] != 0)
    }

    pub(crate) fn set_column(&mut self, column: usize, flags: &[bool]) {
        for (frame, &flag) in self.values.chunks_exact_mut(self.width).zip(flags) {
            frame[column] = u8::from(flag);
        }
    }

    pub(crate) fn slice(&self, frames: &Range<usize>) -> Self {
        Self { width: self.width, values: rows(&self.values, self.width, frames).to_vec() }
    }
}

/// A column for each of the body's contact points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contacts {
    pub(crate) touching: Flags,
    /// The part of each contact in which the point stands still.
    pub(crate) planted: Flags,
    /// Metres a second, in world space. Zero unless the clip walks in place.
    #[serde(with = "as_array")]
    pub(crate) ground_velocity: Vec3,
}

mod as_array {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::math::Vec3;

    pub(super) fn serialize<S: Serializer>(vector: &Vec3, to: S) -> Result<S::Ok, S::Error> {
        vector.as_slice().serialize(to)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec3, D::Error> {
        <[f32; 3]>::deserialize(from).map(Vec3::from)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gait {
    /// Left and right, for each frame: from 0 at a strike toward 1 at the next, or -1.
    pub(crate) phase: Vec<[f32; 2]>,
    /// In order of frame.
    pub(crate) events: Vec<Event>,
    /// In order of first frame.
    pub(crate) cycles: Vec<Cycle>,
}

impl Gait {
    /// The phase of a frame that is in no cycle.
    pub(crate) const NO_PHASE: f32 = -1.0;

    /// Keeps the cycles that are still whole. The phase of one that is cut short remains true.
    fn slice(&self, frames: &Range<usize>) -> Self {
        let events = self.events.iter().filter(|event| frames.contains(&event.frame));
        let is_all = frames.len() == self.phase.len();
        let whole =
            |cycle: &&Cycle| is_all || frames.start <= cycle.start && cycle.end <= frames.end;
        let shift = |frame: usize| frame - frames.start;
        Self {
            phase: self.phase[frames.clone()].to_vec(),
            events: events
                .map(|event| Event { frame: shift(event.frame), ..event.clone() })
                .collect(),
            cycles: (self.cycles.iter().filter(whole))
                .map(|cycle| Cycle { start: shift(cycle.start), end: shift(cycle.end), ..*cycle })
                .collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "EventFields", into = "EventFields")]
pub(crate) struct Event {
    /// An index into the body's contact points.
    pub(crate) point: usize,
    pub(crate) kind: EventKind,
    /// A strike's first frame down, or a lift-off's first frame up.
    pub(crate) frame: usize,
}

/// Serialised as a tuple: a run passes every event through JSON, and field names would dominate the
/// cost.
type EventFields = (usize, bool, usize);

impl From<Event> for EventFields {
    fn from(Event { point, kind, frame }: Event) -> Self {
        (point, kind == EventKind::Strike, frame)
    }
}

impl From<EventFields> for Event {
    fn from((point, is_strike, frame): EventFields) -> Self {
        Self { point, kind: if is_strike { EventKind::Strike } else { EventKind::LiftOff }, frame }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EventKind {
    Strike,
    LiftOff,
}

/// From one strike up to the same foot's next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cycle {
    pub(crate) side: Side,
    pub(crate) start: usize,
    /// The frame of the next strike. In a loop it may lie past the last frame, in the next lap.
    pub(crate) end: usize,
    pub(crate) stance_ratio: f32,
    pub(crate) double_support_ratio: f32,
    pub(crate) stride_m: f32,
    /// `None` for irregular footfalls, and in a dataset that stores no names.
    pub(crate) gait: Option<GaitName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum GaitName {
    Walk,
    Run,
    Jump,
    Hop,
    Trot,
    Pace,
    Canter,
    Gallop,
    Bound,
}

impl GaitName {
    pub(crate) fn name(self) -> &'static str {
        ["walk", "run", "jump", "hop", "trot", "pace", "canter", "gallop", "bound"][self as usize]
    }
}
