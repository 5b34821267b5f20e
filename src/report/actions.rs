//! A command's errors, warnings and notes, grouped by code, with the most pressing first.

use std::cmp::Reverse;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::page::shortened;
use crate::base::{Code, Note, Severity, counted};
use crate::dataset::{CountsByCode, DatasetSummary};

/// Cases of one code that are shown. The rest are only counted.
const MOST_EXAMPLES: usize = 5;
/// For a code in a dataset that this release does not know.
const UNKNOWN_ADVICE: &str = "See the manual of the release that wrote the dataset";

/// Serialises as a list of the groups that need action.
#[derive(Default)]
pub(crate) struct Actions(Vec<Group>);

struct Group {
    code: String,
    severity: Severity,
    count: u64,
    /// What `count` counts, such as `clip`.
    noun: &'static str,
    /// At least one.
    examples: Vec<String>,
}

impl Actions {
    /// A dataset's refusals, filtered clips and notes, with the warnings of the run that built it.
    pub(crate) fn of_dataset(contents: &DatasetSummary, warnings: &[Note]) -> Self {
        Self::default()
            .with_notes(warnings)
            .with_refusals(&contents.refused)
            .with_counts(&contents.filtered, Some(Severity::Filtered), "clip")
            .with_clip_notes(&contents.notes)
    }

    pub(crate) fn with_notes(mut self, notes: &[Note]) -> Self {
        for note in notes {
            self.count(note.code(), severity_of(note.code()), (1, "note"), note.message());
        }
        self
    }

    pub(crate) fn with_clip_notes(self, notes: &CountsByCode) -> Self {
        self.with_counts(notes, None, "clip")
    }

    pub(crate) fn with_refusals(self, refused: &CountsByCode) -> Self {
        self.with_counts(refused, Some(Severity::Error), "input")
    }

    fn with_counts(
        mut self,
        counts: &CountsByCode,
        severity: Option<Severity>,
        noun: &'static str,
    ) -> Self {
        for (code, cause) in counts {
            let severity = severity.unwrap_or_else(|| severity_of(code));
            self.count(code, severity, (cause.count, noun), &cause.example);
        }
        self
    }

    /// `amount` is a count and what it counts.
    pub(crate) fn add(&mut self, code: Code, amount: (u64, &'static str), example: &str) {
        self.count(code.name(), code.severity(), amount, example);
    }

    /// As [`Self::add`], with a severity that overrides the code's own.
    pub(crate) fn count(
        &mut self,
        code: &str,
        severity: Severity,
        (count, noun): (u64, &'static str),
        example: &str,
    ) {
        match self.0.iter_mut().find(|group| group.code == code && group.severity == severity) {
            // A run's warning sums up the same cases that its clips' notes count.
            Some(group) if group.noun != noun => (group.count, group.noun) = (count, noun),
            Some(group) => {
                group.count = group.count.saturating_add(count);
                if group.examples.len() < MOST_EXAMPLES {
                    group.examples.push(example.to_owned());
                }
            }
            None => {
                let examples = vec![example.to_owned()];
                self.0.push(Group { code: code.to_owned(), severity, count, noun, examples });
            }
        }
    }

    /// By severity, and then the commonest first.
    fn sorted(&self, wanted: impl Fn(Severity) -> bool) -> Vec<&Group> {
        let mut groups = Vec::from_iter(self.0.iter().filter(|group| wanted(group.severity)));
        groups.sort_by_key(|group| Reverse((group.severity, group.count)));
        groups
    }

    /// The examples, the count and the advice of each group whose severity is `wanted`.
    pub(crate) fn details(&self, wanted: impl Fn(Severity) -> bool) -> Vec<String> {
        let mut lines = Vec::new();
        for group in self.sorted(wanted) {
            let Group { code, severity, count, noun, examples } = group;
            lines.extend(
                examples.iter().map(|case| format!("{}: {case} [{code}]", severity.name())),
            );
            lines.push(match (count, *noun) {
                (1, "note") => format!("  {}.", group.advice()),
                _ => format!("  {}. {}.", counted(*count, noun), group.advice()),
            });
        }
        lines
    }

    /// The details of all but the routine notes, which share the last line.
    pub(crate) fn lines(&self) -> Vec<String> {
        let mut lines = self.details(|severity| severity > Severity::Info);
        let routine = self.sorted(|severity| severity == Severity::Info).into_iter();
        let routine = Vec::from_iter(routine.map(|one| format!("{} [{}]", one.count, one.code)));
        if !routine.is_empty() {
            lines.push(format!("Routine notes: {}", routine.join(", ")));
        }
        lines
    }

    /// For the `action_list` macro of `parts.html`.
    pub(super) fn for_page(&self) -> Vec<Value> {
        let row = |group: &Group| {
            json!({
                "code": group.code,
                "severity": group.severity,
                "count": group.count,
                "noun": group.noun,
                "examples": Vec::from_iter(group.examples.iter().map(|text| shortened(text))),
                "meaning": Code::named(&group.code).map(|code| code.entry().meaning),
                "advice": group.advice(),
            })
        };
        self.sorted(|_| true).into_iter().map(row).collect()
    }
}

impl Serialize for Actions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.sorted(Severity::needs_action).into_iter().map(|group| {
            json!({
                "code": group.code,
                "severity": group.severity,
                "count": group.count,
                "example": group.examples[0],
                "advice": group.advice(),
            })
        }))
    }
}

impl Group {
    fn advice(&self) -> &'static str {
        Code::named(&self.code).map_or(UNKNOWN_ADVICE, |code| code.entry().advice)
    }
}

/// A code of another release counts as a warning, so that it is not hidden.
pub(super) fn severity_of(code: &str) -> Severity {
    Code::named(code).map_or(Severity::Warning, Code::severity)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_pressing_lead_and_routine_notes_share_a_line() {
        let mut actions = Actions::default().with_notes(&[
            Note::new(Code::TableNoRow, "no row for 3 inputs"),
            Note::stored("later.code".into(), "new".into()),
        ]);
        actions.add(Code::RigUp, (8, "clip"), "y");
        actions.add(Code::RigUnit, (9, "clip"), "cm");
        actions.add(Code::TableNoRow, (3, "clip"), "a: no row");
        actions.add(Code::RigUpDoubt, (1, "clip"), "b: lying");
        actions.add(Code::FileEmpty, (1, "input"), "c: empty");
        let expected = [
            "error: c: empty [file.empty]",
            "  1 input. Copy or export it again.",
            "doubt: b: lying [rig.up_doubt]",
            "  1 clip. Set `up`.",
            "warning: no row for 3 inputs [table.no_row]",
            "  3 clips. Add one, or check its id.",
            "warning: new [later.code]",
            "  See the manual of the release that wrote the dataset.",
            "Routine notes: 9 [rig.unit], 8 [rig.up]",
        ];
        assert_eq!(actions.lines(), expected);
    }
}
