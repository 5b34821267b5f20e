//! What is known of every clip, small enough to hold for a whole dataset.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde::Serialize;

use crate::dataset::{ClipRow, Outline, Rejected};
use crate::motion::take_of;
use crate::source::marks::Timeline;

/// All stages together take far fewer. Each costs four bytes a clip.
const MOST_MEASURES: usize = 256;
/// Hexadecimal digits of a rig's key that are shown.
const RIG_DIGITS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    Kept,
    SetAside,
    Refused,
}

impl State {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Kept => "kept",
            Self::SetAside => "set_aside",
            Self::Refused => "refused",
        }
    }
}

/// Text that many clips share is held once.
pub(super) type Word = Arc<str>;

#[derive(Clone, Serialize)]
pub(super) struct Entry {
    pub(super) id: Box<str>,
    pub(super) state: State,
    pub(super) split: Word,
    pub(super) rig: Word,
    /// The id of the clip as it was read, and where this one lies in that.
    #[serde(skip)]
    pub(super) source_id: Box<str>,
    #[serde(skip)]
    timeline: Timeline,
    /// NaN unless the clip was kept.
    pub(super) seconds: f64,
    pub(super) labels: Box<[[Word; 2]]>,
    /// Codes and messages. For a clip that was not kept, the reason.
    pub(super) notes: Box<[[Word; 2]]>,
    /// The index of its row, of its rejection, or of the input that holds it.
    #[serde(skip)]
    pub(super) place: usize,
}

impl Entry {
    /// Its source, and the millisecond of that at which it starts.
    pub(super) fn start(&self) -> (&str, i64) {
        (&self.source_id, (self.timeline.source_start_s * 1e3).round() as i64)
    }

    /// As much of its row as marks need. It has no frames unless the clip was kept.
    pub(super) fn row(&self) -> ClipRow {
        let Timeline { source_start_s, speed, fps, frames } = self.timeline;
        let (clip_id, source_clip_id) = (self.id.to_string(), self.source_id.to_string());
        ClipRow {
            clip_id,
            source_clip_id,
            source_start_s,
            speed,
            fps,
            frames,
            ..ClipRow::default()
        }
    }
}

#[derive(Default)]
pub(super) struct Listing {
    pub(super) entries: Vec<Entry>,
    /// A value for each entry. One that is NaN, or past the end, was not measured.
    pub(super) measures: BTreeMap<String, Vec<f32>>,
    words: HashSet<Word>,
}

impl Listing {
    pub(super) fn add(&mut self, clip: &Outline, place: usize) {
        self.measure(self.entries.len(), clip.measures.iter().copied());
        self.push(clip, State::Kept, place);
    }

    pub(super) fn add_rejected(&mut self, rejected: &Rejected, place: usize) {
        let Rejected { clip_id, code, message, filtered, .. } = rejected;
        let source_clip_id = &take_of(clip_id);
        let clip = Outline {
            id: clip_id,
            source_clip_id,
            notes: vec![[code, message]],
            ..Outline::default()
        };
        self.push(&clip, if *filtered { State::SetAside } else { State::Refused }, place);
    }

    fn push(&mut self, clip: &Outline, state: State, place: usize) {
        let &Outline { source_start_s, speed, fps, frames, .. } = clip;
        let words = &mut self.words;
        let mut word = |text: &str| {
            words.get(text).cloned().unwrap_or_else(|| {
                let word = Word::from(text);
                words.insert(word.clone());
                word
            })
        };
        self.entries.push(Entry {
            id: clip.id.into(),
            state,
            split: word(clip.split),
            rig: word(clip.rig.get(..RIG_DIGITS).unwrap_or(clip.skeleton)),
            source_id: clip.source_clip_id.into(),
            timeline: Timeline { source_start_s, speed, fps, frames },
            seconds: frames as f64 / fps,
            labels: clip.labels.iter().map(|pair| pair.map(&mut word)).collect(),
            notes: clip.notes.iter().map(|pair| pair.map(&mut word)).collect(),
            place,
        });
    }

    /// A value that the entry has already stays.
    pub(super) fn measure<'a>(&mut self, at: usize, values: impl Iterator<Item = (&'a str, f32)>) {
        let set = |column: &mut Vec<f32>, value| {
            column.resize(column.len().max(at + 1), f32::NAN);
            if column[at].is_nan() {
                column[at] = value;
            }
        };
        for (name, value) in values {
            if let Some(column) = self.measures.get_mut(name) {
                set(column, value);
            } else if self.measures.len() < MOST_MEASURES {
                set(self.measures.entry(name.to_owned()).or_default(), value);
            }
        }
    }

    /// Gives a measure of each entry, by the entry's index.
    pub(super) fn column(&self, name: &str) -> impl Fn(usize) -> Option<f32> + use<'_> {
        let values = self.measures.get(name).map_or(&[][..], Vec::as_slice);
        |at| values.get(at).copied().filter(|value| value.is_finite())
    }

    pub(super) fn find(&self, id: &str) -> Option<usize> {
        self.entries.iter().position(|entry| *entry.id == *id)
    }
}
