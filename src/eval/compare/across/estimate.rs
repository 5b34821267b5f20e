//! Means over clips, with their counts and intervals.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::{Reference, Score, Span, Study};
use crate::eval::summary::{Interval, Tally, intervals};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Estimate {
    #[serde(skip)]
    pub(crate) name: String,
    /// `None` if no clip has the score.
    pub(crate) mean: Option<f64>,
    /// Those in the mean.
    pub(crate) clips: usize,
    /// The reference clips that are long enough to be in it.
    pub(crate) of: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) interval: Option<Interval>,
}

pub(crate) struct Estimates(pub(crate) BTreeMap<Score, Estimate>);

impl Serialize for Estimates {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.values().map(|estimate| (&estimate.name, estimate)))
    }
}

impl Study<'_> {
    /// The mean of each of `scores` over `clips`. Resampling is most of the work, so only the
    /// scores that are `resampled` get an interval.
    pub(super) fn estimates(
        &self,
        clips: &[usize],
        scores: impl Iterator<Item = Score>,
        resampled: impl Fn(Score) -> bool,
        value: impl Fn(usize, Score) -> Option<f32>,
    ) -> Estimates {
        let mut by_span = BTreeMap::<Span, Vec<Score>>::new();
        scores.for_each(|score| by_span.entry(score.span()).or_default().push(score));
        let mut all = BTreeMap::new();
        for (span, scores) in by_span {
            let has_span = |clip: &Reference| self.spans.frames(span, clip.frames, clip.fps);
            let of = clips.iter().filter_map(|&clip| has_span(&self.references[clip])).count();
            if of == 0 {
                continue;
            }
            let columns = Vec::from_iter(scores.iter().copied().filter(|&score| resampled(score)));
            let row = |&clip: &usize| {
                Vec::from_iter(columns.iter().map(|&score| value(clip, score).unwrap_or(f32::NAN)))
            };
            let rows = clips.iter().map(|clip| (&*self.references[*clip].take, row(clip)));
            let (takes, rows): (Vec<_>, Vec<_>) =
                rows.filter(|(_, row)| row.iter().any(|value| !value.is_nan())).unzip();
            let found = intervals(&rows, &takes, self.seed);
            let mut found: BTreeMap<_, _> = columns.iter().copied().zip(found).collect();
            for score in scores {
                let values = clips.iter().filter_map(|&clip| value(clip, score));
                let tally: Tally = values.map(|value| Tally::one(value.into())).sum();
                let estimate = Estimate {
                    name: self.spans.name(score),
                    mean: tally.mean(),
                    clips: tally.weight as usize,
                    of,
                    interval: found.remove(&score).flatten(),
                };
                all.insert(score, estimate);
            }
        }
        Estimates(all)
    }
}
