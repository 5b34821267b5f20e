//! Comparing candidates with a reference.

use std::path::PathBuf;

use pyo3::prelude::*;
use serde_json::Value;

use super::interrupt::interruptible;
use super::values::{table, to_python};
use crate::base::Result;
use crate::formats::settings::Settings;
use crate::jobs::text::blind::answer_lines;
use crate::jobs::text::compare::lines;
use crate::jobs::{self, Assess, BlindOptions, CompareOptions, compare_monitored};

/// The result as `--json` has it, the lines of its actions, each candidate's means, the text
/// without and with `--details`, and the page.
#[pyfunction]
fn compare<'py>(options: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let (py, mut own) = (options.py(), table(options)?);
    own.retain(|_, value| !value.is_null());
    let options = CompareOptions::parse(&Settings::from_data(Value::Null), "", own)?;
    let (result, means, texts, page) = interruptible(py, |stop| -> Result<_> {
        let result = compare_monitored(&options, stop)?;
        let means = Vec::from_iter((0..result.candidates.len()).map(|index| result.scores(index)));
        let texts = [false, true].map(|details| lines(&result, details).join("\n"));
        let page = result.page(&options);
        Ok((result, means, texts, page))
    })??;
    let assessed = result.assess();
    to_python(py, &(&assessed, assessed.actions.lines(), means, texts, page))
}

#[pyfunction]
fn blind<'py>(options: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let (py, mut own, settings) = (options.py(), table(options)?, Settings::from_data(Value::Null));
    own.retain(|_, value| !value.is_null());
    let reading = CompareOptions::take_reading(&settings, "", &mut own)?;
    let options = BlindOptions { reading, ..settings.parse("", own.into())? };
    to_python(py, &interruptible(py, |stop| jobs::blind(&options, stop))??.assess())
}

/// The result as `--json` has it, and the lines that the command prints.
#[pyfunction]
fn answers(py: Python<'_>, key: PathBuf, files: Vec<PathBuf>) -> PyResult<Bound<'_, PyAny>> {
    let result = interruptible(py, |_| jobs::answers(&key, &files))??;
    let assessed = result.assess();
    to_python(py, &(&assessed, [assessed.actions.lines(), answer_lines(&result)].concat()))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(blind, module)?)?;
    module.add_function(wrap_pyfunction!(answers, module)?)?;
    module.add_function(wrap_pyfunction!(compare, module)?)
}
