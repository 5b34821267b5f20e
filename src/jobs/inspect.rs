//! What a motion file or a dataset holds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use crate::base::{Code, Error, Note, Result};
use crate::dataset::{Dataset, DatasetSummary, SkeletonEntry, Totals};
use crate::motion::{Clip, Limits, Overrides, Role, Unit, Up};
use crate::source::Input;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Inspection {
    File { clips: Vec<ClipFacts> },
    Dataset(Box<DatasetFacts>),
}

#[derive(Serialize)]
pub(crate) struct ClipFacts {
    pub(crate) clip_id: String,
    pub(crate) frames: usize,
    pub(crate) fps: f64,
    pub(crate) metres_per_unit: Unit,
    pub(crate) up: Up,
    pub(crate) leg_length_m: f32,
    pub(crate) skeleton: String,
    pub(crate) names: Vec<String>,
    pub(crate) parents: Vec<i64>,
    pub(crate) roles: BTreeMap<Role, String>,
    pub(crate) contact_points: Vec<String>,
    pub(crate) notes: Vec<Note>,
}

#[derive(Serialize)]
pub(crate) struct DatasetFacts {
    pub(crate) format_version: u64,
    pub(crate) written_by: String,
    pub(crate) bytes: u64,
    #[serde(flatten)]
    pub(crate) total: Totals,
    #[serde(flatten)]
    pub(crate) contents: DatasetSummary,
    /// The names of the frame columns, by skeleton.
    pub(crate) columns: BTreeMap<String, Vec<String>>,
    pub(crate) recipe: Value,
}

/// A lone folder is taken for a dataset, and anything else for motion files.
pub(crate) fn inspect(paths: &[PathBuf], overrides: &Overrides) -> Result<Inspection> {
    if let [path] = paths
        && path.metadata().map_err(|cause| Error::reading(path, &cause))?.is_dir()
    {
        let facts = Dataset::read(path, dataset_facts).map_err(|error| match error.kind() {
            Code::DatasetNotFound => {
                let message = format!("{}. To inspect motion files, name them", error.message());
                Error::new(Code::DatasetNotFound, message).in_file(path.display())
            }
            _ => error,
        })?;
        return Ok(Inspection::Dataset(Box::new(facts)));
    }
    let mut clips = Vec::new();
    for path in paths {
        clips.extend(
            Input::file(path)
                .load_or_rest(overrides, &Limits::default())?
                .into_iter()
                .map(clip_facts),
        );
    }
    Ok(Inspection::File { clips })
}

fn clip_facts(clip: Clip) -> ClipFacts {
    let entry = SkeletonEntry::of(&clip, Vec::new());
    ClipFacts {
        frames: clip.frames(),
        fps: clip.fps(),
        metres_per_unit: clip.provenance.unit,
        up: clip.provenance.up,
        leg_length_m: clip.body.leg_length,
        skeleton: entry.id(),
        names: entry.names,
        parents: entry.parents,
        roles: entry.roles,
        contact_points: entry.contact_points,
        clip_id: clip.id,
        notes: clip.notes,
    }
}

fn dataset_facts(dataset: Dataset) -> Result<DatasetFacts> {
    let (contents, manifest) = (dataset.contents()?, dataset.manifest);
    let names =
        |entry: SkeletonEntry| entry.columns.into_iter().map(|column| column.name.into()).collect();
    Ok(DatasetFacts {
        format_version: manifest.format_version,
        written_by: manifest.written_by,
        bytes: manifest.files.iter().map(|file| file.size).fold(0, u64::saturating_add),
        total: contents.total(),
        contents,
        columns: manifest.skeletons.into_iter().map(|(id, entry)| (id, names(entry))).collect(),
        recipe: manifest.recipe,
    })
}
