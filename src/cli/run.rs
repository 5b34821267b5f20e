//! `posemill run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};

use super::output::{Output, Verdict, message};
use super::summary::summary;
use crate::dataset::counted;
use crate::jobs::{RunOptions, run_monitored};
use crate::motion::Result;
use crate::pipeline::{Monitor, Outcome, Part, Schedule};

#[derive(Args)]
pub(super) struct Arguments {
    /// A TOML file, such as pipelines/demo.toml
    recipe: PathBuf,
    /// A file, folder, glob or zip archive to read in place of the recipe's; may be repeated
    #[arg(long, value_name = "PATH", num_args = 1..)]
    input: Vec<String>,
    /// The folder to write in place of the recipe's
    #[arg(long, value_name = "DIR")]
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
}

pub(super) fn main(arguments: Arguments, output: Output) -> Result<Verdict> {
    let Arguments { recipe, input, output: folder, jobs, part, strict, dry_run } = arguments;
    let options = RunOptions { inputs: input, output: folder, jobs };
    let schedule = Schedule { part, dry_run, ..Schedule::default() };
    let (started, bar) = (Instant::now(), progress_bar());
    let outcome = run_monitored(&recipe, &options, schedule, &bar);
    bar.finish_and_clear();
    let outcome = outcome?;

    output.result(&outcome, || text(&outcome, schedule, started.elapsed().as_secs_f64()))?;
    outcome.warnings.iter().for_each(|warning| message("warning", warning));
    let refusals = outcome.contents.refusals();
    if strict && refusals > 0 {
        message(
            "error",
            format!(
                "refused {}, and --strict allows none [run.strict]",
                counted(refusals, "input")
            ),
        );
        return Ok(Verdict::Failure);
    }
    Ok(Verdict::Success)
}

fn text(outcome: &Outcome, schedule: Schedule, seconds: f64) -> Vec<String> {
    let (folder, total) = (outcome.output.display(), outcome.total);
    let inputs =
        format!("{} ({})", counted(outcome.inputs, "file"), DecimalBytes(outcome.input_bytes));
    let reused = match outcome.inputs_reused {
        0 => String::new(),
        count if count == outcome.inputs => ", all done before".to_owned(),
        count => format!(", {count} of them done before"),
    };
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
    lines.extend(summary(&outcome.contents));
    if !outcome.passed_over.is_empty() {
        let kind = |(extension, count): (&String, &u64)| match extension.as_str() {
            "" => format!("{count} with no extension"),
            ".zip" => format!("{count} .zip (name an archive to have it read)"),
            _ => format!("{count} {extension}"),
        };
        lines.push(format!(
            "\nPassed over: {}",
            outcome.passed_over.iter().map(kind).collect::<Vec<_>>().join(", ")
        ));
    }
    lines
}

/// Drawn on standard error, and only if that is a terminal.
pub(super) fn progress_bar() -> ProgressBar {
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
