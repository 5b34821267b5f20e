//! Where a shard's rows lie in its file, and reading them from the pages that `pages` wrote.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type};
use parquet::column::page::PageReader;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ColumnChunkMetaData, PageIndexPolicy, ParquetMetaDataReader};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;

/// Floats and flags alike take this many bytes in a page.
const VALUE_BYTES: usize = 4;

/// The pages of each list column, by its name.
pub(super) struct PageIndex(BTreeMap<String, Pages>);

struct Pages {
    column: ColumnDescPtr,
    compression: Compression,
    places: Vec<Place>,
}

struct Place {
    first_row: u64,
    offset: u64,
    rows: u32,
    size: u32,
}

impl PageIndex {
    pub(super) fn read(file: &File, file_size: u64) -> Result<Self> {
        let reader =
            ParquetMetaDataReader::new().with_offset_index_policy(PageIndexPolicy::Required);
        let metadata = reader.parse_and_finish(file)?;
        let (mut columns, mut group_start) = (BTreeMap::new(), 0_u64);
        for (number, group) in metadata.row_groups().iter().enumerate() {
            let index = metadata.page_index_for_row_group(number);
            for (number, chunk) in group.columns().iter().enumerate() {
                let [name, _, ..] = chunk.column_path().parts() else { continue };
                let pages = columns.entry(name.clone()).or_insert_with(|| Pages {
                    column: chunk.column_descr_ptr(),
                    compression: chunk.compression(),
                    places: Vec::new(),
                });
                let locations = index.page_locations(number).ok_or_else(misplaced)?;
                let ends = locations.iter().skip(1).map(|next| next.first_row_index);
                for (page, end) in locations.iter().zip(ends.chain([group.num_rows()])) {
                    let place = Place {
                        first_row: group_start.saturating_add(page.first_row_index.try_into()?),
                        offset: page.offset.try_into()?,
                        rows: end.saturating_sub(page.first_row_index).try_into()?,
                        size: page.compressed_page_size.try_into()?,
                    };
                    let expected = pages.places.last().map_or(0, Place::end_row);
                    if place.first_row != expected || place.rows == 0 || place.end() > file_size {
                        return Err(misplaced());
                    }
                    pages.places.push(place);
                }
            }
            group_start = group_start.saturating_add(group.num_rows().try_into()?);
        }
        columns.values_mut().for_each(|pages| pages.places.shrink_to_fit());
        Ok(Self(columns))
    }

    pub(super) fn bytes(&self) -> usize {
        /// A generous figure for a column's name and description.
        const COLUMN_BYTES: usize = 1024;
        self.0.values().map(|pages| COLUMN_BYTES + size_of_val(&pages.places[..])).sum()
    }

    /// `width` values for each of `rows`, or none at all where the lists are null.
    pub(super) fn values(
        &self,
        file: &mut File,
        name: &str,
        width: usize,
        rows: Range<u64>,
    ) -> Result<Vec<f32>> {
        let pages = self.0.get(name).ok_or_else(|| fault(format!("it has no column `{name}`")))?;
        if pages.places.last().is_none_or(|last| last.end_row() < rows.end) {
            return Err(fault("it has fewer rows than its clips"));
        }
        let first = pages.places.partition_point(|place| place.end_row() <= rows.start);
        let mut values = Vec::new();
        for place in pages.places[first..].iter().take_while(|place| place.first_row < rows.end) {
            let total = width.saturating_mul(place.rows as usize);
            let at = |row: u64| {
                let row = row.clamp(place.first_row, place.end_row()) - place.first_row;
                width.saturating_mul(row as usize)
            };
            let wanted = at(rows.start)..at(rows.end);
            if pages.is_bare() {
                place.copy(file, total, wanted, &mut values)?;
            } else if !pages.decode(place, file, total, wanted, &mut values)? {
                return Ok(Vec::new());
            }
        }
        if pages.column.physical_type() == Type::INT32 {
            values.iter_mut().for_each(|flag| *flag = flag.to_bits() as f32);
        }
        Ok(values)
    }
}

impl Pages {
    /// Whether pages hold uncompressed, plain-encoded values, which can be read in place.
    fn is_bare(&self) -> bool {
        self.compression == Compression::UNCOMPRESSED
            && self.column.max_def_level() == 1
            && cfg!(target_endian = "little")
    }

    /// Appends the `wanted` of a page's `total` values. False if its lists are null.
    fn decode(
        &self,
        place: &Place,
        file: &mut File,
        total: usize,
        wanted: Range<usize>,
        values: &mut Vec<f32>,
    ) -> Result<bool> {
        let mut bytes = vec![0; place.size as usize];
        file.seek(SeekFrom::Start(place.offset))?;
        file.read_exact(&mut bytes)?;
        let chunk = ColumnChunkMetaData::builder(self.column.clone())
            .set_compression(self.compression)
            .set_total_compressed_size(place.size.into())
            .set_data_page_offset(0)
            .build()?;
        let mut reader = SerializedPageReader::new(
            Arc::new(Bytes::from(bytes)),
            &chunk,
            place.rows as usize,
            None,
        )?;
        let page = reader.get_next_page()?.ok_or_else(misplaced)?;
        let body = past_levels(page.buffer()).and_then(past_levels).ok_or_else(misplaced)?;
        if body.is_empty() {
            return Ok(false);
        }
        if body.len() != total.saturating_mul(VALUE_BYTES) {
            return Err(misplaced());
        }
        match page.encoding() {
            Encoding::PLAIN => {
                values.extend(body.as_chunks().0[wanted].iter().copied().map(f32::from_le_bytes));
            }
            Encoding::BYTE_STREAM_SPLIT => {
                let [a, b, c, d] = [0, 1, 2, 3].map(|byte| &body[byte * total..][wanted.clone()]);
                let bytes = a.iter().zip(b).zip(c).zip(d);
                values.extend(bytes.map(|(((&a, &b), &c), &d)| f32::from_le_bytes([a, b, c, d])));
            }
            other => return Err(fault(format!("a page has the encoding {other}"))),
        }
        Ok(true)
    }
}

impl Place {
    fn end_row(&self) -> u64 {
        self.first_row + u64::from(self.rows)
    }

    fn end(&self) -> u64 {
        self.offset + u64::from(self.size)
    }

    /// Appends the `wanted` of a bare page's `total` values, and reads nothing else.
    fn copy(
        &self,
        file: &mut File,
        total: usize,
        wanted: Range<usize>,
        values: &mut Vec<f32>,
    ) -> Result<()> {
        if total > self.size as usize / VALUE_BYTES {
            return Err(misplaced());
        }
        let filled = values.len();
        values.resize(filled + wanted.len(), 0.0);
        file.seek(SeekFrom::Start(self.end() - ((total - wanted.start) * VALUE_BYTES) as u64))?;
        Ok(file.read_exact(bytemuck::cast_slice_mut(&mut values[filled..]))?)
    }
}

/// What follows one run of levels, which starts with its length.
fn past_levels(bytes: &[u8]) -> Option<&[u8]> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.get(u32::from_le_bytes(*length) as usize..)
}

fn misplaced() -> ParquetError {
    fault("a page is not where or what its index says")
}

fn fault(message: impl Into<String>) -> ParquetError {
    ParquetError::General(message.into())
}
