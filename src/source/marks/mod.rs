//! Marks: a user's verdicts on clips or stretches of them, kept in a plain table.
//!
//! A mark is in terms of the source, so it covers the mirrors, speed copies and pieces of that
//! motion, and holds when the recipe changes. [`Mark::on`] and [`Mark::stretch_of`] go between a
//! dataset's clip and its source, and [`MarksFile`] reads and edits the table.

mod file;
mod join;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(crate) use file::{FILE_NAME, MarksFile};
pub(crate) use join::join;
use serde::{Deserialize, Serialize};

use crate::base::spelling::composed;
use crate::dataset::ClipRow;
use crate::motion::{Clip, is_piece};

/// Seconds by which two times may differ and be the same: over the table's rounding, and under a
/// frame at any usual rate.
const SAME_TIME_S: f64 = 5e-4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Good,
    Bad,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mark {
    /// The id of the clip as it was read, before any stage.
    pub(crate) source_clip_id: String,
    /// Seconds of the source. `None` is its start.
    pub(crate) start_s: Option<f64>,
    /// Seconds of the source, just past the last marked frame. `None` is its end.
    pub(crate) end_s: Option<f64>,
    pub(crate) verdict: Verdict,
    /// The user's own words, which a run does not use.
    #[serde(default)]
    pub(crate) note: String,
}

/// Where a clip lies in its source. It is made from a `&ClipRow` or a `&Clip`, or field by field.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeline {
    pub(crate) source_start_s: f64,
    /// Source seconds per clip second.
    pub(crate) speed: f64,
    pub(crate) fps: f64,
    pub(crate) frames: u64,
}

impl From<&ClipRow> for Timeline {
    fn from(&ClipRow { source_start_s, speed, fps, frames, .. }: &ClipRow) -> Self {
        Self { source_start_s, speed, fps, frames }
    }
}

impl From<&Clip> for Timeline {
    fn from(clip: &Clip) -> Self {
        let (source_start_s, speed) = (clip.provenance.start_s, clip.provenance.speed);
        Self { source_start_s, speed, fps: clip.fps(), frames: clip.frames() as u64 }
    }
}

impl Timeline {
    fn seconds(self) -> f64 {
        self.frames as f64 / self.fps
    }

    /// The source seconds that the clip shows.
    pub(crate) fn span_s(self) -> Range<f64> {
        self.source_start_s..self.source_start_s + self.seconds() * self.speed
    }

    /// The frames that show any of these source seconds, if there are any. A frame lasts until the
    /// next one.
    pub(crate) fn frames_of(self, source_s: Range<f64>) -> Option<Range<usize>> {
        let frame = |time_s: f64| {
            ((time_s - self.source_start_s) / self.speed * self.fps).clamp(0.0, self.frames as f64)
        };
        let start = frame(source_s.start + SAME_TIME_S).floor() as usize;
        let end = frame(source_s.end - SAME_TIME_S).ceil() as usize;
        (start < end).then_some(start..end)
    }
}

impl Mark {
    /// A mark on all of a source clip.
    pub(crate) fn whole(source_clip_id: &str, verdict: Verdict) -> Self {
        let source_clip_id = source_clip_id.to_owned();
        Self { source_clip_id, start_s: None, end_s: None, verdict, note: String::new() }
    }

    /// The mark on a dataset's clip, or on `stretch_s` of it, in the clip's own seconds.
    ///
    /// With no stretch, a piece (such as `walk@0-60`) stands for its part of the source, and any
    /// other clip for the whole source. `None` if the stretch holds none of the clip.
    pub(crate) fn on(
        row: &ClipRow,
        stretch_s: Option<Range<f64>>,
        verdict: Verdict,
    ) -> Option<Self> {
        let (whole, timeline) = (Self::whole(&row.source_clip_id, verdict), Timeline::from(row));
        let Range { start, end } = match stretch_s {
            Some(stretch) => stretch,
            None if is_piece(&row.clip_id) => 0.0..timeline.seconds(),
            None => return Some(whole),
        };
        let [start, end] = [start, end].map(|time_s| {
            let source_s = row.source_start_s + time_s.clamp(0.0, timeline.seconds()) * row.speed;
            (source_s * 1e4).round() / 1e4
        });
        let mark = Self { start_s: Some(start), end_s: Some(end), ..whole };
        (end - start > 2.0 * SAME_TIME_S).then_some(mark)
    }

    /// The way back: the seconds of a dataset's clip that the mark covers, if it covers any.
    pub(crate) fn stretch_of(&self, row: &ClipRow) -> Option<Range<f64>> {
        let frames = self.frames_of(row.into()).filter(|_| self.is_on(&row.source_clip_id))?;
        Some(frames.start as f64 / row.fps..frames.end as f64 / row.fps)
    }

    /// The frames that it covers of a clip which is made from its source.
    pub(crate) fn frames_of(&self, timeline: Timeline) -> Option<Range<usize>> {
        timeline.frames_of(self.span_s())
    }

    pub(crate) fn is_on(&self, source_clip_id: &str) -> bool {
        composed(&self.source_clip_id) == composed(source_clip_id)
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.start_s.is_none() && self.end_s.is_none()
    }

    /// Whether both are on the same stretch of the same source, whatever their verdicts.
    pub(crate) fn has_place_of(&self, other: &Self) -> bool {
        let (own, others) = (self.span_s(), other.span_s());
        let is_same = |one: f64, other: f64| one == other || (one - other).abs() <= SAME_TIME_S;
        self.is_on(&other.source_clip_id)
            && is_same(own.start, others.start)
            && is_same(own.end, others.end)
    }

    fn span_s(&self) -> Range<f64> {
        self.start_s.unwrap_or(0.0)..self.end_s.unwrap_or(f64::INFINITY)
    }
}
