//! Making one cell and scoring it, doing only what is missing or stale.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::attempt::{Attempt, Ending, WRITTEN};
use super::contents::checksum;
use super::measures::{Scored, measured};
use super::plan::Plan;
use super::reference::Compared;
use super::{CELLS, SweepOptions};
use crate::base::{Checksum, Class, Code, Error, Monitor, Note, Result};
use crate::dataset::MANIFEST;
use crate::eval::sweep::{Cell, Status};
use crate::pipeline::{self, Schedule, Workspace, read_json};

/// In a cell's folder.
const DATASET: &str = "dataset";

pub(super) struct CellRunner<'a> {
    pub(super) plan: &'a Plan,
    pub(super) options: &'a SweepOptions,
    /// Its root is absolute.
    pub(super) workspace: &'a Workspace,
    pub(super) monitor: &'a dyn Monitor,
    /// For each cell's recipe.
    pub(super) threads: Option<NonZeroUsize>,
}

/// A cell, before it is compared with the others.
#[derive(Default)]
pub(super) struct CellResult {
    pub(super) cell: Cell,
    /// For each score, how many of the clips that were read have it.
    pub(super) sources: BTreeMap<String, usize>,
    pub(super) refused: u64,
    /// Those of `compare`.
    pub(super) notes: Vec<Note>,
}

impl CellResult {
    fn add(&mut self, scored: Scored) {
        self.cell.clips = scored.clips;
        self.cell.scores.extend(scored.scores);
        self.sources.extend(scored.sources);
    }
}

/// Motion to score, and the checksum of its content.
type Motion = (PathBuf, Checksum);

impl CellRunner<'_> {
    /// A cell's own failure is part of the result. `Err` means an interruption or an output error.
    pub(super) fn make(&self, index: usize) -> Result<CellResult> {
        self.monitor.proceed()?;
        let (parameters, seed) = (self.plan.grid.values(index), self.plan.grid.seed(index));
        let folder = format!("{CELLS}/{}", Checksum::of_value(&(&parameters, seed)).short());
        let cell = Cell { parameters, seed, folder, reused: true, ..Cell::default() };
        let mut made = CellResult { cell, ..CellResult::default() };
        if let Err(fault) = self.fill(index, &mut made) {
            self.monitor.proceed()?;
            let status = match fault.kind() {
                code if code.entry().class == Class::Output => {
                    return Err(fault);
                }
                Code::SweepTimedOut => Status::TimedOut,
                _ => Status::Failed,
            };
            made.cell.mark(status, &fault);
        }
        Ok(made)
    }

    fn fill(&self, index: usize, made: &mut CellResult) -> Result<()> {
        let written = self.run_program(index, &mut made.cell)?;
        let built = self.run_recipe(index, written.as_ref(), made)?;
        let (Some(reference), Some((candidate, content))) =
            (&self.plan.reference, built.or(written))
        else {
            return Ok(());
        };
        let seed = made.cell.seed;
        let record = self.record(reference.key(seed, content));
        let compared: Compared = match read_json(&record) {
            Some(compared) => compared,
            None => {
                let compared = reference.compare(seed, &candidate, self.monitor)?;
                self.workspace.write_json(&record, &compared)?;
                compared
            }
        };
        made.add(compared.scored);
        compared.fault.iter().for_each(|fault| made.cell.mark(Status::Incomplete, fault));
        compared.missed_gate.iter().for_each(|fault| made.cell.mark(Status::Failed, fault));
        made.notes = compared.notes;
        Ok(())
    }

    fn run_program(&self, index: usize, cell: &mut Cell) -> Result<Option<Motion>> {
        let Some((program, calls)) = &self.plan.program else { return Ok(None) };
        let (call, root, limit_s) = (&calls[index], &self.workspace.root, program.timeout_s);
        let (record, retry) = (self.record(call.key), self.options.retry);
        let attempt = match read_json::<Attempt>(&record)
            .filter(|own| own.is_reusable(root, limit_s, retry))
        {
            Some(attempt) => attempt,
            None => {
                let command = |output: &Path| {
                    let mut command = program.command(call, (&self.plan.grid, index), output);
                    command.current_dir(&self.plan.folder);
                    command
                };
                let attempt = Attempt::make(root, call.key, command, limit_s, self.monitor)?;
                self.workspace.write_json(&record, &attempt)?;
                cell.reused = false;
                attempt
            }
        };
        (cell.folder, cell.time_s) = (attempt.folder, attempt.time_s);
        match attempt.ending {
            Ending::Wrote(content) => Ok(Some((root.join(&cell.folder).join(WRITTEN), content))),
            Ending::Failed(fault) => Err(fault),
            Ending::TimedOut => {
                let message = format!("the program was ended at its limit of {} s", cell.time_s);
                Err(Error::new(Code::SweepTimedOut, message))
            }
        }
    }

    /// The run skips what is up to date, and reports the original build times of reused parts.
    fn run_recipe(
        &self,
        index: usize,
        written: Option<&Motion>,
        made: &mut CellResult,
    ) -> Result<Option<Motion>> {
        let Some(varied) = &self.plan.recipe else { return Ok(None) };
        let cell = &mut made.cell;
        let dataset = self.workspace.root.join(&cell.folder).join(DATASET);
        let written = written.map(|(folder, _)| vec![folder.to_string_lossy().into_owned()]);
        let inputs = written.as_ref().unwrap_or(&self.options.inputs);
        let was_reused = std::mem::take(&mut cell.reused);
        let recipe = varied.recipe((&self.plan.grid, index), inputs, &dataset)?;
        let schedule = Schedule { jobs: self.threads, force: true, ..Schedule::default() };
        let outcome = pipeline::run(&recipe, schedule, self.monitor)?;
        cell.reused = was_reused && outcome.inputs_reused == outcome.inputs;
        cell.time_s += outcome.timings.times.iter().map(|step| step.total_s).sum::<f64>();
        made.add(measured(&dataset)?);
        made.refused = outcome.contents.refusals();
        let content = checksum(&dataset.join(MANIFEST))?;
        Ok(Some((dataset, content)))
    }

    fn record(&self, key: Checksum) -> PathBuf {
        self.workspace.hidden(CELLS).join(format!("{key}.json"))
    }
}
