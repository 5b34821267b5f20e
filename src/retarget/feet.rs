//! Foot IK after the transfer, which keeps planted feet planted.
//!
//! A foot is rotated only to stand taller on tiptoe, or to roll less if it is long. Otherwise it is
//! translated, so it pivots and rolls as the source's does. The translation has two parts: a lift
//! that keeps the sole at the source's height, and a correction that cancels the creep caused by
//! the different proportions. Their sum is smoothed while the foot is in the air.

mod long_foot;
mod swing;
mod tiptoe;

use std::ops::Range;

use super::foot_pair::{FootPair, foot_pairs};
use super::{Options, Rig};
use crate::contact::stance::{Anchor, CreepStep, blend_stances, cancel_creep};
use crate::contact::{HEEL, TOE};
use crate::ik::legs::{Goal, MISS_TOLERANCE, plant_ankles};
use crate::ik::{Limb, Miss, rotate_in_world};
use crate::math::filter::sliding_min;
use crate::math::stats::mean;
use crate::math::{Vec3, smoothstep};
use crate::motion::{Clip, Contacts, Role};
use crate::repair::envelope;

/// Seconds over which a correction fades after lift-off: about half the swing of a walk.
pub(super) const FADE_S: f32 = 0.25;
/// Cut-off for the correction of a foot in the air, where it need only lead to the next stance.
const SWING_HZ: f64 = 2.5;
/// The weights in that smoothing of a foot that lands or rolls off, and of a planted one. The
/// cut-off rises with the fourth root of the weight: to about 6 Hz, and to 25 Hz.
const TOUCHING_WEIGHT: f32 = 30.0;
const PLANTED_WEIGHT: f32 = 1e4;
/// L/s over which a foot that is down goes from creeping, as markers on a shoe do, to a real slide.
const SLIDING: Range<f32> = 0.15..0.5;
/// The share of the source's creep that is kept. A slide is kept whole.
const CREEP_KEPT: f32 = 0.4;
/// L over its ground between which a foot goes from skimming it to swinging freely.
const CLEAR: Range<f32> = 0.05..0.3;
/// The share of its clearance that a swinging foot may lose.
const MOST_LOST: f32 = 0.25;
/// Seconds either side of a frame in which a foot's lowest height is its ground: about a step.
const STEP_REACH_S: f32 = 0.5;
/// Seconds from a stance in which a foot is near what it lands on, however high that is.
const LANDING_S: f32 = 0.1;
/// L/s under which heel and toe are equally still.
const STILL: f32 = 0.01;
/// The weight of the leg's last joint as the pivot, relative to the foot's other end.
const LAST_JOINT_WEIGHT: f32 = 4.0;

/// `clip` is the transferred motion of `source`, which has `contacts`.
pub(super) fn keep_planted(
    source: &Clip,
    contacts: Option<&Contacts>,
    clip: &mut Clip,
    rig: &Rig,
    options: &Options,
) -> Vec<Miss> {
    if !options.foot_ik {
        return Vec::new();
    }
    let with_leg = |pair: FootPair| {
        let side = pair.target.side;
        let leg = Limb::leg(clip, side, rig.hinge(Role::Hip(side)))?;
        Some((leg, Vec::from_iter(clip.path(leg.tip)), pair))
    };
    let mut feet =
        Vec::from_iter(foot_pairs(source, contacts, clip).into_iter().filter_map(with_leg));
    feet.iter_mut().for_each(|(.., pair)| long_foot::lessen_roll(clip, pair));
    // Both are planned first, as each change of the clip costs a pass of forward kinematics.
    let turns = Vec::from_iter(feet.iter_mut().map(|(.., pair)| tiptoe::heel_raises(clip, pair)));
    for (frame, joint, turn) in turns.into_iter().flatten() {
        rotate_in_world(clip, frame, joint, turn);
    }
    let legs = Vec::from_iter(feet.iter().map(|(leg, path, pair)| (*leg, goals(clip, path, pair))));
    if legs.is_empty() {
        return Vec::new();
    }
    let mut misses = Vec::new();
    for ((leg, goals), mut distances) in legs.iter().zip(plant_ankles(clip, &legs)) {
        // Only a foot in a stance can miss.
        distances.iter_mut().zip(goals).for_each(|(metres, goal)| *metres *= goal.weight.floor());
        misses.extend(Miss::find(clip, leg.tip, &distances, MISS_TOLERANCE));
    }
    misses
}

