//! Named arrays in a zip, whatever they mean. Object arrays are listed but never unpickled.

mod array;
mod header;
#[cfg(test)]
mod tests;
mod writer;

use std::fmt::Display;
use std::io::Cursor;

pub(crate) use array::{Array, Number};
pub(crate) use writer::{ArchiveWriter, npy};

use crate::base::{Code, Error, Result, did_you_mean};
use crate::motion::Limits;

/// Enough to recognise a file by, and still one line of a summary.
const MOST_KEYS_SHOWN: usize = 16;

type Zip<'a> = zip::ZipArchive<Cursor<&'a [u8]>>;

/// An opened npz. Nothing is unpacked until it is asked for.
pub(crate) struct Archive<'a> {
    zip: Zip<'a>,
    /// Each array's key and its place in the zip.
    entries: Vec<(String, usize)>,
    limits: Limits,
}

impl<'a> Archive<'a> {
    pub(crate) fn open(bytes: &'a [u8], limits: &Limits) -> Result<Self> {
        if bytes.starts_with(header::MAGIC) {
            let message = "this is one npy array, not an npz; save named arrays with `numpy.savez`";
            return Err(Error::new(Code::NpzNotAnArchive, message));
        }
        let zip = Zip::new(Cursor::new(bytes)).map_err(|cause| {
            if bytes.starts_with(b"PK") {
                return damaged("the archive", cause);
            }
            let message = "this is not a zip archive, as an npz is; save it with `numpy.savez`";
            Error::new(Code::NpzNotAnArchive, message)
        })?;
        let entries = (zip.file_names().enumerate())
            .filter_map(|(index, name)| Some((name.ok()?.strip_suffix(".npy")?.to_owned(), index)))
            .collect();
        Ok(Self { zip, entries, limits: *limits })
    }

    /// In the file's order.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(key, _)| key.as_str())
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.keys().any(|known| known == key)
    }

    /// The keys, for a message.
    pub(crate) fn contents(&self) -> String {
        let shown: Vec<_> = self.keys().take(MOST_KEYS_SHOWN).map(|k| format!("`{k}`")).collect();
        match self.entries.len() - shown.len() {
            _ if shown.is_empty() => "no arrays".to_owned(),
            0 => shown.join(", "),
            more => format!("{} and {more} more", shown.join(", ")),
        }
    }

    /// Reads only the array's header, so that its shape can be checked before its values are read.
    pub(crate) fn array(&self, key: &str) -> Result<Array<'a>> {
        let Some(&(_, index)) = self.entries.iter().find(|(known, _)| known == key) else {
            let hint = did_you_mean(key, self.keys());
            let message = format!("`{key}` is missing; this npz holds {}{hint}", self.contents());
            return Err(Error::new(Code::NpzMissingKey, message));
        };
        Array::open(array::Source::Entry(self.zip.clone(), index), key, self.limits)
    }
}

fn damaged(what: impl Display, cause: impl Display) -> Error {
    let message = format!("{what} is damaged or cut short ({cause}); copy or save the file again");
    Error::new(Code::NpzDamaged, message)
}
