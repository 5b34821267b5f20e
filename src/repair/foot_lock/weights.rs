//! Lock weights, which separate a foot's creep from its real slides and pivots.
//!
//! Weights belong to steps. Step `f` leads from frame `f - 1` to `f`, so step 0 is empty.

use crate::contact::{FootTrack, HEEL, TOE};
use crate::math::{Vec3, direction, smoothstep};
use crate::motion::{Clip, Role};

/// The short and the long window of [`rate`], in seconds beyond the step.
const MOVING_REACH_S: [f32; 2] = [0.015, 0.07];
/// The same for rotation. A foot is short, so its direction is noisier than its position.
const TURNING_REACH_S: [f32; 2] = [0.03, 0.14];
/// The weight of vertical speed, which is usually landing or lift-off and seldom creep.
const VERTICAL_WEIGHT: f32 = 2.0;
/// The lock weight eases to 0 between a speed's threshold and this multiple of it.
const UNLOCKED_RATIO: f32 = 1.5;
/// The end at the leg's last joint is the pivot until it moves this many times as fast as the other.
const CLEARLY_FASTER: f32 = 1.5;
/// L/s under which heel and toe are equally still.
const STILL: f32 = 0.02;
/// L from the ankle, which stands for the heel, to the edge of the sole that a foot rocks on.
const HEEL_RADIUS: f32 = 0.12;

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

/// How firmly a foot is locked in one step. Weights run from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LockWeights {
    /// The share of the pivot's movement that is removed.
    pub(super) position: f32,
    /// The share of the foot's rotation that is removed.
    pub(super) direction: f32,
    /// Where the pivot is: 0 at the heel, 1 at the toe.
    pub(super) on_toe: f32,
    /// Metres of the pivot's movement that are due to rocking on the heel, and so are not creep.
    pub(super) rocking: f32,
    /// Whether the toe is at rest, so that the foot may be pitched about it.
    pub(super) toe_rests: bool,
}

impl LockWeights {
    pub(super) fn of(clip: &Clip, foot: &FootTrack, options: &Options, step: usize) -> Self {
        let speeds = [HEEL, TOE].map(|end| {
            let weights = Vec3::new(1.0, VERTICAL_WEIGHT, 1.0);
            let metres = |from, to| foot.travel(end, from, to).component_mul(&weights).norm();
            rate(clip, step, MOVING_REACH_S, metres) / clip.body.leg_length
        });
        let [heel, toe] = [HEEL, TOE].map(|end| {
            // Steps on a treadmill never quite match its speed, which `planted` allows for.
            if foot.ground_step != Vec3::zeros() && foot.stays_planted(end, step) {
                1.0
            } else if foot.touching[end][step - 1] || foot.touching[end][step] {
                lock_weight(speeds[end], options.slide_speed)
            } else {
                0.0
            }
        });

        let outruns = |end: usize, other: usize| {
            smoothstep((speeds[end] + STILL) / (speeds[other] + STILL) - CLEARLY_FASTER)
        };
        let preferred = match clip.body.joint(Role::Toe(foot.side)) {
            Some(_) => 1.0 - outruns(TOE, HEEL),
            None => outruns(HEEL, TOE),
        };
        // An end cannot be the pivot while the other is locked more firmly.
        let on_toe = preferred.min(1.0 + toe - heel).max(toe - heel);

        let turn = |from, to| (direction(foot.bone(to)) - direction(foot.bone(from))).norm();
        let steady = lock_weight(rate(clip, step, TURNING_REACH_S, turn), options.pivot_speed);
        Self {
            position: heel.max(toe),
            direction: heel.min(toe) * steady,
            on_toe,
            rocking: rocking(clip, foot, step) * (1.0 - steady) * (1.0 - on_toe),
            toe_rests: toe > 0.0,
        }
    }
}

/// Metres that the slower planted end moves in a step, less what rocking on the heel explains.
pub(super) fn slip(clip: &Clip, foot: &FootTrack, step: usize) -> Option<f32> {
    let explained = [rocking(clip, foot, step), 0.0];
    let slip = |end: usize| (foot.travel(end, step - 1, step).norm() - explained[end]).max(0.0);
    [HEEL, TOE].into_iter().filter(|&end| foot.stays_planted(end, step)).map(slip).reduce(f32::min)
}

/// The furthest that the foot's change of pitch can move the ankle while the heel stays, in metres.
fn rocking(clip: &Clip, foot: &FootTrack, step: usize) -> f32 {
    let pitch = |frame| libm::asinf(direction(foot.bone(frame)).y.clamp(-1.0, 1.0));
    (pitch(step) - pitch(step - 1)).abs() * HEEL_RADIUS * clip.body.leg_length
}

/// The rate of `change(from, to)` at a step, per second. The short window resolves a landing
/// sharply but is sensitive to jitter, so the larger of the long windows before and after caps it.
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

fn lock_weight(speed: f32, threshold: f32) -> f32 {
    let excess = speed / threshold.max(f32::MIN_POSITIVE) - 1.0;
    1.0 - smoothstep(excess / (UNLOCKED_RATIO - 1.0))
}
