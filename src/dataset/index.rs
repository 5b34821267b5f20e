//! Listing a dataset's clips without their rest poses, and reading one clip without the others.

use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{ArrayRef, RecordBatch};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::file::metadata::PageIndexPolicy;

use super::reader::Cells;
use super::{CLIPS, ClipRow, Dataset, Shard, damaged, decoded};
use crate::base::Result;
use crate::motion::Clip;

/// Those of `clips.parquet` that an [`Outline`] is made of.
const OUTLINE_COLUMNS: [&str; 12] = [
    "clip_id",
    "source_clip_id",
    "source_start_s",
    "speed",
    "skeleton",
    "split",
    "frames",
    "fps",
    "rig",
    "labels",
    "notes",
    "measures",
];

/// What a clip is searched, sorted and marked by.
#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub(crate) id: &'a str,
    pub(crate) source_clip_id: &'a str,
    pub(crate) source_start_s: f64,
    pub(crate) speed: f64,
    pub(crate) split: &'a str,
    pub(crate) skeleton: &'a str,
    /// The key of its profile. Empty in a dataset that has no profiles.
    pub(crate) rig: &'a str,
    pub(crate) frames: u64,
    pub(crate) fps: f64,
    pub(crate) labels: Vec<[&'a str; 2]>,
    /// Codes and messages.
    pub(crate) notes: Vec<[&'a str; 2]>,
    pub(crate) measures: Vec<(&'a str, f32)>,
}

impl<'a> Outline<'a> {
    /// Of a clip that is not stored, and so has no split.
    pub(crate) fn of(row: &'a ClipRow) -> Self {
        Self {
            id: &row.clip_id,
            source_clip_id: &row.clip_id,
            source_start_s: row.source_start_s,
            speed: row.speed,
            rig: &row.rig,
            frames: row.frames,
            fps: row.fps,
            labels: row.labels.iter().map(|(key, value)| [key.as_str(), value]).collect(),
            notes: row.notes.iter().map(|note| [note.code(), note.message()]).collect(),
            measures: row.measures.iter().map(|(name, &value)| (name.as_str(), value)).collect(),
            ..Self::default()
        }
    }
}

/// Random access to a dataset's clips, in memory that does not grow with their number.
pub(crate) struct ClipIndex {
    pub(crate) dataset: Dataset,
    table: ArrowReaderMetadata,
    /// The one that was read last, by name, since neighbours are often asked for together.
    shard: Mutex<Option<(String, Arc<Shard>)>>,
}

impl ClipIndex {
    /// Calls `visit` with each clip's outline, in the order of the table.
    pub(crate) fn open(dataset: Dataset, mut visit: impl FnMut(Outline)) -> Result<Self> {
        dataset.for_each_part_row(
            CLIPS,
            |column| OUTLINE_COLUMNS.contains(&column),
            |cells| outline(cells.batch, cells.row).map(&mut visit),
        )?;
        let file = dataset.open_checked(dataset.listed(CLIPS)?, false)?;
        let options = ArrowReaderOptions::new().with_offset_index_policy(PageIndexPolicy::Optional);
        let path = dataset.root.join(CLIPS);
        let table = decoded(&path, || ArrowReaderMetadata::load(&file, options))?;
        Ok(Self { dataset, table, shard: Mutex::default() })
    }

    /// Up to `count` whole rows of the table, from row `first`. Only their pages are read.
    pub(crate) fn rows(&self, first: usize, count: usize) -> Result<Vec<ClipRow>> {
        let Self { dataset, table, .. } = self;
        let path = dataset.root.join(CLIPS);
        let read = || {
            let file = dataset.open_checked(dataset.listed(CLIPS)?, false)?;
            let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file, table.clone());
            let reader = reader.with_offset(first).with_limit(count).with_batch_size(count);
            let batch = decoded(&path, || reader.build()?.next().transpose())?;
            let rows = batch.and_then(|batch| {
                (0..batch.num_rows()).map(|row| Cells { batch: &batch, row }.clip_row()).collect()
            });
            rows.ok_or_else(|| damaged(&path, format!("row {first} is not a clip")))
        };
        read().map_err(|error| dataset.or_changed(error))
    }

    /// The clip of a row, with its contacts and phase but no events or cycles.
    pub(crate) fn clip(&self, row: &ClipRow) -> Result<Clip> {
        let read = || {
            let entry = self.dataset.skeleton(&row.skeleton)?;
            self.shard(&row.shard)?.excerpt(row, entry, 0..row.frames)
        };
        read().map_err(|error| self.dataset.or_changed(error))
    }

    fn shard(&self, name: &str) -> Result<Arc<Shard>> {
        let mut last = self.shard.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, shard)) = last.as_ref().filter(|(own, _)| own == name) {
            return Ok(Arc::clone(shard));
        }
        let shard = Arc::new(self.dataset.shard(name)?);
        *last = Some((name.to_owned(), Arc::clone(&shard)));
        Ok(shard)
    }
}

fn outline(batch: &RecordBatch, row: usize) -> Option<Outline<'_>> {
    let text = |name| Some(batch.column_by_name(name)?.as_string_opt::<i32>()?.value(row));
    let texts = |name| {
        let (pairs, seconds) = pairs(batch, name, row)?;
        let seconds = seconds.as_string_opt::<i32>()?;
        Some(pairs.map(|(first, at)| [first, seconds.value(at)]).collect())
    };
    let measures = || {
        let (pairs, values) = pairs(batch, "measures", row)?;
        let values = values.as_primitive_opt::<Float32Type>()?;
        Some(pairs.map(|(name, at)| (name, values.value(at))).collect())
    };
    let cells = Cells { batch, row };
    Some(Outline {
        id: text("clip_id")?,
        source_clip_id: text("source_clip_id")?,
        source_start_s: cells.number::<Float64Type>("source_start_s")?,
        speed: cells.number::<Float64Type>("speed")?,
        split: text("split")?,
        skeleton: text("skeleton")?,
        rig: text("rig").unwrap_or_default(),
        frames: cells.number::<Int64Type>("frames")?.try_into().ok()?,
        fps: cells.number::<Float64Type>("fps")?,
        labels: texts("labels")?,
        notes: texts("notes")?,
        measures: measures().unwrap_or_default(),
    })
}

/// Of a row's list of pairs: each first member with its index, and the array of second members.
fn pairs<'a>(
    batch: &'a RecordBatch,
    column: &str,
    row: usize,
) -> Option<(impl Iterator<Item = (&'a str, usize)> + use<'a>, &'a ArrayRef)> {
    let lists = batch.column_by_name(column)?.as_list_opt::<i32>()?;
    let [firsts, seconds] = lists.values().as_struct_opt()?.columns() else { return None };
    let (firsts, offsets) = (firsts.as_string_opt::<i32>()?, lists.value_offsets());
    let places = offsets[row] as usize..offsets[row + 1] as usize;
    Some((places.map(|at| (firsts.value(at), at)), seconds))
}
