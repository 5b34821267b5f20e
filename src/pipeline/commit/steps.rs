//! Carrying out a journal.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::PUBLISHED;
use super::frames::{FileSystem, Frames};
use super::plan::Plan;
use crate::base::{Error, Result};
use crate::dataset::{HIDDEN, JOURNAL, MANIFEST, is_clip_file};
use crate::output::{rename, sync_folder};

/// Is called after each change to the disk. Tests fail in it, to stop where a kill could.
pub(super) type Checkpoint<'a> = &'a mut dyn FnMut() -> Result<()>;

impl Plan<'_> {
    /// The journal exists, and the next `frames/` is staged if that changes.
    pub(super) fn execute(&self, system: FileSystem, checkpoint: Checkpoint) -> Result<()> {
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
