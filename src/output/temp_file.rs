//! Write-then-rename: a file appears under its name whole, or not at all.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::{Builder, TempPath};

use crate::base::{Error, Result};

/// Hidden, so that globs and posemill's own search for inputs pass over the file.
const PREFIX: &str = ".posemill-";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Durability {
    /// On the disk before it gets its name, so that it outlasts a power cut.
    Synced,
    /// For what can be made again.
    Cached,
}

/// A whole, closed file under a temporary name. Dropping it removes the file.
pub(crate) struct TempFile(TempPath);

impl TempFile {
    /// `folder` must be on the file system of the name that the file will get.
    pub(crate) fn in_folder(
        folder: &Path,
        durability: Durability,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Self> {
        // `tempfile`'s own files are private to their owner; a result gets the umask's mode.
        let create = |path: &Path| File::create_new(path);
        let mut file = Builder::new().prefix(PREFIX).rand_bytes(12).make_in(folder, create)?;
        fill(file.as_file_mut())?;
        if durability == Durability::Synced {
            file.as_file().sync_all()?;
        }
        Ok(Self(file.into_temp_path()))
    }

    /// In the folder of `path`, which is made if need be.
    pub(crate) fn beside(
        path: &Path,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)
            .and_then(|()| Self::in_folder(folder, Durability::Synced, fill))
            .map_err(|cause| Error::writing(path, &cause))
    }

    /// Takes over a whole file that another thread or process staged.
    pub(crate) fn adopt(path: &Path) -> Result<Self> {
        TempPath::try_from_path(path).map(Self).map_err(|cause| Error::reading(path, &cause))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// Replaces whatever is at `path`. For a name that the user can see, go through `Policy`.
    pub(crate) fn rename_to(self, path: &Path) -> Result<()> {
        self.0.persist(path).map_err(|failed| Error::writing(path, &failed.error))
    }

    /// Fails if another process has taken `path` since it was seen to be free.
    pub(super) fn rename_to_new(self, path: &Path) -> Result<()> {
        match self.0.persist_noclobber(path) {
            Ok(()) => Ok(()),
            Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => {
                Err(Error::writing(path, &failed.error))
            }
            // Some file systems have neither an exclusive rename nor hard links.
            Err(failed) => Self(failed.path).rename_to(path),
        }
    }
}

pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).map_err(|cause| Error::writing(to, &cause))
}

/// Swaps two paths in one step. Many network file systems cannot, and then nothing changes.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
pub(crate) fn exchange(first: &Path, second: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
pub(crate) fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Makes the renames in `folder` outlast a power cut, on systems that can sync a folder.
pub(crate) fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}
