//! Unreached goals, as data.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::math::runs_above;
use crate::motion::Clip;

/// A run of frames in which a joint fell short of its goal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Miss {
    pub(crate) joint: String,
    pub(crate) start_frame: usize,
    /// Exclusive.
    pub(crate) end_frame: usize,
    /// The largest distance in the run.
    pub(crate) distance_m: f32,
}

impl Miss {
    /// The runs in which `distances`, in metres for each frame, exceed `tolerance` leg lengths.
    pub(crate) fn find(clip: &Clip, joint: usize, distances: &[f32], tolerance: f32) -> Vec<Self> {
        let miss = |frames: Range<usize>| Self {
            joint: clip.skeleton()[joint].name.clone(),
            start_frame: frames.start,
            end_frame: frames.end,
            distance_m: distances[frames].iter().copied().fold(0.0, f32::max),
        };
        runs_above(distances, tolerance * clip.body.leg_length).into_iter().map(miss).collect()
    }

    /// The run as text, with an inclusive last frame.
    pub(crate) fn frames(&self) -> String {
        match (self.start_frame, self.end_frame.saturating_sub(1)) {
            (first, last) if first < last => format!("frames {first} to {last}"),
            (only, _) => format!("frame {only}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_miss_is_told_by_its_first_and_last_frame() {
        let miss =
            |end_frame| Miss { joint: "a".into(), start_frame: 3, end_frame, distance_m: 1.0 };
        assert_eq!([miss(4).frames(), miss(6).frames()], ["frame 3", "frames 3 to 5"]);
    }
}
