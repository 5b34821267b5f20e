//! Plain point trajectories, as from a cloth or physics rollout.

use super::Flags;
use crate::base::Note;
use crate::math::Vec3;

/// Points without a skeleton, in metres. Unlike a clip, it may have no frames, and may hold NaN.
#[derive(Clone, Debug, Default)]
pub(crate) struct Points {
    /// Frame-major.
    pub(crate) positions: Vec<Vec3>,
    /// In each frame; at least 1.
    pub(crate) points: usize,
    /// Positive and finite.
    pub(crate) fps: f64,
    /// One for each point, finite and not negative.
    pub(crate) masses: Option<Vec<f64>>,
    /// One for each point: whether it is pinned or driven, and so not simulated.
    pub(crate) fixed: Option<Vec<bool>>,
    /// Indices of points, all in range.
    pub(crate) edges: Option<Vec<[usize; 2]>>,
    pub(crate) triangles: Option<Vec<[usize; 3]>>,
    /// Joules, one for each frame. Work and dissipation are running totals.
    pub(crate) energy: Option<Vec<f64>>,
    pub(crate) work: Option<Vec<f64>>,
    pub(crate) dissipation: Option<Vec<f64>>,
    /// A row for each frame, in the file's own columns.
    pub(crate) contacts: Option<Flags>,
    /// What the reader passed over.
    pub(crate) notes: Vec<Note>,
}

impl Points {
    pub(crate) fn frames(&self) -> usize {
        self.positions.len() / self.points
    }

    pub(crate) fn at(&self, frame: usize) -> &[Vec3] {
        &self.positions[frame * self.points..][..self.points]
    }
}
