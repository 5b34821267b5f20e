//! The bvh format.

use super::{Context, Written};
use crate::motion::{Clip, Error, RawClip, Result};

pub(super) fn read(_bytes: &[u8], _context: &Context) -> Result<Vec<RawClip>> {
    Err(Error::new("file.unknown_format", "bvh cannot be read yet"))
}

pub(super) fn write(_clip: &Clip) -> Result<Written> {
    Err(Error::new("file.unknown_format", "bvh cannot be written yet"))
}
