//! Means, and how far to trust them.
//!
//! Frames and windows of one clip resemble one another, so intervals resample whole clips. So do
//! the mirror images and pieces of one take, which are drawn together.

use std::collections::{HashMap, HashSet};
use std::iter::Sum;
use std::ops::Add;

use rayon::prelude::*;
use serde::Serialize;
use twox_hash::XxHash3_64;

use crate::math::stats::quantile;

/// With fewer clips there are so few distinct resamples that an interval means nothing.
pub(crate) const FEWEST_CLIPS: usize = 5;
/// Leaves 50 resamples beyond each end of the interval.
const RESAMPLES: u64 = 2000;
/// The share of resamples beyond each end of a 95% interval.
const TAIL: f32 = 0.025;

/// A weighted mean that can still be added to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tally {
    pub(crate) sum: f64,
    pub(crate) weight: f64,
}

impl Tally {
    pub(crate) fn one(value: f64) -> Self {
        Self { sum: value, weight: 1.0 }
    }

    pub(crate) fn mean(self) -> Option<f64> {
        (self.weight > 0.0).then(|| self.sum / self.weight)
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, weight: self.weight + other.weight }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), Add::add)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Interval {
    pub(crate) low: f32,
    pub(crate) high: f32,
}

/// The 95% interval of the mean over `clips`. `None` if there are too few.
pub(crate) fn interval(clips: &[Tally], seed: u64) -> Option<Interval> {
    bootstrap(clips.len(), seed, |drawn| mean_of(clips, drawn))
}

/// The 95% interval of `a`'s mean less `b`'s. Both list the same clips, which are drawn together.
pub(crate) fn paired_interval(a: &[Tally], b: &[Tally], seed: u64) -> Option<Interval> {
    debug_assert_eq!(a.len(), b.len());
    bootstrap(a.len(), seed, |drawn| Some(mean_of(a, drawn)? - mean_of(b, drawn)?))
}

fn mean_of(clips: &[Tally], drawn: &[usize]) -> Option<f64> {
    drawn.iter().map(|&clip| clips[clip]).sum::<Tally>().mean()
}

/// The 95% interval of each column's mean, all from the same draws. There is a row for each clip,
/// with NaN for what it lacks. `takes` has each row's take, and whole takes are drawn.
pub(crate) fn intervals(rows: &[Vec<f32>], takes: &[&str], seed: u64) -> Vec<Option<Interval>> {
    let (takes, take_count) = numbered(takes);
    let columns = rows.first().map_or(0, Vec::len);
    if take_count < FEWEST_CLIPS {
        return vec![None; columns];
    }
    let resample = |index: u64| {
        // Counting the draws first lets the rows be read once each, and in order.
        let mut counts = vec![0_u32; take_count];
        draws(take_count, index, seed).for_each(|take| counts[take] += 1);
        let counts = takes.iter().map(|&take| counts[take]);
        let (mut sums, mut weights) = (vec![0.0; columns], vec![0.0; columns]);
        for (row, count) in rows.iter().zip(counts).filter(|(_, count)| *count > 0) {
            let count = f64::from(count);
            for ((sum, weight), &value) in sums.iter_mut().zip(&mut weights).zip(row) {
                *sum += if value.is_nan() { 0.0 } else { count * f64::from(value) };
                *weight += if value.is_nan() { 0.0 } else { count };
            }
        }
        Vec::from_iter(sums.into_iter().zip(weights).map(|(sum, weight)| Tally { sum, weight }))
    };
    let resamples: Vec<_> = (0..RESAMPLES).into_par_iter().map(resample).collect();
    let of = |column: usize| {
        let mut seen = HashSet::new();
        let scored = rows.iter().zip(&takes).filter(|(row, _)| !row[column].is_nan());
        scored.filter(|(_, take)| seen.insert(**take)).nth(FEWEST_CLIPS - 1)?;
        middle(resamples.iter().filter_map(|tallies| tallies[column].mean()))
    };
    (0..columns).map(of).collect()
}

/// The sum of the tallies of each take, in the order that the takes first come.
pub(crate) fn by_take(clips: &[Tally], takes: &[&str]) -> Vec<Tally> {
    let (takes, count) = numbered(takes);
    let mut sums = vec![Tally::default(); count];
    clips.iter().zip(takes).for_each(|(&clip, take)| sums[take] = sums[take] + clip);
    sums
}

