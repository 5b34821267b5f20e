//! The common times: the reference's frames, and where each falls among the candidate's.

use super::Breakage;
use crate::base::{Code, Error, Note, Result};
use crate::motion::Flags;

/// Rates within this share are one rate, rounded in two ways, as a BVH frame time of 0.00833 is.
const SAME_RATE: f64 = 5e-4;
/// A candidate's rate may be lower by this share, as 29.97 is than 30. Below that, interpolation
/// error would dominate its scores.
const SLOWER: f64 = 0.01;
/// Frames of the candidate. A time this near a frame is that frame.
const ON_FRAME: f64 = 1e-6;

/// Frames at a rate.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) frames: usize,
    pub(super) fps: f64,
}

pub(super) struct Clock {
    pub(super) fps: f64,
    pub(super) reference_frames: usize,
    /// How many reference frames the candidate covers.
    pub(super) frames: usize,
    pub(super) broken_at: Option<(usize, Breakage)>,
    pub(super) notes: Vec<Note>,
    /// Candidate frames per reference frame.
    step: f64,
}

impl Clock {
    /// `candidate` has only its sound frames, and `end` says what comes after them.
    pub(super) fn new(reference: Span, candidate: Span, end: Breakage) -> Result<Self> {
        let (reference_fps, candidate_fps) = (shown(reference.fps), shown(candidate.fps));
        let ratio = candidate.fps / reference.fps;
        if ratio < 1.0 - SLOWER || !ratio.is_finite() {
            let message = format!(
                "the candidate has {candidate_fps} fps and the reference {reference_fps}, so frames would have to \
                 be made up; resample the reference to {candidate_fps} fps, or correct the stated rate"
            );
            return Err(Error::new(Code::CompareRateMismatch, message));
        }
        let is_whole = (ratio / ratio.round() - 1.0).abs() <= SAME_RATE;
        let step = if is_whole { ratio.round() } else { ratio };
        let covered = |last: usize| ((last as f64 + ON_FRAME) / step) as usize + 1;
        let frames = candidate.frames.checked_sub(1).map_or(0, covered).min(reference.frames);

        // Frames of the candidate past the reference's last; below 0 if it stops before.
        let spare = candidate.frames as f64 - 1.0 - (reference.frames - 1) as f64 * step;
        // At another rate, a whole take can stop up to a frame before the reference does.
        let is_complete =
            frames == reference.frames || (end == Breakage::EndedEarly && spare > ON_FRAME - 1.0);

        let mut notes = Vec::new();
        if step != 1.0 {
            let how = if is_whole { "passing over the frames between" } else { "by interpolation" };
            let message =
                format!("sampled the candidate's {candidate_fps} fps at {reference_fps}, {how}");
            notes.push(Note::new(Code::CompareResampled, message));
        }
        if spare >= step {
            let seconds = spare / candidate.fps;
            let message =
                format!("left out the candidate's {seconds:.3} s past the reference's end");
            notes.push(Note::new(Code::CompareLonger, message));
        }
        Ok(Self {
            fps: reference.fps,
            reference_frames: if is_complete { frames } else { reference.frames },
            frames,
            broken_at: (!is_complete).then_some((frames, end)),
            notes,
            step,
        })
    }

    /// For a candidate that is not finite from its first frame.
    pub(super) fn never_started(reference: Span) -> Self {
        Self {
            fps: reference.fps,
            reference_frames: reference.frames,
            frames: 0,
            broken_at: Some((0, Breakage::NotFinite)),
            notes: Vec::new(),
            step: 1.0,
        }
    }

    /// Each common time, counted in the candidate's frames.
    pub(super) fn places(&self) -> impl ExactSizeIterator<Item = f64> + '_ {
        (0..self.frames).map(|frame| frame as f64 * self.step)
    }

    /// For each common time, the candidate's two frames around it and the share of the way between.
    pub(super) fn brackets(&self) -> impl Iterator<Item = (usize, usize, f64)> + '_ {
        self.places().map(|place| {
            let before = (place + ON_FRAME) as usize;
            let share = place - before as f64;
            if share <= 2.0 * ON_FRAME {
                (before, before, 0.0)
            } else {
                (before, before + 1, share)
            }
        })
    }

    /// The candidate's flags at the common times, by nearest frame.
    pub(super) fn flags(&self, flags: &Flags) -> Flags {
        if self.frames == 0 { Flags::zeros(0, flags.width) } else { flags.sample(self.places()) }
    }
}

fn shown(fps: f64) -> f64 {
    (fps * 1e3).round() / 1e3
}
