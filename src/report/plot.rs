//! Charts, laid out for the `plot` macro of `plot.html`.
//!
//! Places are percentages of the plotting area, from its top left corner, so that a chart fits any
//! width while its text keeps one size.

use serde::Serialize;

use super::page::digits;
use crate::base::counted;

/// About as many ticks as a phone's screen can label.
const STEPS: f64 = 4.0;
/// At most; round edges make it fewer.
const BINS: f64 = 40.0;

#[derive(Serialize)]
pub(crate) struct Plot {
    title: String,
    /// What was counted or averaged, such as `120 clips`.
    sample: String,
    x: Axis,
    y: Axis,
    bars: Vec<Bar>,
    lines: Vec<Line>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub(crate) enum Scale {
    Linear,
    /// Linear, with ticks at whole numbers only.
    Whole,
    /// Leaves out whatever is not above zero.
    Log,
}

/// A line of a chart. Its place in the list gives its colour.
pub(crate) struct Series {
    pub(crate) name: String,
    pub(crate) dashed: bool,
    pub(crate) points: Vec<Point>,
}

pub(crate) struct Point {
    pub(crate) x: f64,
    pub(crate) y: f64,
    /// The least and greatest `y` of an interval.
    pub(crate) band: Option<[f64; 2]>,
}

#[derive(Serialize)]
struct Bar {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
    hint: String,
}

#[derive(Serialize)]
struct Line {
    name: String,
    dashed: bool,
    dots: Vec<Dot>,
}

#[derive(Serialize)]
struct Dot {
    x: f64,
    y: f64,
    band: Option<[f64; 2]>,
    hint: String,
}

impl Plot {
    /// How many of `noun`, such as `clip`, have each value. `measure` names the values with their
    /// unit. Those that are not finite are left out, of the count too.
    pub(crate) fn histogram(title: &str, measure: &str, noun: &str, values: &[f64]) -> Self {
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let x = Axis::new(measure, Scale::Linear, finite());
        let width = round_step((x.high - x.low) / BINS);
        let first = (x.low / width).round();
        let mut counts = vec![0_u64; (((x.high - x.low) / width).round() as usize).max(1)];
        let last = counts.len() - 1;
        for value in finite() {
            counts[((value / width - first + SLACK) as usize).min(last)] += 1;
        }
        let heights = counts.iter().map(|&count| count as f64);
        let y = Axis::new(&format!("{noun}s"), Scale::Whole, heights.chain([0.0, 1.0]));
        let bar = |(index, &count): (usize, &u64)| {
            let [from, to] = [index, index + 1].map(|edge| (first + edge as f64) * width);
            let [start, end] = [from, to].map(|edge| label(edge, width));
            Bar {
                x: x.across(from),
                y: y.down(count as f64),
                width: x.across(x.low + width),
                height: y.across(count as f64),
                hint: format!("{start} to {end}: {}", counted(count, noun)),
            }
        };
        let bars = counts.iter().enumerate().filter(|(_, count)| **count > 0).map(bar).collect();
        let sample = counted(counts.iter().sum(), noun);
        Self { title: title.to_owned(), sample, x, y, bars, lines: Vec::new() }
    }

    /// `x` and `y` are each a title with its unit, and a scale. A linear `y` reaches zero.
    pub(crate) fn lines(
        title: &str,
        sample: &str,
        x: (&str, Scale),
        y: (&str, Scale),
        series: &[Series],
    ) -> Self {
        let points = || series.iter().flat_map(|series| &series.points);
        let bands = points().filter_map(|point| point.band).flatten();
        let x = Axis::new(x.0, x.1, points().map(|point| point.x));
        let y = Axis::new(y.0, y.1, points().map(|point| point.y).chain(bands).chain([0.0]));
        let line = |Series { name, dashed, points }: &Series| {
            let shown = points.iter().filter(|at| x.scale.shows(at.x) && y.scale.shows(at.y));
            let dots = shown.map(|point| Dot {
                x: x.across(point.x),
                y: y.down(point.y),
                band: point.band.map(|band| band.map(|end| y.down(end))),
                hint: format!("{name}: {} at {}", digits(point.y, 3), point.x as f32),
            });
            Line { name: name.clone(), dashed: *dashed, dots: dots.collect() }
        };
        let lines = series.iter().map(line).collect();
        Self { title: title.to_owned(), sample: sample.to_owned(), x, y, bars: Vec::new(), lines }
    }
}

/// Tolerance, in steps, so that rounding error does not move a value on a bin edge to the bin below.
const SLACK: f64 = 1e-6;

impl Scale {
    fn shows(self, value: f64) -> bool {
        value.is_finite() && (self != Self::Log || value > 0.0)
    }

