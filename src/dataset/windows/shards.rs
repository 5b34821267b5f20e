//! The shards behind some windows. Each read opens its own file, and sees that it is unchanged.

use std::fs::{File, Metadata};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock};
use std::time::UNIX_EPOCH;

use super::page_index::PageIndex;
use crate::base::{Error, Result};
use crate::dataset::journal::Location;
use crate::dataset::{Dataset, damaged, decoded};

/// Page indexes are kept up to this size, which is enough for some 50 GB of shards. Those of
/// further shards are read anew for each window.
const KEPT_INDEX_BYTES: usize = 64 << 20;

/// A file's size, and when it was last written in nanoseconds.
type FileFingerprint = (u64, u128);

pub(super) struct Shards {
    shards: Vec<Shard>,
    kept_bytes: AtomicUsize,
}

struct Shard {
    location: Location,
    fingerprint: FileFingerprint,
    /// Locked only with `try_lock`: a fork may have copied the mutex while it was held.
    index: RwLock<Option<Arc<PageIndex>>>,
}

pub(super) struct OpenShard<'a> {
    path: &'a Path,
    file: File,
    index: Arc<PageIndex>,
}

impl Shards {
    pub(super) fn new(dataset: &Dataset, names: &[String]) -> Result<Self> {
        let shard = |name: &String| {
            let location = dataset.check(dataset.listed(name)?, false)?;
            let metadata = location.find(Path::metadata);
            let metadata = metadata.map_err(|cause| Error::reading(&location.published, &cause))?;
            Ok(Shard { location, fingerprint: fingerprint(&metadata), index: RwLock::default() })
        };
        let shards = names.iter().map(shard).collect::<Result<_>>()?;
        Ok(Self { shards, kept_bytes: AtomicUsize::new(0) })
    }

    pub(super) fn fingerprints(&self) -> Vec<FileFingerprint> {
        self.shards.iter().map(|shard| shard.fingerprint).collect()
    }

    pub(super) fn open(&self, dataset: &Dataset, shard: usize) -> Result<OpenShard<'_>> {
        let Shard { location, fingerprint: known, index } = &self.shards[shard];
        let path = &location.published;
        let unreadable = |cause: std::io::Error| match cause.kind() {
            std::io::ErrorKind::NotFound => dataset.changed(),
            _ => Error::reading(path, &cause),
        };
        let file = location.open().map_err(unreadable)?;
        if fingerprint(&file.metadata().map_err(unreadable)?) != *known {
            return Err(dataset.changed());
        }
        if let Some(index) = index.try_read().ok().and_then(|kept| kept.clone()) {
            return Ok(OpenShard { path, file, index });
        }
        let read = Arc::new(decoded(path, || PageIndex::read(&file, known.0))?);
        if self.kept_bytes.load(Ordering::Relaxed) < KEPT_INDEX_BYTES
            && let Ok(mut kept) = index.try_write()
            && kept.replace(read.clone()).is_none()
        {
            self.kept_bytes.fetch_add(read.bytes(), Ordering::Relaxed);
        }
        Ok(OpenShard { path, file, index: read })
    }
}

impl OpenShard<'_> {
    /// Empty where the lists are null.
    pub(super) fn read(&mut self, name: &str, width: usize, rows: Range<u64>) -> Result<Vec<f32>> {
        decoded(self.path, || self.index.values(&mut self.file, name, width, rows))
    }

    pub(super) fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        damaged(self.path, cause)
    }
}

fn fingerprint(metadata: &Metadata) -> FileFingerprint {
    let written = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    (metadata.len(), written.unwrap_or_default().as_nanos())
}
