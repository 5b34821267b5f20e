//! What is kept of one pair of clips.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Score;

/// What is kept of a reference clip.
pub(crate) struct Reference {
    pub(crate) id: String,
    /// Shared by the mirror images, pieces and speed copies of one recording.
    pub(crate) take: String,
    pub(crate) frames: usize,
    pub(crate) fps: f64,
    pub(crate) labels: BTreeMap<String, String>,
}

impl Reference {
    /// From the first frame to the last.
    pub(super) fn seconds(&self) -> f64 {
        self.frames.saturating_sub(1) as f64 / self.fps
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    Missing,
    Unreadable,
    Mismatch,
    NotFinite,
    EndedEarly,
    Threshold,
}

impl Cause {
    pub(crate) fn words(self) -> &'static str {
        ["missing", "unreadable", "mismatched", "not finite", "ended early", "over a threshold"]
            [self as usize]
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Failure {
    pub(crate) cause: Cause,
    /// From the clip's first frame.
    pub(crate) time_s: f64,
    pub(crate) message: String,
}

/// How one candidate did on one reference clip.
pub(crate) struct Outcome {
    /// Sorted.
    pub(super) scores: Vec<(Score, f32)>,
    /// The first.
    pub(crate) failure: Option<Failure>,
    /// Whether the candidate lasts as long as the reference.
    pub(super) is_complete: bool,
    pub(super) doubled_seam: bool,
    pub(super) reference_length_m: Option<f32>,
}

impl Outcome {
    /// Of a candidate that could not be compared at all.
    pub(crate) fn absent(cause: Cause, message: String) -> Self {
        Self {
            scores: Vec::new(),
            failure: Some(Failure { cause, time_s: 0.0, message }),
            is_complete: false,
            doubled_seam: false,
            reference_length_m: None,
        }
    }

    pub(crate) fn was_compared(&self) -> bool {
        self.reference_length_m.is_some()
    }

    pub(super) fn get(&self, score: Score) -> Option<f32> {
        let index = self.scores.binary_search_by_key(&score, |(own, _)| *own).ok()?;
        Some(self.scores[index].1)
    }
}
