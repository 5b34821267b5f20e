//! The summary of one candidate, and the paired difference between two.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};

use super::gates::{FAILED_SHARE, INCOMPLETE_SHARE};
use super::survival::Survival;
use super::{
    Cause, CurveSums, Estimate, Estimates, Failure, Gates, Grouping, MeanCurve, Outcome, Reference,
    Score, Span, Spans, Verdict,
};
use crate::eval::compare::Measure;
use crate::eval::summary::{Tally, intervals};

/// What the candidates have in common.
pub(crate) struct Study<'a> {
    pub(crate) references: &'a [Reference],
    pub(crate) spans: &'a Spans,
    pub(crate) groupings: &'a [Grouping],
    pub(crate) gates: &'a Gates,
    /// Every score that any candidate has for any clip, so that a missing one is reported.
    pub(crate) scores: BTreeSet<Score>,
    pub(crate) seed: u64,
}

#[derive(Serialize)]
pub(crate) struct Summary {
    pub(crate) name: String,
    /// Whether some clip has a score and every gate is passed.
    pub(crate) ok: bool,
    /// The clips that last as long as their reference.
    pub(crate) complete: usize,
    pub(crate) failed: usize,
    pub(crate) failures: BTreeMap<Cause, usize>,
    pub(crate) doubled_seams: usize,
    /// The ids of its clips that have no reference.
    pub(crate) unpaired: Vec<String>,
    pub(crate) gates: Vec<Verdict>,
    pub(crate) scores: Estimates,
    pub(crate) survival: Survival,
    pub(crate) groups: Vec<Group>,
    pub(crate) curves: BTreeMap<Measure, MeanCurve>,
    /// One for each reference clip.
    pub(crate) clips: Vec<ClipSummary>,
}

#[derive(Serialize)]
pub(crate) struct Group {
    #[serde(serialize_with = "as_map")]
    pub(crate) labels: Vec<(String, Option<String>)>,
    pub(crate) clips: usize,
    pub(crate) failed: usize,
    pub(crate) scores: Estimates,
}

#[derive(Serialize)]
pub(crate) struct ClipSummary {
    pub(crate) clip_id: String,
    seconds: f64,
    reference_length_m: Option<f32>,
    pub(crate) failure: Option<Failure>,
    pub(crate) doubled_seam: bool,
    #[serde(serialize_with = "as_map")]
    scores: Vec<(String, f32)>,
}

/// A candidate's scores less the baseline's, clip by clip, where both have them.
#[derive(Serialize)]
pub(crate) struct Difference {
    pub(crate) candidate: String,
    pub(crate) baseline: String,
    pub(crate) scores: Estimates,
}

impl Summary {
    /// The means by name, with the shares of clips that failed and that are incomplete.
    pub(crate) fn flat(&self) -> BTreeMap<String, f64> {
        let clips = self.clips.len();
        let shares = [(FAILED_SHARE, self.failed), (INCOMPLETE_SHARE, clips - self.complete)];
        let shares = shares.map(|(name, count)| (name.to_owned(), count as f64 / clips as f64));
        let means = self.scores.0.values().filter_map(|one| Some((one.name.clone(), one.mean?)));
        means.chain(shares).collect()
    }
}

impl Study<'_> {
    /// The mean of each of `scores` over `clips`. Resampling is most of the work, so only the
    /// scores that are `resampled` get an interval.
    fn estimates(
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

    pub(crate) fn scores_in<'a>(outcomes: impl Iterator<Item = &'a Outcome>) -> BTreeSet<Score> {
        let mut scores = BTreeSet::new();
        outcomes.for_each(|outcome| scores.extend(outcome.scores.iter().map(|(score, _)| *score)));
        scores
    }

    /// `outcomes` has one for each reference clip.
    pub(crate) fn summary(
        &self,
        name: &str,
        outcomes: &[Outcome],
        curves: &CurveSums,
        unpaired: &[String],
    ) -> Summary {
        let scores = self.overall(|clip, score| outcomes[clip].get(score));
        let mut failures = BTreeMap::new();
        for failure in outcomes.iter().filter_map(|outcome| outcome.failure.as_ref()) {
            *failures.entry(failure.cause).or_default() += 1;
        }
        let failed = failures.values().sum();
        let gates = self.gates.judge(&scores, outcomes);
        let is_scored =
            scores.0.iter().any(|(key, one)| key.span() != Span::WarmUp && one.clips > 0);
        let pairs = || self.references.iter().zip(outcomes);
        let lives = pairs().map(|(reference, outcome)| match &outcome.failure {
            Some(failure) => (failure.time_s, true),
            None => (reference.seconds(), false),
        });
        Summary {
            name: name.to_owned(),
            ok: is_scored && gates.iter().all(|gate| gate.passed),
            complete: outcomes.iter().filter(|outcome| outcome.is_complete).count(),
            failed,
            failures,
            doubled_seams: outcomes.iter().filter(|outcome| outcome.doubled_seam).count(),
            unpaired: unpaired.to_vec(),
            gates,
            scores,
            survival: Survival::of(lives.collect()),
            groups: self.groupings.iter().flat_map(|by| self.groups(by, outcomes)).collect(),
            curves: curves.means(),
            clips: pairs().map(|(reference, outcome)| self.clip(reference, outcome)).collect(),
        }
    }

    /// Each is a name with its outcomes.
    pub(crate) fn difference(
        &self,
        own: (&str, &[Outcome]),
        base: (&str, &[Outcome]),
    ) -> Difference {
        let scores =
            self.overall(|clip, score| Some(own.1[clip].get(score)? - base.1[clip].get(score)?));
        Difference { candidate: own.0.to_owned(), baseline: base.0.to_owned(), scores }
    }

    fn overall(&self, value: impl Fn(usize, Score) -> Option<f32>) -> Estimates {
        let clips = Vec::from_iter(0..self.references.len());
        self.estimates(&clips, self.scores.iter().copied(), is_prominent, value)
    }

    fn groups(&self, grouping: &Grouping, outcomes: &[Outcome]) -> Vec<Group> {
        let group = |(values, clips): (&Vec<Option<String>>, &Vec<usize>)| {
            let scores = self.scores.iter().copied().filter(|&score| is_prominent(score));
            let value = |clip: usize, score| outcomes[clip].get(score);
            Group {
                labels: grouping.labels.iter().cloned().zip(values.iter().cloned()).collect(),
                clips: clips.len(),
                failed: clips.iter().filter(|&&clip| outcomes[clip].failure.is_some()).count(),
                scores: self.estimates(clips, scores, is_headline, value),
            }
        };
        grouping.clips.iter().map(group).collect()
    }

    fn clip(&self, reference: &Reference, outcome: &Outcome) -> ClipSummary {
        let scores = outcome.scores.iter().filter(|(score, _)| is_headline(*score));
        ClipSummary {
            clip_id: reference.id.clone(),
            seconds: reference.seconds(),
            reference_length_m: outcome.reference_length_m,
            failure: outcome.failure.clone(),
            doubled_seam: outcome.doubled_seam,
            scores: scores.map(|&(score, value)| (self.spans.name(score), value)).collect(),
        }
    }
}

fn is_prominent(score: Score) -> bool {
    score.is_main() || score.span() == Span::Whole
}

fn is_headline(score: Score) -> bool {
    score.is_main() && score.span() == Span::Whole
}

fn as_map<S: Serializer, T: Serialize>(pairs: &[(String, T)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}
