//! Writing `clips.parquet`, `events.parquet` and `cycles.parquet`, a batch of rows at a time.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::builder::{Float32Builder, ListBuilder, StringBuilder, StructBuilder};
use arrow_array::types::Float32Type;
use arrow_array::{
    ArrayRef, BooleanArray, Float32Array, Float64Array, Int64Array, ListArray, RecordBatch,
    StringArray,
};
use arrow_schema::{DataType, Field};
use parquet::arrow::ArrowWriter;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

use super::{CYCLES, ClipRow, Compression, EVENTS, GaitRows, unwritable};
use crate::base::{Checksum, Error, HashingWriter, Result};
use crate::motion::{Cycle, EventKind, GaitName};

const BATCH_ROWS: usize = 1024;
const ROW_GROUP_ROWS: usize = 32 << 10;

type Columns = Vec<(&'static str, ArrayRef)>;

/// A Parquet file with one row for each `R`.
pub(crate) struct Table<R> {
    writer: ArrowWriter<HashingWriter>,
    columns: fn(&[R]) -> Columns,
    buffered: Vec<R>,
}

impl<R> Table<R> {
    fn start(path: PathBuf, columns: fn(&[R]) -> Columns) -> Result<Self> {
        let start = || {
            let properties = WriterProperties::builder()
                .set_compression(Compression::Zstd.codec())
                .set_max_row_group_row_count(Some(ROW_GROUP_ROWS));
            ArrowWriter::try_new(
                HashingWriter::create(path.clone())?,
                batch(columns(&[]))?.schema(),
                Some(properties.build()),
            )
        };
        let writer = start().map_err(|cause| unwritable(&path, cause))?;
        Ok(Self { writer, columns, buffered: Vec::new() })
    }

    pub(crate) fn push(&mut self, row: R) -> Result<()> {
        self.buffered.push(row);
        if self.buffered.len() < BATCH_ROWS { Ok(()) } else { self.flush_rows() }
    }

    fn flush_rows(&mut self) -> Result<()> {
        let written =
            batch((self.columns)(&self.buffered)).and_then(|batch| self.writer.write(&batch));
        self.buffered.clear();
        written.map_err(|cause| unwritable(self.writer.inner().path(), cause))
    }

    pub(crate) fn finish(mut self) -> Result<Checksum> {
        self.flush_rows()?;
        let path = self.writer.inner().path().to_owned();
        self.writer.finish().map_err(|cause| unwritable(&path, cause))?;
        self.writer.inner_mut().finish().map_err(|cause| Error::writing(&path, &cause))
    }
}

fn batch(columns: Columns) -> Result<RecordBatch, ParquetError> {
    let columns = columns.into_iter().map(|(name, values)| (name, values, false));
    Ok(RecordBatch::try_from_iter_with_nullable(columns)?)
}

pub(crate) type ClipTable = Table<ClipRow>;

impl ClipTable {
    pub(crate) fn create(path: PathBuf) -> Result<Self> {
        Self::start(path, clip_columns)
    }
}

fn clip_columns(rows: &[ClipRow]) -> Columns {
    let mut orders = ListBuilder::new(StringBuilder::new());
    orders.extend(rows.iter().map(|row| Some(row.rotation_orders.iter().map(Some))));
    let labels = rows.iter().map(|row| row.labels.iter().map(|(key, value)| [key.as_str(), value]));
    let notes = rows.iter().map(|row| row.notes.iter().map(|note| [note.code(), note.message()]));
    vec![
        ("clip_id", strings(rows, |row| row.clip_id.clone())),
        ("source", strings(rows, |row| row.source.clone())),
        ("skeleton", strings(rows, |row| row.skeleton.clone())),
        ("split", strings(rows, |row| row.split.name())),
        ("shard", strings(rows, |row| row.shard.clone())),
        ("row", integers(rows, |row| row.row)),
        ("frames", integers(rows, |row| row.frames)),
        ("fps", doubles(rows, |row| row.fps)),
        ("up", strings(rows, |row| row.up.to_string())),
        ("metres_per_unit", doubles(rows, |row| row.metres_per_unit)),
        ("source_clip_id", strings(rows, |row| row.source_clip_id.clone())),
        ("source_start_s", doubles(rows, |row| row.source_start_s)),
        ("speed", doubles(rows, |row| row.speed)),
        ("mirrored", Arc::new(BooleanArray::from_iter(rows.iter().map(|row| Some(row.mirrored))))),
        ("offsets", float_lists(rows, |row| &row.offsets)),
        ("rest_rotations", float_lists(rows, |row| &row.rest_rotations)),
        ("end_sites", float_lists(rows, |row| &row.end_sites)),
        ("rotation_orders", Arc::new(orders.finish())),
        ("ground_velocity", float_lists(rows, |row| &row.ground_velocity)),
        ("labels", pair_lists(["key", "value"], labels)),
        ("notes", pair_lists(["code", "message"], notes)),
        ("measures", measure_lists(rows)),
        ("take", strings(rows, |row| row.take.clone())),
        ("group", strings(rows, |row| row.group.clone())),
        ("rig", strings(rows, |row| row.rig.clone())),
    ]
}

struct EventRow {
    clip_id: Arc<str>,
    point: String,
    kind: EventKind,
    frame: usize,
    fps: f64,
}

struct CycleRow {
    clip_id: Arc<str>,
    cycle: Cycle,
    fps: f64,
}

pub(crate) struct GaitTables {
    events: Table<EventRow>,
    cycles: Table<CycleRow>,
}

impl GaitTables {
    /// `place` says where to write the file of a given name.
    pub(crate) fn create(place: impl Fn(&str) -> PathBuf) -> Result<Self> {
        Ok(Self {
            events: Table::start(place(EVENTS), event_columns)?,
            cycles: Table::start(place(CYCLES), cycle_columns)?,
        })
    }

    pub(crate) fn push(
        &mut self,
        clip: &ClipRow,
        contact_points: &[String],
        gait: &GaitRows,
    ) -> Result<()> {
        let (clip_id, fps) = (Arc::<str>::from(clip.clip_id.as_str()), clip.fps);
        for event in &gait.events {
            let point = contact_points[event.point].clone();
            self.events.push(EventRow {
                clip_id: clip_id.clone(),
                point,
                kind: event.kind,
                frame: event.frame,
                fps,
            })?;
        }
        gait.cycles.iter().try_for_each(|&cycle| {
            self.cycles.push(CycleRow { clip_id: clip_id.clone(), cycle, fps })
        })
    }

    pub(crate) fn finish(self) -> Result<[(&'static str, Checksum); 2]> {
        Ok([(EVENTS, self.events.finish()?), (CYCLES, self.cycles.finish()?)])
    }
}

fn event_columns(rows: &[EventRow]) -> Columns {
    let kind = |row: &EventRow| match row.kind {
        EventKind::Strike => "strike",
        EventKind::LiftOff => "lift_off",
    };
    vec![
        ("clip_id", strings(rows, |row| row.clip_id.clone())),
        ("point", strings(rows, |row| row.point.clone())),
        ("kind", strings(rows, kind)),
        ("frame", integers(rows, |row| row.frame as u64)),
        ("time_s", doubles(rows, |row| row.frame as f64 / row.fps)),
    ]
}

fn cycle_columns(rows: &[CycleRow]) -> Columns {
    let floats = |get: fn(&Cycle) -> f32| {
        Arc::new(Float32Array::from_iter_values(rows.iter().map(|row| get(&row.cycle))))
    };
    vec![
        ("clip_id", strings(rows, |row| row.clip_id.clone())),
        ("side", strings(rows, |row| row.cycle.side.name())),
        ("start_frame", integers(rows, |row| row.cycle.start as u64)),
        ("end_frame", integers(rows, |row| row.cycle.end as u64)),
        ("duration_s", doubles(rows, |row| (row.cycle.end - row.cycle.start) as f64 / row.fps)),
        ("stance_ratio", floats(|cycle| cycle.stance_ratio)),
        ("double_support_ratio", floats(|cycle| cycle.double_support_ratio)),
        ("stride_m", floats(|cycle| cycle.stride_m)),
        ("gait", strings(rows, |row| row.cycle.gait.map_or("", GaitName::name))),
    ]
}

fn strings<R, S: AsRef<str>>(rows: &[R], get: impl Fn(&R) -> S) -> ArrayRef {
    Arc::new(StringArray::from_iter_values(rows.iter().map(get)))
}

fn integers<R>(rows: &[R], get: impl Fn(&R) -> u64) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| get(row) as i64)))
}

