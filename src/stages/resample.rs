//! `resample`: another frame rate.

use serde::{Deserialize, Serialize};

use super::{Annotation, BadOption, Effect, Stage};
use crate::base::Result;
use crate::motion::{Clip, Limits};
use crate::repair;

/// Changes the frame rate.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Resample {
    /// The new frame rate, which need not be a whole number.
    fps: f64,
    /// Apply a low-pass filter before lowering the rate, to prevent aliasing.
    low_pass: bool,
}

impl Default for Resample {
    fn default() -> Self {
        Self { fps: 30.0, low_pass: true }
    }
}

impl Resample {
    pub(crate) fn to(fps: f64) -> Self {
        Self { fps, ..Self::default() }
    }
}

impl Stage for Resample {
    fn check(&self) -> Result<(), BadOption> {
        BadOption::unless_positive("fps", self.fps)
    }

    fn suits_robots(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        Effect { breaks: Annotation::ALL, ..Effect::default() }
    }

    fn apply(&self, mut clip: Clip, limits: &Limits) -> Result<Vec<Clip>> {
        if self.low_pass {
            repair::anti_alias(&mut clip, self.fps);
        }
        clip.resample(self.fps, limits)?;
        Ok(vec![clip])
    }
}
