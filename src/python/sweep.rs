//! Running a sweep.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyMapping;

use super::interrupt::{interruptible, protect_commits};
use super::values::{from_python, to_python};
use crate::formats::settings::Settings;
use crate::jobs::text::sweep::lines;
use crate::jobs::{self, Assess, SweepOptions};

/// The result as `--json` has it, the lines of its actions, its text, and its page.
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
    let assessed = result.assess();
    to_python(
        plan.py(),
        &(&assessed, assessed.actions.lines(), lines(&result).join("\n"), &result.page),
    )
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(sweep, module)?)
}
