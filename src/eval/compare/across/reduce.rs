//! Reduces a pair's error curves to its scores and its first failure.

use super::score::Total;
use super::{Cause, Failure, Gates, Outcome, Score, Span, Spans, Statistic};
use crate::eval::compare::{Breakage, Curve, Pair};

impl Outcome {
    pub(crate) fn of(pair: &Pair, spans: &Spans, gates: &Gates) -> Self {
        let breakdown = breakdown(pair);
        let sound = breakdown.as_ref().map_or(pair.reference_frames, |(frame, ..)| *frame);
        let frames = |span| spans.frames(span, pair.reference_frames, pair.fps);

        let mut scores = Vec::new();
        for span in spans.all() {
            let Some(frames) = frames(span).filter(|frames| frames.end <= sound) else { continue };
            for Curve { measure, values } in &pair.curves {
                let all = values.get(frames.clone()).and_then(Statistic::all_of);
                let keys = Statistic::ALL.map(|one| Score::Curve(span, *measure, one));
                scores.extend(keys.into_iter().zip(all.into_iter().flatten()));
            }
        }
        if breakdown.is_none() && frames(Span::Whole).is_some() {
            scores.extend(totals(pair));
        }
        scores.sort_by_key(|(score, _)| *score);
        scores.shrink_to_fit();

        let is_complete = breakdown.is_none();
        let excess = frames(Span::Whole).and_then(|whole| gates.excess(&pair.curves, whole.start));
        let first = excess.map(|(frame, message)| (frame, Cause::Threshold, message)).or(breakdown);
        let failure = first.map(|(frame, cause, message)| Failure {
            cause,
            time_s: frame as f64 / pair.fps,
            message,
        });
        let (doubled_seam, reference_length_m) = (pair.doubled_seam, Some(pair.reference_length_m));
        Self { scores, failure, is_complete, doubled_seam, reference_length_m }
    }
}

/// The first frame that has no score.
fn breakdown(pair: &Pair) -> Option<(usize, Cause, String)> {
    pair.broken_at.map(|(frame, breakage)| match breakage {
        Breakage::NotFinite => (frame, Cause::NotFinite, format!("frame {frame} is not finite")),
        Breakage::EndedEarly => {
            let all = pair.reference_frames;
            (frame, Cause::EndedEarly, format!("it covers {frame} of the reference's {all} frames"))
        }
    })
}

fn totals(pair: &Pair) -> impl Iterator<Item = (Score, f32)> {
    let contacts = pair.contacts.iter().flat_map(|contacts| {
        [
            (Total::ContactConsistency, contacts.consistency),
            (Total::ContactPrecision, contacts.precision),
            (Total::ContactF1, contacts.f1),
        ]
    });
    let penetration = pair.penetration.iter().flat_map(|inside| {
        [
            (Total::PenetrationShare, inside.share),
            (Total::PenetrationP50, inside.p50_m),
            (Total::PenetrationP95, inside.p95_m),
            (Total::PenetrationMax, inside.max_m),
            (Total::PenetrationRun, inside.longest_s),
        ]
    });
    let contacts = contacts.filter_map(|(total, value)| Some((total, value? as f32)));
    contacts.chain(penetration).map(|(total, value)| (Score::Total(total), value))
}
