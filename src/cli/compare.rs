//! `posemill compare`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::output::Output;
use super::reading::RuleFlags;
use crate::base::Result;
use crate::jobs::{Assess, CompareOptions, compare, text};

#[derive(Args)]
pub(super) struct Arguments {
    /// A motion or point file, a folder, a glob, a zip archive or a dataset
    reference: PathBuf,
    /// Likewise, with clips of the same ids; later ones are also compared with the first
    #[arg(required = true, value_name = "CANDIDATE")]
    candidates: Vec<PathBuf>,
    /// A scene to measure penetration against
    #[arg(long, value_name = "FILE")]
    scene: Option<PathBuf>,
    /// Thresholds at which a clip fails, and bounds that set the exit status
    #[arg(long, value_name = "FILE")]
    gates: Option<PathBuf>,
    /// A regular expression whose named groups find labels in clip ids
    #[arg(long, value_name = "PATTERN")]
    labels: Option<String>,
    /// Group by a label, or a combination; repeatable [default: each label, and each pair]
    #[arg(long, value_name = "LABEL,...")]
    by: Vec<String>,
    /// Also score only this many seconds from the end of the warm-up [default: 1,3,10]
    #[arg(long, value_name = "SECONDS,...", value_delimiter = ',', default_values_t = CompareOptions::default().horizons, hide_default_value = true)]
    horizons: Vec<f64>,
    /// Score this much of each clip's start apart
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    warm_up: f64,
    /// What the relative position error is a share of [default: from the reference]
    #[arg(long, value_name = "METRES")]
    reference_length: Option<f32>,
    /// How early or late a contact may be
    #[arg(long, value_name = "FRAMES", default_value_t = CompareOptions::default().contact_tolerance)]
    contact_tolerance: usize,
    /// Score the contacts stored with a candidate, in place of those that its motion shows
    #[arg(long)]
    stored_contacts: bool,
    /// Write a page with curves, survival and gates
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Also show percentiles, every horizon and the groups
    #[arg(long)]
    details: bool,
    /// The seed of the bootstrap
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The most threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    reading: RuleFlags,
}

pub(super) fn main(arguments: Arguments, output: Output) -> Result<bool> {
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
