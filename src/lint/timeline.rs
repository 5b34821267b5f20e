//! A clip's keys as frames.

use crate::formats::gltf::{Animation, Document, Trs};

/// Frames a second, tried in this order for keys too sparse to show their own rate.
const USUAL_RATES: [f64; 6] = [30.0, 24.0, 25.0, 60.0, 50.0, 120.0];
/// Frames a second. Keys slower than this are poses set by hand, and faster ones mark a cut.
const BAKED_RATES: std::ops::RangeInclusive<f64> = 9.5..=2000.0;
/// Frames. Allows for times that were rounded to milliseconds at 60 fps.
const OFF_GRID: f64 = 0.05;
/// A measured rate this near a whole number, as a share of it, is that number. 29.97 is not 30.
const RATE_ROUNDING: f64 = 2e-4;

pub(crate) struct Timeline {
    /// Seconds: the distinct finite times of all channels, rising. At least one.
    times: Vec<f32>,
    /// The rate of the closest keys, or else a usual rate that they lie on, or else 30.
    pub(crate) fps: f64,
}

impl Timeline {
    pub(crate) fn of(clip: &Animation) -> Self {
        let mut channels: Vec<_> = clip.channels.iter().map(|channel| &channel.times).collect();
        channels.dedup();
        let mut times: Vec<f32> =
            channels.into_iter().flatten().copied().filter(|time| time.is_finite()).collect();
        times.sort_by(f32::total_cmp);
        times.dedup();
        if times.is_empty() {
            times.push(0.0);
        }
        let mut timeline = Self { times, fps: USUAL_RATES[0] };
        let mut rates = timeline.baked_rate().into_iter().chain(USUAL_RATES);
        timeline.fps = rates.find(|&fps| timeline.first_off(fps).is_none()).unwrap_or(timeline.fps);
        timeline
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
        self.times.iter().copied().find(|&time| {
            let frame = (f64::from(time) - f64::from(self.start())) * fps;
            (frame - frame.round()).abs() > OFF_GRID
        })
    }

    fn baked_rate(&self) -> Option<f64> {
        let gaps = || self.times.windows(2).map(|pair| f64::from(pair[1]) - f64::from(pair[0]));
        let least = gaps().reduce(f64::min)?;
        // Counting gap by gap keeps the rounding of one from adding up over a long clip.
        let fps = gaps().map(|gap| (gap / least).round()).sum::<f64>() / self.seconds();
        let fps = if (fps - fps.round()).abs() < RATE_ROUNDING * fps { fps.round() } else { fps };
        BAKED_RATES.contains(&fps).then_some(fps)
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
