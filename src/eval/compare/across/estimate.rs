//! Means over clips, with their counts and intervals.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::Score;
use crate::eval::summary::Interval;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Estimate {
    #[serde(skip)]
    pub(crate) name: String,
    /// `None` if no clip has the score.
    pub(crate) mean: Option<f64>,
    /// Those in the mean.
    pub(crate) clips: usize,
    /// The reference clips that are long enough to be in it.
    pub(crate) of: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) interval: Option<Interval>,
}

pub(crate) struct Estimates(pub(crate) BTreeMap<Score, Estimate>);

impl Serialize for Estimates {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.values().map(|estimate| (&estimate.name, estimate)))
    }
}
