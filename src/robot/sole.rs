//! The flat underside of a foot.

use super::corrections::SoleSize;
use super::limb::Limb;
use super::tree::Tree;
use crate::math::{Quat, Vec3, direction, from_axis_angle, within_degrees};

/// L within which a point is on the sole's plane: about 2 mm.
const FLAT: f32 = 0.004;
/// The same where that leaves too short a sole, as on a curved mesh.
const CURVED: f32 = 0.015;
/// L. Shapes that give a shorter sole are no foot.
const SHORTEST: f32 = 0.1;
/// In L, the middle of what real robots have. Their soles are 0.08 to 0.18 L under the ankle.
const USUAL: SoleSize = SoleSize { depth_m: 0.13, front_m: 0.3, back_m: 0.17, half_width_m: 0.07 };
/// L over the ankle up to which a shape is the foot's.
const FOOT_HEIGHT: f32 = 0.1;
/// Half degrees by which a foot may be pitched at rest.
const MOST_PITCH: i32 = 120;
/// Degrees within which an ankle's axes bear out another sign of the foot's up.
const AGREES: f32 = 6.0;
/// Degrees from the pelvis's up within which a shin hangs straight down.
const HANGS: f32 = 3.0;

#[derive(Clone, Debug)]
pub(crate) struct Sole {
    /// Of unit length.
    pub(crate) up: Vec3,
    pub(crate) forward: Vec3,
    /// Front left, front right, back left and back right.
    pub(crate) corners: [Vec3; 4],
    /// Spheres of the foot that reach beyond those when it is on its edge or its tip.
    pub(crate) rim: Vec<(Vec3, f32)>,
    pub(crate) is_guessed: bool,
}

impl Sole {
    /// `left` is the knee's axis, and `trunk_up` the pelvis's up.
    pub(super) fn of(
        tree: &Tree,
        leg: &Limb,
        [left, trunk_up]: [Vec3; 2],
        stated: Option<SoleSize>,
    ) -> Self {
        let (length, ankle, shin) = (leg.length(), leg.centres[2].at, -leg.bones()[1]);
        let shapes = tree.links_below(leg.last()).flat_map(|link| tree.shapes(link));
        let balls: Vec<(Vec3, f32)> = shapes
            .flat_map(|own| Vec::from_iter(own.points.iter().map(|&at| (at, own.radius))))
            .collect();

        // A foot is flat at rest unless its leg is posed. Its link's own axes are the other sign.
        let own = nearest_axis(tree.placed[tree.link(Some(leg.last()))].1, shin);
        let ups =
            if within_degrees(shin, trunk_up, HANGS) { [trunk_up, own] } else { [own, trunk_up] };
        // A posed ankle shows in neither, but its axes do.
        let by_axes = neutral_up(tree, leg, left);
        let usual = by_axes.map_or(ups[0], |up| {
            ups.into_iter().find(|own| within_degrees(*own, up, AGREES)).unwrap_or(up)
        });
        let forward = |up: Vec3| direction(left.cross(&up));
        // A foot may also rest on tiptoe, with no axis of its own along its sole.
        let upright = direction(shin - left * left.dot(&shin));
        let pitched = (-MOST_PITCH..=MOST_PITCH)
            .map(|steps| from_axis_angle(left, (0.5 * steps as f32).to_radians()) * upright);
        let found = |thickness: f32| {
            let likely = ups.into_iter().chain(by_axes).map(|up| (up, SHORTEST));
            let foot = |(up, shortest): (Vec3, f32)| {
                let sole = Self::under(&balls, up, forward(up), thickness * length)?;
                (sole.length() > shortest * length && sole.size(ankle).depth_m > 0.0)
                    .then_some(sole)
            };
            let best_pitched = pitched
                .clone()
                .filter_map(|up| foot((up, 1.5 * SHORTEST)))
                .max_by(|a, b| a.area().total_cmp(&b.area()));
            let likely = Vec::from_iter(likely.filter_map(foot));
            // A slight tilt may take in more of a curved sole, but is not what its makers meant.
            let is_new =
                |sole: &Self| !likely.iter().any(|own| within_degrees(own.up, sole.up, AGREES));
            let best_pitched = best_pitched.filter(is_new);
            let soles = likely.into_iter().chain(best_pitched);
            soles.reduce(|best, next| if next.area() > 1.2 * best.area() { next } else { best })
        };
        // A leg with no ankle may end in a point.
        let peg = || {
            Self::under(&balls, direction(shin), forward(direction(shin)), FLAT * length)
                .filter(|_| leg.end_dofs().is_empty())
        };
        match (found(FLAT).or_else(|| found(CURVED)).or_else(peg), stated) {
            (Some(sole), None) => sole.with_rim(&balls, ankle, length),
            (found, _) => {
                let up = found.map_or(usual, |sole| sole.up);
                let (size, scale) = stated.map_or((USUAL, length), |size| (size, 1.0));
                let corner = |along: f32, side: f32| {
                    ankle
                        + (forward(up) * along + up.cross(&forward(up)) * side * size.half_width_m
                            - up * size.depth_m)
                            * scale
                };
                let corners = [
                    (size.front_m, 1.0),
                    (size.front_m, -1.0),
                    (-size.back_m, 1.0),
                    (-size.back_m, -1.0),
                ];
                Self {
                    up,
                    forward: forward(up),
                    corners: corners.map(|(along, side)| corner(along, side)),
                    rim: Vec::new(),
                    is_guessed: stated.is_none(),
                }
            }
        }
    }

