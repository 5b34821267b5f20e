//! Inputs as data for another process, which then need not look for them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry::{Occupied, Vacant};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Input;
use super::archive::Archive;
use super::input::Place;
use super::marks::Mark;
use super::table::Entry;
use crate::base::{Code, Error, Note, Result};
use crate::dataset::{ClipReader, Dataset};

/// A path in JSON. Serde's own form fails on a name that is not Unicode.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum PathText {
    Unicode(String),
    Raw(OsString),
}

impl From<&Path> for PathText {
    fn from(path: &Path) -> Self {
        path.as_os_str().to_owned().into_string().map_or_else(Self::Raw, Self::Unicode)
    }
}

impl From<PathText> for PathBuf {
    fn from(path: PathText) -> Self {
        match path {
            PathText::Unicode(text) => text.into(),
            PathText::Raw(raw) => raw.into(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SerializedInputs(Vec<Item>);

/// An [`Input`], field for field.
#[derive(Serialize, Deserialize)]
struct Item {
    id: String,
    source: String,
    relative_path: String,
    bytes: u64,
    rows: Vec<Entry>,
    marks: Vec<Mark>,
    id_note: Option<Note>,
    path: PathText,
    place: Address,
}

#[derive(Serialize, Deserialize)]
enum Address {
    Disk,
    Zipped(PathText, String),
    /// A dataset and a row of it.
    Stored(PathText, usize),
    Unreachable(Error),
}

/// The archives and datasets that inputs are in, each opened once.
#[derive(Default)]
pub(crate) struct Containers {
    archives: BTreeMap<PathBuf, Arc<Archive>>,
    datasets: BTreeMap<PathBuf, Arc<ClipReader>>,
}

impl SerializedInputs {
    pub(crate) fn of(inputs: &[Input]) -> Self {
        let item =
            |Input {
                 id, source, relative_path, bytes, rows, marks, id_note, path, place, ..
             }| {
                let place = match place {
                    Place::Disk => Address::Disk,
                    Place::Zipped(archive, name) => Address::Zipped(archive.path().into(), name),
                    Place::Stored(reader, row) => {
                        let root = &reader.dataset.root;
                        Address::Stored(
                            std::path::absolute(root).as_deref().unwrap_or(root).into(),
                            row,
                        )
                    }
                    Place::Memory(_) => Address::Unreachable(not_shared("it is in memory", &path)),
                    Place::Unreachable(error) => Address::Unreachable(error),
                };
                Item {
                    id,
                    source,
                    relative_path,
                    bytes,
                    rows,
                    marks,
                    id_note,
                    path: path.as_path().into(),
                    place,
                }
            };
        Self(inputs.iter().cloned().map(item).collect())
    }

    /// Fails if a file is not as the sender saw it, which must not pass for a bad input.
    pub(crate) fn open(self) -> Result<Vec<Input>> {
        self.open_in(&mut Containers::default())
    }

    /// As [`SerializedInputs::open`], sharing archives and datasets with earlier calls.
    pub(crate) fn open_in(self, containers: &mut Containers) -> Result<Vec<Input>> {
        let Containers { archives, datasets } = containers;
        let unseen = |path: &Path| not_shared("a worker does not see it as the run did", path);
        let input =
            |Item { id, source, relative_path, bytes, rows, marks, id_note, path, place }| {
                let path = PathBuf::from(path);
                let place = match place {
                    Address::Disk if fs::metadata(&path).map_or(0, |file| file.len()) == bytes => {
                        Place::Disk
                    }
                    Address::Disk => return Err(unseen(&path)),
                    Address::Zipped(zip, name) => {
                        let archive = match archives.entry(zip.into()) {
                            Occupied(known) => known.into_mut(),
                            Vacant(slot) => {
                                let opened = Archive::open(slot.key());
                                slot.insert(Arc::new(opened.map_err(|_| unseen(&path))?))
                            }
                        };
                        if !archive.holds(&name) {
                            return Err(unseen(&path));
                        }
                        Place::Zipped(archive.clone(), name)
                    }
                    Address::Stored(root, row) => {
                        let reader = match datasets.entry(root.into()) {
                            Occupied(known) => known.into_mut(),
                            Vacant(slot) => {
                                let opened = Dataset::read(slot.key(), ClipReader::new);
                                slot.insert(Arc::new(opened.map_err(|_| unseen(&path))?))
                            }
                        };
                        if row >= reader.rows.len() {
                            return Err(unseen(&path));
                        }
                        Place::Stored(reader.clone(), row)
                    }
                    Address::Unreachable(error) => Place::Unreachable(error),
                };
                Ok(Input {
                    id,
                    source,
                    relative_path,
                    bytes,
                    private_bytes: 0,
                    rows,
                    marks,
                    id_note,
                    path,
                    place,
                })
            };
        self.0.into_iter().map(input).collect()
    }
}

pub(crate) fn not_shared(problem: &str, path: &Path) -> Error {
    let message = format!(
        "{problem}; all machines must share the inputs and the output under the same paths, \
         and no input may change during the run"
    );
    Error::new(Code::RunNotShared, message).in_file(path.display())
}
