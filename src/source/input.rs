//! One entry of a source: a motion file, a clip of a dataset, or a clip in memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::archive::Archive;
use super::marks::Mark;
use super::table::Entry;
use crate::base::{Checksum, Error, Note};
use crate::dataset::{CLIPS, ClipReader, ClipRow};
use crate::formats::stem;
use crate::motion::Clip;

/// Stands in for the extension of a clip that has no file, so that its id may end in anything.
const NO_FILE: &str = "clip";
/// About what a joint takes in one frame of a shard.
const JOINT_FRAME_BYTES: u64 = 28;

/// Small inputs go to a thread together, since handing over costs as much as a short clip.
const BATCH_BYTES: u64 = 512 << 10;

#[derive(Clone)]
pub(crate) struct Input {
    /// Distinct within a run. It starts the id of each of the file's clips.
    pub(crate) id: String,
    /// The path as the recipe spells it.
    pub(crate) source: String,
    /// The path below the input folder, which rules match.
    pub(crate) relative_path: String,
    /// Unpacked.
    pub(crate) bytes: u64,
    /// Bytes at the start of `source` that name the folders above an absolute input path.
    pub(super) private_bytes: usize,
    /// What the recipe's table says of it.
    pub(crate) rows: Vec<Entry>,
    /// The marks on its clips.
    pub(crate) marks: Vec<Mark>,
    /// Why the id is not simply `relative_path` without its extension.
    pub(super) id_note: Option<Note>,
    pub(super) path: PathBuf,
    pub(super) place: Place,
}

#[derive(Clone)]
pub(super) enum Place {
    Disk,
    Zipped(Arc<Archive>, String),
    /// A row of a dataset.
    Stored(Arc<ClipReader>, usize),
    Memory(Arc<Clip>),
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

    /// A clip of the dataset that the user calls `folder`, and that is at the absolute path `root`.
    pub(super) fn stored_in(
        folder: &str,
        root: &Path,
        reader: &Arc<ClipReader>,
        index: usize,
    ) -> Self {
        let row = &reader.rows[index];
        let name = format!("{}.{NO_FILE}", row.clip_id);
        let bytes = row.frames.saturating_mul(JOINT_FRAME_BYTES * row.rotation_orders.len() as u64);
        let source = format!("{}/{}", folder.trim_end_matches('/'), row.clip_id);
        // As if the table of clips were an archive of them, which changes whenever one of them does.
        let path = root.join(format!("{CLIPS}/{name}"));
        let place = Place::Stored(reader.clone(), index);
        Self { id: row.clip_id.clone(), ..Self::new(source, name, path, bytes, place) }
    }

    pub(super) fn in_memory(clip: &Arc<Clip>) -> Self {
        let (id, name) = (clip.id.clone(), format!("{}.{NO_FILE}", clip.id));
        let (path, place) = (PathBuf::from(&name), Place::Memory(clip.clone()));
        Self { id: id.clone(), ..Self::new(id, name, path, 0, place) }
    }

    /// Its dataset and its row there, if it is a stored clip.
    pub(crate) fn stored(&self) -> Option<(&Arc<ClipReader>, &ClipRow)> {
        let Place::Stored(reader, index) = &self.place else { return None };
        Some((reader, &reader.rows[*index]))
    }

    /// Whether it has bytes in some format. Otherwise it is a clip already.
    pub(crate) fn is_file(&self) -> bool {
        !matches!(self.place, Place::Stored(..) | Place::Memory(_))
    }

    pub(super) fn new(
        source: String,
        relative_path: String,
        path: PathBuf,
        bytes: u64,
        place: Place,
    ) -> Self {
        Self {
            id: without_extension(&relative_path).to_owned(),
            source,
            relative_path,
            bytes,
            private_bytes: 0,
            rows: Vec::new(),
            marks: Vec::new(),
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
    pub(crate) fn shorten_source(&mut self) {
        self.source.drain(..std::mem::take(&mut self.private_bytes));
    }

    /// Why it could not even be looked at, as for a dangling link.
    pub(crate) fn fault(&self) -> Option<&Error> {
        if let Place::Unreachable(error) = &self.place { Some(error) } else { None }
    }

    /// The id of one of its clips, less the extension that a shared id may have taken on.
    pub(crate) fn plain_id(&self, clip_id: &str) -> String {
        match clip_id.strip_prefix(&self.id).filter(|_| self.id.ends_with(&self.relative_path)) {
            Some(animation) => format!("{}{animation}", without_extension(&self.id)),
            None => clip_id.to_owned(),
        }
    }

    /// All that bears on the result and that [`Dependencies`] does not record.
    pub(crate) fn identity(&self) -> impl serde::Serialize + '_ {
        let content = match &self.place {
            Place::Disk | Place::Memory(_) => String::new(),
            Place::Stored(reader, index) => {
                // The shard is named by its content.
                let row = &reader.rows[*index];
                Checksum::of_value(&(row, reader.has_splits, reader.calibration(row))).to_string()
            }
            Place::Zipped(archive, entry) => archive.fingerprint(entry),
            Place::Unreachable(error) => error.to_string(),
        };
        (
            &self.id,
            &self.source,
            &self.relative_path,
            self.path.to_string_lossy(),
            content,
            &self.rows,
            &self.marks,
        )
    }
}

pub(crate) fn batches(inputs: &[Input]) -> Vec<&[Input]> {
    let mut bytes: u64 = 0;
    let ends_batch = |input: &Input| {
        bytes = bytes.saturating_add(input.bytes);
        let full = bytes >= BATCH_BYTES;
        if full {
            bytes = 0;
        }
        full
    };
    inputs.split_inclusive(ends_batch).collect()
}

pub(super) fn without_extension(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    let extension = name.len() - stem(name.as_ref()).as_os_str().len();
    &path[..path.len() - extension]
}
