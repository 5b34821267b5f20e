//! Several files as one input, with no checksum that would stop a changed byte at the door.

use std::path::Path;

use crate::base::{Error, Result};
use crate::formats::{SideFile, SideFiles};

const BETWEEN: &[u8] = b"\n==>";

/// Names and contents.
pub(super) struct Bundle<'a>(pub(super) Vec<(&'a str, &'a [u8])>);

impl<'a> Bundle<'a> {
    pub(super) fn split(bytes: &'a [u8]) -> Self {
        let mut start = 0;
        let file = |end: usize| {
            let file = &bytes[std::mem::replace(&mut start, end + BETWEEN.len())..end];
            let line = memchr::memchr(b'\n', file)?;
            Some((str::from_utf8(&file[..line]).ok()?, &file[line + 1..]))
        };
        let ends = memchr::memmem::find_iter(bytes, BETWEEN).chain([bytes.len()]);
        Self(ends.filter_map(file).collect())
    }

    pub(super) fn join(&self) -> Vec<u8> {
        let files = self.0.iter().map(|(name, bytes)| [name.as_bytes(), b"\n", bytes].concat());
        files.collect::<Vec<_>>().join(BETWEEN)
    }
}

impl SideFiles for Bundle<'_> {
    fn folder_name(&self) -> Option<String> {
        None
    }

    fn beside(&self, path: &str) -> Result<Option<SideFile>> {
        let found = self.0.iter().find(|(name, _)| *name == path);
        Ok(found.map(|(_, bytes)| SideFile { name: path.to_owned(), bytes: bytes.to_vec() }))
    }

    fn above(&self, path: &str) -> Result<Option<SideFile>> {
        self.beside(path)
    }

    fn named(&self, path: &Path) -> Result<SideFile> {
        let missing = || Error::reading(path, &std::io::ErrorKind::NotFound.into());
        self.beside(&path.to_string_lossy())?.ok_or_else(missing)
    }
}
