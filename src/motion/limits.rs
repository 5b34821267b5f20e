//! Sizes past which an input is refused before memory is taken for it.

use serde::{Deserialize, Serialize};

use super::Clip;
use crate::base::{Code, Error, Result};

/// A file may be in memory three times over while it is unpacked and parsed.
const FILE_MB: u64 = 1024;
/// The usual stages take about 180 bytes for each, and up to 400 with clip files in three formats.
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
    /// The environment can replace each, since most commands have no recipe.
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

    fn check_joint_frames(&self, found: u64) -> Result<()> {
        check(Code::LimitJointFrames, found, self.joint_frames, "joint-frames", "joint_frames")
    }

    /// For clips that will be in memory together, each given as its joints and its frames.
    pub(crate) fn check_clips(&self, clips: impl IntoIterator<Item = (usize, u64)>) -> Result<()> {
        let mut budget = Budget::new(self, []);
        clips.into_iter().for_each(|(joints, frames)| budget.hold(joints, frames));
        budget.check()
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

/// The joint-frames that the clips of one file hold, against the limit on them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    limits: Limits,
    held: u64,
}

impl Budget {
    pub(crate) fn new<'a>(limits: &Limits, clips: impl IntoIterator<Item = &'a Clip>) -> Self {
        Self { limits: *limits, held: clips.into_iter().map(Clip::cost).sum() }
    }

    /// Counts a clip that is about to be made, and refuses it if the limit is then passed.
    pub(crate) fn admit(&mut self, joints: usize, frames: u64) -> Result<()> {
        self.hold(joints, frames);
        self.check()
    }

    /// Replaces a counted clip by those that `work` makes of it, within what the others leave.
    pub(crate) fn replace(
        &mut self,
        clip: Clip,
        work: impl FnOnce(Clip, &Limits) -> Result<Vec<Clip>>,
    ) -> Result<Vec<Clip>> {
        self.release(&clip);
        let made = work(clip, &self.remaining()).map_err(|error| self.explain(error))?;
        self.keep(&made);
        Ok(made)
    }

    pub(crate) fn release(&mut self, clip: &Clip) {
        self.held = self.held.saturating_sub(clip.cost());
    }

    pub(crate) fn keep<'a>(&mut self, clips: impl IntoIterator<Item = &'a Clip>) {
        self.held += clips.into_iter().map(Clip::cost).sum::<u64>();
    }

    pub(crate) fn remaining(&self) -> Limits {
        Limits { joint_frames: self.limits.joint_frames.saturating_sub(self.held), ..self.limits }
    }

    /// An error from [`Self::remaining`] names a limit that the user never set.
    pub(crate) fn explain(&self, error: Error) -> Error {
        if self.held == 0 || error.kind() != Code::LimitJointFrames {
            return error;
        }
        let (held, limit) = (self.held, self.limits.joint_frames);
        let message = format!(
            "the file's other clips take {held} of its {limit} joint-frames, so {}",
            error.message()
        );
        Error::new(Code::LimitJointFrames, message)
    }

    fn hold(&mut self, joints: usize, frames: u64) {
        self.held = self.held.saturating_add(cost(joints, frames));
    }

    fn check(&self) -> Result<()> {
        self.limits.check_joint_frames(self.held)
    }
}

impl Clip {
    fn cost(&self) -> u64 {
        cost(self.skeleton().len(), self.frames() as u64)
    }
}

/// In joint-frames. Very many short clips are mostly overhead.
fn cost(joints: usize, frames: u64) -> u64 {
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
