//! `posemill compare`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::output::Output;
use super::reading::{RuleFlags, list_help};
use crate::base::Result;
use crate::jobs::{Assess, BlindOptions, CompareOptions, blind, compare, text};

#[derive(Args)]
pub(super) struct Arguments {
    /// The true motion: a motion or point file, a folder, a glob, a zip archive or a dataset
    reference: PathBuf,
    /// The motion to score, with the reference's clip ids. Later candidates are also compared with the first
    #[arg(required = true, value_name = "CANDIDATE")]
    candidates: Vec<PathBuf>,
    /// A scene to measure penetration against
    #[arg(long, value_name = "FILE")]
    scene: Option<PathBuf>,
    /// A TOML file of thresholds at which a clip fails, and bounds that set the exit status
    #[arg(long, value_name = "FILE")]
    gates: Option<PathBuf>,
    /// A regular expression whose named groups find labels in clip ids
    #[arg(long, value_name = "PATTERN")]
    labels: Option<String>,
    /// Group the scores by a label, or by a combination; repeatable [default: each label, and each pair]
    #[arg(long, value_name = "LABEL,...")]
    by: Vec<String>,
    #[arg(long, value_name = "SECONDS,...", value_delimiter = ',', default_values_t = CompareOptions::default().horizons)]
    #[arg(hide_default_value = true, help = list_help(
        "Also score stretches of these lengths, each starting where the warm-up ends",
        CompareOptions::default().horizons
    ))]
    horizons: Vec<f64>,
    /// Score this much of each clip's start separately from the rest
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    warm_up: f64,
    /// The length that `position_rmse_relative` is divided by [default: measured on the reference]
    #[arg(long, value_name = "METRES")]
    reference_length: Option<f32>,
    /// How early or late a contact may be
    #[arg(long, value_name = "FRAMES", default_value_t = CompareOptions::default().contact_tolerance)]
    contact_tolerance: usize,
    /// Score the contacts stored with a candidate, in place of those detected in its motion
    #[arg(long)]
    stored_contacts: bool,
    #[arg(long, value_name = "FILE.html", help = format!(
        "Write a page with curves, survival and gates, or name the page of --blind \
         [default: {} with --blind]",
        BlindOptions::default().report.display()
    ))]
    report: Option<PathBuf>,
    /// Also show percentiles, every horizon and the groups
    #[arg(long)]
    details: bool,
    /// The seed of the bootstrap, or of the pairs and sides of --blind
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The most threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write a page on which people judge the last two paths against each other, without their names
    #[arg(long, conflicts_with_all = SCORING_FLAGS)]
    blind: bool,
    /// What --blind asks of each pair; repeatable
    #[arg(long, value_name = "TEXT", requires = "blind", default_values_t = BlindOptions::default().questions)]
    question: Vec<String>,
    /// The most pairs that --blind shows
    #[arg(long, value_name = "N", requires = "blind", default_value_t = BlindOptions::default().pairs)]
    pairs: usize,
    /// The most that --blind shows of each clip
    #[arg(long, value_name = "SECONDS", requires = "blind", default_value_t = BlindOptions::default().seconds)]
    seconds: f64,
    #[command(flatten)]
    reading: RuleFlags,
}

/// Those that a blind study has no use for.
const SCORING_FLAGS: [&str; 10] = [
    "scene",
    "gates",
    "labels",
    "by",
    "horizons",
    "warm_up",
    "reference_length",
    "contact_tolerance",
    "stored_contacts",
    "details",
];

pub(super) fn main(arguments: Arguments, output: Output) -> Result<bool> {
    if arguments.blind {
        return blind_study(arguments, output);
    }
    let options = CompareOptions {
        reference: arguments.reference,
        candidates: arguments.candidates,
        scene: arguments.scene,
        gates: arguments.gates,
        labels: arguments.labels,
        by: arguments.by,
        horizons: arguments.horizons,
        warm_up: arguments.warm_up,
        reference_length: arguments.reference_length,
        contact_tolerance: arguments.contact_tolerance,
        stored_contacts: arguments.stored_contacts,
        seed: arguments.seed,
        report: arguments.report,
        jobs: arguments.jobs,
        reading: arguments.reading.into(),
    };
    let result = compare(&options)?;
    output.tables(result.assess(), || text::compare::lines(&result, arguments.details))
}

fn blind_study(arguments: Arguments, output: Output) -> Result<bool> {
    let options = BlindOptions {
        paths: [vec![arguments.reference], arguments.candidates].concat(),
        report: arguments.report.unwrap_or(BlindOptions::default().report),
        questions: arguments.question,
        pairs: arguments.pairs,
        seconds: arguments.seconds,
        seed: arguments.seed,
        reading: arguments.reading.into(),
    };
    let study = blind(&options, &())?;
    output.tables(study.assess(), || text::blind::study_lines(&study))
}
