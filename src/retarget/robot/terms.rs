//! The terms of the objective: which points of the robot follow what in the source, and how closely.

use super::kinematics::{Linkage, Point};
use super::knots::Knot;
use super::weights;
use crate::math::{Vec3, direction};
use crate::rig::axes::LimbAxes;
use crate::robot::{Anchor, Robot, Tree};

/// A weighted sum of at most four points.
pub(super) struct Term {
    pub(super) points: Vec<(Point, f32)>,
    /// Whether only its direction counts, though its length varies.
    pub(super) is_normalised: bool,
    /// The only degrees of freedom that it may move, if not all.
    pub(super) only: Option<Vec<usize>>,
    pub(super) target: Box<dyn Fn(&Knot) -> Target + Send + Sync>,
}

/// A term's goal at one knot. Pairs of weights are for the ground's plane, and for the vertical.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) goal: Vec3,
    pub(super) hold: [f32; 2],
    /// On the change of the error since the knot before.
    pub(super) steady: [f32; 2],
}

impl Target {
    fn even(goal: Vec3, hold: f32, steady: f32) -> Self {
        Self { goal, hold: [hold; 2], steady: [steady; 2] }
    }
}

struct Builder<'a> {
    linkage: &'a Linkage,
    tree: &'a Tree,
    terms: Vec<Term>,
}

/// Those of the trunk and legs, and those of the arms and head.
pub(super) fn terms(robot: &Robot, linkage: &Linkage) -> [Vec<Term>; 2] {
    let [mut lower, mut upper] =
        [(); 2].map(|()| Builder { linkage, tree: &robot.tree, terms: Vec::new() });
    lower.trunk(robot);
    for (index, (limb, ..)) in robot.anatomy.limbs().enumerate() {
        let (builder, hold, steady) = match index {
            0 | 1 => (&mut lower, weights::LEG_BONE, weights::LEG_STEADY),
            _ => (&mut upper, weights::ARM_BONE, weights::ARM_STEADY),
        };
        for bone in [0, 1] {
            let ends = [(limb.centres[bone + 1], 1.0), (limb.centres[bone], -1.0)];
            builder.add(&ends, true, move |knot| {
                Target::even(knot.limbs[index].bones[bone], hold, steady)
            });
        }
        let hinge = builder.tree.axis(limb.hinge) * limb.flexion;
        builder.direction(builder.tree.mounts[limb.hinge], hinge, move |knot| {
            Target::even(knot.limbs[index].hinge, weights::HINGE, weights::HINGE * steady)
        });
    }
    (0..2).for_each(|side| lower.foot(robot, side));
    upper.ends(robot);
    [lower.terms, upper.terms]
}

