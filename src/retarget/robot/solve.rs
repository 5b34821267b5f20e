//! Damped Gauss-Newton steps over a whole clip, taken in overlapping windows.
//!
//! Every window sees the true gradient, and their seams move from round to round. So the result is
//! that of one solve over the clip, and does not depend on where a take was cut.

use super::banded::{factor, substitute};
use super::bulk::Rod;
use super::kinematics::{Linkage, Trajectory};
use super::knots::{KNOT_RATE, Knot};
use super::linearise::{Cursor, Equations, Scratch, linearise};
use super::pass::Pass;
use super::terms::Target;
use crate::math::lanes::{LANES, Lanes};
use crate::math::{Quat, Vec3, normalized, smoothstep};

/// Knots from the start of one window to that of the next, at least and at most.
const HOPS: [usize; 2] = [32, 128];
/// Knots over which two windows' steps are blended.
const OVERLAP: usize = 16;
/// Where the seams lie in successive rounds, as shares of a hop.
const SHIFTS: [f32; 4] = [0.0, 0.5, 0.25, 0.75];
/// The damping of the first round, which halves in each, and the least.
const DAMPING: [f32; 2] = [0.5, 0.02];
/// The most that a weight is in the first round, and its growth in each.
const STIFFNESS: [f32; 2] = [10.0, 6.0];
/// The first round in which limbs collide.
const FIRST_COLLIDING: usize = 3;
/// Radians or L that a variable may move in one round.
const LONGEST_STEP: f32 = 0.6;

/// One pass over one clip.
pub(super) struct Problem<'a> {
    pub(super) linkage: &'a Linkage,
    pub(super) pass: &'a Pass,
    /// Empty if the robot may go into itself.
    pub(super) rods: &'a [Rod],
    pub(super) neutral: &'a [f32],
    pub(super) knots: &'a [Knot],
    /// From one knot to the next.
    pub(super) seconds: f32,
    /// What a weight on a step is multiplied by at that rate.
    pub(super) steadiness: f32,
    /// For each knot, one for each term.
    pub(super) targets: Vec<Target>,
}

/// Early rounds are damped and soft, as they start far from the solution.
pub(super) struct Round {
    pub(super) damping: f32,
    /// The most that any weight is.
    pub(super) stiffness: f32,
    /// Limbs first pass through each other to their places, and are then pushed apart.
    pub(super) collides: bool,
}

/// The buffers of eight windows.
struct Windows {
    /// Knots in each, of which the first and the last are pinned.
    length: usize,
    overlap: usize,
    blocks: Vec<Lanes>,
    steps: Vec<Lanes>,
    scratch: Scratch,
}

impl<'a> Problem<'a> {
    pub(super) fn new(
        linkage: &'a Linkage,
        pass: &'a Pass,
        rods: &'a [Rod],
        neutral: &'a [f32],
        knots: &'a [Knot],
        seconds: f32,
    ) -> Self {
        let pace = (1.0 / (seconds * KNOT_RATE as f32)).min(2.0);
        let steadiness = pace * pace;
        let targets =
            knots.iter().flat_map(|knot| pass.terms.iter().map(|(term, _)| (term.target)(knot)));
        let targets = targets
            .map(|own| Target { steady: own.steady.map(|weight| weight * steadiness), ..own })
            .collect();
        Self { linkage, pass, rods, neutral, knots, seconds, steadiness, targets }
    }

    pub(super) fn solve(&self, motion: &mut Trajectory, rounds: usize) {
        let (knots, size) = (self.knots.len(), self.pass.variables());
        // The shift takes up one window.
        let count = (knots.div_ceil(HOPS[1]) + 1).next_multiple_of(LANES);
        let is_one_window = knots <= HOPS[0] + OVERLAP;
        let (hop, overlap) = if is_one_window {
            (knots, 0)
        } else {
            ((knots + OVERLAP).div_ceil(count - 1).max(HOPS[0]), OVERLAP)
        };
        let length = hop + overlap + 2;
        let mut windows = Windows {
            length,
            overlap,
            blocks: vec![Lanes::default(); length * 2 * size * size],
            steps: vec![Lanes::default(); (length + 1) * size],
            scratch: Scratch::new(self),
        };
        let mut steps = vec![0.0; knots * size];
        let (mut damping, mut stiffness) = (DAMPING[0], STIFFNESS[0]);
        for index in 0..rounds {
            let round = Round {
                damping,
                stiffness,
                collides: index >= FIRST_COLLIDING && !self.rods.is_empty(),
            };
            let shift = if is_one_window { 0.0 } else { SHIFTS[index % SHIFTS.len()] };
            let first = -((shift * hop as f32) as isize) - overlap as isize - 1;
            steps.fill(0.0);
            for batch in (0..count).step_by(LANES) {
                let starts = std::array::from_fn(|lane| first + ((batch + lane) * hop) as isize);
                self.sweep(&round, motion, starts, &mut windows);
                self.blend(starts, &windows, &mut steps);
            }
            self.apply(&steps, motion);
            (damping, stiffness) =
                ((0.5 * damping).max(DAMPING[1]), (stiffness * STIFFNESS[1]).min(1e9));
        }
    }

