//! Results to standard output, messages to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;

use crate::base::{Error, Result, Severity};
use crate::jobs::Assessed;

#[derive(Clone, Copy)]
pub(super) struct Output {
    pub(super) json: bool,
}

impl Output {
    /// Prints a result as JSON, or else the lines that `text` makes, given those of its actions.
    /// Returns its `ok`.
    pub(super) fn summary(
        self,
        result: Assessed<impl Serialize>,
        text: impl FnOnce(Vec<String>) -> Vec<String>,
    ) -> Result<bool> {
        if self.json {
            to_stderr(&result.actions.details(Severity::needs_action));
            print_json(&result)?;
        } else {
            print(&printable(&text(result.actions.lines()).join("\n")))?;
            result.failure.iter().for_each(|failure| message("error", failure));
        }
        Ok(result.ok)
    }

    /// As [`Self::summary`], for text that is meant to be piped: the actions go to standard error.
    pub(super) fn tables(
        self,
        mut result: Assessed<impl Serialize>,
        text: impl FnOnce() -> Vec<String>,
    ) -> Result<bool> {
        // The actions include it.
        result.failure = None;
        self.summary(result, |actions| {
            to_stderr(&actions);
            text()
        })
    }

    pub(super) fn error(self, error: &Error) {
        message("error", error);
        if self.json {
            drop(print_json(&error.assessed()));
        }
    }
}

fn print_json(value: &impl Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(value);
    print(&text.map_err(|cause| Error::writing("standard output".as_ref(), &cause.into()))?)
}

fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        // A broken pipe only means that a reader such as `head` has stopped early.
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::writing("standard output".as_ref(), &cause))
        }
        _ => Ok(()),
    }
}

/// `kind` is a word such as "warning".
pub(super) fn message(kind: &str, text: impl Display) {
    to_stderr(&[format!("{kind}: {text}")]);
}

fn to_stderr(lines: &[String]) {
    lines.iter().for_each(|line| drop(writeln!(io::stderr(), "{}", printable(line))));
}

/// Replaces control characters, so that names from users' files cannot send escape sequences.
fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

/// `lines` after an empty line, or nothing if there are none.
pub(super) fn paragraph(mut lines: Vec<String>) -> Vec<String> {
    if !lines.is_empty() {
        lines.insert(0, String::new());
    }
    lines
}
