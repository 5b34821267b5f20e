//! A whole run, from finding the inputs to publishing the result.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Serialize;

use super::Recipe;
use super::commit::{self, Previous};
use super::finish::top_files;
use super::marking::{self, MarksUsed};
use super::plan::{Task, plan};
use super::remote::Executor;
use super::scheduler::Scheduler;
use super::sink::{self, ClipFile, OnFile, Sink, StaleFile};
use super::split::Move;
use super::workspace::Workspace;
use crate::base::{Code, Error, Monitor, Note, Result, counted, threads};
use crate::dataset::{DatasetSummary, FRAMES, Rejected, Timings, Totals, is_dataset};
use crate::motion::{Overrides, take_of};
use crate::rig::Profiles;
use crate::source::{Input, OpenOptions, Rule, Source};

/// How a run is carried out. None of it changes the result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Schedule {
    pub(crate) jobs: Option<NonZeroUsize>,
    pub(crate) part: Option<Part>,
    pub(crate) dry_run: bool,
    /// Replace a dataset whose inputs are gone, or a named file that holds something else.
    pub(crate) force: bool,
}

impl Schedule {
    pub(super) fn publishes(self) -> bool {
        self.part.is_none() && !self.dry_run
    }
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

#[derive(Debug, Default, Serialize)]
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
    /// The table of marks, if there is one.
    pub(crate) marks: Option<MarksUsed>,
    /// The page, if the dataset has one.
    pub(crate) report: Option<PathBuf>,
    /// Summed over all tasks, whenever and wherever they were built.
    #[serde(flatten)]
    pub(crate) timings: Timings,
    /// Empty for a dataset, which stores them in `rejected.jsonl`.
    #[serde(skip)]
    pub(crate) rejected: Vec<Rejected>,
    /// Results of earlier runs in a folder that are out of date.
    #[serde(skip)]
    pub(crate) stale: Vec<StaleFile>,
    /// Those that were decided before the work began.
    #[serde(skip)]
    pub(crate) profiles: Profiles,
}

impl Outcome {
    pub(super) fn add_file(&mut self, file: ClipFile, on_file: OnFile) {
        let seconds = file.frames as f64 / file.fps;
        self.total = self.total.plus(Totals { clips: 1, frames: file.frames, seconds });
        self.contents.add_notes(&file.clip_id, &file.notes);
        on_file(file);
    }

    pub(super) fn add_rejected(&mut self, rejected: Vec<Rejected>) {
        rejected.iter().for_each(|rejected| self.contents.add_rejected(rejected));
        self.rejected.extend(rejected);
    }

    /// The clips that a rerun removed though no mark asked for it.
    pub(crate) fn lost(&self) -> Vec<&String> {
        let is_marked = |id: &str| {
            self.marks.as_ref().is_some_and(|marks| marks.bad_sources.contains(&take_of(id)))
        };
        self.removed.iter().flatten().filter(|id| !is_marked(id)).collect()
    }

    /// Says how many clips a rerun removed.
    pub(crate) fn removal(&self) -> Option<String> {
        let count = counted(self.removed.as_ref()?.len() as u64, "clip");
        let example = self.lost().first().map_or(String::new(), |id| format!(", such as `{id}`"));
        Some(format!("removed {count} of the earlier dataset{example}"))
    }
}

pub(crate) fn run(recipe: &Recipe, schedule: Schedule, monitor: &dyn Monitor) -> Result<Outcome> {
    run_on(recipe, schedule, monitor, None, &mut drop)
}

/// With an `executor`, that builds the tasks, each on one thread unless `schedule` gives more.
pub(crate) fn run_on(
    recipe: &Recipe,
    schedule: Schedule,
    monitor: &dyn Monitor,
    executor: Option<&dyn Executor>,
    on_file: OnFile,
) -> Result<Outcome> {
    check_outside_frames(&recipe.output.path)?;
    let (mut source, mut warnings) = open_source(recipe, schedule, monitor)?;
    let marks = marking::attach(recipe, &mut source.inputs, &mut warnings)?;
    let tasks = plan(&source.inputs, recipe, schedule.part);
    let pinned = recipe.pinned_profiles()?;
    let workspace = open_workspace(recipe, schedule)?;
    let jobs =
        threads(schedule.jobs.or(executor.and(Some(NonZeroUsize::MIN))), source.inputs.len());
    let scheduler =
        Scheduler { recipe, workspace: &workspace, monitor, profiles: &pinned, jobs, executor };
    // One input is a run of one, and without receipts there is nothing to hold against a survey.
    let is_one_file = matches!(recipe.output.sink, Sink::File { .. }) && source.inputs.len() == 1;
    let profiles = match recipe.surveys_first() && !is_one_file {
        true => scheduler.survey(&source.inputs, schedule, &pinned)?,
        false => pinned.clone(),
    };
    let scheduler = Scheduler { profiles: &profiles, ..scheduler };
    let mut outcome = Outcome {
        output: recipe.output.path.clone(),
        finished: schedule.publishes(),
        inputs: tasks.iter().map(|task| task.inputs.len() as u64).sum(),
        input_bytes: tasks.iter().map(Task::bytes).fold(0, u64::saturating_add),
        passed_over: source.passed_over.clone(),
        warnings,
        marks,
        ..Outcome::default()
    };
    let written = match recipe.output.sink {
        Sink::Dataset => sink::dataset::write(&scheduler, &source, &tasks, schedule, &mut outcome),
        Sink::Folder => {
            sink::folder::write(&scheduler, &source, &tasks, schedule, &mut outcome, on_file)
        }
        Sink::File { .. } => {
            sink::file::write(&scheduler, &source, &tasks, schedule, &mut outcome, on_file)
        }
    };
    if schedule.publishes() {
        // After a failure such as a full disk, half-written files should not stay behind.
        workspace.clear_scratch();
    }
    written.map(|()| Outcome { profiles, ..outcome })
}

