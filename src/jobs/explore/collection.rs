//! The clips to explore: a dataset or some files, listed at once and read on demand.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::thread;

use super::listing::{Entry, Listing, State};
use crate::base::{Code, Error, Monitor, Result, guarded};
use crate::dataset::{ClipIndex, ClipRow, Dataset, Outline, Rejected};
use crate::jobs::view::{with_contacts, with_defaults};
use crate::motion::{Clip, Limits, Overrides};
use crate::pipeline::replay::Replay;
use crate::quality::PREFIX;
use crate::scene::Scenery;
use crate::source::{Input, OpenOptions, Source, Spec};

/// Rows of `clips.parquet` that are held at a time while a dataset is measured.
const BATCH_ROWS: usize = 512;

pub(super) enum Origin {
    Dataset {
        index: Box<ClipIndex>,
        replay: Box<Replay>,
        rejected: Vec<Rejected>,
        scenery: Scenery,
    },
    Files {
        source: Source,
        overrides: Box<Overrides>,
        jobs: Option<NonZeroUsize>,
    },
}

/// Files, and a dataset without quality measures, are measured in the background until `stop`.
pub(super) struct Collection {
    pub(super) origin: Origin,
    listing: RwLock<Listing>,
    /// How many files or clips there are to measure, and how many of them are done.
    pub(super) total: usize,
    done: AtomicUsize,
    is_stopped: AtomicBool,
}

impl Monitor for Collection {
    fn proceed(&self) -> Result<()> {
        if self.is_stopped.load(Ordering::Relaxed) {
            return Err(Error::new(Code::RunStopped, "the explorer has moved on"));
        }
        Ok(())
    }
}

impl Collection {
    pub(super) fn of_dataset(root: &Path) -> Result<Arc<Self>> {
        Dataset::read(root, |dataset| {
            let (mut listing, mut rejected) = (Listing::default(), Vec::new());
            let index = ClipIndex::open(dataset, |clip| listing.add(&clip, listing.entries.len()))?;
            // The first release stored no ratios, which the ranking needs.
            let is_measured = listing.measures.contains_key(&format!("{PREFIX}pop_ratio"));
            let total = if is_measured { 0 } else { listing.entries.len() };
            index.dataset.for_each_rejected(|one| {
                listing.add_rejected(&one, rejected.len());
                rejected.push(one);
            })?;
            let scenery = index.dataset.scenery()?;
            let replay = Box::new(Replay::new(index.dataset.clone()));
            let origin = Origin::Dataset { index: Box::new(index), replay, rejected, scenery };
            Ok(Self::start(origin, listing, total))
        })
    }

    pub(super) fn of_files(
        paths: &[PathBuf],
        overrides: Overrides,
        jobs: Option<NonZeroUsize>,
        monitor: &dyn Monitor,
    ) -> Result<Arc<Self>> {
        let has_robot = &|_: &str| overrides.robot.is_some();
        let options = OpenOptions { jobs, monitor, has_robot, ..OpenOptions::default() };
        let source = Source::open(&Spec::paths(paths), &options)?;
        source.check_found()?;
        let total = source.inputs.len();
        let origin = Origin::Files { source, overrides: Box::new(overrides), jobs };
        Ok(Self::start(origin, Listing::default(), total))
    }

    fn start(origin: Origin, listing: Listing, total: usize) -> Arc<Self> {
        let (listing, done, is_stopped) = (listing.into(), 0.into(), false.into());
        let collection = Arc::new(Self { origin, listing, total, done, is_stopped });
        let own = Arc::clone(&collection);
        thread::spawn(move || {
            // Whatever cannot be measured sorts last, and tells its error when it is opened.
            _ = own.measure();
            own.done.store(total, Ordering::SeqCst);
        });
        collection
    }

    pub(super) fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    pub(super) fn done(&self) -> usize {
        self.done.load(Ordering::SeqCst)
    }

