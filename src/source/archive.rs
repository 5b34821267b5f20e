//! Zip archives as folders of inputs.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipError;

use crate::base::{Checksum, Code, Error, Result};
use crate::formats::Format;
use crate::motion::Limits;

pub(super) struct Archive {
    path: PathBuf,
    zip: ZipArchive<Reopened>,
    /// Files by path, with forward slashes.
    entries: BTreeMap<String, Entry>,
    /// The checksum of the entries that are not motion, since a reader may ask for any of them.
    side_files: Checksum,
}

struct Entry {
    index: usize,
    size: u64,
    crc: u32,
}

impl Archive {
    pub(super) fn open(path: &Path) -> Result<Self> {
        // The clone shares the directory and holds no handle.
        let zip = ZipArchive::new(Reopened { path: path.to_owned(), file: None })
            .map_err(unreadable)?
            .clone();
        let mut entries = BTreeMap::new();
        for index in 0..zip.len() {
            let entry = zip.by_index_data(index).map_err(unreadable)?;
            if !entry.is_dir() {
                let name = entry.name().map_err(unreadable)?.replace('\\', "/");
                let parts: Vec<&str> =
                    name.split('/').filter(|part| !matches!(*part, "" | "." | "..")).collect();
                let entry = Entry { index, size: entry.size(), crc: entry.crc32() };
                if entries.insert(parts.join("/"), entry).is_some() {
                    return Err(Error::new(
                        Code::ZipUnreadable,
                        format!("the archive holds {name} twice; unpack it first"),
                    ));
                }
            }
        }
        let others = entries.iter().filter(|(name, _)| Format::of(name).is_none());
        let side_files =
            Checksum::of_value(&others.map(|(name, entry)| (name, entry.crc)).collect::<Vec<_>>());
        Ok(Self { path: path.to_owned(), zip, entries, side_files })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn holds(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// Each file's path and unpacked size.
    pub(super) fn files(&self) -> impl Iterator<Item = (&str, u64)> {
        self.entries.iter().map(|(name, entry)| (name.as_str(), entry.size))
    }

    /// Changes when the entry or a possible side file does.
    pub(super) fn fingerprint(&self, name: &str) -> String {
        let entry = &self.entries[name];
        format!("{} {} {}", entry.size, entry.crc, self.side_files)
    }

    /// Whether an entry can be opened and passes `test`, which may read as little as it needs.
    pub(super) fn peek(&self, name: &str, test: impl FnOnce(&mut dyn Read) -> bool) -> bool {
        self.zip.clone().by_index(self.entries[name].index).is_ok_and(|mut file| test(&mut file))
    }

    /// `None` if there is no such entry.
    pub(super) fn read(&self, name: &str, limits: &Limits) -> Result<Option<Vec<u8>>> {
        let Some(entry) = self.entries.get(name) else { return Ok(None) };
        limits.check_file(entry.size)?;
        let mut zip = self.zip.clone();
        let file = zip.by_index(entry.index).map_err(unreadable)?;
        let mut bytes = Vec::new();
        // One byte more than is promised, so that the end, and with it the CRC, is reached.
        file.take(entry.size + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| unreadable(cause.into()))?;
        if bytes.len() as u64 != entry.size {
            return Err(Error::new(
                Code::ZipUnreadable,
                "the entry is not of the size that the archive states",
            ));
        }
        Ok(Some(bytes))
    }
}

fn unreadable(cause: ZipError) -> Error {
    match cause {
        ZipError::Io(cause) if cause.raw_os_error().is_some() => {
            Error::new(Code::IoRead, format!("cannot read it: {cause}"))
        }
        cause => Error::new(
            Code::ZipUnreadable,
            format!(
                "cannot unpack it ({cause}); fetch it again, or unpack it with another program"
            ),
        ),
    }
}

/// A file whose clones each open their own handle when first used, so threads do not share one.
struct Reopened {
    path: PathBuf,
    file: Option<BufReader<File>>,
}

impl Reopened {
    fn file(&mut self) -> io::Result<&mut BufReader<File>> {
        let file =
            self.file.take().map_or_else(|| File::open(&self.path).map(BufReader::new), Ok)?;
        Ok(self.file.insert(file))
    }
}

impl Clone for Reopened {
    fn clone(&self) -> Self {
        Self { path: self.path.clone(), file: None }
    }
}

impl Read for Reopened {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file()?.read(buffer)
    }
}

impl Seek for Reopened {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file()?.seek(to)
    }
}
