//! Results to standard output, messages to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use crate::base::{Error, Result};

/// How a command that ran to its end turned out.
pub(super) enum Verdict {
    Success,
    Failure,
}

#[derive(Clone, Copy)]
pub(super) struct Output {
    pub(super) json: bool,
}

impl Output {
    /// Prints `result` as JSON, or else the lines that `text` makes.
    pub(super) fn result(
        self,
        result: &impl Serialize,
        text: impl FnOnce() -> Vec<String>,
    ) -> Result<()> {
        let printed = if self.json {
            serde_json::to_string_pretty(result)
                .map_err(|cause| Error::writing("standard output".as_ref(), &cause.into()))?
        } else {
            harmless(&text().join("\n"))
        };
        match writeln!(io::stdout(), "{printed}") {
            // A reader such as `head` has all that it wants.
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::writing("standard output".as_ref(), &cause))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn error(self, error: &Error) {
        message("error", error);
        if self.json {
            drop(self.result(&json!({ "error": error.to_json() }), Vec::new));
        }
    }
}

/// `kind` is a word such as "warning".
pub(super) fn message(kind: &str, text: impl Display) {
    drop(writeln!(io::stderr(), "{kind}: {}", harmless(&text.to_string())));
}

/// Names from users' files must not steer the terminal.
fn harmless(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

/// Lines with the cells of `rows` in aligned columns, indented by two spaces.
pub(super) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
    let rows: Vec<_> = rows.into_iter().collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("  {cell}{}", " ".repeat(width - cell.chars().count())));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
