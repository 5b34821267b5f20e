//! The height of the floor.

use super::underside::{SUNK, Underside, least, without_dips};
use crate::math::stats::{median, quantile};
use crate::motion::Clip;

/// The share of frames that may dip below the floor without affecting the estimate.
const DIPS: f32 = 0.05;
/// L. The spread of a foot's height on one floor, and well under a stair.
const FLOOR_THICKNESS: f32 = 0.06;
/// L by which captured knees and elbows may lie under the floor that the feet stand on.
pub(super) const LIMB_ERROR: f32 = 0.2;
/// Seconds. A shorter dip is a fault of capture, and no stay on a lower level.
const DIP_S: f32 = 0.25;

/// The height to take from a whole clip to put it on the floor, in metres. No clip is lowered so far
/// that a stretch of it sinks.
pub(crate) fn floor_height(clip: &Clip) -> f32 {
    let (body, leg) = (Underside::of(clip, 0.0), clip.body.leg_length);
    let joints = without_dips(&least(clip, 0.0, |_, at| at.y), clip.frames_in(0.5 * DIP_S));
    let room = joints.into_iter().fold(f32::INFINITY, f32::min) + 0.5 * SUNK * leg;
    lowest_level(&body, leg).min(room.max(0.0))
}

/// The lowest level at which the body spends some time, in metres. Feet show it best, if they are
/// ever on it.
pub(super) fn lowest_level(body: &Underside, leg: f32) -> f32 {
    let level = |mut heights: Vec<f32>| {
        let bottom = quantile(&mut heights, DIPS)?;
        heights.retain(|height| (height - bottom).abs() <= FLOOR_THICKNESS * leg);
        Some(median(&mut heights).unwrap_or(bottom))
    };
    let of_body = level(body.heights.clone()).unwrap_or_default();
    let standing = body.heights.iter().zip(&body.on_feet).filter(|(_, on_feet)| **on_feet);
    let standing: Vec<f32> = standing.map(|(height, _)| *height).collect();
    let is_enough = standing.len() as f32 >= DIPS * body.heights.len() as f32;
    level(standing).filter(|feet| is_enough && feet - of_body < LIMB_ERROR * leg).unwrap_or(of_body)
}
