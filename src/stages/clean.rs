//! `clean`: faults of capture and export.

use serde::{Deserialize, Serialize};

use super::{Annotation, Effect, Stage};
use crate::base::{Code, Result};
use crate::motion::{Clip, Limits};
use crate::repair::{self, ClosingFrame};

/// Removes calibration frames and one-frame spikes.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Clean {
    /// Drop a first frame that is unrelated to the motion, such as a T-pose.
    pub(crate) drop_calibration: bool,
    /// Where a joint jumps away for one frame, put it halfway between the neighbouring frames.
    pub(crate) repair_spikes: bool,
}

impl Default for Clean {
    fn default() -> Self {
        Self { drop_calibration: true, repair_spikes: true }
    }
}

impl Stage for Clean {
    fn suits_robots(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        Effect { breaks: Annotation::ALL, ..Effect::default() }
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        if self.drop_calibration && repair::starts_with_calibration(&clip) {
            clip = clip.slice(1..clip.frames());
            let message = "dropped the first frame, a pose unrelated to the motion after it";
            clip.note(Code::CleanCalibrationFrame, message);
        }
        if self.drop_calibration {
            drop_blended_start(&mut clip);
        }
        if self.repair_spikes {
            repair_spikes(&mut clip);
        }
        note_frozen_stretches(&mut clip);
        note_closing_frame(&mut clip);
        Ok(vec![clip])
    }
}

/// Notes give times in the source, since a later stage may number the frames anew.
fn source_time(clip: &Clip, frame: usize) -> String {
    format!("{:.3} s", clip.source_time_s(frame))
}

fn repair_spikes(clip: &mut Clip) {
    let spikes = repair::repair_spikes(clip);
    if let Some(first) = spikes.first() {
        let (count, name) = (spikes.len(), &clip.skeleton()[first.joint].name);
        let time = source_time(clip, first.frame);
        let message = format!("repaired {count} one-frame spike(s), first in {name:?} at {time}");
        clip.note(Code::CleanSpikes, message);
    }
}

fn drop_blended_start(clip: &mut Clip) {
    if let Some(settled) = repair::blended_start(clip) {
        let time = source_time(clip, settled);
        let message = format!(
            "dropped a start that leaps out of an unrelated pose; the motion begins at {time}"
        );
        *clip = clip.slice(settled..clip.frames());
        clip.note(Code::CleanBlendedStart, message);
    }
}

fn note_frozen_stretches(clip: &mut Clip) {
    let stretches = repair::frozen_stretches(clip);
    if let Some(longest) = stretches.iter().max_by_key(|stretch| stretch.len()) {
        let count = stretches.len();
        let noun = if count == 1 { "stretch" } else { "stretches" };
        let [first, last] = [longest.start, longest.end - 1].map(|frame| source_time(clip, frame));
        let message = format!(
            "kept {count} {noun} in which nothing moves, the longest from {first} to {last}"
        );
        clip.note(Code::CleanFrozen, message);
    }
}

fn note_closing_frame(clip: &mut Clip) {
    let repeated = match repair::closing_frame(clip) {
        Some(ClosingFrame::RepeatsFirst) => "the first pose, so a loop would show it twice",
        Some(ClosingFrame::RepeatsPrevious) => "the one before it",
        None => return,
    };
    clip.note(Code::CleanClosingFrame, format!("kept a last frame that repeats {repeated}"));
}
