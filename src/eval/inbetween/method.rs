//! What a method is given and what it returns.

use super::{Protocol, Window};
use crate::base::Result;
use crate::math::Vec3;
use crate::motion::{Clip, Poses, Skeleton};

/// Anything that fills gaps: a baseline, a file of predictions or a model.
pub(crate) trait Method {
    /// How many frames after the target it is shown. Results label a method that asks for any.
    fn frames_past_target(&self) -> usize {
        0
    }

    /// Whether one failed window voids the gap's scores, since a fallback could beat the real
    /// prediction.
    fn must_answer_all(&self) -> bool {
        false
    }

    /// One answer for each query; `None` counts as a failure, and an error ends the run.
    ///
    /// The queries of a batch have one gap. Calls come one at a time, from the caller's thread.
    fn predict(&self, batch: &[Query]) -> Result<Vec<Option<Prediction>>>;
}

/// A method under the name that results give it.
pub(crate) struct Entrant<'a> {
    pub(crate) name: String,
    pub(crate) method: Box<dyn Method + 'a>,
}

/// Cancellation check, called between batches on the caller's thread. An error ends the run.
pub(crate) type Proceed<'a> = &'a dyn Fn() -> Result<()>;

/// All that a method may learn from.
#[derive(Clone, Copy)]
pub(crate) struct Training<'a> {
    /// On the test clips' joints. There may be none.
    pub(crate) clips: &'a [Clip],
    pub(crate) protocol: &'a Protocol,
}

impl<'a> Training<'a> {
    pub(crate) fn windows(self) -> impl Iterator<Item = Window<'a>> {
        self.clips.iter().flat_map(move |clip| self.windows_of(clip))
    }

    pub(super) fn windows_of(self, clip: &'a Clip) -> impl Iterator<Item = Window<'a>> {
        Window::all(clip, self.protocol.train_window, self.protocol.train_stride, self.protocol)
    }
}

/// One gap to fill. It gives no access to the hidden frames.
pub(crate) struct Query<'a> {
    pub(crate) clip_id: &'a str,
    /// The window's first frame in its clip.
    pub(crate) start: usize,
    pub(crate) skeleton: &'a Skeleton,
    pub(crate) fps: f64,
    /// How many frames are hidden.
    pub(crate) gap: usize,
    /// The frames before the gap, at least one.
    pub(crate) context: Poses,
    /// The frame after the gap, then as many of those asked for as the window holds.
    pub(crate) target: Poses,
}

impl<'a> Query<'a> {
    pub(crate) fn new(window: &Window<'a>, context: usize, gap: usize, past_target: usize) -> Self {
        let (clip, target) = (window.clip, context + gap);
        Self {
            clip_id: clip.id(),
            start: window.start,
            skeleton: clip.skeleton(),
            fps: clip.fps(),
            gap,
            context: window.poses(0..context),
            target: window.poses(target..(target + 1 + past_target).min(window.length)),
        }
    }
}

/// The hidden frames. One of another size, or that is not finite, counts as a failure.
#[derive(Clone, Debug)]
pub(crate) struct Prediction {
    /// Scoring normalises the rotations and makes their signs continuous with the context.
    pub(crate) poses: Poses,
    /// World positions, frame-major, from a method that does not derive them from `poses`.
    pub(crate) positions: Option<Vec<Vec3>>,
}

impl From<Poses> for Prediction {
    fn from(poses: Poses) -> Self {
        Self { poses, positions: None }
    }
}
