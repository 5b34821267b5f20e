//! `smooth`: a low-pass filter that delays nothing.

use serde::{Deserialize, Serialize};

use super::{Annotation, BadOption, Effect, Stage};
use crate::base::{Code, Result};
use crate::contact::{self, Slip};
use crate::motion::{Clip, Limits};
use crate::rig::Jointing;
use crate::{quality, repair};

/// L/s of noise in resting feet, for most of a clip and for this many seconds, that is a wobble.
const WOBBLE: f32 = 0.09;
const WOBBLE_S: f32 = 2.0;
/// Hz. It is under most of a wobble, and keeps the steps of a walk.
const WOBBLE_HZ: f64 = 4.0;

/// Filters out jitter, with no delay.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Smooth {
    /// The frequency at which motion keeps half its power, or `"auto"` to choose it for each clip.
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

    fn suits_robots(&self) -> bool {
        true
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
                let Some((hz, message)) = by_own_noise(&clip) else { return Ok(vec![clip]) };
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

/// The cut-off that a clip's noise asks for, and the note that says so. `None` for a clean clip.
fn by_own_noise(clip: &Clip) -> Option<(f64, String)> {
    if let Some((noise, hz)) = quality::noise_and_cutoff(clip) {
        return Some((hz, format!("smoothed at {hz} Hz, for {:.1} mm of noise", 1e3 * noise.size)));
    }
    // A slower wobble looks like motion in any one joint, but shows in feet that ought to rest.
    let least_frames = clip.frames_in(WOBBLE_S).max(clip.frames() / 2);
    let wobbles = |slip: &Slip| {
        !slip.is_in_place
            && slip.frames.len() > least_frames
            && slip.noise > WOBBLE * clip.body.leg_length
    };
    let speed = contact::slips(clip).into_iter().find(wobbles)?.noise;
    Some((
        WOBBLE_HZ,
        format!("smoothed at {WOBBLE_HZ} Hz, as resting feet wobble at {speed:.2} m/s"),
    ))
}
