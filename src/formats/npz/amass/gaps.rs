//! Cutting a tracked person's motion where the tracker lost them.

use std::ops::Range;

use crate::base::{Code, Note, Result};
use crate::math::stats::{mean, quantile};
use crate::motion::{Limits, RawClip};

/// The frames that take as much memory as one more clip's skeleton and notes.
pub(in crate::formats::npz) const SKELETON_FRAMES: usize = 16;

/// A step of more than this many usual steps is a gap.
const GAP: f32 = 1.5;

/// A clip for each unbroken run of `frame_ids`. After a cut, each is named by its first frame's id.
/// `is_video_rate` tells that the clip's rate counts ids, which may be more than its rows.
pub(super) fn cut(
    mut clip: RawClip,
    frame_ids: &[i64],
    is_video_rate: bool,
    limits: &Limits,
) -> Result<Vec<RawClip>> {
    let step = |before: &i64, after: &i64| after.saturating_sub(*before) as f32;
    let mut steps = Vec::from_iter(frame_ids.windows(2).map(|pair| step(&pair[0], &pair[1])));
    // A tracker may look at every second frame, or at every third or fourth.
    let unbroken = 0.0..=GAP * quantile(&mut steps, 0.75).unwrap_or(1.0).max(1.0);
    let stride = mean(steps.into_iter().filter(|own| unbroken.contains(own)));
    let stride = f64::from(stride.unwrap_or(1.0).max(1.0));
    if is_video_rate && stride > 1.0 {
        clip.fps /= stride;
        let message =
            format!("has one in {stride:.2} of the video's frames, so its rate is {:.2}", clip.fps);
        clip.notes.push(Note::new(Code::NpzFrameStride, message));
    }
    let mut runs: Vec<Range<usize>> = Vec::new();
    for run in frame_ids.chunk_by(|before, after| unbroken.contains(&step(before, after))) {
        let start = runs.last().map_or(0, |last| last.end);
        runs.push(start..start + run.len());
    }
    let video_fps = stride * clip.fps;
    let start_s = |id: i64| id.max(0) as f64 / video_fps;
    clip.start_s = frame_ids.first().map_or(0.0, |&id| start_s(id));
    if runs.len() < 2 {
        return Ok(vec![clip]);
    }
    limits
        .check_clip(clip.skeleton.len(), (frame_ids.len() + SKELETON_FRAMES * runs.len()) as u64)?;
    let message =
        format!("cut into {} clips, at the frames where the person was not tracked", runs.len());
    clip.notes.push(Note::new(Code::NpzCutAtGaps, message));
    let no_frames = clip.poses.slice(0..0);
    let poses = std::mem::replace(&mut clip.poses, no_frames);
    let is_ordered = frame_ids.is_sorted_by(|before, after| before < after);
    let piece = |run: Range<usize>| {
        let first = if is_ordered { frame_ids[run.start] } else { run.start as i64 };
        let person = clip.animation.as_ref().map_or(String::new(), |name| format!("{name}."));
        RawClip {
            animation: Some(format!("{person}frame{first}")),
            start_s: start_s(first),
            poses: poses.slice(run),
            ..clip.clone()
        }
    };
    Ok(runs.into_iter().map(piece).collect())
}
