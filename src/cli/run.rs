//! `posemill run`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use indicatif::DecimalBytes;

use super::output::{Output, paragraph};
use super::summary::sizes;
use crate::base::{Code, Result, counted, done_before, progress_bar};
use crate::formats::pickle::is_pickle;
use crate::jobs::{Assess, RunOptions, run_monitored};
use crate::pipeline::{Outcome, Part, Schedule};

#[derive(Args)]
pub(super) struct Arguments {
    /// A TOML file, or the name of a ready recipe, such as train; `posemill recipe` lists them
    recipe: PathBuf,
    /// Files, folders, globs, zip archives or datasets to read in place of the recipe's; give them after RECIPE
    #[arg(long, value_name = "PATH", num_args = 1..)]
    input: Vec<String>,
    /// The folder to write in place of the recipe's
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// A table of clips that are marked good or bad [default: marks.csv in the output folder, if it is there]
    #[arg(long, value_name = "CSV")]
    marks: Option<PathBuf>,
    /// The most threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Build only share I of N, counted from 0; a last run without --part finishes the dataset
    #[arg(long, value_name = "I/N")]
    part: Option<Part>,
    /// Exit with 1 if any input is refused. The dataset is still written, and filtered clips do not count
    #[arg(long)]
    strict: bool,
    /// Check the recipe, find the inputs and count the work left, but write nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace a dataset that shares no input with this run, or whose inputs cannot be reached
    #[arg(long)]
    force: bool,
}

pub(super) fn main(arguments: Arguments, output: Output) -> Result<bool> {
    let Arguments { recipe, input, output: folder, marks, jobs, part, strict, dry_run, force } =
        arguments;
    let options = RunOptions { inputs: input, output: folder, marks, jobs, force };
    let schedule = Schedule { part, dry_run, ..Schedule::default() };
    let (started, bar) = (Instant::now(), progress_bar());
    let outcome = run_monitored(&recipe, &options, schedule, &bar);
    bar.finish_and_clear();
    let outcome = outcome?;

    let assessed = outcome.assess().strict(strict, outcome.contents.refusals());
    let seconds = started.elapsed().as_secs_f64();
    output.summary(assessed, |actions| text(&outcome, schedule, seconds, actions))
}

fn text(outcome: &Outcome, schedule: Schedule, seconds: f64, actions: Vec<String>) -> Vec<String> {
    let (folder, total) = (outcome.output.display(), outcome.total);
    let inputs =
        format!("{} ({})", counted(outcome.inputs, "file"), DecimalBytes(outcome.input_bytes));
    let reused = done_before(outcome.inputs_reused, outcome.inputs);
    let mut lines = vec![match schedule {
        Schedule { dry_run: true, .. } => {
            format!("The recipe is sound. It would read {inputs}{reused}, and write {folder}")
        }
        Schedule { part: Some(Part { index, count }), .. } => {
            format!(
                "Part {index}/{count} of {folder}: {total}\nfrom {inputs}{reused}, in {seconds:.1} s; a run without --part finishes the dataset"
            )
        }
        _ => format!("{folder}: {total}\nfrom {inputs}{reused}, in {seconds:.1} s"),
    }];
    lines.extend(marks(outcome, schedule));
    // If any clip was lost, the actions say so.
    lines.extend(outcome.removal().filter(|_| outcome.lost().is_empty()));
    lines.extend(paragraph(actions));
    lines.extend(paragraph(sizes(&outcome.contents)));
    lines.extend(passed_over(&outcome.passed_over));
    lines.extend(outcome.report.iter().map(|path| format!("\nReport: {}", path.display())));
    lines
}

/// What the table of marks holds and, unless this is a dry run, what came of it.
fn marks(outcome: &Outcome, schedule: Schedule) -> Option<String> {
    let (marks, contents) = (outcome.marks.as_ref()?, &outcome.contents);
    let table = format!("{} marks {} bad and {} good", marks.path.display(), marks.bad, marks.good);
    let [set_aside, cut] =
        [(&contents.filtered, Code::MarksBad), (&contents.notes, Code::MarksCut)].map(
            |(causes, code)| counted(causes.get(code.name()).map_or(0, |own| own.count), "clip"),
        );
    let effect = format!(": {set_aside} set aside, {cut} kept beside stretches that were cut out");
    Some(table + if schedule.dry_run { "" } else { &effect })
}

pub(super) fn passed_over(extensions: &BTreeMap<String, u64>) -> Option<String> {
    let kind = |(extension, count): (&String, &u64)| match extension.as_str() {
        "" => format!("{count} with no extension"),
        ".zip" => format!("{count} .zip (name an archive to have it read)"),
        _ if is_pickle(extension) => {
            format!("{count} {extension} (no motion was seen; name one to have it read)")
        }
        _ => format!("{count} {extension}"),
    };
    let kinds: Vec<_> = extensions.iter().map(kind).collect();
    (!kinds.is_empty()).then(|| format!("\nPassed over: {}", kinds.join(", ")))
}
