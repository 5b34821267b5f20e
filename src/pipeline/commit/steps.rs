//! Carrying out a journal.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::frames::{FileSystem, Frames};
use super::{PUBLISHED, way_to};
use crate::base::{Checksum, Error, Result};
use crate::dataset::{CLIPS, FRAMES, HIDDEN, JOURNAL, MANIFEST};
use crate::dataset::{is_clip_file, is_in_frames, staged_path, stays_inside};
use crate::output::{foreign, rename, sync_folder};

/// Is called after each change to the disk. Tests fail in it, to stop where a kill could.
pub(super) type Checkpoint<'a> = &'a mut dyn FnMut() -> Result<()>;

/// What remains to be done of a commit. Files are named by their path in the dataset, and new ones
/// come with the place where they are staged.
pub(super) struct Plan<'a> {
    pub(super) root: &'a Path,
    pub(super) new_shards: Vec<(&'a str, PathBuf)>,
    pub(super) old_shards: Vec<&'a str>,
    new_files: Vec<(&'a str, PathBuf)>,
    old_files: Vec<&'a str>,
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

    /// The journal exists, and the next `frames/` is staged if that changes.
    pub(super) fn execute_task(&self, system: FileSystem, checkpoint: Checkpoint) -> Result<()> {
        let (frames, hidden) = (Frames::of(self.root), self.root.join(HIDDEN));
        let is_top = |name: &str| !is_clip_file(name) && name != MANIFEST;
        if self.changes_frames() {
            swap(&frames, system, checkpoint)?;
        }
        // Until `clips.parquet` follows, which is the next rename, other programs see it disagree
        // with `frames/`. Nothing slow may come between the two.
        let mut changed = self.publish(is_top, checkpoint)?;
        // A new clip's name may differ from an old one only in letter case, so removal is first.
        for name in &self.old_files {
            remove(self.root, name)?;
            checkpoint()?;
        }
        changed.extend(self.publish(is_clip_file, checkpoint)?);
        self.publish(|name| name == MANIFEST, checkpoint)?;
        changed.insert(self.root.to_owned());
        changed.iter().for_each(|folder| sync_folder(folder));

        if self.changes_frames() {
            frames.rescue_late_files(self)?;
        }
        frames.discard();
        checkpoint()?;
        for (_, staged) in &self.new_shards {
            _ = fs::remove_file(staged);
            checkpoint()?;
        }
        rename(&hidden.join(JOURNAL), &hidden.join(PUBLISHED))
    }

    /// Returns the folders that it changed.
    fn publish(
        &self,
        is_due: impl Fn(&str) -> bool,
        checkpoint: Checkpoint,
    ) -> Result<BTreeSet<PathBuf>> {
        let mut folders = BTreeSet::new();
        for (name, staged) in self.new_files.iter().filter(|(name, _)| is_due(name)) {
            let path = self.root.join(name);
            let folder = path.parent().unwrap_or(self.root);
            if name.contains('/') && folders.insert(folder.to_owned()) {
                fs::create_dir_all(folder).map_err(|cause| Error::writing(&path, &cause))?;
            }
            rename(staged, &path)?;
            checkpoint()?;
        }
        Ok(folders)
    }
}

/// A glob sees the old shards or the new. Without an exchange, for a moment it sees none.
fn swap(frames: &Frames, system: FileSystem, checkpoint: Checkpoint) -> Result<()> {
    if frames.published.exists() {
        if (system.exchange)(&frames.next, &frames.published).is_ok() {
            return checkpoint();
        }
        fs::rename(&frames.published, &frames.retired)
            .map_err(|cause| Error::writing(&frames.published, &cause))?;
        checkpoint()?;
    }
    rename(&frames.next, &frames.published)?;
    checkpoint()
}

fn remove(root: &Path, name: &str) -> Result<()> {
    let path = root.join(name);
    match fs::remove_file(&path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound && !path.is_dir() => {
            Err(Error::writing(&path, &cause))
        }
        _ => {
            // A folder goes with its last file; one that holds anything stays.
            let mut folders = path.ancestors().skip(1).take(name.matches('/').count());
            _ = folders.try_for_each(fs::remove_dir);
            Ok(())
        }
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
