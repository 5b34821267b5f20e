//! Bringing hips and legs to the feet's moves.

use super::Options;
use super::foot::Foot;
use super::support::Move;
use crate::ik::TwoBone;
use crate::math::{Quat, make_continuous, slerp};
use crate::motion::Clip;
use crate::repair::legs::lift_pelvis;
use crate::repair::{Goal, Leg, place_ankles, turn_in_world};

/// Times that the legs are solved. Each smooths hips and knees, and so leaves a little to the next.
const ROUNDS: usize = 3;
/// Metres from its goal that are not worth an unsmoothed turn of a knee.
const SLACK_M: f32 = 0.0015;

/// Returns for each foot and frame the metres by which the ankle fell short.
pub(super) fn pose(
    clip: &mut Clip,
    feet: &[Foot],
    moves: &[(Vec<Move>, Vec<f32>)],
    rises: &[f32],
    options: &Options,
) -> Vec<Vec<f32>> {
    let share = options.weight * options.position_weight;
    let mut legs = Vec::new();
    for (foot, (moves, holds)) in feet.iter().zip(moves) {
        let goal =
            |f: usize| Goal { ankle: foot.ankle[f] + moves[f].shift * share, weight: holds[f] };
        legs.push((foot.leg, (0..moves.len()).map(goal).collect()));
        for (frame, change) in moves.iter().enumerate() {
            let tilt = slerp(&Quat::identity(), &change.tilt, options.weight);
            turn_in_world(clip, frame, foot.leg.ankle, tilt);
        }
    }
    lift_pelvis(clip, &legs, &rises.iter().map(|rise| rise * share).collect::<Vec<_>>());
    for _ in 0..ROUNDS {
        place_ankles(clip, &legs);
    }
    let misses = legs.iter().map(|(leg, goals)| finish(clip, leg, goals)).collect();
    let joints = clip.skeleton().len();
    make_continuous(&mut clip.poses_mut().rotations, joints);
    misses
}

/// Takes up what smoothing left. A knee always bends to keep its foot out of the ground, but
/// straightens only for a foot that is held, since a swinging one would snap.
fn finish(clip: &mut Clip, leg: &Leg, goals: &[Goal]) -> Vec<f32> {
    let limbs = leg.through(clip);
    let turn = |(frame, (limb, goal)): (usize, (&TwoBone, &Goal))| {
        let span = (limb.tip - limb.root).norm();
        let lack = (goal.ankle - limb.root).norm() - span;
        let change = (lack + SLACK_M).min(0.0) + goal.weight * (lack - SLACK_M).max(0.0);
        let left = leg.turn(clip, frame, limb, limb.bend_for(span + change), goal.ankle);
        // A foot in mid-swing that stays a little high has missed nothing.
        if lack > 0.0 { left * goal.weight } else { left }
    };
    limbs.iter().zip(goals).enumerate().map(turn).collect()
}
