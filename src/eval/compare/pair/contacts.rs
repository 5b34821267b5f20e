//! Precision and recall of the candidate's contacts against the reference's.

use serde::Serialize;

use crate::motion::Flags;

/// Counts are of frames, summed over the contact points.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct ContactScore {
    /// `matched_reference` over `reference`, which is the recall. `None` if that has no contact.
    pub(crate) consistency: Option<f64>,
    /// `matched_candidate` over `candidate`. `None` if that has no contact.
    pub(crate) precision: Option<f64>,
    /// `None` only if neither has a contact.
    pub(crate) f1: Option<f64>,
    pub(crate) reference: usize,
    pub(crate) matched_reference: usize,
    pub(crate) candidate: usize,
    pub(crate) matched_candidate: usize,
    pub(crate) source: Source,
}

/// How the contacts of both were found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    Stored,
    Detected,
    Scene,
}

impl ContactScore {
    /// The tables have the same columns. Of the reference, the first `frames` count, and those
    /// past the candidate's end are missed.
    pub(super) fn of(
        [reference, candidate]: [&Flags; 2],
        frames: usize,
        tolerance: usize,
        source: Source,
    ) -> Self {
        let (mut all, mut matched) = ([0; 2], [0; 2]);
        for column in 0..reference.width {
            let [own, other]: [Vec<bool>; 2] =
                [reference, candidate].map(|flags| flags.column(column).take(frames).collect());
            for (side, (these, those)) in [(&own, &other), (&other, &own)].into_iter().enumerate() {
                all[side] += these.iter().filter(|&&flag| flag).count();
                matched[side] += matches(these, those, tolerance);
            }
        }
        let [consistency, precision] =
            [0, 1].map(|side| (all[side] > 0).then(|| matched[side] as f64 / all[side] as f64));
        let f1 = match (consistency, precision) {
            (None, None) => None,
            (Some(c), Some(p)) if c + p > 0.0 => Some(2.0 * c * p / (c + p)),
            _ => Some(0.0),
        };
        Self {
            consistency,
            precision,
            f1,
            reference: all[0],
            matched_reference: matched[0],
            candidate: all[1],
            matched_candidate: matched[1],
            source,
        }
    }
}

/// How many contacts of `these`, in the frames that `those` has, are near one of `those`.
fn matches(these: &[bool], those: &[bool], tolerance: usize) -> usize {
    let mut others = (0..those.len()).filter(|&frame| those[frame]).peekable();
    let is_near = |&frame: &usize| {
        while others.next_if(|&other| other < frame.saturating_sub(tolerance)).is_some() {}
        others.peek().is_some_and(|&other| other.abs_diff(frame) <= tolerance)
    };
    (0..these.len().min(those.len())).filter(|&frame| these[frame]).filter(is_near).count()
}
