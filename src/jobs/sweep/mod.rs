//! Running a recipe or a program over a full grid of settings, and scoring each cell.

mod attempt;
mod cell;
mod contents;
mod goals;
mod levels;
mod measures;
mod plan;
mod process;
mod program;
mod reference;
mod table;
mod varied;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde::Serialize;

pub(crate) use varied::read_settings as read_plan;

use super::page::{check_page, save_page};
use crate::base::{Code, Error, Monitor, Note, Result, counted, pool};
use crate::eval::sweep::{Analysis, Cell, Grid, Status, analyse};
use crate::formats::settings::Settings;
use crate::output::{Policy, Replace, Signature, real_path};
use crate::pipeline::Workspace;
use crate::report::sweep::SweepPage;
use cell::{CellResult, CellRunner};
use plan::Plan;

/// In the output folder.
const CELLS: &str = "cells";
const TABLE: &str = "cells.parquet";
const PAGE: &str = "sweep.html";

pub(crate) struct SweepOptions {
    /// If there are any, they replace the recipe's `input.paths`.
    pub(crate) inputs: Vec<String>,
    pub(crate) output: Option<PathBuf>,
    /// Cells under way at once.
    pub(crate) jobs: NonZeroUsize,
    /// Whether a program that failed or timed out before is run again.
    pub(crate) retry: bool,
}

#[derive(Serialize)]
pub(crate) struct SweepResult {
    /// Whether any cell has the status `ok`.
    #[serde(skip)]
    pub(crate) ok: bool,
    pub(crate) output: PathBuf,
    pub(crate) table: PathBuf,
    pub(crate) report: PathBuf,
    #[serde(flatten)]
    pub(crate) grid: Grid,
    #[serde(flatten)]
    pub(crate) analysis: Analysis,
    pub(crate) cells: Vec<Cell>,
    #[serde(serialize_with = "Note::messages")]
    pub(crate) warnings: Vec<Note>,
    pub(crate) notes: Vec<Note>,
    #[serde(skip)]
    pub(crate) page: String,
}

/// `monitor` is told of cells, not of bytes.
pub(crate) fn sweep(
    settings: &Settings,
    options: &SweepOptions,
    monitor: &dyn Monitor,
) -> Result<SweepResult> {
    let cell_monitor = CellMonitor { monitor, has_failed: AtomicBool::new(false) };
    let plan = Plan::new(settings, options, &cell_monitor)?;
    let [table, report] = [TABLE, PAGE].map(|name| plan.output.join(name));
    let earlier_table = Policy::new(Replace::Signed(Signature::SweepTable));
    earlier_table.check(&table, None)?;
    check_page(&report)?;
    let workspace = Workspace::lock(&real_path(&plan.output), true)?;
    let jobs = options.jobs.get().min(plan.grid.cells());
    let threads = (jobs > 1).then_some(NonZeroUsize::MIN);
    let runner =
        CellRunner { plan: &plan, options, workspace: &workspace, monitor: &cell_monitor, threads };
    let made = make_all(&runner, jobs, &cell_monitor)?;

    let mut warnings = Vec::from_iter(plan.warnings.iter().cloned());
    warnings.extend(refusals(&made).map(|text| Note::new(Code::SweepInputsRefused, text)));
    let notes = notes(&made);
    let cells = mark_incomplete(made, &plan);
    let analysis = analyse(&plan.grid, &cells, &plan.goals, &plan.cost);
    check_page(&report)?;
    earlier_table.save(&table, &table::encode(&table, &plan.grid, &cells)?)?;
    let page = SweepPage {
        grid: &plan.grid,
        cells: &cells,
        analysis: &analysis,
        warnings: &warnings,
        notes: &notes,
        settings: plan.settings(),
    }
    .render();
    let ok = cells.iter().any(|cell| cell.status == Status::Ok);
    let result = SweepResult {
        ok,
        output: plan.output,
        table,
        report,
        grid: plan.grid,
        analysis,
        cells,
        warnings,
        notes,
        page,
    };
    save_page(&result.report, &result.page)?;
    Ok(result)
}

