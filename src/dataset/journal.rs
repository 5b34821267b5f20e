//! The reader's view of a commit that is in progress or was interrupted.
//!
//! Once the journal exists, the new dataset is current. Each of its files is either staged in the
//! hidden folder or published, and only ever moves from the first to the second.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{FRAMES, is_clip_file};
use crate::base::Checksum;

/// In a dataset's folder: all that is not published.
pub(crate) const HIDDEN: &str = ".posemill";
/// In the hidden folder: finished files that wait to be published.
pub(crate) const PENDING: &str = "pending";
/// In the hidden folder.
pub(crate) const JOURNAL: &str = "journal.json";

#[derive(Debug, Deserialize)]
pub(crate) struct Journal {
    /// Every file of the new dataset, by its path there.
    pub(crate) files: Vec<(String, Content)>,
    /// Files of the earlier dataset that are to go.
    pub(crate) obsolete: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Content {
    pub(crate) checksum: Checksum,
}

impl Journal {
    pub(crate) fn read(root: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(root.join(HIDDEN).join(JOURNAL)).ok()?).ok()
    }
}

/// Where a shard or a top-level file waits to be published as `name`.
pub(crate) fn pending_path(root: &Path, name: &str) -> PathBuf {
    root.join(HIDDEN).join(PENDING).join(name.replace('/', "+"))
}

/// As [`pending_path`], for any file. A clip file is staged by checksum, since its path may be too
/// long for one file name and does not identify its content.
pub(crate) fn staged_path(root: &Path, name: &str, content: Checksum) -> PathBuf {
    if is_clip_file(name) {
        return pending_path(root, &Checksum::of_value(&(name, content)).to_string());
    }
    pending_path(root, name)
}

pub(crate) fn is_in_frames(name: &str) -> bool {
    name.split_once('/').is_some_and(|(folder, _)| folder == FRAMES)
}

/// The places where a file may be, in the order that it moves through them. Looking in that order
/// cannot miss it.
#[derive(Clone)]
pub(crate) struct Location {
    staged: Vec<PathBuf>,
    pub(super) published: PathBuf,
}

impl Location {
    /// Of a file that a journal lists.
    pub(super) fn in_commit(root: &Path, name: &str, content: Checksum) -> Self {
        // The next `frames/` is built in the hidden folder.
        let in_next_frames = is_in_frames(name).then(|| root.join(HIDDEN).join(name));
        let staged = [staged_path(root, name, content)].into_iter().chain(in_next_frames);
        Self { staged: staged.collect(), published: root.join(name) }
    }

    pub(super) fn open(&self) -> io::Result<File> {
        self.find(|path| File::open(path))
    }

    /// What `read` gives at the first place where it succeeds, or its error at the last.
    pub(super) fn find<T, E>(&self, read: impl Fn(&Path) -> Result<T, E>) -> Result<T, E> {
        let staged = self.staged.iter().find_map(|path| read(path).ok());
        staged.map_or_else(|| read(&self.published), Ok)
    }
}

impl From<PathBuf> for Location {
    fn from(published: PathBuf) -> Self {
        Self { staged: Vec::new(), published }
    }
}
