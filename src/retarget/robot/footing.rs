//! What the source's feet ask of a robot's rigid soles: which end is planted, how flat, and how high.

use std::ops::Range;

use super::knots::{Grid, Knot};
use super::steps;
use crate::contact::{FootTrack, HEEL, TOE};
use crate::math::stats::{median, quantile};
use crate::math::{Quat, Vec3, direction, horizontal, runs, smoothstep};
use crate::motion::{Clip, Contacts, Flags, Side};
use crate::repair::envelope::{around, within};
use crate::repair::floor_height;
use crate::rig::Anatomy;
use crate::robot::Robot;

/// L over the floor between which a stance goes from being on it to being on a step.
const ON_FLOOR: [f32; 2] = [0.06, 0.1];
/// The share of planted frames that may be under the floor, as faults of capture.
const DIPS: f32 = 0.1;
/// L by which the feet's floor may lie over the body's lowest level. Beyond that they are on something.
const FEET_OVER_FLOOR: f32 = 0.2;
/// L from a foot up to the hips under which a body sits or lies, and does not stand on it.
const STANDING: f32 = 0.3;
/// The sine of the roll from which a foot lies on its side.
const ON_ITS_SIDE: f32 = 0.6;
/// The cosine of the pitch from which it lies on its instep or its heel.
const OVERTURNED: f32 = 0.05;
/// Radians of pitch between which a foot goes from flat to rolling, with one end planted and with both.
const FLAT: [f32; 2] = [0.03, 0.1];
const FLAT_WHEN_STILL: [f32; 2] = [0.16, 0.3];
/// Radians of pitch between which the higher end of a sole leaves the ground.
const LIFTING: [f32; 2] = [0.01, 0.06];
/// L over its ground between which a swinging foot stops keeping the source's clearance.
const CLEAR: [f32; 2] = [0.05, 0.3];
/// Seconds over which a stance's terms fade in and out.
const FADE_S: f32 = 0.12;

/// Weights are from 0 to 1. Pairs have the heel first.
#[derive(Clone, Copy, Default)]
pub(super) struct FootGoal {
    pub(super) up: Vec3,
    pub(super) forward: Vec3,
    /// Of the sole's ends, from the knot's origin. Over the ground only their steps count.
    pub(super) ends: [Vec3; 2],
    pub(super) stance: f32,
    pub(super) flat: f32,
    /// How near it is to the ground, in a stance or a swing.
    pub(super) low: f32,
    /// How far each end bears on the ground, and how far it stays in its place.
    pub(super) bearing: [f32; 2],
    pub(super) planted: [f32; 2],
}

/// One foot of the source, at each knot.
struct Foot {
    track: FootTrack,
    /// L from the height 0 up to the toe's joint, if the foot were flat at the level of its lower end.
    heights: Vec<f32>,
    /// Whether each end is planted under a body that stands on it.
    planted: [Vec<bool>; 2],
}

/// Gives each knot its feet, and moves its origin so that the floor is at 0. `scale` takes metres to L.
pub(super) fn add(
    knots: &mut [Knot],
    source: &Clip,
    anatomy: &Anatomy,
    contacts: Option<&Contacts>,
    robot: &Robot,
    (grid, scale): (Grid, Vec3),
) {
    let none = Flags::zeros(source.frames(), source.body.contact_points.len().max(1));
    let none = Contacts { touching: none.clone(), planted: none, ground_velocity: Vec3::zeros() };
    let ankle_height = steps::ankle_height(source, anatomy).unwrap_or_default() * scale.y;
    let feet = Side::BOTH.map(|side| {
        let track = FootTrack::of(source, side, contacts.unwrap_or(&none))?;
        Some(Foot::of(track, knots, ankle_height, (grid, scale)))
    });
    let floor = floor(feet.iter().flatten(), floor_height(source) * scale.y);

    let (leg, soles) = (robot.anatomy.leg_length(), &robot.anatomy.soles);
    let sizes = [0, 1].map(|side| soles[side].size(robot.anatomy.legs[side].centres[2].at));
    knots
        .iter_mut()
        .for_each(|knot| knot.origin.y += sizes[0].depth_m / leg - ankle_height - floor);
    for (side, foot) in feet.iter().enumerate() {
        for knot in knots.iter_mut() {
            let frame = knot.limbs[side].end;
            (knot.feet[side].up, knot.feet[side].forward) = (frame * Vec3::y(), frame * Vec3::z());
        }
        let Some(foot) = foot else { continue };
        foot.plant(knots, floor, (sizes[side].front_m + sizes[side].back_m) / leg, (grid, scale));
    }
}

/// The height of a planted toe on the floor. `lowest` is the level of the whole body's underside.
fn floor<'a>(feet: impl Iterator<Item = &'a Foot>, lowest: f32) -> f32 {
    let planted = |foot: &'a Foot| {
        (0..foot.heights.len()).filter(|&knot| foot.is_planted(knot)).map(|knot| foot.heights[knot])
    };
    let mut heights: Vec<f32> = feet.flat_map(planted).collect();
    let bottom = quantile(&mut heights, DIPS).unwrap_or(lowest);
    heights.retain(|height| (height - bottom).abs() < ON_FLOOR[0]);
    median(&mut heights).filter(|own| own - lowest < FEET_OVER_FLOOR).unwrap_or(lowest)
}

