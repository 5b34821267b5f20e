//! A clip's speed and contact share, measured while the clip is in memory.

use serde::{Deserialize, Serialize};

use crate::dataset::ClipRow;
use crate::math::Vec3;
use crate::motion::Clip;
use crate::quality;

/// Sampling interval of the hips' path, in seconds. A shorter one would count jitter as travel.
const PATH_STEP_S: f64 = 0.2;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Figures {
    /// Of the hips, over the floor. A single frame has none.
    pub(super) speed_m_per_s: Option<f32>,
    /// The share of frames in which a contact point touches, averaged over the points.
    pub(super) contact_share: Option<f32>,
}

impl Figures {
    pub(crate) fn of(clip: &Clip) -> Self {
        let (last, step) = (clip.frames() - 1, (PATH_STEP_S * clip.fps()).round().max(1.0));
        let (mut metres, mut from) = (0.0, hips(clip, 0));
        for to in (0..last).step_by(step as usize).chain([last]).map(|frame| hips(clip, frame)) {
            metres += f64::from((to - from).xz().norm());
            from = to;
        }
        let speed = (metres * clip.fps() / last as f64) as f32;
        let flags = clip.annotations.contacts.as_ref().map(|contacts| &contacts.touching.values);
        let share = |flags: &Vec<u8>| {
            flags.iter().map(|&flag| u64::from(flag)).sum::<u64>() as f32 / flags.len() as f32
        };
        Self {
            speed_m_per_s: Some(speed).filter(|speed| speed.is_finite()),
            contact_share: flags.map(share),
        }
    }
}

/// In world space, without posing the rest of the body.
fn hips(clip: &Clip, frame: usize) -> Vec3 {
    let (skeleton, poses) = (clip.skeleton(), clip.poses());
    let chain = std::iter::successors(Some(clip.body.hips), |&joint| skeleton[joint].parent);
    chain.fold(Vec3::zeros(), |below, joint| {
        poses.translation(skeleton, frame, joint) + poses.rotations_at(frame)[joint] * below
    })
}

/// A clip's measures, without those that are frame numbers.
pub(super) fn magnitudes(clip: &ClipRow) -> impl Iterator<Item = (&String, &f32)> {
    clip.measures.iter().filter(|(name, _)| !quality::is_frame(name))
}
