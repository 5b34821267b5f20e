//! Lock weights, which separate a foot's creep from its real slides and pivots.
//!
//! Weights belong to steps. Step `f` leads from frame `f - 1` to `f`, so step 0 is empty.

use crate::contact::{FootTrack, HEEL, TOE};
use crate::math::Vec3;
use crate::math::lanes::{Block, LANES, Lanes, Lanes3, for_blocks, map_blocks};
use crate::motion::{Clip, Role};

/// The short and the long window of [`rates`], in seconds beyond the step.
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
    /// For each step.
    pub(super) fn of(clip: &Clip, foot: &FootTrack, options: &Options) -> Vec<Self> {
        let (leg, has_toe) =
            (clip.body.leg_length, clip.body.joint(Role::Toe(foot.side)).is_some());
        let weighted = |vector: Vec3| Vec3::new(vector.x, vector.y * VERTICAL_WEIGHT, vector.z);
        let speeds = [HEEL, TOE].map(|end| {
            let axes = Axes::of(foot.paths[end].iter().copied().map(weighted));
            rates(clip, &axes, weighted(foot.ground_step), MOVING_REACH_S)
        });
        let directions = directions(foot);
        let rockings = rockings(clip, &directions);
        let turning = rates(clip, &Axes::of(directions), Vec3::zeros(), TURNING_REACH_S);

        let mut weights = Vec::with_capacity(clip.frames());
        for_blocks(
            clip.frames(),
            #[inline(always)]
            |block| {
                let speeds = [block.values(&speeds[HEEL]) / leg, block.values(&speeds[TOE]) / leg];
                let heel =
                    firmness(foot, HEEL, block, lock_weight(speeds[HEEL], options.slide_speed));
                let toe = firmness(foot, TOE, block, lock_weight(speeds[TOE], options.slide_speed));
                let preferred = match has_toe {
                    true => 1.0 - outruns(speeds[TOE], speeds[HEEL]),
                    false => outruns(speeds[HEEL], speeds[TOE]),
                };
                // An end cannot be the pivot while the other is locked more firmly.
                let on_toe = preferred.min(1.0 + toe - heel).max(toe - heel);
                let steady = lock_weight(block.values(&turning), options.pivot_speed);
                let (position, direction) = (heel.max(toe), heel.min(toe) * steady);
                let rocking = block.values(&rockings) * (1.0 - steady) * (1.0 - on_toe);
                weights.extend((0..block.filled()).map(|lane| Self {
                    position: position.0[lane],
                    direction: direction.0[lane],
                    on_toe: on_toe.0[lane],
                    rocking: rocking.0[lane],
                    toe_rests: toe.0[lane] > 0.0,
                }));
            },
        );
        weights[0] = Self::default();
        weights
    }
}

/// How firmly one end is locked, given the `weight` that its speed allows.
#[inline(always)]
fn firmness(foot: &FootTrack, end: usize, block: Block, weight: Lanes) -> Lanes {
    let is_treadmill = foot.ground_step != Vec3::zeros();
    Lanes::from_fn(|lane| {
        let (step, touching) = (block.frame(lane), &foot.touching[end]);
        // Steps on a treadmill never quite match its speed, which `planted` allows for.
        if is_treadmill && step > 0 && foot.stays_planted(end, step) {
            return 1.0;
        }
        weight.0[lane] * f32::from(touching[step.saturating_sub(1)] | touching[step])
    })
}

#[inline(always)]
fn outruns(speed: Lanes, other: Lanes) -> Lanes {
    ((speed + STILL) / (other + STILL) - CLEARLY_FASTER).smoothstep()
}

#[inline(always)]
fn lock_weight(speed: Lanes, threshold: f32) -> Lanes {
    let excess = speed / threshold.max(f32::MIN_POSITIVE) - 1.0;
    1.0 - (excess / (UNLOCKED_RATIO - 1.0)).smoothstep()
}

