//! The tables of a comparison, for the terminal and the page alike.

use serde::Serialize;

use super::page::digits;
use crate::eval::compare::across::{
    Difference, Estimate, Estimates, Group, Score, Span, Spans, Statistic, Summary, Verdict,
};

/// A header, and rows of cells of the same length.
#[derive(Serialize)]
pub(crate) struct Table {
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<Cell>>,
}

#[derive(Default, Serialize)]
pub(crate) struct Cell {
    pub(crate) value: String,
    pub(crate) interval: String,
    /// How many clips the value is of.
    pub(crate) count: String,
    pub(crate) is_bad: bool,
}

impl Cell {
    fn text(value: impl ToString) -> Self {
        Self { value: value.to_string(), ..Self::default() }
    }

    fn of(estimate: Option<&Estimate>) -> Self {
        let Some(&Estimate { mean, clips, of, interval, .. }) = estimate else {
            return Self::text(number(None));
        };
        let ends = interval.map(|at| [at.low, at.high].map(|end| number(Some(end.into()))));
        let interval = ends.map(|ends| ends.join(" to ")).unwrap_or_default();
        Self { interval, ..Self::mean(mean, clips, of) }
    }

    fn mean(mean: Option<f64>, clips: usize, of: usize) -> Self {
        Self {
            value: number(mean),
            interval: String::new(),
            count: if clips == of { clips.to_string() } else { format!("{clips} of {of}") },
            is_bad: clips < of,
        }
    }

    fn without_interval(self) -> Self {
        Self { interval: String::new(), ..self }
    }
}

fn number(value: Option<f64>) -> String {
    match value {
        Some(huge) if huge.abs() >= 1e9 => format!("{huge:.2e}"),
        _ => digits(value.unwrap_or(f64::NAN), 3),
    }
}

/// With as many digits as it takes to show on which side of its bounds a value lies.
fn beside(value: Option<f64>, min: Option<f64>, max: Option<f64>) -> String {
    // In single precision, as gates are judged.
    let sides = |value: f32| {
        [min.is_some_and(|min| value < min as f32), max.is_some_and(|max| value > max as f32)]
    };
    let Some(exact) = value.filter(|value| value.is_finite()) else { return number(value) };
    let mut texts = [number(value)].into_iter().chain((4..8).map(|count| digits(exact, count)));
    let is_true =
        |text: &String| text.replace(',', "").parse().map(sides) == Ok(sides(exact as f32));
    texts.find(is_true).unwrap_or_else(|| (exact as f32).to_string())
}

