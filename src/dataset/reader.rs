//! Reading a finished dataset.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, RecordBatch};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::frames::Shard;
use super::journal::{Journal, Location};
use super::manifest::CurrentManifest;
use super::{
    CLIPS, ClipRow, DatasetSummary, FileEntry, MANIFEST, Manifest, REJECTED, RIGS, Rejected,
    SCENERY, SkeletonEntry, Split, damaged, decoded,
};
use crate::base::{Checksum, Code, Error, Note, Result};
use crate::rig::Profiles;
use crate::scene::Scenery;

#[derive(Clone)]
pub(crate) struct Dataset {
    pub(crate) root: PathBuf,
    pub(crate) manifest: Manifest,
    /// Set if a commit was in progress when the dataset was opened.
    pub(super) journal: Option<Arc<Journal>>,
}

impl Dataset {
    /// Opens the new dataset as soon as a commit has written its journal.
    pub(crate) fn open(root: &Path) -> Result<Self> {
        let journal = Journal::read(root);
        let manifest = Manifest::in_force(root, journal.as_ref())?;
        Ok(Self { root: root.to_owned(), manifest, journal: journal.map(Arc::new) })
    }

    /// Compares a file with the manifest: its size, and its checksum too if `thoroughly`.
    pub(super) fn check(&self, entry: &FileEntry, thoroughly: bool) -> Result<Location> {
        self.open_checked(entry, thoroughly).map(|_| self.location(entry))
    }

    fn location(&self, entry: &FileEntry) -> Location {
        match self.journal {
            Some(_) => Location::in_commit(&self.root, &entry.path, entry.checksum),
            None => self.root.join(&entry.path).into(),
        }
    }

    /// Returns the handle that was checked, so that a concurrent commit cannot swap the file.
    pub(super) fn open_checked(&self, entry: &FileEntry, thoroughly: bool) -> Result<File> {
        self.location(entry).find(|path| {
            let unreadable = |cause: std::io::Error| match cause.kind() {
                std::io::ErrorKind::NotFound => {
                    let message = "the file is missing; run the recipe again to rebuild it";
                    Error::new(Code::DatasetMissingFile, message).in_file(path.display())
                }
                _ => Error::reading(path, &cause),
            };
            let metadata = fs::metadata(path).map_err(unreadable)?;
            if !metadata.is_file() {
                return Err(damaged(path, "it is not a plain file"));
            }
            if metadata.len() != entry.size {
                let sizes = format!(
                    "it has {} bytes, but the manifest says {}",
                    metadata.len(),
                    entry.size
                );
                return Err(damaged(path, sizes));
            }
            let mut file = File::open(path).map_err(unreadable)?;
            if thoroughly && Checksum::of_open_file(&file).map_err(unreadable)? != entry.checksum {
                return Err(damaged(path, "its checksum is not the one in the manifest"));
            }
            file.rewind().map_err(unreadable)?;
            Ok(file)
        })
    }

    /// A listed file, compared with its checksum, and its published path for messages.
    pub(super) fn open_listed(&self, name: &str) -> Result<(File, PathBuf)> {
        Ok((self.open_checked(self.listed(name)?, true)?, self.root.join(name)))
    }

    /// A small listed file, such as `stats.json`, checked against the manifest.
    pub(crate) fn text(&self, name: &str) -> Result<String> {
        let ((mut file, path), mut text) = (self.open_listed(name)?, String::new());
        file.read_to_string(&mut text).map_err(|cause| Error::reading(&path, &cause))?;
        Ok(text)
    }

    pub(super) fn listed(&self, name: &str) -> Result<&FileEntry> {
        let manifest = self.root.join(MANIFEST);
        self.manifest
            .file(name)
            .ok_or_else(|| damaged(&manifest, format!("it does not list {name}")))
    }

    /// Empty if the recipe had no scene and no goal.
    pub(crate) fn scenery(&self) -> Result<Scenery> {
        if self.manifest.file(SCENERY).is_none() {
            return Ok(Scenery::default());
        }
        let scenery = serde_json::from_str(&self.text(SCENERY)?);
        scenery.map_err(|cause| damaged(&self.root.join(SCENERY), cause))
    }

