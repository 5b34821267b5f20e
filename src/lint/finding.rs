//! One fault, and where it is.

use serde::Serialize;

use crate::base::{Code, Error};

/// Errors come first when sorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    /// The file breaks its format, plays wrongly, or breaks a rule that its owner set.
    Error,
    /// It is often a mistake, but may be meant.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Finding {
    pub(crate) code: Code,
    pub(crate) severity: Severity,
    pub(crate) file: String,
    pub(crate) clip: Option<String>,
    pub(crate) bone: Option<String>,
    /// Counted from 0 at the clip's first key, at the clip's key rate.
    pub(crate) frame: Option<usize>,
    /// Without the place.
    pub(crate) message: String,
    /// Whether `--fix` mends it.
    pub(crate) fixable: bool,
}

impl Finding {
    pub(crate) fn error(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: Severity::Error,
            file: String::new(),
            clip: None,
            bone: None,
            frame: None,
            message: message.into(),
            fixable: false,
        }
    }

    pub(crate) fn warning(code: Code, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    /// A file that could not be read, under the reader's own code.
    pub(crate) fn unreadable(file: &str, cause: &Error) -> Self {
        let message = match (cause.file(), cause.line()) {
            (Some(other), _) if other != file => cause.sentence(),
            (_, Some(line)) => format!("line {line}: {}", cause.message()),
            _ => cause.message().to_owned(),
        };
        Self::error(cause.kind(), message).in_file(file)
    }

    pub(crate) fn in_file(self, file: impl Into<String>) -> Self {
        Self { file: file.into(), ..self }
    }

    pub(crate) fn in_clip(self, clip: impl Into<String>) -> Self {
        Self { clip: Some(clip.into()), ..self }
    }

    pub(crate) fn on_bone(self, bone: impl Into<String>) -> Self {
        Self { bone: Some(bone.into()), ..self }
    }

    pub(crate) fn at_frame(self, frame: usize) -> Self {
        Self { frame: Some(frame), ..self }
    }

    pub(crate) fn fixable(self, fixable: bool) -> Self {
        Self { fixable, ..self }
    }
}
