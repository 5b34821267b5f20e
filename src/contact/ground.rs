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
/// The share of a standing foot's speeds that [`Ground::slack`] covers.
const SLACK_COVERS: f32 = 0.75;

/// In metres a second. All zero unless the clip is in place.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ground {
    pub(super) velocity: Vec3,
    /// How much faster or slower a standing foot may go: keyed by hand, no two steps match.
    slack: f32,
}

impl Ground {
    /// Takes the steady velocity of the standing foot, if the hips go nowhere.
    pub(super) fn under(clip: &Clip, paths: &[Vec<Vec3>]) -> Self {
        moving_ground(clip, paths).unwrap_or_default()
    }

    /// The speed over this ground in each frame of a path.
    pub(super) fn speeds(&self, clip: &Clip, path: &[Vec3]) -> Vec<f32> {
        let Some(along) = self.velocity.try_normalize(0.0) else {
            return map_velocities(clip, path, |velocity| velocity.norm());
        };
        map_velocities(clip, path, |velocity| {
            let slip = velocity - self.velocity;
            (slip - along * slip.dot(&along).min(self.slack).max(-self.slack)).norm()
        })
    }
}

fn moving_ground(clip: &Clip, paths: &[Vec<Vec3>]) -> Option<Ground> {
    let leg = clip.body.leg_length;
    let duration_s = ((clip.frames() - 1) as f64 / clip.fps()) as f32;
    let start = clip.positions_at(0)[clip.body.hips];
    let travel = clip.path(clip.body.hips).map(|at| (at - start).xz().norm());
    if duration_s < SHORTEST_CLIP_S || travel.clone().any(|far| far > TREADMILL_REACH * leg) {
        return None;
    }
    let hips_speed = travel.last()? / duration_s;

    let standing = standing_velocities(clip, paths)?;
    let middle = |axis: usize| median(&mut standing.iter().map(|v| v[axis]).collect::<Vec<_>>());
    let velocity = Vec3::new(middle(0)?, 0.0, middle(2)?);
    let tolerance = STEADINESS * velocity.norm();
    let mut misses: Vec<f32> = standing.iter().map(|v| (v - velocity).xz().norm()).collect();
    misses.retain(|&miss| miss < tolerance);
    let is_steady = 2 * misses.len() > standing.len();
    let slack = quantile(&mut misses, SLACK_COVERS)?;
    (velocity.norm() > SLOWEST_GROUND * leg && hips_speed < tolerance && is_steady)
        .then_some(Ground { velocity, slack })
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
