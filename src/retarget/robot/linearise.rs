//! One frame's part of the Gauss-Newton equations, in eight windows at a time.

use multiversion::multiversion;

use super::bulk::Segment;
use super::kinematics::{Jacobian, Placed, Trajectory};
use super::solve::{Problem, Round};
use super::weights::{self, Barrier};
use crate::math::lanes::{LANES, Lanes, Lanes3};

/// The weight that holds a frame where it is.
const PINNED: f32 = 1e12;
/// L by which a foot's rim may be under the floor. A flat foot's then costs no time.
const RIM: f32 = 0.002;
/// L. A point that is pushed moves on an arc of about this radius, which Gauss-Newton alone leaves out.
const ARC: f32 = 0.3;

/// Where each lane is in its window.
pub(super) struct Cursor {
    /// The knots before, at and after it, held within the clip.
    pub(super) knots: [[usize; LANES]; 3],
    /// 1 where the knot before is its neighbour in the window, and where the one after is.
    pub(super) links: [Lanes; 2],
    /// 1 where it may not move.
    pub(super) pinned: Lanes,
}

/// Buffers that last from frame to frame.
pub(super) struct Scratch {
    placed: Vec<Placed>,
    segments: Vec<Segment>,
    /// Each term's error and Jacobian in the frame before, and its steadiness towards this one.
    earlier: Vec<(Lanes3, Vec<Lanes3>, Lanes3)>,
    columns: Vec<Lanes3>,
    row: Vec<Lanes>,
}

impl Scratch {
    pub(super) fn new(problem: &Problem) -> Self {
        let columns = vec![Lanes3::default(); problem.pass.variables()];
        Self {
            placed: vec![Placed::default(); problem.linkage.dofs() + 1],
            segments: vec![Segment::default(); problem.rods.len()],
            earlier: vec![
                (Lanes3::default(), columns.clone(), Lanes3::default());
                problem.pass.terms.len()
            ],
            row: vec![Lanes::default(); columns.len()],
            columns,
        }
    }
}

/// A block as `banded` has it, and the negated gradient of the frame before and of this one.
pub(super) struct Equations<'a> {
    pub(super) block: &'a mut [Lanes],
    pub(super) descent: &'a mut [Lanes],
    pub(super) size: usize,
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx+avx2"))]
pub(super) fn linearise(
    problem: &Problem,
    round: &Round,
    motion: &Trajectory,
    cursor: &Cursor,
    scratch: &mut Scratch,
    mut equations: Equations,
) {
    equations.block.fill(Lanes::default());
    problem.linkage.place(motion, &cursor.knots[1], &problem.pass.needed, &mut scratch.placed);
    add_terms(problem, round, cursor, scratch, &mut equations);
    add_floor(problem, round, cursor, scratch, &mut equations);
    if round.collides {
        add_collisions(problem, scratch, &mut equations);
    }
    add_joints(problem, round, motion, cursor, &mut equations);
    for variable in 0..equations.size {
        equations.block[(2 * variable + 1) * equations.size + variable] +=
            cursor.pinned * PINNED + Lanes::splat(round.damping);
    }
}

#[inline(always)]
fn add_terms(
    problem: &Problem,
    round: &Round,
    cursor: &Cursor,
    scratch: &mut Scratch,
    equations: &mut Equations,
) {
    let Equations { block, descent, size } = equations;
    let (size, count, most) = (*size, problem.pass.terms.len(), Lanes::splat(round.stiffness));
    for (index, ((term, jacobian), earlier)) in
        problem.pass.terms.iter().zip(&mut scratch.earlier).enumerate()
    {
        let target =
            |when: usize, lane: usize| &problem.targets[cursor.knots[when][lane] * count + index];
        let by_axis = |[level, vertical]: [Lanes; 2]| {
            Lanes3([level.min(most), vertical.min(most), level.min(most)])
        };
        let goal = Lanes3::from_fn(|lane| target(1, lane).goal);
        let hold = by_axis(Lanes::gather(|lane| target(1, lane).hold));
        let (steady, next) = (
            earlier.2 * cursor.links[0],
            by_axis(Lanes::gather(|lane| target(2, lane).steady)) * cursor.links[1],
        );

        let (mut points, mut sum) = ([Lanes3::default(); 4], Lanes3::default());
        for (weighted, (point, weight)) in points.iter_mut().zip(&term.points) {
            *weighted = point.in_world(&scratch.placed) * *weight;
            sum = sum + *weighted;
        }
        let columns = &mut scratch.columns[..jacobian.variables.len()];
        jacobian.columns(&scratch.placed, &points[..term.points.len()], columns);
        if term.is_normalised {
            let shrink = Lanes::splat(1.0) / (sum.dot(sum) + Lanes::splat(1e-8)).sqrt();
            sum = sum * shrink;
            for column in columns.iter_mut() {
                *column = (*column - sum * sum.dot(*column)) * shrink;
            }
        }
        let error = sum - goal;
        let change = (error - earlier.0) * steady;
        let (pull, weight) = (error * hold + change, hold + steady + next);
        for (at, (&variable, &column)) in jacobian.variables.iter().zip(columns.iter()).enumerate()
        {
            descent[variable] += earlier.1[at].dot(change);
            descent[size + variable] = descent[size + variable] - column.dot(pull);
            let (back, own) = block[2 * size * variable..][..2 * size].split_at_mut(size);
            let (weighted, steadied) = (column * weight, column * steady);
            for (&other, &its) in jacobian.variables[..=at].iter().zip(columns.iter()) {
                own[other] += weighted.dot(its);
            }
            for (&other, &its) in jacobian.variables.iter().zip(&earlier.1) {
                back[other] = back[other] - steadied.dot(its);
            }
        }
        (earlier.0, earlier.2) = (error, next);
        std::mem::swap(&mut earlier.1, &mut scratch.columns);
    }
}

