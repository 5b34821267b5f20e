//! What must stay above the floor, and what must stay apart. Lengths are in L.

use super::kinematics::{Linkage, Placed, Point};
use crate::math::lanes::{Lanes, Lanes3};
use crate::robot::{Anchor, Robot};

/// From an ankle. Nearer than this, the sole stands for the robot's bulk.
const NEAR_ANKLE: f32 = 0.3;
/// The radius of a limb's joint.
const JOINT: f32 = 0.04;

/// A sphere that stays above the floor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ball {
    pub(super) centre: Point,
    pub(super) radius: f32,
    /// Whether it is of a foot's rim, which is always near the floor and counts only when under it.
    pub(super) is_rim: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Rod {
    pub(super) ends: [Point; 2],
    radius: f32,
    half_length: f32,
}

/// Two rods, and the distance that their axes keep.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    pub(super) rods: [usize; 2],
    pub(super) apart: f32,
    /// The distance of their middles beyond which they surely keep it.
    reach: f32,
}

#[derive(Debug, Default)]
pub(super) struct Bulk {
    pub(super) balls: Vec<Ball>,
    pub(super) rods: Vec<Rod>,
    pub(super) pairs: Vec<Pair>,
}

/// A rod in the world: its middle, and from there to one end.
pub(super) type Segment = [Lanes3; 2];

/// Where two rods come nearest.
pub(super) struct Approach {
    pub(super) points: [Lanes3; 2],
    pub(super) distance: Lanes,
}

impl Bulk {
    pub(super) fn of(robot: &Robot, linkage: &Linkage) -> Self {
        let (anatomy, leg) = (&robot.anatomy, robot.anatomy.leg_length());
        let ball = |anchor: Anchor, radius: f32| Ball {
            centre: linkage.point(anchor),
            radius,
            is_rim: false,
        };
        let mut bulk = Self::default();
        for (limb, sole) in anatomy.legs.iter().zip(&anatomy.soles) {
            bulk.balls
                .extend(sole.corners.map(|at| ball(Anchor { part: Some(limb.last()), at }, 0.0)));
            let of_rim = |&(at, radius): &(_, f32)| Ball {
                is_rim: true,
                ..ball(Anchor { part: Some(limb.last()), at }, radius / leg)
            };
            bulk.balls.extend(sole.rim.iter().map(of_rim));
        }
        bulk.balls.extend(
            anatomy.limbs().flat_map(|(limb, ..)| limb.centres).map(|centre| ball(centre, JOINT)),
        );
        let limb_of =
            |part| anatomy.limbs().position(|(limb, ..)| robot.tree.moves(limb.dofs[0], part));
        for own in &robot.capsules {
            let (ends, radius) = (
                own.capsule.ends.map(|at| Anchor { part: own.part, at }),
                own.capsule.radius / leg,
            );
            let half_length = 0.5 * (ends[1].at - ends[0].at).norm() / leg;
            let ankle = limb_of(own.part)
                .and_then(|limb| anatomy.legs.get(limb))
                .map(|leg| leg.centres[2].at);
            let is_clear = |end: &&Anchor| {
                ankle.is_none_or(|ankle| {
                    (end.at - ankle).norm() > NEAR_ANKLE * leg + own.capsule.radius
                })
            };
            bulk.balls.extend(
                ends[..1 + usize::from(half_length > 0.0)]
                    .iter()
                    .filter(is_clear)
                    .map(|&end| ball(end, radius)),
            );
            bulk.rods.push(Rod { ends: ends.map(|end| linkage.point(end)), radius, half_length });
        }
        // A limb's own joints keep it out of itself, and so do the trunk's.
        for rods @ [a, b] in (0..bulk.rods.len()).flat_map(|b| (0..b).map(move |a| [a, b])) {
            if limb_of(robot.capsules[a].part) != limb_of(robot.capsules[b].part) {
                let [a, b] = rods.map(|rod| bulk.rods[rod]);
                let apart = a.radius + b.radius;
                bulk.pairs.push(Pair { rods, apart, reach: apart + a.half_length + b.half_length });
            }
        }
        bulk
    }

    /// Lets each pair overlap by `slack`, and by as much more as it does in every one of the `placed`
    /// poses, since it was built so.
    pub(super) fn allow_overlaps(&mut self, placed: &[Placed], slack: f32) {
        let segments = Vec::from_iter(self.rods.iter().map(|rod| rod.in_world(placed)));
        for pair in &mut self.pairs {
            let furthest = approach(pair.rods.map(|rod| segments[rod]))
                .distance
                .0
                .into_iter()
                .fold(0.0, f32::max);
            pair.apart = pair.apart.min(furthest) - slack;
        }
        self.pairs.retain(|pair| pair.apart > 0.0);
    }
}

impl Rod {
    #[inline(always)]
    pub(super) fn in_world(&self, placed: &[Placed]) -> Segment {
        let (from, to) = (self.ends[0].in_world(placed), self.ends[1].in_world(placed));
        [(from + to) * 0.5, (to - from) * 0.5]
    }
}

impl Pair {
    /// `None` if the two are over `near` from touching in every lane.
    #[inline(always)]
    pub(super) fn within(&self, segments: &[Segment], near: f32) -> Option<Approach> {
        let (a, b) = (&segments[self.rods[0]], &segments[self.rods[1]]);
        let gap = a[0] - b[0];
        if !(Lanes::splat((self.reach + near) * (self.reach + near)) - gap.dot(gap)).any_positive()
        {
            return None;
        }
        let approach = approach([*a, *b]);
        (Lanes::splat(self.apart + near) - approach.distance).any_positive().then_some(approach)
    }
}

#[inline(always)]
fn approach([[one, u], [other, v]]: [Segment; 2]) -> Approach {
    // This keeps spheres and parallel rods from dividing by zero, and draws their points to the middle.
    let least = Lanes::splat(1e-5);
    let (gap, uu, uv, vv) = (other - one, u.dot(u) + least, u.dot(v), v.dot(v) + least);
    let (along_u, along_v) = (u.dot(gap), v.dot(gap));
    let s = ((along_u * vv - along_v * uv) / (uu * vv - uv * uv)).clamp(-1.0, 1.0);
    let t = ((s * uv - along_v) / vv).clamp(-1.0, 1.0);
    let s = ((t * uv + along_u) / uu).clamp(-1.0, 1.0);
    let points = [one + u * s, other + v * t];
    let between = points[0] - points[1];
    Approach { points, distance: between.dot(between).sqrt() }
}

#[test]
fn rods_come_nearest_between_their_ends_or_at_them() {
    let rod =
        |middle: [f32; 3], half: [f32; 3]| [middle, half].map(|own| Lanes3::splat(own.into()));
    let along_x = rod([0.0; 3], [1.0, 0.0, 0.0]);
    for (other, want) in [
        (rod([0.5, 0.3, 0.2], [0.0, 0.0, 1.0]), 0.3),
        (rod([4.0, 4.0, 0.0], [0.0; 3]), 5.0),
        (rod([0.5, 0.2, 0.0], [1.0, 0.0, 0.0]), 0.2),
        (rod([0.0, 2.0, 0.0], [0.5, 1.0, 0.0]), 1.0),
    ] {
        assert!((approach([along_x, other]).distance.0[0] - want).abs() < 1e-3, "{want}");
    }
}
