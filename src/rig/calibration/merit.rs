//! How good a calibration a clip would give, from a few of its frames.

use serde::{Deserialize, Serialize};

use super::head::Bearing;
use super::limbs::is_bent;
use super::pose::Pose;
use super::reference::{NeutralStance, Trust};
use crate::motion::Clip;
use crate::rig::axes::LimbAxes;

/// Every clip is judged, so this is far fewer than a calibration takes.
const SAMPLE_FRAMES: usize = 12;
/// Seconds between those of a short clip.
const SAMPLE_STEP_S: f32 = 0.25;
/// Seconds of upright motion beyond which more tells nothing new.
const AMPLE_S: f64 = 32.0;
/// Degrees. The grades are coarse, so that one more clip seldom beats the best so far.
const PITCH_GRADE: f32 = 3.0;

/// Grades, compared in order. More is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::rig) struct Merit {
    /// For trunk, head, hands and feet: the kind of reference pose, and then the upright time. Before
    /// that for a stated pose comes whether a walk tests it, and how nearly the head agrees with it.
    pub(in crate::rig) pose: [u8; 4],
    /// For hinges: how many limbs are seen bent, and the upright time.
    pub(in crate::rig) hinges: [u8; 2],
}

impl Merit {
    /// Of a calibration that a clip brings with it, which was chosen before any stage ran.
    pub(in crate::rig) const INHERITED: Self = Self { pose: [u8::MAX; 4], hinges: [u8::MAX; 2] };

    /// Of an animal that stands for this long.
    pub(in crate::rig) fn of_standing(seconds: f64) -> Self {
        Self { pose: [0, time_grade(seconds), 0, 0], hinges: [0; 2] }
    }

    /// `clip` is a humanoid.
    pub(in crate::rig) fn of(clip: &Clip) -> Self {
        let sample = Pose::sample(
            clip,
            SAMPLE_FRAMES.min(clip.frames().div_ceil(clip.frames_in(SAMPLE_STEP_S).max(1))),
        );
        let stance = NeutralStance::find(clip, &sample);
        let upright = sample.iter().filter(|pose| pose.is_upright()).count() as f64;
        let seconds = upright / sample.len() as f64 * clip.frames() as f64 / clip.fps();
        let time = time_grade(seconds);

        let bearing = || Bearing::of(clip, &sample, &stance);
        let agreement = |own: Bearing| u8::MAX - (own.pitch_deg.abs() / PITCH_GRADE) as u8;
        let trust = stance.trust as u8;
        let pose = match stance.trust {
            // A pose that a short cut happens to open in must not outrank a long take.
            Trust::Habit | Trust::Glimpsed => [0, time, trust, 0],
            Trust::Acted => [trust, time, bearing().map_or(0, agreement), 0],
            Trust::Modelled => [trust, time, 0, 0],
            // It gives way only as far as the clip that agrees with it best demands.
            Trust::Stated | Trust::Inserted => bearing().map_or([trust, 0, 0, time], |own| {
                [trust, 1 + u8::from(own.in_walk), agreement(own), time]
            }),
        };
        let bent = LimbAxes::all().filter(|limb| sample.iter().any(|pose| is_bent(pose, limb)));
        Self { pose, hinges: [bent.count() as u8, time] }
    }
}

fn time_grade(seconds: f64) -> u8 {
    ((4.0 * seconds.min(AMPLE_S)) as u32).checked_ilog2().map_or(0, |log| log as u8 + 1)
}
