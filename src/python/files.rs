//! Loading files, and the commands whose result is plain data.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use pyo3::prelude::*;

use super::clip::NativeClip;
use super::interrupt::{Stop, interruptible};
use super::values::{parse, table, to_python};
use crate::base::Result;
use crate::dataset::read_consistently;
use crate::jobs::{self, Assess, ConvertOptions, Verification};
use crate::motion::Limits;
use crate::pipeline::single::parse_rule;
use crate::source::{Input, OpenOptions, Source, Spec};

/// Runs a job, and gives what its command prints under `--json`.
pub(super) fn as_json<T: Assess + Send>(
    py: Python<'_>,
    job: impl FnOnce(&Stop) -> Result<T> + Send,
) -> PyResult<Bound<'_, PyAny>> {
    to_python(py, &interruptible(py, job)??.assess())
}

#[pyfunction]
fn load(py: Python<'_>, path: PathBuf, rule: &Bound<'_, PyAny>) -> PyResult<Vec<NativeClip>> {
    let (overrides, labels) = parse_rule(table(rule)?)?;
    let mut clips = py.detach(move || Input::file(&path).load(&overrides, &Limits::default()))?;
    clips.iter_mut().for_each(|clip| clip.labels.extend(labels.clone()));
    Ok(clips.into_iter().map(NativeClip::from).collect())
}

#[pyfunction]
fn load_all(
    paths: Vec<PathBuf>,
    jobs: Option<NonZeroUsize>,
    rule: &Bound<'_, PyAny>,
) -> PyResult<Vec<NativeClip>> {
    let (overrides, labels) = parse_rule(table(rule)?)?;
    let read = |monitor: &Stop| {
        let options = OpenOptions {
            jobs,
            monitor,
            has_robot: &|_| overrides.robot.is_some(),
            ..Default::default()
        };
        let (source, mut clips) =
            (Source::open_in_order(&Spec::paths(&paths), &options)?, Vec::new());
        source.check_found()?;
        let load = |input: &Input| input.load(&overrides, &Limits::default());
        source.for_each_in_order(jobs, monitor, load, |_, read| {
            read.map(|read| clips.extend(read))
        })?;
        Ok(clips)
    };
    let mut clips =
        interruptible(rule.py(), |stop| read_consistently(&paths, |_| true, || read(stop)))??;
    clips.iter_mut().for_each(|clip| clip.labels.extend(labels.clone()));
    Ok(clips.into_iter().map(NativeClip::from).collect())
}

#[pyfunction]
fn inspect<'py>(
    paths: Vec<PathBuf>,
    map: Option<PathBuf>,
    jobs: Option<NonZeroUsize>,
    rule: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let (overrides, _) = parse_rule(table(rule)?)?;
    as_json(rule.py(), |stop| jobs::inspect(&paths, map.as_deref(), &overrides, jobs, stop))
}

#[pyfunction]
fn verify(
    py: Python<'_>,
    dataset: PathBuf,
    jobs: Option<NonZeroUsize>,
) -> PyResult<Bound<'_, PyAny>> {
    as_json(py, |stop| Verification::of(&dataset, jobs, stop))
}

#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "those of `posemill.convert`")]
fn convert<'py>(
    sources: Vec<Bound<'py, PyAny>>,
    output: PathBuf,
    format_and_layout: (Option<String>, Bound<'py, PyAny>),
    model: Option<PathBuf>,
    keying: &Bound<'py, PyAny>,
    overwrite: bool,
    jobs: Option<NonZeroUsize>,
    rule: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let spec = |source: &Bound<'py, PyAny>| match source.cast::<NativeClip>() {
        Ok(native) => Ok(Spec::Clip(native.get().clip.clone().into())),
        Err(_) => source.extract().map(Spec::Path),
    };
    let (format, layout) = format_and_layout;
    let inputs = sources.iter().map(spec).collect::<PyResult<_>>()?;
    let ((overrides, _), keying) = (parse_rule(table(rule)?)?, parse(keying)?);
    let options = ConvertOptions {
        inputs,
        output,
        format,
        layout: parse(&layout)?,
        overrides,
        model,
        keying,
        overwrite,
        jobs,
    };
    as_json(rule.py(), |stop| jobs::convert(options, stop))
}

#[pyfunction]
fn lint<'py>(
    paths: Vec<String>,
    rules: Option<PathBuf>,
    model: Option<PathBuf>,
    fix: Option<PathBuf>,
    flags: (bool, bool),
    jobs: Option<NonZeroUsize>,
    rule: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let (overrides, _) = parse_rule(table(rule)?)?;
    let (overwrite, strict) = flags;
    let options =
        jobs::LintOptions { paths, rules, model, fix, overwrite, strict, overrides, jobs };
    as_json(rule.py(), |stop| jobs::lint(&options, stop))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(load, module)?)?;
    module.add_function(wrap_pyfunction!(load_all, module)?)?;
    module.add_function(wrap_pyfunction!(inspect, module)?)?;
    module.add_function(wrap_pyfunction!(lint, module)?)?;
    module.add_function(wrap_pyfunction!(verify, module)?)?;
    module.add_function(wrap_pyfunction!(convert, module)?)
}
