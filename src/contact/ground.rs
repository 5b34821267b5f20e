//! The moving ground of a clip that walks or runs in place.

use super::track::map_velocities;
use crate::math::Vec3;
use crate::math::stats::{median, quantile};
use crate::motion::Clip;

/// L. Hips that stray farther than this from where they began are off any treadmill.
const TREADMILL_REACH: f32 = 1.5;
/// The share of frames in which the lowest point is surely down, even in a sprint.
const SURELY_DOWN: f32 = 0.1;
/// L above that level within which the lowest point counts as standing.
const STANDING_HEIGHT: f32 = 0.03;
/// L/s. Slower ground is drift, and leaves a standing foot still enough as it is.
const SLOWEST_GROUND: f32 = 0.2;
/// The share of the ground's speed by which a standing foot may differ from it, or the hips travel.
const STEADINESS: f32 = 0.35;
/// Seconds. Less than a step says nothing of the ground.
const SHORTEST_CLIP_S: f32 = 0.3;

/// Metres a second: the steady velocity of the standing foot under hips that go nowhere, or zero.
pub(super) fn ground_velocity(clip: &Clip, paths: &[Vec<Vec3>]) -> Vec3 {
    moving_ground(clip, paths).unwrap_or_default()
}

fn moving_ground(clip: &Clip, paths: &[Vec<Vec3>]) -> Option<Vec3> {
    let leg = clip.body.leg_length;
    let duration_s = ((clip.frames() - 1) as f64 / clip.fps()) as f32;
    let start = clip.positions_at(0)[clip.body.hips];
    let mut travel = clip.path(clip.body.hips).map(|at| (at - start).xz().norm());
    if duration_s < SHORTEST_CLIP_S || travel.clone().any(|far| far > TREADMILL_REACH * leg) {
        return None;
    }
    let hips_speed = travel.by_ref().last()? / duration_s;

    let standing = standing_velocities(clip, paths)?;
    let middle = |axis: usize| median(&mut standing.iter().map(|v| v[axis]).collect::<Vec<_>>());
    let ground = Vec3::new(middle(0)?, 0.0, middle(2)?);
    let tolerance = STEADINESS * ground.norm();
    let agreeing = standing.iter().filter(|&v| (v - ground).xz().norm() < tolerance).count();
    let is_steady = 2 * agreeing > standing.len();
    (ground.norm() > SLOWEST_GROUND * leg && hips_speed < tolerance && is_steady).then_some(ground)
}

/// The velocity of the lowest point, in those frames in which it is down.
fn standing_velocities(clip: &Clip, paths: &[Vec<Vec3>]) -> Option<Vec<Vec3>> {
    let mut lowest = vec![(f32::INFINITY, Vec3::zeros()); clip.frames()];
    for path in paths {
        let velocities = map_velocities(clip, path, |velocity| velocity);
        for ((lowest, at), velocity) in lowest.iter_mut().zip(path).zip(velocities) {
            if at.y < lowest.0 {
                *lowest = (at.y, velocity);
            }
        }
    }
    let mut heights: Vec<f32> = lowest.iter().map(|&(height, _)| height).collect();
    let top = quantile(&mut heights, SURELY_DOWN)? + STANDING_HEIGHT * clip.body.leg_length;
    Some(lowest.iter().filter(|(height, _)| *height <= top).map(|&(_, v)| v).collect())
}
