//! `posemill compare`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::inbetween::grid::{Grid, Style};
use super::output::{Output, Verdict, message};
use super::reading::Reading;
use crate::base::{Result, counted};
use crate::eval::compare::across::Span;
use crate::jobs::{CompareOptions, CompareResult, compare};
use crate::report::comparison::{Cell, Table, headlines, title};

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
    reading: Reading,
}

pub(super) fn main(arguments: Arguments, output: Output) -> Result<Verdict> {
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
    result.notes.iter().for_each(|note| message("note", note));
    output.result(&result, || lines(&result, arguments.details))?;
    Ok(if result.ok { Verdict::Success } else { Verdict::Failure })
}

pub(crate) fn lines(result: &CompareResult, details: bool) -> Vec<String> {
    let CompareResult { candidates, differences, spans, .. } = result;
    let mut clips = counted(result.clips as u64, "reference clip");
    if result.takes < result.clips {
        clips += &format!(" of {}", counted(result.takes as u64, "take"));
    }
    if result.left_out > 0 {
        clips += &format!(", and {} unreadable", result.left_out);
    }
    let mut lines = vec![clips];
    let mut add = |title: String, table: Table| {
        if !table.rows.is_empty() {
            lines.extend([String::new(), title]);
            lines.extend(set(table));
        }
    };
    add("Failures".to_owned(), Table::failures(candidates));
    for span in spans.all().filter(|span| details || !matches!(span, Span::Horizon(_))) {
        let title = title(spans, span);
        add(format!("{title}: mean [95% interval] (clips)"), Table::means(candidates, span));
        let baseline = &candidates[0].name;
        let minus = format!("{title}: minus {baseline}, on the clips that both have");
        add(minus, Table::differences(differences, span));
        for one in candidates.iter().filter(|_| details) {
            add(format!("{title}: {}", one.name), Table::statistics(one, span));
        }
    }
    for score in headlines(candidates).take(if details { usize::MAX } else { 1 }) {
        add(format!("By label: {}", spans.name(score)), Table::groups(candidates, score));
    }
    if details {
        add("By label: failed clips".to_owned(), Table::failures_by_group(candidates));
    }
    add("Gates".to_owned(), Table::gates(candidates));
    if candidates.iter().any(|one| one.complete < result.clips) {
        let warning = "Incomplete clips are not in the means, which may look better for it.";
        lines.extend([String::new(), warning.to_owned()]);
    }
    lines
}

fn set(table: Table) -> Vec<String> {
    let text = |Cell { value, interval, count, .. }| {
        let interval = if interval.is_empty() { interval } else { format!(" [{interval}]") };
        let count = if count.is_empty() { count } else { format!(" ({count})") };
        value + &interval + &count
    };
    let rows = table.rows.into_iter().map(|row| row.into_iter().map(text).collect());
    let lines = Grid([table.header].into_iter().chain(rows).collect()).lines(Style::Text);
    lines.iter().map(|line| format!("  {line}")).collect()
}
