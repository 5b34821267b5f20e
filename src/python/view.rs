//! The viewer's page, of clips in memory or on disk, and the explorer.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;

use super::clip::NativeClip;
use super::interrupt::interruptible;
use super::values::{parse, table};
use crate::jobs::{Explorer, Selection, ViewOptions};
use crate::pipeline::single::parse_rule;
use crate::source::Spec;

/// The most that motion may take in a page. A notebook keeps every page that it shows, so this is
/// less than the command allows.
const NOTEBOOK_BYTES: usize = 4_000_000;

#[pyfunction]
fn view(
    sources: Vec<Bound<'_, PyAny>>,
    options: &Bound<'_, PyAny>,
    rule: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let spec = |object: &Bound<'_, PyAny>| match object.cast::<NativeClip>() {
        Ok(native) => Ok(Spec::Clip(Arc::new(native.get().clip.clone()))),
        Err(_) => object.extract().map(Spec::Path),
    };
    let specs: Vec<Spec> = sources.iter().map(spec).collect::<PyResult<_>>()?;
    let (options, (overrides, _)): (ViewOptions, _) = (parse(options)?, parse_rule(table(rule)?)?);
    Ok(interruptible(rule.py(), |stop| {
        Selection::of(&specs, options, &overrides, stop).map(|mut all| all.page(NOTEBOOK_BYTES))
    })??)
}

#[pyfunction]
fn save_page(py: Python<'_>, path: PathBuf, page: &str) -> PyResult<()> {
    Ok(py.detach(|| crate::jobs::save_page(&path, page))?)
}

/// Holds the explorer until it is closed.
#[pyclass(frozen, name = "Explorer", module = "posemill._native")]
struct NativeExplorer {
    #[pyo3(get)]
    url: String,
    #[pyo3(get)]
    marks: PathBuf,
    running: Mutex<Option<Explorer>>,
}

#[pymethods]
impl NativeExplorer {
    #[new]
    fn new(
        paths: Vec<PathBuf>,
        options: &Bound<'_, PyAny>,
        rule: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let (options, (overrides, _)) = (parse(options)?, parse_rule(table(rule)?)?);
        let explorer =
            interruptible(rule.py(), |stop| Explorer::start(paths, options, overrides, stop))??;
        let (url, marks) = (explorer.url.clone(), explorer.marks.clone());
        Ok(Self { url, marks, running: Some(explorer).into() })
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| drop(self.running.lock().map(|mut running| running.take())));
    }
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<NativeExplorer>()?;
    module.add_function(wrap_pyfunction!(save_page, module)?)?;
    module.add_function(wrap_pyfunction!(view, module)?)
}
