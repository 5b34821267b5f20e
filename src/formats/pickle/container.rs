//! The compression that joblib may put around a pickle.

use std::io::{BufRead, Read};

use bytes::Bytes;
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};

use super::{damaged, unsupported};
use crate::base::Result;
use crate::motion::Limits;

pub(super) const ZIP: &[u8] = b"PK\x03\x04";

/// No pickle starts as one of these streams does.
pub(super) fn decompressed<'a>(mut file: impl BufRead + 'a) -> Result<Box<dyn Read + 'a>> {
    let other = |method: &str| {
        let what = format!("the pickle is compressed with {method}");
        Err(unsupported(what, "unpack it, or save it with zlib, gzip or LZ4"))
    };
    match file.fill_buf().map_err(damaged)? {
        [0x78, ..] => Ok(Box::new(ZlibDecoder::new(file))),
        [0x1f, 0x8b, ..] => Ok(Box::new(MultiGzDecoder::new(file))),
        [0x04, 0x22, 0x4d, 0x18, ..] => Ok(Box::new(lz4_flex::frame::FrameDecoder::new(file))),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => other("bzip2"),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => other("xz"),
        [0x5d, 0, 0, ..] => other("LZMA"),
        _ => Ok(Box::new(file)),
    }
}

/// Stops at the limit on a file's size, however much a stream would give.
pub(super) fn read_all(reader: impl Read, limits: &Limits) -> Result<Bytes> {
    let (most, mut bytes) = (limits.file_mb.saturating_mul(1 << 20), Vec::new());
    reader.take(most.saturating_add(1)).read_to_end(&mut bytes).map_err(damaged)?;
    limits.check_file(bytes.len() as u64)?;
    bytes.shrink_to_fit();
    Ok(bytes.into())
}