/// Metres that the slower planted end moves in each step that has one, less what rocking on the
/// heel explains.
pub(super) fn slips(clip: &Clip, foot: &FootTrack) -> impl Iterator<Item = f32> {
    let rockings = rockings(clip, &directions(foot));
    (1..clip.frames()).filter_map(move |step| {
        let explained = [rockings[step], 0.0];
        let slip = |end: usize| (foot.travel(end, step - 1, step).norm() - explained[end]).max(0.0);
        let planted = [HEEL, TOE].into_iter().filter(|&end| foot.stays_planted(end, step));
        planted.map(slip).reduce(f32::min)
    })
}

/// From heel to toe, in each frame.
fn directions(foot: &FootTrack) -> Vec<Vec3> {
    map_blocks(
        foot.paths[HEEL].len(),
        #[inline(always)]
        |block| block.vectors(|frame| foot.bone(frame)).direction().each(),
    )
}

/// For each step, the furthest that the foot's change of pitch can move the ankle while the heel
/// stays, in metres.
fn rockings(clip: &Clip, directions: &[Vec3]) -> Vec<f32> {
    let pitches = map_blocks(
        directions.len(),
        #[inline(always)]
        |block| {
            let sines = Lanes::from_fn(|lane| directions[block.frame(lane)].y);
            sines.clamp(-1.0, 1.0).acos().0
        },
    );
    let radius = HEEL_RADIUS * clip.body.leg_length;
    let steps = pitches.windows(2).map(|pair| (pair[1] - pair[0]).abs() * radius);
    std::iter::once(0.0).chain(steps).collect()
}

/// A path with an array for each axis, from which any eight frames in a row load at once.
struct Axes([Vec<f32>; 3]);

impl Axes {
    fn of(path: impl IntoIterator<Item = Vec3>) -> Self {
        let path: Vec<Vec3> = path.into_iter().collect();
        Self([0, 1, 2].map(|axis| path.iter().map(|at| at[axis]).collect()))
    }

    /// The positions `shift` frames after those of `block`, or at the nearer end, and their frames.
    #[inline(always)]
    fn at(&self, block: Block, shift: isize) -> (Lanes3, [usize; LANES]) {
        let last = self.0[0].len() - 1;
        let frames = std::array::from_fn(|i| block.frame(i).saturating_add_signed(shift).min(last));
        let is_inside = frames[LANES - 1] - frames[0] == LANES - 1;
        let mut positions = Lanes3::default();
        for (lanes, axis) in positions.0.iter_mut().zip(&self.0) {
            *lanes = match axis[frames[0]..].first_chunk() {
                Some(&values) if is_inside => Lanes(values),
                _ => Lanes::from_fn(|lane| axis[frames[lane]]),
            };
        }
        (positions, frames)
    }
}

/// The speed of `path` at each step, over a ground that moves by `ground_step`. The short window
/// resolves a landing sharply but is sensitive to jitter, so the larger of the long windows before
/// and after caps it.
fn rates(clip: &Clip, path: &Axes, ground_step: Vec3, reaches_s: [f32; 2]) -> Vec<f32> {
    let [short, long] = reaches_s.map(|s| clip.frames_in(s).min(clip.frames()) as isize);
    map_blocks(
        clip.frames(),
        #[inline(always)]
        |block| {
            let mut speeds = [Lanes::default(); 3];
            for (speed, (before, after)) in
                speeds.iter_mut().zip([(short, short), (long, 0), (0, long)])
            {
                let ((from, first), (to, last)) =
                    (path.at(block, -1 - before), path.at(block, after));
                let steps = Lanes::from_fn(|lane| (last[lane] - first[lane]).max(1) as i32 as f32);
                let travel = to - from - Lanes3::splat(ground_step) * steps;
                *speed = travel.norm() * clip.fps() as f32 / steps;
            }
            speeds[0].min(speeds[1].max(speeds[2])).0
        },
    )
}
