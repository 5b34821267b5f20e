//! Reading a finished dataset.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, RecordBatch};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::frames::Shard;
use super::{
    CLIPS, Checksum, ClipRow, Contents, FileEntry, MANIFEST, Manifest, REJECTED, SCENERY, Split,
    damaged, decoded,
};
use crate::motion::{Error, Note, Result};
use crate::scene::Scenery;

#[derive(Clone)]
pub(crate) struct Dataset {
    pub(crate) root: PathBuf,
    pub(crate) manifest: Manifest,
}

impl Dataset {
    pub(crate) fn open(root: &Path) -> Result<Self> {
        Ok(Self { root: root.to_owned(), manifest: Manifest::read(root)? })
    }

    /// Compares a file with the manifest: its size, and its checksum too if `thoroughly`.
    pub(super) fn check(&self, entry: &FileEntry, thoroughly: bool) -> Result<PathBuf> {
        let path = self.root.join(&entry.path);
        let unreadable = |cause: std::io::Error| match cause.kind() {
            std::io::ErrorKind::NotFound => {
                let message = "the file is missing; run the recipe again to rebuild it";
                Error::new("dataset.missing_file", message).in_file(path.display())
            }
            _ => Error::reading(&path, &cause),
        };
        let size = fs::metadata(&path).map_err(unreadable)?.len();
        if size != entry.size {
            return Err(damaged(
                &path,
                format!("it has {size} bytes, but the manifest says {}", entry.size),
            ));
        }
        if thoroughly && Checksum::of_file(&path).map_err(unreadable)? != entry.checksum {
            return Err(damaged(&path, "its checksum is not the one in the manifest"));
        }
        Ok(path)
    }

    pub(super) fn listed(&self, name: &str) -> Result<&FileEntry> {
        let manifest = self.root.join(super::MANIFEST);
        self.manifest
            .file(name)
            .ok_or_else(|| damaged(&manifest, format!("it does not list {name}")))
    }

    /// Empty if the recipe had no scene and no goal.
    pub(crate) fn scenery(&self) -> Result<Scenery> {
        let Some(entry) = self.manifest.file(SCENERY) else { return Ok(Scenery::default()) };
        let path = self.check(entry, true)?;
        let bytes = fs::read(&path).map_err(|cause| Error::reading(&path, &cause))?;
        serde_json::from_slice(&bytes).map_err(|cause| damaged(&path, cause))
    }

    /// Calls `visit` with each row of `clips.parquet`, in order.
    pub(crate) fn for_each_clip(&self, mut visit: impl FnMut(ClipRow)) -> Result<()> {
        self.for_each_row(CLIPS, |cells| cells.clip_row().map(&mut visit))
    }

    /// `visit` gives `None` for a row that lacks what it needs.
    pub(super) fn for_each_row(
        &self,
        table: &str,
        mut visit: impl FnMut(&Cells) -> Option<()>,
    ) -> Result<()> {
        let path = self.check(self.listed(table)?, true)?;
        let file = File::open(&path).map_err(|cause| Error::reading(&path, &cause))?;
        let mut batches =
            decoded(&path, || ParquetRecordBatchReaderBuilder::try_new(file)?.build())?;
        while let Some(batch) = decoded(&path, || batches.next().transpose())? {
            for row in 0..batch.num_rows() {
                visit(&Cells { batch: &batch, row })
                    .ok_or_else(|| damaged(&path, "its columns are not those of this table"))?;
            }
        }
        Ok(())
    }

    pub(crate) fn shard(&self, name: &str) -> Result<Shard> {
        Shard::open(self.check(self.listed(name)?, false)?)
    }

    pub(crate) fn contents(&self) -> Result<Contents> {
        let mut contents = Contents::default();
        self.for_each_clip(|clip| contents.add_clip(&clip))?;
        let path = self.check(self.listed(REJECTED)?, true)?;
        let unreadable = |cause| Error::reading(&path, &cause);
        for line in BufReader::new(File::open(&path).map_err(unreadable)?).lines() {
            let rejected = serde_json::from_str(&line.map_err(unreadable)?);
            contents.add_rejected(&rejected.map_err(|cause| damaged(&path, cause))?);
        }
        Ok(contents)
    }
}

/// One row of a batch. Each getter gives `None` if the column is missing or of another type.
pub(super) struct Cells<'a> {
    batch: &'a RecordBatch,
    row: usize,
}

impl Cells<'_> {
    fn clip_row(&self) -> Option<ClipRow> {
        let split = self.text("split")?;
        let orders = self.list("rotation_orders")?;
        let notes = self.pairs("notes")?.into_iter();
        Some(ClipRow {
            clip_id: self.text("clip_id")?,
            source: self.text("source")?,
            skeleton: self.text("skeleton")?,
            split: Split::ALL.into_iter().find(|known| known.name() == split)?,
            shard: self.text("shard")?,
            row: self.number::<Int64Type>("row")?.try_into().ok()?,
            frames: self.number::<Int64Type>("frames")?.try_into().ok()?,
            fps: self.number::<Float64Type>("fps")?,
            up: self.text("up")?.parse().ok()?,
            metres_per_unit: self.number::<Float64Type>("metres_per_unit")?,
            source_clip_id: self.text("source_clip_id")?,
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
            notes: notes.map(|(code, message)| Note::new(code, message)).collect(),
            measures: self.measures()?,
        })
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

    fn pairs(&self, name: &str) -> Option<Vec<(String, String)>> {
        let list = self.list(name)?;
        let [first, second] = list.as_struct_opt()?.columns() else { return None };
        let pairs = first.as_string_opt::<i32>()?.iter().zip(second.as_string_opt::<i32>()?);
        pairs.map(|(first, second)| Some((first?.to_owned(), second?.to_owned()))).collect()
    }
}

pub(crate) fn is_dataset(path: &Path) -> bool {
    path.join(MANIFEST).is_file() && !is_other_manifest(path)
}

/// Other tools also leave a manifest.json beside their motion files.
fn is_other_manifest(folder: &Path) -> bool {
    let json = std::fs::read(folder.join(MANIFEST)).ok();
    let json = json.and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
    json.is_some_and(|json| json.get("written_by").is_none())
}
