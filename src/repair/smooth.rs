//! Low-pass filtering of a whole clip.

use std::f64::consts::PI;

use super::starts_with_calibration;
use crate::math::filter::LowPass;
use crate::motion::Clip;

/// The anti-aliasing cut-off as a share of the new Nyquist frequency, both prewarped.
const CUTOFF_SHARE: f64 = 0.7;

/// Filters every rotation and translation with no delay. False, with nothing changed, if the
/// clip's rate can hold nothing above `cutoff_hz`.
pub(crate) fn low_pass(clip: &mut Clip, cutoff_hz: f64) -> bool {
    low_pass_from(clip, 0, cutoff_hz)
}

/// Filters out the motion that would alias if the clip were sampled at `fps`. It does nothing
/// unless that is below the clip's rate.
///
/// Prewarping gives every pair of rates the same gain at the new Nyquist frequency, so the filter
/// fades to nothing as the two rates meet.
pub(crate) fn anti_alias(clip: &mut Clip, fps: f64) {
    if fps >= clip.fps() {
        return;
    }
    let nyquist = libm::tan(0.5 * PI * fps / clip.fps());
    let cutoff_hz = libm::atan(CUTOFF_SHARE * nyquist) / PI * clip.fps();
    // A calibration pose would be smeared over the frames after it.
    let first = usize::from(starts_with_calibration(clip));
    low_pass_from(clip, first, cutoff_hz);
}

fn low_pass_from(clip: &mut Clip, first: usize, cutoff_hz: f64) -> bool {
    let Some(filter) = LowPass::new(cutoff_hz, clip.fps()) else { return false };
    let poses = clip.poses_mut();
    let (joints, translated_joints) = (poses.joints(), poses.translated_joints().len());
    filter.smooth_rotations(&mut poses.rotations[first * joints..], joints);
    filter.smooth_vectors(&mut poses.translations[first * translated_joints..], translated_joints);
    if first > 0 {
        poses.make_continuous();
    }
    true
}
