//! `posemill run`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};

use super::output::{Output, Verdict, message};
use super::summary::summary;
use crate::base::{Monitor, Result, counted};
use crate::jobs::{RunOptions, run_monitored};
use crate::pipeline::{Outcome, Part, Schedule};

#[derive(Args)]
pub(super) struct Arguments {
    /// A TOML file, such as pipelines/demo.toml
    recipe: PathBuf,
    /// Files, folders, globs or zip archives to read in place of the recipe's; give them after RECIPE
    #[arg(long, value_name = "PATH", num_args = 1..)]
    input: Vec<String>,
    /// The folder to write in place of the recipe's
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Build only share I of N, counted from 0; a last plain run finishes the dataset
    #[arg(long, value_name = "I/N")]
    part: Option<Part>,
    /// Exit with status 1 if any input is refused
    #[arg(long)]
    strict: bool,
    /// Check the recipe and count the work, but write nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace a dataset that shares no input with this run, or whose inputs cannot be reached
    #[arg(long)]
    force: bool,
}

pub(super) fn main(arguments: Arguments, output: Output) -> Result<Verdict> {
    let Arguments { recipe, input, output: folder, jobs, part, strict, dry_run, force } = arguments;
    let options = RunOptions { inputs: input, output: folder, jobs, force };
    let schedule = Schedule { part, dry_run, ..Schedule::default() };
    let (started, bar) = (Instant::now(), progress_bar());
    let outcome = run_monitored(&recipe, &options, schedule, &bar);
    bar.finish_and_clear();
    let outcome = outcome?;

    output.result(&outcome, || text(&outcome, schedule, started.elapsed().as_secs_f64()))?;
    outcome.warnings.iter().for_each(|warning| message("warning", warning));
    Ok(verdict(strict, outcome.contents.refusals()))
}

pub(super) fn verdict(strict: bool, refusals: u64) -> Verdict {
    if strict && refusals > 0 {
        let refused = counted(refusals, "input");
        message("error", format!("refused {refused}, and --strict allows none [run.strict]"));
        return Verdict::Failure;
    }
    Verdict::Success
}

fn text(outcome: &Outcome, schedule: Schedule, seconds: f64) -> Vec<String> {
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
    lines.extend(outcome.removal());
    lines.extend(summary(&outcome.contents));
    lines.extend(passed_over(&outcome.passed_over));
    lines.extend(outcome.report.iter().map(|path| format!("\nReport: {}", path.display())));
    lines
}

pub(super) fn done_before(reused: u64, inputs: u64) -> String {
    match reused {
        0 => String::new(),
        count if count == inputs => ", all done before".to_owned(),
        count => format!(", {count} of them done before"),
    }
}

pub(super) fn passed_over(extensions: &BTreeMap<String, u64>) -> Option<String> {
    let kind = |(extension, count): (&String, &u64)| match extension.as_str() {
        "" => format!("{count} with no extension"),
        ".zip" => format!("{count} .zip (name an archive to have it read)"),
        _ => format!("{count} {extension}"),
    };
    let kinds: Vec<_> = extensions.iter().map(kind).collect();
    (!kinds.is_empty()).then(|| format!("\nPassed over: {}", kinds.join(", ")))
}

/// Drawn on standard error, and only if that is a terminal.
pub(crate) fn progress_bar() -> ProgressBar {
    let template =
        "{wide_bar} {decimal_bytes}/{decimal_total_bytes}, {decimal_bytes_per_sec}, {eta} left";
    ProgressBar::new(0)
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
}

impl Monitor for ProgressBar {
    fn expect(&self, bytes: u64) {
        self.inc_length(bytes);
    }

    fn advance(&self, bytes: u64) {
        self.inc(bytes);
    }
}
