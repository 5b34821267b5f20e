//! The height of the floor.

use crate::contact::lowest_heights;
use crate::math::stats::{median, quantile};
use crate::motion::Clip;

/// The share of frames that may dip below the floor without affecting the estimate.
const DIPS: f32 = 0.05;
/// L. The spread of a foot's height on one floor, and well under a stair.
const FLOOR_THICKNESS: f32 = 0.06;

/// The lowest level at which the body's lowest joint spends some time, in metres.
pub(crate) fn floor_height(clip: &Clip) -> f32 {
    let mut heights = lowest_heights(clip);
    let bottom = quantile(&mut heights, DIPS).unwrap_or_default();
    heights.retain(|height| (height - bottom).abs() <= FLOOR_THICKNESS * clip.body.leg_length);
    median(&mut heights).unwrap_or(bottom)
}