/// Hides the progress of each cell's own run, and stops all cells once one has an error.
struct CellMonitor<'a> {
    monitor: &'a dyn Monitor,
    has_failed: AtomicBool,
}

impl Monitor for CellMonitor<'_> {
    fn proceed(&self) -> Result<()> {
        if self.has_failed.load(Ordering::Relaxed) {
            return Err(Error::new(Code::RunStopped, "another cell met an error"));
        }
        self.monitor.proceed()
    }
}

/// In the grid's order.
fn make_all(
    runner: &CellRunner,
    jobs: usize,
    cell_monitor: &CellMonitor,
) -> Result<Vec<CellResult>> {
    let (next, count) = (AtomicUsize::new(0), runner.plan.grid.cells());
    cell_monitor.monitor.expect(count as u64);
    let work = || {
        let mut made = Vec::new();
        while let Some(index) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&at| at < count)
        {
            match runner.make(index) {
                Ok(cell) => made.push((index, cell)),
                // Later errors only follow from the first.
                Err(_) if cell_monitor.has_failed.swap(true, Ordering::Relaxed) => break,
                Err(error) => return Err(error),
            }
            cell_monitor.monitor.advance(1);
        }
        Ok(made)
    };
    let shares = match pool(jobs)? {
        Some(pool) => pool.broadcast(|_| work()),
        None => vec![work()],
    };
    let shares = shares.into_iter().collect::<Result<Vec<_>>>()?;
    let mut made = Vec::from_iter(shares.into_iter().flatten());
    made.sort_by_key(|(index, _)| *index);
    Ok(made.into_iter().map(|(_, made)| made).collect())
}

fn refusals(made: &[CellResult]) -> Option<String> {
    let most = made.iter().filter(|made| made.refused > 0).max_by_key(|made| made.refused)?;
    let inputs = counted(most.refused, "input");
    Some(format!(
        "the recipe refused up to {inputs}; see {}/dataset/rejected.jsonl",
        most.cell.folder
    ))
}

/// One for each code, from the first cell that has it.
fn notes(made: &[CellResult]) -> Vec<Note> {
    let mut all = BTreeMap::<&str, Vec<(&Cell, &Note)>>::new();
    for CellResult { cell, notes, .. } in made {
        notes.iter().for_each(|note| all.entry(note.code()).or_default().push((cell, note)));
    }
    let merged = |mut found: Vec<(&Cell, &Note)>| {
        found.dedup_by_key(|(cell, _)| std::ptr::from_ref(*cell));
        let ((first, note), cells) = (found[0], counted(found.len() as u64, "cell"));
        let message = format!("in {cells}, such as {}: {}", first.folder, note.message());
        note.reworded(message)
    };
    all.into_values().map(merged).collect()
}

/// Marks each cell that lacks a score, or whose score covers fewer clips than another cell's with
/// the same seed. Otherwise a cell could score well by dropping the hard clips.
fn mark_incomplete(mut made: Vec<CellResult>, plan: &Plan) -> Vec<Cell> {
    let repeats = plan.grid.repeats();
    for name in plan.named_scores() {
        let sources = |made: &CellResult| made.sources.get(name).copied().unwrap_or(0);
        let of_seed =
            |seed| made.iter().skip(seed).step_by(repeats).map(sources).max().unwrap_or(0);
        let most: Vec<usize> = (0..repeats).map(of_seed).collect();
        for (made, &most) in made.iter_mut().zip(most.iter().cycle()) {
            let message = match (made.cell.score(name), sources(made)) {
                (None, _) => format!("no clip has `{name}`"),
                (_, own) if own < most => {
                    format!("`{name}` is of only {own} of the {most} clips that another cell has")
                }
                _ => continue,
            };
            made.cell.mark(Status::Incomplete, &Error::new(Code::SweepIncomplete, message));
        }
    }
    made.into_iter().map(|made| made.cell).collect()
}