#[inline(always)]
fn add_floor(
    problem: &Problem,
    round: &Round,
    cursor: &Cursor,
    scratch: &mut Scratch,
    equations: &mut Equations,
) {
    let origin = Lanes::from_fn(|lane| problem.knots[cursor.knots[1][lane]].origin.y);
    let barrier = if problem.pass.floats { weights::FLOOR } else { weights::FLOOR_UNDER_ARMS };
    let barrier = Barrier { weight: barrier.weight.min(round.stiffness), ..barrier };
    for (ball, jacobian) in &problem.pass.balls {
        let depth = Lanes::splat(ball.radius) - origin - ball.centre.height(&scratch.placed);
        let (depth, barrier) = if ball.is_rim {
            (depth - Lanes::splat(RIM), Barrier { near: 0.5 * RIM, ..barrier })
        } else {
            (depth, barrier)
        };
        if (depth + Lanes::splat(barrier.near)).any_positive() {
            jacobian.columns(
                &scratch.placed,
                &[ball.centre.in_world(&scratch.placed)],
                &mut scratch.columns,
            );
            for (entry, column) in
                scratch.row[..jacobian.variables.len()].iter_mut().zip(&scratch.columns)
            {
                *entry = column.0[1];
            }
            equations.push(jacobian, &scratch.row, depth, barrier);
        }
    }
}

#[inline(always)]
fn add_collisions(problem: &Problem, scratch: &mut Scratch, equations: &mut Equations) {
    for (segment, rod) in scratch.segments.iter_mut().zip(problem.rods) {
        *segment = rod.in_world(&scratch.placed);
    }
    for (pair, jacobian) in &problem.pass.pairs {
        let Some(near) = pair.within(&scratch.segments, weights::COLLISION.near) else { continue };
        let [one, other] = near.points;
        let outward = (one - other) * (Lanes::splat(1.0) / (near.distance + Lanes::splat(1e-4)));
        jacobian.columns(&scratch.placed, &[one, other * -1.0], &mut scratch.columns);
        for (entry, column) in
            scratch.row[..jacobian.variables.len()].iter_mut().zip(&scratch.columns)
        {
            *entry = column.dot(outward);
        }
        equations.push(
            jacobian,
            &scratch.row,
            Lanes::splat(pair.apart) - near.distance,
            weights::COLLISION,
        );
    }
}

/// What each joint wants by itself: to be near neutral, within its range, and no faster than it may be.
#[inline(always)]
fn add_joints(
    problem: &Problem,
    round: &Round,
    motion: &Trajectory,
    cursor: &Cursor,
    equations: &mut Equations,
) {
    let (size, zero) = (equations.size, Lanes::default());
    let paces = |when: usize| {
        Lanes::gather(|lane| {
            problem.knots[cursor.knots[when][lane]].limbs.map(|own| own.longest_step)
        })
    };
    let paces = [paces(1), paces(2)];
    let (range_weight, smooth) =
        (weights::RANGE.min(round.stiffness), weights::JOINT_STEADY * problem.steadiness);
    for (variable, joint) in (problem.pass.first_joint()..).zip(&problem.pass.joints) {
        let angle = problem.linkage.angles(motion, &cursor.knots[1], joint.dof);
        let outside = angle - angle.clamp(joint.soft.range[0], joint.soft.range[1]);
        let mut weight =
            Lanes::splat(weights::POSTURE) + (outside * outside).is_positive() * range_weight;
        let mut pull = (angle - Lanes::splat(problem.neutral[joint.dof])) * weights::POSTURE
            + outside * range_weight;
        let row = &mut equations.block[2 * size * variable..][..2 * size];
        for (side, paces) in paces.iter().enumerate() {
            let most = paces[joint.limbs[0]]
                .min(paces[joint.limbs[1]])
                .min(Lanes::splat(joint.soft.speed * problem.seconds));
            let step = angle - problem.linkage.angles(motion, &cursor.knots[2 * side], joint.dof);
            let excess = step - step.max(zero - most).min(most);
            let link = (Lanes::splat(smooth) + (excess * excess).is_positive() * weights::SPEED)
                * cursor.links[side];
            pull += (step * smooth + excess * weights::SPEED) * cursor.links[side];
            weight += link;
            if side == 0 {
                row[variable] = row[variable] - link;
            }
        }
        row[size + variable] += weight;
        equations.descent[size + variable] = equations.descent[size + variable] - pull;
    }
}

impl Equations<'_> {
    /// A barrier that is crossed by `depth`, or is that far from it if below 0. `row` is the way out.
    #[inline(always)]
    fn push(&mut self, jacobian: &Jacobian, row: &[Lanes], depth: Lanes, barrier: Barrier) {
        let Barrier { weight, force, near } = barrier;
        let push = depth.max(Lanes::default()) * weight;
        let gap = (Lanes::default() - depth).max(Lanes::splat(force / weight));
        let weight = (Lanes::splat(force) / gap - Lanes::splat(force / near))
            .max(depth.is_positive() * weight);
        for (at, (&variable, &entry)) in jacobian.variables.iter().zip(row).enumerate() {
            let (weighted, own) =
                (entry * weight, &mut self.block[(2 * variable + 1) * self.size..][..self.size]);
            self.descent[self.size + variable] += entry * push;
            own[variable] += push * ARC;
            for (&other, &its) in jacobian.variables[..=at].iter().zip(row) {
                own[other] += weighted * its;
            }
        }
    }
}
