//! Finding the clips that were read in another unit than the rest of their skeleton's.

use serde::{Deserialize, Serialize};

use crate::base::{Code, Note};
use crate::dataset::ClipRow;
use crate::math::Vec3;
use crate::motion::Unit;

/// The factor by which two people differ in size. The nearest two known units differ by 1.77.
const SAME_SIZE: f32 = 1.5;

/// The units that some clips were read in.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Scales(Vec<Scale>);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Scale {
    metres_per_unit: f64,
    /// Of the first of the clips.
    size_m: f32,
    clips: u64,
}

impl Scales {
    pub(super) fn add(&mut self, scale: Scale) {
        match self.0.iter_mut().find(|own| own.metres_per_unit == scale.metres_per_unit) {
            Some(own) => own.clips += scale.clips,
            None => self.0.push(scale),
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|&scale| self.add(scale));
    }

    /// A doubt about a clip whose unit is not the commonest, unless it gives the usual size.
    pub(super) fn note(&self, clip: &ClipRow) -> Option<Note> {
        let (own, usual) = (Scale::of(clip), self.0.iter().rev().max_by_key(|own| own.clips)?);
        let ratio = own.size_m / usual.size_m;
        if own.metres_per_unit == usual.metres_per_unit
            || ratio.max(1.0 / ratio) < SAME_SIZE
            || ratio.is_nan()
        {
            return None;
        }
        let message = format!(
            "read as {}, which makes it {ratio:.2} times the size of this skeleton's clips in {}; if either is wrong, set `unit` in a rule",
            Unit::new(own.metres_per_unit)?,
            Unit::new(usual.metres_per_unit)?
        );
        Some(Note::new(Code::RigDiffersFromOthers, message))
    }
}

impl Scale {
    pub(super) fn of(clip: &ClipRow) -> Self {
        // The root and the hips below it often rest wherever the take starts.
        let bones = clip.offsets.as_chunks::<3>().0.iter().skip(2);
        let size_m = bones.map(|&bone| Vec3::from(bone).norm()).sum();
        Self { metres_per_unit: clip.metres_per_unit, size_m, clips: 1 }
    }
}
