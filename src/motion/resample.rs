//! Poses between frames.

use super::{Clip, Flags, Limits, Poses};
use crate::base::Result;
use crate::math::{Vec3, make_continuous, slerp};

/// Frames. A time within this tolerance of a frame is snapped to it.
const ON_FRAME: f64 = 1e-6;

impl Poses {
    /// The poses at `times`, which are in frames and are clamped to the clip.
    pub(crate) fn sample(&self, times: impl ExactSizeIterator<Item = f64>) -> Self {
        let mut rotations = Vec::with_capacity(times.len() * self.joints());
        let mut translations = Vec::with_capacity(times.len() * self.translated_joints().len());
        for time in times {
            let time = time.clamp(0.0, (self.frames() - 1) as f64);
            let frame = (time + ON_FRAME) as usize;
            let share = time - frame as f64;
            if share < ON_FRAME {
                rotations.extend_from_slice(self.rotations_at(frame));
                translations.extend_from_slice(self.translations_at(frame));
                continue;
            }
            let turns = self.rotations_at(frame).iter().zip(self.rotations_at(frame + 1));
            rotations.extend(turns.map(|(a, b)| slerp(a, b, share as f32)));
            let moves = self.translations_at(frame).iter().zip(self.translations_at(frame + 1));
            translations.extend(moves.map(|(a, b)| lerp(a, b, share)));
        }
        // Samples far apart can be over half a turn from each other.
        make_continuous(&mut rotations, self.joints());
        Self::new(self.joints(), rotations, self.translated_joints().to_vec(), translations)
    }
}

/// In float64, so that a constant stays exactly constant and nothing overflows.
fn lerp(a: &Vec3, b: &Vec3, share: f64) -> Vec3 {
    a.cast::<f64>().lerp(&b.cast(), share).cast()
}

impl Flags {
    /// The rows nearest to `times`, which count in frames.
    pub(crate) fn sample(&self, times: impl Iterator<Item = f64>) -> Self {
        let last = self.values.len() / self.width - 1;
        let rows = times.flat_map(|time| self.at((time.round() as usize).min(last)));
        Self { width: self.width, values: rows.copied().collect() }
    }
}

impl Clip {
    /// The clip at the same rate, playing `factor` times as fast, sampled as by [`Clip::resample`].
    pub(crate) fn at_speed(mut self, factor: f64, limits: &Limits) -> Result<Self> {
        let (fps, poses) = (self.fps(), self.poses().clone());
        self.set_motion(poses, fps * factor);
        self.resample(fps, limits)?;
        self.mark_speed(factor);
        Ok(self)
    }

    /// How many frames it would have at `fps`.
    pub(crate) fn frames_at(&self, fps: f64) -> u64 {
        let duration_s = (self.frames() - 1) as f64 / self.fps();
        ((duration_s * fps + ON_FRAME) as u64).saturating_add(1)
    }

    /// A copy of `count` frames from `start` on, `step` apart, at the rate that they then have.
    /// Contacts go with their frames. Gait, whose events may fall between them, is dropped.
    pub(crate) fn every(&self, start: usize, count: usize, step: usize) -> Self {
        let mut clip = self.slice(start..start + (count - 1) * step + 1);
        if step == 1 {
            return clip;
        }
        let times = (0..count).map(|k| (k * step) as f64);
        let mut contacts = clip.annotations.contacts.take();
        clip.sample(times.clone(), self.fps() / step as f64);
        if let Some(contacts) = &mut contacts {
            contacts.touching = contacts.touching.sample(times.clone());
            contacts.planted = contacts.planted.sample(times);
        }
        clip.annotations.contacts = contacts;
        clip
    }

    /// Samples the motion at the times k / `fps` that lie within it. Supplied labels follow by
    /// nearest frame and columns by their `sampling`. Contacts and gait are dropped.
    pub(crate) fn resample(&mut self, fps: f64, limits: &Limits) -> Result<()> {
        let source_fps = self.fps();
        if fps == source_fps {
            return Ok(());
        }
        let frames = self.frames_at(fps);
        limits.check_clip(self.skeleton().len(), frames)?;

        self.sample((0..frames as usize).map(|k| k as f64 * source_fps / fps), fps);
        Ok(())
    }

    fn sample(&mut self, times: impl ExactSizeIterator<Item = f64> + Clone, fps: f64) {
        let found = &mut self.annotations;
        (found.contacts, found.gait) = (None, None);
        found.source_contacts.iter_mut().for_each(|flags| *flags = flags.sample(times.clone()));
        found.columns = found.columns.iter().filter_map(|old| old.sample(times.clone())).collect();
        self.set_motion(self.poses().sample(times), fps);
    }
}