/// Programs read a dataset by globbing its `frames/`, so nothing else may be written there.
fn check_outside_frames(output: &Path) -> Result<()> {
    let whole = std::path::absolute(output).unwrap_or_default();
    let real = whole.ancestors().find_map(|folder| folder.canonicalize().ok()).unwrap_or_default();
    if real.ancestors().any(|path| path.ends_with(FRAMES) && path.parent().is_some_and(is_dataset))
    {
        let message = "this is among a dataset's shards; choose an output outside its `frames`";
        return Err(Error::new(Code::OutputInDataset, message).in_file(output.display()));
    }
    Ok(())
}

/// The recipe's inputs with their rows of its table, and warnings about them.
fn open_source(
    recipe: &Recipe,
    schedule: Schedule,
    monitor: &dyn Monitor,
) -> Result<(Source, Vec<Note>)> {
    let (output, sink) = (&recipe.output.path, recipe.output.sink);
    let is_result: Box<dyn Fn(&Path) -> bool> = match sink {
        Sink::Dataset => {
            let previous = Previous::find(&Workspace::unlocked(output))?;
            previous.check_free(output, &top_files(recipe))?;
            Box::new(previous.results_in(output))
        }
        Sink::Folder => Box::new(sink::folder::results_in(output)),
        Sink::File { .. } => Box::new(|_| false),
    };
    let options = OpenOptions {
        folder: &recipe.paths_folder,
        output,
        is_left_out: &is_result,
        has_robot: &|path| recipe.has_robot(path),
        jobs: schedule.jobs,
        monitor,
    };
    let mut source = match sink {
        Sink::File { all_or_nothing: true } => Source::open_in_order(&recipe.inputs, &options)?,
        _ => Source::open(&recipe.inputs, &options)?,
    };
    source.check_found()?;
    let mut warnings: Vec<_> =
        recipe.rules.iter().filter_map(|rule| unused_rule(rule, &source.inputs)).collect();
    warnings.extend(
        recipe.encoding_warning.iter().map(|text| Note::new(Code::TextEncodingGuessed, text)),
    );
    if let Some(table) = &recipe.table {
        warnings.extend(table.join(&mut source.inputs)?);
    }
    if sink == Sink::Dataset {
        source.inputs.iter_mut().for_each(Input::shorten_source);
    }
    Ok((source, warnings))
}

fn unused_rule(rule: &Rule, inputs: &[Input]) -> Option<Note> {
    let mut matched = inputs.iter().filter(|input| rule.matches(&input.relative_path)).peekable();
    let message = if matched.peek().is_none() {
        let (pattern, example) = (rule.pattern.as_ref()?.glob(), &inputs[0].relative_path);
        format!("the rule for `{pattern}` matches no input; their paths look like `{example}`")
    } else if rule.overrides != Overrides::default() && matched.all(|own| own.stored().is_some()) {
        "a dataset's clips are already read, so keys such as `fps`, `unit` and `roles` do nothing"
            .to_owned()
    } else {
        return None;
    };
    Some(Note::new(Code::InputRuleUnused, message))
}

/// Locks the output folder, and completes any commit that was cut short.
fn open_workspace(recipe: &Recipe, schedule: Schedule) -> Result<Workspace> {
    let (output, sink) = (&recipe.output.path, recipe.output.sink);
    if schedule.dry_run || matches!(sink, Sink::File { .. }) {
        return Ok(Workspace::unlocked(output));
    }
    let workspace = Workspace::lock(output, schedule.publishes())?;
    if schedule.publishes() && sink == Sink::Dataset {
        commit::recover(&workspace)?;
        workspace.clear_scratch();
    }
    Ok(workspace)
}
