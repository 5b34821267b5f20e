//! What a candidate must meet: thresholds on each frame, and gates on the means.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Estimate, Estimates, Outcome, Score, Span, Spans, Statistic};
use crate::base::{Result, did_you_mean};
use crate::eval::compare::{Curve, Measure};
use crate::formats::settings::Settings;

pub(super) const FAILED_SHARE: &str = "failed_share";
pub(super) const INCOMPLETE_SHARE: &str = "incomplete_share";

pub(crate) struct Gates {
    pub(crate) thresholds: BTreeMap<Measure, f64>,
    gates: Vec<Gate>,
}

impl Default for Gates {
    /// No thresholds, and no clip may fail.
    fn default() -> Self {
        Self { thresholds: BTreeMap::new(), gates: vec![Gate::no_failures()] }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    threshold: BTreeMap<String, f64>,
    gate: Vec<Gate>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Gate {
    pub(crate) score: String,
    pub(crate) min: Option<f64>,
    pub(crate) max: Option<f64>,
    /// Whether this is the implicit gate that allows no failed clip.
    #[serde(skip)]
    pub(crate) is_default: bool,
}

impl Gate {
    fn no_failures() -> Self {
        Self { is_default: true, ..Self::at_most(FAILED_SHARE, 0.0) }
    }

    fn at_most(score: &str, max: f64) -> Self {
        Self { score: score.to_owned(), min: None, max: Some(max), is_default: false }
    }
}

#[derive(Serialize)]
pub(crate) struct Verdict {
    #[serde(flatten)]
    pub(crate) gate: Gate,
    /// `None` if it could not be measured, which does not pass.
    pub(crate) value: Option<f64>,
    pub(crate) clips: usize,
    pub(crate) of: usize,
    pub(crate) passed: bool,
}

impl Gates {
    pub(crate) fn read(settings: &Settings, spans: &Spans) -> Result<Self> {
        let File { threshold, gate: mut gates } = settings.parse("", settings.value.clone())?;
        let mut thresholds = BTreeMap::new();
        for (name, limit) in threshold {
            let place = format!("threshold.{name}");
            let Some(measure) = Measure::ALL.into_iter().find(|one| one.name() == name) else {
                return Err(settings.unknown_key(&place, &name, &Measure::ALL.map(Measure::name)));
            };
            if limit < 0.0 {
                return Err(settings.bad_value(&place, format!("`{name}` must not be below 0")));
            }
            thresholds.insert(measure, limit);
        }
        let names = Vec::from_iter(spans.scores().map(|score| spans.name(score)));
        let known = names.iter().map(String::as_str).chain([FAILED_SHARE, INCOMPLETE_SHARE]);
        let known = Vec::from_iter(known);
        for (index, Gate { score, min, max, .. }) in gates.iter().enumerate() {
            let fault = match (min, max) {
                _ if !known.contains(&score.as_str()) && score.contains('@') => format!(
                    "`{score}` is not a score; after `@` comes one of `horizons`, such as `3s`, \
                     or `warm_up` if there is one"
                ),
                _ if !known.contains(&score.as_str()) => {
                    format!("`{score}` is not a score{}", did_you_mean(score, &known))
                }
                (None, None) => "a gate needs `min`, `max` or both".to_owned(),
                (Some(min), Some(max)) if min > max => "`min` is above `max`".to_owned(),
                _ => continue,
            };
            return Err(settings.bad_value(&format!("gate.{index}.score"), fault));
        }
        // Failed clips may be left out of the means, so gates on means alone would reward failing.
        if gates.iter().all(|gate| gate.score != FAILED_SHARE) {
            gates.insert(0, Gate::no_failures());
        }
        Ok(Self { thresholds, gates })
    }

    /// The first frame from `start` on that is over a threshold, and what it has.
    pub(super) fn excess(&self, curves: &[Curve], start: usize) -> Option<(usize, String)> {
        let of = |Curve { measure, values }: &Curve| {
            let limit = *self.thresholds.get(measure)?;
            let mut frames = values.iter().enumerate().skip(start);
            let (frame, value) = frames.find(|(_, value)| **value > limit as f32)?;
            Some((frame, format!("{} is {value} at frame {frame}, over {limit}", measure.name())))
        };
        curves.iter().filter_map(of).min()
    }

    /// Omitting a curve must not evade a bound on it. If a complete clip lacks the curve, its gate
    /// fails, and its threshold becomes a failing gate.
    pub(super) fn judge(&self, scores: &Estimates, outcomes: &[Outcome]) -> Vec<Verdict> {
        let failed = outcomes.iter().filter(|outcome| outcome.failure.is_some()).count();
        let incomplete = outcomes.iter().filter(|outcome| !outcome.is_complete).count();
        let measured = |score: &Score| {
            let Some(&Estimate { mean, clips, of, .. }) = scores.0.get(score) else {
                return (None, 0, outcomes.len());
            };
            let has_gaps = matches!(score, Score::Curve(..)) && clips + incomplete < of;
            (mean.filter(|_| !has_gaps), clips, of)
        };
        let judge = |gate: &Gate| {
            let all = outcomes.len();
            let share = |count: usize| (Some(count as f64 / all as f64), all, all);
            let (value, clips, of) = match scores.0.iter().find(|(_, one)| one.name == gate.score) {
                _ if gate.score == FAILED_SHARE => share(failed),
                _ if gate.score == INCOMPLETE_SHARE => share(incomplete),
                Some((score, _)) => measured(score),
                None => (None, 0, all),
            };
            // Scores are single precision, and a mean that equals its bound must pass.
            let passed = value.is_some_and(|value| {
                gate.min.is_none_or(|min| value as f32 >= min as f32)
                    && gate.max.is_none_or(|max| value as f32 <= max as f32)
            });
            Verdict { gate: gate.clone(), value, clips, of, passed }
        };
        let unmeasured = self.thresholds.iter().filter_map(|(&measure, &max)| {
            let (value, clips, of) = measured(&Score::Curve(Span::Whole, measure, Statistic::Area));
            let gate = Gate::at_most(measure.name(), max);
            value.is_none().then_some(Verdict { gate, value, clips, of, passed: false })
        });
        self.gates.iter().map(judge).chain(unmeasured).collect()
    }
}
