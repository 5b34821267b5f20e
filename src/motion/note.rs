//! The record of a guess or a repair.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A guess or a repair that was made, stored with its clip so that nothing changes silently.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    code: Cow<'static, str>,
    message: String,
}

impl Note {
    pub(crate) fn new(code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }

    pub(crate) fn reword(&mut self, change: impl FnOnce(&str) -> String) {
        self.message = change(&self.message);
    }

    /// A stable name for the kind of note, such as `clean.calibration_frame`.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// One sentence on what was found and done.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}]", self.message, self.code)
    }
}
