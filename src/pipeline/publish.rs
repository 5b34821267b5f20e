//! Turning the receipts of all tasks into the dataset and its report, unless they are current.

use std::collections::BTreeMap;

use super::commit::Previous;
use super::finish::{Finished, Ids, finish};
use super::marking::unused_warning;
use super::process::step_names;
use super::receipt::Receipt;
use super::report::{self, Author};
use super::scheduler::Scheduler;
use super::split::{Assignment, unmet_shares};
use super::workspace::Workspace;
use super::{Outcome, Recipe};
use crate::base::{Checksum, Code, Error, Note, Result, counted};
use crate::dataset::{CARD, DatasetSummary, REPORT, STATS, Split, Times, Timings};
use crate::report::run::{Run, Survey};
use crate::scene::Scenery;

/// In the hidden folder: the [`Timings`] of the published dataset.
const TIMES: &str = "times.json";

pub(super) fn tally(receipts: &[Receipt], workspace: &Workspace) -> Result<DatasetSummary> {
    let mut contents = DatasetSummary::default();
    for receipt in receipts {
        receipt.findings.rejected.iter().for_each(|rejected| contents.add_rejected(rejected));
        receipt.for_each_clip(workspace, None, |record| {
            contents.add_clip(&record.row);
            Ok(())
        })?;
    }
    Ok(contents)
}

/// Fails if there is nothing to publish.
pub(super) fn check_kept(receipts: &[Receipt], workspace: &Workspace) -> Result<()> {
    if receipts.iter().all(|receipt| receipt.shards.is_empty()) {
        return Err(nothing_kept(&tally(receipts, workspace)?));
    }
    Ok(())
}

/// `removed` lists the clips of the earlier dataset that are not among the new one's.
pub(super) fn publish(
    scheduler: &Scheduler,
    receipts: &[Receipt],
    assignment: &Assignment,
    removed: impl FnOnce(&Ids) -> Option<Vec<String>>,
    outcome: &mut Outcome,
) -> Result<()> {
    let Scheduler { recipe, workspace, monitor, profiles, .. } = *scheduler;
    let mut previous = Previous::find(workspace)?;
    let with_card = !previous.card_is_users(&workspace.root);
    let report_is_users = recipe.output.report && report::author(&workspace.root) == Author::User;
    let mut with_report = recipe.output.report && !report_is_users;
    outcome.warnings.extend(split_warnings(recipe, receipts, assignment));
    outcome.warnings.extend(format_warnings(receipts));
    let unused = Vec::from_iter(receipts.iter().flat_map(|done| &done.findings.unused_marks));
    outcome.warnings.extend(unused_warning(&unused, "frames"));
    let results: Vec<_> = receipts.iter().map(Receipt::result).collect();
    let scenery = recipe.staging().into_scenery();
    let scenery = scenery.as_ref();
    let state = |with_report| {
        Checksum::of_value(&(
            recipe.published(),
            &results,
            profiles,
            scenery,
            with_card,
            with_report,
        ))
    };
    outcome.contents = match previous.if_current(state(with_report), &workspace.root) {
        Some(contents) => {
            outcome.timings = timings(recipe, receipts);
            contents
        }
        None => {
            let mut survey = with_report.then(Survey::default);
            let mut finished =
                finish(scheduler, receipts, assignment, with_card, scenery, survey.as_mut())?;
            outcome.warnings.append(&mut finished.warnings);
            outcome.removed = removed(&finished.ids);
            outcome.timings = timings(recipe, receipts);
            drop(workspace.write_json(&workspace.hidden(TIMES), &outcome.timings));
            let added = survey.map(|survey| {
                add_report(survey, &mut finished, recipe, scenery, workspace, outcome)
            });
            if let Some(Err(error)) = added {
                let message = format!("the dataset is whole, but has no {REPORT}: {error}");
                outcome.warnings.push(Note::new(Code::OutputNoReport, message));
                with_report = false;
            }
            monitor.proceed()?;
            previous.replace(finished, state(with_report), workspace)?
        }
    };
    outcome.report = with_report.then(|| workspace.root.join(REPORT));
    let files = |done: &Receipt| {
        let tables = done.tables.into_iter().flat_map(|tables| tables.paths(workspace));
        tables.chain([workspace.receipt(done.task)])
    };
    workspace.sweep(receipts.iter().flat_map(files));

    for (name, what, is_users) in [(CARD, "card", !with_card), (REPORT, "report", report_is_users)]
    {
        if is_users {
            let message = format!(
                "{name} has your own text, so it was left as it is; delete it to get a new {what}"
            );
            outcome.warnings.push(Note::new(Code::OutputTextKept, message));
        }
    }
    Ok(())
}

fn split_warnings(recipe: &Recipe, receipts: &[Receipt], assignment: &Assignment) -> Vec<Note> {
    let mut frames = BTreeMap::new();
    for shard in receipts.iter().flat_map(|receipt| &receipt.shards) {
        *frames.entry(shard.split).or_default() += shard.frames;
    }
    let mut warnings = assignment.warnings.clone();
    warnings.extend(unmet_shares(&recipe.split, assignment, &frames));
    if !frames.contains_key(&Split::Train) {
        let message = format!("no clip is in train, so {STATS} is empty");
        warnings.push(Note::new(Code::SplitNoTraining, message));
    }
    warnings
}

fn format_warnings(receipts: &[Receipt]) -> Vec<Note> {
    let mut all = BTreeMap::new();
    for (extension, (clips, first)) in receipts.iter().flat_map(|done| &done.findings.unwritten) {
        all.entry(extension).or_insert((0, first)).0 += clips;
    }
    let warning = |(extension, (clips, first))| {
        format!("{} could not be written as .{extension}, such as {first}", counted(clips, "clip"))
    };
    all.into_iter().map(warning).map(|text| Note::new(Code::OutputFormatRefused, text)).collect()
}

pub(super) fn timings(recipe: &Recipe, receipts: &[Receipt]) -> Timings {
    let mut times = Times::default();
    receipts.iter().for_each(|receipt| times.merge(&receipt.times));
    times.note_memory();
    times.timings(step_names(recipe))
}

/// Puts the report among the files to publish. The manifest is made by now, and does not list it.
fn add_report(
    survey: Survey,
    finished: &mut Finished,
    recipe: &Recipe,
    scenery: Option<&Scenery>,
    workspace: &Workspace,
    outcome: &Outcome,
) -> Result<()> {
    let run = Run {
        folder: &workspace.root,
        inputs: outcome.inputs,
        contents: &finished.contents,
        skeletons: &finished.skeletons,
        warnings: &Vec::from_iter(
            outcome.warnings.iter().map(|note| note.reworded(recipe.private.hide(note.message()))),
        ),
        timings: &outcome.timings,
        recipe: recipe.published(),
        scenery,
        locate: &|shard| workspace.locate(shard),
    };
    let fingerprint = report::prepare(workspace, || run.page(survey))?;
    finished.files.insert(0, (REPORT.to_owned(), fingerprint));
    Ok(())
}

fn nothing_kept(contents: &DatasetSummary) -> Error {
    let refused = contents.refused.iter().map(|cause| ("input", cause));
    let causes = refused.chain(contents.filtered.iter().map(|cause| ("clip", cause)));
    let causes = causes.map(|(noun, (code, cause))| {
        format!("\n  {} with {code}, such as {}", counted(cause.count, noun), cause.example)
    });
    Error::new(
        Code::RunNothingKept,
        format!("no clip was kept, so nothing was written:{}", causes.collect::<String>()),
    )
}