    /// `None` for a dataset of the first release, which stores none.
    pub(crate) fn profiles(&self) -> Result<Option<Profiles>> {
        let read = |_| {
            serde_json::from_str(&self.text(RIGS)?)
                .map_err(|cause| damaged(&self.root.join(RIGS), cause))
        };
        self.manifest.file(RIGS).map(read).transpose()
    }

    /// Calls `visit` with each row of `clips.parquet`, in order.
    pub(crate) fn for_each_clip(&self, mut visit: impl FnMut(ClipRow)) -> Result<()> {
        self.for_each_row(CLIPS, |cells| cells.clip_row().map(&mut visit))
    }

    /// `visit` gives `None` for a row that lacks what it needs.
    pub(super) fn for_each_row(
        &self,
        table: &str,
        visit: impl FnMut(&Cells) -> Option<()>,
    ) -> Result<()> {
        self.for_each_part_row(table, |_| true, visit)
    }

    /// As [`Dataset::for_each_row`], with only the columns that `is_wanted`.
    pub(super) fn for_each_part_row(
        &self,
        table: &str,
        is_wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&Cells) -> Option<()>,
    ) -> Result<()> {
        let (file, path) = self.open_listed(table)?;
        let mut batches = decoded(&path, || {
            let reader = ParquetRecordBatchReaderBuilder::try_new(file)?;
            let columns = reader.schema().fields().iter().enumerate();
            let wanted = columns.filter(|(_, field)| is_wanted(field.name())).map(|(at, _)| at);
            let mask = ProjectionMask::roots(reader.parquet_schema(), wanted);
            reader.with_projection(mask).build()
        })?;
        while let Some(batch) = decoded(&path, || batches.next().transpose())? {
            for row in 0..batch.num_rows() {
                visit(&Cells { batch: &batch, row })
                    .ok_or_else(|| damaged(&path, "its columns are not those of this table"))?;
            }
        }
        Ok(())
    }

    pub(super) fn skeleton(&self, id: &str) -> Result<&SkeletonEntry> {
        let lacking = || damaged(&self.root.join(MANIFEST), format!("it lacks the skeleton {id}"));
        self.manifest.skeletons.get(id).ok_or_else(lacking)
    }

    /// Reports `dataset.changed` in place of `error` if a later run replaced the files, since the
    /// advice for damage is to delete them.
    pub(crate) fn or_changed(&self, error: Error) -> Error {
        match Self::open(&self.root) {
            Ok(now) if now.manifest.files == self.manifest.files => error,
            _ => self.changed(),
        }
    }

    pub(crate) fn changed(&self) -> Error {
        let message = "the dataset's files have changed since it was opened; open it again";
        Error::new(Code::DatasetChanged, message).in_file(self.root.display())
    }

    pub(crate) fn shard(&self, name: &str) -> Result<Shard> {
        Shard::open(self.check(self.listed(name)?, false)?)
    }

    pub(crate) fn contents(&self) -> Result<DatasetSummary> {
        let mut contents = DatasetSummary::default();
        self.for_each_clip(|clip| contents.add_clip(&clip))?;
        self.for_each_rejected(|rejected| contents.add_rejected(&rejected))?;
        Ok(contents)
    }

    /// Calls `visit` with each line of `rejected.jsonl`, in order.
    pub(crate) fn for_each_rejected(&self, mut visit: impl FnMut(Rejected)) -> Result<()> {
        let (file, path) = self.open_listed(REJECTED)?;
        let unreadable = |cause| Error::reading(&path, &cause);
        for line in BufReader::new(file).lines() {
            let rejected = serde_json::from_str(&line.map_err(unreadable)?);
            visit(rejected.map_err(|cause| damaged(&path, cause))?);
        }
        Ok(())
    }
}

/// One row of a batch. Each getter gives `None` if the column is missing or of another type.
pub(super) struct Cells<'a> {
    pub(super) batch: &'a RecordBatch,
    pub(super) row: usize,
}

