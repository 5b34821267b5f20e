//! From the scores of single windows to what a paper reports.

use std::collections::BTreeMap;

use serde::Serialize;

use super::metrics::Errors;
use super::score::{Score, Scores, score};
use super::{Benchmark, Entrant, Prediction, Proceed, Window};
use crate::base::Result;
use crate::eval::summary::{Interval, Tally, by_take, interval, paired_interval};
use crate::math::Vec3;
use crate::math::stats::quantile;
use crate::motion::{Clip, take_of, world_positions};

/// A gap at which every window failed has no entry.
pub(crate) type ByGap<T> = BTreeMap<usize, T>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Metric {
    L2q,
    L2p,
    Npss,
    /// Metres a second.
    FootSkate,
    /// Metres.
    BoneLength,
}

impl Metric {
    const ALL: [Self; 5] = [Self::L2q, Self::L2p, Self::Npss, Self::FootSkate, Self::BoneLength];

    fn of(self, errors: &Errors) -> Tally {
        match self {
            Self::L2q => errors.l2q,
            Self::L2p => errors.l2p,
            Self::Npss => errors.npss,
            Self::FootSkate => errors.foot_skate,
            Self::BoneLength => errors.bone_length,
        }
    }
}

/// Holds only what could be measured.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Table<T>(BTreeMap<Metric, ByGap<T>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Table<T> {
    pub(crate) fn get(&self, metric: Metric, gap: usize) -> Option<&T> {
        self.0.get(&metric)?.get(&gap)
    }

    pub(crate) fn set(&mut self, metric: Metric, gap: usize, value: Option<T>) {
        if let Some(value) = value {
            self.0.entry(metric).or_default().insert(gap, value);
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct MethodReport {
    #[serde(skip)]
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) means: Table<f64>,
    pub(crate) frames_past_target: usize,
    /// Windows with no usable prediction, which are scored as zero velocity.
    pub(crate) failures: ByGap<usize>,
    /// Windows in which quaternions changed sign to continue the context.
    pub(crate) flipped: ByGap<usize>,
    pub(crate) p50: Table<f32>,
    pub(crate) p95: Table<f32>,
    pub(crate) intervals: Table<Interval>,
    /// This method's mean less that of each one before it.
    pub(crate) differences: BTreeMap<String, Table<Difference>>,
    /// The mean at each hidden frame.
    pub(crate) along_gap: Table<Vec<f64>>,
    pub(crate) themes: BTreeMap<String, Table<f64>>,
    /// By L2P, worst first.
    pub(crate) worst: ByGap<Vec<Worst>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Difference {
    pub(crate) mean: f64,
    pub(crate) interval: Option<Interval>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Worst {
    pub(crate) clip_id: String,
    pub(crate) start: usize,
    pub(crate) l2p: f64,
    /// Its place among the test windows.
    #[serde(skip)]
    pub(crate) window: usize,
    /// The hidden frames as they were scored, frame-major.
    #[serde(skip)]
    pub(crate) positions: Vec<Vec3>,
}

/// Scores every entrant at every gap. `seed` is the bootstrap's.
pub(crate) fn report(
    benchmark: &Benchmark,
    entrants: &[Entrant],
    seed: u64,
    proceed: Proceed,
) -> Result<Vec<MethodReport>> {
    let windows: Vec<Window> = benchmark.test_windows().collect();
    let blank = |Entrant { name, method }: &Entrant| MethodReport {
        name: name.clone(),
        frames_past_target: method.frames_past_target(),
        ..MethodReport::default()
    };
    let mut reports: Vec<MethodReport> = entrants.iter().map(blank).collect();
    for &gap in &benchmark.protocol.gaps {
        let scores = score(benchmark, &windows, entrants, gap, proceed)?;
        let mut earlier: Vec<(String, Scored)> = Vec::new();
        for ((report, scores), entrant) in reports.iter_mut().zip(&scores).zip(entrants) {
            let Scores { all: scores, worst } = scores;
            let scored = Scored { windows: &windows, scores, gap, seed };
            let failures = scores.iter().filter(|score| score.failed).count();
            report.failures.insert(gap, failures);
            report.flipped.insert(gap, scores.iter().filter(|score| score.flipped).count());
            if failures == windows.len() || (failures > 0 && entrant.method.must_answer_all()) {
                continue;
            }
            Metric::ALL.into_iter().for_each(|metric| scored.summarise(metric, report));
            report.along_gap.set(Metric::L2q, gap, scored.along(|errors| &errors.l2q_along));
            report.along_gap.set(Metric::L2p, gap, scored.along(|errors| &errors.l2p_along));
            report.worst.insert(gap, worst.iter().map(|kept| scored.worst(kept)).collect());
            for (name, other) in &earlier {
                scored.compare(other, report.differences.entry(name.clone()).or_default());
            }
            earlier.push((report.name.clone(), scored));
        }
    }
    Ok(reports)
}

/// One method's scores at one gap.
struct Scored<'a> {
    windows: &'a [Window<'a>],
    scores: &'a [Score],
    gap: usize,
    seed: u64,
}

impl Scored<'_> {
    fn summarise(&self, metric: Metric, report: &mut MethodReport) {
        let (gap, (clips, tallies)) = (self.gap, self.by_clip(metric));
        report.means.set(metric, gap, mean(&tallies));
        report.intervals.set(metric, gap, interval(&self.by_take(metric), self.seed));

        let windows = self.scores.iter().filter_map(|score| metric.of(&score.errors).mean());
        let mut windows: Vec<f32> = windows.map(|value| value as f32).collect();
        report.p50.set(metric, gap, quantile(&mut windows, 0.5));
        report.p95.set(metric, gap, quantile(&mut windows, 0.95));

        let mut themes: BTreeMap<&str, Vec<Tally>> = BTreeMap::new();
        for (clip, tally) in clips.into_iter().zip(tallies) {
            themes.entry(theme(clip)).or_default().push(tally);
        }
        for (theme, tallies) in themes {
            report.themes.entry(theme.to_owned()).or_default().set(metric, gap, mean(&tallies));
        }
    }

    fn compare(&self, other: &Self, differences: &mut Table<Difference>) {
        for metric in Metric::ALL {
            let [own, baseline] = [self, other].map(|scored| scored.by_take(metric));
            let difference = mean(&own).zip(mean(&baseline)).map(|(a, b)| Difference {
                mean: a - b,
                interval: paired_interval(&own, &baseline, self.seed),
            });
            differences.set(metric, self.gap, difference);
        }
    }

    fn by_clip(&self, metric: Metric) -> (Vec<&Clip>, Vec<Tally>) {
        let mut tallies = self.scores.iter().map(|score| metric.of(&score.errors));
        let clips = self.windows.chunk_by(|a, b| std::ptr::eq(a.clip, b.clip));
        clips.map(|run| (run[0].clip, tallies.by_ref().take(run.len()).sum::<Tally>())).unzip()
    }

    fn by_take(&self, metric: Metric) -> Vec<Tally> {
        let (clips, tallies) = self.by_clip(metric);
        let takes = Vec::from_iter(clips.iter().map(|clip| take_of(&clip.id)));
        by_take(&tallies, &Vec::from_iter(takes.iter().map(String::as_str)))
    }

    fn along(&self, frames: fn(&Errors) -> &[f64]) -> Option<Vec<f64>> {
        let at = |frame: usize| {
            let values = self.scores.iter().map(|score| frames(&score.errors)[frame]);
            values.map(Tally::one).sum::<Tally>().mean()
        };
        (0..self.gap).map(at).collect()
    }

    fn worst(&self, (window, prediction): &(usize, Prediction)) -> Worst {
        let Window { clip, start, .. } = self.windows[*window];
        let derived = || world_positions(clip.skeleton(), &prediction.poses);
        Worst {
            clip_id: clip.id.clone(),
            start,
            l2p: self.scores[*window].l2p(),
            window: *window,
            positions: prediction.positions.clone().unwrap_or_else(derived),
        }
    }
}

fn mean(tallies: &[Tally]) -> Option<f64> {
    tallies.iter().copied().sum::<Tally>().mean()
}

/// The clip's `theme` label, or else the letters that its file's name starts with.
fn theme(clip: &Clip) -> &str {
    let name = clip.id.rsplit('/').next().unwrap_or_default();
    let letters = name.split(|letter: char| !letter.is_alphabetic()).next();
    let label = clip.labels.get("theme").map(String::as_str);
    label.or(letters).filter(|theme| !theme.is_empty()).unwrap_or("other")
}
