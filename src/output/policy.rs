//! The rule for replacing a file.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::paths::entry_path;
use super::{InputFiles, Signature, TempFile};
use crate::base::{Checksum, Code, Error, Note, Result};
use crate::dataset::{Dataset, MANIFEST, REPORT, is_dataset};
use crate::formats::SideFile;

/// Which files a result may replace, beyond an empty one and one that has the same bytes.
#[derive(Clone, Copy)]
pub(crate) enum Replace<'a> {
    /// None, and the error says how to overwrite.
    Nothing,
    /// An earlier result that bears this signature, unless it is part of a dataset.
    Signed(Signature),
    /// A file with one of these checksums, which the caller recorded when it wrote the file.
    Recorded(&'a [Checksum]),
    /// Any file. Of a link, the link itself is replaced and its target is left alone.
    Anything,
}

impl Replace<'_> {
    /// For `--force` and `overwrite=True`.
    pub(crate) fn if_told(overwrite: bool) -> Self {
        if overwrite { Self::Anything } else { Self::Nothing }
    }
}

/// What one result may replace. That is never an input, a folder or a device.
#[derive(Clone, Copy)]
pub(crate) struct Policy<'a> {
    replace: Replace<'a>,
    inputs: Option<&'a InputFiles>,
}

/// What is at a path that may be written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Existing {
    Nothing,
    SameBytes,
    Replaceable,
}

impl<'a> Policy<'a> {
    pub(crate) fn new(replace: Replace<'a>) -> Self {
        Self { replace, inputs: None }
    }

    pub(crate) fn sparing(self, inputs: &'a InputFiles) -> Self {
        Self { inputs: Some(inputs), ..self }
    }

    /// Fails unless `path` may be written. Without `content`, whatever the new bytes will be.
    pub(crate) fn check(&self, path: &Path, content: Option<Checksum>) -> Result<()> {
        self.decide(path, content).map(drop)
    }

    /// Fails for a name that nothing may replace. The rest depends on the new bytes.
    pub(crate) fn check_before_work(&self, path: &Path) -> Result<()> {
        Self { replace: Replace::Anything, ..*self }.check(path, None)
    }

    /// Leaves `path` either as it was or whole, and makes its folder if need be.
    pub(crate) fn save(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let content = Checksum::of(bytes);
        if self.decide(path, Some(content))? == Existing::SameBytes {
            return Ok(());
        }
        self.publish(TempFile::beside(path, |file| file.write_all(bytes))?, path, content)
    }

    /// Renames `file`, whose checksum is `content`, to `path` if that may be written.
    pub(crate) fn publish(&self, file: TempFile, path: &Path, content: Checksum) -> Result<()> {
        match self.decide(path, Some(content))? {
            Existing::Nothing => file.rename_to_new(path),
            Existing::SameBytes => Ok(()),
            Existing::Replaceable => file.rename_to(path),
        }
    }

    fn decide(&self, path: &Path, content: Option<Checksum>) -> Result<Existing> {
        let refuse = |error: Error| Err(error.in_file(path.display()));
        let entry = entry_path(path);
        let Ok(found) = entry.symlink_metadata() else { return Ok(Existing::Nothing) };
        if self.inputs.is_some_and(|inputs| inputs.contains(path)) {
            let message = "this is an input, which would be lost; choose another output";
            return refuse(Error::new(Code::OutputIsInput, message));
        }
        if !found.is_file() && !found.is_symlink() {
            let message = "a folder or a device has this name; choose another name";
            return refuse(Error::new(Code::OutputForeignFile, message));
        }
        let old = content.filter(|_| entry.is_file()).and_then(|_| Checksum::of_file(&entry).ok());
        if old.is_some() && old == content {
            return Ok(Existing::SameBytes);
        }
        let unreadable = |cause: io::Error| Error::reading(path, &cause);
        let may_replace = match self.replace {
            Replace::Anything => true,
            Replace::Signed(_) if is_in_dataset(&entry) => return refuse(in_dataset()),
            _ if found.is_symlink() => false,
            _ if found.len() == 0 => true,
            Replace::Nothing => false,
            Replace::Signed(signature) => signature.is_on(&entry).map_err(unreadable)?,
            Replace::Recorded(known) => old.is_some_and(|old| known.contains(&old)),
        };
        match self.replace {
            _ if may_replace => Ok(Existing::Replaceable),
            Replace::Nothing => refuse(exists()),
            _ => Err(foreign(path)),
        }
    }
}

/// Whether the nearest dataset above `path` has it as its manifest, its report or a listed file.
fn is_in_dataset(path: &Path) -> bool {
    let Some(root) = path.ancestors().skip(1).find(|folder| is_dataset(folder)) else {
        return false;
    };
    let is_at = |name: &str| root.join(name) == path;
    let lists_it = |dataset: Dataset| dataset.manifest.files.iter().any(|file| is_at(&file.path));
    is_at(MANIFEST) || is_at(REPORT) || Dataset::open(root).is_ok_and(lists_it)
}

/// Writes a file that the clips of a folder share, such as a skeleton. One that is there is never
/// replaced, since other clips may need it; the note says if it differs.
pub(crate) fn save_side_file(clip_path: &Path, side_file: &SideFile) -> Result<Option<Note>> {
    let path = clip_path.with_file_name(&side_file.name);
    let is_same = || path.is_file() && fs::read(&path).is_ok_and(|old| old == side_file.bytes);
    if path.symlink_metadata().is_err() {
        let saved = Policy::new(Replace::Nothing).save(&path, &side_file.bytes);
        // Another process may have written one meanwhile.
        if saved.is_ok() || path.symlink_metadata().is_err() {
            return saved.map(|()| None);
        }
    }
    let message = format!(
        "{} beside it is another skeleton's and was left as it is; posemill does not need it",
        side_file.name
    );
    Ok((!is_same()).then(|| Note::new(Code::OutputSideFileKept, message)))
}

pub(crate) fn foreign(path: &Path) -> Error {
    let message = "posemill did not write this file as it is now, and will not replace it; \
                   move it, or choose another output";
    Error::new(Code::OutputForeignFile, message).in_file(path.display())
}

fn exists() -> Error {
    let message = "this file exists and holds something else, which would be lost; choose another \
                   name, or replace it with `--force` (`overwrite=True` in Python)";
    Error::new(Code::OutputExists, message)
}

fn in_dataset() -> Error {
    let message = "this file is part of a dataset, and only a run replaces it; choose another name";
    Error::new(Code::OutputInDataset, message)
}
