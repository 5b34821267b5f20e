//! Two clips of which only one has lost the start of their source.

use super::{Breakage, Pair, PairOptions, clips};
use crate::motion::{Clip, Result};
use crate::repair::starts_with_calibration;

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
    let mut pair = clips::pair(reference, candidate, breakage, options)?;
    if cut_reference.or(cut_candidate).is_some() {
        let message = "left out a first frame that `clean` had dropped from only one of the two";
        pair.note("compare.calibration_frame", message);
    }
    let late_s = candidate.source_time_s(0) - reference.source_time_s(0);
    if late_s * reference.fps() > 0.5 {
        let message = format!(
            "the candidate starts {late_s:.3} s later in its source than the reference does, so \
             the two may be out of step"
        );
        pair.note("compare.late_start", message);
    }
    Ok(pair)
}

/// `clip` without its calibration frame, if that is just what `other` lacks.
fn cut_like(clip: &Clip, other: &Clip) -> Option<Clip> {
    let is_next = (other.source_time_s(0) - clip.source_time_s(1)).abs() * clip.fps() < 0.1;
    (is_next && starts_with_calibration(clip)).then(|| clip.slice(1..clip.frames()))
}
