//! Telling whether a file is still what it was: by size and time first, then by content.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use crate::dataset::Checksum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    modified_ns: u64,
    pub(crate) checksum: Checksum,
}

impl Stamp {
    pub(crate) fn new(metadata: &Metadata, checksum: Checksum) -> Self {
        let modified =
            metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self {
            size: metadata.len(),
            modified_ns: modified.unwrap_or_default().as_nanos() as u64,
            checksum,
        }
    }

    pub(crate) fn of(path: &Path, checksum: Checksum) -> io::Result<Self> {
        Ok(Self::new(&fs::metadata(path)?, checksum))
    }

    /// Whether `path` has the stamped content. If only its time differs, the stamp takes it on.
    pub(crate) fn still_fits(&mut self, path: &Path) -> bool {
        let Ok(now) = Self::of(path, self.checksum) else { return false };
        let fits = now == *self
            || (now.size == self.size
                && Checksum::of_file(path).is_ok_and(|sum| sum == self.checksum));
        if fits {
            *self = now;
        }
        fits
    }
}
