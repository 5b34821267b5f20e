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
    let [first, before, end] = [0, last - 1, last].map(|frame| poses.rotations_at(frame));
    let (step, gap) = (apart(before, end), apart(end, first));
    // Keys that were sampled at another rate end a part of a step before the first pose.
    let steps = gap / step;
    let carried_on =
        |(from, to): (&Quat, &Quat)| slerp(&Quat::identity(), &(to * from.inverse()), steps) * to;
    let next = || Vec::from_iter(before.iter().zip(end).map(carried_on));
    let is_loop =
        steps < SAME_POSE || steps < MOST_STEPS && apart(&next(), first) < CARRIES_ON * gap;
    is_loop.then_some(last + usize::from(steps > 0.5))
}
