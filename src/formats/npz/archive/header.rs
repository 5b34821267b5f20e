//! The header of an npy array. `npyz` trusts its length, nesting and shape, so they are checked first.

use std::io::{self, Read};

use npyz::NpyHeader;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// Bytes. NumPy itself refuses a longer header.
const LONGEST_HEADER: usize = 10_000;

/// `None` for an array of records, whose header nests.
pub(super) fn read(reader: &mut impl Read) -> io::Result<Option<NpyHeader>> {
    let mut start = [0; MAGIC.len() + 2];
    reader.read_exact(&mut start)?;
    if !start.starts_with(MAGIC) {
        return Err(io::Error::other("it does not start as an npy array does"));
    }
    let mut length = [0; 4];
    let length_bytes = if start[MAGIC.len()] == 1 { 2 } else { 4 };
    reader.read_exact(&mut length[..length_bytes])?;
    let text_bytes = u32::from_le_bytes(length) as usize;
    if text_bytes > LONGEST_HEADER {
        return Err(io::Error::other(format!("its header claims {text_bytes} bytes")));
    }
    let mut text = vec![0; text_bytes];
    reader.read_exact(&mut text)?;

    // A plain array has one dict and one tuple.
    if text.iter().filter(|byte| b"{([".contains(byte)).count() > 2 {
        return Ok(None);
    }
    check_shape(&mut text).ok_or_else(|| io::Error::other("its shape is not a possible one"))?;
    let whole = [&start, &length[..length_bytes], &text].concat();
    // The parser's own complaint runs over several lines of grammar.
    let header = NpyHeader::from_reader(whole.as_slice());
    header.map(Some).map_err(|_| io::Error::other("its header cannot be understood"))
}

/// Checks that the shape's product cannot overflow, and blanks the `L` of Python 2's integers.
fn check_shape(text: &mut [u8]) -> Option<()> {
    let tuple = text.split_mut(|&byte| byte == b'(').nth(1)?;
    let tuple = tuple.split_mut(|&byte| byte == b')').next()?;
    tuple.iter_mut().filter(|byte| **byte == b'L').for_each(|byte| *byte = b' ');
    let mut sizes = str::from_utf8(tuple).ok()?.split(',').map(str::trim).filter(|s| !s.is_empty());
    sizes.try_fold(1_isize, |product, size| {
        product.checked_mul(size.parse::<isize>().ok()?.max(1))
    })?;
    Some(())
}