    fn apply(self, value: f64) -> f64 {
        if self == Self::Log { libm::log10(value.max(f64::MIN_POSITIVE)) } else { value }
    }
}

/// Runs from one round number to another. Its ends are exponents if the scale is logarithmic.
#[derive(Serialize)]
pub(super) struct Axis {
    title: String,
    scale: Scale,
    low: f64,
    high: f64,
    /// Each with its distance from the low end.
    ticks: Vec<(f64, String)>,
}

impl Axis {
    pub(super) fn new(title: &str, scale: Scale, values: impl Iterator<Item = f64>) -> Self {
        let shown = values.filter(|&value| scale.shows(value)).map(|value| scale.apply(value));
        let ends = shown.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (mut least, mut most) = ends.unwrap_or((0.0, 1.0));
        if most - least <= most.abs() * 1e-4 {
            // One value has no range of its own, so it is shown against zero.
            (least, most) = (least.min(0.0), if least == 0.0 { 1.0 } else { most.max(0.0) });
        }
        let finest = if scale == Scale::Linear { f64::MIN_POSITIVE } else { 1.0 };
        let step = round_step(((most - least) / (STEPS + 1.0)).max(finest));
        let first = (least / step + SLACK).floor();
        let steps = ((most / step - SLACK).ceil() - first).clamp(1.0, 2.0 * STEPS);
        let tick = |index: usize| {
            let value = (first + index as f64) * step;
            let text = match scale {
                Scale::Log => label(libm::exp10(value), libm::exp10(value)),
                _ => label(value, step),
            };
            (percent(index as f64 / steps), text)
        };
        let ticks = (0..=steps as usize).map(tick).collect();
        let (low, high) = (first * step, (first + steps) * step);
        Self { title: title.to_owned(), scale, low, high, ticks }
    }

    fn share(&self, value: f64) -> f64 {
        ((self.scale.apply(value) - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    pub(super) fn across(&self, value: f64) -> f64 {
        percent(self.share(value))
    }

    pub(super) fn down(&self, value: f64) -> f64 {
        percent(1.0 - self.share(value))
    }
}

fn percent(share: f64) -> f64 {
    (share * 1e4).round() / 100.0
}

/// The least of 1, 2 or 5 times a power of ten that is not below `step`.
pub(super) fn round_step(step: f64) -> f64 {
    let power = libm::exp10(libm::log10(step).floor());
    let factor = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= step * (1.0 - SLACK));
    factor.unwrap_or(10.0) * power
}

/// With the decimals that multiples of `step` need.
fn label(value: f64, step: f64) -> String {
    let decimals = -(libm::log10(step) + SLACK).floor();
    match value {
        0.0 => "0".to_owned(),
        _ if decimals.abs() > 4.0 && !(0.001..1e5).contains(&value.abs()) => {
            format!("{:e}", value as f32)
        }
        _ if decimals <= 0.0 => digits(value, 1),
        _ => format!("{value:.*}", decimals as usize),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(scale: Scale, values: &[f64]) -> Vec<String> {
        let axis = Axis::new("", scale, values.iter().copied());
        axis.ticks.into_iter().map(|tick| tick.1).collect()
    }

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(ticks(Scale::Linear, &[0.03, 0.71]), ["0", "0.2", "0.4", "0.6", "0.8"]);
        assert_eq!(ticks(Scale::Linear, &[-900.0, 1700.0]), ["-1000", "0", "1,000", "2,000"]);
        assert_eq!(ticks(Scale::Whole, &[0.0, 2.0]), ["0", "1", "2"]);
        assert_eq!(ticks(Scale::Log, &[0.0, 0.02, 3.0]), ["0.01", "0.1", "1", "10"]);
    }

    #[test]
    fn a_histogram_counts_each_value_in_its_bin() {
        let plot = Plot::histogram("", "", "clip", &[0.0, 0.3, 0.3, 0.34, 1.0, f64::NAN]);
        let hints: Vec<_> = plot.bars.iter().map(|bar| bar.hint.as_str()).collect();
        assert_eq!(hints, ["0 to 0.05: 1 clip", "0.30 to 0.35: 3 clips", "0.95 to 1.00: 1 clip"]);
        assert_eq!(plot.sample, "5 clips");
        let bar = &plot.bars[1];
        assert_eq!([bar.x, bar.y, bar.width, bar.height], [30.0, 0.0, 5.0, 100.0]);
    }

    #[test]
    fn odd_values_still_make_a_chart() {
        for values in [&[][..], &[0.0], &[-3.0; 2], &[7.0, 7.000_001], &[1e-30, 1e38], &[1e-40]] {
            let plot = Plot::histogram("", "", "clip", values);
            assert_eq!(plot.sample, counted(values.len() as u64, "clip"));
            assert!(plot.bars.iter().all(|bar| bar.width > 0.0 && bar.x + bar.width < 100.1));
        }
    }

    #[test]
    fn a_logarithmic_line_leaves_out_zero() {
        let points = [0.0, 1.0, 10.0, 100.0].map(|x| Point { x, y: x, band: None }).into();
        let series = [Series { name: String::new(), dashed: false, points }];
        let plot = Plot::lines("", "", ("", Scale::Linear), ("", Scale::Log), &series);
        let places: Vec<_> = plot.lines[0].dots.iter().map(|dot| [dot.x, dot.y]).collect();
        assert_eq!(places, [[1.0, 100.0], [10.0, 50.0], [100.0, 0.0]]);
    }
}
