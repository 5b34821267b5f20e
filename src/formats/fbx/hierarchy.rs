//! What is kept of a file's nodes, for writing motion back onto them.

use std::collections::HashMap;

use nalgebra::Matrix4;
use ufbx::{CoordinateAxis, InheritMode, Node, Scene};

use super::skin::affine;
use crate::formats::nodes::TreeNode;
use crate::math::{Vec3, to_wxyz};
use crate::motion::{NodeKind, NodeTransform, RigNode};

/// The user property in which posemill's own files keep an End Site.
pub(super) const END_SITE: &str = "posemill_end_site";

/// +X to the right, +Y up and +Z to the front, as in Maya and in a clip.
pub(super) const USUAL_AXES: [u8; 3] = [0, 2, 4];

/// The world matrices of the bind pose, by element id.
pub(super) struct BindPose(HashMap<u32, (Matrix4<f64>, Bound)>);

#[derive(PartialEq)]
enum Bound {
    ByPose,
    BySkin,
}

impl BindPose {
    pub(super) fn of(scene: &Scene) -> Self {
        let poses = scene.poses.iter().filter(|pose| pose.is_bind_pose);
        let posed = poses.flat_map(|pose| &pose.bone_poses);
        let posed = posed.map(|it| (&*it.bone_node, &it.bone_to_world, Bound::ByPose));
        let skinned = (scene.skin_clusters.iter())
            .filter_map(|it| Some((it.bone_node.as_deref()?, &it.bind_to_world, Bound::BySkin)));
        // Clusters are what the mesh is deformed by, so they come last and prevail.
        let entries = posed.chain(skinned);
        let entries = entries.map(|(node, to, by)| (node.element.element_id, (matrix(to), by)));
        Self(entries.filter(|(_, (to, _))| to.iter().all(|value| value.is_finite())).collect())
    }

    /// `baked` is the same node in the skeleton's tree, and `earlier` has the nodes before it.
    pub(super) fn node(
        &self,
        node: &Node,
        baked: &TreeNode,
        translation_scale: Vec3,
        earlier: &[RigNode],
    ) -> RigNode {
        let bound = self.0.get(&node.element.element_id);
        // A node that is not bound rests below its parent, whatever scale it inherits.
        let at_rest = || {
            let below_parent = baked.parent.zip(node.parent.as_deref()).and_then(|(at, parent)| {
                let from_world = matrix(&parent.node_to_world).try_inverse()?;
                Some(Matrix4::from_column_slice(&earlier[at].bind) * from_world)
            });
            below_parent.unwrap_or_else(Matrix4::identity) * matrix(&node.node_to_world)
        };
        let kind = match node.bone.as_deref() {
            Some(bone) if bone.is_root => NodeKind::Root,
            Some(_) => NodeKind::Bone,
            None if bound.is_some_and(|(_, by)| *by == Bound::BySkin) => NodeKind::Bone,
            None => NodeKind::Null,
        };
        let rest = baked.rest;
        RigNode {
            name: baked.name.clone(),
            parent: baked.parent,
            kind,
            transform: transform(node),
            bind: bytemuck::cast(bound.map_or_else(at_rest, |&(to_world, _)| to_world)),
            rest: (rest.translation.into(), to_wxyz(&rest.rotation), rest.scale.into()),
            translation_scale: translation_scale.into(),
            end_site: vector(node, END_SITE),
        }
    }
}

/// Right, up and front.
pub(super) fn axes(scene: &Scene) -> [u8; 3] {
    let axes = [scene.settings.axes.right, scene.settings.axes.up, scene.settings.axes.front];
    if axes.contains(&CoordinateAxis::Unknown) { USUAL_AXES } else { axes.map(|axis| axis as u8) }
}

pub(super) fn vector(node: &Node, property: &str) -> Option<[f64; 3]> {
    let value = node.element.props.find_prop(property)?.value_vec4;
    Some([value.x, value.y, value.z])
}

fn matrix(to: &ufbx::Matrix) -> Matrix4<f64> {
    let mut matrix = affine(to).insert_row(3, 0.0);
    matrix.m44 = 1.0;
    matrix
}

/// Without `RotationActive`, a node's rotation order and its pre- and post-rotation have no effect.
fn transform(node: &Node) -> NodeTransform {
    let or_zero = |property| vector(node, property).unwrap_or_default();
    let if_active = |property| if node.use_rotation_space { or_zero(property) } else { [0.0; 3] };
    let is_ordered = node.use_rotation_space && node.rotation_order != ufbx::RotationOrder::Spheric;
    NodeTransform {
        translation: or_zero("Lcl Translation"),
        rotation: or_zero("Lcl Rotation"),
        scaling: vector(node, "Lcl Scaling").unwrap_or([1.0; 3]),
        pre_rotation: if_active("PreRotation"),
        post_rotation: if_active("PostRotation"),
        rotation_offset: or_zero("RotationOffset"),
        rotation_pivot: or_zero("RotationPivot"),
        scaling_offset: or_zero("ScalingOffset"),
        scaling_pivot: or_zero("ScalingPivot"),
        rotation_order: if is_ordered { node.rotation_order as u8 } else { 0 },
        inherit_type: match node.inherit_mode {
            InheritMode::ComponentwiseScale => 0,
            InheritMode::Normal => 1,
            InheritMode::IgnoreParentScale => 2,
        },
    }
}
