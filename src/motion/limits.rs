//! Size limits, checked before memory is allocated for an input.

use serde::{Deserialize, Serialize};

use crate::base::{Code, Error, Result};

/// A file may be in memory three times over while it is unpacked and parsed.
const FILE_MB: u64 = 1024;
/// The usual stages take about 180 bytes per joint-frame, and up to 400 with clip files in three
/// formats.
const JOINT_FRAMES: u64 = 8_000_000;
/// A frame has costs of its own, so a smaller skeleton counts as this many joints.
const FEWEST_JOINTS: usize = 3;
/// What a clip's own skeleton costs, as a number of its frames.
const SKELETON_FRAMES: u64 = 2;
/// What its labels, notes and row cost, in joint-frames.
const ROW_JOINT_FRAMES: u64 = 32;

/// The recipe's `[limits]` table. The defaults keep one input within 4 GB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    /// MiB a file, also once unpacked.
    pub(crate) file_mb: u64,
    pub(crate) joints: usize,
    /// Joints in the longest chain.
    pub(crate) depth: usize,
    /// Joints times frames, over all the clips that come of one file.
    pub(crate) joint_frames: u64,
}

impl Default for Limits {
    /// Environment variables override each default, since most commands have no recipe.
    fn default() -> Self {
        Self {
            file_mb: from_environment("file_mb").unwrap_or(FILE_MB),
            joints: from_environment("joints").unwrap_or(4096),
            depth: from_environment("depth").unwrap_or(512),
            joint_frames: from_environment("joint_frames").unwrap_or(JOINT_FRAMES),
        }
    }
}

fn variable(key: &str) -> String {
    format!("POSEMILL_LIMIT_{}", key.to_uppercase())
}

fn from_environment<T: std::str::FromStr>(key: &str) -> Option<T> {
    std::env::var(variable(key)).ok()?.trim().replace('_', "").parse().ok()
}

impl Limits {
    pub(crate) fn check_file(&self, bytes: u64) -> Result<()> {
        let found = bytes.div_ceil(1 << 20);
        check(Code::LimitFileSize, found, self.file_mb, "MiB of data", "file_mb")
    }

    pub(crate) fn check_joints(&self, joints: usize) -> Result<()> {
        check(Code::LimitJoints, joints as u64, self.joints as u64, "joints", "joints")
    }

    pub(crate) fn check_depth(&self, depth: usize) -> Result<()> {
        check(Code::LimitDepth, depth as u64, self.depth as u64, "joints in one chain", "depth")
    }

    pub(crate) fn check_clip(&self, joints: usize, frames: u64) -> Result<()> {
        self.check_joint_frames(joint_frames(joints, frames))
    }

    pub(super) fn check_joint_frames(&self, found: u64) -> Result<()> {
        check(Code::LimitJointFrames, found, self.joint_frames, "joint-frames", "joint_frames")
    }

    /// The end of a message about the limit called `key`.
    pub(crate) fn advice(key: &str) -> String {
        let variable = variable(key);
        format!(
            "if that is intended, raise `{key}` under [limits] in the recipe, or set {variable} to \
             a whole number"
        )
    }
}

/// In joint-frames. Very many short clips are mostly overhead.
pub(super) fn cost(joints: usize, frames: u64) -> u64 {
    joint_frames(joints, frames.saturating_add(SKELETON_FRAMES)).saturating_add(ROW_JOINT_FRAMES)
}

fn joint_frames(joints: usize, frames: u64) -> u64 {
    frames.saturating_mul(joints.max(FEWEST_JOINTS) as u64)
}

fn check(code: Code, found: u64, limit: u64, what: &str, key: &str) -> Result<()> {
    if found <= limit {
        return Ok(());
    }
    let advice = Limits::advice(key);
    Err(Error::new(code, format!("{found} {what} is over the limit of {limit}; {advice}")))
}
