//! A character's skin, from skin clusters, bind poses and meshes.

use std::collections::HashMap;
use std::sync::Arc;

use nalgebra::{Matrix3, Matrix3x4};
use ufbx::{Mesh, Node, Scene, SkinCluster};

use super::character::{Character, ancestors};
use super::scene::mirror_axis;
use crate::formats::binding::{Binding, LEAST_WEIGHT, MOST_VERTICES};
use crate::math::Vec3;
use crate::motion::{Skeleton, Skin};

pub(super) struct SkinReader<'a> {
    scene: &'a Scene,
    /// The scale that makes the file's space right-handed.
    mirror: Vec3,
    vertices_left: usize,
}

/// From a node's element id to its joint.
type Joints = HashMap<u32, usize>;

impl<'a> SkinReader<'a> {
    pub(super) fn new(scene: &'a Scene) -> Self {
        let mirror =
            Vec3::from_fn(|axis, _| if mirror_axis(scene) == Some(axis) { -1.0 } else { 1.0 });
        Self { scene, mirror, vertices_left: MOST_VERTICES }
    }

    pub(super) fn read(&mut self, character: &Character, skeleton: &Skeleton) -> Option<Arc<Skin>> {
        let (scene, mut joints) = (self.scene, Joints::new());
        let mut binding = Binding::new(&character.tree().0);
        let turn = character.front_turn.unwrap_or_default().to_rotation_matrix();
        for (joint, node) in character.joint_nodes().enumerate() {
            joints.insert(node.element.element_id, joint);
            binding.set_rest_axes(joint, turn * self.axes(&node.node_to_world));
        }
        let joint_of = |node: &Node| joints.get(&node.element.element_id).copied();

        // Clusters are what the mesh is deformed by. A bind pose may be left from an earlier one.
        binding.add_bind_pose(scene.skin_clusters.iter().filter_map(|cluster| {
            Some((joint_of(cluster.bone_node.as_deref()?)?, self.axes(&cluster.bind_to_world)))
        }));
        for pose in scene.poses.iter().filter(|pose| pose.is_bind_pose) {
            let bones = pose.bone_poses.iter();
            binding.add_bind_pose(
                bones.filter_map(|it| {
                    Some((joint_of(&it.bone_node)?, self.axes(&it.bone_to_world)))
                }),
            );
        }
        for node in &scene.nodes {
            let Some(mesh) = node.mesh.as_deref() else { continue };
            if self.add_mesh(node, mesh, &joints, &mut binding).is_none() {
                binding.skip_mesh();
            }
        }
        binding.finish(skeleton)
    }

    /// `None` if it is the character's, and too large to read.
    fn add_mesh(
        &mut self,
        node: &Node,
        mesh: &Mesh,
        joints: &Joints,
        to: &mut Binding,
    ) -> Option<()> {
        let joint_of = |node: &Node| joints.get(&node.element.element_id).copied();
        let clusters = mesh.skin_deformers.iter().flat_map(|deformer| &deformer.clusters);
        let clusters: Vec<(usize, &SkinCluster)> =
            clusters.filter_map(|it| Some((joint_of(it.bone_node.as_deref()?)?, it))).collect();
        let carrier = ancestors(node).find_map(|above| Some((joint_of(above)?, above)));
        let carrier = carrier.filter(|_| mesh.skin_deformers.is_empty());
        if clusters.is_empty() && carrier.is_none() {
            return Some(());
        }
        // A vertex has about four weights, unless the file repeats them.
        let weights: usize = clusters.iter().map(|(_, cluster)| cluster.weights.len()).sum();
        self.vertices_left =
            self.vertices_left.checked_sub(mesh.vertices.len().max(weights / 4))?;

        if let Some((joint, bone)) = carrier {
            let from_world = ufbx::matrix_invert(&bone.node_to_world);
            let to_bone = ufbx::matrix_mul(&from_world, &node.geometry_to_world);
            to.add_rigid_mesh(joint, mesh.vertices.iter().map(|it| self.moved(&to_bone, it)));
            return Some(());
        }
        let mut heaviest = vec![(0.0, None); mesh.vertices.len()];
        for entry @ (joint, cluster) in &clusters {
            for (&vertex, &weight) in cluster.vertices.iter().zip(&cluster.weights) {
                let Some(heaviest) = heaviest.get_mut(vertex as usize) else { continue };
                if weight >= LEAST_WEIGHT.into() {
                    to.add_weight(*joint);
                    *heaviest = if weight > heaviest.0 { (weight, Some(entry)) } else { *heaviest };
                }
            }
        }
        for (vertex, (_, entry)) in mesh.vertices.iter().zip(heaviest) {
            if let Some((joint, cluster)) = entry {
                to.add_vertex(*joint, self.moved(&cluster.geometry_to_bone, vertex));
            }
        }
        Some(())
    }

    fn axes(&self, matrix: &ufbx::Matrix) -> Matrix3<f32> {
        let mirror = Matrix3::from_diagonal(&self.mirror);
        mirror * affine(matrix).fixed_columns::<3>(0).into_owned().cast::<f32>() * mirror
    }

    fn moved(&self, matrix: &ufbx::Matrix, vertex: &ufbx::Vec3) -> Vec3 {
        let vertex = affine(matrix) * nalgebra::Vector4::new(vertex.x, vertex.y, vertex.z, 1.0);
        vertex.cast::<f32>().component_mul(&self.mirror)
    }
}

pub(super) fn affine(m: &ufbx::Matrix) -> Matrix3x4<f64> {
    Matrix3x4::new(
        m.m00, m.m01, m.m02, m.m03, m.m10, m.m11, m.m12, m.m13, m.m20, m.m21, m.m22, m.m23,
    )
}
