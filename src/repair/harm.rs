//! Taking a repair back where it would push the body into the ground.

use std::ops::Range;

use super::envelope;
use crate::math::{runs_above, slerp};
use crate::motion::{Clip, Poses};

/// L by which a repair may deepen the body's lowest flesh: under a centimetre.
pub(super) const SLACK: f32 = 0.01;
/// Seconds over which a repair fades out before such a stretch, and in after it.
pub(super) const FADE_S: f32 = 0.3;
/// The share of a repair that must be taken back for the stretch to be reported.
const REPORTED: f32 = 0.5;

/// Blends `clip` toward the poses `before` it was repaired, as far as is needed to keep the body
/// from sinking. `was` and `is` are its least height over the ground in each frame, before and after.
///
/// Returns the stretches that lost most of the repair.
pub(super) fn take_back(
    clip: &mut Clip,
    before: &Poses,
    was: &[f32],
    is: &[f32],
) -> Vec<Range<usize>> {
    let slack = SLACK * clip.body.leg_length;
    let needed = |(&was, &is): (&f32, &f32)| {
        let excess = was.min(0.0) - slack - is;
        // The whole repair goes once its harm is twice the slack, unless the body had room to spare.
        if excess > 0.0 { (excess / (was - is - excess)).min(1.0) } else { 0.0 }
    };
    let needed: Vec<f32> = was.iter().zip(is).map(needed).collect();
    if needed.iter().all(|&share| share == 0.0) {
        return Vec::new();
    }
    let shares = envelope::of_weights(&needed, clip.frames_in(FADE_S));
    let (joints, width) = (before.joints(), before.translated_joints().len());
    let poses = clip.poses_mut();
    for (frame, &share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
        for (now, old) in
            poses.rotations[frame * joints..].iter_mut().zip(before.rotations_at(frame))
        {
            *now = slerp(now, old, share);
        }
        for (now, old) in
            poses.translations[frame * width..].iter_mut().zip(before.translations_at(frame))
        {
            *now = now.lerp(old, share);
        }
    }
    poses.make_continuous();
    runs_above(&shares, REPORTED)
}
