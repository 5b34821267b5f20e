//! Velocities along a path, at any frame rate.

use crate::math::Vec3;
use crate::motion::Clip;

/// Half the window of the central difference, in seconds. It is one frame at 30 fps, so that higher
/// rates see the same speeds and no more noise.
const VELOCITY_REACH_S: f32 = 1.0 / 30.0;

/// `measure` of the velocity in each frame. A clip of one frame is at rest.
pub(super) fn map_velocities<T>(clip: &Clip, path: &[Vec3], measure: impl Fn(Vec3) -> T) -> Vec<T> {
    let (frames, fps) = (path.len(), clip.fps() as f32);
    let reach = clip.frames_in(VELOCITY_REACH_S).clamp(1, frames);
    let near_an_end = |frame: usize| {
        let (from, to) = (frame.saturating_sub(reach), (frame + reach).min(frames - 1));
        measure((path[to] - path[from]) * (fps / (to - from).max(1) as f32))
    };
    let mut values: Vec<T> = Vec::with_capacity(frames);
    values.extend((0..reach).map(near_an_end));
    let (later, rate) = (&path[frames.min(2 * reach)..], fps / (2 * reach) as f32);
    values.extend(path.iter().zip(later).map(|(from, to)| measure((to - from) * rate)));
    values.extend((values.len()..frames).map(near_an_end));
    values
}
