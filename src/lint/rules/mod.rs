//! The rules that a project sets for its clips. They span all the files that are checked together.

mod bones;
mod events;
mod file;
mod library;
mod names;
mod patterns;
mod seams;
#[cfg(test)]
mod tests;
mod timing;

use file::Level;
pub(crate) use file::Rules;
use library::Library;

use super::{Finding, Severity};
use crate::formats::gltf::Document;

impl Rules {
    /// What the files break. `Rules::default()` still checks what clips say of themselves in
    /// their `extras`.
    pub(crate) fn check(&self, files: &[(&str, &Document)]) -> Vec<Finding> {
        let library = Library::new(self, files);
        let mut findings = names::check(self, &library);
        for clip in &library.clips {
            let own = [
                timing::check(clip, self),
                events::check(clip, &self.tolerance),
                bones::check(clip),
                seams::check_loop(clip, &self.tolerance),
            ];
            findings.extend(own.into_iter().flatten().map(|finding| clip.place(finding)));
        }
        findings.extend(seams::check_hand_offs(&library, &self.tolerance));
        findings
    }

    /// The finding as the `severity` table has it, or nothing if its code is off.
    pub(crate) fn grade(&self, finding: Finding) -> Option<Finding> {
        let severity = match self.severity.get(finding.code.name()) {
            Some(Level::Error) => Severity::Error,
            Some(Level::Warning) => Severity::Warning,
            Some(Level::Off) => return None,
            None => finding.severity,
        };
        Some(Finding { severity, ..finding })
    }
}

/// A measured number without the noise of its last digits.
fn rounded(number: f64) -> f64 {
    (number * 1e3).round() / 1e3 + 0.0
}
