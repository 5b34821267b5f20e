//! How the supporting foot slips over the ground, and how noisy it is.
//!
//! Suits drift, video gets the length of a path wrong, and a game's loops stay in place. Each moves
//! the whole body, so the foot that bears it shows the fault. Clean capture costs only a scan.

mod estimate;
mod keyed_ground;
mod posture;
mod restless;

use std::ops::Range;

use super::track::{PointTrack, plain_tracks};
use crate::math::Vec3;
use crate::motion::Clip;

/// A stretch of a clip in which no foot comes to rest. Speeds are in metres a second.
pub(crate) struct Slip {
    pub(crate) frames: Range<usize>,
    /// The horizontal velocity of whatever supports the body, in each of those frames.
    pub(crate) velocities: Vec<Vec3>,
    /// The speed that jitter alone gives a resting foot.
    pub(crate) noise: f32,
    /// Whether the hips stay put while the legs step, as on a treadmill.
    pub(crate) is_in_place: bool,
    /// In place, the ground's velocity if it is steady; else zero.
    pub(super) ground: Vec3,
}

impl Slip {
    /// That of a whole clip on a treadmill.
    pub(crate) fn steady(frames: usize, ground: Vec3) -> Self {
        let velocities = vec![ground; frames];
        Self { frames: 0..frames, velocities, noise: 0.0, is_in_place: true, ground }
    }
}

/// The stretches in which a clip slips or jitters, in order.
pub(crate) fn slips(clip: &Clip) -> Vec<Slip> {
    let paths: Vec<_> =
        clip.body.contact_points.iter().map(|point| clip.point_path(point)).collect();
    slips_of(clip, &paths, &plain_tracks(clip, &paths))
}

/// `tracks` are of `paths`, over a ground that stands still.
pub(super) fn slips_of(clip: &Clip, paths: &[Vec<Vec3>], tracks: &[PointTrack]) -> Vec<Slip> {
    let feet = paths.iter().zip(tracks).filter(|(_, track)| track.part.is_foot());
    let feet: Vec<&[Vec3]> = feet.map(|(path, _)| &path[..]).collect();
    if feet.is_empty() {
        return Vec::new();
    }
    let stretches = restless::stretches(clip, tracks).into_iter();
    let slips = Vec::from_iter(stretches.filter_map(|frames| estimate::slip(clip, &feet, frames)));
    let has_ground = slips.iter().any(|slip| slip.ground != Vec3::zeros());
    let keyed = (!has_ground).then(|| keyed_ground::keyed_ground(clip, &feet)).flatten();
    keyed.map_or(slips, |ground| vec![Slip::steady(clip.frames(), ground)])
}
