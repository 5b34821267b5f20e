//! A clip's noise level, told from fast motion by the sign of an autocorrelation.
//!
//! Successive third differences of a path agree in direction for any motion below a quarter of the
//! sampling rate. For white noise they oppose each other. A blow does too, but only in a few frames,
//! which a quantile over time ignores.

use super::body::landmark_paths;
use super::pace::pace;
use super::paths::Paths;
use crate::math::Vec3;
use crate::math::filter::LowPass;
use crate::math::lanes::{Lanes3, vectorised};
use crate::math::stats::{mean, quantile};
use crate::motion::Clip;

/// Seconds between the samples of a difference, so that every rate is judged on the same band.
const STEP_S: f32 = 1.0 / 30.0;
/// Seconds. A shorter clip can be all blow, so no noise is found in it.
const MIN_LENGTH_S: f32 = 1.0;
/// Minus the lag-1 autocovariance of the third differences of white noise with variance 1.
const WHITE_COVARIANCE: f32 = 15.0;
/// Noise is what three quarters of the frames show.
const SUSTAINED: f32 = 0.25;
/// L. The noise that good optical capture stays under.
const CLEAN: f32 = 0.0015;
/// Seconds: the L added to that for each L/s of pace, since impacts ring.
const CLEAN_PER_PACE_S: f32 = 0.0005;
/// Hz. The cut-offs that are tried. Under the lowest, a walk would lose its steps.
const CUTOFFS_HZ: [f64; 8] = [10.0, 8.0, 7.0, 6.0, 5.0, 4.0, 3.5, 3.0];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Noise {
    /// Metres: the root mean square distance of a joint from its true place.
    pub(crate) size: f32,
    /// The sustained noise over what clean capture of this size and pace has at most.
    pub(super) ratio: f32,
}

impl Noise {
    pub(super) fn of(clip: &Clip, paths: &Paths, pace: f32) -> Self {
        if clip.frames() < clip.frames_in(MIN_LENGTH_S) {
            return Self::default();
        }
        let step = clip.frames_in(STEP_S).max(1);
        let mut variances = vec![0.0; clip.frames().saturating_sub(4 * step)];
        vectorised(
            #[inline(always)]
            || {
                for group in &paths.groups {
                    for (frame, variance) in variances.iter_mut().enumerate() {
                        let now = third_difference(&group.at[frame..], step);
                        *variance -=
                            group.sum(now.dot(third_difference(&group.at[frame + step..], step)));
                    }
                }
            },
        );
        let mut size_at = |share| {
            let sum = quantile(&mut variances, share).unwrap_or_default().max(0.0);
            (sum / (WHITE_COVARIANCE * paths.count as f32)).sqrt()
        };
        let allowed = (CLEAN + CLEAN_PER_PACE_S * pace) * clip.body.leg_length;
        Self { size: size_at(0.5), ratio: size_at(SUSTAINED) / allowed }
    }
}

#[inline(always)]
fn third_difference(at: &[Lanes3], step: usize) -> Lanes3 {
    (at[3 * step] - at[0]) - (at[2 * step] - at[step]) * 3.0
}

/// The clip's noise, and the cut-off in Hz that removes it. `None` for a clean clip.
///
/// The cut-off is the one with the least expected error, by Stein's unbiased risk estimate.
pub(crate) fn noise_and_cutoff(clip: &Clip) -> Option<(Noise, f64)> {
    let paths = landmark_paths(clip);
    let noise = Some(Noise::of(clip, &paths, pace(clip, &paths))).filter(|own| own.ratio > 1.0)?;
    let risk = |hz: f64| {
        let filter = LowPass::new(hz, clip.fps())?;
        let square = mean(paths.roughness(&filter).into_iter())? / paths.count as f32;
        // The filter's mean gain over the band in which the noise was measured.
        let mut impulse = vec![Vec3::zeros(); clip.frames()];
        impulse[clip.frames() / 2] = Vec3::x();
        filter.smooth_vectors(&mut impulse, 1);
        let gain = impulse[clip.frames() / 2].x * clip.frames_in(STEP_S).max(1) as f32;
        Some((square + 2.0 * gain * noise.size * noise.size, hz))
    };
    let (_, hz) = CUTOFFS_HZ.into_iter().filter_map(risk).min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some((noise, hz))
}
