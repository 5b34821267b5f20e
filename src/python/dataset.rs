//! A finished dataset. `posemill.Dataset` wraps these classes.

use std::path::PathBuf;

use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::clip::NativeClip;
use super::values::to_python;
use crate::dataset::{Array, Catalogue, ClipRow, Dataset};
use crate::report::run::summary;

#[pyclass(frozen, name = "Dataset", module = "posemill._native")]
pub(super) struct NativeDataset(pub(super) Dataset);

#[pymethods]
impl NativeDataset {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(Self(py.detach(|| Dataset::open(&path))?))
    }

    fn manifest<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.0.manifest)
    }

    fn text(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        Ok(py.detach(|| self.0.text(name).map_err(|error| self.0.or_changed(error)))?)
    }

    /// The number of clips, and a line that tells how much there is.
    fn summary(&self, py: Python<'_>) -> PyResult<(u64, String)> {
        let contents = py.detach(|| self.0.contents().map_err(|error| self.0.or_changed(error)))?;
        let total = contents.total();
        let splits: Vec<_> = (contents.splits().iter())
            .map(|(split, amount)| format!("{} {}", amount.clips, split.name()))
            .collect();
        Ok((total.clips, format!("{total} ({})", splits.join(", "))))
    }

    fn html(&self, py: Python<'_>) -> PyResult<String> {
        let contents = py.detach(|| self.0.contents().map_err(|error| self.0.or_changed(error)))?;
        Ok(summary(&self.0.root, &contents))
    }

    fn catalogue(&self, py: Python<'_>) -> PyResult<NativeCatalogue> {
        let read = || Catalogue::new(self.0.clone()).map_err(|error| self.0.or_changed(error));
        Ok(NativeCatalogue(py.detach(read)?))
    }
}

#[pyclass(frozen, name = "Catalogue", module = "posemill._native")]
struct NativeCatalogue(Catalogue);

#[pymethods]
impl NativeCatalogue {
    /// Each clip's id and shard.
    fn places(&self) -> Vec<(&str, &str)> {
        self.0.rows.iter().map(|row| (row.clip_id.as_str(), row.shard.as_str())).collect()
    }

    fn rows<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.0.rows)
    }

    fn clip(&self, py: Python<'_>, index: usize, thoroughly: bool) -> PyResult<NativeClip> {
        let row = self.row(index)?;
        Ok(py.detach(|| self.0.clip(row, thoroughly))?.into())
    }

    fn frames<'py>(
        &self,
        py: Python<'py>,
        index: usize,
        thoroughly: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let row = self.row(index)?;
        arrays(py, py.detach(|| self.0.arrays(row, thoroughly))?)
    }
}

impl NativeCatalogue {
    fn row(&self, index: usize) -> PyResult<&ClipRow> {
        self.0.rows.get(index).ok_or_else(|| PyIndexError::new_err("there is no such clip"))
    }
}

/// NumPy takes the values over without a copy.
pub(super) fn arrays(
    py: Python<'_>,
    columns: impl IntoIterator<Item = Array>,
) -> PyResult<Bound<'_, PyDict>> {
    let arrays = PyDict::new(py);
    for (name, shape, values) in columns {
        let array = ndarray::ArrayD::from_shape_vec(shape, values)
            .map_err(|_| PyValueError::new_err(format!("`{name}` lacks the manifest's shape")))?;
        arrays.set_item(name, numpy::PyArray::from_owned_array(py, array))?;
    }
    Ok(arrays)
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<NativeDataset>()?;
    module.add_class::<NativeCatalogue>()
}