impl Builder<'_> {
    fn add(
        &mut self,
        points: &[(Anchor, f32)],
        is_normalised: bool,
        target: impl Fn(&Knot) -> Target + Send + Sync + 'static,
    ) {
        let points =
            points.iter().map(|&(anchor, weight)| (self.linkage.point(anchor), weight)).collect();
        self.terms.push(Term { points, is_normalised, only: None, target: Box::new(target) });
    }

    /// A unit vector that goes with a part.
    fn direction(
        &mut self,
        part: Option<usize>,
        way: Vec3,
        target: impl Fn(&Knot) -> Target + Send + Sync + 'static,
    ) {
        let node = self.linkage.point(Anchor { part, at: Vec3::zeros() }).node;
        let points =
            vec![(Point { node, at: way }, 1.0), (Point { node, at: Vec3::zeros() }, -1.0)];
        self.terms.push(Term {
            points,
            is_normalised: false,
            only: None,
            target: Box::new(target),
        });
    }

    fn trunk(&mut self, robot: &Robot) {
        let crate::robot::Anatomy { pelvis, chest, waist, legs, arms, .. } = &robot.anatomy;
        let [hips, shoulders] =
            [legs, arms].map(|pair| pair.each_ref().map(|limb| limb.centres[0]));
        self.add(&hips.map(|hip| (hip, 0.5)), false, |_| Target {
            goal: Vec3::zeros(),
            hold: [weights::PATH, weights::HIPS_HEIGHT],
            steady: [weights::HIPS_STEADY; 2],
        });
        // The arms are not solved yet, and move their shoulders little.
        let top = Anchor { part: chest.part, at: 0.5 * (shoulders[0].at + shoulders[1].at) };
        let firm = |goal: Vec3, hold: f32| Target::even(goal, hold, hold * weights::LEG_STEADY);
        self.add(&[(top, 1.0), (hips[0], -0.5), (hips[1], -0.5)], true, move |knot| {
            firm(knot.trunk, weights::TRUNK)
        });
        self.direction(pelvis.part, pelvis.left, move |knot| firm(knot.hip_line, weights::HEADING));
        self.direction(chest.part, chest.left, move |knot| {
            firm(knot.shoulder_line, weights::HEADING)
        });
        if waist.iter().any(|&dof| self.tree.axis(dof).dot(&pelvis.left).abs() > 0.5) {
            self.direction(pelvis.part, pelvis.up, move |knot| {
                firm(knot.pelvis_up, weights::PELVIS_TILT)
            });
        }
    }

    fn foot(&mut self, robot: &Robot, side: usize) {
        let (part, sole) = (Some(robot.anatomy.legs[side].last()), &robot.anatomy.soles[side]);
        // Without an ankle, a level sole would cost the shin its direction.
        let jointed = f32::from(!robot.anatomy.legs[side].end_dofs().is_empty());
        self.direction(part, sole.up, move |Knot { feet, .. }| {
            let foot = &feet[side];
            let hold = weights::SWING_FOOT
                + weights::ROLLING_SOLE * foot.stance
                + weights::FLAT_SOLE * foot.flat * foot.flat;
            Target::even(
                foot.up,
                jointed * hold,
                jointed * weights::SWING_FOOT * weights::LEG_STEADY,
            )
        });
        self.direction(part, sole.forward, move |Knot { feet, .. }| {
            let hold = weights::SWING_FOOT + weights::FOOT_HEADING * feet[side].flat;
            Target::even(
                feet[side].forward,
                jointed * hold,
                jointed * weights::SWING_FOOT * weights::LEG_STEADY,
            )
        });
        for (end, at) in sole.ends().into_iter().enumerate() {
            self.add(&[(Anchor { part, at }, 1.0)], false, move |Knot { feet, .. }| {
                // A stiff term fades evenly only if its weight does so geometrically.
                let stiff = |share: f32, most: f32| libm::powf(1.0 + most, share) - 1.0;
                let foot = &feet[side];
                let height = weights::SWING_CLEARANCE * foot.low
                    + stiff(foot.bearing[end], weights::SOLE_HEIGHT);
                let steady = weights::SWING_STEADY * foot.low
                    + stiff(foot.planted[end], weights::SOLE_STEADY);
                Target { goal: foot.ends[end], hold: [0.0, height], steady: [steady, 0.0] }
            });
        }
    }

    /// Hands and head. A hand continues its forearm at rest, with its thumb the way that the elbow bends.
    fn ends(&mut self, robot: &Robot) {
        let mut follow = |dofs: &[usize],
                          ways: [(Vec3, Vec3); 2],
                          frame: fn(&Knot, usize) -> crate::math::Quat,
                          index: usize| {
            for (own, anatomical) in ways.into_iter().filter(|_| !dofs.is_empty()) {
                self.direction(dofs.last().copied(), own, move |knot| {
                    Target::even(frame(knot, index) * anatomical, weights::END, weights::END)
                });
                self.terms.last_mut().into_iter().for_each(|term| term.only = Some(dofs.to_vec()));
            }
        };
        for (index, ((arm, ..), axes)) in
            robot.anatomy.limbs().zip(LimbAxes::all()).enumerate().skip(2)
        {
            let (along, hinge) =
                (direction(arm.bones()[1]), robot.tree.axis(arm.hinge) * arm.flexion);
            let ways =
                [(along, axes.along), (direction(hinge - along * along.dot(&hinge)), axes.hinge)];
            follow(arm.end_dofs(), ways, |knot, index| knot.limbs[index].end, index);
        }
        let chest = robot.anatomy.chest;
        follow(
            &robot.anatomy.neck,
            [(chest.forward(), Vec3::z()), (chest.up, Vec3::y())],
            |knot, _| knot.head,
            0,
        );
    }
}
