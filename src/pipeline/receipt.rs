//! The proof that a task is done, and all that finishing needs to know of it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use rayon::ThreadPool;
use serde::{Deserialize, Serialize};

use super::clip_files::FileRecord;
use super::plan::Task;
use super::scales::Scales;
use super::sink::ClipFile;
use super::sink::staged::StagedClip;
use super::split::Take;
use super::workspace::{Workspace, read_json};
use crate::base::{Checksum, Error, Result, for_each_in_order};
use crate::dataset::{ClipRow, GaitRows, Rejected, SkeletonEntry, Split, Stats, Times};
use crate::motion::Clip;
use crate::report::run::Figures;
use crate::rig::{Evidence, ProfilesUsed};
use crate::source::marks::Mark;
use crate::source::{Dependencies, FileFingerprint};

/// Records that a thread parses at a time, and such batches that may be under way.
const BATCH_RECORDS: usize = 256;
const BATCHES: usize = 4;

#[derive(Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub(crate) task: Checksum,
    pub(crate) dependencies: Dependencies,
    /// `None` unless the task is part of a dataset.
    pub(crate) tables: Option<Tables>,
    pub(crate) shards: Vec<ShardRecord>,
    pub(crate) files: Vec<FileRecord>,
    pub(crate) findings: Findings,
    /// The only part that differs between two attempts at a task.
    pub(crate) times: Times,
}

/// A task's files that the dataset's tables are made from.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tables {
    /// A [`ClipRecord`] on each line.
    pub(crate) records: FileFingerprint,
    /// The samples of each take's signature, one take after another.
    pub(crate) signatures: FileFingerprint,
}

impl Tables {
    /// Where the records and the signatures are.
    pub(crate) fn paths(&self, workspace: &Workspace) -> [PathBuf; 2] {
        [self.records, self.signatures].map(|file| workspace.task_file(file.checksum))
    }
}

/// What a task found in its inputs.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Findings {
    pub(crate) skeletons: BTreeMap<String, SkeletonEntry>,
    pub(crate) takes: Vec<Take>,
    /// Empty if the run surveyed its inputs first.
    pub(super) evidence: Evidence,
    pub(super) profiles: ProfilesUsed,
    pub(crate) rejected: Vec<Rejected>,
    pub(super) unused_marks: Vec<Mark>,
    /// By extension: how many clips the format refused, and the first of them with its cause.
    pub(crate) unwritten: BTreeMap<String, (u64, String)>,
    /// The clips for a folder.
    pub(super) staged: Vec<StagedClip>,
    /// The clips for one file, which never leave this process.
    #[serde(skip)]
    pub(super) clips: Vec<(ClipFile, Clip)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ShardRecord {
    /// In the dataset.
    pub(crate) path: String,
    pub(crate) fingerprint: FileFingerprint,
    pub(crate) skeleton: String,
    pub(crate) split: Split,
    pub(crate) frames: u64,
    pub(crate) stats: Stats,
    pub(super) scales: Scales,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ClipRecord {
    /// Without `shard`, which is named only once it is whole.
    pub(crate) row: ClipRow,
    pub(crate) gait: GaitRows,
    pub(crate) figures: Figures,
}

impl Receipt {
    /// The task's receipt, if all that it read and all that it wrote are still as they were.
    pub(crate) fn if_fresh(task: &Task, workspace: &Workspace, may_write: bool) -> Option<Self> {
        let path = workspace.receipt(task.name);
        let mut receipt = read_json::<Self>(&path).filter(|receipt| receipt.task == task.key)?;
        let before = receipt.fingerprints();
        let fresh = receipt.is_intact(workspace) && receipt.dependencies.are_unchanged();
        if fresh && may_write && receipt.fingerprints() != before {
            // This only spares the next run from hashing files that were merely touched.
            drop(workspace.write_json(&path, &receipt));
        }
        fresh.then_some(receipt)
    }

    /// Whether every file that the task wrote is there, as it was written.
    pub(super) fn is_intact(&mut self, workspace: &Workspace) -> bool {
        let mut tables =
            self.tables.iter_mut().flat_map(|own| [&mut own.records, &mut own.signatures]);
        tables.all(|file| file.is_unchanged(&workspace.task_file(file.checksum)))
            && self
                .shards
                .iter_mut()
                .all(|shard| shard.fingerprint.is_unchanged(&workspace.locate(&shard.path)))
            && self.files.iter_mut().all(|file| file.find(workspace).is_some())
            && self.findings.staged.iter_mut().all(|clip| clip.is_intact(workspace))
    }

    fn fingerprints(&self) -> (Dependencies, Option<Tables>, Vec<FileFingerprint>) {
        let shards = self.shards.iter().map(|shard| shard.fingerprint);
        let files = self.files.iter().map(|file| file.fingerprint);
        (self.dependencies.clone(), self.tables, shards.chain(files).collect())
    }

    /// The checksum of everything that the task adds to the dataset.
    pub(crate) fn result(&self) -> Checksum {
        let shards: Vec<&str> = self.shards.iter().map(|shard| shard.path.as_str()).collect();
        let files: Vec<_> = self.files.iter().map(|file| file.fingerprint.checksum).collect();
        Checksum::of_value(&(
            self.task,
            self.tables.map(|own| own.records.checksum),
            shards,
            files,
            &self.findings,
        ))
    }

    /// Calls `visit` with each clip in order, now with its shard's name.
    pub(crate) fn for_each_clip(
        &self,
        workspace: &Workspace,
        pool: Option<&ThreadPool>,
        mut visit: impl FnMut(ClipRecord) -> Result<()>,
    ) -> Result<()> {
        let Some([path, _]) = self.tables.map(|tables| tables.paths(workspace)) else {
            return Ok(());
        };
        let unreadable = |cause| Error::reading(&path, &cause);
        let shards: BTreeMap<_, _> = self
            .shards
            .iter()
            .map(|shard| ((shard.skeleton.clone(), shard.split), &shard.path))
            .collect();
        let parse = |line: io::Result<String>| -> io::Result<ClipRecord> {
            let mut record: ClipRecord = serde_json::from_str(&line?)?;
            record.row.shard.clone_from(shards[&(record.row.skeleton.clone(), record.row.split)]);
            Ok(record)
        };
        let mut lines = BufReader::new(File::open(&path).map_err(unreadable)?).lines();
        let batches = std::iter::from_fn(|| {
            Some(Vec::from_iter(lines.by_ref().take(BATCH_RECORDS))).filter(|some| !some.is_empty())
        });
        let work = |lines: Vec<_>| lines.into_iter().map(parse).collect::<io::Result<Vec<_>>>();
        for_each_in_order(batches, pool, BATCHES, work, |records| {
            records.map_err(unreadable)?.into_iter().try_for_each(&mut visit)
        })
    }
}
