//! A first frame that is a calibration pose and no part of the motion.

use crate::math::angle_between;
use crate::motion::Clip;

/// Radians, about 20 degrees. Some joint turns at least this far out of a T-pose.
const LEAST_TURN: f32 = 0.35;
/// L. A first frame left at the origin is at least this far from the second.
const LEAST_LEAP: f32 = 0.5;
/// How many times larger than the steps after it the first must be. Motion never slows so abruptly.
const ABRUPTNESS: f32 = 4.0;
/// Steps after the first that show how fast the motion really is.
const STEPS_COMPARED: usize = 3;

/// Whether the step out of frame 0 is a leap that the motion after it does not explain.
pub(crate) fn starts_with_calibration(clip: &Clip) -> bool {
    if clip.frames() < 3 {
        return false;
    }
    let poses = clip.poses();
    let turns = |frame: usize| {
        let pairs = poses.rotations_at(frame).iter().zip(poses.rotations_at(frame + 1));
        pairs.map(|(a, b)| angle_between(a, b))
    };
    let travel = |frame: usize| {
        let pairs = poses.translations_at(frame).iter().zip(poses.translations_at(frame + 1));
        pairs.map(|(a, b)| (a - b).norm()).fold(0.0, f32::max)
    };
    let stands_out = |step: &dyn Fn(usize) -> f32| {
        let later = (1..clip.frames() - 1).take(STEPS_COMPARED);
        step(0) > ABRUPTNESS * later.map(step).fold(0.0, f32::max)
    };
    (turns(0).any(|turn| turn > LEAST_TURN) && stands_out(&|frame| turns(frame).sum()))
        || (travel(0) > LEAST_LEAP * clip.body.leg_length && stands_out(&travel))
}
