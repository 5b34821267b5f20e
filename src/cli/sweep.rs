//! `posemill sweep`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::output::Output;
use crate::base::Result;
use crate::jobs::{Assess, SweepOptions, read_plan, sweep, text};

#[derive(Args)]
pub(super) struct Arguments {
    /// The plan, a TOML file such as plans/foot_lock.toml
    plan: PathBuf,
    /// Files, folders, globs or zip archives to read in place of the recipe's; give them after PLAN
    #[arg(long, value_name = "PATH", num_args = 1..)]
    input: Vec<String>,
    /// The folder to write in place of the plan's
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Cells of the grid to run at once. More than one makes their measured times longer
    #[arg(long, short, value_name = "N", default_value_t = NonZeroUsize::MIN)]
    jobs: NonZeroUsize,
    /// Run the program again in the cells where it failed or timed out
    #[arg(long)]
    retry: bool,
}

pub(super) fn main(arguments: Arguments, output: Output) -> Result<bool> {
    let Arguments { plan, input, output: folder, jobs, retry } = arguments;
    let options = SweepOptions { inputs: input, output: folder, jobs, retry };
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} cells, {eta} left");
    let bar = ProgressBar::new(0).with_style(style.expect("the template is valid"));
    let result = sweep(&read_plan(&plan)?, &options, &bar);
    bar.finish_and_clear();
    let result = result?;
    output.tables(result.assess(), || text::sweep::lines(&result))
}