/// `ankles` is the path that the transfer gave.
fn goals(clip: &Clip, ankles: &[Vec3], pair: &FootPair) -> Vec<Goal> {
    let frames = 0..clip.frames();
    let down: Vec<bool> = frames.map(|frame| pair.source.touches(frame)).collect();
    let lifts = lifts(clip, pair, &down);
    let corrections = blend_stances(clip, &down, FADE_S, |stance| {
        let steps: Vec<_> = stance.skip(1).map(|frame| creep(clip, pair, &lifts, frame)).collect();
        cancel_creep(&steps, Anchor::Mean, f32::INFINITY)
    });
    let mut shifts: Vec<Vec3> =
        lifts.iter().zip(&corrections).map(|(l, by)| l + by.shift).collect();
    let hold = |frame: usize| match [HEEL, TOE].map(|end| pair.source.planted[end][frame]) {
        [false, false] if down[frame] => TOUCHING_WEIGHT,
        [false, false] => 1.0,
        _ => PLANTED_WEIGHT,
    };
    let weights: Vec<f32> = (0..clip.frames()).map(hold).collect();
    swing::smooth_weighted(&mut shifts, &weights, SWING_HZ, clip.fps());
    (ankles.iter().zip(shifts).zip(corrections))
        .map(|((at, shift), by)| Goal { ankle: at + shift, weight: by.weight })
        .collect()
}

/// What keeps the sole at the source's height near the ground. High in a swing the foot keeps only
/// its usual lift: a thigh and shin of other proportions cannot fold to that height without a snap.
fn lifts(clip: &Clip, pair: &FootPair, down: &[bool]) -> Vec<Vec3> {
    let depths: Vec<f32> = (0..down.len()).map(|frame| pair.depth(frame)).collect();
    let standing = depths.iter().zip(down).filter(|(_, down)| **down).map(|(depth, _)| *depth);
    let usual = mean(standing);
    let [heel, toe] = &pair.source.paths;
    let heights: Vec<f32> = heel.iter().zip(toe).map(|(heel, toe)| heel.y.min(toe.y)).collect();
    let grounds = sliding_min(&heights, clip.frames_in(STEP_REACH_S));
    let near_stance = envelope::around(down, clip.frames_in(LANDING_S));
    let lift = |(frame, &depth): (usize, &f32)| {
        let clearance = heights[frame] - grounds[frame];
        let free = smoothstep(
            (clearance / clip.body.leg_length - CLEAR.start) / (CLEAR.end - CLEAR.start),
        );
        let change = (usual.unwrap_or(depth) - depth) * free * (1.0 - near_stance[frame]);
        Vec3::y() * (depth + change.max(-MOST_LOST * clearance))
    };
    depths.iter().enumerate().map(lift).collect()
}

/// How much further than the source's foot the lifted foot moves in the step into `frame`.
fn creep(clip: &Clip, pair: &FootPair, lifts: &[Vec3], frame: usize) -> CreepStep {
    // Metres a frame at 1 L/s.
    let pace = clip.body.leg_length / clip.fps() as f32;
    let [source, target] = [&pair.source, &pair.target]
        .map(|foot| [HEEL, TOE].map(|end| foot.travel(end, frame - 1, frame)));
    let speed = source.map(|step| step.norm() / pace);
    let slowest = speed[HEEL].min(speed[TOE]);
    let kept = share_kept(slowest);

    // A foot of another length can match only one end, and the slower one is the pivot.
    let mut motion = speed.map(|speed| speed * speed + STILL * STILL);
    let has_toe = clip.body.joint(Role::Toe(pair.target.side)).is_some();
    motion[if has_toe { TOE } else { HEEL }] /= LAST_JOINT_WEIGHT;
    let on_toe = motion[HEEL] / (motion[HEEL] + motion[TOE]);
    let [heel, toe] = [HEEL, TOE].map(|end| target[end] - source[end] * kept);
    let excess = heel.lerp(&toe, if on_toe.is_finite() { on_toe } else { 0.0 });
    CreepStep { creep: excess + (lifts[frame] - lifts[frame - 1]), kept: slowest * pace }
}

/// The share of the source's movement that is kept, for a foot that is down and moves at `speed` L/s.
pub(super) fn share_kept(speed: f32) -> f32 {
    let sliding = smoothstep((speed - SLIDING.start) / (SLIDING.end - SLIDING.start));
    CREEP_KEPT + (1.0 - CREEP_KEPT) * sliding
}

#[cfg(test)]
mod tests;
