//! Gathers a [`Skin`] from the bind matrices and vertices of a file, whatever its format.

use std::sync::Arc;

use nalgebra::Matrix3;

use super::nodes::{Tree, Trs};
use crate::math::{Quat, Vec3};
use crate::motion::{Capsule, Skeleton, Skin, SkinJoint};

/// The most vertices read from one file. Game characters have a tenth of this or less.
pub(super) const MOST_VERTICES: usize = 1 << 20;
/// A smaller skin weight is what painting left behind, and moves nothing visibly.
pub(super) const LEAST_WEIGHT: f32 = 0.01;
/// A rigid mesh is part of its bone if the joint is within this share of its size from its box.
const AROUND_JOINT: f32 = 0.1;

pub(super) struct Binding {
    joints: Vec<Bound>,
    /// From the space of the last bind pose to the world.
    to_world: Option<Matrix3<f32>>,
    /// Whether some mesh could not be read.
    is_partial: bool,
}

struct Bound {
    /// In the world.
    rest: Quat,
    /// From the space of its node to that of the joint, which has no scale.
    stretch: Matrix3<f32>,
    bind: Option<Quat>,
    is_weighted: bool,
    /// Those that it moves most, in its space.
    vertices: Vec<Vec3>,
    /// The vertices of each rigid mesh that hangs on it, in its space.
    parts: Vec<Vec<Vec3>>,
}

impl Binding {
    pub(super) fn new(tree: &Tree) -> Self {
        let bound = |(rest, stretch)| Bound {
            rest,
            stretch,
            bind: None,
            is_weighted: false,
            vertices: Vec::new(),
            parts: Vec::new(),
        };
        let joints = tree.rest_axes().into_iter().map(bound).collect();
        Self { joints, to_world: None, is_partial: false }
    }

    /// States the world axes of a joint's node at rest, where the tree lacks some of its scale.
    pub(super) fn set_rest_axes(&mut self, joint: usize, axes: Matrix3<f32>) {
        let joint = &mut self.joints[joint];
        joint.stretch = joint.rest.inverse().to_rotation_matrix() * axes;
    }

    /// Takes the axes of some joints' nodes, in any one space. Earlier poses take precedence, and a
    /// later one is aligned with them at the first joint that they share.
    pub(super) fn add_bind_pose(&mut self, pose: impl IntoIterator<Item = (usize, Matrix3<f32>)>) {
        let unscaled = |(joint, axes): (usize, Matrix3<f32>)| {
            let axes = axes * self.joints[joint].stretch.try_inverse()?;
            axes.determinant().is_normal().then_some((joint, axes))
        };
        let mut pose: Vec<_> = pose.into_iter().filter_map(unscaled).collect();
        pose.sort_by_key(|&(joint, _)| joint);
        let aligned = |axes: &Matrix3<f32>, rotation: Quat| {
            Some(rotation.to_rotation_matrix() * axes.try_inverse()?)
        };
        let shared = pose.iter().find_map(|(joint, axes)| aligned(axes, self.joints[*joint].bind?));
        let top = || pose.first().and_then(|(joint, axes)| aligned(axes, self.joints[*joint].rest));
        self.to_world = shared.or(self.to_world).or_else(top);
        let Some(to_world) = self.to_world else { return };
        for (joint, axes) in pose {
            let axes = to_world * axes;
            if axes.determinant() > 0.0 {
                let rotation = Trs::of_matrix(&axes.to_homogeneous()).rotation;
                self.joints[joint].bind.get_or_insert(rotation);
            }
        }
    }

    /// Records that a joint has a weight on some vertex.
    pub(super) fn add_weight(&mut self, joint: usize) {
        self.joints[joint].is_weighted = true;
    }

    /// A skinned vertex, in the space of the node that moves it most.
    pub(super) fn add_vertex(&mut self, joint: usize, vertex: Vec3) {
        let joint = &mut self.joints[joint];
        joint.vertices.push(joint.stretch * vertex);
    }

    /// A mesh without skin, in the space of the node that it hangs on.
    pub(super) fn add_rigid_mesh(&mut self, joint: usize, vertices: impl Iterator<Item = Vec3>) {
        let joint = &mut self.joints[joint];
        joint.parts.push(vertices.map(|vertex| joint.stretch * vertex).collect());
    }

    pub(super) fn skip_mesh(&mut self) {
        self.is_partial = true;
    }

    /// `None` if the file has neither a bind pose nor a mesh for this skeleton.
    pub(super) fn finish(mut self, skeleton: &Skeleton) -> Option<Arc<Skin>> {
        // On or below a skinned joint, a rigid mesh is a hat or something held.
        let mut is_skinned: Vec<bool> = Vec::new();
        for (bound, joint) in self.joints.iter_mut().zip(skeleton.iter()) {
            let below_skin = joint.parent.is_some_and(|parent| is_skinned[parent]);
            is_skinned.push(below_skin || !bound.vertices.is_empty());
            if !below_skin && bound.vertices.is_empty() && !self.is_partial {
                bound.vertices = body_parts(std::mem::take(&mut bound.parts));
            }
        }
        let has_mesh = self.joints.iter().any(|joint| !joint.vertices.is_empty());
        if !has_mesh && self.joints.iter().all(|joint| joint.bind.is_none()) {
            return None;
        }
        let (mut skin, mut binds) = (Skin::default(), Vec::<Quat>::new());
        for (bound, joint) in self.joints.iter().zip(skeleton.iter()) {
            let as_at_rest = || joint.parent.map_or(bound.rest, |p| binds[p] * joint.rest_rotation);
            let bind = bound.bind.unwrap_or_else(as_at_rest);
            binds.push(bind);
            let deforms = bound.is_weighted || !bound.vertices.is_empty();
            let deforms = (deforms || (has_mesh && !self.is_partial)).then_some(deforms);
            let capsule = Capsule::fitted(&bound.vertices);
            skin.joints.insert(joint.name.clone(), SkinJoint { bind, deforms, capsule });
        }
        Some(Arc::new(skin))
    }
}

/// The vertices of the rigid meshes around a joint, or else of the nearest. Others are worn on it.
fn body_parts(parts: Vec<Vec<Vec3>>) -> Vec<Vec3> {
    let gap = |part: &Vec<Vec3>| {
        let low = part.iter().fold(Vec3::repeat(f32::MAX), |low, vertex| low.inf(vertex));
        let high = part.iter().fold(Vec3::repeat(f32::MIN), |high, vertex| high.sup(vertex));
        let outside = low.sup(&-high).sup(&Vec3::zeros());
        (outside.norm() - AROUND_JOINT * (high - low).norm()).max(0.0)
    };
    let gaps: Vec<f32> = parts.iter().map(gap).collect();
    let least = gaps.iter().copied().fold(f32::INFINITY, f32::min);
    parts
        .into_iter()
        .zip(gaps)
        .filter(|&(_, gap)| gap <= least)
        .flat_map(|(part, _)| part)
        .collect()
}
