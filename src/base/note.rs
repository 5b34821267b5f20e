//! The record of a guess or a repair.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use super::Code;

/// A guess or a repair that was made, stored with its clip so that nothing changes silently.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Note {
    /// Text, since a dataset may hold codes of other releases.
    code: Cow<'static, str>,
    message: String,
}

impl Note {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code: code.name().into(), message: message.into() }
    }

    /// As a dataset holds it.
    pub(crate) fn stored(code: String, message: String) -> Self {
        Self { code: code.into(), message }
    }

    /// The same kind of note with another message.
    pub(crate) fn reworded(&self, message: String) -> Self {
        Self { code: self.code.clone(), message }
    }

    /// `None` for a code that only another release gives.
    pub(crate) fn kind(&self) -> Option<Code> {
        Code::named(&self.code)
    }

    /// For `serialize_with`: a list of the messages, without their codes.
    pub(crate) fn messages<S: Serializer>(notes: &[Self], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(notes.iter().map(Self::message))
    }

    pub(crate) fn is(&self, code: Code) -> bool {
        self.code == code.name()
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
