//! How long the steps of a run took, in a form that tasks can record apart and add up later.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

/// Significant bits of a histogram bin, so that its midpoint is within 1/32 of every time in it.
const BIN_BITS: u32 = 5;

/// Reading, each stage in the recipe's order, and encoding.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Times {
    steps: Vec<StepHistogram>,
    peak_bytes: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct StepHistogram {
    total_ns: u64,
    max_ns: u64,
    /// Counts, by the middle of the bin in nanoseconds.
    bins: BTreeMap<u64, u64>,
}

/// [`Times`] as users see them.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Timings {
    pub(crate) times: Vec<StepTime>,
    /// Of the largest process that took part. Only Linux tells it.
    pub(crate) peak_memory_bytes: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct StepTime {
    pub(crate) step: &'static str,
    /// Files for reading, and clips for the rest.
    pub(crate) count: u64,
    pub(crate) total_s: f64,
    pub(crate) p50_s: f64,
    pub(crate) p90_s: f64,
    pub(crate) p99_s: f64,
    pub(crate) max_s: f64,
}

impl Times {
    pub(crate) fn time<T>(&mut self, step: usize, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.add(step, started.elapsed());
        result
    }

    fn add(&mut self, step: usize, time: Duration) {
        let (step, ns) = (self.step(step), time.as_nanos() as u64);
        let width = 1 << (u64::BITS - ns.leading_zeros()).saturating_sub(BIN_BITS);
        *step.bins.entry(ns / width * width + width / 2).or_default() += 1;
        step.total_ns += ns;
        step.max_ns = step.max_ns.max(ns);
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.peak_bytes = self.peak_bytes.max(other.peak_bytes);
        for (index, other) in other.steps.iter().enumerate() {
            let step = self.step(index);
            step.total_ns = step.total_ns.saturating_add(other.total_ns);
            step.max_ns = step.max_ns.max(other.max_ns);
            other.bins.iter().for_each(|(&bin, count)| *step.bins.entry(bin).or_default() += count);
        }
    }

    /// Records this process's peak memory so far.
    pub(crate) fn note_memory(&mut self) {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let field = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        let kibibytes = field.and_then(|field| field.trim().parse::<u64>().ok());
        self.peak_bytes = self.peak_bytes.max(kibibytes.map(|kibibytes| kibibytes << 10));
    }

    /// Steps that nothing reached are left out.
    pub(crate) fn timings(&self, names: impl Iterator<Item = &'static str>) -> Timings {
        let times = names.zip(&self.steps).filter_map(|(name, step)| step.summary(name));
        Timings { times: times.collect(), peak_memory_bytes: self.peak_bytes }
    }

    fn step(&mut self, index: usize) -> &mut StepHistogram {
        self.steps.resize_with(self.steps.len().max(index + 1), StepHistogram::default);
        &mut self.steps[index]
    }
}

impl StepHistogram {
    fn summary(&self, step: &'static str) -> Option<StepTime> {
        let (count, seconds) = (self.bins.values().sum::<u64>(), |ns: u64| ns as f64 / 1e9);
        let percentile = |percent: u64| {
            let (rank, mut seen) = ((count * percent).div_ceil(100), 0);
            let (&middle, _) = self.bins.iter().find(|&(_, count)| {
                seen += count;
                seen >= rank
            })?;
            Some(seconds(if rank == count { self.max_ns } else { middle.min(self.max_ns) }))
        };
        Some(StepTime {
            step,
            count,
            total_s: seconds(self.total_ns),
            p50_s: percentile(50)?,
            p90_s: percentile(90)?,
            p99_s: percentile(99)?,
            max_s: seconds(self.max_ns),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_times_give_the_percentiles_of_all() {
        let mut parts = [Times::default(), Times::default()];
        (1..=1000).for_each(|ms| parts[usize::from(ms > 300)].add(1, Duration::from_millis(ms)));
        let [mut all, rest] = parts;
        all.merge(&serde_json::from_value(serde_json::json!(rest)).unwrap());
        let [time] = &all.timings(["read", "clean"].into_iter()).times[..] else { panic!() };
        assert_eq!((time.step, time.count, time.total_s, time.max_s), ("clean", 1000, 500.5, 1.0));
        for (found, exact) in [(time.p50_s, 0.5), (time.p90_s, 0.9), (time.p99_s, 0.99)] {
            assert!((found / exact - 1.0).abs() <= 1.0 / 32.0, "{found} for {exact}");
        }
    }
}
