//! A calibration pose that opens a clip and is no part of the motion.

use crate::math::angle_between;
use crate::motion::Clip;

/// Radians, about 20 degrees. Some joint turns at least this far out of a T-pose.
const MIN_TURN: f32 = 0.35;
/// L. A first frame left at the origin is at least this far from the second.
const MIN_LEAP: f32 = 0.5;
/// How many times larger than the steps after it the first must be. Motion never slows so abruptly.
const ABRUPTNESS: f32 = 4.0;
/// Steps after the first that show how fast the motion really is.
const STEPS_COMPARED: usize = 3;

/// Seconds over which an exporter's smoothing spreads the leap out of a calibration pose.
const MAX_BLEND_S: f32 = 0.05;
/// Frames. The bounds of that at very low and very high rates.
const BLEND_FRAMES: (usize, usize) = (2, 16);

/// Whether the step out of frame 0 is a leap that the motion after it does not explain.
pub(crate) fn starts_with_calibration(clip: &Clip) -> bool {
    leaps_to(clip, 1)
}

/// The number of opening frames over which such a leap is spread, if it takes more than one.
pub(crate) fn blended_start(clip: &Clip) -> Option<usize> {
    let longest = clip.frames_in(MAX_BLEND_S).clamp(BLEND_FRAMES.0, BLEND_FRAMES.1);
    if starts_with_calibration(clip) {
        return None;
    }
    (2..=longest).find(|&frame| frame + STEPS_COMPARED < clip.frames() && leaps_to(clip, frame))
}

/// Whether the change from frame 0 to `settled` is large, and much faster than the steps after it.
fn leaps_to(clip: &Clip, settled: usize) -> bool {
    if clip.frames() < settled + 2 {
        return false;
    }
    let poses = clip.poses();
    let turns = |from: usize, to: usize| {
        let pairs = poses.rotations_at(from).iter().zip(poses.rotations_at(to));
        pairs.map(|(a, b)| angle_between(a, b))
    };
    let travel = |from: usize, to: usize| {
        let pairs = poses.translations_at(from).iter().zip(poses.translations_at(to));
        pairs.map(|(a, b)| (a - b).norm()).fold(0.0, f32::max)
    };
    let stands_out = |distance: &dyn Fn(usize, usize) -> f32| {
        let later = (settled..clip.frames() - 1).take(STEPS_COMPARED);
        let pace = later.map(|frame| distance(frame, frame + 1)).fold(0.0, f32::max);
        distance(0, settled) / settled as f32 > ABRUPTNESS * pace
    };
    let turns_far = turns(0, settled).any(|turn| turn > MIN_TURN);
    let moves_far = travel(0, settled) > MIN_LEAP * clip.body.leg_length;
    (turns_far && stands_out(&|from, to| turns(from, to).sum()))
        || (moves_far && stands_out(&travel))
}
