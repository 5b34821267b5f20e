//! A calibration pose that opens a clip and is no part of the motion.

use crate::ik::{ARM, LEG, LimbRoles};
use crate::math::{angle_between, within_degrees};
use crate::motion::{Clip, Side};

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

/// Degrees within which a limb is straight, and an arm hangs beside the leg.
const STRAIGHT: f32 = 25.0;
/// Radians, about a degree. A joint this near its rest rotation is at rest.
const AT_REST: f32 = 0.02;

/// How many opening frames are a T-, A- or rest pose and the leap out of it. Keyed motion may leap
/// out of any other pose on purpose.
pub(crate) fn leading_t_pose(clip: &Clip) -> usize {
    let at = clip.positions_at(0);
    let is_spread = |side: Side| {
        let bones = |limb: LimbRoles| {
            let [root, middle, tip] = limb.map(|role| at[clip.body.roles[&role(side)]]);
            [middle - root, tip - middle]
        };
        let [arm, leg] = [ARM, LEG].map(bones);
        [arm, leg].iter().all(|[upper, lower]| within_degrees(*upper, *lower, STRAIGHT))
            && !within_degrees(arm[0], leg[0], STRAIGHT)
    };
    let joints = clip.skeleton().iter().zip(clip.poses().rotations_at(0));
    let mut limbs = joints.skip(clip.body.hips + 1);
    let is_stated = limbs.all(|(joint, turn)| angle_between(&joint.rest_rotation, turn) < AT_REST)
        || (clip.body.is_humanoid() && Side::BOTH.into_iter().all(is_spread));
    match is_stated {
        true if starts_with_calibration(clip) => 1,
        true => blended_start(clip).unwrap_or(0),
        false => 0,
    }
}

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
