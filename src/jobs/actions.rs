//! The `ok` and `actions` that every command's result has.

use serde::Serialize;

use super::{
    BlindStudy, Combined, CompareResult, Conversion, Explorer, InbetweenResult, Inspection,
    LintResult, Recipes, RetargetResult, SweepResult, Verification, Viewed,
};
use crate::base::{Code, Error, Note, Severity, counted};
use crate::dataset::DatasetSummary;
use crate::eval::compare::across::Cause;
use crate::lint;
use crate::pipeline::Outcome;
use crate::report::Actions;

/// A result as `--json` prints it.
#[derive(Serialize)]
pub(crate) struct Assessed<'a, T> {
    /// Whether the exit status is 0.
    pub(crate) ok: bool,
    pub(crate) actions: Actions,
    #[serde(flatten)]
    result: &'a T,
    /// Why the command failed as a whole, though it has a result.
    #[serde(skip)]
    pub(crate) failure: Option<Error>,
}

impl<'a, T> Assessed<'a, T> {
    fn new(result: &'a T, ok: bool, actions: Actions) -> Self {
        Self { ok, actions, result, failure: None }
    }

    fn fail_if(mut self, failed: bool, code: Code, message: &str) -> Self {
        if failed && self.ok {
            self.actions.add(code, (1, "note"), message);
            (self.ok, self.failure) = (false, Some(Error::new(code, message)));
        }
        self
    }

    /// Applies `--strict`.
    pub(crate) fn strict(self, strict: bool, refusals: u64) -> Self {
        let message = format!("refused {}, and --strict allows none", counted(refusals, "input"));
        self.fail_if(strict && refusals > 0, Code::RunStrict, &message)
    }
}

/// The result of a command.
pub(crate) trait Assess: Serialize + Sized {
    fn assess(&self) -> Assessed<'_, Self>;
}

impl Assess for Outcome {
    fn assess(&self) -> Assessed<'_, Self> {
        let mut actions = Actions::of_dataset(&self.contents, &self.warnings);
        if let (lost @ 1.., Some(message)) = (self.lost().len(), self.removal()) {
            actions.add(Code::DatasetClipsRemoved, (lost as u64, "clip"), &message);
        }
        Assessed::new(self, true, actions)
    }
}

impl Assess for Recipes {
    fn assess(&self) -> Assessed<'_, Self> {
        Assessed::new(self, true, Actions::default())
    }
}

impl Assess for RetargetResult {
    fn assess(&self) -> Assessed<'_, Self> {
        let mut actions = Actions::default()
            .with_notes(&self.warnings)
            .with_refusals(&self.refused)
            .with_clip_notes(&self.notes);
        if let stale @ [first, ..] = &self.stale[..] {
            let example = format!("{} is out of date", first.path);
            actions.add(Code::OutputStale, (stale.len() as u64, "file"), &example);
        }
        let message = "every input was refused, so nothing was written";
        Assessed::new(self, true, actions).fail_if(
            self.finished && self.clips.is_empty(),
            Code::RunNothingKept,
            message,
        )
    }
}

impl Assess for Conversion {
    fn assess(&self) -> Assessed<'_, Self> {
        let actions = of_clips(self.files.iter().map(|file| (&file.clip_id, &file.notes)));
        let actions = actions.with_notes(&self.warnings).with_refusals(&self.refused);
        Assessed::new(self, self.rejected.is_empty(), actions)
    }
}

impl Assess for Inspection {
    fn assess(&self) -> Assessed<'_, Self> {
        let actions = match self {
            Self::File { clips } => of_clips(clips.iter().map(|clip| (&clip.clip_id, &clip.notes))),
            Self::Folder(facts) => {
                Actions::default().with_refusals(&facts.refused).with_clip_notes(&facts.notes)
            }
            Self::Dataset(facts) => Actions::of_dataset(&facts.contents, &[]),
            Self::Robot(facts) => Actions::default().with_notes(&facts.notes),
        };
        Assessed::new(self, true, actions)
    }
}

