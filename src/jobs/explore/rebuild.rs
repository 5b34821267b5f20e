//! Where marks go, and the command that applies them.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::collection::{Collection, Origin};
use crate::base::split_glob;
use crate::source::marks::FILE_NAME;

/// The name of the first folder, archive or file, or of the folder before a glob.
pub(super) fn name(paths: &[PathBuf]) -> String {
    let first = paths[0].to_string_lossy();
    let place = Path::new(if paths[0].exists() { &*first } else { split_glob(&first).0 });
    let place = place.canonicalize().unwrap_or_else(|_| place.to_owned());
    place.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Those of files go in the working folder, since nothing is written among the user's sources.
pub(super) fn usual_marks(collection: &Collection, paths: &[PathBuf]) -> PathBuf {
    match &collection.origin {
        Origin::Dataset { replay, .. } => replay.marks_file().path().to_owned(),
        Origin::Files { .. } => format!("{}.{FILE_NAME}", name(paths)).into(),
    }
}

/// A sentence, and the command that it leads to.
pub(super) fn advice(collection: &Collection, paths: &[PathBuf], marks: &Path) -> Value {
    let word = |path: &Path| quoted(&path.to_string_lossy());
    let with_marks = format!(" --marks {}", word(marks));
    let Origin::Dataset { replay, .. } = &collection.origin else {
        let inputs = Vec::from_iter(paths.iter().map(|path| word(path))).join(" ");
        let command = format!("posemill run RECIPE --input {inputs} --output DATASET{with_marks}");
        let text = "To build a dataset without the bad ones (an empty file will do as RECIPE):";
        return json!([text, command]);
    };
    let is_usual = marks == paths[0].join(FILE_NAME) && marks == replay.marks_file().path();
    let end = format!("--output {}{}", word(&paths[0]), if is_usual { "" } else { &with_marks });
    let Some((folder, arguments)) = replay.invocation() else {
        let command = format!("posemill run RECIPE {end}");
        return json!(["To rebuild without the bad ones, run its recipe again:", command]);
    };
    // Spelt as before and from the same folder, or the run would take every input for a new one.
    let arguments = Vec::from_iter(arguments.iter().map(|argument| quoted(argument))).join(" ");
    let command = format!("cd {} && posemill run {arguments} {end}", word(&folder));
    json!(["To rebuild without the bad ones:", command])
}

/// As one word of a shell's command.
fn quoted(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
