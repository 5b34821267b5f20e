//! Named arrays to the bytes of an npz.

use std::borrow::Borrow;
use std::io::{self, BufWriter, Cursor, Seek, Write};

use npyz::{AutoSerialize, DType, Serialize, WriteOptions, WriterBuilder};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, System, ZipWriter};

use crate::base::{Code, Error, Result};

/// Bytes. No header that is written here is longer.
const HEADER_ROOM: u64 = 1 << 12;

/// Writes as `numpy.savez` does, uncompressed, but with no date: equal arrays give equal bytes.
pub(crate) struct ArchiveWriter<W: Write + Seek = Cursor<Vec<u8>>>(ZipWriter<W>);

impl ArchiveWriter {
    pub(crate) fn new() -> Self {
        Self::to(Cursor::default())
    }

    pub(crate) fn finish(self) -> Result<Vec<u8>> {
        Ok(self.close()?.into_inner())
    }
}

impl<W: Write + Seek> ArchiveWriter<W> {
    pub(crate) fn to(sink: W) -> Self {
        Self(ZipWriter::new(sink))
    }

    /// `values` fill `shape` in row-major order, and keep their type.
    pub(crate) fn numbers<T: AutoSerialize>(
        &mut self,
        key: &str,
        shape: &[usize],
        values: &[T],
    ) -> Result<()> {
        self.add::<T>(key, shape, T::default_dtype(), values.iter()).map_err(unwritable)
    }

    /// As [`Self::numbers`], for values that are made as they are written.
    pub(crate) fn stream<T: AutoSerialize>(
        &mut self,
        key: &str,
        shape: &[usize],
        values: impl Iterator<Item = T>,
    ) -> Result<()> {
        self.add::<T>(key, shape, T::default_dtype(), values).map_err(unwritable)
    }

    /// `values` fill `shape` in row-major order. An empty shape holds one string.
    pub(crate) fn texts(&mut self, key: &str, shape: &[usize], values: &[&str]) -> Result<()> {
        let width = values.iter().map(|text| text.chars().count()).fold(1, usize::max);
        let stored = DType::Plain(format!("<U{width}").parse().map_err(unwritable)?);
        self.add::<str>(key, shape, stored, values.iter().copied()).map_err(unwritable)
    }

    /// NumPy passes over it.
    pub(crate) fn comment(&mut self, text: &str) -> Result<()> {
        self.0.set_comment(text).map_err(unwritable)
    }

    pub(crate) fn close(self) -> Result<W> {
        self.0.finish().map_err(unwritable)
    }

    fn add<T: Serialize + ?Sized>(
        &mut self,
        key: &str,
        shape: &[usize],
        stored: DType,
        mut values: impl Iterator<Item = impl Borrow<T>>,
    ) -> io::Result<()> {
        let shape: Vec<u64> = shape.iter().map(|&size| size as u64).collect();
        let bytes = shape.iter().product::<u64>() * stored.num_bytes().unwrap_or_default() as u64;
        let options = SimpleFileOptions::DEFAULT
            .compression_method(CompressionMethod::Stored)
            .system(System::Unix)
            .large_file(bytes + HEADER_ROOM >= zip::ZIP64_BYTES_THR);
        self.0.start_file(format!("{key}.npy"), options)?;

        let mut entry = BufWriter::new(&mut self.0);
        let options = WriteOptions::<T>::new().dtype(stored).shape(&shape);
        let mut npy = options.writer(&mut entry).begin_nd()?;
        values.try_for_each(|value| npy.push(value.borrow()))?;
        npy.finish()?;
        entry.flush()
    }
}

/// One array as the bytes of an npy.
pub(crate) fn npy<T: AutoSerialize>(shape: &[usize], values: &[T]) -> Result<Vec<u8>> {
    let (shape, mut bytes) = (Vec::from_iter(shape.iter().map(|&size| size as u64)), Vec::new());
    let mut npy = WriteOptions::<T>::new()
        .default_dtype()
        .shape(&shape)
        .writer(&mut bytes)
        .begin_nd()
        .map_err(unwritable)?;
    values
        .iter()
        .try_for_each(|value| npy.push(value))
        .and_then(|()| npy.finish())
        .map_err(unwritable)?;
    Ok(bytes)
}

fn unwritable(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::IoWrite, format!("cannot make the npz: {cause}"))
}
