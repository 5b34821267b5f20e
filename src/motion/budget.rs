//! The joint-frames that one input's clips take together, counted against the limit.

use super::Clip;
use super::limits::{Limits, cost};
use crate::base::{Code, Error, Result};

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

    /// Replaces a counted clip by the results of `work`, which gets the remaining budget as its
    /// limit.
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

    /// Rewords an error from [`Self::remaining`], whose reduced limit the user never set.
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

impl Limits {
    /// For clips that will be in memory together, each given as its joints and its frames.
    pub(crate) fn check_clips(&self, clips: impl IntoIterator<Item = (usize, u64)>) -> Result<()> {
        let mut budget = Budget::new(self, []);
        clips.into_iter().for_each(|(joints, frames)| budget.hold(joints, frames));
        budget.check()
    }
}
