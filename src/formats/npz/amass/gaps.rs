//! Cutting a tracked person's motion where the tracker lost them.

use std::ops::Range;

use crate::base::{Code, Note, Result};
use crate::motion::{Limits, RawClip};

/// The frames that take as much memory as one more clip's skeleton and notes.
pub(in crate::formats::npz) const SKELETON_FRAMES: usize = 16;

/// A clip for each unbroken run of `frame_ids`. After a cut, each is named by its first frame's id.
pub(super) fn cut(mut clip: RawClip, frame_ids: &[i64], limits: &Limits) -> Result<Vec<RawClip>> {
    let steps = frame_ids.windows(2).map(|pair| pair[1].saturating_sub(pair[0]));
    // A tracker may look at every second or third frame.
    let step = steps.filter(|&step| step > 0).min().unwrap_or(1);
    let mut runs: Vec<Range<usize>> = Vec::new();
    for run in frame_ids.chunk_by(|before, after| after.saturating_sub(*before) == step) {
        let start = runs.last().map_or(0, |last| last.end);
        runs.push(start..start + run.len());
    }
    let video_fps = step as f64 * clip.fps;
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
