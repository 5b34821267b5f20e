//! Centring and turning a window of frames, for training windows and the in-betweening benchmark.

use serde::{Deserialize, Serialize};

use crate::math::{Quat, Vec3, from_wxyz, horizontal, to_matrix};
use crate::motion::Isometry;

/// Frames of context in LAFAN1's protocol. The last of them sets a window's heading.
pub(crate) const LAFAN1_CONTEXT: usize = 10;

/// A unit axis whose horizontal part is shorter than this has no reliable heading.
const MIN_HORIZONTAL: f32 = 1e-5;

/// What gives a window its heading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Facing {
    /// The first of the others that fits the skeleton. A benchmark chooses it.
    Auto,
    /// The hips' own +Y axis, as in LAFAN1.
    RootAxis,
    /// The way that hips and shoulders face.
    Anatomical,
    None,
}

/// The horizontal direction of a unit axis, unless it is vertical.
pub(crate) fn heading_of(axis: Vec3) -> Option<Vec3> {
    horizontal(axis).try_normalize(MIN_HORIZONTAL)
}

/// Moves a point on the ground to the origin, then turns about the vertical. Heights are exact.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    centre: Vec3,
    turn: Quat,
    cos: f32,
    sin: f32,
}

impl Placement {
    pub(crate) fn new(centre: Vec3, turn: Quat) -> Self {
        let [cos, _, sin, ..] = to_matrix(&turn);
        Self { centre, turn, cos, sin }
    }

    /// Puts the mean of `hips` above the origin, and turns the direction `to_x`, if any, to +X.
    pub(crate) fn aligning(hips: impl ExactSizeIterator<Item = Vec3>, to_x: Option<Vec3>) -> Self {
        let count = hips.len() as f64;
        let mean = hips.map(|at| at.cast::<f64>()).sum::<nalgebra::Vector3<f64>>() / count;
        let turn = to_x.map_or(Quat::identity(), |direction| {
            let half = 0.5 * libm::atan2(direction.z.into(), direction.x.into());
            from_wxyz([libm::cos(half) as f32, 0.0, libm::sin(half) as f32, 0.0])
        });
        Self::new(Vec3::new(mean.x as f32, 0.0, mean.z as f32), turn)
    }

    /// This, and then a turn about the vertical through the origin.
    #[cfg(any(test, feature = "fuzz", feature = "python"))]
    pub(crate) fn turned(self, radians: f64) -> Self {
        Self::new(self.centre, Quat::new(Vec3::y() * radians as f32) * self.turn)
    }
}

impl Isometry for Placement {
    const REFLECTS: bool = false;

    fn point(&self, point: Vec3) -> Vec3 {
        self.vector(point - self.centre)
    }

    fn vector(&self, v: Vec3) -> Vec3 {
        Vec3::new(self.cos * v.x + self.sin * v.z, v.y, self.cos * v.z - self.sin * v.x)
    }

    fn rotation(&self, rotation: &Quat) -> Quat {
        self.turn * rotation
    }
}