impl Foot {
    /// `ankle_height` is the L from the toe's joint up to the ankle of the flat foot.
    fn of(
        track: FootTrack,
        knots: &[Knot],
        ankle_height: f32,
        (grid, scale): (Grid, Vec3),
    ) -> Self {
        let side = track.side as usize;
        let height = |frame: usize| {
            (track.paths[TOE][frame].y * scale.y)
                .min(track.paths[HEEL][frame].y * scale.y - ankle_height)
        };
        let heights = Vec::from_iter((0..knots.len()).map(|knot| height(grid.frame(knot))));
        let stands = |knot: usize| {
            let frame: Quat = knots[knot].limbs[side].end;
            knots[knot].origin.y - heights[knot] > STANDING
                && (frame * Vec3::x()).y.abs() < ON_ITS_SIDE
                && (frame * Vec3::y()).y > OVERTURNED
        };
        let planted = [HEEL, TOE].map(|end| {
            (0..knots.len())
                .map(|knot| track.planted[end][grid.frame(knot)] && stands(knot))
                .collect()
        });
        Self { track, heights, planted }
    }

    fn is_planted(&self, knot: usize) -> bool {
        self.planted[HEEL][knot] || self.planted[TOE][knot]
    }

    /// At each knot, the height of the lower end over the floor, and that of its ground. A stance keeps
    /// one level, and a swing leads from one to the next.
    fn levels(&self, down: &[bool], floor: f32) -> Vec<[f32; 2]> {
        let mut levels: Vec<[f32; 2]> =
            self.heights.iter().map(|height| [height - floor, 0.0]).collect();
        let level = |stance: Range<usize>| {
            let level = median(&mut self.heights[stance.clone()].to_vec()).unwrap_or(floor) - floor;
            (stance, level * (1.0 - within(level, ON_FLOOR)))
        };
        let stances = Vec::from_iter(runs(down).map(level));
        for index in 0..=stances.len() {
            let (last, next) = (index.checked_sub(1).map(|at| &stances[at]), stances.get(index));
            let swing = last.map_or(0, |own| own.0.end)..next.map_or(down.len(), |own| own.0.start);
            let at = |knot: usize, level: f32| {
                Vec3::new(level - (self.heights[knot] - floor), level, 0.0)
            };
            let (from, to) =
                (last.map(|own| at(own.0.end - 1, own.1)), next.map(|own| at(own.0.start, own.1)));
            let (from, to) = (from.or(to).unwrap_or_default(), to.or(from).unwrap_or_default());
            for knot in swing.clone() {
                let mixed =
                    from.lerp(&to, (knot + 1 - swing.start) as f32 / (swing.len() + 1) as f32);
                levels[knot] = [(levels[knot][0] + mixed.x).max(0.0), mixed.y];
            }
            next.inspect(|(stance, level)| levels[stance.clone()].fill([*level; 2]));
        }
        levels
    }

    /// `length` is that of the robot's sole.
    fn plant(&self, knots: &mut [Knot], floor: f32, length: f32, (grid, scale): (Grid, Vec3)) {
        let (side, fade) = (self.track.side as usize, (FADE_S / grid.seconds()).round() as usize);
        let down = Vec::from_iter((0..knots.len()).map(|knot| self.is_planted(knot)));
        let (stances, levels) = (around(&down, fade), self.levels(&down, floor));
        let [heel, toe] = self.planted.each_ref().map(|flags| around(flags, fade));
        // What the source's ends have crept so far, which the robot's do not.
        let mut crept = [Vec3::zeros(); 2];
        for (index, knot) in knots.iter_mut().enumerate() {
            let (goal, stance, [height, ground]) =
                (&mut knot.feet[side], stances[index], levels[index]);
            let heading = direction(horizontal(goal.up.cross(&goal.forward).cross(&Vec3::y())));
            let pitch = libm::atan2f(goal.up.dot(&heading), goal.up.y);
            let flat = within(pitch.abs(), FLAT)
                .max(heel[index] * toe[index] * within(pitch.abs(), FLAT_WHEN_STILL));
            let pitch = pitch * (1.0 - flat);
            let (sin, cos) = libm::sincosf(pitch);
            goal.up = direction(goal.up.lerp(&(Vec3::y() * cos + heading * sin), stance));
            goal.forward = direction(goal.forward.lerp(&(heading * cos - Vec3::y() * sin), stance));
            (goal.stance, goal.flat) = (stance, flat * stance);
            goal.low = within(height - ground, CLEAR)
                * smoothstep((knot.origin.y - height) / STANDING - 1.0);

            let bears = [within(pitch, LIFTING), within(-pitch, LIFTING)];
            goal.bearing = bears.map(|own| own * stance);
            // If the end that is planted is off the ground, the other holds its place instead.
            let planted = [heel[index], toe[index]];
            goal.planted = [HEEL, TOE].map(|end| {
                (planted[end] * bears[end]).max(planted[1 - end] * (1.0 - bears[1 - end]))
            });
            let (before, frame) = (grid.frame(index.saturating_sub(1)), grid.frame(index));
            for end in [HEEL, TOE] {
                crept[end] += horizontal(self.track.travel(end, before, frame))
                    .component_mul(&scale)
                    * goal.planted[end];
                crept[end] *= if stance == 0.0 { 0.9 } else { 1.0 };
                let rise = length * goal.forward.y * [-1.0, 1.0][end];
                let at = horizontal(self.track.paths[end][frame]).component_mul(&scale)
                    + Vec3::y() * (height + rise.max(0.0));
                goal.ends[end] = at - knot.origin - crept[end];
            }
        }
    }
}
