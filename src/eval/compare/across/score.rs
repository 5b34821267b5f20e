//! The numbers that a clip is reduced to, and their names.

use std::ops::Range;

use crate::eval::compare::Measure;
use crate::math::stats::quantile;

/// Frames. Tolerance for a time that should fall on a frame, given a rounded rate.
const SLACK: f64 = 1e-2;

/// One number of one clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Score {
    Curve(Span, Measure, Statistic),
    Total(Total),
}

/// A stretch of a clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Span {
    /// All that follows the warm-up.
    Whole,
    /// From the end of the warm-up, for one of [`Spans::horizons_s`].
    Horizon(u8),
    WarmUp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Statistic {
    /// The area under the curve, over its duration.
    Area,
    P50,
    P95,
    P99,
    Max,
    Last,
}

/// What a clip has one of, with no curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Total {
    ContactConsistency,
    ContactPrecision,
    ContactF1,
    PenetrationShare,
    PenetrationP50,
    PenetrationP95,
    PenetrationMax,
    PenetrationRun,
}

const TOTALS: [(Total, &str); 8] = [
    (Total::ContactConsistency, "contact_consistency"),
    (Total::ContactPrecision, "contact_precision"),
    (Total::ContactF1, "contact_f1"),
    (Total::PenetrationShare, "penetration_share"),
    (Total::PenetrationP50, "penetration_p50_m"),
    (Total::PenetrationP95, "penetration_p95_m"),
    (Total::PenetrationMax, "penetration_max_m"),
    (Total::PenetrationRun, "penetration_longest_s"),
];

impl Score {
    pub(crate) fn span(self) -> Span {
        match self {
            Self::Curve(span, ..) => span,
            Self::Total(_) => Span::Whole,
        }
    }

    /// Whether this is the headline score of its measure: an area, or a total.
    pub(crate) fn is_main(self) -> bool {
        matches!(self, Self::Curve(_, _, Statistic::Area) | Self::Total(_))
    }
}

impl Statistic {
    pub(crate) const ALL: [Self; 6] =
        [Self::Area, Self::P50, Self::P95, Self::P99, Self::Max, Self::Last];

    pub(crate) fn name(self) -> &'static str {
        ["area", "p50", "p95", "p99", "max", "last"][self as usize]
    }

    /// Each of [`Self::ALL`], of values at even times. `None` if there are no values.
    pub(super) fn all_of(values: &[f32]) -> Option<[f32; 6]> {
        let (&first, &last) = values.first().zip(values.last())?;
        let sum: f64 = values.iter().copied().map(f64::from).sum();
        let area = match values.len() - 1 {
            0 => sum,
            steps => (sum - (f64::from(first) + f64::from(last)) / 2.0) / steps as f64,
        };
        let mut values = values.to_vec();
        let mut at = |share| quantile(&mut values, share);
        Some([area as f32, at(0.5)?, at(0.95)?, at(0.99)?, at(1.0)?, last])
    }
}

/// How clips are cut into stretches.
#[derive(Clone, Debug)]
pub(crate) struct Spans {
    pub(crate) warm_up_s: f64,
    /// Rising, and at most [`Self::MOST_HORIZONS`].
    pub(crate) horizons_s: Vec<f64>,
}

impl Spans {
    pub(crate) const MOST_HORIZONS: usize = 8;

    /// In their order.
    pub(crate) fn all(&self) -> impl Iterator<Item = Span> {
        let horizons = (0..self.horizons_s.len() as u8).map(Span::Horizon);
        let warm_up = (self.warm_up_s > 0.0).then_some(Span::WarmUp);
        [Span::Whole].into_iter().chain(horizons).chain(warm_up)
    }

    /// `None` if a clip of `frames` is too short to have it.
    pub(crate) fn frames(&self, span: Span, frames: usize, fps: f64) -> Option<Range<usize>> {
        let first = (self.warm_up_s * fps - SLACK).ceil() as usize;
        let range = match span {
            Span::Whole => first..frames,
            Span::WarmUp => 0..first.min(frames),
            Span::Horizon(index) => {
                let end_s = self.warm_up_s + self.horizons_s[usize::from(index)];
                first..((end_s * fps + SLACK) as usize).saturating_add(1)
            }
        };
        (!range.is_empty() && range.end <= frames).then_some(range)
    }

    /// Such as `position_rmse_m`, `position_rmse_m.p95@3s` or `contact_f1`.
    pub(crate) fn name(&self, score: Score) -> String {
        let (span, measure, statistic) = match score {
            Score::Curve(span, measure, statistic) => (span, measure, statistic),
            Score::Total(total) => return TOTALS[total as usize].1.to_owned(),
        };
        let statistic = match statistic {
            Statistic::Area => String::new(),
            other => format!(".{}", other.name()),
        };
        let span = match span {
            Span::Whole => String::new(),
            Span::Horizon(index) => format!("@{}s", self.horizons_s[usize::from(index)]),
            Span::WarmUp => "@warm_up".to_owned(),
        };
        format!("{}{statistic}{span}", measure.name())
    }

    /// Every score that a clip might have.
    pub(crate) fn scores(&self) -> impl Iterator<Item = Score> {
        let of_span = |span| {
            let of = move |measure| Statistic::ALL.map(|one| Score::Curve(span, measure, one));
            Measure::ALL.into_iter().flat_map(of)
        };
        self.all().flat_map(of_span).chain(TOTALS.map(|(total, _)| Score::Total(total)))
    }
}
