//! An array of positions, in any usual order of axes, as one track for each sample or person.

use ndarray::{Array4, ArrayView1, Axis, Ix4};

use super::figure::is_known;
use super::sets::JointSet;
use crate::base::{Code, Error, Result};
use crate::formats::npz::archive::Array;
use crate::math::{Vec3, stats};
use crate::motion::Limits;

/// How far from 1 the length of a stored quaternion is, at most.
const UNIT_ROUNDING: f32 = 1e-2;

pub(in crate::formats::npz) struct Samples {
    /// The array's key and shape, for a message.
    pub(super) description: String,
    pub(super) joints: usize,
    /// Frame-major, with NaN for a lost joint. There is at least one.
    pub(super) tracks: Vec<Vec<Vec3>>,
}

/// The sizes of four axes, and the order that makes them samples, frames, joints and coordinates.
pub(super) fn axes(shape: &[usize]) -> Option<([usize; 4], [usize; 4])> {
    let sizes = match *shape {
        [a, b, c] => [1, a, b, c],
        [a, b, c, d] => [a, b, c, d],
        _ => return None,
    };
    match sizes {
        [_, joints, 3, 4] if JointSet::with_count(joints).next().is_some() => {
            Some((sizes, [0, 3, 1, 2]))
        }
        [_, _, (1..), 3 | 4] => Some((sizes, [0, 1, 2, 3])),
        [_, (1..), 3, _] => Some((sizes, [0, 3, 1, 2])),
        _ => None,
    }
}

impl Samples {
    pub(in crate::formats::npz) fn of(array: &Array, limits: &Limits) -> Result<Self> {
        let description = array.description();
        let refusal = |cause: &str| Error::new(Code::NpzShape, format!("{description}, {cause}"));
        let wrong = || {
            refusal("but must be (frames, joints, 3) or (joints, 3, frames), or a batch of those")
        };
        let (sizes, order) = axes(array.shape()).ok_or_else(wrong)?;
        let [count, frames, joints, _] = order.map(|axis| sizes[axis]);
        limits.check_joints(joints)?;
        limits.check_clip(joints, count.saturating_mul(frames.max(1)) as u64)?;
        if count == 0 {
            return Err(refusal("so it holds no sample"));
        }
        let values = array
            .numbers::<f32>()?
            .into_shape_with_order(Ix4(sizes[0], sizes[1], sizes[2], sizes[3]));
        let mut values = values.map_err(|_| wrong())?.permuted_axes(order);
        let is_unit = |row: ArrayView1<f32>| (row.dot(&row) - 1.0).abs() < UNIT_ROUNDING;
        if values.dim().3 == 4 && frames > 0 && values.rows().into_iter().all(is_unit) {
            return Err(refusal("and holds quaternions, not positions with a confidence"));
        }
        if order[1] == 1 && has_frames_first(&values) {
            values.swap_axes(0, 1);
        }
        let tracks = values.outer_iter().map(|own| own.rows().into_iter().map(point).collect());
        Ok(Self { tracks: tracks.collect(), description, joints })
    }

    pub(super) fn frames(&self) -> impl Iterator<Item = &[Vec3]> + Clone {
        self.tracks.iter().flat_map(|track| track.chunks_exact(self.joints))
    }

    /// The earliest frame in which any sample lacks a joint.
    pub(in crate::formats::npz) fn first_lost(&self) -> Option<usize> {
        let lost = |track: &Vec<Vec3>| track.iter().position(|at| !is_known(at));
        self.tracks.iter().filter_map(lost).min().map(|place| place / self.joints)
    }

    /// Drops the padding after each sample's number of frames.
    pub(super) fn cut_to(&mut self, lengths: &Array) -> Result<()> {
        let (count, frames) = (self.tracks.len(), self.tracks[0].len() / self.joints);
        let wrong = || {
            let message =
                format!("`lengths` must hold {count} number(s) from 0 up, as {}", self.description);
            Error::new(Code::NpzShape, message)
        };
        let lengths = lengths.numbers::<i64>()?;
        if lengths.len() != count || lengths.iter().any(|&length| length < 0) {
            return Err(wrong());
        }
        for (track, length) in self.tracks.iter_mut().zip(lengths) {
            track.truncate(frames.min(length as usize) * self.joints);
        }
        Ok(())
    }

    /// A frame of zeros is padding, or a person who was not found.
    pub(super) fn lose_empty_frames(&mut self) {
        let frames = self.tracks.iter_mut().flat_map(|own| own.chunks_exact_mut(self.joints));
        for frame in frames.filter(|frame| frame.iter().all(|at| *at == Vec3::zeros())) {
            frame.fill(Vec3::repeat(f32::NAN));
        }
    }
}

/// A fourth number is a confidence, and is 0 for a joint that was not seen.
fn point(row: ArrayView1<f32>) -> Vec3 {
    let is_seen = row.get(3).is_none_or(|&confidence| confidence > 0.0);
    if is_seen { Vec3::new(row[0], row[1], row[2]) } else { Vec3::repeat(f32::NAN) }
}

/// Whether the first two axes are frames and people. Time is the longer of them, and the one along
/// which joints move far less from one entry to the next.
fn has_frames_first(values: &Array4<f32>) -> bool {
    let step = |axis: usize| {
        let entries = || values.axis_iter(Axis(axis));
        let pairs = entries().zip(entries().skip(1));
        let steps = pairs.flat_map(|(a, b)| a.into_iter().zip(b).map(|(a, b)| (a - b).abs()));
        stats::mean(steps.filter(|step| step.is_finite())).unwrap_or(f32::INFINITY)
    };
    let (first, second, ..) = values.dim();
    second > 0 && first > second && 2.0 * step(0) < step(1)
}
