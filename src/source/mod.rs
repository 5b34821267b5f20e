//! The one way in: files, folders, globs, zip archives, datasets and clips in memory.
//!
//! A [`Source`] lists its inputs at once, and each [`Input`] is read on demand, within the limits and
//! behind a guard against a reader's panic.

mod archive;
mod body_models;
mod discover;
mod fingerprint;
mod ids;
mod input;
pub(crate) mod large;
pub(crate) mod marks;
mod reader;
mod robots;
mod rules;
mod serialized;
mod stage_files;
mod survey;
pub(crate) mod table;
mod walk;

pub(crate) use discover::{OpenOptions, Source, Spec};
pub(crate) use fingerprint::{FileFingerprint, size_and_time};
pub(crate) use ids::matches_id;
pub(crate) use input::{Input, batches};
pub(crate) use reader::{Dependencies, InputReader};
pub(crate) use rules::{Rule, overrides_for};
pub(crate) use serialized::{Containers, PathText, SerializedInputs, not_shared};
pub(crate) use stage_files::StageFiles;
pub(crate) use survey::{Surveyed, Surveyor};
pub(crate) use walk::glob;
