//! The in-betweening benchmark, with Python functions among its methods.

mod caller;
mod frames;
mod model;

use std::path::PathBuf;

use clap::ValueEnum;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::values;
use crate::eval::inbetween::Entrant;
use crate::jobs::text::inbetween::lines;
use crate::jobs::{self, Assess, InbetweenOptions, InbetweenResult};
use crate::report::table::Style;
use caller::Caller;
use frames::Frames;
use model::Model;

/// The command's output for each `--format`, without and with `--details`.
type Tables = Vec<(String, [String; 2])>;

/// The result as `--json` has it, the lines of its actions, its tables and its page.
#[pyfunction]
fn inbetween<'py>(
    paths: Vec<PathBuf>,
    models: Vec<(String, Py<PyAny>)>,
    options: &Bound<'py, PyDict>,
) -> PyResult<(Bound<'py, PyAny>, Vec<String>, Tables, String)> {
    let (py, options) = (options.py(), parse(options)?);
    let (result, page) = Caller::serve(py, options.jobs, |caller| {
        let models =
            Vec::from_iter(models.into_iter().map(|(name, call)| Model::new(name, call, caller)));
        let entrants = models
            .iter()
            .map(|model| Entrant { name: model.name.clone(), method: Box::new(model) });
        let proceed = || caller.check_signals();
        let mut result = jobs::inbetween(&paths, &options, entrants.collect(), &proceed)?;
        let notes = Vec::from_iter(models.iter().flat_map(|model| model.notes(&result.methods)));
        result.notes.extend(notes);
        let page = result.page(&paths, &options)?;
        Ok((result, page))
    })?;
    let assessed = result.assess();
    Ok((values::to_python(py, &assessed)?, assessed.actions.lines(), tables(&result), page))
}

/// The fields of `posemill.TrainingWindows`.
#[pyfunction]
fn training_windows<'py>(
    paths: Vec<PathBuf>,
    options: &Bound<'py, PyDict>,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, options) = (options.py(), parse(options)?);
    let (frames, benchmark) = Caller::serve(py, options.jobs, |caller| {
        let benchmark = jobs::inbetween_benchmark(&paths, &options, &|| caller.check_signals())?;
        let windows = Vec::from_iter(benchmark.training().windows());
        let joints = benchmark.test[0].skeleton().len();
        let mut frames = Frames::reserve(windows.len(), benchmark.protocol.train_window, joints)?;
        for window in windows {
            frames.push(window.clip.skeleton(), &window.poses(0..window.length));
        }
        Ok((frames, benchmark))
    })?;
    let windows = || benchmark.training().windows();
    let rates = windows().map(|window| window.clip.fps());
    let fields = frames::describe(py, benchmark.test[0].skeleton(), rates)?;
    frames.store(&fields, "")?;
    fields.set_item("clip_id", Vec::from_iter(windows().map(|window| window.clip.id())))?;
    fields.set_item("start", Vec::from_iter(windows().map(|window| window.start)))?;
    fields.set_item("context", benchmark.protocol.context)?;
    fields.set_item("notes", values::to_python(py, &benchmark.notes)?)?;
    Ok(fields)
}

fn parse(options: &Bound<'_, PyDict>) -> PyResult<InbetweenOptions> {
    Ok(InbetweenOptions::from_keywords(values::table(options.as_any())?)?)
}

fn tables(result: &InbetweenResult) -> Tables {
    let set = |style: &Style| {
        let texts = [false, true].map(|details| lines(result, *style, details).join("\n"));
        Some((style.to_possible_value()?.get_name().to_owned(), texts))
    };
    Style::value_variants().iter().filter_map(set).collect()
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(inbetween, module)?)?;
    module.add_function(wrap_pyfunction!(training_windows, module)?)
}
