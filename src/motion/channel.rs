//! Per-frame data that describes itself, so that it can be sliced, resampled, mirrored, turned,
//! stored and loaded by code that does not know its name.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::poses::rows;
use crate::math::{Quat, SixD, Vec3, from_matrix, from_six_d, from_wxyz, slerp};
use crate::math::{to_axis_angle, to_matrix, to_six_d, to_wxyz};

/// The description of a column, as the manifest stores it.
///
/// A key that is missing, or has a value from a later release, reads as `Unknown`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Channel {
    pub(crate) name: Cow<'static, str>,
    pub(crate) dtype: Dtype,
    /// Of one frame. `None` for a list of any length, which may be null.
    pub(crate) shape: Option<Vec<usize>>,
    pub(crate) meaning: Cow<'static, str>,
    #[serde(default)]
    pub(crate) quantity: Quantity,
    #[serde(default)]
    pub(crate) space: Space,
    #[serde(default)]
    pub(crate) mirror: Mirror,
    #[serde(default)]
    pub(crate) sampling: Sampling,
    /// The options with which the `features` stage computes it from the poses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) options: Option<Arc<serde_json::Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Dtype {
    Float32,
    Uint8,
}

/// What each entry of a frame is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Quantity {
    Scalar,
    Point,
    Vector,
    /// A pseudovector, such as an angular velocity: a reflection also negates it.
    AxialVector,
    Quaternion,
    SixDColumns,
    SixDInterleaved,
    SixDRows,
    Matrix,
    AxisAngle,
    /// A point's x and z, then a direction's x and z.
    GroundPose,
    /// Speed to the left, speed forward, and rate of turn to the left.
    GroundVelocity,
    #[default]
    #[serde(other)]
    Unknown,
}

/// The coordinate space of the entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Space {
    World,
    /// Each joint's parent. Joint 0 has none, so its entry is in world space.
    Parent,
    /// Attached to the body, with x to its left. Moving or turning the clip changes nothing.
    Body,
    #[default]
    #[serde(other)]
    Unknown,
}

/// Which entries trade places in a mirror image. Each is also reflected, as its quantity requires.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mirror {
    InPlace,
    /// The first axis is left and right.
    Sides,
    /// The first axis is the joints.
    Joints,
    /// The first axis is the contact points.
    ContactPoints,
    /// The entries are a robot's degrees of freedom, each of which names its own mirror image.
    Dofs,
    #[default]
    #[serde(other)]
    Unknown,
}

/// How to get values at another frame rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sampling {
    Nearest,
    /// Rotations by slerp, all else component by component.
    Linear,
    /// The values depend on the rate, as finite differences do, so resampling drops the column.
    FixedRate,
    #[default]
    #[serde(other)]
    Unknown,
}

impl Channel {
    /// A float32 column that is interpolated linearly.
    pub(crate) fn floats(
        name: impl Into<Cow<'static, str>>,
        shape: &[usize],
        (quantity, space, mirror): (Quantity, Space, Mirror),
        meaning: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self {
            name: name.into(),
            dtype: Dtype::Float32,
            shape: Some(shape.to_vec()),
            meaning: meaning.into(),
            quantity,
            space,
            mirror,
            sampling: Sampling::Linear,
            options: None,
        }
    }

    /// A column of 0 and 1.
    pub(crate) fn flags(
        name: &'static str,
        width: usize,
        mirror: Mirror,
        meaning: &'static str,
    ) -> Self {
        let floats = Self::floats(name, &[width], (Quantity::Scalar, Space::Body, mirror), meaning);
        Self { dtype: Dtype::Uint8, sampling: Sampling::Nearest, ..floats }
    }

    /// Values in a frame, if their number is fixed.
    pub(crate) fn width(&self) -> Option<usize> {
        self.shape.as_ref().map(|shape| shape.iter().fold(1, |n: usize, &m| n.saturating_mul(m)))
    }

    /// Whether this release knows every word of the description.
    pub(crate) fn is_understood(&self) -> bool {
        self.quantity != Quantity::Unknown
            && self.space != Space::Unknown
            && self.mirror != Mirror::Unknown
            && self.sampling != Sampling::Unknown
    }
}

impl Quantity {
    /// Values in an entry.
    pub(crate) fn width(self) -> usize {
        match self {
            Self::Scalar | Self::Unknown => 1,
            Self::Point | Self::Vector | Self::AxialVector => 3,
            Self::AxisAngle | Self::GroundVelocity => 3,
            Self::Quaternion | Self::GroundPose => 4,
            Self::SixDColumns | Self::SixDInterleaved | Self::SixDRows => 6,
            Self::Matrix => 9,
        }
    }

