//! Measuring how well a body meets the ground.

use super::sole::{Sole, WEIGHT_BEARING};
use super::support::GroundPlan;
use crate::math::Vec3;
use crate::math::stats::mean;
use crate::motion::Clip;
use crate::repair::underside::{SUNK, least};
use crate::scene::Scene;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fit {
    /// Metres: the mean distance of a planted sole from the ground. `None` if none is on it.
    pub(crate) gap: Option<f32>,
    /// Metres: the deepest that a heel, a ball or a joint of the body goes.
    pub(crate) penetration: f32,
    /// The share of frames in which one of those is plainly sunk.
    pub(crate) sunk_share: f32,
}

impl Fit {
    pub(super) fn of(clip: &Clip, feet: &[Sole], plan: &GroundPlan, scene: Option<&Scene>) -> Self {
        let mut lowest = least(clip, 0.0, |_, at| over(scene, at));
        let mut planted_gaps = Vec::new();
        for (foot, supports) in feet.iter().zip(&plan.supports) {
            let mut gaps = vec![f32::INFINITY; clip.frames()];
            for point in &foot.points[..WEIGHT_BEARING] {
                for (gap, at) in gaps.iter_mut().zip(point.path_in(clip)) {
                    *gap = gap.min(over(scene, at) - point.radius);
                }
            }
            lowest.iter_mut().zip(&gaps).for_each(|(lowest, gap)| *lowest = lowest.min(*gap));
            let supported =
                foot.stances.iter().zip(supports).filter(|(_, support)| support.is_some());
            for frame in supported.flat_map(|(stance, _)| stance.frames.clone()) {
                if foot.planted[frame] && gaps[frame].is_finite() {
                    planted_gaps.push(gaps[frame].abs());
                }
            }
        }
        let sunk = lowest.iter().filter(|&&height| height < -SUNK * clip.body.leg_length).count();
        Self {
            gap: mean(planted_gaps.into_iter()),
            penetration: lowest.iter().fold(0.0, |depth, height| depth.max(-height)),
            sunk_share: sunk as f32 / lowest.len() as f32,
        }
    }
}

/// The signed distance of a point from the scene, or from height 0. Infinite in an empty scene.
pub(super) fn over(scene: Option<&Scene>, at: Vec3) -> f32 {
    scene.map_or(at.y, |scene| scene.nearest(at).map_or(f32::INFINITY, |hit| hit.distance))
}
