//! Linting files, and writing mended copies.

mod fix;
mod subject;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use crate::base::{Code, Error, Monitor, Result};
use crate::formats::SideFiles;
use crate::formats::settings::Settings;
use crate::lint::{Finding, Model, Rules, Severity};
use crate::motion::{Limits, Overrides};
use crate::source::{Input, OpenOptions, Reading, Spec};
use fix::Fixed;
use subject::Subject;

pub(crate) struct LintOptions {
    /// Files, folders, globs or zip archives.
    pub(crate) paths: Vec<String>,
    pub(crate) rules: Option<PathBuf>,
    pub(crate) model: Option<PathBuf>,
    pub(crate) fix: Option<PathBuf>,
    /// Lets a mended copy replace a file that holds something else.
    pub(crate) overwrite: bool,
    pub(crate) strict: bool,
    pub(crate) overrides: Overrides,
}

#[derive(Serialize)]
pub(crate) struct LintResult {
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
    let rules = options.rules.as_deref().map(read_rules).transpose()?;
    let model = options.model.as_deref().map(read_model).transpose()?;
    let (inputs, mut findings) = find_inputs(options);
    let files = inputs.len() + findings.len();

    // A project's rules and `--fix` span all files; without them, none need stay in memory.
    let together = rules.is_some() || options.fix.is_some();
    let rules = rules.unwrap_or_default();
    let read = inputs.par_iter().map(|input| {
        monitor.proceed()?;
        let mut subject = Subject::read(input, &options.overrides, model.as_ref());
        if !together {
            subject.finish_alone(&rules);
        }
        Ok(subject)
    });
    let mut subjects = read.collect::<Result<Vec<_>>>()?;
    let fixed = match &options.fix {
        Some(output) => fix::write_copies(&mut subjects, output, options, &rules, model.as_ref())?,
        None => Vec::new(),
    };
    if together {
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
    let file = Reading::new(&Input::file(path), &Limits::default(), Path::new("")).named(path)?;
    Rules::read(Settings::from_toml(&file.name, &file.bytes)?)
}

fn read_model(path: &Path) -> Result<Model> {
    let document = subject::document(&Input::file(path));
    Ok(Model::new(document.map_err(|error| error.in_file(path.display()))?))
}

/// A path that leads to no motion file is a finding: a build must not pass by checking nothing.
fn find_inputs(options: &LintOptions) -> (Vec<Input>, Vec<Finding>) {
    let output = options.fix.as_deref().unwrap_or(Path::new(""));
    let find = |paths: &[String]| {
        let found = crate::source::Source::open(
            &Spec::paths(paths),
            &OpenOptions { output, ..OpenOptions::default() },
        )?
        .inputs;
        let nothing = || Error::new(Code::InputNotFound, "there is no motion file in it");
        if found.is_empty() { Err(nothing()) } else { Ok(found) }
    };
    let (mut paths, mut findings) = (Vec::new(), Vec::new());
    for path in &options.paths {
        match find(std::slice::from_ref(path)) {
            Ok(_) => paths.push(path.clone()),
            Err(cause) => findings.push(Finding::unreadable(path, &cause)),
        }
    }
    // Found together, a file that two paths lead to is one input, and ids are distinct.
    let inputs = find(&paths).unwrap_or_else(|cause| {
        findings.extend(paths.iter().map(|path| Finding::unreadable(path, &cause)));
        Vec::new()
    });
    (inputs, findings)
}
