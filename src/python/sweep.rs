//! Running a sweep.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyMapping;

use super::interrupt::{interruptible, protect_commits};
use super::values::{from_python, to_python};
use crate::cli::sweep::lines;
use crate::formats::settings::Settings;
use crate::jobs::{self, SweepOptions};

/// The result as `--json` has it, its text, and its page.
#[pyfunction]
fn sweep<'py>(
    plan: &Bound<'py, PyAny>,
    inputs: Vec<String>,
    output: Option<PathBuf>,
    jobs: NonZeroUsize,
    retry: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let settings = if plan.cast::<PyMapping>().is_ok() {
        Settings::from_document(from_python(plan)?)?
    } else {
        jobs::read_plan(&plan.extract::<PathBuf>()?)?
    };
    let options = SweepOptions { inputs, output, jobs, retry };
    protect_commits(plan.py());
    let result = interruptible(plan.py(), |stop| jobs::sweep(&settings, &options, stop))??;
    to_python(plan.py(), &(&result, lines(&result).join("\n"), &result.page))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(sweep, module)?)
}