fn of_clips<'a>(clips: impl Iterator<Item = (&'a String, &'a Vec<Note>)>) -> Actions {
    let mut summary = DatasetSummary::default();
    clips.for_each(|(id, notes)| summary.add_notes(id, notes));
    Actions::of_dataset(&summary, &[])
}

impl Assess for Verification {
    fn assess(&self) -> Assessed<'_, Self> {
        let mut actions = Actions::default().with_notes(self.unpublished.as_slice());
        for problem in &self.problems {
            actions.count(problem.code(), Severity::Error, (1, "file"), &problem.sentence());
        }
        Assessed::new(self, self.problems.is_empty(), actions)
    }
}

impl Assess for Explorer {
    fn assess(&self) -> Assessed<'_, Self> {
        Assessed::new(self, true, Actions::default())
    }
}

impl Assess for Viewed {
    fn assess(&self) -> Assessed<'_, Self> {
        Assessed::new(self, true, Actions::default().with_notes(&self.notes))
    }
}

impl Assess for BlindStudy {
    fn assess(&self) -> Assessed<'_, Self> {
        Assessed::new(self, true, Actions::default().with_notes(&self.notes))
    }
}

impl Assess for Combined {
    fn assess(&self) -> Assessed<'_, Self> {
        Assessed::new(self, true, Actions::default().with_notes(&self.notes))
    }
}

impl Assess for InbetweenResult {
    fn assess(&self) -> Assessed<'_, Self> {
        Assessed::new(self, self.ok, Actions::default().with_notes(&self.notes))
    }
}

impl Assess for LintResult {
    fn assess(&self) -> Assessed<'_, Self> {
        let mut actions = Actions::default();
        for finding in &self.findings {
            let severity = match finding.severity {
                lint::Severity::Error => Severity::Error,
                lint::Severity::Warning => Severity::Warning,
            };
            let example = format!("{}: {}", finding.file, finding.message);
            actions.count(finding.code.name(), severity, (1, "finding"), &example);
        }
        Assessed::new(self, self.ok, actions)
    }
}

impl Assess for CompareResult {
    fn assess(&self) -> Assessed<'_, Self> {
        let mut actions = Actions::default().with_notes(&self.notes);
        for candidate in &self.candidates {
            let name = &candidate.name;
            for missed in candidate.gates.iter().filter(|gate| !gate.passed) {
                let example = format!("{name} misses the gate on {}", missed.gate.score);
                actions.add(Code::CompareGateMissed, (1, "gate"), &example);
            }
            if !candidate.ok && candidate.gates.iter().all(|gate| gate.passed) {
                let example = format!("{name} has no scores");
                actions.add(Code::CompareNothingScored, (1, "candidate"), &example);
            }
            for clip in &candidate.clips {
                let Some(failure) = &clip.failure else { continue };
                // These causes are among the notes, under their own codes.
                if matches!(failure.cause, Cause::Missing | Cause::Unreadable | Cause::Mismatch) {
                    continue;
                }
                let example = format!("{name}: {}: {}", clip.clip_id, failure.message);
                actions.add(Code::CompareClipsFailed, (1, "clip"), &example);
            }
        }
        Assessed::new(self, self.ok, actions)
    }
}

impl Assess for SweepResult {
    fn assess(&self) -> Assessed<'_, Self> {
        let mut actions = Actions::default().with_notes(&self.warnings).with_notes(&self.notes);
        for cell in &self.cells {
            let Some((code, message)) = cell.code.zip(cell.message.as_ref()) else { continue };
            let (severity, example) =
                (code.severity().max(Severity::Warning), format!("{}: {message}", cell.folder));
            actions.count(code.name(), severity, (1, "cell"), &example);
        }
        let message = "no cell is ok, so there is nothing to compare";
        Assessed::new(self, true, actions).fail_if(!self.ok, Code::SweepNothingScored, message)
    }
}

impl Error {
    /// What `--json` prints when a command stops.
    pub(crate) fn assessed(&self) -> serde_json::Value {
        let mut actions = Actions::default();
        actions.count(self.code(), Severity::Error, (1, "note"), &self.sentence());
        serde_json::json!({ "ok": false, "actions": actions, "error": self.to_json() })
    }
}
