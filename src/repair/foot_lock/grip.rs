//! Telling a foot's creep from its real slides and pivots.
//!
//! All is judged by steps. Step `f` leads from frame `f - 1` to `f`, so step 0 is empty.

use super::Options;
use crate::math::{Vec3, direction, ease};
use crate::motion::{Clip, Contacts, Flags, Role, Side};
use crate::repair::holds::{HEEL, TOE, foot_columns};

/// Seconds by which the spans of [`rate`] reach past a step: a short one, and a long one.
const MOVING_REACH_S: [f32; 2] = [0.015, 0.07];
/// The same for turning. A foot is short, so its direction is noisier than its place.
const TURNING_REACH_S: [f32; 2] = [0.03, 0.14];
/// Times more that speed counts up or down, where it is landing or leaving and seldom creep.
const VERTICAL_SAY: f32 = 2.0;
/// Times its threshold at which a movement is kept whole. Between the two a grip eases off.
const SURELY_REAL: f32 = 1.5;
/// The end at the leg's last joint is the pivot until it moves this many times as fast as the other.
const CLEARLY_FASTER: f32 = 1.5;
/// L/s under which heel and toe are equally still.
const STILL: f32 = 0.02;
/// L from the ankle, which stands for the heel, to the edge of the sole that a foot rocks on.
const HEEL_RADIUS: f32 = 0.12;

/// Heel and toe through a clip. A foot of no length has its heel for both.
pub(super) struct Foot {
    /// In world space.
    pub(super) paths: [Vec<Vec3>; 2],
    /// The toe's own joint, if there is one.
    pub(super) toe_joint: Option<usize>,
    columns: [usize; 2],
    /// Metres that the ground moves in a step.
    ground_step: Vec3,
}

/// How a foot is held in one step. Each is from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Grip {
    /// The share of the pivot's movement that is taken away.
    pub(super) place: f32,
    /// The same for the foot's turning.
    pub(super) direction: f32,
    /// Where the pivot is, from heel to toe.
    pub(super) on_toe: f32,
    /// Metres of the pivot's movement that are no creep, since the foot rocks on its heel.
    pub(super) rocking: f32,
    /// Whether the toe is at rest, so that the foot may be pitched about it.
    pub(super) toe_rests: bool,
}

impl Foot {
    pub(super) fn of(clip: &Clip, side: Side, contacts: &Contacts) -> Option<Self> {
        let columns = foot_columns(clip, side)?;
        Some(Self {
            paths: columns.map(|column| clip.point_path(&clip.body.contact_points[column])),
            toe_joint: clip.body.joint(Role::Toe(side)),
            columns,
            ground_step: contacts.ground_velocity / clip.fps() as f32,
        })
    }

    /// From heel to toe.
    pub(super) fn bone(&self, frame: usize) -> Vec3 {
        self.paths[TOE][frame] - self.paths[HEEL][frame]
    }

    /// How far one end moves over the ground.
    pub(super) fn travel(&self, end: usize, from: usize, to: usize) -> Vec3 {
        self.paths[end][to] - self.paths[end][from] - self.ground_step * (to - from) as f32
    }

    /// In metres, the step of the stiller end among those that are planted all through it, less what
    /// rocking on the heel explains.
    pub(super) fn slip(&self, clip: &Clip, planted: &Flags, step: usize) -> Option<f32> {
        let is_planted = |&end: &usize| self.flags(planted, end, step) == [true; 2];
        let explained = [self.rocked(clip, step), 0.0];
        let slip = |end: usize| (self.travel(end, step - 1, step).norm() - explained[end]).max(0.0);
        [HEEL, TOE].into_iter().filter(is_planted).map(slip).reduce(f32::min)
    }

    /// The most metres that the foot's change of pitch can move its ankle while its heel stays.
    fn rocked(&self, clip: &Clip, step: usize) -> f32 {
        let pitch = |frame| libm::asinf(direction(self.bone(frame)).y.clamp(-1.0, 1.0));
        (pitch(step) - pitch(step - 1)).abs() * HEEL_RADIUS * clip.body.leg_length
    }

    /// One for each step.
    pub(super) fn grips(&self, clip: &Clip, contacts: &Contacts, options: &Options) -> Vec<Grip> {
        let steps = (1..clip.frames()).map(|step| self.grip(clip, contacts, options, step));
        std::iter::once(Grip::default()).chain(steps).collect()
    }

    fn grip(&self, clip: &Clip, contacts: &Contacts, options: &Options, step: usize) -> Grip {
        let touches =
            [HEEL, TOE].map(|end| self.flags(&contacts.touching, end, step) != [false; 2]);
        let speeds = [HEEL, TOE].map(|end| {
            let say = Vec3::new(1.0, VERTICAL_SAY, 1.0);
            let metres = |from, to| self.travel(end, from, to).component_mul(&say).norm();
            rate(clip, step, MOVING_REACH_S, metres) / clip.body.leg_length
        });
        let grips = [HEEL, TOE].map(|end| {
            // No two steps on a treadmill have quite its speed, which `planted` allows for.
            let rides = self.ground_step != Vec3::zeros()
                && self.flags(&contacts.planted, end, step) == [true; 2];
            match (rides, touches[end]) {
                (true, _) => 1.0,
                (false, true) => share_held(speeds[end], options.slide_speed),
                (false, false) => 0.0,
            }
        });

        let outruns = |end: usize, other: usize| {
            ease((speeds[end] + STILL) / (speeds[other] + STILL) - CLEARLY_FASTER)
        };
        let preferred = match self.toe_joint {
            Some(_) => 1.0 - outruns(TOE, HEEL),
            None => outruns(HEEL, TOE),
        };
        // An end is no pivot while the other is held more firmly.
        let on_toe = preferred.min(1.0 + grips[TOE] - grips[HEEL]).max(grips[TOE] - grips[HEEL]);
        let place = grips[HEEL].max(grips[TOE]);

        let turn = |from, to| direction(self.bone(to)) - direction(self.bone(from));
        let turning = rate(clip, step, TURNING_REACH_S, |from, to| turn(from, to).norm());
        let steady = share_held(turning, options.pivot_speed);
        Grip {
            place,
            direction: grips[HEEL].min(grips[TOE]) * steady,
            on_toe,
            rocking: self.rocked(clip, step) * (1.0 - steady) * (1.0 - on_toe),
            toe_rests: grips[TOE] > 0.0,
        }
    }

    /// At the start of a step and at its end.
    fn flags(&self, table: &Flags, end: usize, step: usize) -> [bool; 2] {
        [step - 1, step].map(|frame| table.at(frame)[self.columns[end]] != 0)
    }
}

/// The `change(from, to)` a second at a step. A short span sees a landing sharply, but is fooled by
/// jitter, which shows as less change over a long span both before and after.
fn rate(
    clip: &Clip,
    step: usize,
    reaches_s: [f32; 2],
    change: impl Fn(usize, usize) -> f32,
) -> f32 {
    let [short, long] = reaches_s.map(|seconds| clip.frames_in(seconds).min(clip.frames()));
    let over = |before: usize, after: usize| {
        let (from, to) = ((step - 1).saturating_sub(before), (step + after).min(clip.frames() - 1));
        change(from, to) * clip.fps() as f32 / (to - from) as f32
    };
    over(short, short).min(over(long, 0).max(over(0, long)))
}

fn share_held(speed: f32, threshold: f32) -> f32 {
    let excess = speed / threshold.max(f32::MIN_POSITIVE) - 1.0;
    1.0 - ease(excess / (SURELY_REAL - 1.0))
}
