//! Which candidate of a comparison is better on what, in words.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::counted;
use crate::eval::compare::across::{Difference, Estimate, Score, Span, Summary};

/// One candidate against the first.
#[derive(Serialize)]
pub(super) struct Standing<'a> {
    candidate: &'a str,
    baseline: &'a str,
    /// The start of a sentence, and the list that ends it.
    findings: Vec<(String, Vec<String>)>,
}

/// What the paired difference in one score shows, in the order in which it is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    Better,
    Worse,
    /// With too few takes for an interval.
    Ahead,
    Behind,
    Unclear,
    Equal,
}

impl Finding {
    /// `None` if no clip has the score for both.
    fn of(Estimate { name, mean, interval, .. }: &Estimate) -> Option<Self> {
        // Scores of contacts are shares that are right, and all others are errors.
        let sign = if name.starts_with("contact_") { 1.0 } else { -1.0 };
        let gain = sign * (*mean)?;
        Some(match interval {
            Some(range) if range.low > 0.0 || range.high < 0.0 => {
                if sign * f64::from(range.low) > 0.0 { Self::Better } else { Self::Worse }
            }
            Some(range) if range.low < range.high => Self::Unclear,
            None if gain > 0.0 => Self::Ahead,
            None if gain < 0.0 => Self::Behind,
            _ => Self::Equal,
        })
    }

    fn lead(self, Difference { candidate, baseline, .. }: &Difference) -> String {
        const UNSURE: &str = "is ahead, with too few takes to be sure, on";
        match self {
            Self::Better => format!("{candidate} is better on"),
            Self::Worse => format!("{baseline} is better on"),
            Self::Ahead => format!("{candidate} {UNSURE}"),
            Self::Behind => format!("{baseline} {UNSURE}"),
            Self::Unclear => "There is no clear difference on".to_owned(),
            Self::Equal => "They are equal on".to_owned(),
        }
    }
}

impl<'a> Standing<'a> {
    pub(super) fn of(difference: &'a Difference, candidates: &[Summary]) -> Self {
        let Difference { candidate, baseline, scores } = difference;
        let is_headline = |score: &Score| score.is_main() && score.span() == Span::Whole;
        let mut names = BTreeMap::<Finding, Vec<String>>::new();
        for (_, estimate) in scores.0.iter().filter(|(score, _)| is_headline(score)) {
            if let Some(finding) = Finding::of(estimate) {
                names.entry(finding).or_default().push(estimate.name.clone());
            }
        }
        // Means leave out clips that failed, so those are told first.
        let pair = candidates.iter().filter(|one| [candidate, baseline].contains(&&one.name));
        let failures = pair.filter(|one| one.failed > 0).map(|one| {
            (format!("{} fails on", one.name), vec![counted(one.failed as u64, "clip")])
        });
        let scored = names.into_iter().map(|(finding, names)| (finding.lead(difference), names));
        Self { candidate, baseline, findings: failures.chain(scored).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::summary::Interval;

    #[test]
    fn less_error_and_more_contact_are_better_once_the_interval_leaves_out_zero() {
        for (name, mean, range, finding) in [
            ("position_rmse_m", -0.2, Some([-0.3, -0.1]), Finding::Better),
            ("contact_f1", -0.2, Some([-0.3, -0.1]), Finding::Worse),
            ("position_rmse_m", -0.2, Some([-0.5, 0.1]), Finding::Unclear),
            ("position_rmse_m", 0.2, None, Finding::Behind),
            ("contact_f1", 0.2, None, Finding::Ahead),
            ("contact_f1", 0.0, Some([0.0, 0.0]), Finding::Equal),
        ] {
            let interval = range.map(|[low, high]| Interval { low, high });
            let estimate =
                Estimate { name: name.into(), mean: Some(mean), clips: 9, of: 9, interval };
            assert_eq!(Finding::of(&estimate), Some(finding), "{name} {range:?}");
        }
    }
}
