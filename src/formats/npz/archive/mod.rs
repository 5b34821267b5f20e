//! Named arrays in a zip or a pickled dict, whatever they mean.

mod array;
mod header;
mod stack;
#[cfg(test)]
mod tests;
mod writer;

use std::fmt::Display;
use std::io::Cursor;

pub(crate) use array::{Array, Number};
pub(crate) use writer::{ArchiveWriter, npy};

use crate::base::{Code, Error, Result, did_you_mean};
use crate::formats::pickle::Value;
use crate::motion::Limits;

/// Enough to recognise a file by, and still one line of a summary.
const MOST_KEYS_SHOWN: usize = 16;

type Zip<'a> = zip::ZipArchive<Cursor<&'a [u8]>>;

/// An opened npz, or a pickled dict. Nothing is unpacked until it is asked for.
#[derive(Clone)]
pub(crate) struct Archive<'a> {
    entries: Vec<(String, Member<'a>)>,
    limits: Limits,
}

#[derive(Clone)]
enum Member<'a> {
    Packed(array::Source<'a>),
    Pickled(Value),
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
        let member = |index| Member::Packed(array::Source::Entry(zip.clone(), index));
        let entries = (zip.file_names().enumerate())
            .filter_map(|(index, name)| {
                Some((name.ok()?.strip_suffix(".npy")?.to_owned(), member(index)))
            })
            .collect();
        Ok(Self { entries, limits: *limits })
    }

    pub(crate) fn of(members: Vec<(String, Value)>, limits: &Limits) -> Self {
        let entries = members.into_iter().map(|(key, value)| (key, Member::Pickled(value)));
        Self { entries: entries.collect(), limits: *limits }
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
        let Some((_, member)) = self.entries.iter().find(|(known, _)| known == key) else {
            let hint = did_you_mean(key, self.keys());
            let message = format!("`{key}` is missing; this file holds {}{hint}", self.contents());
            return Err(Error::new(Code::NpzMissingKey, message));
        };
        match member {
            Member::Packed(source) => Array::open(source.clone(), key, self.limits),
            Member::Pickled(value) => Ok(Array::of(key, value.clone(), &self.limits)),
        }
    }

    /// What a member holds if it is pickled, or `None` for a plain array of an npz.
    pub(crate) fn value(&self, key: &str) -> Result<Option<Value>> {
        Ok(self.array(key)?.value().cloned())
    }
}

fn damaged(what: impl Display, cause: impl Display) -> Error {
    let message = format!("{what} is damaged or cut short ({cause}); copy or save the file again");
    Error::new(Code::NpzDamaged, message)
}
