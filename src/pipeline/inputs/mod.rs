//! The motion files that a recipe names: finding them, naming them and reading them.

mod archive;
mod body_models;
mod discover;
mod ids;
mod reading;
mod serialized;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use discover::{Found, discover, discover_except, glob, split_glob};
pub(crate) use reading::{Dependencies, Reading};
pub(crate) use serialized::{PathText, SerializedInputs, not_shared};

use super::table::Entry;
use crate::base::{Error, Note};
use crate::formats::stem;

/// One motion file.
#[derive(Clone)]
pub(crate) struct Input {
    /// Distinct within a run. It starts the id of each of the file's clips.
    pub(crate) id: String,
    /// The path as the recipe spells it.
    pub(crate) source: String,
    /// The path below the input folder, which rules match.
    pub(crate) below: String,
    /// Unpacked.
    pub(crate) bytes: u64,
    /// Bytes at the start of `source` that name the folders above an absolute input path.
    private_bytes: usize,
    /// What the recipe's table says of it.
    pub(super) rows: Vec<Entry>,
    /// Why the id is not simply `below` without its extension.
    id_note: Option<Note>,
    path: PathBuf,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Disk,
    Zipped(Arc<archive::Archive>, String),
    /// A folder or file that could not be looked at.
    Unreachable(Error),
}

impl Input {
    /// A single file, outside any run.
    pub(crate) fn file(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        Self::new(path.display().to_string(), name.into_owned(), absolute, 0, Place::Disk)
    }

    fn new(source: String, below: String, path: PathBuf, bytes: u64, place: Place) -> Self {
        Self {
            id: without_extension(&below).to_owned(),
            source,
            below,
            bytes,
            private_bytes: 0,
            rows: Vec::new(),
            id_note: None,
            path,
            place,
        }
    }

    /// Absolute. For an entry of an archive, as if the archive were a folder.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Makes `source` fit to be published, by starting it at its input folder's own name.
    pub(super) fn shorten_source(&mut self) {
        self.source.drain(..std::mem::take(&mut self.private_bytes));
    }

    /// Why it could not even be looked at, as for a dangling link.
    pub(super) fn fault(&self) -> Option<&Error> {
        if let Place::Unreachable(error) = &self.place { Some(error) } else { None }
    }

    /// The id of one of its clips, less the extension that a shared id may have taken on.
    pub(crate) fn plain_id(&self, clip_id: &str) -> String {
        match clip_id.strip_prefix(&self.id).filter(|_| self.id.ends_with(&self.below)) {
            Some(animation) => format!("{}{animation}", without_extension(&self.id)),
            None => clip_id.to_owned(),
        }
    }

    /// All that bears on the result and that [`Dependencies`] does not record.
    pub(crate) fn identity(&self) -> impl serde::Serialize + '_ {
        let content = match &self.place {
            Place::Disk => String::new(),
            Place::Zipped(archive, entry) => archive.fingerprint(entry),
            Place::Unreachable(error) => error.to_string(),
        };
        (&self.id, &self.source, &self.below, self.path.to_string_lossy(), content, &self.rows)
    }
}

fn without_extension(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    let extension = name.len() - stem(name.as_ref()).as_os_str().len();
    &path[..path.len() - extension]
}
