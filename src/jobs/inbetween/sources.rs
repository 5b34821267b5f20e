//! Files and datasets whose clips can be gone through more than once, a few at a time.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::base::{Code, Error, Result};
use crate::dataset::{ClipRow, Dataset, Shard, Split, is_dataset};
use crate::eval::inbetween::Proceed;
use crate::motion::{Clip, Limits, Overrides};
use crate::source::{Input, OpenOptions, Spec};

/// What a thread reads between two chances to stop, and before its clips are let go.
const BATCH_BYTES: u64 = 8 << 20;
/// About what a frame takes, for a body without fingers.
const FRAME_BYTES: u64 = 1 << 10;

pub(super) struct Sources<'a> {
    files: Vec<Input>,
    overrides: &'a Overrides,
    pub(super) datasets: Vec<Stored>,
}

pub(super) struct Stored {
    pub(super) dataset: Dataset,
    /// In order of id.
    rows: Vec<ClipRow>,
    /// A damaged one costs only its own clips.
    shards: BTreeMap<String, Result<Shard>>,
}

impl<'a> Sources<'a> {
    pub(super) fn find(
        paths: &[PathBuf],
        overrides: &'a Overrides,
        proceed: Proceed,
    ) -> Result<Self> {
        let (datasets, files): (Vec<_>, Vec<_>) = paths.iter().partition(|path| is_dataset(path));
        for path in &files {
            path.metadata().map_err(|cause| Error::reading(path, &cause))?;
        }
        if let Some(path) = datasets.first().filter(|_| *overrides != Overrides::default()) {
            let message =
                "a dataset's files are read already; put options such as --unit in its recipe";
            return Err(Error::new(Code::InbetweenAlreadyRead, message).in_file(path.display()));
        }
        let spelled = Vec::from_iter(files.iter().map(|path| path.display().to_string()));
        let files =
            crate::source::Source::open(&Spec::paths(spelled), &OpenOptions::default())?.inputs;
        let datasets = datasets.into_iter().map(|path| Stored::open(path, proceed));
        Ok(Self { files, overrides, datasets: datasets.collect::<Result<_>>()? })
    }

    pub(super) fn have_test_split(&self) -> bool {
        self.datasets.iter().flat_map(|stored| &stored.rows).any(|row| row.split == Split::Test)
    }

    /// Hands `take` what `prepare` makes of each clip, or the refusal of its file, in order.
    pub(super) fn read<T: Send>(
        &self,
        proceed: Proceed,
        prepare: impl Fn(Clip, Split) -> T + Sync,
        mut take: impl FnMut(Vec<Result<T>>),
    ) -> Result<()> {
        let overrides = self.overrides;
        let load = |input: &Input| match input.load(overrides, &Limits::default()) {
            Ok(clips) => clips.into_iter().map(|clip| Ok(prepare(clip, Split::Train))).collect(),
            Err(error) => vec![Err(error)],
        };
        for inputs in batches(&self.files, |input| input.bytes) {
            proceed()?;
            take(inputs.par_iter().flat_map_iter(load).collect());
        }
        for stored in &self.datasets {
            let load = |row: &ClipRow| stored.clip(row).map(|clip| prepare(clip, row.split));
            for rows in batches(&stored.rows, |row| row.frames.saturating_mul(FRAME_BYTES)) {
                proceed()?;
                take(rows.par_iter().map(load).collect());
            }
        }
        Ok(())
    }
}

impl Stored {
    fn open(path: &Path, proceed: Proceed) -> Result<Self> {
        let (dataset, mut rows, mut shards) = (Dataset::open(path)?, Vec::new(), BTreeMap::new());
        dataset.for_each_clip(|row| rows.push(row))?;
        rows.sort_by(|a, b| a.clip_id.cmp(&b.clip_id));
        for row in &rows {
            if !shards.contains_key(&row.shard) {
                proceed()?;
                shards.insert(row.shard.clone(), dataset.checked_shard(&row.shard));
            }
        }
        Ok(Self { dataset, rows, shards })
    }

    fn clip(&self, row: &ClipRow) -> Result<Clip> {
        self.dataset.clip_in(self.shards[&row.shard].as_ref().map_err(Clone::clone)?, row)
    }
}

/// Each has work for every thread.
fn batches<T>(items: &[T], size: impl Fn(&T) -> u64) -> impl Iterator<Item = &[T]> {
    let (whole, mut bytes) = (BATCH_BYTES * rayon::current_num_threads() as u64, 0);
    items.split_inclusive(move |item| {
        bytes = bytes % whole + size(item).min(BATCH_BYTES);
        bytes >= whole
    })
}
