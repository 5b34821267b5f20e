//! The facts about every clip that are needed before any window is cut.

use twox_hash::XxHash3_128;

use super::window::root_axis;
use crate::eval::summary::Tally;
use crate::math::Vec3;
use crate::motion::{Clip, Role};

/// A clip without its frames.
pub(crate) struct Outline {
    pub(crate) id: String,
    pub(crate) frames: usize,
    pub(super) fps: f64,
    /// Its [`joints_of`].
    pub(super) joints: u128,
    /// Over its frames, the sine between the hips' Y axis and the trunk.
    pub(super) across_trunk: Tally,
}

impl Outline {
    pub(crate) fn of(clip: &Clip) -> Self {
        Self {
            id: clip.id.clone(),
            frames: clip.frames(),
            fps: clip.fps(),
            joints: joints_of(clip),
            across_trunk: (0..clip.frames()).map(|frame| across_trunk(clip, frame)).sum(),
        }
    }
}

/// Equal for clips whose joints have the same names and parents.
pub(super) fn joints_of(clip: &Clip) -> u128 {
    let mut hasher = XxHash3_128::new();
    for (name, parent) in clip.names().zip(clip.parents()) {
        hasher.write(&parent.unwrap_or(usize::MAX).to_le_bytes());
        hasher.write(&name.len().to_le_bytes());
        hasher.write(name.as_bytes());
    }
    hasher.finish_128()
}

/// The vertical stands in only where there is no trunk, since it would misjudge clips of crawling.
fn across_trunk(clip: &Clip, frame: usize) -> Tally {
    let (at, body) = (clip.positions_at(frame), &clip.body);
    let top = [Role::Neck, Role::Head, Role::Chest].into_iter().find_map(|role| body.joint(role));
    let trunk = top.and_then(|top| (at[top] - at[body.hips]).try_normalize(0.0));
    Tally::one(root_axis(clip, frame).cross(&trunk.unwrap_or_else(Vec3::y)).norm().into())
}