fn doubles<R>(rows: &[R], get: impl Fn(&R) -> f64) -> ArrayRef {
    Arc::new(Float64Array::from_iter_values(rows.iter().map(get)))
}

fn float_lists<R, V: Copy + Into<Option<f32>>>(
    rows: &[R],
    get: impl Fn(&R) -> &Vec<V>,
) -> ArrayRef {
    let lists = rows.iter().map(|row| Some(get(row).iter().map(|&value| value.into())));
    Arc::new(ListArray::from_iter_primitive::<Float32Type, _, _>(lists))
}

fn measure_lists(rows: &[ClipRow]) -> ArrayRef {
    let fields = vec![
        Field::new("name", DataType::Utf8, true),
        Field::new("value", DataType::Float32, true),
    ];
    let mut builder = ListBuilder::new(StructBuilder::from_fields(fields, 0));
    for row in rows {
        let pairs = builder.values();
        for (name, &value) in &row.measures {
            pairs.field_builder::<StringBuilder>(0).expect("it is text").append_value(name);
            pairs.field_builder::<Float32Builder>(1).expect("it is a float").append_value(value);
            pairs.append(true);
        }
        builder.append(true);
    }
    Arc::new(builder.finish())
}

/// Lists of structs with two strings each. Hugging Face `datasets` cannot read a Parquet map.
fn pair_lists<'a>(
    names: [&str; 2],
    lists: impl Iterator<Item = impl Iterator<Item = [&'a str; 2]>>,
) -> ArrayRef {
    let fields = names.map(|name| Field::new(name, DataType::Utf8, true));
    let mut builder = ListBuilder::new(StructBuilder::from_fields(fields.to_vec(), 0));
    for list in lists {
        for pair in list {
            for (index, text) in pair.into_iter().enumerate() {
                let field = builder.values().field_builder::<StringBuilder>(index);
                field.expect("both fields are strings").append_value(text);
            }
            builder.values().append(true);
        }
        builder.append(true);
    }
    Arc::new(builder.finish())
}
