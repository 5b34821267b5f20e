//! `posemill inbetween`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::output::Output;
use super::reading::{RuleFlags, list_help, word};
use crate::base::{Result, with_threads};
use crate::eval::inbetween::{BASELINES, Facing, Protocol};
use crate::jobs::{Assess, InbetweenOptions, inbetween, text};
use crate::report::table::Style;

#[derive(Args)]
pub(super) struct Arguments {
    /// Motion files, folders, globs, zip archives or datasets
    #[arg(required = true)]
    data: Vec<PathBuf>,
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    #[arg(help = list_help("The baselines to score, or `all`", default_baselines()))]
    methods: Vec<String>,
    /// An npz with the `x_mean` and `x_std` that scale L2P [default: from the training windows]
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// An npz of a model's predictions, to score beside the baselines; repeatable
    #[arg(long, value_name = "FILE")]
    predictions: Vec<PathBuf>,
    /// Write the windows and statistics to this folder, as train.npz, test.npz and stats.npz
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    /// Let --export replace files that hold something else
    #[arg(long, requires = "export")]
    force: bool,
    /// Write a page with charts, and the worst windows playing
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// The tables' format
    #[arg(long, value_enum, default_value_t = Style::Text)]
    format: Style,
    /// Also show intervals, percentiles, the error along the gap, themes and the worst windows
    #[arg(long)]
    details: bool,
    /// The seed of the bootstrap
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The most threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    protocol: ProtocolFlags,
    #[command(flatten)]
    reading: RuleFlags,
}

#[derive(Args)]
#[command(next_help_heading = "The protocol, in frames (the defaults are LAFAN1's)")]
struct ProtocolFlags {
    /// The test clips, by id or its last part; repeatable [default: a dataset's test split, or else ids with subject5]
    #[arg(long, value_name = "GLOB")]
    test: Vec<String>,
    /// The training clips; repeatable [default: a dataset's training split, or else the rest]
    #[arg(long, value_name = "GLOB")]
    train: Vec<String>,
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_values_t = Protocol::default().gaps)]
    #[arg(hide_default_value = true, help = list_help("The lengths of the gaps to fill", Protocol::default().gaps))]
    gaps: Vec<usize>,
    /// The frames that a method sees before the gap
    #[arg(long, value_name = "N", default_value_t = Protocol::default().context)]
    context: usize,
    /// The length of a test window
    #[arg(long, value_name = "N", default_value_t = Protocol::default().test_window)]
    test_window: usize,
    /// The step from one test window to the next
    #[arg(long, value_name = "N", default_value_t = Protocol::default().test_stride)]
    test_stride: usize,
    /// The length of a training window
    #[arg(long, value_name = "N", default_value_t = Protocol::default().train_window)]
    train_window: usize,
    /// The step from one training window to the next
    #[arg(long, value_name = "N", default_value_t = Protocol::default().train_stride)]
    train_stride: usize,
    /// What is turned to face +X: `root_axis` (the hips' own +Y), `anatomical` (by hips and shoulders) or `none`. `auto` takes the first that fits
    #[arg(long, value_name = "RULE", default_value = "auto", value_parser = word::<Facing>)]
    facing: Facing,
}

fn default_baselines() -> impl Iterator<Item = &'static str> {
    BASELINES.iter().filter(|baseline| baseline.by_default).map(|baseline| baseline.name)
}

pub(super) fn main(arguments: Arguments, output: Output) -> Result<bool> {
    let flags = arguments.protocol;
    let options = InbetweenOptions {
        protocol: Protocol {
            context: flags.context,
            gaps: flags.gaps,
            train_window: flags.train_window,
            train_stride: flags.train_stride,
            test_window: flags.test_window,
            test_stride: flags.test_stride,
            facing: flags.facing,
        },
        test: flags.test,
        train: flags.train,
        stats: arguments.stats,
        methods: arguments.methods,
        predictions: arguments.predictions,
        export: arguments.export,
        overwrite: arguments.force,
        report: arguments.report,
        seed: arguments.seed,
        jobs: arguments.jobs,
        reading: arguments.reading.into(),
    };
    let paths = arguments.data;
    let result =
        with_threads(options.jobs, || inbetween(&paths, &options, Vec::new(), &|| Ok(())))?;
    let ok = output.tables(result.assess(), || {
        text::inbetween::lines(&result, arguments.format, arguments.details)
    })?;
    if options.report.is_some() {
        result.page(&paths, &options)?;
    }
    Ok(ok)
}
