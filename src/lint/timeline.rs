//! A clip's keys as frames.

use crate::formats::gltf::{Animation, Document, Trs};
use crate::formats::timing::{guess_rate, off_frame};

pub(crate) struct Timeline {
    /// Seconds: the distinct finite times of all channels, rising. At least one.
    times: Vec<f32>,
    /// As the glTF reader would guess it from the keys.
    pub(crate) fps: f64,
}

impl Timeline {
    pub(crate) fn of(clip: &Animation) -> Self {
        let mut channels: Vec<_> = clip.channels.iter().map(|channel| &channel.times[..]).collect();
        channels.dedup();
        let mut times: Vec<f32> =
            channels.iter().copied().flatten().copied().filter(|time| time.is_finite()).collect();
        times.sort_by(f32::total_cmp);
        times.dedup();
        if times.is_empty() {
            times.push(0.0);
        }
        let span = [times[0], times[times.len() - 1]].map(f64::from);
        Self { fps: guess_rate(&channels, &times, span, None).fps, times }
    }

    /// The time of the first key, which is frame 0.
    pub(crate) fn start(&self) -> f32 {
        self.times[0]
    }

    pub(crate) fn end(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    pub(crate) fn seconds(&self) -> f64 {
        f64::from(self.end()) - f64::from(self.start())
    }

    /// Both ends count.
    pub(crate) fn frames(&self) -> usize {
        self.frame(self.end()).saturating_add(1)
    }

    /// The frame nearest to `time`.
    pub(crate) fn frame(&self, time: f32) -> usize {
        ((f64::from(time) - f64::from(self.start())) * self.fps).round() as usize
    }

    /// The time of the first key that falls between two frames at `fps`.
    pub(crate) fn first_off(&self, fps: f64) -> Option<f32> {
        off_frame(&self.times, self.start().into(), fps).next()
    }
}

/// Every node in its parent's space at `time`. What the clip does not key is at rest.
pub(crate) fn pose_at(document: &Document, clip: &Animation, time: f32) -> Vec<Trs> {
    let mut pose: Vec<Trs> = document.nodes.iter().map(|node| node.rest).collect();
    for channel in &clip.channels {
        channel.apply(time, &mut pose[channel.node]);
    }
    pose
}
