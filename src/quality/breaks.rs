//! Pops relative to the motion around them: jumps that no wind-up or follow-through explains.

use super::smoothness::{WINDOW, median_and_deviation};
use crate::math::Vec3;
use crate::motion::Clip;

/// L. What any joint's step may differ from the usual one by, before [`MARGIN`].
const LIMB_SLACK: f32 = 0.04;
/// L. The same for the hips, which carry the body's mass.
const HIPS_SLACK: f32 = 0.02;
/// A pop is this many times what the motion around it explains.
const MARGIN: f32 = 4.0;

/// How one step of one joint departs from the steps around it. All in metres.
struct Departure {
    /// From their median.
    size: f32,
    /// Their median absolute deviation.
    unrest: f32,
    /// How far the step before or after departs the same way. A blow takes more than one frame.
    lead: f32,
}

/// For each frame, the largest jump into it over the largest that is plausible there.
/// `noise` is the clip's, in metres.
pub(super) fn pop_ratios(clip: &Clip, paths: &[Vec<Vec3>], noise: f32) -> Vec<f32> {
    let mut ratios = vec![0.0; clip.frames()];
    if clip.frames() <= WINDOW {
        return ratios;
    }
    let (leg, hips) = (clip.body.leg_length, clip.path(clip.body.hips).collect::<Vec<_>>());
    let mut joints = Vec::new();
    for (frame, ratio) in ratios.iter_mut().enumerate().skip(1) {
        let of = |own: &Departure, slack: f32, unrest: f32| {
            own.size / (MARGIN * (slack * leg + noise + unrest + own.lead))
        };
        joints.clear();
        joints.extend(paths.iter().map(|path| departure(path, frame)));
        // A swing of one limb throws the others about.
        let unrest = joints.iter().map(|own| own.unrest).fold(0.0, f32::max);
        let trunk = departure(&hips, frame);
        let limbs = joints.iter().map(|own| of(own, LIMB_SLACK, unrest));
        *ratio = limbs.fold(of(&trunk, HIPS_SLACK, trunk.unrest), f32::max);
    }
    ratios
}

/// Of the step into `frame`. The path is longer than [`WINDOW`].
fn departure(path: &[Vec3], frame: usize) -> Departure {
    let first = (frame - 1).saturating_sub(WINDOW / 2).min(path.len() - 1 - WINDOW);
    let steps: [Vec3; WINDOW] = std::array::from_fn(|i| path[first + i + 1] - path[first + i]);
    let (own, (usual, unrest)) = (frame - 1 - first, median_and_deviation(&steps));
    let along = (steps[own] - usual).try_normalize(0.0).unwrap_or_default();
    let beside = [own.wrapping_sub(1), own + 1].into_iter().filter_map(|i| steps.get(i));
    let lead = beside.map(|step| (step - usual).dot(&along)).fold(0.0, f32::max);
    Departure { size: (steps[own] - usual).norm(), unrest, lead }
}
