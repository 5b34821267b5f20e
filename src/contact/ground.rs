//! The moving ground of a clip that walks or runs in place.

use crate::math::Vec3;
use crate::math::stats::{median, quantile};
use crate::motion::Clip;

/// Half the window of the central difference, in seconds. It is one frame at 30 fps, so that higher
/// rates see the same speeds and no more noise.
const VELOCITY_REACH_S: f32 = 1.0 / 30.0;
/// L. A clip whose hips go further than this from their start is not in place.
const TREADMILL_REACH: f32 = 1.5;
/// This quantile of the lowest point's height is ground level, even in a sprint.
const SURELY_DOWN: f32 = 0.1;
/// L above that level within which the lowest point counts as standing.
const STANDING_HEIGHT: f32 = 0.03;
/// L/s. Slower movement of the ground is drift, which the contact thresholds tolerate.
const SLOWEST_GROUND: f32 = 0.2;
/// The share of the ground's speed by which a standing foot may differ from it, or the hips travel.
const STEADINESS: f32 = 0.35;
/// Seconds. A clip shorter than a step cannot show the ground's velocity.
const MIN_CLIP_S: f32 = 0.3;
/// The share of a standing foot's speeds that [`Ground::slack`] covers.
const SLACK_COVERS: f32 = 0.75;

/// In metres a second. All zero unless the clip is in place.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ground {
    pub(super) velocity: Vec3,
    /// Tolerance on a standing foot's speed, since hand-keyed steps differ from each other.
    slack: f32,
}

impl Ground {
    /// Estimates the ground from the standing foot's median velocity, if the hips stay in place.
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
    if duration_s < MIN_CLIP_S || travel.clone().any(|far| far > TREADMILL_REACH * leg) {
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

/// `measure` of the velocity in each frame. A clip of one frame is at rest.
fn map_velocities<T>(clip: &Clip, path: &[Vec3], measure: impl Fn(Vec3) -> T) -> Vec<T> {
    let (frames, fps) = (path.len(), clip.fps() as f32);
    let reach = clip.frames_in(VELOCITY_REACH_S).clamp(1, frames);
    let near_an_end = |frame: usize| {
        let (from, to) = (frame.saturating_sub(reach), (frame + reach).min(frames - 1));
        measure((path[to] - path[from]) * (fps / (to - from).max(1) as f32))
    };
    let mut values: Vec<T> = Vec::with_capacity(frames);
    values.extend((0..reach).map(near_an_end));
    let (later, rate) = (&path[frames.min(2 * reach)..], fps / (2 * reach) as f32);
    values.extend(path.iter().zip(later).map(|(from, to)| measure((to - from) * rate)));
    values.extend((values.len()..frames).map(near_an_end));
    values
}
