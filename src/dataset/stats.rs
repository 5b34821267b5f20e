//! The mean and deviation of each float column.

use std::collections::BTreeMap;

use multiversion::multiversion;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::{Code, Error, Result};

/// Dividing by a smaller deviation would only magnify float32 rounding, so 1 is stored instead.
const LEAST_DEVIATION: f64 = 1e-5;

/// By column name. Sums are exact to the bit if parts are merged in the same order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stats(BTreeMap<String, Moments>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Moments {
    count: u64,
    mean: Vec<f64>,
    /// The sum of squared distances from the mean.
    spread: Vec<f64>,
}

impl Stats {
    /// Takes one row of `width` values or more. As every stored float passes here, this is also
    /// the last guard against storing one that is not finite.
    pub(super) fn add(&mut self, column: &str, rows: &[f32], width: usize) -> Result<()> {
        let moments = moments(rows, width);
        if !moments.mean.iter().all(|mean| mean.is_finite()) {
            let message = format!("`{column}` is too large for float32; check the file's unit");
            return Err(Error::new(Code::ClipOutOfRange, message));
        }
        self.merge_column(column, &moments);
        Ok(())
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(column, moments)| self.merge_column(column, moments));
    }

    /// Chan's pairwise update.
    fn merge_column(&mut self, column: &str, new: &Moments) {
        let Some(old) = self.0.get_mut(column) else {
            self.0.insert(column.to_owned(), new.clone());
            return;
        };
        let share = new.count as f64 / (old.count + new.count) as f64;
        let (old_values, new_values) =
            (old.mean.iter_mut().zip(&mut old.spread), new.mean.iter().zip(&new.spread));
        for ((mean, spread), (new_mean, new_spread)) in old_values.zip(new_values) {
            let step = new_mean - *mean;
            *mean += step * share;
            *spread += new_spread + step * step * share * old.count as f64;
        }
        old.count += new.count;
    }

    /// One skeleton's entry in `stats.json`.
    pub(crate) fn to_json(&self) -> Value {
        let entry = |Moments { count, mean, spread }: &Moments| {
            let deviations = spread.iter().map(|spread| (spread.max(0.0) / *count as f64).sqrt());
            let std: Vec<f64> =
                deviations.map(|std| if std < LEAST_DEVIATION { 1.0 } else { std }).collect();
            json!({ "frames": count, "mean": mean, "std": std })
        };
        self.0.iter().map(|(column, moments)| (column.clone(), entry(moments))).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_merge_to_the_statistics_of_the_whole() {
        let (mut stats, mut rest) = (Stats::default(), Stats::default());
        stats.add("x", &[2.0, 1e6, 4.0, 1e6, 4.0, 1e6], 2).unwrap();
        rest.add("x", &[4.0, 1e6, 5.0, 1e6], 2).unwrap();
        rest.add("x", &[5.0, 1e6, 7.0, 1e6, 9.0, 1e6], 2).unwrap();
        stats.merge(&rest);
        let json = stats.to_json();
        assert_eq!((&json["x"]["frames"], &json["x"]["std"][1]), (&json!(8), &json!(1.0)));
        assert!((json["x"]["mean"][0].as_f64().unwrap() - 5.0).abs() < 1e-12);
        assert!((json["x"]["std"][0].as_f64().unwrap() - 2.0).abs() < 1e-12);
    }

    #[test]
    fn a_value_that_is_not_finite_is_refused() {
        let error = Stats::default().add("x", &[1.0, f32::INFINITY], 1).unwrap_err();
        assert_eq!(error.code(), "clip.out_of_range");
    }
}
