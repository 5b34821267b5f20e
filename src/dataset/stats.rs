//! The mean and deviation of each float column.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::{Code, Error, Result};
use crate::math::Moments;

/// Dividing by a smaller deviation would only magnify float32 rounding, so 1 is stored instead.
const LEAST_DEVIATION: f64 = 1e-5;

/// By column name. Sums are exact to the bit if parts are merged in the same order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stats(BTreeMap<String, Moments>);

impl Stats {
    /// As every stored float is counted here, this is also the last guard against storing one that
    /// is not finite.
    pub(super) fn add(&mut self, column: &str, moments: &Moments) -> Result<()> {
        if !moments.mean.iter().all(|mean| mean.is_finite()) {
            let message = format!("`{column}` is too large for float32; check the file's unit");
            return Err(Error::new(Code::ClipOutOfRange, message));
        }
        self.merge_column(column, moments);
        Ok(())
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(column, moments)| self.merge_column(column, moments));
    }

    fn merge_column(&mut self, column: &str, new: &Moments) {
        self.0.entry(column.to_owned()).or_default().merge(new);
    }

    /// One skeleton's entry in `stats.json`.
    pub(crate) fn to_json(&self) -> Value {
        let entry = |moments: &Moments| {
            let std: Vec<f64> = moments
                .deviations()
                .map(|std| if std < LEAST_DEVIATION { 1.0 } else { std })
                .collect();
            json!({ "frames": moments.count, "mean": moments.mean, "std": std })
        };
        self.0.iter().map(|(column, moments)| (column.clone(), entry(moments))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_merge_to_the_statistics_of_the_whole() {
        let (mut stats, mut rest) = (Stats::default(), Stats::default());
        stats.add("x", &Moments::of(&[2.0, 1e6, 4.0, 1e6, 4.0, 1e6], 2)).unwrap();
        rest.add("x", &Moments::of(&[4.0, 1e6, 5.0, 1e6], 2)).unwrap();
        rest.add("x", &Moments::of(&[5.0, 1e6, 7.0, 1e6, 9.0, 1e6], 2)).unwrap();
        stats.merge(&rest);
        let json = stats.to_json();
        assert_eq!((&json["x"]["frames"], &json["x"]["std"][1]), (&json!(8), &json!(1.0)));
        assert!((json["x"]["mean"][0].as_f64().unwrap() - 5.0).abs() < 1e-12);
        assert!((json["x"]["std"][0].as_f64().unwrap() - 2.0).abs() < 1e-12);
    }

    #[test]
    fn a_value_that_is_not_finite_is_refused() {
        let error = Stats::default().add("x", &Moments::of(&[1.0, f32::INFINITY], 1)).unwrap_err();
        assert_eq!(error.code(), "clip.out_of_range");
    }
}
