//! Taking fast tremor out of a whole clip.

use crate::math::filter::LowPass;
use crate::motion::Clip;

/// Filters every rotation and translation with no delay. False, with nothing changed, if the
/// clip's rate can hold nothing above `cutoff_hz`.
pub(crate) fn low_pass(clip: &mut Clip, cutoff_hz: f64) -> bool {
    let Some(filter) = LowPass::new(cutoff_hz, clip.fps()) else { return false };
    let poses = clip.poses_mut();
    let (joints, movers) = (poses.joints(), poses.movers().len());
    filter.smooth_rotations(&mut poses.rotations, joints);
    filter.smooth_vectors(&mut poses.translations, movers);
    true
}
