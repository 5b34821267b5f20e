//! `segment`: pieces of one length, or one for each gait cycle.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Annotation, BadOption, Effect, Stage};
use crate::augment;
use crate::base::{Code, Error, Result};
use crate::motion::{Clip, Limits, Side};

/// The length of a piece unless the recipe gives one: about two strides.
const USUAL_SECONDS: f64 = 2.0;

/// Cuts clips into pieces of one length, or into gait cycles.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Segment {
    /// The length of a piece, rounded to whole frames. Unset, it is 2.
    seconds: Option<f64>,
    /// How much of a piece the next one repeats.
    overlap_s: f64,
    /// Keep what is left at the end, or a clip that is too short, as a shorter piece.
    keep_remainder: bool,
    /// `"left"` or `"right"`: cut one piece from each landing of that foot up to its next, in place
    /// of `seconds`.
    cycle: Option<Side>,
}

impl Stage for Segment {
    fn check(&self) -> Result<(), BadOption> {
        if self.cycle.is_some()
            && (self.seconds.is_some() || self.overlap_s != 0.0 || self.keep_remainder)
        {
            let problem = "cannot go with `seconds`, `overlap_s` or `keep_remainder`".to_owned();
            return Err(BadOption { key: "cycle", problem });
        }
        let (seconds, overlap_s) = (self.seconds(), self.overlap_s);
        BadOption::unless_positive("seconds", seconds)?;
        if !(0.0..seconds).contains(&overlap_s) {
            let problem = format!("must be from 0 to under `seconds` ({seconds}), not {overlap_s}");
            return Err(BadOption { key: "overlap_s", problem });
        }
        Ok(())
    }

    fn suits_robots(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        let needs: &[_] = if self.cycle.is_some() { &[Annotation::Gait] } else { &[] };
        Effect { needs, ..Effect::default() }
    }

    fn apply(&self, clip: Clip, limits: &Limits) -> Result<Vec<Clip>> {
        let spans = match self.cycle {
            Some(side) => cycles(&clip, side)?,
            None => self.windows(&clip)?,
        };
        // Overlap multiplies the frames, and all pieces are in memory together.
        limits.check_clips(spans.iter().map(|span| (clip.skeleton().len(), span.len() as u64)))?;
        let unused = clip.frames() - frames_covered(&spans);
        let mut pieces: Vec<Clip> = spans.into_iter().map(|span| clip.piece(span)).collect();
        if let Some(last) = pieces.last_mut().filter(|_| unused > 0) {
            let message = format!("{unused} of the {} frames are in no piece", clip.frames());
            last.note(Code::SegmentLeftOut, message);
        }
        Ok(pieces)
    }
}

impl Segment {
    fn seconds(&self) -> f64 {
        self.seconds.unwrap_or(USUAL_SECONDS)
    }

    fn windows(&self, clip: &Clip) -> Result<Vec<Range<usize>>> {
        let frames_in = |seconds: f64| (seconds * clip.fps()).round() as usize;
        let (frames, length) = (clip.frames(), frames_in(self.seconds()).max(1));
        let step = length.saturating_sub(frames_in(self.overlap_s)).max(1);
        let mut spans = augment::windows(frames, length, step);
        if self.keep_remainder && spans.last().is_none_or(|last| last.end < frames) {
            spans.push(spans.last().map_or(0, |last| last.start + step)..frames);
        }
        if spans.is_empty() {
            let message = format!(
                "it has {frames} frames and a piece takes {length}; to keep it, set \
                 `keep_remainder = true`"
            );
            return Err(Error::new(Code::FilterTooShort, message));
        }
        Ok(spans)
    }
}

fn cycles(clip: &Clip, side: Side) -> Result<Vec<Range<usize>>> {
    let all = clip.annotations.gait.iter().flat_map(|gait| &gait.cycles);
    let all = all.filter(|cycle| cycle.end <= clip.frames());
    let spans: Vec<_> = all.filter(|c| c.side == side).map(|c| c.start..c.end).collect();
    if spans.is_empty() {
        let message = format!("it has no whole gait cycle of the {} foot", side.name());
        return Err(Error::new(Code::FilterNoCycle, message));
    }
    Ok(spans)
}

/// `spans` are in order of both start and end.
fn frames_covered(spans: &[Range<usize>]) -> usize {
    let ends_before = std::iter::once(0).chain(spans.iter().map(|span| span.end));
    spans.iter().zip(ends_before).map(|(span, before)| span.end - span.start.max(before)).sum()
}
