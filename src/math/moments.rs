//! The running mean and standard deviation of each column of a table.

use multiversion::multiversion;
use serde::{Deserialize, Serialize};

/// The result is the same to the bit whenever the same parts are merged in the same order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub(crate) count: u64,
    pub(crate) mean: Vec<f64>,
    /// The sum of squared distances from the mean.
    spread: Vec<f64>,
}

impl Moments {
    /// Of one or more rows of `width` values.
    pub(crate) fn of(rows: &[f32], width: usize) -> Self {
        moments(rows, width)
    }

    /// Chan's pairwise update.
    pub(crate) fn merge(&mut self, new: &Self) {
        if self.count == 0 {
            return self.clone_from(new);
        }
        let share = new.count as f64 / (self.count + new.count) as f64;
        let old_values = self.mean.iter_mut().zip(&mut self.spread);
        for ((mean, spread), (new_mean, new_spread)) in
            old_values.zip(new.mean.iter().zip(&new.spread))
        {
            let step = new_mean - *mean;
            *mean += step * share;
            *spread += new_spread + step * step * share * self.count as f64;
        }
        self.count += new.count;
    }

    /// Population standard deviations.
    pub(crate) fn deviations(&self) -> impl Iterator<Item = f64> {
        self.spread.iter().map(|spread| (spread.max(0.0) / self.count as f64).sqrt())
    }
}

/// Sums distances from the first row, so that a far origin costs no digits.
#[multiversion(targets("x86_64+avx2"))]
fn moments(rows: &[f32], width: usize) -> Moments {
    let first: Vec<f64> = rows[..width].iter().map(|&value| value.into()).collect();
    let (mut sums, mut squares) = (vec![0.0; width], vec![0.0; width]);
    for row in rows.chunks_exact(width) {
        for (((sum, square), first), &value) in
            sums.iter_mut().zip(&mut squares).zip(&first).zip(row)
        {
            let step = f64::from(value) - first;
            *sum += step;
            *square += step * step;
        }
    }
    let count = (rows.len() / width) as f64;
    Moments {
        count: count as u64,
        mean: first.iter().zip(&sums).map(|(first, sum)| first + sum / count).collect(),
        spread: squares.iter().zip(&sums).map(|(square, sum)| square - sum * sum / count).collect(),
    }
}
