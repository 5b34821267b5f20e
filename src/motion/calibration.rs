//! How each joint's axes lie in the body, by joint name. `rig` estimates it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// It holds for any clip of its rig, also after joints are dropped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Calibration {
    pub(crate) reference: Reference,
    pub(crate) joints: BTreeMap<String, CalibratedJoint>,
}

/// Quaternions as `w x y z`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CalibratedJoint {
    /// The joint's world rotation times this is its anatomical frame.
    pub(crate) frame: [f32; 4],
    /// The local rotation that it holds when nothing drives it.
    pub(crate) neutral: [f32; 4],
}

/// The source of the reference poses for trunk, head and hands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reference {
    BindPose,
    RestPose,
    FirstFrames,
    Statistics,
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::BindPose => "the bind pose of its skin",
            Self::RestPose => "its rest pose",
            Self::FirstFrames => "the T- or A-pose that it starts in",
            Self::Statistics => "the mean of its most upright frames",
        })
    }
}
