//! Telling whether two paths name one file.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

/// The files that a command reads, under any name: a link, a hard link or another letter case.
#[derive(Default)]
pub(crate) struct InputFiles(HashSet<FileId>);

impl InputFiles {
    pub(super) fn contains(&self, path: &Path) -> bool {
        !self.0.is_empty() && file_id(&real_path(path)).is_some_and(|id| self.0.contains(&id))
    }
}

impl<P: AsRef<Path>> FromIterator<P> for InputFiles {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Self {
        Self(paths.into_iter().filter_map(|path| file_id(path.as_ref())).collect())
    }
}

/// Device and inode.
#[cfg(unix)]
type FileId = (u64, u64);

#[cfg(unix)]
fn file_id(path: &Path) -> Option<FileId> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
type FileId = PathBuf;

#[cfg(not(unix))]
fn file_id(path: &Path) -> Option<FileId> {
    path.canonicalize().ok()
}

/// Where `path` will lead once its folders are made: `new/../a.glb` is `a.glb`. It is absolute, and
/// has no links.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let Ok(absolute) = std::path::absolute(Path::new(".").join(path)) else {
        return path.to_owned();
    };
    let mut real = PathBuf::new();
    for part in absolute.components() {
        match part {
            Component::ParentDir => _ = real.pop(),
            // On Windows, `C:` alone stands for the working folder on that drive.
            Component::Prefix(_) => real.push(part),
            _ => {
                real.push(part);
                real = real.canonicalize().unwrap_or(real);
            }
        }
    }
    real
}

/// The directory entry that a rename to `path` replaces: as [`real_path`], but a link at the end
/// is not followed.
pub(super) fn entry_path(path: &Path) -> PathBuf {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => real_path(folder).join(name),
        None => real_path(path),
    }
}
