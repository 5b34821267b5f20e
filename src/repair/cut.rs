//! Faults that no repair mends, and the sound parts of a take between them.

use std::ops::Range;

use super::frozen_stretches;
use crate::math::runs;
use crate::motion::Clip;
use crate::quality;

/// Seconds. A pose that is held exactly for this long shows no motion, wherever it lies.
const LONG_FREEZE_S: f32 = 1.0;
/// L/s. An animator eases into and out of a hold. A stalled recorder stops or resumes faster than this.
const ABRUPT_SPEED: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Break {
    /// Of one limb or of the whole body.
    Pop,
    Freeze,
    BrokenLimb,
}

impl Break {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Pop => "a pop",
            Self::Freeze => "a freeze",
            Self::BrokenLimb => "a broken limb",
        }
    }
}

/// Each fault with its frames, in order of start. A pop has the frames on both sides of its jump.
pub(crate) fn breaks(
    clip: &Clip,
    max_pop_ratio: f32,
    max_backward_deg: f32,
) -> Vec<(Break, Range<usize>)> {
    let pops = quality::pops_over(clip, max_pop_ratio).into_iter();
    let freezes = frozen_stretches(clip).into_iter().filter(|frames| is_stall(clip, frames));
    let limbs = quality::broken_limbs(clip, max_backward_deg).into_iter();
    let mut found: Vec<_> = pops.map(|run| (Break::Pop, run.start - 1..run.end)).collect();
    found.extend(freezes.map(|frames| (Break::Freeze, frames)));
    found.extend(limbs.map(|frames| (Break::BrokenLimb, frames)));
    found.sort_by_key(|(_, frames)| frames.start);
    found
}

fn is_stall(clip: &Clip, frozen: &Range<usize>) -> bool {
    let abrupt_step = ABRUPT_SPEED * clip.body.leg_length / clip.fps() as f32;
    let is_abrupt = |frame: usize| {
        let mut pairs = clip.positions_at(frame - 1).iter().zip(clip.positions_at(frame));
        pairs.any(|(from, to)| (to - from).norm() > abrupt_step)
    };
    let is_inside = frozen.start > 0 && frozen.end < clip.frames();
    frozen.len() >= clip.frames_in(LONG_FREEZE_S)
        || is_inside && (is_abrupt(frozen.start) || is_abrupt(frozen.end))
}

/// The stretches of `frames` frames that are more than `margin` frames from every break.
pub(crate) fn sound_parts(
    frames: usize,
    breaks: &[(Break, Range<usize>)],
    margin: usize,
) -> Vec<Range<usize>> {
    let (mut is_sound, mut done) = (vec![true; frames], 0);
    for (_, at) in breaks {
        let start = at.start.saturating_sub(margin).max(done);
        done = at.end.saturating_add(margin).clamp(done, frames);
        is_sound[start..done].fill(false);
    }
    runs(&is_sound).collect()
}
