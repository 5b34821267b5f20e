//! Stretches of frames, copied into arrays that Python owns.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::base::{Code, Error, Result};
use crate::math::to_wxyz;
use crate::motion::{Poses, Skeleton};

/// Rows of equal length, with a rotation and a translation for every joint.
pub(super) struct Frames {
    /// Rows, frames and joints.
    shape: [usize; 3],
    rotations: Vec<f32>,
    translations: Vec<f32>,
}

impl Frames {
    pub(super) fn reserve(rows: usize, frames: usize, joints: usize) -> Result<Self> {
        let room = |width: usize| {
            let mut values = Vec::new();
            let size = [frames, joints, width].into_iter().fold(rows, usize::saturating_mul);
            values.try_reserve_exact(size).map(|()| values).map_err(|_| {
                let message = format!("{rows} windows do not fit in memory; raise the stride");
                Error::new(Code::InbetweenBadProtocol, message)
            })
        };
        Ok(Self { shape: [rows, frames, joints], rotations: room(4)?, translations: room(3)? })
    }

    pub(super) fn push(&mut self, skeleton: &Skeleton, poses: &Poses) {
        self.rotations.extend(poses.rotations.iter().flat_map(to_wxyz));
        for frame in 0..poses.frames() {
            for joint in 0..skeleton.len() {
                self.translations.extend(poses.translation(skeleton, frame, joint).iter());
            }
        }
    }

    /// Under `rotations` and `translations`, each after `prefix`.
    pub(super) fn store(self, fields: &Bound<'_, PyDict>, prefix: &str) -> PyResult<()> {
        let [rows, frames, joints] = self.shape;
        let arrays = [("rotations", self.rotations, 4), ("translations", self.translations, 3)];
        for (key, values, width) in arrays {
            let array = PyArray1::from_vec(fields.py(), values);
            fields
                .set_item([prefix, key].concat(), array.reshape([rows, frames, joints, width])?)?;
        }
        Ok(())
    }
}

/// The joints that all rows share, and each row's frame rate.
pub(super) fn describe<'py>(
    py: Python<'py>,
    skeleton: &Skeleton,
    rates: impl IntoIterator<Item = f64>,
) -> PyResult<Bound<'py, PyDict>> {
    let parents = skeleton.iter().map(|joint| joint.parent.map_or(-1, |parent| parent as i64));
    let fields = PyDict::new(py);
    fields.set_item("names", PyTuple::new(py, skeleton.iter().map(|joint| &joint.name))?)?;
    fields.set_item("parents", PyArray1::from_iter(py, parents))?;
    fields.set_item("fps", PyArray1::from_iter(py, rates))?;
    Ok(fields)
}
