//! Named arrays to the bytes of an npz.

use std::io::{self, Cursor, Write};

use npyz::{AutoSerialize, DType, Serialize, WriteOptions, WriterBuilder};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, System, ZipWriter};

use crate::motion::{Error, Result};

/// Writes as `numpy.savez` does, uncompressed, but with no date: equal arrays give equal bytes.
pub(crate) struct ArchiveWriter(ZipWriter<Cursor<Vec<u8>>>);

impl ArchiveWriter {
    pub(crate) fn new() -> Self {
        Self(ZipWriter::new(Cursor::default()))
    }

    /// `values` fill `shape` in row-major order, and keep their type.
    pub(crate) fn numbers<T: AutoSerialize>(
        &mut self,
        key: &str,
        shape: &[usize],
        values: &[T],
    ) -> Result<()> {
        self.add(key, shape, T::default_dtype(), values.iter()).map_err(unwritable)
    }

    /// `values` fill `shape` in row-major order. An empty shape holds one string.
    pub(crate) fn texts(&mut self, key: &str, shape: &[usize], values: &[&str]) -> Result<()> {
        let width = values.iter().map(|text| text.chars().count()).fold(1, usize::max);
        let stored = DType::Plain(format!("<U{width}").parse().map_err(unwritable)?);
        self.add(key, shape, stored, values.iter().copied()).map_err(unwritable)
    }

    pub(crate) fn finish(self) -> Result<Vec<u8>> {
        Ok(self.0.finish().map_err(unwritable)?.into_inner())
    }

    fn add<'v, T: Serialize + ?Sized + 'v>(
        &mut self,
        key: &str,
        shape: &[usize],
        stored: DType,
        mut values: impl Iterator<Item = &'v T>,
    ) -> io::Result<()> {
        let shape: Vec<u64> = shape.iter().map(|&size| size as u64).collect();
        let mut bytes = Vec::new();
        let options = WriteOptions::<T>::new().dtype(stored).shape(&shape);
        let mut npy = options.writer(&mut bytes).begin_nd()?;
        values.try_for_each(|value| npy.push(value))?;
        npy.finish()?;

        let options = SimpleFileOptions::DEFAULT
            .compression_method(CompressionMethod::Stored)
            .system(System::Unix)
            .large_file(bytes.len() as u64 >= zip::ZIP64_BYTES_THR);
        self.0.start_file(format!("{key}.npy"), options)?;
        self.0.write_all(&bytes)
    }
}

fn unwritable(cause: impl std::fmt::Display) -> Error {
    Error::new("io.write", format!("cannot make the npz: {cause}"))
}