    /// Finds the steps of eight windows. Those may reach beyond the clip.
    fn sweep(
        &self,
        round: &Round,
        motion: &Trajectory,
        starts: [isize; LANES],
        windows: &mut Windows,
    ) {
        let Windows { length, blocks, steps, scratch, .. } = windows;
        let (size, last) = (self.pass.variables(), self.knots.len() as isize - 1);
        steps.fill(Lanes::default());
        for at in 0..*length {
            let is_there = |lane: usize, by: isize| {
                let at = at as isize + by;
                (0..*length as isize).contains(&at) && (0..=last).contains(&(starts[lane] + at))
            };
            let cursor = Cursor {
                knots: [-1, 0, 1].map(|by| {
                    starts.map(|start| (start + at as isize + by).clamp(0, last) as usize)
                }),
                links: [-1, 1].map(|by| {
                    Lanes::from_fn(|lane| f32::from(is_there(lane, 0) && is_there(lane, by)))
                }),
                pinned: Lanes::from_fn(|lane| {
                    f32::from(at == 0 || at + 1 == *length || !is_there(lane, 0))
                }),
            };
            let (done, rest) = blocks.split_at_mut(at * 2 * size * size);
            let (block, descent) =
                (&mut rest[..2 * size * size], &mut steps[at * size..][..2 * size]);
            linearise(self, round, motion, &cursor, scratch, Equations { block, descent, size });
            factor(&done[done.len().saturating_sub(block.len())..], block, size);
        }
        substitute(blocks, steps, size);
    }

    /// Adds the windows' steps to the clip's, fading each in and out.
    fn blend(&self, starts: [isize; LANES], windows: &Windows, steps: &mut [f32]) {
        let size = self.pass.variables();
        for (at, own) in windows.steps.chunks_exact(size).skip(1).enumerate() {
            let share =
                smoothstep(at.min(windows.length - 1 - at) as f32 / (windows.overlap + 1) as f32);
            for (lane, start) in starts.iter().enumerate() {
                let Some(knot) =
                    start.checked_add_unsigned(at).and_then(|knot| usize::try_from(knot).ok())
                else {
                    continue;
                };
                let Some(steps) = steps.get_mut(knot * size..(knot + 1) * size) else { continue };
                steps.iter_mut().zip(own).for_each(|(sum, step)| *sum += share * step.0[lane]);
            }
        }
    }

    fn apply(&self, steps: &[f32], motion: &mut Trajectory) {
        let first = self.pass.first_joint();
        // The motion stays finite whatever the source holds.
        let held =
            |step: f32| if step.is_nan() { 0.0 } else { step.clamp(-LONGEST_STEP, LONGEST_STEP) };
        let frames =
            motion.roots.iter_mut().zip(motion.angles.chunks_exact_mut(self.linkage.dofs()));
        for (((at, turn), angles), steps) in frames.zip(steps.chunks_exact(self.pass.variables())) {
            if self.pass.floats {
                let [shift, spin] =
                    [0, 3].map(|start| Vec3::from_fn(|axis, _| held(steps[start + axis])));
                let by: Quat = normalized((0.5 * spin).push(1.0));
                (*at, *turn) = (by * *at + shift, normalized((by * *turn).coords));
            }
            self.pass
                .joints
                .iter()
                .zip(&steps[first..])
                .for_each(|(joint, &step)| angles[joint.dof] += held(step));
        }
    }
}
