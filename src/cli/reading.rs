//! The flags that stand in for an `[[input.rule]]` in commands that take no recipe.

use std::path::PathBuf;

use clap::Args;
use serde::de::DeserializeOwned;

use crate::motion::{Overrides, PositionChannels, QuaternionOrder, RotationSpace, Unit, Up};

#[derive(Args)]
#[command(next_help_heading = "Input overrides")]
pub(super) struct RuleFlags {
    /// The frame rate, in place of the file's; for glTF and FBX, the rate to sample at
    #[arg(long, value_parser = positive)]
    fps: Option<f64>,
    /// The length unit: m, dm, cm, mm, in, cmu, or the metres in one unit
    #[arg(long)]
    unit: Option<Unit>,
    /// The up axis: x, y or z, with an optional sign
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true)]
    up: Option<Up>,
    /// BVH: whether position channels replace OFFSET or add to it
    #[arg(long, value_name = "replace|add", value_parser = word::<PositionChannels>)]
    position_channels: Option<PositionChannels>,
    /// npz: the order of a quaternion's components
    #[arg(long, value_name = "wxyz|xyzw", value_parser = word::<QuaternionOrder>)]
    quaternion_order: Option<QuaternionOrder>,
    /// npz: whether rotations are relative to the parent joint or to the world
    #[arg(long, value_name = "local|world", value_parser = word::<RotationSpace>)]
    rotation_space: Option<RotationSpace>,
    /// npz, npy: the path of its skeleton.json, or a joint set such as h36m17
    #[arg(long, value_name = "FILE|SET")]
    skeleton: Option<PathBuf>,
    /// AMASS: your SMPL model's npz, or a folder with one for each gender
    #[arg(long, value_name = "PATH")]
    body_model: Option<PathBuf>,
    /// A robot's csv or npz: the robot's MJCF or URDF
    #[arg(long, value_name = "FILE")]
    robot: Option<PathBuf>,
    /// Normalised feature vectors: the model's Mean.npy
    #[arg(long, value_name = "FILE", requires = "std")]
    mean: Option<PathBuf>,
    /// Normalised feature vectors: the model's Std.npy
    #[arg(long, value_name = "FILE", requires = "mean")]
    std: Option<PathBuf>,
}

impl From<RuleFlags> for Overrides {
    fn from(flags: RuleFlags) -> Self {
        let RuleFlags {
            fps,
            unit,
            up,
            position_channels,
            quaternion_order,
            rotation_space,
            skeleton,
            body_model,
            robot,
            mean,
            std,
        } = flags;
        Self {
            fps,
            unit,
            up,
            position_channels,
            quaternion_order,
            rotation_space,
            skeleton,
            body_model,
            robot,
            mean,
            std,
            ..Self::default()
        }
    }
}

pub(super) fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number > 0.0)
        .ok_or("expected a number above 0")
}

/// An option that takes the same words as its key in a recipe.
pub(super) fn word<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_value(text.into())
        .map_err(|cause| cause.to_string().replace("variant", "choice"))
}

/// The help of a flag that takes a list with commas. clap would show its default with spaces.
pub(super) fn list_help(help: &str, default: impl IntoIterator<Item: ToString>) -> String {
    let values = Vec::from_iter(default.into_iter().map(|value| value.to_string()));
    format!("{help} [default: {}]", values.join(","))
}
