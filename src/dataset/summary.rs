//! How much a dataset holds, and its notes and refusals grouped by cause.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{ClipRow, Rejected, Split};
use crate::base::{Note, counted, duration};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct DatasetSummary {
    pub(crate) skeletons: BTreeMap<String, BTreeMap<Split, Totals>>,
    /// By code; each counts clips.
    pub(crate) notes: CountsByCode,
    pub(crate) refused: CountsByCode,
    pub(crate) filtered: CountsByCode,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub(crate) clips: u64,
    pub(crate) frames: u64,
    pub(crate) seconds: f64,
}

pub(crate) type CountsByCode = BTreeMap<String, Cause>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub(crate) count: u64,
    /// The first case.
    pub(crate) example: String,
}

impl DatasetSummary {
    pub(crate) fn add_clip(&mut self, clip: &ClipRow) {
        let amount =
            self.skeletons.entry(clip.skeleton.clone()).or_default().entry(clip.split).or_default();
        *amount = amount.plus(Totals { clips: 1, frames: clip.frames, seconds: clip.seconds() });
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

    pub(crate) fn splits(&self) -> BTreeMap<Split, Totals> {
        let mut splits = BTreeMap::<Split, Totals>::new();
        for (&split, &amount) in self.skeletons.values().flatten() {
            splits.insert(split, splits.get(&split).map_or(amount, |sum| sum.plus(amount)));
        }
        splits
    }

    pub(crate) fn refusals(&self) -> u64 {
        self.refused.values().map(|cause| cause.count).sum()
    }

    pub(crate) fn total(&self) -> Totals {
        self.splits().into_values().fold(Totals::default(), Totals::plus)
    }
}

fn count(causes: &mut CountsByCode, code: &str, example: impl FnOnce() -> String) {
    causes
        .entry(code.to_owned())
        .or_insert_with(|| Cause { count: 0, example: example() })
        .count += 1;
}

impl Totals {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            clips: self.clips + other.clips,
            frames: self.frames.saturating_add(other.frames),
            seconds: self.seconds + other.seconds,
        }
    }
}

impl fmt::Display for Totals {
    /// Such as `12 clips, 61,204 frames, 34.0 min`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [clips, frames] = [counted(self.clips, "clip"), counted(self.frames, "frame")];
        write!(f, "{clips}, {frames}, {}", duration(self.seconds))
    }
}
