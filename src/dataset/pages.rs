//! Parquet data pages for list columns.
//!
//! The library's writers work out two levels for every value. Within a clip all lists of a column
//! are equally long, so the levels are a known pattern and a page is little more than a copy.

use std::io;

use parquet::basic::{Compression as Codec, Encoding, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use serde::{Deserialize, Serialize};

use super::columns::Values;
use crate::motion::Channel;

/// Values in a page. Small pages let a reader take a short window without decoding much else.
const PAGE_VALUES: usize = 8 << 10;

/// No page's header is longer.
const HEADER_BYTES: usize = 32;

/// Higher levels gain next to nothing on floats.
const ZSTD_LEVEL: i32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Compression {
    #[default]
    None,
    Lz4,
    Zstd,
}

impl Compression {
    pub(super) fn codec(self) -> Codec {
        match self {
            Self::None => Codec::UNCOMPRESSED,
            Self::Lz4 => Codec::LZ4_RAW,
            Self::Zstd => Codec::ZSTD(ZstdLevel::default()),
        }
    }

    fn apply(self, bytes: Vec<u8>) -> io::Result<Vec<u8>> {
        match self {
            Self::None => Ok(bytes),
            Self::Lz4 => Ok(lz4_flex::block::compress(&bytes)),
            Self::Zstd => zstd::bulk::compress(&bytes, ZSTD_LEVEL),
        }
    }
}

/// A page as it lies in the file.
pub(super) struct ListPage {
    /// With its header.
    pub(super) bytes: Vec<u8>,
    /// Their number before compression.
    pub(super) unpacked_bytes: usize,
    /// The same without the header.
    pub(super) data_bytes: usize,
    pub(super) values: u32,
    pub(super) rows: usize,
    pub(super) encoding: Encoding,
}

impl ListPage {
    /// Adds the header now, while the page is in this thread's cache.
    fn new(page: CompressedPage, rows: usize) -> io::Result<Self> {
        let (data_bytes, encoding) = (page.uncompressed_size(), page.encoding());
        let mut sink = TrackedWrite::new(Vec::with_capacity(page.compressed_size() + HEADER_BYTES));
        let written = SerializedPageWriter::new(&mut sink).write_page(page)?;
        let (unpacked_bytes, values) = (written.uncompressed_size, written.num_values);
        let bytes = sink.into_inner()?;
        Ok(Self { bytes, unpacked_bytes, data_bytes, values, rows, encoding })
    }
}

/// The pages that hold `rows` lists.
pub(super) fn encode(
    column: &Channel,
    values: &Values,
    rows: usize,
    compression: Compression,
) -> io::Result<Vec<ListPage>> {
    let width = match values {
        Values::Floats(values) => values.len() / rows,
        Values::Flags(values) => values.len() / rows,
    };
    // A null list has levels too, though no value.
    let levels_a_row = width.max(1);
    let definition = match (column.shape.is_some(), width) {
        (true, _) => 1,
        (false, 0) => 0,
        (false, _) => 2,
    };
    let page_rows = PAGE_VALUES.div_ceil(levels_a_row);

    let page = |first: usize| {
        let rows = page_rows.min(rows - first);
        let span = first * width..(first + rows) * width;
        let mut bytes = Vec::with_capacity(span.len() * 4 + span.len() / 8 + 32);
        with_length(&mut bytes, |bytes| repetition_levels(bytes, rows, width));
        with_length(&mut bytes, |bytes| run(bytes, definition, rows * levels_a_row));
        let encoding = match values {
            Values::Floats(values) if compression != Compression::None => {
                split_bytes(&mut bytes, &values[span])
            }
            Values::Floats(values) if cfg!(target_endian = "little") => {
                bytes.extend_from_slice(bytemuck::cast_slice(&values[span]));
                Encoding::PLAIN
            }
            Values::Floats(values) => {
                plain(&mut bytes, values[span].iter().map(|value| value.to_le_bytes()))
            }
            Values::Flags(values) => {
                plain(&mut bytes, values[span].iter().map(|&flag| [flag, 0, 0, 0]))
            }
        };
        let size = bytes.len();
        let page = Page::DataPage {
            buf: compression.apply(bytes)?.into(),
            num_values: (rows * levels_a_row) as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        ListPage::new(CompressedPage::new(page, size), rows)
    };
    (0..rows).step_by(page_rows).map(page).collect()
}

fn with_length(bytes: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = bytes.len() + 4;
    bytes.resize(start, 0);
    write(bytes);
    let length = (bytes.len() - start) as u32;
    bytes[start - 4..start].copy_from_slice(&length.to_le_bytes());
}

/// One bit a value: 0 where it starts a list, 1 where it continues one.
fn repetition_levels(bytes: &mut Vec<u8>, rows: usize, width: usize) {
    if width <= 1 {
        return run(bytes, 0, rows);
    }
    let groups = (rows * width).div_ceil(8);
    varint(bytes, groups << 1 | 1);
    let start = bytes.len();
    bytes.resize(start + groups, u8::MAX);
    for bit in (0..rows * width).step_by(width) {
        bytes[start + bit / 8] &= !(1 << (bit % 8));
    }
}

fn run(bytes: &mut Vec<u8>, level: u8, count: usize) {
    varint(bytes, count << 1);
    bytes.push(level);
}

fn varint(bytes: &mut Vec<u8>, mut value: usize) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

fn plain(bytes: &mut Vec<u8>, values: impl Iterator<Item = [u8; 4]>) -> Encoding {
    bytes.extend(values.flatten());
    Encoding::PLAIN
}

/// Byte stream split: groups the bytes of floats by significance, which compresses better.
fn split_bytes(bytes: &mut Vec<u8>, values: &[f32]) -> Encoding {
    for shift in [0, 8, 16, 24] {
        bytes.extend(values.iter().map(|value| (value.to_bits() >> shift) as u8));
    }
    Encoding::BYTE_STREAM_SPLIT
}
