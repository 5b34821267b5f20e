//! The viewer's page, of clips in memory or on disk.

use std::path::PathBuf;

use pyo3::prelude::*;

use super::clip::NativeClip;
use super::values::{parse, table};
use crate::base::Result;
use crate::jobs::{Selection, Source, ViewOptions};
use crate::pipeline::single::stated;

/// Of motion. A notebook keeps every page that it shows, so this is less than the command's.
const NOTEBOOK_BYTES: usize = 4_000_000;

#[pyfunction]
fn view(
    sources: Vec<Bound<'_, PyAny>>,
    options: &Bound<'_, PyAny>,
    rule: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let source = |object: &Bound<'_, PyAny>| match object.cast::<NativeClip>() {
        Ok(native) => Ok(Source::Clip(Box::new(native.get().clip.clone()))),
        Err(_) => object.extract().map(Source::Path),
    };
    let sources: Vec<Source> = sources.iter().map(source).collect::<PyResult<_>>()?;
    let (options, (overrides, _)): (ViewOptions, _) = (parse(options)?, stated(table(rule)?)?);
    let page = || -> Result<String> {
        Ok(Selection::of(sources.into_iter(), options, &overrides)?.page(NOTEBOOK_BYTES))
    };
    Ok(rule.py().detach(page)?)
}

#[pyfunction]
fn save_page(py: Python<'_>, path: PathBuf, page: &str) -> PyResult<()> {
    Ok(py.detach(|| crate::jobs::save_page(&path, page))?)
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(save_page, module)?)?;
    module.add_function(wrap_pyfunction!(view, module)?)
}
