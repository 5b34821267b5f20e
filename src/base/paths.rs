//! Paths as users write them.

use std::path::{Path, PathBuf};

/// A path from a settings file in `folder`, where a leading `~` is the home folder.
pub(crate) fn resolve(folder: &Path, path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(below), Some(home)) => home.join(below),
        _ => joined(folder, path),
    }
}

/// `out` rather than `pipelines/../out`, unless a link makes those two differ.
fn joined(folder: &Path, path: &Path) -> PathBuf {
    let is_plain = folder.file_name().is_some()
        && folder.components().as_path().symlink_metadata().is_ok_and(|found| found.is_dir());
    match (path.strip_prefix(".."), folder.parent()) {
        (Ok(rest), Some(above)) if is_plain && rest.components().next().is_some() => {
            joined(above, rest)
        }
        _ => folder.join(path),
    }
}