impl Cells<'_> {
    pub(super) fn clip_row(&self) -> Option<ClipRow> {
        let orders = self.list("rotation_orders")?;
        let notes = self.pairs("notes")?.into_iter();
        Some(ClipRow {
            clip_id: self.text("clip_id")?,
            source: self.text("source")?,
            skeleton: self.text("skeleton")?,
            split: self.split()?,
            shard: self.text("shard")?,
            row: self.number::<Int64Type>("row")?.try_into().ok()?,
            frames: self.number::<Int64Type>("frames")?.try_into().ok()?,
            fps: self.number::<Float64Type>("fps")?,
            up: self.text("up")?.parse().ok()?,
            metres_per_unit: self.number::<Float64Type>("metres_per_unit")?,
            source_clip_id: self.text("source_clip_id")?,
            take: self.text("take").unwrap_or_default(),
            group: self.text("group").unwrap_or_default(),
            rig: self.text("rig").unwrap_or_default(),
            source_start_s: self.number::<Float64Type>("source_start_s")?,
            speed: self.number::<Float64Type>("speed")?,
            mirrored: self.batch.column_by_name("mirrored")?.as_boolean_opt()?.value(self.row),
            offsets: self.floats("offsets")?,
            rest_rotations: self.floats("rest_rotations")?,
            end_sites: self.list("end_sites")?.as_primitive_opt::<Float32Type>()?.iter().collect(),
            rotation_orders: orders
                .as_string_opt::<i32>()?
                .iter()
                .flatten()
                .map(str::to_owned)
                .collect(),
            ground_velocity: self.floats("ground_velocity")?,
            labels: self.pairs("labels")?.into_iter().collect(),
            notes: notes.map(|(code, message)| Note::stored(code, message)).collect(),
            measures: self.measures()?,
        })
    }

    pub(super) fn split(&self) -> Option<Split> {
        let name = self.text("split")?;
        Split::ALL.into_iter().find(|known| known.name() == name)
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        Some(self.batch.column_by_name(name)?.as_string_opt::<i32>()?.value(self.row).to_owned())
    }

    pub(super) fn number<T: ArrowPrimitiveType>(&self, name: &str) -> Option<T::Native> {
        Some(self.batch.column_by_name(name)?.as_primitive_opt::<T>()?.value(self.row))
    }

    fn list(&self, name: &str) -> Option<ArrayRef> {
        Some(self.batch.column_by_name(name)?.as_list_opt::<i32>()?.value(self.row))
    }

    fn floats(&self, name: &str) -> Option<Vec<f32>> {
        Some(self.list(name)?.as_primitive_opt::<Float32Type>()?.values().to_vec())
    }

    /// A table without the column has none.
    fn measures(&self) -> Option<BTreeMap<String, f32>> {
        let Some(list) = self.list("measures") else { return Some(BTreeMap::new()) };
        let [names, values] = list.as_struct_opt()?.columns() else { return None };
        let pairs =
            names.as_string_opt::<i32>()?.iter().zip(values.as_primitive_opt::<Float32Type>()?);
        pairs.map(|(name, value)| Some((name?.to_owned(), value?))).collect()
    }

    pub(super) fn pairs(&self, name: &str) -> Option<Vec<(String, String)>> {
        let list = self.list(name)?;
        let [first, second] = list.as_struct_opt()?.columns() else { return None };
        let pairs = first.as_string_opt::<i32>()?.iter().zip(second.as_string_opt::<i32>()?);
        pairs.map(|(first, second)| Some((first?.to_owned(), second?.to_owned()))).collect()
    }
}

pub(crate) fn is_dataset(path: &Path) -> bool {
    match CurrentManifest::read(path, Journal::read(path).as_ref()) {
        Ok(manifest) => !is_other_manifest(&manifest.bytes),
        Err(_) => path.join(MANIFEST).is_file(),
    }
}

/// Other tools also leave a manifest.json beside their motion files.
fn is_other_manifest(bytes: &[u8]) -> bool {
    let json = serde_json::from_slice::<serde_json::Value>(bytes);
    json.is_ok_and(|json| json.get("written_by").is_none())
}
