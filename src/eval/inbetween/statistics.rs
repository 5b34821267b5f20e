//! The mean and deviation of each world coordinate, by which L2P is scaled.

use nalgebra::Vector3;
use rayon::prelude::*;

use super::{Training, Window};
use crate::motion::Clip;

/// Leg lengths. A coordinate that varies less does so by rounding, as a dummy root's height does.
const LEAST_DEVIATION: f64 = 1e-5;

/// Metres, three values for each joint.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Statistics {
    pub(crate) mean: Vec<f64>,
    pub(crate) deviation: Vec<f64>,
}

impl Statistics {
    /// Over every frame of every training window. `None` if there are no windows.
    pub(super) fn of(training: &Training) -> Option<Self> {
        let of_clip = |clip: &Clip| Moments::of(clip, training.windows_of(clip));
        let clips: Vec<Moments> = training.clips.par_iter().map(of_clip).collect();
        let Moments { frames, sums } = clips.into_iter().reduce(Moments::plus)?;
        let means = |power: usize| {
            sums.iter().flat_map(move |joint| <[f64; 3]>::from(joint[power] / frames as f64))
        };
        let deviation = means(0).zip(means(1)).map(|(mean, square)| square - mean * mean);
        let deviation = deviation.map(|variance| variance.max(0.0).sqrt());
        (frames > 0).then(|| Self { mean: means(0).collect(), deviation: deviation.collect() })
    }

    /// What each coordinate's error is multiplied by: 0 for one that never varies.
    pub(super) fn weights(&self, leg_length: f32) -> Vec<f64> {
        let least = LEAST_DEVIATION * f64::from(leg_length);
        self.deviation.iter().map(|&by| if by > least { 1.0 / by } else { 0.0 }).collect()
    }
}

struct Moments {
    frames: usize,
    /// For each joint, the sum of its positions and that of their squares.
    sums: Vec<[Vector3<f64>; 2]>,
}

impl Moments {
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

    fn plus(mut self, other: Self) -> Self {
        self.frames += other.frames;
        let pairs = self.sums.as_flattened_mut().iter_mut().zip(other.sums.as_flattened());
        pairs.for_each(|(sum, more)| *sum += more);
        self
    }
}
