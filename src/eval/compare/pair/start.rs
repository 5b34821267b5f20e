//! Aligns two clips when only one had the start of its source trimmed.

use super::{Breakage, Pair, PairOptions, clips};
use crate::base::{Code, Error, Result};
use crate::motion::Clip;
use crate::repair::{blended_start, starts_with_calibration};

/// Seconds. A reference that starts sooner than this has lost only its calibration frames.
const LEAST_TRIM_S: f64 = 0.1;

/// As [`clips::pair`], but without a calibration frame that only one of the two still has. Any
/// other late start is only noted, or a candidate could skip what it does badly.
pub(super) fn pair(
    reference: &Clip,
    candidate: &Clip,
    breakage: Breakage,
    options: &PairOptions,
) -> Result<Pair> {
    let cuts = [cut_like(reference, candidate), cut_like(candidate, reference)];
    let [cut_reference, cut_candidate] = cuts.each_ref().map(Option::as_ref);
    let (reference, candidate) =
        (cut_reference.unwrap_or(reference), cut_candidate.unwrap_or(candidate));
    check_in_step(reference, candidate)?;
    let mut pair = clips::pair(reference, candidate, breakage, options)?;
    if cut_reference.or(cut_candidate).is_some() {
        let message = "left out a first frame that `clean` had dropped from only one of the two";
        pair.note(Code::CompareCalibrationFrame, message);
    }
    let late_s = candidate.source_time_s(0) - reference.source_time_s(0);
    if late_s * reference.fps() > 0.5 {
        let message = format!(
            "the candidate starts {late_s:.3} s later in its source than the reference does, so \
             the two may be out of step"
        );
        pair.note(Code::CompareLateStart, message);
    }
    Ok(pair)
}

/// `clip` without its calibration frames, if those are exactly the frames that `other` lacks.
fn cut_like(clip: &Clip, other: &Clip) -> Option<Clip> {
    let start = starts_with_calibration(clip).then_some(1).or_else(|| blended_start(clip))?;
    let is_next = (other.source_time_s(0) - clip.source_time_s(start)).abs() * clip.fps() < 0.1;
    is_next.then(|| clip.slice(start..clip.frames()))
}

/// Refuses a candidate that covers the source of a trimmed reference. It may be that source, or a
/// long rollout from the reference's first frame, and the two line up differently.
fn check_in_step(reference: &Clip, candidate: &Clip) -> Result<()> {
    let end_s = |clip: &Clip| clip.source_time_s(clip.frames());
    let trimmed_s = reference.source_time_s(0) - candidate.source_time_s(0);
    if trimmed_s < LEAST_TRIM_S || end_s(candidate) + 1.0 / candidate.fps() < end_s(reference) {
        return Ok(());
    }
    let message = format!(
        "the reference starts {trimmed_s:.3} s into its source, but the candidate is long enough to \
         be all of that source; cut the candidate to the reference's frames"
    );
    Err(Error::new(Code::CompareOutOfStep, message))
}
