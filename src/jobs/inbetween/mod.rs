//! The in-betweening benchmark on motion files and datasets.

mod data;
mod export;
#[cfg(feature = "python")]
mod keywords;
mod predictions;
mod stats;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{json, to_value};

use super::page::{as_given, check_page, save_page, settings};
use crate::base::{Code, Error, Note, Result};
use crate::dataset::read_consistently;
use crate::eval::inbetween::{
    BASELINES, Benchmark, Entrant, Lafan1, MethodReport, Proceed, Protocol, report,
};
use crate::formats::settings::choices;
use crate::motion::Overrides;
use crate::report::InbetweenPage;
use data::Data;
use export::Destination;
use predictions::PredictionFile;

/// The word in `methods` that stands for every baseline.
const ALL_METHODS: &str = "all";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct InbetweenOptions {
    pub(crate) protocol: Protocol,
    /// Globs for the ids of test clips. Without any: a dataset's test split, or else subject 5.
    pub(crate) test: Vec<String>,
    /// Likewise. Without any: a dataset's training split, or else every other clip.
    pub(crate) train: Vec<String>,
    /// An npz with `x_mean` and `x_std`, in the source files' unit.
    pub(crate) stats: Option<PathBuf>,
    /// Baselines by name. Without any: the protocol's two.
    pub(crate) methods: Vec<String>,
    /// Files of predictions to score beside them.
    pub(crate) predictions: Vec<PathBuf>,
    /// A folder to write the windows and statistics to.
    pub(crate) export: Option<PathBuf>,
    /// Lets the export replace files that hold something else.
    pub(crate) overwrite: bool,
    /// A file to write the page to.
    pub(crate) report: Option<PathBuf>,
    /// The seed of the bootstrap.
    pub(crate) seed: u64,
    /// The caller sizes the thread pool by it, since models and `proceed` cannot move between threads.
    pub(crate) jobs: Option<NonZeroUsize>,
    pub(crate) reading: Overrides,
}

#[derive(Serialize)]
pub(crate) struct InbetweenResult {
    /// Whether all the data was read. If not, the scores are those of the rest.
    #[serde(skip)]
    pub(crate) ok: bool,
    /// Test windows.
    pub(crate) windows: usize,
    pub(crate) test_clips: usize,
    pub(crate) test_takes: usize,
    pub(crate) train_windows: usize,
    pub(crate) train_clips: usize,
    pub(crate) protocol: Protocol,
    #[serde(serialize_with = "by_name")]
    pub(crate) methods: Vec<MethodReport>,
    pub(crate) predictions: Vec<PredictionFile>,
    pub(crate) lafan1: Lafan1,
    pub(crate) notes: Vec<Note>,
    #[serde(skip)]
    benchmark: Benchmark,
}

impl InbetweenResult {
    /// The page of what [`inbetween`] made of these arguments. It is saved too, if they ask.
    pub(crate) fn page(&self, paths: &[PathBuf], options: &InbetweenOptions) -> Result<String> {
        let Self { benchmark, methods, lafan1, notes, .. } = self;
        let InbetweenOptions { test, train, stats, predictions, seed, reading, .. } = options;
        let asked = json!({
            "data": as_given(paths),
            "test": test,
            "train": train,
            "stats": as_given(stats.as_slice()),
            "predictions": as_given(predictions),
            "seed": seed,
        });
        let settings = settings([to_value(asked), to_value(&self.protocol), to_value(reading)]);
        let page = InbetweenPage { benchmark, methods, lafan1, notes, settings }.render();
        options.report.iter().try_for_each(|path| save_page(path, &page))?;
        Ok(page)
    }
}

