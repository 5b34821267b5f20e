//! `loop`: a clip whose end leads into its start.

use serde::{Deserialize, Serialize};

use super::{Annotation, BadOption, Effect, Stage};
use crate::base::{Code, Result};
use crate::motion::{Clip, Limits};
use crate::repair::cycle::{MIN_FRAMES, Seam, best_cycle, close, mismatch};
use crate::rig::Jointing;

/// Degrees between the ends of a joint. Closing more than this makes up a movement.
const FAR_APART_DEG: f32 = 30.0;

/// Blends a clip's ends so that it plays as a seamless loop.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Loop {
    /// The share of the difference between the ends that is closed, from 0 to 1.
    weight: f64,
    /// Seconds on each side of the seam over which the difference in pose fades, up to half the
    /// clip.
    fade_s: f64,
    /// Seconds that may be cut from each end, up to a third of the clip, to find the ends that
    /// match best.
    search_s: f64,
}

impl Default for Loop {
    fn default() -> Self {
        Self { weight: 1.0, fade_s: 0.5, search_s: 0.0 }
    }
}

impl Stage for Loop {
    fn check(&self) -> Result<(), BadOption> {
        BadOption::unless_share("weight", self.weight)?;
        BadOption::unless_from_zero("search_s", self.search_s)?;
        BadOption::unless_positive("fade_s", self.fade_s)
    }

    fn effect(&self) -> Effect {
        Effect { breaks: &[Annotation::Gait, Annotation::Features], ..Effect::default() }
    }

    fn measures(&self) -> Vec<&'static str> {
        vec![
            "pose_before_deg",
            "pose_after_deg",
            "velocity_before_deg_per_s",
            "velocity_after_deg_per_s",
            "travel_x_m",
            "travel_z_m",
        ]
    }

    fn jointing(&self) -> Option<Jointing> {
        Some(Jointing::Followers)
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        let frames = clip.frames();
        if frames < MIN_FRAMES {
            let message = format!("left as it was: a loop needs {MIN_FRAMES} frames or more");
            clip.note(Code::LoopTooShort, message);
            return Ok(vec![clip]);
        }
        let is_on = self.weight > 0.0;
        let (kept, seam) = best_cycle(&clip, if is_on { self.search_s as f32 } else { 0.0 });
        if kept.len() < frames {
            clip = clip.slice(kept.clone());
        }
        let before = mismatch(&clip, seam);
        let mut after = before;
        if is_on {
            let travel = close(&mut clip, seam, self.fade_s as f32, self.weight as f32);
            after = mismatch(&clip, seam);
            if seam == Seam::LastFrame {
                clip = clip.slice(0..clip.frames() - 1);
            }
            clip.measures.insert("loop.travel_x_m".into(), travel.x);
            clip.measures.insert("loop.travel_z_m".into(), travel.z);
        }
        for (when, [pose, velocity]) in [("before", before), ("after", after)] {
            clip.measures.insert(format!("loop.pose_{when}_deg"), pose);
            clip.measures.insert(format!("loop.velocity_{when}_deg_per_s"), velocity.min(f32::MAX));
        }
        if clip.frames() < frames {
            let (first, last) = (kept.start, kept.start + clip.frames() - 1);
            clip.note(
                Code::LoopCut,
                format!("kept frames {first} to {last} of {frames} as the cycle"),
            );
        }
        if is_on && before[0] > FAR_APART_DEG {
            let message = format!(
                "closed a difference of {:.0} degrees, so the clip may be no cycle; raise \
                 `search_s`, or `trim` it first",
                before[0]
            );
            clip.note(Code::LoopFarApart, message);
        }
        Ok(vec![clip])
    }
}
