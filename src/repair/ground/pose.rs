//! Leg IK for the feet's offsets.

use super::options::Options;
use super::sole::Sole;
use super::support::FootOffset;
use crate::ik::legs::{Goal, lift_pelvis, place_ankles};
use crate::ik::{Limb, TwoBone, rotate_in_world};
use crate::math::{Quat, slerp};
use crate::motion::Clip;

/// Iterations of leg IK. Each smooths pelvis and knees, which leaves a residual for the next.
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
        for (frame, change) in moves.iter().enumerate() {
            let tilt = slerp(&Quat::identity(), &change.tilt, options.weight);
            rotate_in_world(clip, frame, foot.leg.tip, tilt);
        }
    }
    lift_pelvis(clip, &legs, &rises.iter().map(|rise| rise * share).collect::<Vec<_>>());
    for _ in 0..ROUNDS {
        place_ankles(clip, &legs);
    }
    let misses = legs.iter().map(|(leg, goals)| finish(clip, leg, goals)).collect();
    clip.poses_mut().make_continuous();
    misses
}

/// Removes the residual of smoothing. A knee always bends to keep its foot out of the ground, but
/// straightens only in a stance, since it would snap in a swing.
fn finish(clip: &mut Clip, leg: &Limb, goals: &[Goal]) -> Vec<f32> {
    let limbs = leg.poses(clip);
    let turn = |(frame, (limb, goal)): (usize, (&TwoBone, &Goal))| {
        let span = limb.span();
        let deficit = (goal.ankle - limb.root).norm() - span;
        let change = (deficit + SLACK_M).min(0.0) + goal.weight * (deficit - SLACK_M).max(0.0);
        let left = leg.aim(clip, frame, limb, limb.bend_for(span + change), goal.ankle);
        // A foot in mid-swing that stays a little high has missed nothing.
        if deficit > 0.0 { left * goal.weight } else { left }
    };
    limbs.iter().zip(goals).enumerate().map(turn).collect()
}
