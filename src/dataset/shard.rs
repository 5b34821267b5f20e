//! Writing a shard. Any thread encodes a clip; one writer joins the clips in order.

use std::path::PathBuf;
use std::sync::Arc;

use parquet::arrow::{ArrowSchemaConverter, add_encoded_arrow_schema_to_metadata};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int32Type};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};

use super::chunk::Chunk;
use super::columns::{self, Values};
use super::pages::{self, Compression, ListPage};
use super::{Stats, unwritable};
use crate::base::{Checksum, Code, Error, HashingWriter, Result};
use crate::motion::{Channel, Clip};

/// A row group is written once this much is waiting; it bounds the memory of writer and readers.
const ROW_GROUP_BYTES: usize = 8 << 20;

/// Joint-frames that are encoded at a time, so that their values stay in cache.
const BLOCK_JOINT_FRAMES: usize = 32 << 10;

/// Rows of `clip_id` that are written at a time.
const ID_RUN: usize = 128;

/// `clip_id` and `frame` come before the list columns.
const KEY_COLUMNS: usize = 2;

/// A clip's frames as Parquet pages.
pub(crate) struct EncodedClip {
    pub(crate) columns: Vec<Channel>,
    pub(crate) stats: Stats,
    blocks: Vec<Block>,
}

/// Consecutive frames of one clip.
struct Block {
    clip_id: ByteArray,
    frames: std::ops::Range<usize>,
    /// For each list column.
    pages: Vec<Vec<ListPage>>,
}

impl EncodedClip {
    pub(crate) fn new(clip: &Clip, compression: Compression) -> Result<Self> {
        let mut encoded = Self { columns: Vec::new(), stats: Stats::default(), blocks: Vec::new() };
        let clip_id = ByteArray::from(clip.id());
        let block_frames = BLOCK_JOINT_FRAMES.div_ceil(clip.skeleton().len());
        for start in (0..clip.frames()).step_by(block_frames) {
            let frames = start..clip.frames().min(start + block_frames);
            let mut block =
                Block { clip_id: clip_id.clone(), frames: frames.clone(), pages: Vec::new() };
            for (column, values) in columns::of(clip, &frames) {
                if let (Values::Floats(values), Some(width)) = (&values, column.width()) {
                    encoded.stats.add(&column.name, values, width)?;
                }
                let pages = pages::encode(&column, &values, frames.len(), compression).map_err(
                    |cause| Error::new(Code::IoWrite, format!("cannot compress it: {cause}")),
                )?;
                block.pages.push(pages);
                if start == 0 {
                    encoded.columns.push(column);
                }
            }
            encoded.blocks.push(block);
        }
        Ok(encoded)
    }
}

/// Writes one shard. Its bytes depend only on its clips and on the calls to `flush`.
pub(crate) struct ShardWriter {
    file: SerializedFileWriter<HashingWriter>,
    compression: Compression,
    buffered: Vec<Block>,
    buffered_bytes: usize,
    rows: u64,
}

impl ShardWriter {
    pub(crate) fn create(
        path: PathBuf,
        columns: &[Channel],
        compression: Compression,
    ) -> Result<Self> {
        let start = || {
            let schema = columns::schema(columns);
            let mut properties = WriterProperties::builder()
                .set_compression(compression.codec())
                .set_statistics_enabled(EnabledStatistics::Chunk)
                .set_column_dictionary_enabled(columns::FRAME.into(), false)
                .build();
            add_encoded_arrow_schema_to_metadata(&schema, &mut properties);
            let root = ArrowSchemaConverter::new().convert(&schema)?.root_schema_ptr();
            SerializedFileWriter::new(
                HashingWriter::create(path.clone())?,
                root,
                Arc::new(properties),
            )
        };
        let file = start().map_err(|cause| unwritable(&path, cause))?;
        Ok(Self { file, compression, buffered: Vec::new(), buffered_bytes: 0, rows: 0 })
    }

    /// Returns the clip's first row.
    pub(crate) fn push(&mut self, clip: EncodedClip) -> Result<u64> {
        let first = self.rows;
        for block in clip.blocks {
            self.rows += block.frames.len() as u64;
            self.buffered_bytes +=
                block.pages.iter().flatten().map(|page| page.data_bytes).sum::<usize>();
            self.buffered.push(block);
            if self.buffered_bytes >= ROW_GROUP_BYTES {
                self.flush()?;
            }
        }
        Ok(first)
    }

    pub(crate) fn buffered_bytes(&self) -> usize {
        self.buffered_bytes
    }

    /// Ends the row group.
    pub(crate) fn flush(&mut self) -> Result<()> {
        self.buffered_bytes = 0;
        let blocks = std::mem::take(&mut self.buffered);
        self.write_row_group(blocks).map_err(|cause| unwritable(self.file.inner().path(), cause))
    }

    /// Syncs the file, and returns where it is.
    pub(crate) fn finish(mut self) -> Result<(PathBuf, Checksum)> {
        self.flush()?;
        let path = self.file.inner().path().to_owned();
        self.file.finish().map_err(|cause| unwritable(&path, cause))?;
        let checksum =
            self.file.inner_mut().finish().map_err(|cause| Error::writing(&path, &cause))?;
        Ok((path, checksum))
    }

    fn write_row_group(&mut self, mut blocks: Vec<Block>) -> Result<(), ParquetError> {
        if blocks.is_empty() {
            return Ok(());
        }
        let lists = self.file.schema_descr().columns()[KEY_COLUMNS..].to_vec();
        let mut group = self.file.next_row_group()?;
        // Cloning an id updates a reference count, so one short run of clones is reused.
        let runs =
            blocks.iter().map(|block| vec![block.clip_id.clone(); block.frames.len().min(ID_RUN)]);
        let runs: Vec<_> = runs.collect();
        let ids = blocks.iter().zip(&runs).flat_map(|(block, run)| {
            block
                .frames
                .clone()
                .step_by(ID_RUN)
                .map(|start| &run[..ID_RUN.min(block.frames.end - start)])
        });
        write_keys::<ByteArrayType>(&mut group, ids)?;
        let frames = blocks
            .iter()
            .map(|block| Vec::from_iter(block.frames.clone().map(|frame| frame as i32)));
        write_keys::<Int32Type>(&mut group, frames)?;
        for (index, column) in lists.into_iter().enumerate() {
            let pages = blocks.iter_mut().flat_map(|block| std::mem::take(&mut block.pages[index]));
            let chunk = Chunk::new(pages.collect());
            group.append_column(&chunk, chunk.summary(column, self.compression)?)?;
        }
        group.close()?;
        self.file.flush()?;
        Ok(self.file.inner_mut().rest()?)
    }
}

fn write_keys<T: DataType>(
    group: &mut SerializedRowGroupWriter<HashingWriter>,
    batches: impl Iterator<Item = impl AsRef<[T::T]>>,
) -> Result<(), ParquetError> {
    let mut column = group.next_column()?.expect("the schema starts with the key columns");
    for batch in batches {
        column.typed::<T>().write_batch(batch.as_ref(), None, None)?;
    }
    column.close()
}
