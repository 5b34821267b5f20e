//! Paths as users write them.

use std::path::{Component, Path, PathBuf};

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

/// The folder before a glob's first wildcard, and the rest, which is empty if there is none.
pub(crate) fn split_glob(spelled: &str) -> (&str, &str) {
    let Some(wildcard) = spelled.find(['*', '?', '[', '{']) else { return (spelled, "") };
    spelled
        .split_at(spelled[..wildcard].rfind(std::path::is_separator).map_or(0, |slash| slash + 1))
}

/// All of an absolute path before its last name, which for a glob is the last before a wildcard.
/// Nothing of a relative path.
pub(crate) fn private_start(path: &str) -> &str {
    let start = Path::new(path).components().next();
    if !(Path::new(path).has_root() || start == Some(Component::Normal("~".as_ref()))) {
        return "";
    }
    let named = if Path::new(path).exists() { path } else { split_glob(path).0 };
    let named = named.trim_end_matches(std::path::is_separator);
    let named = named.strip_suffix("/.").unwrap_or(named);
    &path[..named.rfind(std::path::is_separator).map_or(0, |slash| slash + 1)]
}

#[cfg(test)]
mod tests {
    use super::private_start;

    #[test]
    fn a_path_keeps_its_own_name() {
        for (path, kept) in [
            ("/home/ann/day1", "day1"),
            ("/home/ann/day1/", "day1/"),
            ("/home/ann/day1/.", "day1/."),
            ("/home/ann/day1/*/t*.bvh", "day1/*/t*.bvh"),
            ("~/capture/all.zip", "all.zip"),
            ("../day1/take.bvh", "../day1/take.bvh"),
        ] {
            assert_eq!(&path[private_start(path).len()..], kept);
        }
    }
}
