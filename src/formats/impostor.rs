//! Recognises what a failed download leaves under a motion file's name.

use crate::base::{Code, Error, Result};

/// Says what the file really is, which helps more than a parser's complaint about its first word.
pub(crate) fn refuse_impostor(bytes: &[u8]) -> Result<()> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let starts_with = |start: &str| {
        text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start.as_bytes()))
    };
    let (code, message) = if text.is_empty() {
        (Code::FileEmpty, "the file is empty")
    } else if starts_with("version https://git-lfs") {
        (Code::FileLfsPointer, "this is a Git LFS pointer, not the motion; run `git lfs pull`")
    } else if starts_with("<!doctype html") || starts_with("<html") {
        (Code::FileWebPage, "this is a web page, not the motion; download the raw file")
    } else {
        return Ok(());
    };
    Err(Error::new(code, message))
}
