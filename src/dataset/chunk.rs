//! One column's pages in a row group, handed to the file's writer without being joined first.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::{ColumnChunkMetaData, OffsetIndexBuilder};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::ColumnDescPtr;

use super::pages::{Compression, ListPage};

/// The pages, and how far they have been read.
#[derive(Clone)]
pub(super) struct Chunk {
    pages: Arc<Vec<ListPage>>,
    page: usize,
    byte: usize,
}

impl Chunk {
    pub(super) fn new(pages: Vec<ListPage>) -> Self {
        Self { pages: pages.into(), page: 0, byte: 0 }
    }

    /// With the index of pages that lets readers seek to a row.
    pub(super) fn summary(
        &self,
        column: ColumnDescPtr,
        compression: Compression,
    ) -> Result<ColumnCloseResult> {
        let mut index = OffsetIndexBuilder::new();
        let (mut bytes, mut unpacked, mut values, mut rows) = (0, 0, 0, 0);
        for page in self.pages.iter() {
            index.append_offset_and_size(bytes, page.bytes.len() as i32);
            index.append_row_count(page.rows as i64);
            bytes += page.bytes.len() as i64;
            unpacked += page.unpacked_bytes as i64;
            values += i64::from(page.values);
            rows += page.rows as u64;
        }
        let encoding = self.pages.first().map(|page| page.encoding);
        let metadata = ColumnChunkMetaData::builder(column)
            .set_compression(compression.codec())
            .set_encodings(encoding.into_iter().chain([Encoding::RLE]).collect())
            .set_num_values(values)
            .set_total_compressed_size(bytes)
            .set_total_uncompressed_size(unpacked)
            .set_data_page_offset(0)
            .build()?;
        Ok(ColumnCloseResult {
            bytes_written: bytes as u64,
            rows_written: rows,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: Some(index.build()),
        })
    }
}

impl Read for Chunk {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(page) = self.pages.get(self.page) else { return Ok(0) };
        let count = (&page.bytes[self.byte..]).read(buffer)?;
        self.byte += count;
        if self.byte == page.bytes.len() {
            (self.page, self.byte) = (self.page + 1, 0);
        }
        Ok(count)
    }
}

impl Length for Chunk {
    fn len(&self) -> u64 {
        self.pages.iter().map(|page| page.bytes.len() as u64).sum()
    }
}

impl ChunkReader for Chunk {
    type T = Self;

    fn get_read(&self, start: u64) -> Result<Self> {
        let mut rest = self.clone();
        io::copy(&mut rest.by_ref().take(start), &mut io::sink())?;
        Ok(rest)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let mut bytes = vec![0; length];
        self.get_read(start)?.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
