//! Loading files, and the commands whose result is plain data.

use std::path::PathBuf;

use pyo3::prelude::*;
use serde::Serialize;
use serde_json::json;

use super::clip::NativeClip;
use super::values::{table, to_python};
use crate::jobs;
use crate::motion::{Limits, Result};
use crate::pipeline::Input;
use crate::pipeline::single::stated;

/// Runs a job, and gives what its command prints under `--json`.
pub(super) fn as_json<T: Serialize + Send + 'static>(
    py: Python<'_>,
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<Bound<'_, PyAny>> {
    to_python(py, &py.detach(job)?)
}

#[pyfunction]
fn load(py: Python<'_>, path: PathBuf, rule: &Bound<'_, PyAny>) -> PyResult<Vec<NativeClip>> {
    let (overrides, labels) = stated(table(rule)?)?;
    let mut clips = py.detach(move || Input::file(&path).load(&overrides, &Limits::default()))?;
    clips.iter_mut().for_each(|clip| clip.labels.extend(labels.clone()));
    Ok(clips.into_iter().map(NativeClip::from).collect())
}

#[pyfunction]
fn inspect<'py>(paths: Vec<PathBuf>, rule: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let (overrides, _) = stated(table(rule)?)?;
    as_json(rule.py(), move || jobs::inspect(&paths, &overrides))
}

#[pyfunction]
fn verify(py: Python<'_>, dataset: PathBuf) -> PyResult<Bound<'_, PyAny>> {
    as_json(py, move || Ok(jobs::verdict(&jobs::verify(dataset)?)))
}

#[pyfunction]
fn convert<'py>(
    source: PathBuf,
    target: PathBuf,
    rule: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let (overrides, _) = stated(table(rule)?)?;
    as_json(rule.py(), move || Ok(json!({ "files": jobs::convert(&source, &target, &overrides)? })))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(load, module)?)?;
    module.add_function(wrap_pyfunction!(inspect, module)?)?;
    module.add_function(wrap_pyfunction!(verify, module)?)?;
    module.add_function(wrap_pyfunction!(convert, module)?)
}
