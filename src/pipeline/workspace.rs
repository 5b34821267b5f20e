//! `.posemill/`: where work is kept until it is published, and the lock that guards it.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::{Checksum, Code, Error, Result};
use crate::dataset::{HIDDEN, PENDING, pending_path, staged_path};
use crate::output::{Durability, TempFile};

/// Receipts and clip records, one of each a task.
const TASKS: &str = "tasks";
/// What the inputs say about their rigs, for a run that must know before it builds.
const SURVEYS: &str = "surveys";
/// Files that are being written. Whatever is here when no run is, is litter.
const SCRATCH: &str = "scratch";

/// An output folder, locked for as long as this lives.
pub(crate) struct Workspace {
    pub(crate) root: PathBuf,
    lock: Option<File>,
}

impl Workspace {
    /// Parts share the lock; the run that publishes holds it `alone`.
    pub(crate) fn lock(root: &Path, alone: bool) -> Result<Self> {
        for folder in [TASKS, PENDING, SCRATCH] {
            fs::create_dir_all(root.join(HIDDEN).join(folder))
                .map_err(|cause| Error::writing(root, &cause))?;
        }
        let path = root.join(HIDDEN).join("lock");
        let file = File::options().create(true).truncate(false).read(true).write(true).open(&path);
        let file = file.map_err(|cause| Error::writing(&path, &cause))?;
        match if alone { file.try_lock() } else { file.try_lock_shared() } {
            Ok(()) => Ok(Self { root: root.to_owned(), lock: Some(file) }),
            Err(TryLockError::WouldBlock) => {
                let message =
                    "another posemill run is writing here; wait for it, or choose another output";
                Err(Error::new(Code::OutputBusy, message).in_file(root.display()))
            }
            Err(TryLockError::Error(cause)) => {
                let message = format!(
                    "cannot lock it ({cause}); choose an output on a file system with locks"
                );
                Err(Error::new(Code::OutputNoLock, message).in_file(path.display()))
            }
        }
    }

    /// For looking only.
    pub(crate) fn unlocked(root: &Path) -> Self {
        Self { root: root.to_owned(), lock: None }
    }

    pub(crate) fn hidden(&self, name: &str) -> PathBuf {
        self.root.join(HIDDEN).join(name)
    }

    pub(crate) fn receipt(&self, task: Checksum) -> PathBuf {
        self.hidden(TASKS).join(format!("{task}.json"))
    }

    pub(crate) fn survey(&self, inputs: Checksum) -> PathBuf {
        self.hidden(SURVEYS).join(format!("{inputs}.json"))
    }

    /// Named by content, so that a late attempt at a task cannot change what a run is reading.
    pub(crate) fn task_file(&self, content: Checksum) -> PathBuf {
        self.hidden(TASKS).join(format!("{content}.data"))
    }

    /// Where a shard or a table is staged until it is published as `path`.
    pub(crate) fn staged_by_name(&self, path: &str) -> PathBuf {
        pending_path(&self.root, path)
    }

    /// Where any file is staged. A clip's file is staged under its checksum.
    pub(crate) fn staged(&self, path: &str, content: Checksum) -> PathBuf {
        staged_path(&self.root, path, content)
    }

    /// The shard's staged file if there is one, or else its published file.
    pub(crate) fn locate(&self, path: &str) -> PathBuf {
        Some(self.staged_by_name(path))
            .filter(|path| path.exists())
            .unwrap_or_else(|| self.root.join(path))
    }

    /// A name that no other thread, process or machine is using.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.hidden(SCRATCH).join(unique_name())
    }

    /// A file of these bytes, to be renamed to `path`.
    pub(crate) fn temp_file(
        &self,
        path: &Path,
        bytes: &[u8],
        durability: Durability,
    ) -> Result<TempFile> {
        TempFile::in_folder(&self.hidden(SCRATCH), durability, |file| file.write_all(bytes))
            .map_err(|cause| Error::writing(path, &cause))
    }

    pub(crate) fn write_json_synced(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        self.write_as(path, value, Durability::Synced)
    }

    /// As [`Workspace::write_json_synced`] but without waiting for the disk, for what can be made again.
    pub(crate) fn write_json(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(path))
            .map_err(|cause| Error::writing(path, &cause))?;
        self.write_as(path, value, Durability::Cached)
    }

    fn write_as(&self, path: &Path, value: &impl Serialize, durability: Durability) -> Result<()> {
        let json = serde_json::to_vec(value).expect("plain data has a JSON form");
        self.temp_file(path, &json, durability)?.rename_to(path)
    }

    /// Removes all but these receipts and records. Only for a run that is alone.
    pub(crate) fn sweep(&self, kept: impl Iterator<Item = PathBuf>) {
        let kept: BTreeSet<PathBuf> = kept.collect();
        self.clear(TASKS, &kept);
        self.clear(PENDING, &kept);
        self.clear_scratch();
    }

    /// Only for a run that is alone.
    pub(crate) fn sweep_surveys(&self, kept: &BTreeSet<PathBuf>) {
        self.clear(SURVEYS, kept);
    }

    /// Only for a run that is alone.
    pub(crate) fn clear_staged(&self) {
        self.clear(PENDING, &BTreeSet::new());
    }

    /// Only for a run that is alone.
    pub(crate) fn clear_scratch(&self) {
        self.clear(SCRATCH, &BTreeSet::new());
    }

    /// Litter that will not go is no reason to fail.
    fn clear(&self, folder: &str, kept: &BTreeSet<PathBuf>) {
        let files = fs::read_dir(self.hidden(folder))
            .into_iter()
            .flatten()
            .flatten()
            .map(|file| file.path());
        files.filter(|file| !kept.contains(file)).for_each(|file| drop(fs::remove_file(file)));
    }
}

impl Drop for Workspace {
    /// Closing is not enough: a process that was forked meanwhile has the file open too.
    fn drop(&mut self) {
        _ = self.lock.as_ref().map(File::unlock);
    }
}

/// `None` if the file is missing or is not what this build writes; either way its work is redone.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn unique_name() -> String {
    use std::hash::{BuildHasher, RandomState};
    static COUNT: AtomicU64 = AtomicU64::new(0);
    // Process ids repeat across the machines of a cluster; the standard hasher's keys are random.
    format!(
        "{:016x}",
        RandomState::new().hash_one((std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed)))
    )
}
