//! Loops, whose contacts run on from their last frame into their first.

use std::ops::Range;

use crate::math::Vec3;
use crate::motion::{Clip, Contacts, Poses};

/// A short loop played three times.
pub(super) struct Unrolled {
    pub(super) clip: Clip,
    period: usize,
    frames: usize,
}

impl Unrolled {
    pub(super) fn of(clip: &Clip) -> Option<Self> {
        let period = clip.loop_period()?;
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

    /// The frames of the second lap, which are those of the loop itself.
    pub(super) fn lap(&self) -> Range<usize> {
        self.period..self.period + self.frames
    }

    /// The contacts of that lap.
    pub(super) fn middle(&self, all: Contacts) -> Contacts {
        let frames = self.lap();
        Contacts {
            touching: all.touching.slice(&frames),
            planted: all.planted.slice(&frames),
            ..all
        }
    }
}
