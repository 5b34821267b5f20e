//! The stretches in which no foot comes to rest.

use std::ops::Range;

use super::posture::Posture;
use crate::contact::track::{Part, PointTrack};
use crate::math::joined_runs;
use crate::motion::Clip;

/// L/s under which a point rests, on clean capture.
const RESTING: f32 = 0.1;
/// Seconds either side of a frame that are looked at. A slide or a leap in clean capture is over
/// sooner than both together, and so is taken to be real.
const REACH_S: f32 = 1.25;
/// The share of that time for which something rests, even in a brisk walk.
const LEAST_RESTING: f32 = 0.25;
/// Seconds. A clip shorter than a step cannot show how it slips.
const MIN_CLIP_S: f32 = 0.3;
/// L above the hips from which a still hand may be what the body hangs from.
const OVERHEAD: f32 = 0.6;

/// Each has [`REACH_S`] of margin, in which a slip that sets in can be followed from zero.
pub(super) fn stretches(clip: &Clip, tracks: &[PointTrack]) -> Vec<Range<usize>> {
    let (frames, leg) = (clip.frames(), clip.body.leg_length);
    if ((frames - 1) as f64) < f64::from(MIN_CLIP_S) * clip.fps() {
        return Vec::new();
    }
    let mut rests = vec![false; frames];
    for track in tracks.iter().filter(|track| track.part.is_foot()) {
        rests.iter_mut().zip(&track.speeds).for_each(|(rests, &own)| *rests |= own < RESTING * leg);
    }
    let reach = clip.frames_in(REACH_S).min(frames);
    if !restless(&rests, reach).contains(&true) {
        return Vec::new();
    }
    let posture = Posture::of(clip);
    for (frame, rests) in rests.iter_mut().enumerate().filter(|(_, rests)| !**rests) {
        *rests = posture.is_down(clip, frame);
    }
    for hand in tracks.iter().filter(|track| matches!(track.part, Part::Hand(_))) {
        for (frame, hips) in clip.path(clip.body.hips).enumerate() {
            rests[frame] |=
                hand.speeds[frame] < RESTING * leg && hand.heights[frame] - hips.y > OVERHEAD * leg;
        }
    }
    let widened = |run: Range<usize>| run.start.saturating_sub(reach)..frames.min(run.end + reach);
    joined_runs(&restless(&rests, reach), 2 * reach + 1).into_iter().map(widened).collect()
}

/// For each frame, whether too few of those within `reach` rest. At an end the window moves inwards.
fn restless(rests: &[bool], reach: usize) -> Vec<bool> {
    let width = rests.len().min(2 * reach + 1);
    let least = (LEAST_RESTING * width as f32).ceil() as u32;
    let mut count = rests[..width].iter().map(|&rests| u32::from(rests)).sum::<u32>();
    let mut flags = vec![count < least; width.div_ceil(2)];
    flags.extend(rests.iter().zip(&rests[width..]).map(|(&leaving, &entering)| {
        count = count + u32::from(entering) - u32::from(leaving);
        count < least
    }));
    flags.resize(rests.len(), count < least);
    flags
}