impl Table {
    fn new<'a>(
        header: impl IntoIterator<Item = &'a str>,
        rows: impl Iterator<Item = Vec<Cell>>,
    ) -> Self {
        Self { header: header.into_iter().map(str::to_owned).collect(), rows: rows.collect() }
    }

    /// How many clips failed, why and when.
    pub(crate) fn failures(candidates: &[Summary]) -> Self {
        let row = |one: &Summary| {
            let causes =
                one.failures.iter().map(|(cause, count)| format!("{count} {}", cause.words()));
            let causes = Vec::from_iter(causes).join(", ");
            vec![
                Cell::text(&one.name),
                Cell::text(format!("{} of {}", one.complete, one.clips.len())),
                Cell { is_bad: one.failed > 0, ..Cell::text(one.failed) },
                Cell::text(number(one.survival.median_s)),
                Cell::text(one.doubled_seams),
                Cell::text(if causes.is_empty() { number(None) } else { causes }),
            ]
        };
        let header =
            ["candidate", "complete", "failed", "half fail by, s", "doubled seams", "causes"];
        Self::new(header, candidates.iter().map(row))
    }

    /// The areas and totals of one span, with a column for each candidate.
    pub(crate) fn means(candidates: &[Summary], span: Span) -> Self {
        let columns = candidates.iter().map(|one| (one.name.as_str(), &one.scores));
        Self::side_by_side(&Vec::from_iter(columns), span)
    }

    pub(crate) fn differences(differences: &[Difference], span: Span) -> Self {
        let columns = differences.iter().map(|one| (one.candidate.as_str(), &one.scores));
        Self::side_by_side(&Vec::from_iter(columns), span)
    }

    /// Every column has the same scores.
    fn side_by_side(columns: &[(&str, &Estimates)], span: Span) -> Self {
        let all = columns.iter().take(1).flat_map(|(_, scores)| &scores.0);
        let row = |(score, first): (&Score, &Estimate)| {
            let cells = columns.iter().map(|(_, scores)| Cell::of(scores.0.get(score)));
            [Cell::text(&first.name)].into_iter().chain(cells).collect()
        };
        let rows = all.filter(|(score, _)| score.is_main() && score.span() == span).map(row);
        Self::new(["score"].into_iter().chain(columns.iter().map(|(name, _)| *name)), rows)
    }

    /// Every statistic of every curve of one candidate.
    pub(crate) fn statistics(candidate: &Summary, span: Span) -> Self {
        let scores = &candidate.scores.0;
        let row = |score: &Score| match *score {
            Score::Curve(own, measure, Statistic::Area) if own == span => {
                let cell = |one| Cell::of(scores.get(&Score::Curve(span, measure, one)));
                let cells = Statistic::ALL.map(|one| cell(one).without_interval());
                Some([Cell::text(measure.name())].into_iter().chain(cells).collect())
            }
            _ => None,
        };
        let header = ["measure"].into_iter().chain(Statistic::ALL.map(Statistic::name));
        Self::new(header, scores.keys().filter_map(row))
    }

    /// One score in each group, with a column for each candidate.
    pub(crate) fn groups(candidates: &[Summary], score: Score) -> Self {
        Self::by_group(candidates, |group| Cell::of(group.scores.0.get(&score)))
    }

    pub(crate) fn failures_by_group(candidates: &[Summary]) -> Self {
        Self::by_group(candidates, |Group { failed, clips, .. }| Cell {
            is_bad: *failed > 0,
            ..Cell::text(format!("{failed} of {clips}"))
        })
    }

    fn by_group(candidates: &[Summary], cell: impl Fn(&Group) -> Cell) -> Self {
        let groups = candidates.iter().take(1).flat_map(|first| &first.groups);
        let rows = groups.enumerate().map(|(index, group)| {
            let label = |(key, value): &(String, Option<String>)| match value {
                Some(value) => format!("{key}={value}"),
                None => format!("no {key}"),
            };
            let name = Vec::from_iter(group.labels.iter().map(label)).join(", ");
            let cells = candidates.iter().map(|one| cell(&one.groups[index]));
            [Cell::text(name)].into_iter().chain(cells).collect()
        });
        Self::new(["group"].into_iter().chain(candidates.iter().map(|one| one.name.as_str())), rows)
    }

    pub(crate) fn gates(candidates: &[Summary]) -> Self {
        let row = |name: &str, Verdict { gate, value, clips, of, passed }: &Verdict| {
            let bounds = [("at least", gate.min), ("at most", gate.max)].into_iter();
            let bounds = bounds.filter_map(|(words, bound)| Some(format!("{words} {}", bound?)));
            let verdict = match (passed, value) {
                (true, _) => "passed",
                (false, Some(_)) => "FAILED",
                (false, None) => "FAILED: not measured",
            };
            vec![
                Cell::text(format!("{name}: {}", gate.score)),
                Cell::text(Vec::from_iter(bounds).join(", ")),
                Cell {
                    value: beside(*value, gate.min, gate.max),
                    ..Cell::mean(*value, *clips, *of)
                },
                Cell { is_bad: !passed, ..Cell::text(verdict) },
            ]
        };
        let rows =
            candidates.iter().flat_map(|one| one.gates.iter().map(|gate| row(&one.name, gate)));
        Self::new(["gate", "bound", "value", "verdict"], rows)
    }
}

/// The areas and totals of whole clips, in the order of the tables.
pub(crate) fn headlines(candidates: &[Summary]) -> impl Iterator<Item = Score> {
    let all = candidates.iter().take(1).flat_map(|first| first.scores.0.keys().copied());
    all.filter(|score| score.is_main() && score.span() == Span::Whole)
}

pub(crate) fn title(spans: &Spans, span: Span) -> String {
    let after = if spans.warm_up_s > 0.0 { " after the warm-up" } else { "" };
    match span {
        Span::Whole => format!("Whole clips{after}"),
        Span::Horizon(index) => {
            format!("The first {} s{after}", spans.horizons_s[usize::from(index)])
        }
        Span::WarmUp => format!("The warm-up of {} s", spans.warm_up_s),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_never_rounded_across_its_bound() {
        let at_most = |value, max| beside(Some(value), None, Some(max));
        assert_eq!(at_most(0.014_812, 0.0148), "0.01481");
        assert_eq!(at_most(0.014_86, 0.014_87), "0.01486");
        assert_eq!(at_most(0.014_812, 0.5), "0.0148");
        assert_eq!(at_most(2e-9, 0.0), "0.000000002");
        assert_eq!(beside(Some(0.899_96), Some(0.9), None), "0.89996");
    }
}
