//! What the report is given of a run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::Note;
use crate::dataset::{DatasetSummary, SkeletonEntry, Timings};
use crate::scene::Scenery;

/// A finished run.
pub(crate) struct Run<'a> {
    pub(crate) folder: &'a Path,
    pub(crate) inputs: u64,
    pub(crate) contents: &'a DatasetSummary,
    pub(crate) skeletons: &'a BTreeMap<String, SkeletonEntry>,
    pub(crate) warnings: &'a [Note],
    pub(crate) timings: &'a Timings,
    pub(crate) recipe: Value,
    pub(crate) scenery: Option<&'a Scenery>,
    /// Where a shard can be read now.
    pub(crate) locate: &'a dyn Fn(&str) -> PathBuf,
}
