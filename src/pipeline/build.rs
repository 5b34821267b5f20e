//! Building one task: its shards, its clip records and, last, its receipt.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::ThreadPool;

use super::Recipe;
use super::clip_files::FileSink;
use super::plan::Task;
use super::process::{Processed, ProcessedClip, process_input};
use super::receipt::{Findings, Receipt, ShardRecord, Space, count_space, signatures_path};
use super::split::Placements;
use super::workspace::Workspace;
use crate::base::{Checksum, Error, HashingWriter, Monitor, Result, for_each_in_order};
use crate::dataset::{Compression, ShardWriter, Split, Stats, Times, shard_path};
use crate::output::rename;
use crate::source::{Dependencies, FileFingerprint, Input};

/// Small inputs go to a thread together, since handing over costs as much as a short clip.
const BATCH_BYTES: u64 = 512 << 10;

/// Once this much waits in all of a task's shards together, each ends its row group.
const WAITING_BYTES: usize = 32 << 20;

/// What every task of a run shares.
pub(crate) struct Builder<'a> {
    pub(crate) recipe: &'a Recipe,
    pub(crate) workspace: &'a Workspace,
    pub(crate) monitor: &'a dyn Monitor,
    pub(crate) pool: Option<&'a ThreadPool>,
    /// Batches of inputs that one task may have under way.
    pub(crate) window: usize,
}

impl Builder<'_> {
    pub(crate) fn build(&self, task: &Task, placements: &Placements) -> Result<Receipt> {
        let mut sink = Sink::new(self.workspace, self.recipe.output.compression)?;
        let work = |batch: &[Input]| -> Result<Vec<(u64, Processed)>> {
            let processed = |input: &Input| {
                self.monitor.proceed()?;
                Ok((input.bytes, process_input(input, self.recipe, placements)))
            };
            batch.iter().map(processed).collect()
        };
        for_each_in_order(batches(task.inputs), self.pool, self.window, work, |batch| {
            batch?.into_iter().try_for_each(|(bytes, processed)| {
                self.monitor.advance(bytes);
                sink.take(processed)
            })
        })?;
        let receipt = sink.finish(task.key)?;
        self.workspace.write_json_synced(&self.workspace.receipt(task.key), &receipt)?;
        Ok(receipt)
    }
}

fn batches(inputs: &[Input]) -> Vec<&[Input]> {
    let mut bytes: u64 = 0;
    let ends_batch = |input: &Input| {
        bytes = bytes.saturating_add(input.bytes);
        let full = bytes >= BATCH_BYTES;
        if full {
            bytes = 0;
        }
        full
    };
    inputs.split_inclusive(ends_batch).collect()
}

/// Takes a task's results in order.
struct Sink<'a> {
    workspace: &'a Workspace,
    compression: Compression,
    shards: BTreeMap<(String, Split), OpenShard>,
    records: HashingWriter,
    signatures: HashingWriter,
    /// How many have been taken.
    inputs: usize,
    files: FileSink,
    reads: Dependencies,
    findings: Findings,
    times: Times,
}

struct OpenShard {
    writer: ShardWriter,
    frames: u64,
    stats: Stats,
    spaces: Vec<(Space, u64)>,
}

impl<'a> Sink<'a> {
    fn new(workspace: &'a Workspace, compression: Compression) -> Result<Self> {
        let spool = || {
            let path = workspace.scratch();
            HashingWriter::create(path.clone()).map_err(|cause| Error::writing(&path, &cause))
        };
        Ok(Self {
            workspace,
            compression,
            shards: BTreeMap::new(),
            records: spool()?,
            signatures: spool()?,
            inputs: 0,
            files: FileSink::default(),
            reads: Dependencies::default(),
            findings: Findings::default(),
            times: Times::default(),
        })
    }

    fn take(&mut self, processed: Processed) -> Result<()> {
        self.reads.merge(processed.reads);
        self.times.merge(&processed.times);
        for (mut take, signature) in processed.takes {
            take.input = self.inputs;
            self.findings.takes.push(take);
            let written = self.signatures.write_all(bytemuck::cast_slice(&signature.samples));
            written.map_err(|cause| Error::writing(self.signatures.path(), &cause))?;
        }
        self.inputs += 1;
        self.findings.rejected.extend(processed.rejected);
        processed.clips.into_iter().try_for_each(|clip| self.take_clip(clip))?;
        if self.shards.values().map(|shard| shard.writer.waiting_bytes()).sum::<usize>()
            > WAITING_BYTES
        {
            self.shards.values_mut().try_for_each(|shard| shard.writer.flush())?;
        }
        Ok(())
    }

    fn take_clip(&mut self, clip: ProcessedClip) -> Result<()> {
        let ProcessedClip { mut record, skeleton, frames, files } = clip;
        for (names, bytes) in files.files {
            self.files.push(names, &bytes, self.workspace)?;
        }
        for (extension, cause) in files.refusals {
            self.findings.unwritten.entry(extension.to_owned()).or_insert((0, cause)).0 += 1;
        }
        let row = &mut record.row;
        let shard = match self.shards.entry((row.skeleton.clone(), row.split)) {
            Entry::Occupied(shard) => shard.into_mut(),
            Entry::Vacant(slot) => {
                let writer = ShardWriter::create(
                    self.workspace.scratch(),
                    &skeleton.columns,
                    self.compression,
                )?;
                self.findings.skeletons.insert(row.skeleton.clone(), skeleton);
                slot.insert(OpenShard {
                    writer,
                    frames: 0,
                    stats: Stats::default(),
                    spaces: Vec::new(),
                })
            }
        };
        if row.split == Split::Train {
            shard.stats.merge(&frames.stats);
        }
        count_space(&mut shard.spaces, (row.metres_per_unit, row.up), 1);
        shard.frames += row.frames;
        row.row = shard.writer.push(frames)?;
        let mut line = serde_json::to_vec(&record).expect("plain data has a JSON form");
        line.push(b'\n');
        self.records.write_all(&line).map_err(|cause| Error::writing(self.records.path(), &cause))
    }

    fn finish(mut self, task: Checksum) -> Result<Receipt> {
        let mut shards = Vec::new();
        for ((skeleton, split), OpenShard { writer, frames, stats, spaces }) in self.shards {
            let (scratch, checksum) = writer.finish()?;
            let path = shard_path(&skeleton, split, checksum);
            let stamp = keep(&scratch, &self.workspace.pending(&path), checksum)?;
            shards.push(ShardRecord { path, stamp, skeleton, split, frames, stats, spaces });
        }
        let workspace = self.workspace;
        let records = close(&mut self.records, |content| workspace.records(content))?;
        let signatures =
            close(&mut self.signatures, |content| signatures_path(workspace, content))?;
        self.times.note_memory();
        let Self { reads, findings, times, files, .. } = self;
        let files = files.records;
        Ok(Receipt { task, reads, records, signatures, shards, files, findings, times })
    }
}

/// Ends a file and moves it to the `place` that its content gives it.
fn close(
    spool: &mut HashingWriter,
    place: impl Fn(Checksum) -> PathBuf,
) -> Result<FileFingerprint> {
    let checksum = spool.finish().map_err(|cause| Error::writing(spool.path(), &cause))?;
    keep(spool.path(), &place(checksum), checksum)
}

fn keep(scratch: &Path, path: &Path, checksum: Checksum) -> Result<FileFingerprint> {
    rename(scratch, path)?;
    FileFingerprint::of(path, checksum).map_err(|cause| Error::reading(path, &cause))
}
