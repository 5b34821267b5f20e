//! Positions seen as a person, under one joint set's names.

use super::sets::Columns;
use crate::math::{Vec3, midpoint, stats};

/// Enough frames for a mean or a median that a few wild ones do not move.
const JUDGED_FRAMES: usize = 512;

pub(super) struct Figure<'a> {
    pub(super) columns: &'a Columns,
    /// Evenly spread. A lost joint is NaN.
    frames: Vec<&'a [Vec3]>,
}

impl<'a> Figure<'a> {
    pub(super) fn new(
        columns: &'a Columns,
        frames: impl Iterator<Item = &'a [Vec3]> + Clone,
    ) -> Self {
        let shown = frames.filter(|at| at.iter().any(is_known));
        let step = shown.clone().count().div_ceil(JUDGED_FRAMES).max(1);
        Self { columns, frames: shown.step_by(step).collect() }
    }

    pub(super) fn column(&self, name: &str) -> Option<usize> {
        self.columns.get(name).copied()
    }

    /// The left and right columns of a limb's joint, which every set has.
    pub(super) fn pair(&self, joint: &str) -> [usize; 2] {
        ["left", "right"].map(|side| self.columns[&format!("{side}_{joint}")])
    }

    fn known(&self, of: impl Fn(&[Vec3]) -> f32) -> Vec<f32> {
        self.frames.iter().map(|at| of(at)).filter(|value| value.is_finite()).collect()
    }

    /// Over the frames that give a finite value.
    pub(super) fn mean(&self, of: impl Fn(&[Vec3]) -> f32) -> Option<f32> {
        stats::mean(self.known(of).into_iter())
    }

    /// Likewise.
    pub(super) fn median(&self, of: impl Fn(&[Vec3]) -> f32) -> Option<f32> {
        stats::median(&mut self.known(of))
    }

    /// Thigh plus shin, in the file's unit.
    pub(super) fn leg(&self) -> Option<f32> {
        let [hip, knee, ankle] = ["hip", "knee", "ankle"].map(|joint| self.pair(joint));
        let bone = |from: [usize; 2], to: [usize; 2], side: usize| {
            self.median(|at| (at[to[side]] - at[from[side]]).norm())
        };
        let leg = |side| Some(bone(hip, knee, side)? + bone(knee, ankle, side)?);
        Some(0.5 * (leg(0)? + leg(1)?)).filter(|leg| leg.is_normal())
    }

    /// A frame's line from the middle of one pair of joints to that of another.
    pub(super) fn line(&self, from: &str, to: &str) -> impl Fn(&[Vec3]) -> Vec3 + use<> {
        let (from, to) = (self.pair(from), self.pair(to));
        move |at| midpoint(at, to) - midpoint(at, from)
    }

    /// A frame's unit vector from a right joint to its twin.
    pub(super) fn leftward(&self, joint: &str) -> impl Fn(&[Vec3]) -> Vec3 + use<> {
        let [left, right] = self.pair(joint);
        move |at| (at[left] - at[right]).normalize()
    }
}

pub(super) fn is_known(at: &Vec3) -> bool {
    at.iter().all(|value| value.is_finite())
}
