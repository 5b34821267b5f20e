//! Building one task: its shards or files and, last, its receipt.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::Write;
use std::path::Path;

use rayon::ThreadPool;

use super::clip_files::FileSink;
use super::plan::Task;
use super::process::{Finished, Processed, ProcessedClip, process_input};
use super::receipt::{Findings, Receipt, ShardRecord, Tables};
use super::scales::{Scale, Scales};
use super::sink::staged::StagedClip;
use super::split::Placements;
use super::workspace::Workspace;
use super::{Output, Recipe, Sink};
use crate::base::{Checksum, Error, HashingWriter, Monitor, Result, for_each_in_order};
use crate::dataset::{Compression, ShardWriter, Split, Stats, Times, shard_path};
use crate::output::rename;
use crate::rig::{Profiler, Profiles};
use crate::source::{Dependencies, FileFingerprint, Input, batches};

/// Bytes buffered over all of a task's shards, at which each ends its row group.
const WAITING_BYTES: usize = 32 << 20;

/// Indices into [`TaskWriter::tables`].
const RECORDS: usize = 0;
const SIGNATURES: usize = 1;

/// What every task of a run shares.
pub(crate) struct Builder<'a> {
    pub(crate) recipe: &'a Recipe,
    pub(crate) workspace: &'a Workspace,
    pub(crate) monitor: &'a dyn Monitor,
    pub(crate) profiles: &'a Profiles,
    pub(crate) pool: Option<&'a ThreadPool>,
    /// Batches of inputs that one task may have under way.
    pub(crate) window: usize,
}

impl Builder<'_> {
    pub(crate) fn build(&self, task: &Task, placements: &Placements) -> Result<Receipt> {
        let mut task_writer = TaskWriter::new(self.workspace, &self.recipe.output)?;
        let profiler = match self.recipe.surveys_first() {
            true => Profiler::new(self.profiles).calibrating(self.recipe.calibrates()),
            false => Profiler::gathering(self.profiles),
        };
        let work = |batch: &[Input]| -> Result<Vec<(u64, Processed)>> {
            let processed = |input: &Input| {
                self.monitor.proceed()?;
                Ok((input.bytes, process_input(input, self.recipe, &profiler, placements)))
            };
            batch.iter().map(processed).collect()
        };
        for_each_in_order(batches(task.inputs), self.pool, self.window, work, |batch| {
            batch?.into_iter().try_for_each(|(bytes, processed)| {
                self.monitor.advance(bytes);
                task_writer.take(processed)
            })
        })?;
        let receipt = task_writer.finish(task.key)?;
        let path = self.workspace.receipt(task.name);
        match self.recipe.output.sink {
            Sink::Dataset => self.workspace.write_json_synced(&path, &receipt)?,
            // Losing the receipt of one input costs less than waiting for the disk each time.
            Sink::Folder => self.workspace.write_json(&path, &receipt)?,
            Sink::File { .. } => {}
        }
        Ok(receipt)
    }
}

/// Takes a task's results in order.
struct TaskWriter<'a> {
    workspace: &'a Workspace,
    compression: Compression,
    shards: BTreeMap<(String, Split), OpenShard>,
    /// A dataset's clip records and signatures.
    tables: Option<[HashingWriter; 2]>,
    /// Inputs whose results have been written.
    inputs: usize,
    files: FileSink,
    dependencies: Dependencies,
    findings: Findings,
    times: Times,
}

struct OpenShard {
    writer: ShardWriter,
    frames: u64,
    stats: Stats,
    scales: Scales,
}

impl<'a> TaskWriter<'a> {
    fn new(workspace: &'a Workspace, output: &Output) -> Result<Self> {
        let create = || {
            let path = workspace.scratch();
            HashingWriter::create(path.clone()).map_err(|cause| Error::writing(&path, &cause))
        };
        Ok(Self {
            workspace,
            compression: output.compression,
            shards: BTreeMap::new(),
            tables: if output.sink == Sink::Dataset { Some([create()?, create()?]) } else { None },
            inputs: 0,
            files: FileSink::default(),
            dependencies: Dependencies::default(),
            findings: Findings::default(),
            times: Times::default(),
        })
    }

    fn take(&mut self, processed: Processed) -> Result<()> {
        self.dependencies.merge(processed.dependencies);
        self.times.merge(&processed.times);
        self.findings.evidence.merge(&processed.evidence);
        self.findings.profiles.merge(processed.profiles);
        for (mut take, signature) in processed.takes {
            take.input = self.inputs;
            self.findings.takes.push(take);
            self.append(SIGNATURES, bytemuck::cast_slice(&signature.samples))?;
        }
        self.inputs += 1;
        self.findings.unused_marks.extend(processed.unused_marks);
        self.findings.rejected.extend(processed.rejected);
        for clip in processed.clips {
            match clip {
                Finished::Pages(clip) => self.take_clip(*clip)?,
                Finished::File(file, written) => {
                    self.findings.staged.push(StagedClip::new(file, written, self.workspace)?);
                }
                Finished::Clip(file, clip) => self.findings.clips.push((file, *clip)),
            }
        }
        if self.shards.values().map(|shard| shard.writer.buffered_bytes()).sum::<usize>()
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
                    scales: Scales::default(),
                })
            }
        };
        if row.split == Split::Train {
            shard.stats.merge(&frames.stats);
        }
        shard.scales.add(Scale::of(row));
        shard.frames += row.frames;
        row.row = shard.writer.push(frames)?;
        let mut line = serde_json::to_vec(&record).expect("plain data has a JSON form");
        line.push(b'\n');
        self.append(RECORDS, &line)
    }

    fn append(&mut self, table: usize, bytes: &[u8]) -> Result<()> {
        let Some(file) = self.tables.as_mut().map(|tables| &mut tables[table]) else {
            return Ok(());
        };
        file.write_all(bytes).map_err(|cause| Error::writing(file.path(), &cause))
    }

    fn finish(mut self, task: Checksum) -> Result<Receipt> {
        let mut shards = Vec::new();
        for ((skeleton, split), OpenShard { writer, frames, stats, scales }) in self.shards {
            let (scratch, checksum) = writer.finish()?;
            let path = shard_path(&skeleton, split, checksum);
            let fingerprint = keep(&scratch, &self.workspace.staged_by_name(&path), checksum)?;
            shards.push(ShardRecord { path, fingerprint, skeleton, split, frames, stats, scales });
        }
        let close = |[records, signatures]: [HashingWriter; 2]| {
            Ok(Tables {
                records: close(records, self.workspace)?,
                signatures: close(signatures, self.workspace)?,
            })
        };
        let tables = self.tables.map(close).transpose()?;
        self.times.note_memory();
        let Self { dependencies, findings, times, files, .. } = self;
        let files = files.records;
        Ok(Receipt { task, dependencies, tables, shards, files, findings, times })
    }
}

/// Ends a file and moves it to the place that its content gives it.
fn close(mut file: HashingWriter, workspace: &Workspace) -> Result<FileFingerprint> {
    let checksum = file.finish().map_err(|cause| Error::writing(file.path(), &cause))?;
    keep(file.path(), &workspace.task_file(checksum), checksum)
}

fn keep(scratch: &Path, path: &Path, checksum: Checksum) -> Result<FileFingerprint> {
    rename(scratch, path)?;
    FileFingerprint::of(path, checksum).map_err(|cause| Error::reading(path, &cause))
}
