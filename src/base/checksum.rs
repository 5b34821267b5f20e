//! Checksums of bytes, of files, and of files as they are written.

use std::fmt;
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

/// Large enough to make system calls rare, small enough to stay in cache.
const BUFFER_BYTES: usize = 256 << 10;

/// XXH3 with 128 bits, as `xxhsum -H2` prints it. It guards against accidents, not forgery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Checksum(u128);

impl Checksum {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(XxHash3_128::oneshot(bytes))
    }

    pub(crate) fn of_parts(parts: &[&[u8]]) -> Self {
        let mut hasher = XxHash3_128::new();
        parts.iter().for_each(|part| hasher.write(part));
        Self(hasher.finish_128())
    }

    /// Of a value's JSON.
    pub(crate) fn of_value(value: &impl Serialize) -> Self {
        Self::of(&serde_json::to_vec(value).expect("plain data has a JSON form"))
    }

    pub(crate) fn of_file(path: &Path) -> io::Result<Self> {
        Self::of_open_file(&File::open(path)?)
    }

    /// From the file's position to its end.
    pub(crate) fn of_open_file(file: &File) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, file);
        let mut hasher = XxHash3_128::new();
        loop {
            let block = file.fill_buf()?;
            if block.is_empty() {
                return Ok(Self(hasher.finish_128()));
            }
            hasher.write(block);
            let length = block.len();
            file.consume(length);
        }
    }

    /// The first 16 digits, for file names.
    pub(crate) fn short(self) -> String {
        format!("{:016x}", self.0 >> 64)
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl TryFrom<String> for Checksum {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u128::from_str_radix(&text, 16).map(Self)
    }
}

impl From<Checksum> for String {
    fn from(checksum: Checksum) -> Self {
        checksum.to_string()
    }
}

/// A new file that is checksummed as it grows.
///
/// It can give its handle back between bursts, so that a thousand may be under way at once.
pub(crate) struct HashingWriter {
    path: PathBuf,
    file: Option<BufWriter<File>>,
    hasher: Box<XxHash3_128>,
    length: u64,
}

impl HashingWriter {
    pub(crate) fn create(path: PathBuf) -> io::Result<Self> {
        File::create(&path)?;
        Ok(Self { path, file: None, hasher: Box::default(), length: 0 })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    fn file(&mut self) -> io::Result<&mut BufWriter<File>> {
        let file = match self.file.take() {
            Some(file) => file,
            None => BufWriter::with_capacity(
                BUFFER_BYTES,
                OpenOptions::new().append(true).open(&self.path)?,
            ),
        };
        Ok(self.file.insert(file))
    }

    /// Tells the file system that at least this much more will be written.
    pub(crate) fn expect(&mut self, bytes: usize) -> io::Result<()> {
        let from = self.length;
        reserve(self.file()?.get_ref(), from, bytes as u64);
        Ok(())
    }

    /// Closes the file until the next write, and lets the disk start on what is new.
    pub(crate) fn rest(&mut self) -> io::Result<()> {
        let Some(mut file) = self.file.take() else { return Ok(()) };
        file.flush()?;
        start_storing(file.get_ref());
        Ok(())
    }

    /// Returns once the content is on the disk.
    pub(crate) fn finish(&mut self) -> io::Result<Checksum> {
        self.file()?.flush()?;
        self.file()?.get_ref().sync_all()?;
        self.file = None;
        Ok(Checksum(self.hasher.finish_128()))
    }
}

/// Otherwise the disk idles until the final sync, and then the processors do. Linux starts to write
/// what is new, and frees the pages that are stored, so the next writes use the same memory again.
#[cfg(target_os = "linux")]
fn start_storing(file: &File) {
    let _only_a_hint = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
}

/// Otherwise ext4 does its accounts block by block, which is a third of the cost of writing.
#[cfg(target_os = "linux")]
fn reserve(file: &File, from: u64, bytes: u64) {
    let _only_a_hint =
        rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, from, bytes);
}

#[cfg(not(target_os = "linux"))]
fn reserve(_: &File, _: u64, _: u64) {}

#[cfg(not(target_os = "linux"))]
fn start_storing(_: &File) {}

impl Write for HashingWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Hashing first brings the bytes into the cache for the system's copy.
        self.hasher.write(bytes);
        self.file()?.write_all(bytes)?;
        self.length += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.as_mut().map_or(Ok(()), Write::flush)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_hashes_to_the_published_value() {
        assert_eq!(Checksum::of(b"").to_string(), "99aa06d3014798d86001c324468d497f");
    }

    #[test]
    fn a_spool_goes_on_where_it_rested() {
        let folder = tempfile::tempdir().unwrap();
        let mut spool = HashingWriter::create(folder.path().join("file")).unwrap();
        spool.write_all(b"one ").unwrap();
        spool.rest().unwrap();
        spool.write_all(b"two").unwrap();
        assert_eq!(spool.finish().unwrap(), Checksum::of(b"one two"));
        assert_eq!(Checksum::of_file(spool.path()).unwrap(), Checksum::of(b"one two"));
    }
}
