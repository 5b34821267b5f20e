//! Making planted feet stand still.
//!
//! Each foot is first given a path with its creep taken out, in direction and then in place. Heel,
//! pelvis and knee then share the change in the leg's length.

mod creep;
mod grip;
mod pitch;

use std::ops::Range;

use self::creep::{Step, cancel_creep};
use self::grip::{Foot, Grip};
use self::pitch::Stand;
use super::holds::{HEEL, Hold, MISSED, hold_stances};
use super::legs::{Goal, Leg, lift_pelvis, pelvis_lifts, turn_in_world};
use crate::contact::runs;
use crate::math::{Quat, Vec3, arc, ease, make_continuous};
use crate::motion::{Clip, Contacts, Side};

/// Radians, about 8 degrees. A foot that has crept further round than this is really turning.
const GREATEST_TURN: f32 = 0.14;
/// Seconds over which a foot starts and stops pitching about its toe.
const PITCH_FADE_S: f32 = 0.1;
/// L that the pelvis may rise or sink.
const PELVIS_GIVE: f32 = 0.08;
/// L from ankle up to hip over which a body goes from sitting or lying to standing.
const UPRIGHT: Range<f32> = 0.4..0.7;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    /// The share of each correction that is made.
    pub(crate) weight: f32,
    pub(crate) fade_s: f32,
    /// L/s over which a foot that is down really slides.
    pub(crate) slide_speed: f32,
    /// Radians a second over which it really pivots.
    pub(crate) pivot_speed: f32,
    /// L that a foot may be moved.
    pub(crate) max_shift: f32,
}

/// What became of one foot.
#[derive(Debug)]
pub(crate) struct Locked {
    pub(crate) ankle: usize,
    /// Metres: the farthest that it was to be moved, and the most by which it fell short when down.
    pub(crate) shift: f32,
    pub(crate) miss: f32,
    /// The stretches in which it fell short by enough to be seen.
    pub(crate) missed: Vec<Range<usize>>,
}

/// Locks each foot that has a heel point and a leg to move it with.
pub(crate) fn lock_feet(clip: &mut Clip, contacts: &Contacts, options: &Options) -> Vec<Locked> {
    let plan = |side| Plan::of(clip, side, contacts, options);
    let mut plans: Vec<Plan> = Side::BOTH.into_iter().filter_map(plan).collect();
    if options.weight == 0.0 || plans.iter().all(|plan| plan.shift == 0.0) {
        return plans.iter().map(|plan| plan.outcome(clip, &[])).collect();
    }
    for plan in &mut plans {
        for (frame, &turn) in plan.turns.iter().enumerate() {
            turn_in_world(clip, frame, plan.leg.ankle, turn);
        }
        pitch::push_off(clip, &plan.leg, plan.toe_joint, &mut plan.stands);
    }
    ease_pelvis(clip, &plans);

    let finish = |plan: &Plan| {
        let shortfalls = pitch::finish(clip, &plan.leg, plan.toe_joint, &plan.stands);
        plan.outcome(clip, &shortfalls)
    };
    let locked = plans.iter().map(finish).collect();
    let joints = clip.skeleton().len();
    make_continuous(&mut clip.poses_mut().rotations, joints);
    locked
}

/// Lets the pelvis give a little for the knees' sake, as long as the legs carry it.
fn ease_pelvis(clip: &mut Clip, plans: &[Plan]) {
    let goal = |stand: &Stand| Goal { ankle: stand.ankle, weight: stand.weight };
    let legs: Vec<_> =
        plans.iter().map(|plan| (plan.leg, plan.stands.iter().map(goal).collect())).collect();
    let limbs: Vec<_> = plans.iter().map(|plan| plan.leg.through(clip)).collect();
    let mut lifts = pelvis_lifts(clip, &legs, &limbs);
    let (leg, give) = (clip.body.leg_length, PELVIS_GIVE * clip.body.leg_length);
    for (frame, lift) in lifts.iter_mut().enumerate() {
        let heights = limbs.iter().map(|limbs| (limbs[frame].root.y - limbs[frame].tip.y) / leg);
        let upright = (heights.fold(0.0, f32::max) - UPRIGHT.start) / (UPRIGHT.end - UPRIGHT.start);
        *lift = ease(upright) * give * libm::tanhf(*lift / give);
    }
    lift_pelvis(clip, &legs, &lifts);
}

