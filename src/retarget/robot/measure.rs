//! The whole result, measured: how low it goes, whether it is inside itself, and how well it follows.

use multiversion::multiversion;

use super::RobotRig;
use super::bulk::Segment;
use super::kinematics::{Placed, Point, Trajectory};
use super::knots::{Grid, Knot};
use crate::ik::Miss;
use crate::math::lanes::{LANES, Lanes, Lanes3};
use crate::math::stats::mean;
use crate::math::{Vec3, direction};
use crate::motion::{Clip, Role, Side};
use crate::retarget::Report;

/// L by which two capsules may overlap beyond what the solver allows before they count as colliding.
const COLLIDING: f32 = 0.02;
/// L from where the source's directions would put it, beyond which a wrist or an ankle has missed.
const LIMB_MISS: f32 = 0.25;
/// The same for the height of a planted sole.
const SOLE_MISS: f32 = 0.03;
/// Points for each frame: three centres of four limbs, and two ends of two soles.
const POINTS: usize = 16;

/// Each has an entry for each frame, in L.
pub(super) struct Measured {
    /// How far the deepest part is under the floor, or less than 0.
    pub(super) depths: Vec<f32>,
    collides: Vec<bool>,
    points: Vec<[Vec3; POINTS]>,
}

/// The roots of `motion` are from the world's origin.
#[multiversion(targets("x86_64+avx+avx2"))]
pub(super) fn measure(rig: &RobotRig, motion: &Trajectory) -> Measured {
    let (linkage, bulk, anatomy) = (&rig.linkage, &rig.bulk, &rig.robot.anatomy);
    let soles = anatomy.legs.iter().zip(&anatomy.soles);
    let soles = soles.flat_map(|(leg, sole)| {
        sole.ends().map(|at| crate::robot::Anchor { part: Some(leg.last()), at })
    });
    let points: Vec<Point> = anatomy
        .limbs()
        .flat_map(|(limb, ..)| limb.centres)
        .chain(soles)
        .map(|own| linkage.point(own))
        .collect();
    let nodes = points
        .iter()
        .chain(bulk.balls.iter().map(|ball| &ball.centre))
        .chain(bulk.rods.iter().map(|rod| &rod.ends[0]));
    let needed = linkage.needed_for(nodes.map(|point| point.node));

    let frames = motion.roots.len();
    let mut measured =
        Measured { depths: Vec::new(), collides: Vec::new(), points: Vec::with_capacity(frames) };
    let (mut placed, mut segments) =
        (vec![Placed::default(); linkage.dofs() + 1], vec![Segment::default(); bulk.rods.len()]);
    for first in (0..frames).step_by(LANES) {
        linkage.place(motion, &Lanes::row_starts(first, frames, 1), &needed, &mut placed);
        let (mut depth, mut overlap, mut at) =
            (Lanes::splat(f32::MIN), Lanes::default(), [Lanes3::default(); POINTS]);
        for ball in &bulk.balls {
            depth = depth.max(Lanes::splat(ball.radius) - ball.centre.height(&placed));
        }
        for (segment, rod) in segments.iter_mut().zip(&bulk.rods) {
            *segment = rod.in_world(&placed);
        }
        for pair in &bulk.pairs {
            if let Some(near) = pair.within(&segments, 0.0) {
                overlap = overlap.max(Lanes::splat(pair.apart) - near.distance);
            }
        }
        for (at, point) in at.iter_mut().zip(&points) {
            *at = point.in_world(&placed);
        }
        for lane in 0..LANES.min(frames - first) {
            measured.depths.push(depth.0[lane]);
            measured.collides.push(overlap.0[lane] > COLLIDING);
            measured.points.push(std::array::from_fn(|point| at[point].lane(lane)));
        }
    }
    measured
}

impl Measured {
    /// Takes in that the whole robot was raised by `lifts`.
    pub(super) fn raise(&mut self, lifts: &[f32]) {
        for ((depth, points), lift) in self.depths.iter_mut().zip(&mut self.points).zip(lifts) {
            *depth -= lift;
            points.iter_mut().for_each(|at| at.y += lift);
        }
    }

    /// `clip` is the result, and `leg` the metres in one L.
    pub(super) fn report(&self, clip: &Clip, knots: &[Knot], grid: Grid, leg: f32) -> Report {
        let at = |knot: usize| &self.points[grid.frame(knot)];
        let mut unreachable = Vec::new();
        let mut find_misses = |role: Role, distances: Vec<f32>, tolerance: f32| {
            let by_frame = (0..grid.frames).map(|frame| leg * distances[frame / grid.stride]);
            unreachable.extend(Miss::find(
                clip,
                clip.body.roles[&role],
                &Vec::from_iter(by_frame),
                tolerance,
            ));
        };
        let mut angles = Vec::with_capacity(8 * knots.len());
        for (limb, role) in
            [Role::Ankle, Role::Wrist].into_iter().flat_map(|role| Side::BOTH.map(role)).enumerate()
        {
            let mut miss = |knot: usize| {
                let errors = [0, 1].map(|bone| {
                    let (own, goal) = (
                        at(knot)[3 * limb + bone + 1] - at(knot)[3 * limb + bone],
                        knots[knot].limbs[limb].bones[bone],
                    );
                    angles.push(libm::atan2f(own.cross(&goal).norm(), own.dot(&goal)));
                    (direction(own) - goal) * own.norm()
                });
                (errors[0] + errors[1]).norm()
            };
            find_misses(role, (0..knots.len()).map(&mut miss).collect(), LIMB_MISS);
        }
        let mut slides = Vec::new();
        for side in Side::BOTH {
            let foot = |knot: usize| &knots[knot].feet[side as usize];
            let error = |knot: usize, end: usize| {
                at(knot)[12 + 2 * side as usize + end] - knots[knot].origin - foot(knot).ends[end]
            };
            let gap = |knot: usize| {
                (0..2)
                    .filter(|&end| foot(knot).bearing[end] > 0.99)
                    .map(|end| error(knot, end).y.abs())
                    .reduce(f32::min)
            };
            find_misses(
                Role::Toe(side),
                (0..knots.len()).map(|knot| gap(knot).unwrap_or(0.0)).collect(),
                SOLE_MISS,
            );
            slides.extend((1..knots.len()).filter_map(|knot| {
                let planted = (0..2)
                    .filter(|&end| foot(knot).planted[end].min(foot(knot - 1).planted[end]) > 0.99);
                planted
                    .map(|end| (error(knot, end) - error(knot - 1, end)).xz().norm())
                    .reduce(f32::min)
            }));
        }
        Report {
            limb_direction_deg: mean(angles.into_iter()).map(f32::to_degrees),
            slide_m_per_s: mean(slides.into_iter()).map(|step| leg * step / grid.seconds()),
            penetration_m: Some(leg * self.depths.iter().copied().fold(0.0, f32::max)),
            self_collision: mean(self.collides.iter().map(|&own| f32::from(own))),
            unreachable,
            skin: None,
        }
    }
}
