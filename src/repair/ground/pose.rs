//! Leg IK for the feet's offsets.

use super::options::Options;
use super::sole::Sole;
use super::support::FootOffset;
use crate::ik::legs::{Goal, lift_pelvis, place_ankles};
use crate::ik::{Limb, rotate_track};
use crate::math::lanes::{Lanes, LanesQuat, map_blocks};
use crate::math::{Quat, slerp};
use crate::motion::Clip;

/// Iterations of leg IK.
const ROUNDS: usize = 3;
/// Metres of residual that are tolerated, since the final correction is not smoothed.
const SLACK_M: f32 = 0.0015;

/// Returns for each foot and frame the metres by which the ankle fell short.
pub(super) fn pose(
    clip: &mut Clip,
    feet: &[Sole],
    moves: &[(Vec<FootOffset>, Vec<f32>)],
    rises: &[f32],
    options: &Options,
) -> Vec<Vec<f32>> {
    let share = options.weight * options.position_weight;
    let mut legs = Vec::new();
    for (foot, (moves, weights)) in feet.iter().zip(moves) {
        let goal =
            |f: usize| Goal { ankle: foot.ankle[f] + moves[f].shift * share, weight: weights[f] };
        legs.push((foot.leg, (0..moves.len()).map(goal).collect()));
        let tilt = |change: &FootOffset| match options.weight {
            1.0 => change.tilt,
            weight => slerp(&Quat::identity(), &change.tilt, weight),
        };
        rotate_track(clip, foot.leg.tip, &Vec::from_iter(moves.iter().map(tilt)));
    }
    lift_pelvis(clip, &legs, &rises.iter().map(|rise| rise * share).collect::<Vec<_>>());
    place_ankles(clip, &legs, ROUNDS);
    let misses = legs.iter().map(|(leg, goals)| finish(clip, leg, goals)).collect();
    clip.poses_mut().make_continuous();
    misses
}

/// Removes the residual of smoothing. A knee always bends to keep its foot out of the ground, but
/// straightens only in a stance, since it would snap in a swing.
fn finish(clip: &mut Clip, leg: &Limb, goals: &[Goal]) -> Vec<f32> {
    let (track, poses) = (leg.track(clip), clip.poses_mut());
    map_blocks(
        goals.len(),
        #[inline(always)]
        |block| {
            let (now, (ankle, weight)) = (&track[block.index], Goal::in_block(goals, block));
            let (limb, zero) = (&now.bones, Lanes::default());
            let deficit = (ankle - limb.root).norm() - limb.span;
            let change = (deficit + SLACK_M).min(zero) + weight * (deficit - SLACK_M).max(zero);
            let solved = limb.aim(limb.bend_for(limb.span + change), ankle);
            leg.apply_to_block(poses, block, now, &solved, LanesQuat::default());
            // A foot in mid-swing that stays a little high has missed nothing.
            let left = (solved.tip - ankle).norm();
            (left * weight).or_outside(deficit.is_over(zero), left).0
        },
    )
}
