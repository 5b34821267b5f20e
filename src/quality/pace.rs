//! How much and how fast a body moves about its hips, which the relative measures allow for.

use crate::math::Vec3;
use crate::math::stats::median;
use crate::motion::Clip;

/// Seconds over which a speed is taken: long enough that jitter adds little.
const STEP_S: f32 = 0.1;

/// L/s. The median over frames of the root mean square speed of `paths` relative to the hips.
///
/// Travel is left out, so that a glide does not excuse itself.
pub(super) fn pace(clip: &Clip, paths: &[Vec<Vec3>]) -> f32 {
    let step = clip.frames_in(STEP_S).max(1);
    let hips: Vec<Vec3> = clip.path(clip.body.hips).collect();
    let square = |frame: usize| {
        let travel = hips[frame] - hips[frame - step];
        let moves = paths.iter().map(|at| (at[frame] - at[frame - step] - travel).norm_squared());
        moves.sum::<f32>() / paths.len() as f32
    };
    let usual = median(&mut (step..clip.frames()).map(square).collect::<Vec<_>>());
    usual.unwrap_or_default().sqrt() * (clip.fps() / step as f64) as f32 / clip.body.leg_length
}

/// L. The farthest that any of `paths` comes from its first place, relative to the hips.
pub(super) fn range(clip: &Clip, paths: &[Vec<Vec3>]) -> f32 {
    let hips: Vec<Vec3> = clip.path(clip.body.hips).collect();
    let distances = paths.iter().flat_map(|path| {
        let first = path[0] - hips[0];
        path.iter().zip(&hips).map(move |(at, hips)| (at - hips - first).norm())
    });
    distances.fold(0.0, f32::max) / clip.body.leg_length
}
