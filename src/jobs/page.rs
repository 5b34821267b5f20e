//! Writing a page where the user asked for it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::motion::{Error, Result};
use crate::pipeline::write_atomically;

/// Pages and strips name their maker near their start.
pub(super) fn check_replaceable(path: &Path) -> Result<()> {
    const HEAD_BYTES: u64 = 1024;
    const SIGNATURES: [&str; 2] =
        [r#"name="generator" content="posemill"#, "<desc>Made by posemill"];
    let Ok(metadata) = path.metadata() else { return Ok(()) };
    let mut head = Vec::new();
    if metadata.is_file() {
        let read = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
        read.map_err(|cause| Error::reading(path, &cause))?;
    }
    if SIGNATURES.iter().any(|signature| String::from_utf8_lossy(&head).contains(signature)) {
        return Ok(());
    }
    Err(foreign(path))
}

pub(super) fn foreign(path: &Path) -> Error {
    let message = "posemill did not write this, and will not replace it; choose another name";
    Error::new("output.foreign_file", message).in_file(path.display())
}

pub(super) fn save_page(path: &Path, page: &str) -> Result<()> {
    check_replaceable(path)?;
    write_atomically(path, page.as_bytes())
}

/// One table of all the keys of `tables`. One that has no JSON form, for a path that is not
/// Unicode, is left out.
pub(super) fn settings<const N: usize>(tables: [serde_json::Result<Value>; N]) -> Value {
    let tables = tables.into_iter().flatten();
    tables.filter_map(|table| table.as_object().cloned()).flatten().collect()
}

pub(super) fn spelled(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}