    /// The outline of the lowest points of some spheres. `None` if there are none.
    fn under(balls: &[(Vec3, f32)], up: Vec3, forward: Vec3, thickness: f32) -> Option<Self> {
        let lows = || balls.iter().map(|(at, radius)| at - up * *radius);
        let level = lows().map(|at| at.dot(&up)).reduce(f32::min)?;
        let left = up.cross(&forward);
        let corner = |way: Vec3| {
            let touching = lows().filter(|at| at.dot(&up) < level + thickness);
            let at =
                touching.max_by(|a, b| a.dot(&way).total_cmp(&b.dot(&way))).unwrap_or_default();
            at - up * (at.dot(&up) - level)
        };
        // Length counts for more, as a foot rolls over its ends far more than over its sides.
        let ways = [(1.0, 0.6), (1.0, -0.6), (-1.0, 0.6), (-1.0, -0.6)];
        Some(Self {
            up,
            forward,
            corners: ways.map(|(along, side)| corner(forward * along + left * side)),
            rim: Vec::new(),
            is_guessed: false,
        })
    }

    fn with_rim(mut self, balls: &[(Vec3, f32)], ankle: Vec3, length: f32) -> Self {
        let around = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)];
        for (rise, (along, side)) in
            [0.0, -1.0, 0.7].into_iter().flat_map(|rise| around.map(|own| (rise, own)))
        {
            let level =
                direction(self.forward * along as f32 + self.up.cross(&self.forward) * side as f32);
            let way = direction(level + self.up * rise);
            let reach = |(at, radius): &(Vec3, f32)| at.dot(&way) + radius;
            let known = self.corners.iter().map(|&at| (at, 0.0)).chain(self.rim.iter().copied());
            let known = known.map(|own| reach(&own)).fold(f32::MIN, f32::max);
            let of_foot =
                balls.iter().filter(|(at, _)| (at - ankle).dot(&self.up) < FOOT_HEIGHT * length);
            let furthest = of_foot.max_by(|a, b| reach(a).total_cmp(&reach(b)));
            self.rim.extend(furthest.filter(|own| reach(own) > known + FLAT * length));
        }
        self
    }

    /// The middle of the back edge, and of the front edge.
    pub(crate) fn ends(&self) -> [Vec3; 2] {
        [2, 0].map(|left| 0.5 * (self.corners[left] + self.corners[left + 1]))
    }

    fn length(&self) -> f32 {
        let [heel, toe] = self.ends();
        (toe - heel).dot(&self.forward)
    }

    /// A line has some too.
    fn area(&self) -> f32 {
        self.length() * (self.size(Vec3::zeros()).half_width_m + 0.01 * self.length())
    }

    pub(crate) fn size(&self, ankle: Vec3) -> SoleSize {
        let ([heel, toe], [a, b, c, d]) = (self.ends(), self.corners);
        SoleSize {
            depth_m: (ankle - toe).dot(&self.up),
            front_m: (toe - ankle).dot(&self.forward),
            back_m: (ankle - heel).dot(&self.forward),
            half_width_m: 0.5 * (a - b).norm().max((c - d).norm()),
        }
    }
}

/// The up of a foot whose last joint rolls it, if it is level in the middle of that joint's range.
fn neutral_up(tree: &Tree, leg: &Limb, left: Vec3) -> Option<Vec3> {
    let &[_, roll] = leg.end_dofs() else { return None };
    let (axis, [low, high]) = (tree.axis(roll), tree.travel(roll)?);
    let up = Some(axis.cross(&left)).filter(|own| own.norm() > 0.9)?;
    let up = direction(up) * -up.dot(&leg.bones()[1]).signum();
    Some(from_axis_angle(axis, -0.5 * (low + high)) * up)
}

/// The axis of a frame, of either sign, that is nearest to `way`.
pub(super) fn nearest_axis(frame: Quat, way: Vec3) -> Vec3 {
    let own = frame.inverse() * way;
    frame * Vec3::ith(own.iamax(), own[own.iamax()].signum())
}
