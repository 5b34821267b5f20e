//! Foot IK after the transfer, which keeps planted feet planted.
//!
//! A foot is rotated only to stand taller on tiptoe. Otherwise it is translated, so it pivots and
//! rolls as the source's does. The translation has two parts: a lift that keeps the sole at the
//! source's height, and a correction that cancels the creep caused by the different proportions.

mod tiptoe;

use std::ops::Range;

use super::foot_pair::{FootPair, foot_pairs};
use super::{Options, Rig};
use crate::contact::stance::{Anchor, CreepStep, blend_stances, cancel_creep};
use crate::contact::{HEEL, TOE};
use crate::ik::legs::{Goal, MISS_TOLERANCE, place_ankles};
use crate::ik::{Limb, Miss};
use crate::math::{Vec3, smoothstep};
use crate::motion::{Clip, Contacts, Role};

/// Seconds over which a correction fades after lift-off: about half the swing of a walk.
const FADE_S: f32 = 0.25;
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
        tiptoe::raise_heel(clip, &mut pair);
        legs.push((leg, goals(clip, &leg, &pair)));
    }
    if legs.is_empty() {
        return Vec::new();
    }
    let mut misses = Vec::new();
    for ((leg, goals), mut distances) in legs.iter().zip(place_ankles(clip, &legs)) {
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
    (clip.path(leg.tip).zip(lifts).zip(corrections))
        .map(|((at, lift), by)| Goal { ankle: at + lift + by.shift, weight: by.weight })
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
    let sliding = smoothstep((slowest - SLIDING.start) / (SLIDING.end - SLIDING.start));
    let kept = CREEP_KEPT + (1.0 - CREEP_KEPT) * sliding;

    // A foot of another length can match only one end, and the slower one is the pivot.
    let mut motion = speed.map(|speed| speed * speed + STILL * STILL);
    let has_toe = clip.body.joint(Role::Toe(pair.target.side)).is_some();
    motion[if has_toe { TOE } else { HEEL }] /= LAST_JOINT_WEIGHT;
    let on_toe = motion[HEEL] / (motion[HEEL] + motion[TOE]);
    let [heel, toe] = [HEEL, TOE].map(|end| target[end] - source[end] * kept);
    let excess = heel.lerp(&toe, if on_toe.is_finite() { on_toe } else { 0.0 });
    CreepStep { creep: excess + (lifts[frame] - lifts[frame - 1]), kept: slowest * pace }
}

#[cfg(test)]
mod tests;
