//! Short loops, whose last frame leads into their first.

use super::Clip;
use crate::math::{Quat, angle_between, slerp};

/// Seconds. In a longer clip the two ends matter too little to be worth wrapping round.
const LONGEST_LOOP_S: f64 = 5.0;
/// The share of a step from one frame to the next within which a pose is the first one again.
const SAME_POSE: f32 = 0.35;
/// The most steps that may lie between the last pose and the first.
const MOST_STEPS: f32 = 1.5;
/// The share of that way by which the motion, carried on past the last frame, may miss the first.
const CARRIES_ON: f32 = 0.7;
/// The share of the moving joints that are enough to be back at the first pose.
const MOST_JOINTS: f32 = 0.7;
/// Radians in a step from which a joint moves.
const MOVING: f32 = 0.005;
/// The share of the step before it under which a last step only holds the last key.
const HELD: f32 = 0.05;
/// Frames by which resampling may leave a loop short of its period.
const RESAMPLED: f64 = 2.5;

impl Clip {
    /// The frames after which it repeats: all, or all but a last one that repeats the first. `None`
    /// unless it is a short loop.
    ///
    /// Repairs do not keep two ends quite alike, so a clip that was read as a loop stays one while it
    /// keeps its length.
    pub(crate) fn loop_period(&self) -> Option<usize> {
        let last = self.frames() - 1;
        if last < 3 || last as f64 > LONGEST_LOOP_S * self.fps() {
            return None;
        }
        let beyond = self
            .provenance
            .loop_s
            .map(|own| own / self.provenance.speed * self.fps() - last as f64);
        let as_read = beyond.filter(|frames| (-0.5..RESAMPLED).contains(frames));
        as_read.map(|frames| last + usize::from(frames > 0.5)).or_else(|| period_by_poses(self))
    }
}

fn period_by_poses(clip: &Clip) -> Option<usize> {
    let (poses, last) = (clip.poses(), clip.frames() - 1);
    let apart =
        |a: &[Quat], b: &[Quat]| a.iter().zip(b).map(|(a, b)| angle_between(a, b)).sum::<f32>();
    let into = |frame: usize| apart(poses.rotations_at(frame - 1), poses.rotations_at(frame));
    let held = usize::from(into(last) < HELD * into(last - 1));
    let [first, before, end] =
        [0, last - held - 1, last - held].map(|frame| poses.rotations_at(frame));
    let (step, gap) = (apart(before, end), apart(end, first));
    // Keys that were sampled at another rate end a part of a step before the first pose.
    let steps = gap / step;
    let carried_on =
        |(from, to): (&Quat, &Quat)| slerp(&Quat::identity(), &(to * from.inverse()), steps) * to;
    let next = || Vec::from_iter(before.iter().zip(end).map(carried_on));
    // An animator may have forgotten to close a joint or two.
    let (mut moving, mut closed) = (0.0, 0.0);
    for ((first, before), end) in first.iter().zip(before).zip(end) {
        let own = angle_between(before, end);
        moving += f32::from(own > MOVING);
        closed += f32::from(own > MOVING && angle_between(end, first) < SAME_POSE * own);
    }
    if steps < SAME_POSE || steps < 1.0 && closed > MOST_JOINTS * moving {
        return Some(last);
    }
    let beyond = steps - held as f32;
    let is_loop = beyond < MOST_STEPS && apart(&next(), first) < CARRIES_ON * gap;
    is_loop.then_some(last + usize::from(beyond > 0.5))
}
