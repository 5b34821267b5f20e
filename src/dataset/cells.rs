//! A sweep's table: a row for each cell, and a column for each parameter and score.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray};
use parquet::arrow::ArrowWriter;
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::properties::WriterProperties;
use serde_json::Value;

use super::{Compression, unwritable};
use crate::base::{Code, Result};
use crate::eval::sweep::{Cell, Grid, TIME, spelled};

/// The columns that are neither parameters nor scores.
pub(crate) const OWN_COLUMNS: [&str; 7] =
    ["seed", "status", "code", "message", TIME, "clips", "folder"];
const MAKER: &str = "posemill sweep";

/// The bytes of the file that is to be `path`.
pub(crate) fn encode(path: &Path, grid: &Grid, cells: &[Cell]) -> Result<Vec<u8>> {
    let text = |get: fn(&Cell) -> Option<&str>| -> ArrayRef {
        Arc::new(StringArray::from_iter(cells.iter().map(get)))
    };
    let whole = |get: fn(&Cell) -> Option<i64>| -> ArrayRef {
        Arc::new(Int64Array::from_iter(cells.iter().map(get)))
    };
    let score = |name: &str| -> ArrayRef {
        Arc::new(Float64Array::from_iter(cells.iter().map(|cell| cell.score(name))))
    };
    let own = [
        whole(|cell| cell.seed.map(i64::from)),
        text(|cell| Some(cell.status.name())),
        text(|cell| cell.code.map(Code::name)),
        text(|cell| cell.message.as_deref()),
        score(TIME),
        whole(|cell| Some(cell.clips as i64)),
        text(|cell| Some(&cell.folder)),
    ];
    let names = grid.parameters.iter().map(|parameter| parameter.name.as_str());
    let scores: BTreeSet<&String> = cells.iter().flat_map(|cell| cell.scores.keys()).collect();
    let columns = names
        .map(|name| (name, levels(cells.iter().map(|cell| &cell.parameters[name]))))
        .chain(OWN_COLUMNS.into_iter().zip(own))
        .chain(scores.into_iter().map(|name| (name.as_str(), score(name))));
    write(columns.collect()).map_err(|cause| unwritable(path, cause))
}

/// In the narrowest type that holds them all.
fn levels<'a>(values: impl Iterator<Item = &'a Value> + Clone) -> ArrayRef {
    if values.clone().all(Value::is_i64) {
        Arc::new(Int64Array::from_iter(values.map(Value::as_i64)))
    } else if values.clone().all(Value::is_number) {
        Arc::new(Float64Array::from_iter(values.map(Value::as_f64)))
    } else if values.clone().all(Value::is_boolean) {
        Arc::new(BooleanArray::from_iter(values.map(Value::as_bool)))
    } else {
        Arc::new(StringArray::from_iter_values(values.map(spelled)))
    }
}

fn write(columns: Vec<(&str, ArrayRef)>) -> Result<Vec<u8>, ParquetError> {
    let columns = columns.into_iter().map(|(name, values)| (name, values, true));
    let batch = RecordBatch::try_from_iter_with_nullable(columns)?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::Zstd.codec())
        .set_created_by(format!("{MAKER} version {}", env!("CARGO_PKG_VERSION")));
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build()))?;
    writer.write(&batch)?;
    writer.into_inner()
}

/// Whether a sweep wrote the file.
pub(crate) fn is_own(path: &Path) -> bool {
    let footer = || ParquetMetaDataReader::new().parse_and_finish(&File::open(path).ok()?).ok();
    let footer = path.is_file().then(footer).flatten();
    footer
        .is_some_and(|own| own.file_metadata().created_by().is_some_and(|by| by.starts_with(MAKER)))
}
