//! The mean and deviation of each world coordinate, by which L2P is scaled.

use rayon::prelude::*;

use super::Training;
use crate::math::Moments;
use crate::motion::Clip;

/// Leg lengths. A coordinate that varies less does so by rounding, as a dummy root's height does.
const LEAST_DEVIATION: f64 = 1e-5;
const SAME_DEVIATION: f64 = 1e-3;

/// Metres, three values for each joint.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Statistics {
    pub(crate) mean: Vec<f64>,
    pub(crate) deviation: Vec<f64>,
}

impl Statistics {
    /// `None` if there were no windows.
    pub(super) fn of(moments: &Moments) -> Option<Self> {
        (moments.count > 0)
            .then(|| Self { mean: moments.mean.clone(), deviation: moments.deviations().collect() })
    }

    /// Whether the deviations differ from `other`'s only by the rounding of float32 sums.
    pub(super) fn agree_with(&self, other: &Self) -> bool {
        let mut pairs = self.deviation.iter().zip(&other.deviation);
        pairs.all(|(own, other)| (own - other).abs() <= SAME_DEVIATION * own)
    }

    /// What each coordinate's error is multiplied by: 0 for one that never varies.
    pub(super) fn weights(&self, leg_length: f32) -> Vec<f64> {
        let least = LEAST_DEVIATION * f64::from(leg_length);
        self.deviation.iter().map(|&by| if by > least { 1.0 / by } else { 0.0 }).collect()
    }
}

/// Adds every frame of the training windows, clip by clip, so that the result does not depend on
/// how the clips are batched.
pub(super) fn accumulate(moments: &mut Moments, training: Training) {
    let of_clip = |clip: &Clip| {
        let mut moments = Moments::default();
        for window in training.windows_of(clip) {
            let mut points = Vec::with_capacity(window.length * clip.skeleton().len());
            (0..window.length).for_each(|frame| points.extend(window.positions_at(frame)));
            moments.merge(&Moments::of(bytemuck::cast_slice(&points), 3 * clip.skeleton().len()));
        }
        moments
    };
    let clips: Vec<Moments> = training.clips.par_iter().map(of_clip).collect();
    clips.iter().for_each(|clip| moments.merge(clip));
}
