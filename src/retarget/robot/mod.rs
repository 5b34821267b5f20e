//! Retargeting onto a humanoid robot, by a whole-body solve in joint space.
//!
//! Bones point as the source's do, so no limb needs a scale of its own. Planted soles, the floor, joint
//! limits and the robot's own bulk are terms of the same least-squares problem, over all frames at once.

mod banded;
mod bulk;
mod finish;
mod footing;
mod kinematics;
mod knots;
mod linearise;
mod measure;
mod pass;
mod solve;
mod steps;
mod terms;
mod weights;

use std::borrow::Cow;

use self::bulk::Bulk;
use self::kinematics::{Linkage, Placed, Trajectory};
use self::knots::{Grid, Knot};
use self::pass::{Bounds, Pass};
use self::solve::Problem;
use super::transfer::{in_place_of, source_anatomy};
use super::{Options, Report, Rig};
use crate::base::{Code, Result};
use crate::math::{Vec3, aligning};
use crate::motion::Clip;
use crate::repair::envelope;
use crate::robot::Robot;

/// Radians by which knees and elbows are bent at the start, so that they go on bending that way.
const FIRST_BEND: f32 = 0.5;
/// Gauss-Newton steps. With eight, falls spike.
const ROUNDS: usize = 12;
/// The same for the neutral pose, which may be far from the model's rest.
const NEUTRAL_ROUNDS: usize = 40;
/// L by which capsules may overlap, as they only approximate a robot.
const TOUCHING: f32 = 0.005;
/// L under the floor that is left to a stiff barrier's give: about 1 mm.
const FLOOR_SLACK: f32 = 0.002;
/// Seconds over which the robot rises for what is deeper than that.
const LIFT_FADE_S: f32 = 0.2;

/// A robot, ready to be solved for.
pub(crate) struct RobotRig {
    pub(crate) robot: Robot,
    linkage: Linkage,
    bounds: Vec<Bounds>,
    bulk: Bulk,
    passes: [Pass; 2],
    /// One frame, from which every frame of every clip starts.
    neutral: Trajectory,
}

impl std::fmt::Debug for RobotRig {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.robot.fmt(f)
    }
}

impl RobotRig {
    pub(crate) fn new(robot: Robot) -> Self {
        let linkage = Linkage::of(&robot);
        let bounds = pass::bounds(&robot, &linkage);
        let passes = |bulk: &Bulk| {
            let [lower, upper] = terms::terms(&robot, &linkage);
            [(lower, true), (upper, false)]
                .map(|(terms, floats)| Pass::new(&robot, &linkage, terms, bulk, floats))
        };
        let neutral = neutral_pose(&robot, &linkage, &bounds, &passes(&Bulk::default()));

        let (mut bulk, mut placed) =
            (Bulk::of(&robot, &linkage), vec![Placed::default(); linkage.dofs() + 1]);
        let rest_and_neutral = Trajectory {
            roots: neutral.roots.repeat(2),
            angles: [vec![0.0; linkage.dofs()], neutral.angles.clone()].concat(),
        };
        linkage.place(
            &rest_and_neutral,
            &std::array::from_fn(|lane| lane % 2),
            &robot.tree.order,
            &mut placed,
        );
        bulk.allow_overlaps(&placed, TOUCHING);
        let passes = passes(&bulk);
        Self { robot, linkage, bounds, bulk, passes, neutral }
    }

    /// `source` is a humanoid on a proper tree. `rig` is this robot at rest.
    pub(super) fn retarget(
        &self,
        source: &Clip,
        rig: &Rig,
        options: &Options,
    ) -> Result<(Clip, Report)> {
        let ((anatomy, calibrated), grid) = (source_anatomy(source, options)?, Grid::of(source));
        let mut source = Cow::Borrowed(source);
        steps::hold_start(&mut source);
        let contacts = options.foot_ik.then(|| steps::find(&mut source, &anatomy)).flatten();
        let source = &*source;
        let knots = knots::knots(source, &anatomy, contacts.as_ref(), &self.robot, grid);
        let (at, turn) = self.neutral.roots[0];
        let roots = knots.iter().map(Knot::attitude).map(|own| (own * at, own * turn)).collect();
        let mut motion = Trajectory { roots, angles: self.neutral.angles.repeat(knots.len()) };
        let rods = if options.avoid_body { &self.bulk.rods[..] } else { &[] };
        for pass in &self.passes {
            Problem::new(&self.linkage, pass, rods, &self.neutral.angles, &knots, grid.seconds())
                .solve(&mut motion, ROUNDS);
        }

        let mut motion = finish::at_every_frame(
            &motion,
            &Vec::from_iter(knots.iter().map(|knot| knot.origin)),
            grid,
        );
        finish::hold_to_limits(&mut motion.angles, &self.bounds, source.fps());
        let mut measured = measure::measure(self, &motion);
        let lacking =
            Vec::from_iter(measured.depths.iter().map(|depth| (depth - FLOOR_SLACK).max(0.0)));
        let lifts = envelope::of_weights(&lacking, source.frames_in(LIFT_FADE_S));
        measured.raise(&lifts);

        let (mechanism, leg) = (&self.robot.mechanism, self.robot.anatomy.leg_length());
        let roots = Vec::from_iter(
            motion
                .roots
                .iter()
                .zip(lifts)
                .map(|((at, turn), lift)| ((at + Vec3::y() * lift) * leg, *turn)),
        );
        for angles in motion.angles.chunks_exact_mut(mechanism.dofs.len()) {
            for ((angle, dof), unit) in
                angles.iter_mut().zip(&mechanism.dofs).zip(&self.linkage.units)
            {
                let value = dof.rest + *angle * unit;
                *angle = dof.range.map_or(value, |[low, high]| value.max(low).min(high));
            }
            mechanism.follow_leaders(angles);
        }
        let mut clip =
            in_place_of(source, rig, mechanism.poses(rig.clip.skeleton(), &roots, &motion.angles));
        clip.mechanism = Some(mechanism.clone());
        clip.annotations.set_column(mechanism.column(motion.angles));
        clip.note(Code::RetargetCalibration, calibrated);
        let report = measured.report(&clip, &knots, grid, leg);
        Ok((clip, report))
    }
}

/// The robot's own way of standing as [`Knot::neutral`] does, whatever its model's rest pose.
fn neutral_pose(
    robot: &Robot,
    linkage: &Linkage,
    bounds: &[Bounds],
    passes: &[Pass; 2],
) -> Trajectory {
    let anatomy = &robot.anatomy;
    let mut rest = vec![0.0; linkage.dofs()];
    anatomy
        .limbs()
        .for_each(|(limb, ..)| rest[limb.hinge] = limb.straight + limb.flexion * FIRST_BEND);
    finish::hold_to_limits(&mut rest, bounds, 1.0);
    let turn = aligning([anatomy.pelvis.left, anatomy.pelvis.up], [Vec3::x(), Vec3::y()])
        .unwrap_or_default();
    let hips = 0.5 * (anatomy.legs[0].centres[0].at + anatomy.legs[1].centres[0].at)
        / anatomy.leg_length();
    let mut pose = Trajectory { roots: vec![(turn * -hips, turn)], angles: rest.clone() };
    for pass in passes {
        Problem::new(linkage, pass, &[], &rest, &[Knot::neutral()], 1.0)
            .solve(&mut pose, NEUTRAL_ROUNDS);
    }
    anatomy
        .arms
        .iter()
        .flat_map(|arm| arm.end_dofs())
        .for_each(|&dof| pose.angles[dof] = rest[dof]);
    pose
}
