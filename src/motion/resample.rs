//! Poses between frames.

use super::{Clip, Flags, Limits, Poses};
use crate::base::Result;
use crate::math::{Vec3, make_continuous, slerp};

/// Frames. A time this near a frame is that frame, and only rounding says otherwise.
const ON_FRAME: f64 = 1e-6;

impl Poses {
    /// The poses at `places`, which count in frames and are held to the first and last.
    pub(crate) fn sample(&self, places: impl ExactSizeIterator<Item = f64>) -> Self {
        let mut rotations = Vec::with_capacity(places.len() * self.joints());
        let mut translations = Vec::with_capacity(places.len() * self.translated_joints().len());
        for place in places {
            let place = place.clamp(0.0, (self.frames() - 1) as f64);
            let frame = (place + ON_FRAME) as usize;
            let share = place - frame as f64;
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
    /// The rows nearest to `places`, which count in frames.
    pub(crate) fn sample(&self, places: impl Iterator<Item = f64>) -> Self {
        let last = self.values.len() / self.width - 1;
        let rows = places.flat_map(|place| self.at((place.round() as usize).min(last)));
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
    #[cfg(feature = "python")]
    pub(crate) fn every(&self, start: usize, count: usize, step: usize) -> Self {
        let mut clip = self.slice(start..start + (count - 1) * step + 1);
        if step == 1 {
            return clip;
        }
        let places = (0..count).map(|k| (k * step) as f64);
        clip.set_motion(clip.poses().sample(places.clone()), self.fps() / step as f64);
        let found = &mut clip.annotations;
        let contacts =
            found.contacts.iter_mut().flat_map(|own| [&mut own.touching, &mut own.planted]);
        for flags in contacts.chain(&mut found.source_contacts).chain(&mut found.hands_near) {
            *flags = flags.sample(places.clone());
        }
        found.gait = None;
        clip
    }

    /// Samples the motion at the times k / `fps` that lie within it. Supplied labels follow by
    /// nearest frame; contacts and gait, which would no longer be true, are dropped.
    pub(crate) fn resample(&mut self, fps: f64, limits: &Limits) -> Result<()> {
        let source_fps = self.fps();
        if fps == source_fps {
            return Ok(());
        }
        let frames = self.frames_at(fps);
        limits.check_clip(self.skeleton().len(), frames)?;

        let places = (0..frames as usize).map(|k| k as f64 * source_fps / fps);
        let labels = std::mem::take(&mut self.annotations).source_contacts;
        self.annotations.source_contacts = labels.map(|labels| labels.sample(places.clone()));
        self.set_motion(self.poses().sample(places), fps);
        Ok(())
    }
}
