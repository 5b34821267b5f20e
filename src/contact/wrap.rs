//! Loops, whose contacts run on from their last frame into their first.

use crate::math::{Quat, Vec3, angle_between, slerp};
use crate::motion::{Clip, Contacts, Poses};

/// Seconds. In a longer clip the two ends matter too little to pay for three times the work.
const LONGEST_LOOP_S: f64 = 5.0;
/// The share of a step from one frame to the next within which a pose is the first one again.
const SAME_POSE: f32 = 0.35;
/// The most steps that may lie between the last pose and the first.
const MOST_STEPS: f32 = 1.5;
/// The share of that way by which the motion, carried on past the last frame, may miss the first.
const CARRIES_ON: f32 = 0.7;

/// The frames after which a short loop repeats: all, or all but a last one that repeats the first.
/// `None` for any other clip.
pub(super) fn loop_period(clip: &Clip) -> Option<usize> {
    let (poses, last) = (clip.poses(), clip.frames() - 1);
    if last < 3 || last as f64 > LONGEST_LOOP_S * clip.fps() {
        return None;
    }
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

/// A short loop played three times.
pub(super) struct Unrolled {
    pub(super) clip: Clip,
    period: usize,
    frames: usize,
}

impl Unrolled {
    pub(super) fn of(clip: &Clip) -> Option<Self> {
        let period = loop_period(clip)?;
        let (poses, last) = (clip.poses(), clip.frames() - 1);
        let [first, before, end] = [0, last - 1, last].map(|frame| poses.translations_at(frame));
        let steps_past_the_end = (period - last) as f32;
        let travel = |slot: usize| {
            let step = (end[slot] - before[slot]) * steps_past_the_end;
            // Less than a step is the error of carrying on, in a joint that comes back to its place.
            let travel = end[slot] - first[slot] + step;
            if travel.norm() > step.norm() { travel } else { Vec3::zeros() }
        };
        let travel: Vec<Vec3> = (0..first.len()).map(travel).collect();
        let (mut rotations, mut translations) = (Vec::new(), Vec::new());
        for frame in 0..=3 * period {
            let laps = (frame / period) as f32 - 1.0;
            rotations.extend(poses.rotations_at(frame % period));
            let moved = poses.translations_at(frame % period).iter().zip(&travel);
            translations.extend(moved.map(|(at, travel)| at + travel * laps));
        }
        let poses =
            Poses::new(poses.joints(), rotations, poses.translated_joints().to_vec(), translations);
        let unrolled = Clip::new(clip.skeleton().clone(), poses, clip.fps(), clip.body.clone());
        Some(Self { clip: unrolled, period, frames: clip.frames() })
    }

    /// The contacts of the second lap.
    pub(super) fn middle(&self, all: Contacts) -> Contacts {
        let frames = self.period..self.period + self.frames;
        Contacts {
            touching: all.touching.slice(&frames),
            planted: all.planted.slice(&frames),
            ..all
        }
    }
}
