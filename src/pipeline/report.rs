//! `report.html` as a file of the dataset: whose it is, and making it ready for the commit.

use std::fs::{self};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::workspace::Workspace;
use crate::base::{Code, Error, HashingWriter, Result};
use crate::dataset::REPORT;
use crate::output::{is_sealed, seal};
use crate::source::FileFingerprint;

/// Who wrote the report that is in a dataset's folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    Nobody,
    Posemill,
    /// It is their own, or they have edited it.
    User,
}

pub(super) fn author(root: &Path) -> Author {
    let path = root.join(REPORT);
    match path.symlink_metadata() {
        Err(_) => Author::Nobody,
        Ok(metadata) if metadata.is_file() && is_sealed(&path) => Author::Posemill,
        Ok(_) => Author::User,
    }
}

/// Leaves the page that `render` makes waiting in the workspace. Not even a bug in it escapes.
pub(super) fn prepare(
    workspace: &Workspace,
    render: impl FnOnce() -> Result<String>,
) -> Result<FileFingerprint> {
    let page = catch_unwind(AssertUnwindSafe(render)).unwrap_or_else(|_| {
        Err(Error::new(Code::InternalPanic, "it met a bug in posemill; please report it"))
    })?;
    let path = workspace.staged_by_name(REPORT);
    let written = HashingWriter::create(path.clone()).and_then(|mut spool| {
        spool.write_all(page.as_bytes())?;
        spool.write_all(seal(page.as_bytes()).as_bytes())?;
        FileFingerprint::of(&path, spool.finish()?)
    });
    written.map_err(|cause| {
        // On a full disk, the commit needs the room.
        drop(fs::remove_file(&path));
        Error::writing(&path, &cause)
    })
}
