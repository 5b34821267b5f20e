//! User overrides for what a file states wrongly or omits.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Role, Unit, Up};

/// The keys of an `[[input.rule]]` that bear on reading. Each replaces a guess or a header.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Overrides {
    /// Positive and finite.
    pub(crate) fps: Option<f64>,
    pub(crate) unit: Option<Unit>,
    pub(crate) up: Option<Up>,
    pub(crate) quaternion_order: Option<QuaternionOrder>,
    pub(crate) rotation_space: Option<RotationSpace>,
    pub(crate) position_channels: Option<PositionChannels>,
    /// The skeleton.json of an npz file, or the name of a joint set.
    pub(crate) skeleton: Option<PathBuf>,
    /// For AMASS: an SMPL model's npz, or a folder with one for each gender.
    pub(crate) body_model: Option<PathBuf>,
    /// The MJCF or URDF model of a robot's CSV or npz. Without it, no CSV in a folder is motion.
    pub(crate) robot: Option<PathBuf>,
    /// The npy files by which a model's feature vectors were normalised.
    pub(crate) mean: Option<PathBuf>,
    pub(crate) std: Option<PathBuf>,
    /// Joint names by role, overriding the detected roles. An empty name removes a role.
    pub(crate) roles: BTreeMap<Role, String>,
    /// Joint names, in place of a humanoid's six points.
    pub(crate) contact_points: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum QuaternionOrder {
    Wxyz,
    Xyzw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RotationSpace {
    Local,
    World,
}

/// What a BVH joint's position channels do to its OFFSET.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PositionChannels {
    Replace,
    Add,
}
