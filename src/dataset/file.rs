//! A shard's Parquet file: row groups, then the footer.
//!
//! The library's file writer would copy finished pages twice more on their way to the disk.

use std::io::Write;
use std::sync::Arc;

use arrow_schema::Schema;
use parquet::arrow::{ArrowSchemaConverter, add_encoded_arrow_schema_to_metadata};
use parquet::basic::Encoding;
use parquet::column::writer::{get_column_writer, get_typed_column_writer};
use parquet::data_type::DataType;
use parquet::errors::Result;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::SchemaDescriptor;

use super::columns::FRAME;
use super::pages::{Compression, ListPages};
use super::thrift::{PageLocation, offset_index};

const MAGIC: &[u8] = b"PAR1";

/// Columns are written in the order of the schema, and then their row group is ended.
pub(super) struct ParquetFile<W: Write> {
    sink: TrackedWrite<W>,
    schema: Arc<SchemaDescriptor>,
    properties: Arc<WriterProperties>,
    compression: Compression,
    groups: Vec<RowGroupMetaData>,
    /// Those of the open row group.
    chunks: Vec<ColumnChunkMetaData>,
    group_start: usize,
    /// For every chunk so far. They let readers seek to a row.
    indexes: Vec<Vec<PageLocation>>,
}

impl<W: Write + Send> ParquetFile<W> {
    pub(super) fn start(sink: W, schema: &Schema, compression: Compression) -> Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(compression.codec())
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_column_dictionary_enabled(FRAME.into(), false)
            .build();
        add_encoded_arrow_schema_to_metadata(schema, &mut properties);
        let mut sink = TrackedWrite::new(sink);
        sink.write_all(MAGIC)?;
        Ok(Self {
            sink,
            schema: ArrowSchemaConverter::new().convert(schema)?.into(),
            properties: properties.into(),
            compression,
            groups: Vec::new(),
            chunks: Vec::new(),
            group_start: MAGIC.len(),
            indexes: Vec::new(),
        })
    }

    pub(super) fn write_plain_column<T: DataType>(
        &mut self,
        batches: impl Iterator<Item = impl AsRef<[T::T]>>,
    ) -> Result<()> {
        let (column, pages) =
            (self.schema.column(self.chunks.len()), SerializedPageWriter::new(&mut self.sink));
        let writer = get_column_writer(column, self.properties.clone(), Box::new(pages));
        let mut writer = get_typed_column_writer::<T>(writer);
        for batch in batches {
            writer.write_batch(batch.as_ref(), None, None)?;
        }
        let written = writer.close()?;
        self.chunks.push(written.metadata);
        let pages = written.offset_index.iter().flat_map(|index| index.page_locations());
        self.indexes.push(Vec::from_iter(pages.map(|page| PageLocation {
            offset: page.offset as usize,
            bytes: page.compressed_page_size as usize,
            first_row: page.first_row_index as usize,
        })));
        Ok(())
    }

    pub(super) fn write_list_column<'a>(
        &mut self,
        runs: impl Iterator<Item = &'a ListPages>,
    ) -> Result<()> {
        let (start, mut index) = (self.sink.bytes_written(), Vec::new());
        let (mut end, mut rows) = (start, 0);
        let (mut unpacked, mut values, mut encoding) = (0, 0, Encoding::PLAIN);
        for run in runs {
            self.sink.write_all(&run.bytes)?;
            for page in &run.pages {
                index.push(PageLocation { offset: end, bytes: page.bytes, first_row: rows });
                (end, rows) = (end + page.bytes, rows + page.rows);
            }
            unpacked += run.unpacked_bytes as i64;
            values += run.levels as i64;
            encoding = run.encoding;
        }
        let chunk = ColumnChunkMetaData::builder(self.schema.column(self.chunks.len()))
            .set_compression(self.compression.codec())
            .set_encodings(vec![encoding, Encoding::RLE])
            .set_num_values(values)
            .set_total_compressed_size((end - start) as i64)
            .set_total_uncompressed_size(unpacked)
            .set_data_page_offset(start as i64);
        self.chunks.push(chunk.build()?);
        self.indexes.push(index);
        Ok(())
    }

    pub(super) fn end_row_group(&mut self, rows: usize) -> Result<()> {
        let start = std::mem::replace(&mut self.group_start, self.sink.bytes_written());
        let group = RowGroupMetaData::builder(self.schema.clone())
            .set_total_byte_size(
                self.chunks.iter().map(ColumnChunkMetaData::uncompressed_size).sum(),
            )
            .set_column_metadata(std::mem::take(&mut self.chunks))
            .set_num_rows(rows as i64)
            .set_ordinal(self.groups.len() as i32)
            .set_file_offset(start as i64);
        self.groups.push(group.build()?);
        Ok(self.sink.flush()?)
    }

    /// It has all that was written up to the end of the last row group, or of the footer.
    pub(super) fn sink(&mut self) -> &mut W {
        self.sink.inner_mut()
    }

    pub(super) fn write_footer(&mut self) -> Result<()> {
        let mut footer = Vec::new();
        let mut groups = std::mem::take(&mut self.groups);
        for (chunk, index) in
            groups.iter_mut().flat_map(|group| group.columns_mut()).zip(&self.indexes)
        {
            let start = footer.len();
            offset_index(&mut footer, index);
            *chunk = (chunk.clone().into_builder())
                .set_offset_index_offset(Some((self.sink.bytes_written() + start) as i64))
                .set_offset_index_length(Some((footer.len() - start) as i32))
                .build()?;
        }
        let about = FileMetaData::new(
            self.properties.writer_version().as_num(),
            groups.iter().map(RowGroupMetaData::num_rows).sum(),
            Some(self.properties.created_by().to_owned()),
            self.properties.key_value_metadata().cloned(),
            self.schema.clone(),
            None,
        );
        ParquetMetaDataWriter::new(&mut footer, &ParquetMetaData::new(about, groups)).finish()?;
        self.sink.write_all(&footer)?;
        Ok(self.sink.flush()?)
    }
}
