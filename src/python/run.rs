//! Running a recipe or `retarget`, here or on an executor.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use indicatif::ProgressBar;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyMapping};

use super::interrupt::{Stop, interruptible, protect_commits};
use super::values;
use crate::base::{Code, Error, Monitor, Result, Severity, counted, progress_bar};
use crate::formats::settings::Settings;
use crate::jobs::{self, Assess, RetargetOptions};
use crate::pipeline::single::parse_rule;
use crate::pipeline::{self, Executor, ReadyRecipe, Recipe, Schedule, Take};

/// Returns the dataset's folder, a summary of any refusals, and one of any doubts and warnings.
///
/// `deal` is a generator function of a list of orders. It yields an order's index with its result,
/// or `None` after a short wait, and cancels the rest when it is closed.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "those of `posemill.run`")]
fn run(
    py: Python<'_>,
    recipe: &Bound<'_, PyAny>,
    inputs: Vec<String>,
    output: Option<PathBuf>,
    marks: Option<PathBuf>,
    jobs: Option<NonZeroUsize>,
    strict: bool,
    force: bool,
    progress: bool,
    deal: Option<Py<PyAny>>,
) -> PyResult<(PathBuf, Option<String>, Option<String>)> {
    let source = if recipe.cast::<PyMapping>().is_ok() {
        RecipeArgument::Data(Settings::from_document(values::from_python(recipe)?)?)
    } else {
        RecipeArgument::File(recipe.extract()?)
    };
    let outcome = on_engine(py, progress, deal, |monitor, executor| {
        let recipe = match &source {
            RecipeArgument::File(path) => Recipe::read(path, &inputs, output.as_deref()),
            RecipeArgument::Data(data) => {
                Recipe::new(data, Path::new(""), &inputs, output.as_deref())
            }
        };
        let schedule = Schedule { jobs, force, ..Schedule::default() };
        pipeline::run_on(
            &recipe?.with_marks(marks.as_deref()),
            schedule,
            monitor,
            executor,
            &mut drop,
        )
    })?;

    let actions = outcome.assess().actions;
    let (refused, folder) = (outcome.contents.refusals(), outcome.output.display());
    let summary = (refused > 0).then(|| {
        let causes = actions.details(|severity| severity == Severity::Error).join("\n");
        format!("refused {}; see {folder}/rejected.jsonl\n{causes}", counted(refused, "input"))
    });
    let warnings =
        actions.details(|severity| matches!(severity, Severity::Doubt | Severity::Warning));
    let warnings = (!warnings.is_empty()).then(|| warnings.join("\n"));
    match summary {
        Some(summary) if strict => Err(Error::new(Code::RunStrict, summary).into()),
        _ => Ok((outcome.output, summary, warnings)),
    }
}

#[pyfunction]
fn recipe<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    values::to_python(py, &ReadyRecipe::named(name)?.settings()?.value)
}

#[pyfunction]
fn retarget<'py>(
    options: &Bound<'py, PyAny>,
    rule: &Bound<'py, PyAny>,
    progress: bool,
    deal: Option<Py<PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, (overrides, _)) = (rule.py(), parse_rule(values::table(rule)?)?);
    let options = RetargetOptions { overrides, ..values::parse(options)? };
    let job = |monitor: &dyn Monitor, executor: Option<&dyn Executor>| {
        jobs::retarget(options, monitor, executor)
    };
    values::to_python(py, &on_engine(py, progress, deal, job)?.assess())
}

/// Runs a job that Ctrl-C can stop, with a progress bar and the executor behind `deal`.
fn on_engine<T: Send>(
    py: Python<'_>,
    progress: bool,
    deal: Option<Py<PyAny>>,
    job: impl FnOnce(&dyn Monitor, Option<&dyn Executor>) -> Result<T> + Send,
) -> PyResult<T> {
    let bar = if progress { progress_bar() } else { ProgressBar::hidden() };
    let raised = OnceLock::new();
    protect_commits(py);
    let result = interruptible(py, |stop| {
        let dealer = deal.as_ref().map(|deal| Dealer { deal, stop, raised: &raised });
        job(&Watch { stop, bar: &bar }, dealer.as_ref().map(|dealer| dealer as &dyn Executor))
    });
    bar.finish_and_clear();
    result?.map_err(|error| raised.into_inner().unwrap_or_else(|| error.into()))
}

/// Builds one task, in a worker.
#[pyfunction]
fn execute_task(py: Python<'_>, order: &[u8]) -> PyResult<Vec<u8>> {
    Ok(interruptible(py, |stop| pipeline::execute_task(order, stop))??)
}

enum RecipeArgument {
    File(PathBuf),
    Data(Settings),
}

struct Watch<'a> {
    stop: &'a Stop,
    bar: &'a ProgressBar,
}

impl Monitor for Watch<'_> {
    fn expect(&self, bytes: u64) {
        self.bar.expect(bytes);
    }

    fn advance(&self, bytes: u64) {
        self.bar.advance(bytes);
    }

    fn proceed(&self) -> Result<()> {
        self.stop.proceed()
    }
}

struct Dealer<'a> {
    deal: &'a Py<PyAny>,
    stop: &'a Stop,
    /// What a task or the executor raised, for the caller to get as it is.
    raised: &'a OnceLock<PyErr>,
}

impl Dealer<'_> {
    fn take_all(&self, results: &Bound<'_, PyAny>, take: Take) -> PyResult<()> {
        for result in results.try_iter()? {
            self.stop.proceed()?;
            if let Some((index, receipt)) = result?.extract::<Option<(usize, Bound<PyBytes>)>>()? {
                take(index, receipt.as_bytes())?;
            }
        }
        Ok(())
    }
}

impl Executor for Dealer<'_> {
    fn execute(&self, orders: Vec<Vec<u8>>, take: Take) -> Result<()> {
        let done = Python::attach(|py| {
            let results = self.deal.bind(py).call1((PyList::new(py, orders)?,))?;
            self.take_all(&results, take).and(results.call_method0("close").map(drop))
        });
        done.map_err(|raised| {
            self.raised.get_or_init(|| raised);
            Error::new(Code::RunExecutor, "a task failed")
        })
    }
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(recipe, module)?)?;
    module.add_function(wrap_pyfunction!(retarget, module)?)?;
    module.add_function(wrap_pyfunction!(execute_task, module)?)
}
