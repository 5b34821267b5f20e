//! Each measure against time, averaged over clips as they come.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::eval::compare::{Curve, Measure};
use crate::eval::summary::Tally;

/// Over two hours at 120 fps. It bounds what one clip with a freakish rate can cost.
const MOST_STEPS: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct CurveSums {
    /// That of the first clip.
    fps: Option<f64>,
    sums: BTreeMap<Measure, Vec<Tally>>,
}

#[derive(Serialize)]
pub(crate) struct MeanCurve {
    pub(crate) fps: f64,
    pub(crate) mean: Vec<f32>,
    /// How many are in each mean.
    pub(crate) clips: Vec<usize>,
}

impl CurveSums {
    /// A clip of another rate gives its nearest frames.
    pub(crate) fn add(&mut self, curves: &[Curve], fps: f64) {
        let frames_per_step = fps / *self.fps.get_or_insert(fps);
        for Curve { measure, values } in curves {
            let sums = self.sums.entry(*measure).or_default();
            let at = |step: usize| values.get((step as f64 * frames_per_step).round() as usize);
            for (step, &value) in (0..MOST_STEPS).map_while(at).enumerate() {
                if step == sums.len() {
                    sums.push(Tally::default());
                }
                sums[step] = sums[step] + Tally::one(value.into());
            }
        }
    }

    pub(super) fn means(&self) -> BTreeMap<Measure, MeanCurve> {
        let curve = |sums: &[Tally]| MeanCurve {
            fps: self.fps.unwrap_or_default(),
            mean: sums.iter().map(|sum| (sum.sum / sum.weight) as f32).collect(),
            clips: sums.iter().map(|sum| sum.weight as usize).collect(),
        };
        self.sums.iter().map(|(measure, sums)| (*measure, curve(sums))).collect()
    }
}
