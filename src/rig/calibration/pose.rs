//! One pose in world space, and the directions of a humanoid's body parts in it.

use crate::math::{Quat, Vec3, direction, rotation_between, within_degrees};
use crate::motion::{Clip, Role, Side};
use crate::rig::axes::LimbAxes;

/// Degrees from the vertical within which a body counts as upright.
const UPRIGHT: f32 = 25.0;

/// Methods that take a role or a limb require a humanoid, and a role that every humanoid has.
#[derive(Clone)]
pub(crate) struct Pose<'a> {
    clip: &'a Clip,
    /// `None` for a pose that is not part of the motion.
    pub(super) frame: Option<usize>,
    pub(crate) rotations: Vec<Quat>,
    pub(crate) positions: Vec<Vec3>,
}

impl<'a> Pose<'a> {
    /// `local` gives a joint's rotation and translation in its parent's space.
    pub(crate) fn new(clip: &'a Clip, local: impl Fn(usize) -> (Quat, Vec3)) -> Self {
        let joints = clip.skeleton().len();
        let mut rotations: Vec<Quat> = Vec::with_capacity(joints);
        let mut positions: Vec<Vec3> = Vec::with_capacity(joints);
        for (index, joint) in clip.skeleton().iter().enumerate() {
            let (rotation, offset) = local(index);
            positions.push(joint.parent.map_or(offset, |p| positions[p] + rotations[p] * offset));
            rotations.push(joint.parent.map_or(rotation, |p| rotations[p] * rotation));
        }
        Self { clip, frame: None, rotations, positions }
    }

    pub(super) fn at_rest(clip: &'a Clip) -> Self {
        let skeleton = clip.skeleton();
        Self::new(clip, |joint| (skeleton[joint].rest_rotation, skeleton[joint].offset))
    }

    pub(super) fn in_frame(clip: &'a Clip, frame: usize) -> Self {
        let (skeleton, poses) = (clip.skeleton(), clip.poses());
        let local = |j| (poses.rotations_at(frame)[j], poses.translation(skeleton, frame, j));
        Self { frame: Some(frame), ..Self::new(clip, local) }
    }

    /// At most `frames` poses, evenly spaced from frame 0 on.
    pub(super) fn sample(clip: &'a Clip, frames: usize) -> Vec<Self> {
        let count = clip.frames().min(frames);
        (0..count).map(|i| Self::in_frame(clip, i * clip.frames() / count)).collect()
    }

    /// The pose in which the skin was bound, stood up along Y. Joints outside the skin are at rest.
    pub(super) fn bound(clip: &'a Clip) -> Option<Self> {
        let (skeleton, skin) = (clip.skeleton(), clip.skin.as_ref()?);
        let mut world: Vec<Quat> = Vec::with_capacity(skeleton.len());
        let mut local = Vec::with_capacity(skeleton.len());
        for joint in skeleton.iter() {
            let above = joint.parent.map_or(Quat::identity(), |parent| world[parent]);
            let bind = skin.joints.get(&joint.name).map(|bound| bound.bind);
            world.push(bind.unwrap_or(above * joint.rest_rotation));
            local.push(bind.map_or(joint.rest_rotation, |bind| above.inverse() * bind));
        }
        let posed =
            |local: &[Quat]| Self::new(clip, |joint| (local[joint], skeleton[joint].offset));
        // A mesh is modelled along one of its own axes, which need not be the world's vertical.
        let trunk = posed(&local).trunk();
        let axis = Vec3::ith(trunk.iamax(), trunk[trunk.iamax()].signum());
        local[0] = rotation_between(axis, Vec3::y()) * local[0];
        Some(posed(&local))
    }

    /// A world rotation in a joint's space.
    pub(super) fn local(&self, joint: usize, world: &Quat) -> Quat {
        self.rotations[joint].inverse() * world
    }

    /// A world vector in a joint's space.
    pub(crate) fn to_local(&self, joint: usize, world: Vec3) -> Vec3 {
        self.rotations[joint].inverse() * world
    }

    pub(super) fn at(&self, role: Role) -> Vec3 {
        self.positions[self.clip.body.roles[&role]]
    }

    pub(crate) fn middle(&self, role: fn(Side) -> Role) -> Vec3 {
        0.5 * (self.at(role(Side::Left)) + self.at(role(Side::Right)))
    }

    /// The direction from the right joint to the left.
    pub(super) fn across(&self, role: fn(Side) -> Role) -> Vec3 {
        direction(self.at(role(Side::Left)) - self.at(role(Side::Right)))
    }

    /// The direction from between the hips to between the shoulders.
    pub(super) fn trunk(&self) -> Vec3 {
        direction(self.middle(Role::Shoulder) - self.middle(Role::Hip))
    }

    pub(super) fn is_upright(&self) -> bool {
        within_degrees(self.trunk(), Vec3::y(), UPRIGHT)
    }

    /// The vertical, or the trunk's direction in a body that is not upright.
    pub(super) fn up(&self) -> Vec3 {
        if self.is_upright() { Vec3::y() } else { self.trunk() }
    }

    pub(super) fn ahead(&self) -> Vec3 {
        direction(self.across(Role::Hip).cross(&self.up()))
    }

    /// The directions of the upper and the lower bone.
    pub(super) fn bones(&self, limb: &LimbAxes) -> [Vec3; 2] {
        let [upper, lower, end] = limb.roles.map(|role| self.at(role));
        [direction(lower - upper), direction(end - lower)]
    }
}

/// The sum over `poses` of a world vector in the space of `joint`.
pub(super) fn sum_in<'a, 'b: 'a>(
    joint: usize,
    poses: impl IntoIterator<Item = &'a Pose<'b>>,
    world: impl Fn(&Pose) -> Vec3,
) -> Vec3 {
    poses.into_iter().map(|pose| pose.to_local(joint, world(pose))).sum()
}

/// The direction in which a joint's bone ends, in its own space; zero if the skeleton does not say.
pub(super) fn tip(clip: &Clip, joint: usize) -> Vec3 {
    let skeleton = clip.skeleton();
    let children = skeleton.children(joint).map(|child| skeleton[child].offset);
    direction(children.chain(skeleton[joint].end_site).sum())
}
