//! What a file in a folder of clips was made from.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::Checksum;
use crate::source::{Dependencies, size_and_time};

/// Everything but the input that determines a result.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Method {
    /// The recipe's fingerprint.
    pub(super) recipe: Checksum,
    pub(super) extension: String,
    /// The settings of that format's writer.
    pub(super) writer: Option<Checksum>,
}

impl Method {
    /// One folder may hold a clip in several formats.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        self.recipe == other.recipe
            && (self.extension != other.extension || self.writer == other.writer)
    }
}

/// What a result was made from.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Origin {
    pub(super) method: Method,
    pub(super) dependencies: Dependencies,
    /// The size and time of the zip archive that holds the input, if one does.
    pub(super) archive: Option<(u64, u64)>,
}

impl Origin {
    pub(super) fn new(method: &Method, input: &Path, dependencies: &Dependencies) -> Self {
        Self {
            method: method.clone(),
            dependencies: dependencies.clone(),
            archive: archive_of(input),
        }
    }
}

/// The path of an archive's entry goes through the archive, as if that were a folder.
pub(super) fn archive_of(input: &Path) -> Option<(u64, u64)> {
    let nearest = input.ancestors().skip(1).find_map(|above| above.metadata().ok())?;
    nearest.is_file().then(|| size_and_time(&nearest))
}
