//! Windows of a dataset. `posemill.Windows` wraps this class.

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use super::dataset::{NativeDataset, arrays};
use super::values::{parse, to_python};
use crate::base::Result;
use crate::dataset::windows::Windows;

#[pyclass(frozen, name = "Windows", module = "posemill._native")]
struct NativeWindows(Windows);

#[pymethods]
impl NativeWindows {
    #[new]
    fn new(py: Python<'_>, dataset: &NativeDataset, options: &Bound<'_, PyAny>) -> PyResult<Self> {
        let options = parse(options)?;
        let open = || Windows::new(dataset.0.clone(), &options);
        Ok(Self(py.detach(|| open().map_err(|error| dataset.0.or_changed(error)))?))
    }

    fn facts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let selection = &self.0.selection;
        let columns = self.0.layouts.iter().map(|layout| {
            json!({
                "name": layout.name,
                "shape": layout.shape,
                "flags": layout.is_flags,
                "moved": layout.is_moved(),
            })
        });
        let facts = json!({
            "count": selection.count,
            "skeleton": selection.skeleton,
            "rates": selection.rates,
            "short_clips": selection.short_clips,
            "shards": selection.shards.len(),
            "columns": columns.collect::<Vec<_>>(),
            "fingerprint": self.0.fingerprint(),
        });
        to_python(py, &facts)
    }

    /// Compares the shards with their checksums. Ctrl-C is heard between two of them.
    fn verify(&self, py: Python<'_>) -> PyResult<()> {
        (0..self.0.selection.shards.len()).try_for_each(|shard| {
            py.detach(|| self.0.verify_shard(shard))?;
            py.check_signals()
        })
    }

    /// In the form of one skeleton's entry in `stats.json`.
    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &py.detach(|| self.0.stats())?.to_json())
    }

    /// Each clip's id, and the index of its first window.
    fn spans(&self) -> Vec<(&str, u64)> {
        self.0.selection.spans.iter().map(|span| (&*span.clip_id, span.first_window)).collect()
    }

    fn locate(&self, index: u64) -> PyResult<(&str, u64)> {
        self.check(index)?;
        let (span, start) = self.0.locate(index);
        Ok((&span.clip_id, start))
    }

    /// Takes each window's index and its turn in radians.
    fn read<'py>(
        &self,
        py: Python<'py>,
        wanted: Vec<(u64, f64)>,
    ) -> PyResult<Vec<Bound<'py, PyDict>>> {
        wanted.iter().try_for_each(|&(index, _)| self.check(index))?;
        let read = |&(index, turn): &(u64, f64)| self.0.read(index, turn);
        let windows = py.detach(|| wanted.iter().map(read).collect::<Result<Vec<_>>>())?;
        let named = |columns: Vec<Vec<f32>>| {
            self.0.layouts.iter().zip(columns).map(|(layout, values)| {
                (
                    layout.name.clone(),
                    [&[values.len() / layout.width().max(1)], &layout.shape[..]].concat(),
                    values,
                )
            })
        };
        windows.into_iter().map(|columns| arrays(py, named(columns))).collect()
    }
}

impl NativeWindows {
    fn check(&self, index: u64) -> PyResult<()> {
        let is_there = index < self.0.selection.count;
        is_there.then_some(()).ok_or_else(|| PyIndexError::new_err("there is no such window"))
    }
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<NativeWindows>()
}
