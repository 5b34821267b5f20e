//! Detection of repeated frames. They may be intended, so they are not removed.

use std::ops::Range;

use crate::math::angle_between;
use crate::motion::{Clip, Poses};

/// Seconds. A living body is never exactly still this long; a stalled recorder is.
const MIN_FREEZE_S: f32 = 0.2;
/// Radians, about 0.05 degrees: the rounding of an exporter that closes a loop.
const SAME_ROTATION: f32 = 1e-3;

/// The stretches in which no value changes at all.
pub(crate) fn frozen_stretches(clip: &Clip) -> Vec<Range<usize>> {
    let least_steps = clip.frames_in(MIN_FREEZE_S).max(2);
    let mut stretches = Vec::new();
    let mut start = 0;
    for end in 1..=clip.frames() {
        if end == clip.frames() || !repeats_previous(clip.poses(), end) {
            if end - start > least_steps {
                stretches.push(start..end);
            }
            start = end;
        }
    }
    stretches
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ClosingFrame {
    /// It has the first frame's pose, wherever the root has travelled.
    RepeatsFirst,
    RepeatsPrevious,
}

/// What the last frame of a clip repeats, if the clip is moving up to it.
pub(crate) fn closing_frame(clip: &Clip) -> Option<ClosingFrame> {
    let (poses, last) = (clip.poses(), clip.frames() - 1);
    let has_first_pose = |frame: usize| {
        let mut pairs = poses.rotations_at(0).iter().zip(poses.rotations_at(frame));
        pairs.all(|(a, b)| angle_between(a, b) < SAME_ROTATION)
    };
    if last < 2 {
        None
    } else if has_first_pose(last) && !has_first_pose(last - 1) {
        Some(ClosingFrame::RepeatsFirst)
    } else {
        (repeats_previous(poses, last) && !repeats_previous(poses, last - 1))
            .then_some(ClosingFrame::RepeatsPrevious)
    }
}

fn repeats_previous(poses: &Poses, frame: usize) -> bool {
    poses.translations_at(frame) == poses.translations_at(frame - 1)
        && poses.rotations_at(frame) == poses.rotations_at(frame - 1)
}
