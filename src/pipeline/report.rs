//! `report.html` as a file of the dataset: whose it is, and making it ready for the commit.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::stamp::Stamp;
use super::workspace::Workspace;
use crate::dataset::{Checksum, REPORT, Spool};
use crate::motion::{Error, Result};

/// Well above the largest report, so that a huge file of the user's is not read.
const LARGEST_BYTES: u64 = 32 << 20;

/// Who wrote the report that is in a dataset's folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    Nobody,
    Posemill,
    /// It is their own, or they have edited it.
    User,
}

/// A report's last line. The manifest cannot vouch for a file with times in it, so the report
/// vouches for itself, also in a copy of the dataset that lacks the hidden folder.
fn seal(page: &[u8]) -> String {
    format!("\n<!-- posemill {} -->\n", Checksum::of(page))
}

pub(super) fn author(root: &Path) -> Author {
    let (path, mut bytes) = (root.join(REPORT), Vec::new());
    let Ok(metadata) = path.symlink_metadata() else { return Author::Nobody };
    if metadata.is_file() {
        _ = File::open(path).and_then(|file| file.take(LARGEST_BYTES).read_to_end(&mut bytes));
    }
    let (page, last) = bytes.split_at(bytes.len().saturating_sub(seal(b"").len()));
    if last == seal(page).as_bytes() { Author::Posemill } else { Author::User }
}

/// Leaves the page that `render` makes waiting in the workspace. Not even a bug in it escapes.
pub(super) fn prepare(
    workspace: &Workspace,
    render: impl FnOnce() -> Result<String>,
) -> Result<Stamp> {
    let page = catch_unwind(AssertUnwindSafe(render)).unwrap_or_else(|_| {
        Err(Error::new("internal.panic", "it met a bug in posemill; please report it"))
    })?;
    let path = workspace.pending(REPORT);
    let written = Spool::create(path.clone()).and_then(|mut spool| {
        spool.write_all(page.as_bytes())?;
        spool.write_all(seal(page.as_bytes()).as_bytes())?;
        Stamp::of(&path, spool.finish()?)
    });
    written.map_err(|cause| {
        // On a full disk, the commit needs the room.
        drop(fs::remove_file(&path));
        Error::writing(&path, &cause)
    })
}
