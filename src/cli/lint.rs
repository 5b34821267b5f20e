//! `posemill lint`.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::output::Output;
use super::reading::RuleFlags;
use crate::base::{Result, counted};
use crate::jobs::{Assess, LintOptions, LintResult, lint};
use crate::lint::{Finding, Severity};

/// How many findings of one code in one file are printed. The rest are counted.
const ERRORS_SHOWN: usize = 10;
const WARNINGS_SHOWN: usize = 3;

#[derive(Args)]
pub(super) struct Arguments {
    /// Motion files, folders, globs, zip archives or datasets
    #[arg(value_name = "IN", required = true)]
    paths: Vec<String>,
    /// A TOML file of the project's own rules
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// The character whose bone names, hierarchy and bind pose the files must have
    #[arg(long, value_name = "FILE.glb")]
    model: Option<PathBuf>,
    /// Write a mended copy to this .glb, or a copy of each file to this folder, and report the faults that remain
    #[arg(long, value_name = "OUT")]
    fix: Option<PathBuf>,
    /// Let --fix replace files that hold something else. An input is never replaced
    #[arg(long, requires = "fix")]
    force: bool,
    /// Exit with 1 on warnings too
    #[arg(long)]
    strict: bool,
    /// The most threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    reading: RuleFlags,
}

pub(super) fn main(arguments: Arguments, output: Output) -> Result<bool> {
    let Arguments { paths, rules, model, fix, force, strict, jobs, reading } = arguments;
    let options = LintOptions {
        paths,
        rules,
        model,
        fix,
        overwrite: force,
        strict,
        overrides: reading.into(),
        jobs,
    };
    let result = lint(&options, &())?;
    output.summary(result.assess(), |_| text(&result))
}

fn text(result: &LintResult) -> Vec<String> {
    let mut lines = Vec::new();
    for fixed in &result.fixed {
        let mended: Vec<_> =
            fixed.mended.iter().map(|(code, count)| format!("{count} {code}")).collect();
        let mended = if mended.is_empty() { "nothing".to_owned() } else { mended.join(", ") };
        lines.push(format!("wrote {} from {}; mended {mended}", fixed.output, fixed.file));
    }
    // Files with errors come last, since people read a build log from its end.
    let mut files: Vec<_> = result.findings.chunk_by(|a, b| a.file == b.file).collect();
    files.sort_by_key(|findings| findings[0].severity == Severity::Error);
    for findings in files {
        lines.push(findings[0].file.clone());
        let groups = findings.chunk_by(|a, b| (a.severity, &a.code) == (b.severity, &b.code));
        lines.extend(groups.flat_map(group));
        lines.push(String::new());
    }
    let fixable = match result.findings.iter().filter(|finding| finding.fixable).count() {
        0 => String::new(),
        count => format!("; --fix mends {count}"),
    };
    let [files, clips, errors, warnings] = [
        (result.files, "file"),
        (result.clips, "clip"),
        (result.errors, "error"),
        (result.warnings, "warning"),
    ]
    .map(|(count, noun)| counted(count as u64, noun));
    lines.push(format!("{files}, {clips}: {errors}, {warnings}{fixable}"));
    lines
}

/// Findings of one file, severity and code.
fn group(findings: &[Finding]) -> Vec<String> {
    let (kind, shown) = match findings[0].severity {
        Severity::Error => ("error", ERRORS_SHOWN),
        Severity::Warning => ("warning", WARNINGS_SHOWN),
    };
    let (shown, rest) = findings.split_at(shown.min(findings.len()));
    let line = |one: &Finding| format!("  {kind}: {}{} [{}]", place(one), one.message, one.code);
    let mut lines: Vec<_> = shown.iter().map(line).collect();
    if !rest.is_empty() {
        let clips: BTreeSet<_> = rest.iter().filter_map(|one| one.clip.as_ref()).collect();
        let spread = match rest.iter().all(|one| one.clip.is_some()) {
            true => format!(" in {}", counted(clips.len() as u64, "clip")),
            false => String::new(),
        };
        let more = counted(rest.len() as u64, "more finding");
        lines.push(format!("    and {more} of this code{spread}; --json lists all"));
    }
    lines
}

fn place(finding: &Finding) -> String {
    let parts = [
        finding.clip.as_ref().map(|clip| format!("clip {clip:?}")),
        finding.bone.as_ref().map(|bone| format!("bone {bone:?}")),
        finding.frame.map(|frame| format!("frame {frame}")),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    if parts.is_empty() { String::new() } else { parts.join(", ") + ": " }
}
