//! Detects a duplicated frame at a loop's seam, which stalls playback once per cycle.

use super::curves::between;
use crate::math::angle_between;
use crate::motion::{Clip, Points};

/// Poses are the same when they differ by under this share of the steps on either side. A swing
/// that turns about between two frames gives an eighth.
const SAME_POSE: f64 = 0.01;
/// Radians, or shares of the body's size. A smaller step is a standstill, where all frames are alike.
const STILL: f64 = 1e-5;
/// A share of the mean step. A clip slower than this at its seam is at rest there, so a repeated
/// pose is no stall.
const AT_REST: f64 = 0.1;

/// By the joints below the hips, so that a loop may travel and turn.
pub(super) fn in_clip(clip: &Clip) -> bool {
    let carriers: Vec<usize> = clip.skeleton().ancestors(clip.body.hips).collect();
    let joints: Vec<usize> = (0..clip.skeleton().len()).filter(|j| !carriers.contains(j)).collect();
    is_doubled(clip.frames(), |a, b| {
        let [a, b] = [a, b].map(|frame| clip.poses().rotations_at(frame));
        joints
            .iter()
            .map(|&joint| f64::from(angle_between(&a[joint], &b[joint])))
            .fold(0.0, f64::max)
    })
}

/// Of the first `frames`.
pub(super) fn in_points(points: &Points, frames: usize, size_m: f32) -> bool {
    is_doubled(frames, |a, b| {
        let moves = points.at(a).iter().zip(points.at(b)).map(|(&a, &b)| between(a, b).norm());
        moves.fold(0.0, f64::max) / f64::from(size_m)
    })
}

/// The seam is between the last frame and the first, or within a loop that was laid end to end.
fn is_doubled(frames: usize, distance: impl Fn(usize, usize) -> f64) -> bool {
    let steps: Vec<f64> = (0..frames).map(|frame| distance(frame, (frame + 1) % frames)).collect();
    let within = &steps[..frames.saturating_sub(1)];
    let least = STILL.max(AT_REST * within.iter().sum::<f64>() / within.len().max(1) as f64);
    (2..frames).any(|frame| {
        let pace = steps[frame - 1].min(steps[(frame + 1) % frames]);
        pace > least && steps[frame] < SAME_POSE * pace && distance(frame, 0) < SAME_POSE * pace
    })
}
