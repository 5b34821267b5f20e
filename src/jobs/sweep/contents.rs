//! Content checksums of files and folders, to detect changes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::base::{Checksum, Code, Error, Result};
use crate::output::real_path;

/// Of a file, or of the names and contents of all below a folder but what is hidden or a cache.
pub(super) fn checksum(path: &Path) -> Result<Checksum> {
    let counts = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "__pycache__")
    };
    path.metadata().map_err(|cause| Error::reading(path, &cause))?;
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(counts).flatten().filter(|entry| entry.file_type().is_file()) {
        let file = entry.path();
        let content = Checksum::of_file(file).map_err(|cause| Error::reading(file, &cause))?;
        files.push((file.strip_prefix(path).unwrap_or(file).display().to_string(), content));
    }
    Ok(Checksum::of_value(&files))
}

/// Checksums of what cells are made from, each taken once.
pub(super) struct ChecksumCache {
    output: PathBuf,
    known: BTreeMap<PathBuf, Checksum>,
}

impl ChecksumCache {
    pub(super) fn new(output: &Path) -> Self {
        Self { output: real_path(output), known: BTreeMap::new() }
    }

    pub(super) fn checksum(&mut self, path: &Path) -> Result<Checksum> {
        if let Some(&known) = self.known.get(path) {
            return Ok(known);
        }
        self.check_apart(path)?;
        let found = checksum(path)?;
        self.known.insert(path.to_owned(), found);
        Ok(found)
    }

    /// Fails if the sweep's results would become part of `path`.
    pub(super) fn check_apart(&self, path: &Path) -> Result<()> {
        if self.output.starts_with(real_path(path)) {
            let message = "the sweep's output is in this folder; choose one outside it";
            return Err(Error::new(Code::OutputIsInput, message).in_file(path.display()));
        }
        Ok(())
    }
}
