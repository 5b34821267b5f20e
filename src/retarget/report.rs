//! How well a result follows its source.

use serde::{Deserialize, Serialize};

use crate::motion::Clip;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Report {
    /// The mean angle between the limb bones of source and result.
    pub(crate) limb_direction_deg: f32,
    /// The mean speed of the result's feet while the source's are planted.
    pub(crate) slide_m_per_s: f32,
    /// The deepest that a foot goes below where the source has it.
    pub(crate) penetration_m: f32,
    pub(crate) unreached: Vec<Miss>,
}

/// A stretch of frames in which a joint fell short of its goal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Miss {
    pub(crate) joint: String,
    pub(crate) start_frame: usize,
    pub(crate) end_frame: usize,
    /// At its worst.
    pub(crate) distance_m: f32,
}

impl Report {
    pub(super) fn of(_source: &Clip, _clip: &Clip, unreached: Vec<Miss>) -> Self {
        Self { unreached, ..Self::default() }
    }
}
