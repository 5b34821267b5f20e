//! Writing a shard. Any thread encodes a clip; one writer joins the clips in order.

use std::path::PathBuf;

use parquet::data_type::{ByteArray, ByteArrayType, Int32Type};
use parquet::errors::ParquetError;

use super::columns;
use super::file::ParquetFile;
use super::pages::{self, Compression, ListPages};
use super::{Stats, unwritable};
use crate::base::{Checksum, Code, Error, HashingWriter, Result};
use crate::motion::{Channel, Clip};

/// A row group is written once this much is waiting; it bounds the memory of writer and readers.
const ROW_GROUP_BYTES: usize = 8 << 20;

/// Joint-frames that are encoded at a time, so that their values stay in cache.
const BLOCK_JOINT_FRAMES: usize = 32 << 10;

/// Rows of `clip_id` that are written at a time.
const ID_RUN: usize = 128;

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
    pages: Vec<ListPages>,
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
                if let Some(moments) = column.width().and_then(|width| values.moments(width)) {
                    encoded.stats.add(&column.name, &moments)?;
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
    file: ParquetFile<HashingWriter>,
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
            let sink = HashingWriter::create(path.clone())?;
            ParquetFile::start(sink, &columns::schema(columns), compression)
        };
        let file = start().map_err(|cause| unwritable(&path, cause))?;
        Ok(Self { file, buffered: Vec::new(), buffered_bytes: 0, rows: 0 })
    }

    /// Returns the clip's first row.
    pub(crate) fn push(&mut self, clip: EncodedClip) -> Result<u64> {
        let first = self.rows;
        for block in clip.blocks {
            self.rows += block.frames.len() as u64;
            self.buffered_bytes += block.pages.iter().map(|pages| pages.data_bytes).sum::<usize>();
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
        self.write_row_group(blocks).map_err(|cause| unwritable(self.file.sink().path(), cause))
    }

    /// Syncs the file, and returns where it is.
    pub(crate) fn finish(mut self) -> Result<(PathBuf, Checksum)> {
        self.flush()?;
        let path = self.file.sink().path().to_owned();
        self.file.write_footer().map_err(|cause| unwritable(&path, cause))?;
        let checksum = self.file.sink().finish().map_err(|cause| Error::writing(&path, &cause))?;
        Ok((path, checksum))
    }

    fn write_row_group(&mut self, blocks: Vec<Block>) -> Result<(), ParquetError> {
        if blocks.is_empty() {
            return Ok(());
        }
        let pages = blocks.iter().flat_map(|block| &block.pages);
        self.file.sink().expect(pages.map(|pages| pages.bytes.len()).sum())?;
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
        self.file.write_plain_column::<ByteArrayType>(ids)?;
        let frames = blocks
            .iter()
            .map(|block| Vec::from_iter(block.frames.clone().map(|frame| frame as i32)));
        self.file.write_plain_column::<Int32Type>(frames)?;
        for column in 0..blocks[0].pages.len() {
            self.file.write_list_column(blocks.iter().map(|block| &block.pages[column]))?;
        }
        self.file.end_row_group(blocks.iter().map(|block| block.frames.len()).sum())?;
        Ok(self.file.sink().rest()?)
    }
}
