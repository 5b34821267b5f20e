//! Which points of a skeleton are drawn, how they are joined, and which side each is on.

use serde::Serialize;

use crate::math::Vec3;
use crate::motion::{Clip, Girdle, Role, Side};
use crate::rig::side_of_name;

/// Leg lengths from the hips. A joint outside their tree that strays further is a prop or a target.
const BODY_REACH: f32 = 3.0;
/// Leg lengths from the hips. A spine that is the hips' sibling starts this near them.
const SIBLING_REACH: f32 = 0.4;
/// Leg lengths from the head's joint to the top of the skull.
const CROWN: f32 = 0.2;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Point {
    /// Empty for a point that is no joint, such as an End Site.
    pub(crate) name: String,
    /// The earlier point that a bone joins it to.
    pub(crate) parent: Option<usize>,
    pub(crate) side: Option<Side>,
    /// Whether the head is drawn around its bone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) head: bool,
    /// Whether it only shows where the top of the head is.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) crown: bool,
    #[serde(skip)]
    pub(crate) joint: usize,
    /// In the joint's space.
    #[serde(skip)]
    pub(crate) offset: Vec3,
}

/// The body without its dummy roots. Point 0 is the hips.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub(crate) struct Figure(pub(crate) Vec<Point>);

/// A tree of joints, parents first, and its world positions, frame-major.
#[derive(Clone, Copy)]
pub(crate) struct Joints<'a> {
    pub(crate) names: &'a [&'a str],
    pub(crate) parents: &'a [Option<usize>],
    pub(crate) positions: &'a [Vec3],
}

impl Figure {
    pub(crate) fn of(clip: &Clip) -> Self {
        let (names, parents): (Vec<_>, Vec<_>) = (clip.names().collect(), clip.parents().collect());
        let joints = Joints { names: &names, parents: &parents, positions: clip.world_positions() };
        let body = &clip.body;
        let mut stated = vec![None; names.len()];
        for side in Side::BOTH {
            let limbs = [Role::Hip(side), Role::Clavicle(side), Role::Shoulder(side)];
            let legs = Girdle::BOTH.into_iter().flat_map(|legs| legs.joints(side, &body.roles));
            for joint in limbs.into_iter().filter_map(|role| body.joint(role)).chain(legs) {
                stated[joint] = Some(side);
            }
        }
        if !body.is_humanoid() {
            stated = stated.iter().zip(&names).map(|(s, name)| s.or(side_of_name(name))).collect();
        }
        let mut figure = Self::joined(joints, body.hips, body.leg_length, &stated);
        for point in &mut figure.0 {
            point.head = body.joint(Role::Head) == Some(point.joint);
        }
        for (joint, own) in clip.skeleton().iter().enumerate() {
            if let Some(tip) = own.end_site {
                figure.add(joint, tip);
            }
        }
        for point in &body.contact_points {
            figure.add(point.joint, point.offset);
        }
        figure
    }

    /// Adds the top of the head, if the clip has a calibration. Rigs differ in where the neck and
    /// the End Site point, so heads that are drawn by those lean differently in the same pose.
    pub(super) fn with_crown(mut self, clip: &Clip) -> Self {
        let calibration = clip.calibration.as_ref().filter(|_| clip.body.is_humanoid());
        let anatomy = calibration.and_then(|known| known.on(clip.skeleton()).ok());
        let head = self.0.iter().position(|point| point.head);
        if let Some((anatomy, head)) = anatomy.zip(head) {
            let offset =
                anatomy.frames[self.0[head].joint] * Vec3::y() * CROWN * clip.body.leg_length;
            let (name, parent) = (String::new(), Some(head));
            self.0.push(Point { name, parent, head: false, crown: true, offset, ..self.0[head] });
        }
        self
    }

    /// `sides` holds what is known of each joint; the others take their parent's.
    pub(super) fn joined(joints: Joints, hips: usize, size: f32, sides: &[Option<Side>]) -> Self {
        let count = joints.names.len();
        let stays_within = |joint: usize, reach: f32| {
            let mut frames = joints.positions.chunks_exact(count);
            frames.all(|at| (at[joint] - at[hips]).norm() <= reach * size)
        };
        let above: Vec<_> = std::iter::successors(Some(hips), |&j| joints.parents[j]).collect();
        let point = |joint: usize, parent, side| Point {
            name: joints.names[joint].to_owned(),
            parent,
            side,
            head: false,
            crown: false,
            joint,
            offset: Vec3::zeros(),
        };
        let (mut points, mut places) = (vec![point(hips, None, None)], vec![None; count]);
        places[hips] = Some(0);
        for joint in (0..count).filter(|joint| !above.contains(joint)) {
            let mut parent = joints.parents[joint].and_then(|parent| places[parent]);
            if parent.is_none() && !stays_within(joint, BODY_REACH) {
                continue;
            }
            parent = parent.or_else(|| stays_within(joint, SIBLING_REACH).then_some(0));
            let side = sides[joint].or_else(|| points[parent?].side);
            places[joint] = Some(points.len());
            points.push(point(joint, parent, side));
        }
        Self(points)
    }

    pub(crate) fn find(&self, joint: usize, offset: Vec3) -> Option<usize> {
        self.0.iter().position(|point| point.joint == joint && point.offset == offset)
    }

    fn add(&mut self, joint: usize, offset: Vec3) {
        if let (Some(parent), None) = (self.find(joint, Vec3::zeros()), self.find(joint, offset)) {
            let (name, side) = (String::new(), self.0[parent].side);
            let parent = Some(parent);
            self.0.push(Point { name, parent, side, head: false, crown: false, joint, offset });
        }
    }

    /// Each point's world position in one frame of the clip that the figure was made of.
    pub(crate) fn pose(&self, clip: &Clip, frame: usize) -> Vec<Vec3> {
        let at = clip.positions_at(frame);
        let place = |point: &Point| {
            if point.offset == Vec3::zeros() {
                return at[point.joint];
            }
            at[point.joint] + clip.world_rotation(frame, point.joint) * point.offset
        };
        self.0.iter().map(place).collect()
    }
}
