//! The stored format: its files and columns, and how they are written, read and verified.

#[cfg(any(test, feature = "fuzz", feature = "python"))]
#[cfg_attr(not(feature = "python"), allow(dead_code))]
mod browse;
mod card;
pub(crate) mod cells;
mod clip_reader;
mod columns;
mod file;
mod frames;
mod index;
mod journal;
mod load;
mod manifest;
mod migrate;
mod origins;
mod pages;
mod reader;
mod rows;
mod shard;
mod snapshot;
mod stats;
mod summary;
mod tables;
#[cfg(test)]
mod tests;
mod thrift;
mod times;
mod verify;
#[cfg(any(test, feature = "fuzz", feature = "python"))]
#[cfg_attr(not(feature = "python"), allow(dead_code))]
pub(crate) mod windows;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::{Checksum, Code, Error, Result};
#[cfg(feature = "python")]
pub(crate) use browse::{Array, Catalogue};
pub(crate) use card::card;
pub(crate) use clip_reader::ClipReader;
pub(crate) use frames::Shard;
pub(crate) use index::{ClipIndex, Outline};
pub(crate) use journal::{
    HIDDEN, JOURNAL, Journal, PENDING, is_in_frames, pending_path, staged_path,
};
pub(crate) use manifest::{FileEntry, Manifest, SkeletonEntry, stays_inside};
pub(crate) use origins::StoredClip;
pub(crate) use pages::Compression;
pub(crate) use reader::{Dataset, is_dataset};
pub(crate) use rows::{ClipRow, GaitRows, Rejected};
pub(crate) use shard::{EncodedClip, ShardWriter};
pub(crate) use snapshot::{Version, read_consistently, version};
pub(crate) use stats::Stats;
pub(crate) use summary::{CountsByCode, DatasetSummary, Totals};
pub(crate) use tables::{ClipTable, GaitTables};
pub(crate) use times::{Times, Timings};

pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const CARD: &str = "README.md";
pub(crate) const REPORT: &str = "report.html";
pub(crate) const CLIPS: &str = "clips.parquet";
pub(crate) const EVENTS: &str = "events.parquet";
pub(crate) const CYCLES: &str = "cycles.parquet";
pub(crate) const STATS: &str = "stats.json";
pub(crate) const RIGS: &str = "rigs.json";
pub(crate) const SCENERY: &str = "scenery.json";
pub(crate) const REJECTED: &str = "rejected.jsonl";
pub(crate) const FRAMES: &str = "frames";
/// The folder of motion files, one for each clip and format.
pub(crate) const CLIP_FILES: &str = "clips";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Split {
    #[default]
    Train,
    Validation,
    Test,
}

impl Split {
    pub(crate) const ALL: [Self; 3] = [Self::Train, Self::Validation, Self::Test];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Validation => "validation",
            Self::Test => "test",
        }
    }
}

/// A shard's path in the dataset. Its name follows from its content.
pub(crate) fn shard_path(skeleton: &str, split: Split, checksum: Checksum) -> String {
    format!("{FRAMES}/{skeleton}/{}-{}.parquet", split.name(), checksum.short())
}

pub(crate) fn is_clip_file(path: &str) -> bool {
    path.split_once('/').is_some_and(|(folder, _)| folder == CLIP_FILES)
}

fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::writing(path, &std::io::Error::other(cause.to_string()))
}

/// Calls the Parquet library, turning both its errors and its panics on damaged data into errors.
fn decoded<T, E: std::fmt::Display>(path: &Path, read: impl FnOnce() -> Result<T, E>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read))
        .map_err(|_| damaged(path, "it is not sound Parquet"))?
        .map_err(|cause| damaged(path, cause))
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    let message = format!("{cause}; delete the file and run the recipe again to rebuild it");
    Error::new(Code::DatasetDamaged, message).in_file(path.display())
}
