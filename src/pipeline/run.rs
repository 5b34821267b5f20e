//! A whole run, from finding the inputs to publishing the dataset.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use serde::Serialize;

use super::Recipe;
use super::commit::{self, Previous};
use super::finish::{Ids, top_files};
use super::history::History;
use super::plan::{Task, plan};
use super::publish::{check_kept, costs, publish, tally};
use super::receipt::Receipt;
use super::remote::Executor;
use super::scheduler::Scheduler;
use super::split::{Located, Move, assign, find_twins};
use super::workspace::Workspace;
use crate::base::{Code, Error, Monitor, Note, Result, counted, threads};
use crate::dataset::{DatasetSummary, Timings, Totals};
use crate::source::{Input, OpenOptions, Source, Spec};

/// How a run is carried out. None of it changes the result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Schedule {
    pub(crate) jobs: Option<NonZeroUsize>,
    pub(crate) part: Option<Part>,
    pub(crate) dry_run: bool,
    /// Replace the dataset in the output folder even if its inputs are gone.
    pub(crate) force: bool,
}

/// Every `count`th task, from `index` on.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Part {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let part = numbers.map(|(index, count)| Self { index, count });
        part.filter(|part| part.index < part.count)
            .ok_or("expected I/N with I from 0 to N-1, such as 0/4")
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Outcome {
    pub(crate) output: PathBuf,
    /// False after a part or a dry run, when `contents` covers only that part, or nothing.
    pub(crate) finished: bool,
    pub(crate) inputs: u64,
    pub(crate) input_bytes: u64,
    /// Inputs whose results were there from an earlier run.
    pub(crate) inputs_reused: u64,
    /// Files that were not taken for motion, by extension.
    pub(crate) passed_over: BTreeMap<String, u64>,
    #[serde(flatten)]
    pub(crate) total: Totals,
    #[serde(flatten)]
    pub(crate) contents: DatasetSummary,
    /// The clips that the replaced dataset had and this one lacks. `None` if there was none.
    pub(crate) removed: Option<Vec<String>>,
    /// The clips that are in another split than they were.
    pub(crate) moved: Vec<Move>,
    #[serde(serialize_with = "Note::messages")]
    pub(crate) warnings: Vec<Note>,
    /// The page, if the dataset has one.
    pub(crate) report: Option<PathBuf>,
    /// Of all the tasks, whenever and wherever they were built.
    #[serde(flatten)]
    pub(crate) costs: Timings,
}

impl Outcome {
    /// Says how many clips a rerun removed.
    pub(crate) fn removal(&self) -> Option<String> {
        let removed = self.removed.as_ref()?;
        let example = removed.first().map_or(String::new(), |id| format!(", such as `{id}`"));
        Some(format!(
            "removed {} of the earlier dataset{example}",
            counted(removed.len() as u64, "clip")
        ))
    }
}

pub(crate) fn run(recipe: &Recipe, schedule: Schedule, monitor: &dyn Monitor) -> Result<Outcome> {
    run_on(recipe, schedule, monitor, None)
}

