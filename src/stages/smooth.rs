//! `smooth`: a low-pass filter that delays nothing.

use serde::{Deserialize, Serialize};

use super::{Annotation, BadOption, Effect, Stage};
use crate::base::{Code, Result};
use crate::motion::{Clip, Limits};
use crate::repair;
use crate::rig::Jointing;

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Smooth {
    cutoff_hz: f64,
}

impl Default for Smooth {
    fn default() -> Self {
        Self { cutoff_hz: 6.0 }
    }
}

impl Stage for Smooth {
    fn check(&self) -> Result<(), BadOption> {
        BadOption::unless_positive("cutoff_hz", self.cutoff_hz)
    }

    fn effect(&self) -> Effect {
        Effect { breaks: Annotation::ALL, ..Effect::default() }
    }

    fn jointing(&self) -> Option<Jointing> {
        Some(Jointing::Body)
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        if !repair::low_pass(&mut clip, self.cutoff_hz) {
            let (fps, cutoff) = (clip.fps(), self.cutoff_hz);
            let message = format!("left as it was: {fps} fps holds nothing above {cutoff} Hz");
            clip.note(Code::SmoothRateTooLow, message);
        }
        Ok(vec![clip])
    }
}
