//! Where a run's clips go.

mod claims;
pub(super) mod dataset;
mod fbx;
pub(super) mod file;
pub(super) mod folder;
mod origin;
pub(super) mod staged;
mod stale;
mod writer;

use std::collections::BTreeMap;

pub(crate) use fbx::FbxOptions;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub(crate) use stale::{StaleFile, StaleReason};
pub(super) use writer::{ClipWriter, Writers};
pub(crate) use writer::{GlbOptions, is_model};

use super::Recipe;
use crate::base::Note;
use crate::output::InputFiles;
use crate::source::{Input, Rule, Source};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Sink {
    /// Parquet shards and tables, with any clip files and library, replaced as a whole.
    #[default]
    Dataset,
    /// A file for each clip. The folder gathers the results of many runs, so none is ever removed.
    Folder,
    /// The one file that the user named: a GLB or FBX of all the clips, or else the clips of one input.
    File {
        /// Whether one refusal fails the run. The inputs then also keep the order that they were given in.
        all_or_nothing: bool,
    },
}

/// A clip that a run wrote to a folder or a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ClipFile {
    pub(crate) clip_id: String,
    pub(crate) source: String,
    /// Relative to the output folder, or else the file's name.
    pub(crate) path: String,
    /// Its name in a GLB or FBX of many clips.
    #[serde(skip_serializing_if = "Option::is_none", default)]
    pub(crate) animation: Option<String>,
    pub(crate) frames: u64,
    pub(crate) fps: f64,
    pub(crate) notes: Vec<Note>,
    /// What the stages report beyond notes, by `op`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", default)]
    pub(crate) details: BTreeMap<String, Value>,
}

/// Called for each clip in the output, in input order.
pub(crate) type OnFile<'a> = &'a mut dyn FnMut(ClipFile);

/// The files that no result may replace.
fn files_read(recipe: &Recipe, source: &Source) -> InputFiles {
    let inputs = source.inputs.iter().filter(|input| input.is_file()).map(Input::path);
    let stage_files = recipe.stage_files.contents().map(|(path, _)| path);
    let side_files = recipe.rules.iter().flat_map(Rule::side_files);
    inputs
        .chain(stage_files)
        .chain(side_files)
        .chain(recipe.writers.model_paths.iter().map(AsRef::as_ref))
        .collect()
}
