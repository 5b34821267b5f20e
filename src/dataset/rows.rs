//! What the small tables say of each clip.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Split;
use crate::base::{Error, Note, Severity};
use crate::math::to_wxyz;
use crate::motion::{Clip, Cycle, Event, Up};

/// A row of `clips.parquet`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClipRow {
    pub(crate) clip_id: String,
    pub(crate) source: String,
    pub(crate) skeleton: String,
    pub(crate) split: Split,
    pub(crate) shard: String,
    pub(crate) row: u64,
    pub(crate) frames: u64,
    pub(crate) fps: f64,
    pub(crate) up: Up,
    pub(crate) metres_per_unit: f64,
    /// The id of the clip as it was read, before any stage.
    pub(crate) source_clip_id: String,
    /// The key of that clip's motion, in hexadecimal. Empty in a dataset that has no keys.
    pub(crate) take: String,
    /// Clips with the same group share a split. Empty in a dataset that has no groups.
    pub(crate) group: String,
    /// The key of the profile that it was read with. Empty in a dataset that has no profiles.
    pub(crate) rig: String,
    pub(crate) source_start_s: f64,
    pub(crate) speed: f64,
    pub(crate) mirrored: bool,
    pub(crate) offsets: Vec<f32>,
    pub(crate) rest_rotations: Vec<f32>,
    /// Three for each joint, null where it has no End Site.
    pub(crate) end_sites: Vec<Option<f32>>,
    pub(crate) rotation_orders: Vec<String>,
    /// Zero, unless `contacts` found that the clip walks in place.
    pub(crate) ground_velocity: Vec<f32>,
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) notes: Vec<Note>,
    pub(crate) measures: BTreeMap<String, f32>,
}

impl ClipRow {
    /// All that the clip itself knows; where it came from and where it is stored are left empty.
    pub(crate) fn of(clip: &Clip) -> Self {
        let joints = clip.skeleton().iter();
        let ground = clip.annotations.contacts.as_ref().map(|contacts| contacts.ground_velocity);
        Self {
            clip_id: clip.id.clone(),
            frames: clip.frames() as u64,
            fps: clip.fps(),
            up: clip.provenance.up,
            metres_per_unit: clip.provenance.unit.metres(),
            rig: clip.provenance.rig.map(String::from).unwrap_or_default(),
            source_start_s: clip.provenance.start_s,
            speed: clip.provenance.speed,
            mirrored: clip.provenance.mirrored,
            offsets: joints.clone().flat_map(|joint| <[f32; 3]>::from(joint.offset)).collect(),
            rest_rotations: joints
                .clone()
                .flat_map(|joint| to_wxyz(&joint.rest_rotation))
                .collect(),
            end_sites: joints
                .clone()
                .flat_map(|joint| [0, 1, 2].map(|i| Some(joint.end_site?[i])))
                .collect(),
            rotation_orders: joints.map(|joint| joint.order.to_string()).collect(),
            ground_velocity: ground.unwrap_or_default().as_slice().to_vec(),
            labels: clip.labels.clone(),
            notes: clip.notes.clone(),
            measures: clip.measures.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn seconds(&self) -> f64 {
        self.frames as f64 / self.fps
    }
}

/// A clip's rows of `events.parquet` and `cycles.parquet`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct GaitRows {
    pub(crate) events: Vec<Event>,
    pub(crate) cycles: Vec<Cycle>,
}

impl GaitRows {
    pub(crate) fn of(clip: &Clip) -> Self {
        let gait = clip.annotations.gait.as_ref();
        gait.map(|gait| Self { events: gait.events.clone(), cycles: gait.cycles.clone() })
            .unwrap_or_default()
    }
}

/// A line of `rejected.jsonl`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rejected {
    pub(crate) source: String,
    pub(crate) clip_id: String,
    pub(crate) code: String,
    pub(crate) message: String,
    /// Set aside because the recipe asked, and not because anything is wrong with the file.
    pub(crate) filtered: bool,
    /// Only in the process that met it.
    #[serde(skip)]
    pub(crate) error: Option<Error>,
}

impl Rejected {
    pub(crate) fn new(source: &str, clip_id: &str, error: Error) -> Self {
        let error = error.in_file(source);
        Self {
            source: source.to_owned(),
            clip_id: clip_id.to_owned(),
            code: error.code().to_owned(),
            message: error.sentence(),
            filtered: error.kind().severity() == Severity::Filtered,
            error: Some(error),
        }
    }
}
