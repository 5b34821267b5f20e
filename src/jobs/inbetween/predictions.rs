//! Files of predictions, entered beside the baselines.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::{Error, Note, Result};
use crate::eval::inbetween::{Benchmark, Entrant, Findings, MethodReport, Predictions};
use crate::formats::npz::archive::Archive;
use crate::motion::{Limits, Unit};

#[derive(Serialize)]
pub(crate) struct PredictionFile {
    /// Its name among the methods.
    method: String,
    path: PathBuf,
    #[serde(flatten)]
    findings: Findings,
}

impl PredictionFile {
    /// Adds the file to `entrants`. Its lengths are expected in `unit`.
    pub(super) fn enter(
        path: &Path,
        benchmark: &Benchmark,
        unit: Unit,
        entrants: &mut Vec<Entrant>,
    ) -> Result<Self> {
        let (predictions, findings) =
            read(path, benchmark, unit).map_err(|error| error.in_file(path.display()))?;
        let stem = path.file_stem().unwrap_or_default().display().to_string();
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let mut names = [stem.clone()].into_iter().chain(numbered);
        let is_free = |name: &String| entrants.iter().all(|entrant| entrant.name != *name);
        let name = names.find(is_free).unwrap_or_default();
        entrants.push(Entrant { name: name.clone(), method: Box::new(predictions) });
        Ok(Self { method: name, path: path.to_owned(), findings })
    }

    pub(super) fn notes(&self) -> impl Iterator<Item = Note> {
        self.findings
            .notes
            .iter()
            .map(|note| note.reworded(format!("{}: {}", self.method, note.message())))
    }

    /// A gap that the file does not try is no failure.
    pub(super) fn forget_other_gaps(&self, methods: &mut [MethodReport]) {
        for report in methods.iter_mut().filter(|report| report.name == self.method) {
            report.failures.retain(|gap, _| self.findings.gaps.contains(gap));
            report.flipped.retain(|gap, _| self.findings.gaps.contains(gap));
        }
    }
}

fn read(path: &Path, benchmark: &Benchmark, unit: Unit) -> Result<(Predictions, Findings)> {
    let (limits, unreadable) = (Limits::default(), |cause| Error::reading(path, &cause));
    limits.check_file(fs::metadata(path).map_err(unreadable)?.len())?;
    let bytes = fs::read(path).map_err(unreadable)?;
    Predictions::read(&Archive::open(&bytes, &limits)?, benchmark, unit)
}
