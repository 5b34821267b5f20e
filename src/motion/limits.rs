//! Sizes past which an input is refused before memory is taken for it.

use serde::{Deserialize, Serialize};

use super::{Error, Result};

/// The recipe's `[limits]` table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    /// MiB a file, also once unpacked.
    pub(crate) file_mb: u64,
    pub(crate) joints: usize,
    /// Joints in the longest chain.
    pub(crate) depth: usize,
    /// Joints times frames in one clip.
    pub(crate) joint_frames: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { file_mb: 2048, joints: 4096, depth: 512, joint_frames: 500_000_000 }
    }
}

impl Limits {
    pub(crate) fn check_file(&self, bytes: u64) -> Result<()> {
        let found = bytes.div_ceil(1 << 20);
        check("limit.file_size", found, self.file_mb, "MiB of data", "file_mb")
    }

    pub(crate) fn check_joints(&self, joints: usize) -> Result<()> {
        check("limit.joints", joints as u64, self.joints as u64, "joints", "joints")
    }

    pub(crate) fn check_depth(&self, depth: usize) -> Result<()> {
        check("limit.depth", depth as u64, self.depth as u64, "joints in one chain", "depth")
    }

    pub(crate) fn check_clip(&self, joints: usize, frames: u64) -> Result<()> {
        let found = frames.saturating_mul(joints as u64);
        check("limit.joint_frames", found, self.joint_frames, "joint-frames", "joint_frames")
    }
}

fn check(code: &'static str, found: u64, limit: u64, what: &str, key: &str) -> Result<()> {
    if found <= limit {
        return Ok(());
    }
    let advice = format!("if that is intended, raise `{key}` under [limits] in the recipe");
    Err(Error::new(code, format!("{found} {what} is over the limit of {limit}; {advice}")))
}
