//! Measures of ground support: floating, foot skating and drift.

use super::finding::Finding;
use crate::math::filter::{lesser, sliding_min};
use crate::math::{Vec3, horizontal};
use crate::motion::{Clip, ContactPoint};

/// Seconds either side of a frame. No leap stays in the air for twice as long.
const FLIGHT_REACH_S: f32 = 0.5;
/// L. A foot is down within this height of the feet's minimum over that window.
const DOWN: f32 = 0.03;
/// L. Feet further than this above the body's lowest joint do not support it.
const MAX_SUPPORT_HEIGHT: f32 = 0.14;
/// L. Hips nearer than this to the feet's height are those of a body that crawls, sits or lies, and
/// whose feet may drag.
const ON_FEET: f32 = 0.3;
/// Seconds over which a speed is taken, so that faster rates see no more noise.
const STEP_S: f32 = 1.0 / 30.0;
/// Seconds either side of a frame over which slips are summed, to find the worst stretch.
const STRETCH_REACH_S: f32 = 0.25;

/// The support level in each frame: the minimum of `heights` over a full window around it.
pub(super) fn levels(clip: &Clip, heights: &[f32]) -> Vec<f32> {
    let last = heights.len() - 1;
    let reach = clip.frames_in(FLIGHT_REACH_S).min(last);
    let lows = sliding_min(heights, reach);
    // A window cut short by an end could hold nothing but a leap.
    (0..=last).map(|frame| lows[frame.min(last - reach).max(reach)]).collect()
}

/// The highest level of support, in metres.
pub(super) fn floating(levels: &[f32]) -> Finding {
    Finding::largest(levels.iter().copied())
}

/// The farthest that the level of support comes from where it began, in metres.
pub(super) fn height_drift(levels: &[f32]) -> Finding {
    Finding::largest(levels.iter().map(|level| (level - levels[0]).abs()))
}

/// The slowest foot point's horizontal velocity, in the frames in which the feet bear the body.
///
/// This ignores contact labels: they are detected from low speed, so a skating foot has none.
pub(super) struct Slips {
    velocities: Vec<Option<Vec3>>,
    reach: usize,
}

impl Slips {
    /// `lowest` is the body's clearance in each frame. `None` if it is never on its feet.
    pub(super) fn of(clip: &Clip, clearance: impl Fn(Vec3) -> f32, lowest: &[f32]) -> Option<Self> {
        let hands = &ContactPoint::HUMANOID[4..];
        let points = clip.body.contact_points.iter();
        let feet = points.filter(|point| !hands.contains(&point.name.as_str()));
        let paths: Vec<Vec<Vec3>> = feet.map(|point| clip.point_path(point)).collect();
        let step = clip.frames_in(STEP_S).max(1);
        if paths.is_empty() || step >= clip.frames() {
            return None;
        }
        let least =
            |frame: usize| paths.iter().map(|at| clearance(at[frame])).fold(f32::INFINITY, lesser);
        let (leg, heights) = (clip.body.leg_length, Vec::from_iter((0..clip.frames()).map(least)));
        let levels = levels(clip, &heights);
        let hips: Vec<Vec3> = clip.path(clip.body.hips).collect();
        let is_down = |frame: usize| {
            heights[frame] - levels[frame] < DOWN * leg
                && heights[frame] - lowest[frame] < MAX_SUPPORT_HEIGHT * leg
                && paths.iter().any(|at| hips[frame].y - at[frame].y > ON_FEET * leg)
        };
        let ground = clip.annotations.contacts.as_ref().map(|contacts| contacts.ground_velocity);
        let (ground, rate) = (ground.unwrap_or_default(), (clip.fps() / step as f64) as f32);
        let stillest = |frame: usize| {
            let velocities = paths.iter().map(|at| (at[frame + step] - at[frame]) * rate - ground);
            let level = velocities.map(horizontal);
            level.min_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()))
        };
        let slip = |frame| (is_down(frame) && is_down(frame + step)).then(|| stillest(frame))?;
        let velocities: Vec<_> = (0..clip.frames() - step).map(slip).collect();
        let reach = clip.frames_in(STRETCH_REACH_S);
        velocities.iter().any(Option::is_some).then_some(Self { velocities, reach })
    }

    /// The mean speed.
    pub(super) fn skate(&self) -> Finding {
        self.mean(|velocity| velocity.norm())
    }

    /// The speed of the mean velocity. Slips to and fro cancel, and a steady glide remains.
    pub(super) fn drift(&self) -> Finding {
        let sum: nalgebra::Vector3<f64> = self.velocities.iter().flatten().map(|v| v.cast()).sum();
        let along: Vec3 = sum.try_normalize(0.0).unwrap_or_default().cast();
        self.mean(|velocity| velocity.dot(&along))
    }

    /// The mean of `value`, with the supported frame whose window has the largest sum.
    fn mean(&self, value: impl Fn(Vec3) -> f32) -> Finding {
        let frames = self.velocities.len();
        let mut sums = vec![0.0];
        for (frame, velocity) in self.velocities.iter().enumerate() {
            sums.push(sums[frame] + f64::from(velocity.map_or(0.0, &value)));
        }
        let window_sum = |frame: usize| {
            let end = frame.saturating_add(self.reach).min(frames - 1) + 1;
            let sum = sums[end] - sums[frame.saturating_sub(self.reach)];
            self.velocities[frame].map_or(0.0, |_| sum as f32)
        };
        let size = (sums[frames] / self.velocities.iter().flatten().count() as f64) as f32;
        Finding { size, ..Finding::largest((0..frames).map(window_sum)) }
    }
}
