//! Linting files, and writing mended copies.

mod fix;
mod subject;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::{Code, Error, Monitor, Result};
use crate::dataset::read_consistently;
use crate::formats::settings::Settings;
use crate::lint::{Finding, Model, Rules, Severity};
use crate::motion::{Limits, Overrides};
use crate::source::{Input, OpenOptions, Source, Spec, StageFiles};
use crate::stages::Files;
use fix::Fixed;
use subject::Subject;

pub(crate) struct LintOptions {
    /// Files, folders, globs, zip archives or datasets.
    pub(crate) paths: Vec<String>,
    pub(crate) rules: Option<PathBuf>,
    pub(crate) model: Option<PathBuf>,
    pub(crate) fix: Option<PathBuf>,
    /// Lets a mended copy replace a file that holds something else.
    pub(crate) overwrite: bool,
    pub(crate) strict: bool,
    pub(crate) overrides: Overrides,
    pub(crate) jobs: Option<NonZeroUsize>,
}

impl LintOptions {
    /// A project's rules and `--fix` need all documents at once. Without them, each can be dropped.
    fn spans_files(&self) -> bool {
        self.rules.is_some() || self.fix.is_some()
    }
}

#[derive(Serialize)]
pub(crate) struct LintResult {
    #[serde(skip)]
    pub(crate) ok: bool,
    pub(crate) files: usize,
    pub(crate) clips: usize,
    pub(crate) errors: usize,
    pub(crate) warnings: usize,
    /// By file, and in each the errors first.
    pub(crate) findings: Vec<Finding>,
    pub(crate) fixed: Vec<Fixed>,
}

pub(crate) fn lint(options: &LintOptions, monitor: &dyn Monitor) -> Result<LintResult> {
    let rules = options.rules.as_deref().map(read_rules).transpose()?.unwrap_or_default();
    let model = options.model.as_deref().map(read_model).transpose()?;
    let read = || check_each(options, &rules, model.as_ref(), monitor);
    // A clip that cannot be read is a finding, so a result alone does not show that it is whole.
    let (mut subjects, mut findings) = read_consistently(&options.paths, |_| false, read)?;
    let files = subjects.len() + findings.len();
    let fixed = match &options.fix {
        Some(output) => fix::write_copies(&mut subjects, output, options, &rules, model.as_ref())?,
        None => Vec::new(),
    };
    if options.spans_files() {
        let documents: Vec<_> = subjects.iter().filter_map(Subject::named_document).collect();
        findings.extend(rules.check(&documents));
    }
    let clips = subjects.iter().map(|subject| subject.clips).sum();
    findings.extend(subjects.into_iter().flat_map(|subject| subject.findings));

    let mut findings: Vec<_> = findings.into_iter().filter_map(|one| rules.grade(one)).collect();
    findings.sort_by(|a, b| (&a.file, a.severity, &a.code).cmp(&(&b.file, b.severity, &b.code)));
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error).count();
    let warnings = findings.len() - errors;
    let ok = errors == 0 && !(options.strict && warnings > 0);
    Ok(LintResult { ok, files, clips, errors, warnings, findings, fixed })
}

fn read_rules(path: &Path) -> Result<Rules> {
    let file = StageFiles::new(Path::new(""), &Limits::default()).bytes(path)?;
    Rules::read(Settings::from_toml(&file.name, &file.bytes)?)
}

fn read_model(path: &Path) -> Result<Model> {
    let document = subject::document(&Input::file(path));
    Ok(Model::new(document.map_err(|error| error.in_file(path.display()))?))
}

/// Also returns a finding for each path that leads to no motion: a build must not pass by checking
/// nothing.
fn check_each(
    options: &LintOptions,
    rules: &Rules,
    model: Option<&Model>,
    monitor: &dyn Monitor,
) -> Result<(Vec<Subject>, Vec<Finding>)> {
    let (output, jobs) = (options.fix.as_deref().unwrap_or(Path::new("")), options.jobs);
    let (mut subjects, mut findings) = (Vec::new(), Vec::new());
    let has_robot = &|_: &str| options.overrides.robot.is_some();
    let open = OpenOptions { output, jobs, monitor, has_robot, ..Default::default() };
    let source = Source::open_or_else(&Spec::paths(&options.paths), &open, |spec, cause| {
        findings.push(Finding::unreadable(&spec.name(), &cause));
        monitor.proceed()
    })?;
    let empty = Error::new(Code::InputNotFound, "there is no motion file in it");
    findings.extend(source.empty_paths.iter().map(|path| Finding::unreadable(path, &empty)));

    let check = |input| {
        let mut subject = Subject::read(input, &options.overrides, model);
        if !options.spans_files() {
            subject.finish_alone(rules);
        }
        subject
    };
    source.for_each_in_order(jobs, monitor, check, |_, subject| {
        subjects.push(subject);
        Ok(())
    })?;
    Ok((subjects, findings))
}