    pub(super) fn listing(&self) -> RwLockReadGuard<'_, Listing> {
        self.listing.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn listing_mut(&self) -> RwLockWriteGuard<'_, Listing> {
        self.listing.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// A clip's index in the listing, and its entry.
    pub(super) fn find(&self, id: &str) -> Result<(usize, Entry)> {
        let listing = self.listing();
        let missing = || Error::new(Code::ViewNoClips, format!("no clip is called {id}"));
        listing.find(id).map(|at| (at, listing.entries[at].clone())).ok_or_else(missing)
    }

    pub(super) fn scenery(&self) -> Option<&Scenery> {
        if let Origin::Dataset { scenery, .. } = &self.origin { Some(scenery) } else { None }
    }

    /// A clip in full, and its row. One that was set aside is made again from its source.
    pub(super) fn load(&self, entry: &Entry) -> Result<(Clip, ClipRow)> {
        let (clip, source) = match &self.origin {
            Origin::Dataset { index, .. } if entry.state == State::Kept => {
                let row = index.rows(entry.place, 1)?.swap_remove(0);
                return Ok((index.clip(&row)?, row));
            }
            Origin::Dataset { replay, rejected, .. } => {
                let line = &rejected[entry.place];
                (replay.set_aside(line)?, &line.source)
            }
            Origin::Files { source, overrides, .. } => {
                let gone = || Error::new(Code::ViewNoClips, "the file no longer holds this clip");
                let input = &source.inputs[entry.place];
                let mut clips = input.load(overrides, &Limits::default())?.into_iter();
                (clips.find(|clip| *clip.id == *entry.id).ok_or_else(gone)?, &input.source)
            }
        };
        let (source, source_clip_id) = (source.clone(), entry.source_id.to_string());
        let row = ClipRow { source, source_clip_id, ..ClipRow::of(&clip) };
        Ok((clip, row))
    }

    /// A row that says where the clip lies in its source, if that can be found.
    pub(super) fn timed_row(&self, entry: &Entry) -> ClipRow {
        let loaded = (entry.state != State::Kept).then(|| self.load(entry).ok()).flatten();
        loaded.map_or_else(|| entry.row(), |(_, row)| row)
    }

    fn measure(&self) -> Result<()> {
        match &self.origin {
            Origin::Dataset { index, scenery, .. } => self.measure_dataset(index, scenery),
            Origin::Files { source, overrides, jobs } => {
                let read = |input: &Input| {
                    let clips = input.load(overrides, &Limits::default())?;
                    Ok(Vec::from_iter(clips.into_iter().map(|clip| {
                        let row = ClipRow::of(&clip);
                        ClipRow { measures: measured(clip).unwrap_or_default(), ..row }
                    })))
                };
                source.for_each_in_order(*jobs, self, read, |input, rows: Result<_>| {
                    let (mut listing, place) = (self.listing_mut(), self.done());
                    match rows {
                        Ok(rows) => {
                            rows.iter().for_each(|row| listing.add(&Outline::of(row), place))
                        }
                        Err(error) => listing
                            .add_rejected(&Rejected::new(&input.source, &input.id, error), place),
                    }
                    self.done.fetch_add(1, Ordering::SeqCst);
                    Ok(())
                })
            }
        }
    }

    fn measure_dataset(&self, index: &ClipIndex, scenery: &Scenery) -> Result<()> {
        // Heights are taken from the floor, which says nothing of a body on stairs.
        let is_height = |name: &str| {
            ["floating", "penetration", "height"].iter().any(|word| name.contains(word))
        };
        while self.done() < self.total {
            for row in index.rows(self.done(), BATCH_ROWS)? {
                self.proceed()?;
                let measures = index.clip(&row).and_then(measured).unwrap_or_default();
                let values = measures.iter().map(|(name, &value)| (name.as_str(), value));
                let values =
                    values.filter(|(name, _)| scenery.sketch.is_empty() || !is_height(name));
                self.listing_mut().measure(self.done(), values);
                self.done.fetch_add(1, Ordering::SeqCst);
            }
        }
        Ok(())
    }
}

/// What `quality` finds after `contacts`, which tells a walk in place from foot skate.
fn measured(clip: Clip) -> Result<BTreeMap<String, f32>> {
    guarded(|| Ok(with_defaults(with_contacts(clip)?, "quality")?.measures))
}