    /// `None` if the quantity is no rotation, or the entry is degenerate.
    fn rotation(self, entry: &[f32]) -> Option<Quat> {
        match self {
            Self::Quaternion => Some(from_wxyz(*entry.first_chunk()?)),
            Self::SixDColumns => from_six_d(*entry.first_chunk()?, SixD::Columns),
            Self::SixDInterleaved => from_six_d(*entry.first_chunk()?, SixD::Interleaved),
            Self::SixDRows => from_six_d(*entry.first_chunk()?, SixD::Rows),
            Self::Matrix => from_matrix(*entry.first_chunk()?),
            Self::AxisAngle => Some(Quat::new(Vec3::from(*entry.first_chunk::<3>()?))),
            _ => None,
        }
    }

    fn set_rotation(self, entry: &mut [f32], q: &Quat) {
        match self {
            Self::Quaternion => entry.copy_from_slice(&to_wxyz(q)),
            Self::SixDColumns => entry.copy_from_slice(&to_six_d(q, SixD::Columns)),
            Self::SixDInterleaved => entry.copy_from_slice(&to_six_d(q, SixD::Interleaved)),
            Self::SixDRows => entry.copy_from_slice(&to_six_d(q, SixD::Rows)),
            Self::Matrix => entry.copy_from_slice(&to_matrix(q)),
            Self::AxisAngle => entry.copy_from_slice(to_axis_angle(q).as_slice()),
            _ => {}
        }
    }

    /// Moves an entry of [`Quantity::width`] values by an isometry.
    #[inline]
    pub(crate) fn transform<I: Isometry>(self, entry: &mut [f32], by: &I) {
        let handedness = if I::REFLECTS { -1.0 } else { 1.0 };
        let moved: Vec3 = match (self, &mut *entry) {
            (Self::Point, &mut [x, y, z]) => by.point(Vec3::new(x, y, z)),
            (Self::Vector, &mut [x, y, z]) => by.vector(Vec3::new(x, y, z)),
            (Self::AxialVector, &mut [x, y, z]) => by.vector(Vec3::new(x, y, z)) * handedness,
            (Self::GroundVelocity, &mut [left, forward, turn]) => {
                Vec3::new(left * handedness, forward, turn * handedness)
            }
            (Self::GroundPose, &mut [x, z, to_x, to_z]) => {
                let at = by.point(Vec3::new(x, 0.0, z));
                let to = by.vector(Vec3::new(to_x, 0.0, to_z));
                return entry.copy_from_slice(&[at.x, at.z, to.x, to.z]);
            }
            _ => {
                let Some(rotation) = self.rotation(entry) else { return };
                return self.set_rotation(entry, &by.rotation(&rotation));
            }
        };
        entry.copy_from_slice(moved.as_slice());
    }
}

/// A rigid motion or a reflection.
pub(crate) trait Isometry {
    const REFLECTS: bool;
    fn point(&self, point: Vec3) -> Vec3;
    fn vector(&self, vector: Vec3) -> Vec3;
    fn rotation(&self, rotation: &Quat) -> Quat;
}

/// A channel of fixed shape, with its values for a clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub(crate) channel: Channel,
    /// Frame-major, with at least one entry a frame. Flags are 0.0 and 1.0.
    pub(crate) values: Vec<f32>,
}

impl Column {
    pub(crate) fn width(&self) -> usize {
        self.channel.width().unwrap_or(1)
    }

    pub(crate) fn rows(&self, frames: &Range<usize>) -> &[f32] {
        rows(&self.values, self.width(), frames)
    }

    pub(super) fn slice(&self, frames: &Range<usize>) -> Self {
        Self { channel: self.channel.clone(), values: self.rows(frames).to_vec() }
    }

    /// The values at `times`, in frames. `None` if the channel cannot be resampled.
    pub(super) fn sample(&self, times: impl Iterator<Item = f64>) -> Option<Self> {
        let (quantity, width) = (self.channel.quantity, self.width());
        let last = self.values.len() / width - 1;
        let row = |frame: usize| &self.values[frame.min(last) * width..][..width];
        let mut values = Vec::new();
        for time in times {
            let time = match self.channel.sampling {
                Sampling::Nearest => time.round(),
                Sampling::Linear => time,
                Sampling::FixedRate | Sampling::Unknown => return None,
            };
            let (start, share) = (values.len(), time.fract() as f32);
            values.extend_from_slice(row(time as usize));
            if share == 0.0 {
                continue;
            }
            let next = row(time as usize + 1).chunks_exact(quantity.width());
            for (from, to) in values[start..].chunks_exact_mut(quantity.width()).zip(next) {
                match quantity.rotation(from).zip(quantity.rotation(to)) {
                    Some((a, b)) => quantity.set_rotation(from, &slerp(&a, &b, share)),
                    None => from.iter_mut().zip(to).for_each(|(a, b)| *a += (b - *a) * share),
                }
            }
        }
        Some(Self { channel: self.channel.clone(), values })
    }
}
