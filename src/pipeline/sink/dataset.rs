//! The sink that writes a dataset: build the shards, settle the splits, and commit.

use crate::base::{Code, Error, Note, Result};
use crate::pipeline::finish::Ids;
use crate::pipeline::history::History;
use crate::pipeline::plan::Task;
use crate::pipeline::profiles;
use crate::pipeline::publish::{check_kept, publish, tally, timings};
use crate::pipeline::receipt::Receipt;
use crate::pipeline::replay::write_record;
use crate::pipeline::scheduler::Scheduler;
use crate::pipeline::split::{Located, Move, Placements, assign, find_twins};
use crate::pipeline::{Outcome, Recipe, Schedule};
use crate::rig::Profiles;
use crate::source::Source;
use crate::stages::Annotation;

/// The twin search is unreliable on clips shorter than this.
const SHORT_CLIP_S: f64 = 3.0;

pub(in crate::pipeline) fn write(
    scheduler: &Scheduler,
    source: &Source,
    tasks: &[Task],
    schedule: Schedule,
    outcome: &mut Outcome,
) -> Result<()> {
    let Scheduler { recipe, workspace, .. } = *scheduler;
    check_takes_known(recipe, source)?;
    outcome.warnings.extend(dropped_annotations(recipe, source));
    let history = History::read(recipe, &mut outcome.warnings)?;
    if schedule.part.is_none() && !schedule.force {
        history.check_inputs(&source.inputs)?;
    }
    let fresh = scheduler.fresh_receipts(tasks, !schedule.dry_run, outcome)?;
    if schedule.dry_run {
        return Ok(());
    }
    let is_stale = fresh.iter().any(Option::is_none);
    let placements = if is_stale { history.placements() } else { Placements::new() };
    scheduler.expect(tasks, &fresh);
    let (receipts, profiles) = build(scheduler, tasks, fresh, &placements, schedule, outcome)?;
    let scheduler = &Scheduler { profiles: &profiles, ..*scheduler };
    if schedule.part.is_some() {
        outcome.contents = tally(&receipts, workspace)?;
        outcome.timings = timings(recipe, &receipts);
    } else {
        split_and_publish(scheduler, tasks, receipts, &history, schedule.force, outcome)?;
    }
    outcome.total = outcome.contents.total();
    Ok(())
}

/// Builds the tasks that have no receipt, and gives the profiles that all receipts agree with.
fn build(
    scheduler: &Scheduler,
    tasks: &[Task],
    fresh: Vec<Option<Receipt>>,
    placements: &Placements,
    schedule: Schedule,
    outcome: &mut Outcome,
) -> Result<(Vec<Receipt>, Profiles)> {
    if scheduler.recipe.surveys_first() {
        return Ok((scheduler.complete(tasks, fresh, placements)?, scheduler.profiles.clone()));
    }
    let (pinned, was_fresh) =
        (scheduler.profiles, Vec::from_iter(fresh.iter().map(Option::is_some)));
    let mut likely = profiles::from_receipts(fresh.iter().flatten(), pinned);
    likely.0.extend(pinned.0.clone());
    let receipts =
        Scheduler { profiles: &likely, ..*scheduler }.complete(tasks, fresh, placements)?;
    if schedule.part.is_some() {
        return Ok((receipts, likely));
    }
    let decided = profiles::from_receipts(&receipts, pinned);
    let mut receipts = Vec::from_iter(receipts.into_iter().map(Some));
    scheduler.retain_agreeing(&mut receipts, &decided);
    for ((task, receipt), was_fresh) in tasks.iter().zip(&receipts).zip(was_fresh) {
        if was_fresh && receipt.is_none() {
            outcome.inputs_reused -= task.inputs.len() as u64;
        }
    }
    scheduler.expect(tasks, &receipts);
    let receipts =
        Scheduler { profiles: &decided, ..*scheduler }.complete(tasks, receipts, placements)?;
    Ok((receipts, decided))
}

/// A dataset of the first release stores no take keys, so nothing ties its short clips to their takes.
fn check_takes_known(recipe: &Recipe, source: &Source) -> Result<()> {
    let mut stored = source.inputs.iter().filter_map(|input| input.stored());
    let unknown = stored.find(|(dataset, row)| {
        dataset.has_splits && row.take.is_empty() && row.frames as f64 / row.fps < SHORT_CLIP_S
    });
    let Some((_, row)) = unknown.filter(|_| !recipe.split.allow_leaks) else { return Ok(()) };
    let message = format!(
        "`{}` is too short to be matched with its take, and its dataset stores no take keys, so the \
         splits could leak; run that dataset's recipe again, or set `allow_leaks = true` under [split]",
        row.clip_id
    );
    Err(Error::new(Code::SplitLeak, message))
}

/// Every clip of a skeleton needs the same columns, so what stages found is not taken from a dataset.
fn dropped_annotations(recipe: &Recipe, source: &Source) -> Option<Note> {
    let mut datasets: Vec<_> =
        source.inputs.iter().filter_map(|own| Some(own.stored()?.0)).collect();
    datasets.dedup_by(|one, other| std::sync::Arc::ptr_eq(one, other));
    let stages = datasets.iter().filter_map(|own| own.dataset.manifest.recipe["stage"].as_array());
    let ops: Vec<_> = stages.flatten().filter_map(|stage| stage["op"].as_str()).collect();
    let findings =
        [Annotation::Contacts.op(), Annotation::Gait.op(), crate::stages::QUALITY, "features"];
    let is_lost = |op: &&str| ops.contains(op) && recipe.steps.iter().all(|step| step.op != *op);
    let lost = Vec::from_iter(findings.into_iter().filter(is_lost)).join("`, `");
    let message =
        format!("what `{lost}` found in an input dataset is not kept; run those stages again");
    (!lost.is_empty()).then(|| Note::new(Code::InputFindingsDropped, message))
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
    outcome.moved = moves.unwrap_or_else(|| Move::from_inputs(&takes, &assignment.placements));
    outcome.removed = history.own.as_ref().map(|_| Vec::new());
    let removed = |ids: &Ids| Some(history.own.as_ref()?.removed(&takes, |id| ids.contains(id)));
    publish(scheduler, &receipts, &assignment, removed, outcome)?;
    // The dataset is whole without it, and a replay says if it is missing.
    drop(write_record(recipe, workspace, (tasks, &receipts), (&takes, &twins.by_motion)));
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
