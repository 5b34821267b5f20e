//! Where to cut a clip into pieces of one length.

use std::ops::Range;

/// Each whole window of `length` frames, `step` apart. Both are at least 1.
pub(crate) fn windows(frames: usize, length: usize, step: usize) -> Vec<Range<usize>> {
    let Some(last_start) = frames.checked_sub(length) else { return Vec::new() };
    (0..=last_start).step_by(step).map(|start| start..start + length).collect()
}
