//! The two Parquet structures that the library does not write by themselves, in Thrift's compact
//! protocol: a data page's header, and a column chunk's offset index.

use parquet::basic::Encoding;

/// A field's first byte holds the step from the previous field's number, and its type.
const NEXT_I32: u8 = 0x15;
const NEXT_I64: u8 = 0x16;
const NEXT_LIST: u8 = 0x19;
const STRUCT: u8 = 0x0c;
const STOP: u8 = 0;

/// No page's header is longer.
pub(super) const HEADER_BYTES: usize = 32;

/// Where a page lies in the file.
pub(super) struct PageLocation {
    pub(super) offset: usize,
    pub(super) bytes: usize,
    /// Within the row group.
    pub(super) first_row: usize,
}

/// Of a version 1 data page with `levels` values, whose levels are run-length encoded.
pub(super) fn page_header(
    bytes: &mut Vec<u8>,
    [unpacked, packed]: [usize; 2],
    levels: usize,
    encoding: Encoding,
) {
    const DATA_PAGE: usize = 0;
    fields(bytes, NEXT_I32, &[DATA_PAGE, unpacked, packed]);
    // Field 4, the checksum, is left out.
    bytes.push(2 << 4 | STRUCT);
    let [values, runs] = [encoding, Encoding::RLE].map(|encoding| encoding as usize);
    fields(bytes, NEXT_I32, &[levels, values, runs, runs]);
    bytes.extend([STOP, STOP]);
}

pub(super) fn offset_index(bytes: &mut Vec<u8>, pages: &[PageLocation]) {
    const LONG_LIST: usize = 15;
    bytes.extend([NEXT_LIST, (pages.len().min(LONG_LIST) as u8) << 4 | STRUCT]);
    if pages.len() >= LONG_LIST {
        varint(bytes, pages.len());
    }
    for page in pages {
        fields(bytes, NEXT_I64, &[page.offset]);
        fields(bytes, NEXT_I32, &[page.bytes]);
        fields(bytes, NEXT_I64, &[page.first_row]);
        bytes.push(STOP);
    }
    bytes.push(STOP);
}

fn fields(bytes: &mut Vec<u8>, kind: u8, values: &[usize]) {
    for value in values {
        bytes.push(kind);
        // The zigzag form of a number that is not negative.
        varint(bytes, value << 1);
    }
}

pub(super) fn varint(bytes: &mut Vec<u8>, mut value: usize) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}
