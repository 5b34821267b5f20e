//! The running mean and standard deviation of each column of a table.

use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::Quat;

/// Rows that are added to each sum before it goes back to memory.
const ROWS_AT_ONCE: usize = 4;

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

    /// Of rows of `joints` rotations, each as `w x y z`.
    pub(crate) fn of_rotations(rows: &[Quat], joints: usize) -> Self {
        let mut moments = moments(bytemuck::cast_slice(rows), 4 * joints);
        let rotations = moments.mean.chunks_mut(4).chain(moments.spread.chunks_mut(4));
        rotations.for_each(|xyzw| xyzw.rotate_right(1));
        moments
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
#[multiversion(targets("x86_64+avx+avx2"))]
fn moments(rows: &[f32], width: usize) -> Moments {
    let first: Vec<f64> = rows[..width].iter().map(|&value| value.into()).collect();
    let (mut sums, mut squares) = (vec![0.0; width], vec![0.0; width]);
    let blocks = rows.chunks_exact(ROWS_AT_ONCE * width);
    let rest = blocks.remainder();
    for block in blocks {
        add_rows::<ROWS_AT_ONCE>(block, &first, &mut sums, &mut squares);
    }
    for row in rest.chunks_exact(width) {
        add_rows::<1>(row, &first, &mut sums, &mut squares);
    }
    let count = (rows.len() / width) as f64;
    Moments {
        count: count as u64,
        mean: first.iter().zip(&sums).map(|(first, sum)| first + sum / count).collect(),
        spread: squares.iter().zip(&sums).map(|(square, sum)| square - sum * sum / count).collect(),
    }
}

#[inline(always)]
fn add_rows<const N: usize>(rows: &[f32], first: &[f64], sums: &mut [f64], squares: &mut [f64]) {
    let width = first.len();
    let rows: [&[f32]; N] = std::array::from_fn(|row| &rows[row * width..][..width]);
    let (sums, squares) = (&mut sums[..width], &mut squares[..width]);
    for column in 0..width {
        let (mut sum, mut square) = (sums[column], squares[column]);
        for row in rows {
            let step = f64::from(row[column]) - first[column];
            sum += step;
            square += step * step;
        }
        (sums[column], squares[column]) = (sum, square);
    }
}
