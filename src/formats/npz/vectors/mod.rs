//! The feature vectors of text-to-motion models: HumanML3D's 263, KIT-ML's 251 and MotionStreamer's 272.
//!
//! Trained models depend on the quirks of the published encoders, so those are kept, and marked.

mod humanml3d;
pub(super) mod kit;
mod motion272;
mod read;

pub(crate) use humanml3d::decode as decode_positions;
pub(super) use read::read;
use serde::{Deserialize, Serialize};

use crate::math::{Quat, Vec3, from_wxyz};
use crate::motion::Clip;
use crate::rig::smpl;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Layout {
    Humanml3d,
    Motion272,
}

/// Motion on SMPL's 22 joints, frame-major.
pub(crate) struct SmplMotion {
    positions: Vec<Vec3>,
    rotations: Vec<Quat>,
}

impl Layout {
    pub(crate) const ALL: [Self; 2] = [Self::Humanml3d, Self::Motion272];

    pub(crate) fn name(self) -> &'static str {
        ["humanml3d", "motion272"][self as usize]
    }

    pub(crate) fn fps(self) -> f64 {
        [20.0, 30.0][self as usize]
    }

    /// The first column of each block that shares a deviation, and last the width.
    pub(crate) fn blocks(self) -> &'static [usize] {
        [&[0, 1, 3, 4, 67, 193, 259, 263][..], &[0, 2, 8, 74, 140, 272]][self as usize]
    }

    pub(crate) fn width(self) -> usize {
        self.blocks()[self.blocks().len() - 1]
    }

    /// Its rows, one after another.
    pub(crate) fn encode(self, motion: &SmplMotion) -> Vec<f32> {
        match self {
            Self::Humanml3d => humanml3d::encode(&motion.positions),
            Self::Motion272 => motion272::encode(motion),
        }
    }
}

impl SmplMotion {
    /// `None` unless the clip has SMPL's joints.
    pub(crate) fn of(clip: &Clip) -> Option<Self> {
        let joints = smpl::find_body(clip.skeleton())?;
        let all =
            || (0..clip.frames()).flat_map(|frame| joints.iter().map(move |&joint| (frame, joint)));
        Some(Self {
            positions: all().map(|(frame, joint)| clip.positions_at(frame)[joint]).collect(),
            rotations: all()
                .map(|(frame, joint)| clip.poses().rotations_at(frame)[joint])
                .collect(),
        })
    }

    /// With x negated and the sides swapped, as the published sets have it.
    pub(crate) fn mirrored(&self) -> Self {
        let twins = || {
            (0..self.positions.len()).map(|at| at - at % smpl::BODY + smpl::TWINS[at % smpl::BODY])
        };
        let across = |turn: Quat| from_wxyz([turn.w, turn.i, -turn.j, -turn.k]);
        Self {
            positions: twins()
                .map(|at| self.positions[at].component_mul(&Vec3::new(-1.0, 1.0, 1.0)))
                .collect(),
            rotations: twins().map(|at| across(self.rotations[at])).collect(),
        }
    }
}

/// A turn about Y that takes +Z towards +X, as its sine and cosine.
#[derive(Clone, Copy)]
struct Yaw(f32, f32);

impl Yaw {
    fn of(radians: f64) -> Self {
        let (sin, cos) = libm::sincos(radians);
        Self(sin as f32, cos as f32)
    }

    fn turn(self, at: Vec3) -> Vec3 {
        Vec3::new(self.1 * at.x + self.0 * at.z, at.y, self.1 * at.z - self.0 * at.x)
    }
}

fn lowest(positions: &[Vec3]) -> f32 {
    positions.iter().map(|at| at.y).fold(f32::MAX, f32::min)
}
