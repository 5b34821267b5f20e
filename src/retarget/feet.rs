//! Keeping planted feet planted.
//!
//! A foot is turned only to stand taller on tiptoe. Otherwise it is shifted, so it pivots and rolls
//! as the source's does. The shift has two parts: a lift that keeps the sole at the source's
//! height, and a hold that cancels whatever the other proportions would add to the foot's travel
//! while it is down.

mod tiptoe;

use std::ops::Range;

use super::footing::{Footing, HEEL, TOE, footings};
use super::report::Miss;
use super::{Options, Rig};
use crate::contact::runs;
use crate::math::{Vec3, ease};
use crate::motion::{Clip, Role};
use crate::repair::holds::{Hold, MISSED, RELEASE, hold_stances};
use crate::repair::{Goal, Leg, place_ankles};

/// Seconds over which a hold fades once the foot is up: about half the swing of a walk.
const FADE_S: f32 = 0.25;
/// L/s over which a foot that is down goes from creeping, as markers on a shoe do, to a real slide.
const SLIDING: Range<f32> = 0.15..0.5;
/// The share of the source's creep that is kept. A slide is kept whole.
const CREEP_KEPT: f32 = 0.4;
/// L/s under which heel and toe are equally still.
const STILL: f32 = 0.01;
/// How many times more it counts to hold the leg's last joint than the foot's other end.
const LAST_JOINT_SAY: f32 = 4.0;

/// `clip` is the transferred motion of `source`.
pub(super) fn keep_planted(
    source: &Clip,
    clip: &mut Clip,
    rig: &Rig,
    options: &Options,
) -> Vec<Miss> {
    if !options.foot_ik {
        return Vec::new();
    }
    let footings = footings(source, clip);
    let with_goals = |mut footing: Footing| {
        let leg = Leg::of(clip, footing.side, rig.hinge(Role::Hip(footing.side)))?;
        tiptoe::raise_heel(clip, &mut footing);
        Some((leg, goals(clip, &leg, &footing)))
    };
    let legs: Vec<_> = footings.into_iter().filter_map(with_goals).collect();
    if legs.is_empty() {
        return Vec::new();
    }
    let shortfalls = place_ankles(clip, &legs);

    let mut misses = Vec::new();
    for ((leg, goals), shortfalls) in legs.iter().zip(shortfalls) {
        let is_miss = |(goal, &short): (&Goal, &f32)| {
            goal.weight >= 1.0 && short > MISSED * clip.body.leg_length
        };
        let missed: Vec<bool> = goals.iter().zip(&shortfalls).map(is_miss).collect();
        misses.extend(runs(&missed).map(|frames| Miss {
            joint: clip.skeleton()[leg.ankle].name.clone(),
            start_frame: frames.start,
            end_frame: frames.end,
            distance_m: shortfalls[frames].iter().copied().fold(0.0, f32::max),
        }));
    }
    misses
}

fn goals(clip: &Clip, leg: &Leg, footing: &Footing) -> Vec<Goal> {
    let lift = |frame| Vec3::y() * (footing.source.sole(frame) - footing.result.sole(frame));
    let lifts: Vec<Vec3> = (0..clip.frames()).map(lift).collect();
    let shifts = |stance| holds(clip, footing, &lifts, stance);
    let holds = hold_stances(clip, &footing.touching, FADE_S, shifts);
    let goal = |((at, lift), hold): ((Vec3, &Vec3), Hold)| Goal {
        ankle: at + lift + hold.shift,
        weight: hold.weight,
    };
    clip.path(leg.ankle).zip(&lifts).zip(holds).map(goal).collect()
}

/// For each frame of a stance, the shift that lets the lifted foot move only as the source's does.
fn holds(clip: &Clip, footing: &Footing, lifts: &[Vec3], stance: Range<usize>) -> Vec<Vec3> {
    // Metres a frame at 1 L/s.
    let pace = clip.body.leg_length / clip.fps() as f32;
    let last_joint = if clip.body.joint(Role::Toe(footing.side)).is_some() { TOE } else { HEEL };
    let (mut holds, mut speeds) = (vec![Vec3::zeros()], vec![0.0]);
    for frame in stance.skip(1) {
        let (wanted, got) = (footing.source.steps(frame), footing.result.steps(frame));
        let speed = wanted.map(|step| step.norm() / pace);
        let slowest = speed[HEEL].min(speed[TOE]);
        let sliding = ease((slowest - SLIDING.start) / (SLIDING.end - SLIDING.start));
        let kept = CREEP_KEPT + (1.0 - CREEP_KEPT) * sliding;

        // A foot of another length can match only one end, and the stiller one is the pivot.
        let mut unrest = speed.map(|speed| speed * speed + STILL * STILL);
        unrest[last_joint] /= LAST_JOINT_SAY;
        let on_toe = unrest[HEEL] / (unrest[HEEL] + unrest[TOE]);
        let [heel, toe] = [HEEL, TOE].map(|end| wanted[end] * kept - got[end]);
        let step = heel.lerp(&toe, if on_toe.is_finite() { on_toe } else { 0.0 });
        holds.push(holds[holds.len() - 1] + step - (lifts[frame] - lifts[frame - 1]));
        speeds.push(slowest * pace);
    }

    // Where the stance is on the ground is free, so it goes where the leg changes least.
    let mut given_up = holds.iter().sum::<Vec3>() / holds.len() as f32;
    for (hold, speed) in holds.iter_mut().zip(speeds) {
        given_up += (*hold - given_up).cap_magnitude(RELEASE * speed);
        *hold -= given_up;
    }
    holds
}

#[cfg(test)]
mod tests;
