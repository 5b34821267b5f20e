//! How much a dataset holds, and its notes and refusals grouped by cause.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{ClipRow, Rejected, Split};
use crate::motion::Note;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub(crate) skeletons: BTreeMap<String, BTreeMap<Split, Amount>>,
    /// By code; each counts clips.
    pub(crate) notes: Causes,
    pub(crate) refused: Causes,
    pub(crate) filtered: Causes,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Amount {
    pub(crate) clips: u64,
    pub(crate) frames: u64,
    pub(crate) seconds: f64,
}

pub(crate) type Causes = BTreeMap<String, Cause>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub(crate) count: u64,
    /// The first case.
    pub(crate) example: String,
}

impl Contents {
    pub(crate) fn add_clip(&mut self, clip: &ClipRow) {
        let amount =
            self.skeletons.entry(clip.skeleton.clone()).or_default().entry(clip.split).or_default();
        *amount = amount.plus(Amount { clips: 1, frames: clip.frames, seconds: clip.seconds() });
        self.add_notes(&clip.clip_id, &clip.notes);
    }

    /// All the notes of one clip.
    pub(crate) fn add_notes(&mut self, clip_id: &str, notes: &[Note]) {
        for (index, note) in notes.iter().enumerate() {
            if notes[..index].iter().all(|earlier| earlier.code() != note.code()) {
                count(&mut self.notes, note.code(), || format!("{clip_id}: {}", note.message()));
            }
        }
    }

    pub(crate) fn add_rejected(&mut self, rejected: &Rejected) {
        let causes = if rejected.filtered { &mut self.filtered } else { &mut self.refused };
        count(causes, &rejected.code, || rejected.message.clone());
    }

    pub(crate) fn splits(&self) -> BTreeMap<Split, Amount> {
        let mut splits = BTreeMap::<Split, Amount>::new();
        for (&split, &amount) in self.skeletons.values().flatten() {
            splits.insert(split, splits.get(&split).map_or(amount, |sum| sum.plus(amount)));
        }
        splits
    }

    pub(crate) fn refusals(&self) -> u64 {
        self.refused.values().map(|cause| cause.count).sum()
    }

    pub(crate) fn total(&self) -> Amount {
        self.splits().into_values().fold(Amount::default(), Amount::plus)
    }
}

fn count(causes: &mut Causes, code: &str, example: impl FnOnce() -> String) {
    causes
        .entry(code.to_owned())
        .or_insert_with(|| Cause { count: 0, example: example() })
        .count += 1;
}

impl Amount {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            clips: self.clips + other.clips,
            frames: self.frames.saturating_add(other.frames),
            seconds: self.seconds + other.seconds,
        }
    }
}

impl fmt::Display for Amount {
    /// Such as `12 clips, 61,204 frames, 34.0 min`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [clips, frames] = [counted(self.clips, "clip"), counted(self.frames, "frame")];
        write!(f, "{clips}, {frames}, {}", duration(self.seconds))
    }
}

/// Such as `34.0 min`.
pub(crate) fn duration(seconds: f64) -> String {
    let (length, unit) = match seconds {
        ..120.0 => (seconds, "s"),
        ..7200.0 => (seconds / 60.0, "min"),
        _ => (seconds / 3600.0, "h"),
    };
    format!("{length:.1} {unit}")
}

/// Such as `1 clip` or `1,200 clips`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}
