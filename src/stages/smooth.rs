//! `smooth`: a low-pass filter that delays nothing.

use serde::{Deserialize, Serialize};

use super::{Annotation, BadOption, Effect, Stage};
use crate::base::{Code, Result};
use crate::motion::{Clip, Limits};
use crate::rig::Jointing;
use crate::{quality, repair};

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Smooth {
    cutoff_hz: Cutoff,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number or \"auto\"")]
enum Cutoff {
    Hz(f64),
    Named(Named),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Named {
    /// From the clip's own noise.
    Auto,
}

impl Default for Smooth {
    fn default() -> Self {
        Self { cutoff_hz: Cutoff::Hz(6.0) }
    }
}

impl Stage for Smooth {
    fn check(&self) -> Result<(), BadOption> {
        match self.cutoff_hz {
            Cutoff::Hz(hz) => BadOption::unless_positive("cutoff_hz", hz),
            Cutoff::Named(Named::Auto) => Ok(()),
        }
    }

    fn effect(&self) -> Effect {
        Effect { breaks: Annotation::ALL, ..Effect::default() }
    }

    fn jointing(&self) -> Option<Jointing> {
        Some(Jointing::Body)
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        let cutoff = match self.cutoff_hz {
            Cutoff::Hz(hz) => hz,
            Cutoff::Named(Named::Auto) => {
                let Some((noise, hz)) = quality::noise_and_cutoff(&clip) else {
                    return Ok(vec![clip]);
                };
                let message =
                    format!("smoothed at {hz} Hz, for {:.1} mm of noise", 1e3 * noise.size);
                clip.note(Code::SmoothNoise, message);
                hz
            }
        };
        if !repair::low_pass(&mut clip, cutoff) {
            let fps = clip.fps();
            let message = format!("left as it was: {fps} fps holds nothing above {cutoff} Hz");
            clip.note(Code::SmoothRateTooLow, message);
        }
        Ok(vec![clip])
    }
}
