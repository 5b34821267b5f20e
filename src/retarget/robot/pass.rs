//! One part of the body as a least-squares problem: its variables, terms and barriers.
//!
//! The trunk and legs are solved first, and the arms and head on that trunk. Two small systems cost a
//! quarter of one large one.

use super::bulk::{Ball, Bulk, Pair};
use super::kinematics::{Jacobian, Linkage, ROOT};
use super::terms::Term;
use crate::robot::Robot;

/// Radians inside its range at which a joint's barrier starts, so that it seldom meets the hard limit.
const RANGE_MARGIN: f32 = 0.015;
/// The share of its speed limit at which the same holds.
const SPEED_MARGIN: f32 = 0.9;

/// A degree of freedom's limits, from its rest and in the linkage's units.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub(super) range: [f32; 2],
    /// In a second.
    pub(super) speed: f32,
}

/// Each degree of freedom's, narrowed by those of its mimics.
pub(super) fn bounds(robot: &Robot, linkage: &Linkage) -> Vec<Bounds> {
    let own = |dof: usize| Bounds {
        range: robot
            .tree
            .travel(dof)
            .map_or([f32::MIN, f32::MAX], |ends| ends.map(|end| end / linkage.units[dof])),
        speed: robot.mechanism.dofs[dof]
            .max_speed
            .map_or(f32::MAX, |speed| speed / linkage.units[dof]),
    };
    let mut all = Vec::from_iter((0..linkage.dofs()).map(own));
    for (follower, mimic) in linkage.mimics.iter().enumerate() {
        let Some(mimic) = mimic.filter(|own| own.factor != 0.0) else { continue };
        let (Bounds { range, speed }, leader) = (own(follower), &mut all[mimic.dof]);
        let [a, b] = range.map(|end| (end - mimic.offset) / mimic.factor);
        let narrowed = [leader.range[0].max(a.min(b)), leader.range[1].min(a.max(b))];
        leader.range = if narrowed[0] <= narrowed[1] { narrowed } else { leader.range };
        leader.speed = leader.speed.min(speed / mimic.factor.abs());
    }
    all
}

pub(super) struct Joint {
    pub(super) dof: usize,
    /// Where its barriers start.
    pub(super) soft: Bounds,
    /// The limbs whose pace it may not far exceed.
    pub(super) limbs: [usize; 2],
}

pub(super) struct Pass {
    /// Whether the root's variables come before those of the joints.
    pub(super) floats: bool,
    pub(super) joints: Vec<Joint>,
    pub(super) terms: Vec<(Term, Jacobian)>,
    pub(super) balls: Vec<(Ball, Jacobian)>,
    pub(super) pairs: Vec<(Pair, Jacobian)>,
    /// The degrees of freedom that place all of those.
    pub(super) needed: Vec<usize>,
}

impl Pass {
    /// The trunk and legs if it `floats`, and else the arms and head.
    pub(super) fn new(
        robot: &Robot,
        linkage: &Linkage,
        terms: Vec<Term>,
        bulk: &Bulk,
        floats: bool,
    ) -> Self {
        let (anatomy, bounds) = (&robot.anatomy, bounds(robot, linkage));
        let of_limbs = anatomy.limbs().enumerate().filter(|(index, _)| (*index < 2) == floats);
        let of_limbs = of_limbs
            .flat_map(|(index, (limb, ..))| limb.dofs.iter().map(move |&dof| (dof, [index; 2])));
        let others =
            if floats { &anatomy.waist } else { &anatomy.neck }.iter().map(|&dof| (dof, [2, 3]));
        let joint = |(dof, limbs): (usize, [usize; 2])| {
            let Bounds { range: [mut low, mut high], speed } = bounds[dof];
            // A knee or an elbow that went past straight could stay on the wrong side.
            if let Some((limb, ..)) =
                anatomy.limbs().find(|(limb, ..)| limb.hinge == dof && limb.can_roll())
            {
                *(if limb.flexion > 0.0 { &mut low } else { &mut high }) =
                    limb.straight.max(low).min(high);
            }
            let margin = RANGE_MARGIN.min(0.5 * high - 0.5 * low);
            Joint {
                dof,
                soft: Bounds { range: [low + margin, high - margin], speed: SPEED_MARGIN * speed },
                limbs,
            }
        };
        let joints = Vec::from_iter(
            others.chain(of_limbs).filter(|own| linkage.mimics[own.0].is_none()).map(joint),
        );

        let variable = |dof: usize| {
            Some(joints.iter().position(|own| own.dof == dof)? + ROOT * usize::from(floats))
        };
        let is_in_arm = |node: usize| {
            linkage.movers(node).any(|dof| anatomy.arms.iter().any(|arm| arm.dofs[0] == dof))
        };
        let with_jacobian = |term: Term| {
            let points =
                Vec::from_iter(term.points.iter().map(|(point, weight)| (point.node, *weight)));
            let allowed = |dof: usize| {
                variable(dof).filter(|_| term.only.as_ref().is_none_or(|only| only.contains(&dof)))
            };
            let jacobian = Jacobian::new(linkage, &points, floats, &allowed);
            (term, jacobian)
        };
        let terms = Vec::from_iter(terms.into_iter().map(with_jacobian));

        // An arm cannot lift its own shoulder, so the trunk does that.
        let is_shoulder = |ball: &Ball| {
            anatomy.arms.iter().any(|arm| {
                let centre = linkage.point(arm.centres[0]);
                is_in_arm(ball.centre.node)
                    && linkage.movers(centre.node).count()
                        >= linkage.movers(ball.centre.node).count()
            })
        };
        let balls = bulk
            .balls
            .iter()
            .filter(|ball| (!is_in_arm(ball.centre.node) || is_shoulder(ball)) == floats);
        let balls = Vec::from_iter(balls.map(|ball| {
            (*ball, Jacobian::new(linkage, &[(ball.centre.node, 1.0)], floats, &variable))
        }));
        let pair = |pair: &Pair| {
            let [a, b] = pair.rods.map(|rod| bulk.rods[rod].ends[0].node);
            // What moves both alike brings them no nearer.
            let one_only = |dof: usize| {
                variable(dof).filter(|_| {
                    [a, b].iter().any(|&node| linkage.movers(node).all(|own| own != dof))
                })
            };
            ((is_in_arm(a) || is_in_arm(b)) != floats)
                .then(|| (*pair, Jacobian::new(linkage, &[(a, 1.0), (b, -1.0)], false, &one_only)))
        };
        let pairs = Vec::from_iter(bulk.pairs.iter().filter_map(pair));

        let nodes =
            terms.iter().flat_map(|(term, _)| term.points.iter().map(|(point, _)| point.node));
        let nodes = nodes.chain(balls.iter().map(|(ball, _)| ball.centre.node));
        let nodes = nodes.chain(
            pairs.iter().flat_map(|(pair, _)| pair.rods.map(|rod| bulk.rods[rod].ends[0].node)),
        );
        Self { floats, needed: linkage.needed_for(nodes), joints, terms, balls, pairs }
    }

    /// The variable of its first joint.
    pub(super) fn first_joint(&self) -> usize {
        ROOT * usize::from(self.floats)
    }

    pub(super) fn variables(&self) -> usize {
        self.first_joint() + self.joints.len()
    }
}