/// A number for each of `names`, counting distinct ones as they come, and how many those are.
fn numbered(names: &[&str]) -> (Vec<usize>, usize) {
    let mut known = HashMap::new();
    let number = |name| {
        let next = known.len();
        *known.entry(name).or_insert(next)
    };
    (names.iter().map(number).collect(), known.len())
}

/// The percentile bootstrap.
fn bootstrap(
    clips: usize,
    seed: u64,
    statistic: impl Fn(&[usize]) -> Option<f64>,
) -> Option<Interval> {
    if clips < FEWEST_CLIPS {
        return None;
    }
    let resample = |index| statistic(&Vec::from_iter(draws(clips, index, seed)));
    middle((0..RESAMPLES).filter_map(resample))
}

/// The clips of one resample. A draw is a hash of its place, so it is the same everywhere.
fn draws(clips: usize, resample: u64, seed: u64) -> impl Iterator<Item = usize> {
    let count = clips as u64;
    let draw = move |place: u64| {
        (XxHash3_64::oneshot_with_seed(seed, &place.to_le_bytes()) % count) as usize
    };
    (resample * count..(resample + 1) * count).map(draw)
}

fn middle(resampled: impl Iterator<Item = f64>) -> Option<Interval> {
    let mut values = Vec::from_iter(resampled.map(|value| value as f32));
    Some(Interval { low: quantile(&mut values, TAIL)?, high: quantile(&mut values, 1.0 - TAIL)? })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ramp(clips: usize, from: f64) -> Vec<Tally> {
        (0..clips).map(|clip| Tally::one(from + clip as f64)).collect()
    }

    #[test]
    fn many_clips_give_the_normal_interval() {
        let Interval { low, high } = interval(&ramp(100, 0.0), 0).unwrap();
        let reach = 1.96 * (9999.0f32 / 12.0).sqrt() / 10.0;
        assert!((low - (49.5 - reach)).abs() < 0.5, "{low}");
        assert!((high - (49.5 + reach)).abs() < 0.5, "{high}");
    }

    #[test]
    fn columns_together_give_what_each_gives_alone() {
        let sparse =
            |clip: u8, every: u8| if clip.is_multiple_of(every) { clip.into() } else { f32::NAN };
        let rows = Vec::from_iter((0..20).map(|clip| [1, 2, 5].map(|n| sparse(clip, n)).to_vec()));
        let alone = |column: usize| {
            let tally =
                |at: f32| if at.is_nan() { Tally::default() } else { Tally::one(at.into()) };
            interval(&Vec::from_iter(rows.iter().map(|row| tally(row[column]))), 7)
        };
        let takes = Vec::from_iter((0..20).map(|take| take.to_string()));
        let takes = Vec::from_iter(takes.iter().map(String::as_str));
        assert_eq!(intervals(&rows, &takes, 7), [alone(0), alone(1), None]);
    }

    #[test]
    fn copies_of_a_take_do_not_narrow_an_interval() {
        let takes = ["a", "b", "c", "d", "e", "f"];
        let rows = Vec::from_iter((0..6_u8).map(|take| vec![f32::from(take)]));
        let copies = Vec::from_iter(rows.iter().cycle().take(24).cloned());
        assert_eq!(intervals(&copies, &takes.repeat(4), 0), intervals(&rows, &takes, 0));
        assert_eq!(intervals(&copies, &takes[..4].repeat(6), 0), [None]);
        let tallies = by_take(&ramp(6, 0.0).repeat(4), &takes.repeat(4));
        assert_eq!(interval(&tallies, 0), interval(&ramp(6, 0.0), 0));
    }

    #[test]
    fn pairing_cancels_what_the_clips_share() {
        let Interval { low, high } = paired_interval(&ramp(9, 0.5), &ramp(9, 0.0), 0).unwrap();
        assert!((low - 0.5).abs() < 1e-6 && (high - 0.5).abs() < 1e-6);
    }

    #[test]
    fn the_seed_decides_and_few_clips_give_none() {
        assert_eq!(interval(&ramp(50, 0.0), 1), interval(&ramp(50, 0.0), 1));
        assert_ne!(interval(&ramp(50, 0.0), 1), interval(&ramp(50, 0.0), 2));
        assert_eq!(interval(&ramp(FEWEST_CLIPS - 1, 0.0), 1), None);
    }
}
