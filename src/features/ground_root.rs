//! The ground root: a smoothed position and heading beneath the hips, and motion relative to it.

use super::rates;
use crate::math::filter::LowPass;
use crate::math::{Quat, Vec3, unwrapped};
use crate::motion::Clip;
use crate::rig;

pub(super) struct GroundRoot {
    /// World x, heading and world z for each frame. The heading is in radians from +Z toward +X and
    /// is unwrapped, so all three can be filtered and interpolated alike.
    track: Vec<Vec3>,
    fps: f64,
    /// Whether the heading is from the hips joint alone.
    pub(super) guessed: bool,
}

impl GroundRoot {
    pub(super) fn of(clip: &Clip, cutoff_hz: f64) -> Self {
        let faced = faced_headings(clip);
        let guessed = faced.is_none();
        let mut headings = faced.unwrap_or_else(|| hips_headings(clip));
        for frame in 1..headings.len() {
            headings[frame] = unwrapped(headings[frame], headings[frame - 1]);
        }
        let mut track: Vec<Vec3> = (clip.path(clip.body.hips).zip(headings))
            .map(|(hips, heading)| Vec3::new(hips.x, heading, hips.z))
            .collect();
        if let Some(filter) = LowPass::new(cutoff_hz, clip.fps()) {
            filter.smooth_vectors(&mut track, 1);
        }
        Self { track, fps: clip.fps(), guessed }
    }

    pub(super) fn places(&self) -> impl Iterator<Item = [f32; 4]> {
        self.track.iter().copied().map(place)
    }

    /// Left, forward and the rate of turn.
    pub(super) fn velocities(&self) -> impl Iterator<Item = [f32; 3]> {
        let rates = self.directions_within(rates::linear(&self.track, 1, self.fps));
        rates.into_iter().map(|rate| [rate.x, rate.z, rate.y])
    }

    /// Takes frame-major world vectors into each frame's axes.
    pub(super) fn directions_within(&self, mut vectors: Vec<Vec3>) -> Vec<Vec3> {
        let width = vectors.len() / self.track.len();
        for (frame, root) in vectors.chunks_exact_mut(width).zip(&self.track) {
            let (sin, cos) = libm::sincosf(root.y);
            for v in frame {
                *v = Vec3::new(cos * v.x - sin * v.z, v.y, sin * v.x + cos * v.z);
            }
        }
        vectors
    }

    /// Takes frame-major world points into each frame's space. Heights stay as they are.
    pub(super) fn points_within(&self, mut points: Vec<Vec3>) -> Vec<Vec3> {
        let width = points.len() / self.track.len();
        for (frame, root) in points.chunks_exact_mut(width).zip(&self.track) {
            frame.iter_mut().for_each(|point| *point -= Vec3::new(root.x, 0.0, root.z));
        }
        self.directions_within(points)
    }

    /// For each frame, the root at each of `times_s` later, relative to that frame's root.
    pub(super) fn trajectory(&self, times_s: &[f64]) -> impl Iterator<Item = [f32; 4]> {
        let ahead = self.track.iter().enumerate().flat_map(|(frame, now)| {
            times_s.iter().map(move |time| self.at(frame as f64 + time * self.fps) - now)
        });
        self.directions_within(ahead.collect()).into_iter().map(place)
    }

    /// Beyond either end, the root stays there.
    fn at(&self, frame: f64) -> Vec3 {
        let last = self.track.len() - 1;
        let frame = frame.clamp(0.0, last as f64);
        let before = frame as usize;
        let (from, to) = (self.track[before], self.track[last.min(before + 1)]);
        from + (to - from) * frame.fract() as f32
    }
}

fn place(root: Vec3) -> [f32; 4] {
    let (sin, cos) = libm::sincosf(root.y);
    [root.x, root.z, sin, cos]
}

/// A frame with no heading, as when lying on one side, takes the previous one, or else the first
/// valid one.
fn faced_headings(clip: &Clip) -> Option<Vec<f32>> {
    let heading = |frame| rig::facing(clip, frame).map(|facing| libm::atan2f(facing.x, facing.z));
    let mut held = (0..clip.frames()).find_map(heading)?;
    let hold = |frame| {
        held = heading(frame).unwrap_or(held);
        held
    };
    Some((0..clip.frames()).map(hold).collect())
}

/// How far the hips have turned about the vertical from the rest pose, which is taken to face +Z.
fn hips_headings(clip: &Clip) -> Vec<f32> {
    let (skeleton, hips) = (clip.skeleton(), clip.body.hips);
    let rest = (skeleton.ancestors(hips))
        .fold(Quat::identity(), |below, joint| skeleton[joint].rest_rotation * below);
    let turns = (0..clip.frames()).map(|frame| clip.world_rotation(frame, hips) * rest.inverse());
    turns.map(|turn| 2.0 * libm::atan2f(turn.j, turn.w)).collect()
}
