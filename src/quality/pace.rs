//! How much and how fast a body moves about its hips, which the relative measures allow for.

use super::paths::Paths;
use crate::math::Vec3;
use crate::math::lanes::{Lanes, Lanes3, vectorised};
use crate::math::stats::median;
use crate::motion::Clip;

/// Seconds over which a speed is taken: long enough that jitter adds little.
const STEP_S: f32 = 0.1;

/// L/s. The median over frames of the root mean square speed of `paths` relative to the hips.
///
/// Travel is left out, so that a glide does not excuse itself.
pub(super) fn pace(clip: &Clip, paths: &Paths) -> f32 {
    let step = clip.frames_in(STEP_S).max(1);
    let hips: Vec<Vec3> = clip.path(clip.body.hips).collect();
    let mut squares = vec![0.0; clip.frames().saturating_sub(step)];
    vectorised(
        #[inline(always)]
        || {
            for group in &paths.groups {
                for (frame, square) in squares.iter_mut().enumerate() {
                    let travel = Lanes3::splat(hips[frame + step] - hips[frame]);
                    *square += group
                        .sum((group.at[frame + step] - group.at[frame] - travel).norm_squared());
                }
            }
        },
    );
    let usual = median(&mut squares).map(|sum| sum / paths.count as f32);
    usual.unwrap_or_default().sqrt() * (clip.fps() / step as f64) as f32 / clip.body.leg_length
}

/// L. The farthest that any of `paths` comes from its first place, relative to the hips.
pub(super) fn range(clip: &Clip, paths: &Paths) -> f32 {
    let hips: Vec<Vec3> = clip.path(clip.body.hips).collect();
    let mut most = Lanes::default();
    vectorised(
        #[inline(always)]
        || {
            for group in &paths.groups {
                let first = group.at[0] - Lanes3::splat(hips[0]);
                for (&at, &hips) in group.at.iter().zip(&hips) {
                    most = (at - Lanes3::splat(hips) - first).norm_squared().max(most);
                }
            }
        },
    );
    most.largest().sqrt() / clip.body.leg_length
}
