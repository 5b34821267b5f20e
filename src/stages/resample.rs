//! `resample`: another frame rate.

use serde::{Deserialize, Serialize};

use super::{Annotation, BadOption, Effect, Stage};
use crate::motion::{Clip, Limits, Result};
use crate::repair;

/// The cut-off as a share of the new rate: under the half above which motion would alias.
const CUTOFF_SHARE: f64 = 0.35;

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Resample {
    fps: f64,
    low_pass: bool,
}

impl Default for Resample {
    fn default() -> Self {
        Self { fps: 30.0, low_pass: false }
    }
}

impl Stage for Resample {
    fn check(&self) -> Result<(), BadOption> {
        BadOption::unless_positive("fps", self.fps)
    }

    fn effect(&self) -> Effect {
        Effect { breaks: Annotation::ALL, ..Effect::default() }
    }

    fn apply(&self, mut clip: Clip, limits: &Limits) -> Result<Vec<Clip>> {
        if self.low_pass && self.fps < clip.fps() {
            repair::low_pass(&mut clip, CUTOFF_SHARE * self.fps);
        }
        clip.resample(self.fps, limits)?;
        Ok(vec![clip])
    }
}
