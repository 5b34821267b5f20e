//! The columns that `features` offers, and the description of each.

use serde::{Deserialize, Serialize};

use super::Options;
use crate::math::SixD;
use crate::motion::{Channel, Mirror, Quantity, Sampling, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    #[serde(rename = "rotations_6d")]
    Rotations6d,
    RotationMatrices,
    AxisAngles,
    WorldRotations,
    #[serde(rename = "world_rotations_6d")]
    WorldRotations6d,
    Velocities,
    AngularVelocities,
    GroundRoot,
    GroundRootVelocity,
    RootVelocity,
    RelativePositions,
    RelativeVelocities,
    Trajectory,
}

impl Kind {
    /// The same in a recipe and in a shard.
    pub(crate) fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }

    pub(crate) fn channel(self, joints: usize, options: &Options) -> Channel {
        use {Mirror::*, Quantity::*, Sampling::*, Space::*};
        let six_d = match options.six_d {
            SixD::Columns => SixDColumns,
            SixD::Interleaved => SixDInterleaved,
            SixD::Rows => SixDRows,
        };
        let times = options.trajectory_s.len();
        let (shape, geometry, sampling): (&[usize], _, _) = match self {
            Self::Rotations6d => (&[joints, 6], (six_d, Parent, Joints), Linear),
            Self::RotationMatrices => (&[joints, 3, 3], (Matrix, Parent, Joints), Linear),
            Self::AxisAngles => (&[joints, 3], (AxisAngle, Parent, Joints), Linear),
            Self::WorldRotations => (&[joints, 4], (Quaternion, World, Joints), Linear),
            Self::WorldRotations6d => (&[joints, 6], (six_d, World, Joints), Linear),
            Self::Velocities => (&[joints, 3], (Vector, World, Joints), FixedRate),
            Self::AngularVelocities => (&[joints, 3], (AxialVector, World, Joints), FixedRate),
            Self::GroundRoot => (&[4], (GroundPose, World, InPlace), Linear),
            Self::GroundRootVelocity => (&[3], (GroundVelocity, Body, InPlace), FixedRate),
            Self::RootVelocity => (&[3], (Vector, Body, InPlace), FixedRate),
            Self::RelativePositions => (&[joints, 3], (Point, Body, Joints), Linear),
            Self::RelativeVelocities => (&[joints, 3], (Vector, Body, Joints), FixedRate),
            Self::Trajectory => (&[times, 4], (GroundPose, Body, InPlace), Linear),
        };
        let channel = Channel::floats(self.name(), shape, geometry, self.meaning(options));
        let options = Options { columns: vec![self], positions: true, ..options.clone() };
        Channel { sampling, options: Some(serde_json::json!(options).into()), ..channel }
    }

    fn meaning(self, options: &Options) -> String {
        const STEP: &str = "over the step to the next frame";
        const WITHIN: &str = "in the ground root's axes (x left, y up, z forward)";
        const PLACE: &str = "x, z, facing x, facing z";
        let six_d = match options.six_d {
            SixD::Columns => "the matrix's first two columns: r00 r10 r20 r01 r11 r21",
            SixD::Interleaved => "the matrix's first two columns, by row: r00 r01 r10 r11 r20 r21",
            SixD::Rows => "the matrix's first two rows: r00 r01 r02 r10 r11 r12",
        };
        match self {
            Self::Rotations6d => format!("local rotations as {six_d}"),
            Self::RotationMatrices => "local rotations as matrices, for column vectors".into(),
            Self::AxisAngles => "local rotations as axis times angle, at most pi radians".into(),
            Self::WorldRotations => "world rotations, w x y z".into(),
            Self::WorldRotations6d => format!("world rotations as {six_d}"),
            Self::Velocities => format!("world velocities in m/s, {STEP}"),
            Self::AngularVelocities => format!("world angular velocities in rad/s, {STEP}"),
            Self::GroundRoot => {
                format!(
                    "the hips on the ground, smoothed at {} Hz: {PLACE}",
                    options.root_cutoff_hz
                )
            }
            Self::GroundRootVelocity => {
                format!("the ground root's m/s left, m/s forward and rad/s to the left, {STEP}")
            }
            Self::RootVelocity => format!("the hips' velocity in m/s {WITHIN}, {STEP}"),
            Self::RelativePositions => format!("positions from the ground root, {WITHIN}"),
            Self::RelativeVelocities => format!("world velocities in m/s {WITHIN}, {STEP}"),
            Self::Trajectory => format!(
                "the ground root {:.3?} s later, seen from this frame's: {PLACE}",
                options.trajectory_s
            ),
        }
    }
}
