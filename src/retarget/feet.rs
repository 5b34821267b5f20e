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
use crate::ik::{Limb, Miss};
use crate::math::{Vec3, smoothstep};
use crate::motion::{Clip, Contacts, Role};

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
    let mut legs = Vec::new();
    for mut pair in foot_pairs(source, contacts, clip) {
        let side = pair.target.side;
        let Some(leg) = Limb::leg(clip, side, rig.hinge(Role::Hip(side))) else { continue };
        long_foot::lessen_roll(clip, &mut pair);
        tiptoe::raise_heel(clip, &mut pair);
        legs.push((leg, goals(clip, &leg, &pair)));
    }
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

fn goals(clip: &Clip, leg: &Limb, pair: &FootPair) -> Vec<Goal> {
    let frames = 0..clip.frames();
    let lifts: Vec<Vec3> = frames.clone().map(|frame| Vec3::y() * pair.depth(frame)).collect();
    let down: Vec<bool> = frames.map(|frame| pair.source.touches(frame)).collect();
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
    (clip.path(leg.tip).zip(shifts).zip(corrections))
        .map(|((at, shift), by)| Goal { ankle: at + shift, weight: by.weight })
        .collect()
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
