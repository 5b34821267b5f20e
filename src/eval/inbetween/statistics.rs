//! The mean and deviation of each world coordinate, by which L2P is scaled.

use nalgebra::Vector3;
use rayon::prelude::*;

use super::{Training, Window};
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

/// Sums over every frame of some training windows.
#[derive(Default)]
pub(super) struct Moments {
    frames: usize,
    /// For each joint, the sum of its positions and that of their squares.
    sums: Vec<[Vector3<f64>; 2]>,
}

impl Moments {
    /// Clip by clip, so that the sums do not depend on how the clips come in batches.
    pub(super) fn add(&mut self, training: Training) {
        let of_clip = |clip: &Clip| Self::of(clip, training.windows_of(clip));
        for clip in training.clips.par_iter().map(of_clip).collect::<Vec<_>>() {
            self.frames += clip.frames;
            self.sums.resize(clip.sums.len(), [Vector3::zeros(); 2]);
            let pairs = self.sums.as_flattened_mut().iter_mut().zip(clip.sums.as_flattened());
            pairs.for_each(|(sum, more)| *sum += more);
        }
    }

    /// `None` if there were no windows.
    pub(super) fn statistics(&self) -> Option<Statistics> {
        let Self { frames, sums } = self;
        let means = |power: usize| {
            sums.iter().flat_map(move |joint| <[f64; 3]>::from(joint[power] / *frames as f64))
        };
        let deviation = means(0).zip(means(1)).map(|(mean, square)| square - mean * mean);
        let deviation = deviation.map(|variance| variance.max(0.0).sqrt());
        (*frames > 0)
            .then(|| Statistics { mean: means(0).collect(), deviation: deviation.collect() })
    }

    fn of<'a>(clip: &Clip, windows: impl Iterator<Item = Window<'a>>) -> Self {
        let (mut frames, mut sums) = (0, vec![[Vector3::zeros(); 2]; clip.skeleton().len()]);
        for window in windows {
            frames += window.length;
            for frame in 0..window.length {
                for ([sum, squares], at) in sums.iter_mut().zip(window.positions_at(frame)) {
                    let at = at.cast::<f64>();
                    *sum += at;
                    *squares += at.component_mul(&at);
                }
            }
        }
        Self { frames, sums }
    }
}
