//! Two clips of one take, made alike in all but their motion, so that they can be judged blind.

use super::clock::{Clock, Span};
use super::{Breakage, skeletons};
use crate::base::Result;
use crate::math::Vec3;
use crate::motion::{Clip, Limits};

/// Screens show no more, and it bounds the size of a page.
const MOST_FPS: f64 = 60.0;

/// Both with the first's order of joints and its roles, at the lower rate, of one length up to
/// `most_s`, starting above the origin, and with no annotations. The two trees must be the same.
pub(crate) fn made_alike(clips: [&Clip; 2], most_s: f64) -> Result<[Clip; 2]> {
    let fps = clips[0].fps().min(clips[1].fps()).min(MOST_FPS);
    let plain = |own: &Clip, other: &Clip| -> Result<Clip> {
        let joints = skeletons::matching(clips[0].skeleton(), own.skeleton())?;
        let first = lead(own, other);
        let frames = ((most_s * own.fps()) as usize).saturating_add(1).min(own.frames() - first);
        let span = || Span { frames, fps: own.fps() };
        let clock = Clock::new(span(), span(), Breakage::EndedEarly)?;
        let own = own.slice(first..first + frames);
        let mut plain = skeletons::aligned(clips[0], &own, &joints, &clock);
        if plain.fps() != fps {
            plain.resample(fps, &Limits::default())?;
        }
        let hips = plain.positions_at(0)[plain.body.hips];
        plain.shift(Vec3::new(-hips.x, 0.0, -hips.z));
        Ok(plain)
    };
    let both = [plain(clips[0], clips[1])?, plain(clips[1], clips[0])?];
    let frames = both[0].frames().min(both[1].frames());
    Ok(both.map(|clip| clip.slice(0..frames)))
}

/// The frames at the start of `own` that were trimmed from `other`. A clip that ends sooner in the
/// source than `other` does is not that source, so the two then start together.
fn lead(own: &Clip, other: &Clip) -> usize {
    let end_s = |clip: &Clip| clip.source_time_s(clip.frames());
    let lead_s = (other.source_time_s(0) - own.source_time_s(0)) / own.provenance.speed;
    let covers = end_s(own) + other.provenance.speed / other.fps() >= end_s(other);
    if covers { ((lead_s * own.fps()).round() as usize).min(own.frames() - 1) } else { 0 }
}