/// Scores `models` beside the baselines and the files of predictions.
pub(crate) fn inbetween(
    paths: &[PathBuf],
    options: &InbetweenOptions,
    models: Vec<Entrant>,
    proceed: Proceed,
) -> Result<InbetweenResult> {
    let names = baseline_names(&options.methods)?;
    models.iter().try_for_each(check_name)?;
    options.report.as_deref().map(check_page).transpose()?;
    let inputs = paths.iter().chain(&options.stats).chain(&options.predictions).collect();
    let destination = |folder| Destination::new(folder, &inputs, options.overwrite);
    let destination = options.export.as_deref().map(destination).transpose()?;
    let learns = BASELINES.iter().any(|known| known.learns && names.contains(&known.name));
    let read = || {
        let mut data = Data::read(paths, options, proceed)?;
        let (used, changes) = (data.used(), std::mem::take(&mut data.changes));
        let (ok, kept) = (data.unread == 0, learns || destination.is_some());
        Ok((ok, used, changes, data.into_benchmark(options, kept, proceed)?))
    };
    let (ok, used, mut changes, benchmark) = read_consistently(paths, |_| false, read)?;
    let mut notes = benchmark.notes.clone();
    let unit = benchmark.test[0].provenance.unit;
    let mut entrants = baselines(&names, &benchmark)?;
    entrants.extend(models);
    let enter = |path: &PathBuf| PredictionFile::enter(path, &benchmark, unit, &mut entrants);
    let predictions = options.predictions.iter().map(enter).collect::<Result<Vec<_>>>()?;
    notes.extend(predictions.iter().flat_map(PredictionFile::notes));
    if let Some(destination) = &destination {
        notes.extend(export::export(destination, &benchmark, unit)?);
    }
    let mut methods = report(&benchmark, &entrants, options.seed, proceed)?;
    drop(entrants);
    predictions.iter().for_each(|file| file.forget_other_gaps(&mut methods));
    if options.stats.is_some() && !benchmark.has_own_statistics {
        changes.push("the statistics are not those of the training windows".to_owned());
    }
    Ok(InbetweenResult {
        ok,
        lafan1: Lafan1::compare(&used, &benchmark.protocol, changes, &methods),
        windows: benchmark.test_windows().count(),
        test_clips: benchmark.test.len(),
        test_takes: benchmark.test_takes(),
        train_windows: benchmark.train_windows,
        train_clips: benchmark.train_clips,
        protocol: benchmark.protocol.clone(),
        methods,
        predictions,
        notes,
        benchmark,
    })
}

/// The windows that [`inbetween`] would work on.
#[cfg(feature = "python")]
pub(crate) fn inbetween_benchmark(
    paths: &[PathBuf],
    options: &InbetweenOptions,
    proceed: Proceed,
) -> Result<Benchmark> {
    let read = || Data::read(paths, options, proceed)?.into_benchmark(options, true, proceed);
    read_consistently(paths, |_| false, read)
}

/// A baseline's name would have the model checked against that baseline's published numbers.
fn check_name(Entrant { name, .. }: &Entrant) -> Result<()> {
    if BASELINES.iter().any(|baseline| baseline.name == name) {
        let message = format!("`{name}` is a baseline; give the model another name");
        return Err(Error::new(Code::InbetweenBadMethod, message));
    }
    Ok(())
}

fn baseline_names(asked: &[String]) -> Result<Vec<&'static str>> {
    let known: Vec<&str> = BASELINES.iter().map(|known| known.name).chain([ALL_METHODS]).collect();
    if let Some(name) = asked.iter().find(|name| !known.contains(&name.as_str())) {
        let message = format!("there is no method `{name}`{}", choices(name, &known));
        return Err(Error::new(Code::InbetweenUnknownMethod, message));
    }
    let chosen = BASELINES.iter().filter(|baseline| match asked {
        [] => baseline.by_default,
        _ => asked.iter().any(|name| name == baseline.name || name == ALL_METHODS),
    });
    Ok(chosen.map(|baseline| baseline.name).collect())
}

fn baselines<'a>(names: &[&str], benchmark: &'a Benchmark) -> Result<Vec<Entrant<'a>>> {
    let chosen = BASELINES.iter().filter(|baseline| names.contains(&baseline.name));
    chosen
        .map(|baseline| {
            let method = (baseline.build)(benchmark.training())?;
            Ok(Entrant { name: baseline.name.to_owned(), method })
        })
        .collect()
}

fn by_name<S: Serializer>(methods: &[MethodReport], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(methods.iter().map(|method| (&method.name, method)))
}
