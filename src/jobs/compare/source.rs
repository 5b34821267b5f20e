//! The clips of a file, folder or dataset, listed at once and read on demand.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::OnceLock;

use crate::base::{Code, Error, Result};
use crate::dataset::{ClipRow, Dataset, Shard, is_dataset};
use crate::eval::compare::{Gaps, Track};
use crate::formats::Context;
use crate::motion::{Limits, Overrides, take_of};
use crate::source::{Input, OpenOptions, Reading, Spec};

/// A clip's id, with the clip or the reason that it cannot be read.
pub(super) type Loaded = (String, Result<Track>);

#[derive(Default)]
pub(super) struct Source {
    /// By [`stem`], since the ids within a file are not known until it is read.
    entries: BTreeMap<String, Vec<Entry>>,
    stored: Option<Stored>,
    /// Whether it was given as the path of one motion file.
    is_one_file: bool,
}

enum Entry {
    File(Box<Input>),
    Row(Box<ClipRow>),
}

struct Stored {
    dataset: Dataset,
    /// Each is checked and opened once.
    shards: BTreeMap<String, OnceLock<Result<Shard>>>,
}

/// An id without the name of an animation within its file.
pub(super) fn stem(id: &str) -> &str {
    id.split_once('#').map_or(id, |(file, _)| file)
}

impl Entry {
    fn id(&self) -> &str {
        match self {
            Self::File(input) => &input.id,
            Self::Row(row) => &row.clip_id,
        }
    }
}

impl Source {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let mut source = Self::default();
        if is_dataset(path) {
            let (dataset, mut shards) = (Dataset::open(path)?, BTreeMap::new());
            dataset.for_each_clip(|row| {
                shards.entry(row.shard.clone()).or_default();
                let row = ClipRow { notes: Vec::new(), measures: BTreeMap::new(), ..row };
                source.add(Entry::Row(row.into()));
            })?;
            source.stored = Some(Stored { dataset, shards });
        } else {
            let inputs =
                crate::source::Source::open(&Spec::paths([path]), &OpenOptions::default())?.inputs;
            source.is_one_file =
                matches!(&inputs[..], [one] if path.is_file() && one.path().is_file());
            inputs.into_iter().for_each(|input| source.add(Entry::File(input.into())));
        }
        if source.entries.is_empty() {
            let error = Error::new(Code::InputNotFound, "there is no motion file in it");
            return Err(error.in_file(path.display()));
        }
        Ok(source)
    }

    fn add(&mut self, entry: Entry) {
        self.entries.entry(stem(entry.id()).to_owned()).or_default().push(entry);
    }

    /// Two single files are a pair whatever their names. Returns whether these are such.
    pub(super) fn take_name_of(&mut self, reference: &Self) -> bool {
        let is_pair = self.is_one_file && reference.is_one_file;
        if is_pair
            && let Some(named) = reference.entries.values().flatten().next()
            && let Some((_, mut own)) = self.entries.pop_first()
            && let Some(Entry::File(mut input)) = own.pop()
        {
            named.id().clone_into(&mut input.id);
            self.add(Entry::File(input));
        }
        is_pair
    }

    pub(super) fn is_dataset(&self) -> bool {
        self.stored.is_some()
    }

    pub(super) fn stems(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// The ids of the files and clips that nothing in `other` could pair with.
    pub(super) fn beyond(&self, other: &Self) -> Vec<String> {
        let alone = self.entries.iter().filter(|(stem, _)| !other.entries.contains_key(*stem));
        alone.flat_map(|(_, entries)| entries).map(|entry| entry.id().to_owned()).collect()
    }

    pub(super) fn label_names(&self) -> BTreeSet<&str> {
        let rows = self.entries.values().flatten().filter_map(|entry| match entry {
            Entry::Row(row) => Some(row),
            Entry::File(_) => None,
        });
        rows.flat_map(|row| row.labels.keys()).map(String::as_str).collect()
    }

    /// The recording that the clip `id` was made from.
    pub(super) fn take(&self, id: &str) -> String {
        let mut entries = self.entries.get(stem(id)).into_iter().flatten();
        let stored = entries.find_map(|entry| match entry {
            Entry::Row(row) if row.clip_id == id => Some(&*row.source_clip_id),
            _ => None,
        });
        take_of(stored.unwrap_or(id))
    }

    pub(super) fn load(&self, stem: &str, overrides: &Overrides, gaps: Gaps) -> Vec<Loaded> {
        let load = |entry: &Entry| match entry {
            Entry::File(input) => tracks(input, overrides, gaps),
            Entry::Row(row) => Vec::from_iter(
                self.stored.as_ref().map(|stored| (row.clip_id.clone(), stored.track(row))),
            ),
        };
        self.entries.get(stem).into_iter().flatten().flat_map(load).collect()
    }
}

impl Stored {
    fn track(&self, row: &ClipRow) -> Result<Track> {
        let shard = self.shards[&row.shard].get_or_init(|| self.dataset.checked_shard(&row.shard));
        self.dataset.clip_in(shard.as_ref().map_err(Clone::clone)?, row).map(Track::Clip)
    }
}

fn tracks(input: &Input, overrides: &Overrides, gaps: Gaps) -> Vec<Loaded> {
    let limits = Limits::default();
    let reading = Reading::new(input, &limits, Path::new(""));
    let context = Context { overrides, limits: &limits, side_files: &reading };
    let contents = reading.contents();
    let all =
        contents.and_then(|(format, bytes)| Track::read(&input.id, format, &bytes, &context, gaps));
    let placed = |(id, track): Loaded| (id, track.map_err(|error| error.in_file(&input.source)));
    all.unwrap_or_else(|error| vec![(input.id.clone(), Err(error))])
        .into_iter()
        .map(placed)
        .collect()
}
