//! Parquet data pages for list columns.
//!
//! The library's writers work out two levels for every value. Within a clip all lists of a column
//! are equally long, so the levels are a known pattern and a page is little more than a copy.

use std::io;
use std::ops::Range;

use parquet::basic::{Compression as Codec, Encoding, ZstdLevel};
use serde::{Deserialize, Serialize};

use super::columns::Values;
use super::thrift::{HEADER_BYTES, page_header, varint};
use crate::math::to_wxyz;
use crate::motion::Channel;

/// Values in a page. Small pages let a reader take a short window without decoding much else.
const PAGE_VALUES: usize = 8 << 10;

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
}

/// One column's pages for some rows, as they lie in the file.
pub(super) struct ListPages {
    /// With their headers.
    pub(super) bytes: Vec<u8>,
    pub(super) pages: Vec<PageSize>,
    /// The bytes before compression.
    pub(super) unpacked_bytes: usize,
    /// The same without the headers.
    pub(super) data_bytes: usize,
    /// One for each value, and for each null list.
    pub(super) levels: usize,
    pub(super) encoding: Encoding,
}

pub(super) struct PageSize {
    pub(super) bytes: usize,
    pub(super) rows: usize,
}

/// The pages that hold `rows` lists.
pub(super) fn encode(
    column: &Channel,
    values: &Values,
    rows: usize,
    compression: Compression,
) -> io::Result<ListPages> {
    let width = values.len() / rows;
    // A null list has levels too, though no value.
    let levels_a_row = width.max(1);
    let definition = match (column.shape.is_some(), width) {
        (true, _) => 1,
        (false, 0) => 0,
        (false, _) => 2,
    };
    let page_rows = PAGE_VALUES.div_ceil(levels_a_row);
    let is_split = compression != Compression::None && !matches!(values, Values::Flags(_));
    let room = values.len() * 4 + values.len() / 8 + rows.div_ceil(page_rows) * 2 * HEADER_BYTES;
    let mut all = ListPages {
        bytes: Vec::with_capacity(room),
        pages: Vec::new(),
        unpacked_bytes: 0,
        data_bytes: 0,
        levels: rows * levels_a_row,
        encoding: if is_split { Encoding::BYTE_STREAM_SPLIT } else { Encoding::PLAIN },
    };

    let (mut data, mut unsplit) = (Vec::new(), Vec::new());
    for first in (0..rows).step_by(page_rows) {
        let rows = page_rows.min(rows - first);
        let (span, levels) = (first * width..(first + rows) * width, rows * levels_a_row);
        data.clear();
        with_length(&mut data, |bytes| repetition_levels(bytes, rows, width));
        with_length(&mut data, |bytes| run(bytes, definition, levels));
        let (start, size) = (all.bytes.len(), data.len() + 4 * span.len());
        let packed = if compression == Compression::None {
            page_header(&mut all.bytes, [size; 2], levels, all.encoding);
            all.bytes.extend_from_slice(&data);
            plain(&mut all.bytes, values, span);
            size
        } else {
            if is_split {
                unsplit.clear();
                plain(&mut unsplit, values, span);
                split_bytes(&mut data, unsplit.as_chunks().0);
            } else {
                plain(&mut data, values, span);
            }
            let packed = match compression {
                Compression::Lz4 => lz4_flex::block::compress(&data),
                _ => zstd::bulk::compress(&data, ZSTD_LEVEL)?,
            };
            page_header(&mut all.bytes, [size, packed.len()], levels, all.encoding);
            all.bytes.extend_from_slice(&packed);
            packed.len()
        };
        let bytes = all.bytes.len() - start;
        all.pages.push(PageSize { bytes, rows });
        all.unpacked_bytes += bytes - packed + size;
        all.data_bytes += size;
    }
    Ok(all)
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

/// Four bytes for each value in `span`, the least significant first.
fn plain(bytes: &mut Vec<u8>, values: &Values, span: Range<usize>) {
    match values {
        Values::Floats(values) if cfg!(target_endian = "little") => {
            bytes.extend_from_slice(bytemuck::cast_slice(&values[span]));
        }
        Values::Floats(values) => fill(bytes, values[span].iter().map(|it| it.to_le_bytes())),
        Values::Flags(values) => {
            fill(bytes, values[span].iter().map(|&flag| u32::from(flag).to_le_bytes()));
        }
        Values::Rotations(rotations) => {
            let values = rotations[span.start / 4..span.end / 4].iter().map(to_wxyz);
            fill(bytes, values.map(|q| bytemuck::cast::<_, [u8; 16]>(q.map(f32::to_le_bytes))));
        }
    }
}

fn fill<const N: usize>(bytes: &mut Vec<u8>, values: impl ExactSizeIterator<Item = [u8; N]>) {
    let start = bytes.len();
    bytes.resize(start + N * values.len(), 0);
    bytes[start..]
        .as_chunks_mut()
        .0
        .iter_mut()
        .zip(values)
        .for_each(|(place, value)| *place = value);
}

/// Byte stream split: groups the bytes of floats by significance, which compresses better.
fn split_bytes(bytes: &mut Vec<u8>, values: &[[u8; 4]]) {
    for shift in [0, 8, 16, 24] {
        bytes.extend(values.iter().map(|&value| (u32::from_le_bytes(value) >> shift) as u8));
    }
}