/// With an `executor`, that builds the tasks, each on one thread unless `schedule` gives more.
pub(crate) fn run_on(
    recipe: &Recipe,
    schedule: Schedule,
    monitor: &dyn Monitor,
    executor: Option<&dyn Executor>,
) -> Result<Outcome> {
    let output = &recipe.output.path;
    let previous = Previous::find(&Workspace::unlocked(output))?;
    let is_result = previous.results_in(output);
    let mut found = Source::open(
        &Spec::paths(&recipe.paths),
        &OpenOptions {
            folder: &recipe.paths_folder,
            output,
            is_left_out: &is_result,
            jobs: schedule.jobs,
            monitor,
        },
    )?;
    let mut warnings = check_inputs(&found, recipe)?;
    warnings.extend(
        recipe.encoding_warning.iter().map(|text| Note::new(Code::TextEncodingGuessed, text)),
    );
    if let Some(table) = &recipe.table {
        warnings.extend(table.join(&mut found.inputs)?);
    }
    found.inputs.iter_mut().for_each(Input::shorten_source);
    let mut tasks = plan(&found.inputs, recipe);
    if let Some(part) = schedule.part {
        tasks = tasks.into_iter().skip(part.index).step_by(part.count).collect();
    }
    previous.check_free(output, &top_files(recipe))?;
    drop(previous);

    let publishes = schedule.part.is_none() && !schedule.dry_run;
    let workspace = if schedule.dry_run {
        Workspace::unlocked(output)
    } else {
        Workspace::lock(output, publishes)?
    };
    if publishes {
        commit::recover(&workspace)?;
        workspace.clear_scratch();
    }
    let history = History::read(recipe, &mut warnings)?;
    if schedule.part.is_none() && !schedule.force {
        history.check_inputs(&found.inputs)?;
    }
    let jobs = threads(schedule.jobs.or(executor.and(Some(NonZeroUsize::MIN))), found.inputs.len());
    let scheduler = Scheduler { recipe, workspace: &workspace, monitor, jobs, executor };
    let fresh = scheduler.fresh_receipts(&tasks, !schedule.dry_run)?;
    let reused = tasks.iter().zip(&fresh).filter(|(_, receipt)| receipt.is_some());
    let mut outcome = Outcome {
        output: output.clone(),
        finished: publishes,
        inputs: tasks.iter().map(|task| task.inputs.len() as u64).sum(),
        input_bytes: tasks.iter().map(Task::bytes).fold(0, u64::saturating_add),
        inputs_reused: reused.map(|(task, _)| task.inputs.len() as u64).sum(),
        passed_over: found.passed_over.clone(),
        total: Totals::default(),
        contents: DatasetSummary::default(),
        removed: None,
        moved: Vec::new(),
        warnings,
        report: None,
        costs: Timings::default(),
    };
    if schedule.dry_run {
        return Ok(outcome);
    }

    let is_stale = fresh.iter().any(Option::is_none);
    let placements = if is_stale { history.placements() } else { Default::default() };
    let built = scheduler.complete(&tasks, fresh, &placements);
    if publishes {
        let done = built.and_then(|receipts| {
            split_and_publish(&scheduler, &tasks, receipts, &history, schedule.force, &mut outcome)
        });
        // After a failure such as a full disk, half-written shards should not stay behind.
        workspace.clear_scratch();
        done?;
    } else {
        let receipts = built?;
        outcome.contents = tally(&receipts, &workspace)?;
        outcome.costs = costs(recipe, &receipts);
    }
    outcome.total = outcome.contents.total();
    Ok(outcome)
}

/// Gives every take its final split, builds again what was placed otherwise, and publishes.
fn split_and_publish(
    scheduler: &Scheduler,
    tasks: &[Task],
    receipts: Vec<Receipt>,
    history: &History,
    force: bool,
    outcome: &mut Outcome,
) -> Result<()> {
    let Scheduler { recipe, workspace, monitor, .. } = *scheduler;
    let by_task: Vec<_> = receipts.iter().map(|receipt| receipt.findings.takes.clone()).collect();
    let takes = Located::all(tasks, &by_task);
    let history = history.matched(&takes);
    if !force && !takes.is_empty() {
        history.check_takes(recipe)?;
    }
    let twins = find_twins(&takes, &receipts, workspace, monitor)?;
    let assignment = assign(recipe, &takes, &twins, &history.binding())?;
    let receipts = scheduler.correct(tasks, receipts, &assignment.placements)?;
    check_unchanged(&takes, &receipts)?;
    check_kept(&receipts, workspace)?;

    let moves = history.reference().map(|earlier| earlier.moves(&takes, &assignment.placements));
    outcome.moved = moves.unwrap_or_default();
    outcome.removed = history.own.as_ref().map(|_| Vec::new());
    let removed = |ids: &Ids| Some(history.own.as_ref()?.removed(&takes, |id| ids.contains(id)));
    publish(scheduler, &receipts, &assignment, removed, outcome)?;
    outcome.warnings.extend(Move::warning(&outcome.moved));
    Ok(())
}

/// The splits were given to the takes as they were first read.
fn check_unchanged(takes: &[Located], receipts: &[Receipt]) -> Result<()> {
    let mut now = receipts.iter().flat_map(|receipt| &receipt.findings.takes);
    let is_same = takes.iter().all(|own| now.next().is_some_and(|now| now.is_same(own.take)));
    if is_same && now.next().is_none() {
        return Ok(());
    }
    Err(Error::new(Code::InputChanged, "an input changed while the run was under way; run again"))
}

/// Returns warnings.
pub(super) fn check_inputs(found: &Source, recipe: &Recipe) -> Result<Vec<Note>> {
    found.check_found()?;
    let idle = recipe
        .rules
        .iter()
        .filter(|rule| !found.inputs.iter().any(|input| rule.matches(&input.relative_path)));
    let example = &found.inputs[0].relative_path;
    let patterns = idle.filter_map(|rule| rule.pattern.as_ref());
    Ok(patterns
        .map(|pattern| {
            format!(
                "the rule for `{}` matches no input; their paths look like `{example}`",
                pattern.glob()
            )
        })
        .map(|message| Note::new(Code::InputRuleUnused, message))
        .collect())
}