/// The mean speed, in metres a second, of the stiller planted end of each foot. `None` if no foot is
/// ever planted.
pub(crate) fn planted_speed(clip: &Clip, contacts: &Contacts) -> Option<f32> {
    let (mut metres, mut steps) = (0.0, 0.0);
    for foot in Side::BOTH.into_iter().filter_map(|side| Foot::of(clip, side, contacts)) {
        for slip in (1..clip.frames()).filter_map(|step| foot.slip(clip, &contacts.planted, step)) {
            (metres, steps) = (metres + f64::from(slip), steps + 1.0);
        }
    }
    (steps > 0.0).then(|| (metres / steps * clip.fps()) as f32)
}

/// Where one foot is to be in each frame.
struct Plan {
    leg: Leg,
    toe_joint: Option<usize>,
    /// In world space.
    turns: Vec<Quat>,
    stands: Vec<Stand>,
    /// Metres: the farthest that its ankle or toe moves.
    shift: f32,
}

impl Plan {
    fn of(clip: &Clip, side: Side, contacts: &Contacts, options: &Options) -> Option<Self> {
        let (leg, foot) = (Leg::of(clip, side, None)?, Foot::of(clip, side, contacts)?);
        let grips = foot.grips(clip, contacts, options);
        let down = frames_of(&grips, |grip| grip.place > 0.0);
        let hold = |limit: f32, step: &dyn Fn(usize) -> Step| -> Vec<Hold> {
            hold_stances(clip, &down, options.fade_s, |stance| {
                cancel_creep(&stance.skip(1).map(step).collect::<Vec<_>>(), limit)
            })
        };

        let turning = |step| foot.bone(step) - foot.bone(step - 1);
        let aims = hold(GREATEST_TURN * foot.bone(0).norm(), &|step| {
            Step::of(turning(step), grips[step].direction)
        });
        let turn = |frame: usize, weight: f32| {
            arc(foot.bone(frame), foot.bone(frame) + aims[frame].shift * weight)
        };
        let toe_shift = |frame| turn(frame, 1.0) * foot.bone(frame) - foot.bone(frame);
        let places = hold(options.max_shift * clip.body.leg_length, &|step| {
            let Grip { place, on_toe, rocking, .. } = grips[step];
            let moved = foot.travel(HEEL, step - 1, step) + turning(step) * on_toe;
            let unexplained = 1.0 - rocking / moved.norm().max(f32::MIN_POSITIVE);
            let own = Step::of(moved, place * unexplained.max(0.0));
            // The turn is about the heel, so it moves any other pivot.
            Step { creep: own.creep + (toe_shift(step) - toe_shift(step - 1)) * on_toe, ..own }
        });

        let faded = |wanted: fn(&Grip) -> bool| {
            let unshifted = |stance: Range<usize>| vec![Vec3::zeros(); stance.len()];
            hold_stances(clip, &frames_of(&grips, wanted), PITCH_FADE_S, unshifted)
        };
        let on_toe = faded(|grip| grip.toe_rests);
        let on_heel = faded(|grip| grip.direction == 1.0 || grip.place > 0.0 && grip.on_toe < 0.5);
        let (mut turns, mut stands, mut shift) = (Vec::new(), Vec::new(), 0.0_f32);
        for (frame, ankle) in clip.path(leg.ankle).enumerate() {
            let (turn, heel) = (turn(frame, options.weight), foot.paths[HEEL][frame]);
            let moved = |point: Vec3| {
                places[frame].shift * options.weight + (turn * (point - heel) - (point - heel))
            };
            let toe = heel + foot.bone(frame);
            shift = shift.max(moved(ankle).norm()).max(moved(toe).norm());
            turns.push(turn);
            stands.push(Stand {
                ankle: ankle + moved(ankle),
                toe: toe + moved(toe),
                weight: places[frame].weight,
                on_toe: on_toe[frame].weight,
                on_heel: on_heel[frame].weight,
            });
        }
        Some(Self { leg, toe_joint: foot.toe_joint, turns, stands, shift })
    }

    fn outcome(&self, clip: &Clip, shortfalls: &[f32]) -> Locked {
        let when_down = |(stand, &short): (&Stand, &f32)| short * stand.weight.floor();
        let misses: Vec<f32> = self.stands.iter().zip(shortfalls).map(when_down).collect();
        let is_seen: Vec<bool> =
            misses.iter().map(|&m| m > MISSED * clip.body.leg_length).collect();
        Locked {
            ankle: self.leg.ankle,
            shift: self.shift,
            miss: misses.into_iter().fold(0.0, f32::max),
            missed: runs(&is_seen).collect(),
        }
    }
}

/// For each frame, whether the step to it or the step from it is one of those `wanted`.
fn frames_of(grips: &[Grip], wanted: impl Fn(&Grip) -> bool) -> Vec<bool> {
    (0..grips.len()).map(|frame| grips[frame..].iter().take(2).any(&wanted)).collect()
}
