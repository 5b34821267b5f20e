//! Support planes, and the offsets that put a stance on one.

use std::ops::Range;

use super::sole::{Sole, Stance, WEIGHT_BEARING};
use crate::math::filter::LowPass;
use crate::math::{Quat, Vec3, slerp};
use crate::motion::Clip;

/// What every stance stands on, and how far the body rises.
pub(super) struct GroundPlan {
    /// For each foot and stance. A stance with `None` moves with the body.
    pub(super) supports: Vec<Vec<Option<Support>>>,
    /// Metres by which the body rises in each frame.
    pub(super) rises: Vec<f32>,
    /// The foot and stance of each cast that hit nothing.
    pub(super) missed: Vec<(usize, usize)>,
    /// Where the floor's level jumps.
    pub(super) jumps: Vec<Range<usize>>,
}

impl GroundPlan {
    /// Lets the stances that meet any of `stretches` move with the body.
    pub(super) fn release(&mut self, feet: &[Sole], stretches: &[Range<usize>]) {
        for (foot, supports) in feet.iter().zip(&mut self.supports) {
            for (Stance { frames, .. }, support) in foot.stances.iter().zip(supports) {
                let next = stretches.partition_point(|stretch| stretch.end <= frames.start);
                support.take_if(|_| stretches.get(next).is_some_and(|it| it.start < frames.end));
            }
        }
    }
}

/// A change to a foot in one frame, in world space.
#[derive(Clone, Copy, Debug)]
pub(super) struct FootOffset {
    /// Of the ankle.
    pub(super) shift: Vec3,
    /// About the ankle.
    pub(super) tilt: Quat,
}

impl FootOffset {
    pub(super) fn rise(metres: f32) -> Self {
        Self { shift: Vec3::y() * metres, tilt: Quat::identity() }
    }

    pub(super) fn toward(&self, other: &Self, share: f32) -> Self {
        let shift = self.shift.lerp(&other.shift, share);
        Self { shift, tilt: slerp(&self.tilt, &other.tilt, share) }
    }

    /// The position of one of the sole's points after this offset.
    pub(super) fn carry(&self, foot: &Sole, point: usize, frame: usize) -> Vec3 {
        let ankle = foot.ankle[frame];
        ankle + self.shift + self.tilt * (foot.points[point].path[frame] - ankle)
    }
}

/// One plane for a whole stance, so that a foot that creeps over an edge does not drop off it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Support {
    pub(super) point: Vec3,
    /// Of unit length, with a clearly positive Y.
    pub(super) normal: Vec3,
    pub(super) tilt: Quat,
    /// A horizontal shift of the whole stance.
    pub(super) nudge: Vec3,
}

impl Support {
    pub(super) fn level(height: f32) -> Self {
        let (tilt, nudge) = (Quat::identity(), Vec3::zeros());
        Self { point: Vec3::y() * height, normal: Vec3::y(), tilt, nudge }
    }

    /// An offset for each frame of the stance. The tilt's pivot is fixed, so it adds no slide.
    pub(super) fn moves(&self, foot: &Sole, stance: &Stance) -> Vec<FootOffset> {
        let [heel, ball] = [0, 1].map(|point| foot.points[point].path[stance.middle]);
        let pivot = heel.lerp(&ball, 0.5);
        let tilted = |frame: usize| {
            let arm = foot.ankle[frame] - pivot;
            let change = FootOffset { shift: self.tilt * arm - arm + self.nudge, tilt: self.tilt };
            let gap = |point: usize| {
                (change.carry(foot, point, frame) - self.point).dot(&self.normal)
                    - foot.points[point].radius
            };
            (change, -(0..WEIGHT_BEARING).map(gap).fold(f32::INFINITY, f32::min) / self.normal.y)
        };
        let (mut moves, rises): (Vec<FootOffset>, Vec<f32>) =
            stance.frames.clone().map(tilted).unzip();

        // A foot that lands or rolls off keeps its own height over the plane, but never goes under.
        let planted = &foot.planted[stance.frames.clone()];
        let pinned = rises.iter().copied().enumerate().filter(|&(index, _)| planted[index]);
        for ((change, rise), held) in
            moves.iter_mut().zip(&rises).zip(interpolate(pinned, rises.len()))
        {
            change.shift.y += held.max(*rise);
        }
        moves
    }
}

/// Linear interpolation of sorted `keys` at every frame, constant beyond the first and last.
pub(super) fn interpolate(keys: impl Iterator<Item = (usize, f32)>, frames: usize) -> Vec<f32> {
    let mut values: Vec<f32> = Vec::with_capacity(frames);
    for (frame, value) in keys {
        let from = values.last().copied().unwrap_or(value);
        let steps = (frame + 1).saturating_sub(values.len());
        values.extend((1..=steps).map(|step| from + (value - from) * (step as f32 / steps as f32)));
    }
    values.resize(frames, values.last().copied().unwrap_or_default());
    values
}

/// A low-pass that keeps a steady climb up to the ends of the clip.
pub(super) fn smoothed(heights: Vec<f32>, cutoff_hz: f64, clip: &Clip) -> Vec<f32> {
    let Some(filter) = LowPass::new(cutoff_hz, clip.fps()) else { return heights };
    let mut path: Vec<Vec3> = heights.into_iter().map(|height| Vec3::y() * height).collect();
    filter.smooth_vectors(&mut path, 1);
    path.into_iter().map(|at| at.y).collect()
}

/// For each frame, whether any foot is in a stance.
pub(super) fn in_stance(feet: &[Sole], frames: usize) -> Vec<bool> {
    let mut flags = vec![false; frames];
    for stance in feet.iter().flat_map(|foot| &foot.stances) {
        flags[stance.frames.clone()].fill(true);
    }
    flags
}

/// The foot and stance indices of every stance, in order of time.
pub(super) fn in_order(feet: &[Sole]) -> Vec<(usize, usize)> {
    let of_foot = |foot: usize| (0..feet[foot].stances.len()).map(move |stance| (foot, stance));
    let mut order: Vec<_> = (0..feet.len()).flat_map(of_foot).collect();
    order.sort_by_key(|&(foot, stance)| feet[foot].stances[stance].frames.start);
    order
}
