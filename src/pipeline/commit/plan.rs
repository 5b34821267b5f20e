//! What a journal leaves to be done, and whether the folders allow it.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::way_to;
use crate::base::{Checksum, Error, Result};
use crate::dataset::{CLIPS, FRAMES, is_in_frames, staged_path, stays_inside};
use crate::output::foreign;

/// What remains to be done of a commit. Files are named by their path in the dataset, and new ones
/// come with the place where they are staged.
pub(super) struct Plan<'a> {
    pub(super) root: &'a Path,
    pub(super) new_shards: Vec<(&'a str, PathBuf)>,
    pub(super) old_shards: Vec<&'a str>,
    pub(super) new_files: Vec<(&'a str, PathBuf)>,
    pub(super) old_files: Vec<&'a str>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        root: &'a Path,
        files: impl Iterator<Item = (&'a str, Checksum)>,
        obsolete: &'a [String],
    ) -> Self {
        let staged = files
            .filter(|(name, _)| stays_inside(name))
            .map(|(name, content)| (name, staged_path(root, name, content)))
            .filter(|(_, staged)| staged.exists());
        let (new_shards, mut new_files): (Vec<_>, Vec<_>) =
            staged.partition(|(name, _)| is_in_frames(name));
        new_files.sort_by_key(|&(name, _)| name != CLIPS);
        let obsolete = obsolete.iter().map(String::as_str).filter(|name| stays_inside(name));
        let (old_shards, old_files) = obsolete.partition(|name| is_in_frames(name));
        Self { root, new_shards, old_shards, new_files, old_files }
    }

    pub(super) fn changes_frames(&self) -> bool {
        !(self.new_shards.is_empty() && self.old_shards.is_empty())
    }

    /// The names in `frames/` whose present file does not stay.
    pub(super) fn replaced_in_frames(&self) -> BTreeSet<&'a Path> {
        let new = self.new_shards.iter().map(|&(name, _)| name);
        new.chain(self.old_shards.iter().copied()).map(Path::new).collect()
    }

    /// Fails if a folder is closed to it, or is a link, which may lead to another disk or dataset.
    /// Either would otherwise stop it half way, or worse.
    pub(super) fn check_folders(&self) -> Result<()> {
        let new = self.new_shards.iter().chain(&self.new_files).map(|(name, _)| name);
        let folders: BTreeSet<_> = (new.chain(&self.old_shards).chain(&self.old_files))
            .map(|name| name.rsplit_once('/').map_or("", |(folder, _)| folder))
            .chain(self.changes_frames().then_some(FRAMES))
            .collect();
        for name in folders {
            let steps = way_to(name).filter(|step| !step.is_empty());
            let mut way = steps.map(|step| self.root.join(step));
            let holds_shards = Path::new(name).starts_with(FRAMES);
            let is_in_the_way =
                |step: &PathBuf| step.is_symlink() || (holds_shards && step.is_file());
            if let Some(obstacle) = way.find(is_in_the_way) {
                return Err(foreign(&obstacle));
            }
            let folder = self.root.join(name);
            if let Some(nearest) = folder.ancestors().find(|above| above.is_dir()) {
                may_write(nearest).map_err(|why| Error::writing(nearest, &why))?;
            }
        }
        Ok(())
    }
}

#[cfg(unix)]
fn may_write(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)?)
}

#[cfg(not(unix))]
fn may_write(_: &Path) -> io::Result<()> {
    Ok(())
}
