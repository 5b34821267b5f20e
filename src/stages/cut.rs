//! `cut`: takes out what no repair mends, and keeps the parts between.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{BadOption, Effect, Stage};
use crate::base::{Code, Error, Result};
use crate::motion::{Clip, Limits};
use crate::repair::cut::{self, Break};
use crate::rig::{self, Jointing};

/// Faults that a message spells out.
const LISTED: usize = 3;

/// Cuts out pops, freezes and broken limbs, and keeps the parts between them.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Cut {
    /// A jump of a limb or of the whole body is a pop if its `pop_ratio` is above this.
    max_pop_ratio: f64,
    /// A knee or an elbow is broken if it bends further than this past straight. 90 turns the test
    /// off.
    max_backward_deg: f64,
    /// Seconds that are also dropped on each side of a fault.
    margin_s: f64,
    /// Parts shorter than this are dropped.
    min_length_s: f64,
}

impl Default for Cut {
    fn default() -> Self {
        Self { max_pop_ratio: 1.0, max_backward_deg: 45.0, margin_s: 0.1, min_length_s: 1.0 }
    }
}

impl Stage for Cut {
    fn check(&self) -> Result<(), BadOption> {
        BadOption::unless_positive("max_pop_ratio", self.max_pop_ratio)?;
        BadOption::unless_within("max_backward_deg", self.max_backward_deg, [1.0, 90.0])?;
        BadOption::unless_from_zero("margin_s", self.margin_s)?;
        BadOption::unless_from_zero("min_length_s", self.min_length_s)
    }

    fn suits_robots(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        Effect::default()
    }

    fn apply(&self, clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        // Only the search needs a proper tree. The pieces are exact copies.
        let jointed = rig::jointed_for(&clip, Jointing::Body);
        let (pop, backward) = (self.max_pop_ratio as f32, self.max_backward_deg as f32);
        let breaks = cut::breaks(jointed.as_ref().unwrap_or(&clip), pop, backward);
        if breaks.is_empty() {
            return Ok(vec![clip]);
        }
        let (frames, faults) = (clip.frames(), describe(&clip, &breaks));
        let mut parts = cut::sound_parts(frames, &breaks, clip.frames_in(self.margin_s as f32));
        parts.retain(|part| part.len() >= clip.frames_in(self.min_length_s as f32));
        if parts.is_empty() {
            let message = format!("it has {faults}, and no sound part of {} s", self.min_length_s);
            return Err(Error::new(Code::FilterNothingLeft, message));
        }
        let kept: usize = parts.iter().map(Range::len).sum();
        let message = format!("cut the take at {faults}; kept {kept} of its {frames} frames");
        let mut pieces: Vec<Clip> = parts.into_iter().map(|part| clip.piece(part)).collect();
        pieces.iter_mut().for_each(|piece| piece.note(Code::CutFaults, message.clone()));
        Ok(pieces)
    }
}

/// As in "a pop (1.967 s), a freeze (4.000 s)", with times in the source.
fn describe(clip: &Clip, breaks: &[(Break, Range<usize>)]) -> String {
    let one = |(kind, frames): &(Break, Range<usize>)| {
        format!("{} ({:.3} s)", kind.name(), clip.source_time_s(frames.start))
    };
    let first = breaks.iter().take(LISTED).map(one).collect::<Vec<_>>().join(", ");
    match breaks.len().saturating_sub(LISTED) {
        0 => first,
        more => format!("{first} and {more} more fault(s)"),
    }
}
