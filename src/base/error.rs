//! The one error type.

use crate::base::Code;
use std::fmt;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong and where, written for the person who has the file.
///
/// Displays as `walk.bvh:212: this frame has 68 values, but ... [bvh.short_frame]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Details {
    code: Code,
    message: String,
    file: Option<String>,
    line: Option<usize>,
}

impl Error {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(Details { code, message: message.into(), file: None, line: None }))
    }

    pub(crate) fn reading(path: &Path, cause: &io::Error) -> Self {
        let message = match cause.kind() {
            io::ErrorKind::NotFound => "there is no such file".to_owned(),
            _ => format!("cannot read it: {cause}"),
        };
        Self::new(Code::IoRead, message).in_file(path.display())
    }

    pub(crate) fn writing(path: &Path, cause: &io::Error) -> Self {
        Self::new(Code::IoWrite, format!("cannot write it: {cause}")).in_file(path.display())
    }

    /// Lines count from 1.
    pub(crate) fn at_line(mut self, line: usize) -> Self {
        self.0.line = Some(line);
        self
    }

    /// Names the file, unless a more exact one (such as a side file) is named already.
    pub(crate) fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// The same fault, as seen from the line of a settings file that led to it.
    pub(crate) fn named_at(&self, file: &str, line: usize) -> Self {
        Self::new(self.0.code, self.sentence()).at_line(line).in_file(file)
    }

    /// A stable name for the kind of fault, such as `bvh.short_frame`.
    pub fn code(&self) -> &str {
        self.0.code.name()
    }

    pub(crate) fn kind(&self) -> Code {
        self.0.code
    }

    /// The cause and what to do about it, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file at fault, if there is one.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The line at fault, counted from 1, if the file is text.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }

    pub(crate) fn to_json(&self) -> serde_json::Value {
        serde_json::json!({ "code": self.code(), "message": self.message(), "file": self.file(), "line": self.line() })
    }

    /// The place and the message, without the code.
    pub(crate) fn sentence(&self) -> String {
        let message = self.message();
        match (self.file(), self.line()) {
            (Some(file), Some(line)) => format!("{file}:{line}: {message}"),
            (Some(file), None) => format!("{file}: {message}"),
            (None, Some(line)) => format!("line {line}: {message}"),
            (None, None) => message.to_owned(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}]", self.sentence(), self.code())
    }
}

impl std::error::Error for Error {}
