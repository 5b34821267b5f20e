//! The Parquet file of a sweep's cells, with a mark in its footer that says who wrote it.

use std::fs::File;
use std::path::Path;

use arrow_array::{ArrayRef, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::properties::WriterProperties;

use super::{Compression, unwritable};
use crate::base::Result;

const MAKER: &str = "posemill sweep";

/// The bytes of the file. `path` is for messages.
pub(crate) fn encode(path: &Path, columns: Vec<(&str, ArrayRef)>) -> Result<Vec<u8>> {
    write(columns).map_err(|cause| unwritable(path, cause))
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
