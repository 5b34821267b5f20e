//! A character's skin, from inverse bind matrices and meshes. No fault in them is an error, since
//! the motion does not depend on them.

use std::collections::HashMap;
use std::sync::Arc;

use nalgebra::Matrix4;
use serde_json::Value;

use super::accessor::Accessors;
use super::character::Character;
use super::{Container, Document, STICK_MESH};
use crate::formats::binding::{Binding, LEAST_WEIGHT, MOST_VERTICES};
use crate::math::Vec3;
use crate::motion::{Limits, Skeleton, Skin};

pub(super) struct SkinReader<'a> {
    container: &'a Container,
    document: &'a Document,
    accessors: Accessors<'a>,
    vertices_left: usize,
}

/// For each joint of a glTF skin: its joint in the character, and its inverse bind matrix.
type Palette = Vec<Option<(usize, Matrix4<f32>)>>;

impl<'a> SkinReader<'a> {
    pub(super) fn new(
        container: &'a Container,
        document: &'a Document,
        limits: &'a Limits,
    ) -> Self {
        let accessors = Accessors::new(container, limits);
        Self { container, document, accessors, vertices_left: MOST_VERTICES }
    }

    pub(super) fn read(&mut self, character: &Character, skeleton: &Skeleton) -> Option<Arc<Skin>> {
        let joints: HashMap<usize, usize> =
            character.joint_nodes().iter().copied().zip(0..).collect();
        let mut binding = Binding::new(&character.tree);
        let palettes = self.bind(&joints, &mut binding);
        for (node, json) in self.container.list("nodes").iter().enumerate() {
            let Some(mesh) = index(&json["mesh"]).filter(|_| json["name"] != STICK_MESH) else {
                continue;
            };
            let mesh = self.container.list("meshes").get(mesh).unwrap_or(&Value::Null);
            let primitives = mesh["primitives"].as_array().map_or(&[][..], Vec::as_slice);
            let was_read = if let Some(skin) = index(&json["skin"]) {
                let Some(palette) = palettes.get(&skin) else { continue };
                let mut add = |palette| {
                    primitives.iter().try_for_each(|it| self.add_skinned(it, palette, &mut binding))
                };
                palette.as_ref().and_then(&mut add)
            } else {
                let Some((joint, to_joint)) = self.carrier(node, &joints) else { continue };
                let parts: Option<Vec<_>> =
                    primitives.iter().map(|it| self.positions(it)).collect();
                parts.map(|parts| {
                    let vertices = parts.iter().flatten().map(|vertex| moved(&to_joint, vertex));
                    binding.add_rigid_mesh(joint, vertices);
                })
            };
            if was_read.is_none() {
                binding.skip_mesh();
            }
        }
        binding.finish(skeleton)
    }

    /// Adds the bind poses of the character's skins, the largest first. Returns each one's palette,
    /// or `None` where its matrices cannot be read.
    fn bind(
        &mut self,
        joints: &HashMap<usize, usize>,
        binding: &mut Binding,
    ) -> HashMap<usize, Option<Palette>> {
        let mut skins: Vec<_> =
            self.document.skins.iter().map(|it| &it.joints).enumerate().collect();
        skins.retain(|(_, nodes)| nodes.iter().any(|node| joints.contains_key(node)));
        skins.sort_by_key(|(_, nodes)| std::cmp::Reverse(nodes.len()));
        let mut palettes = HashMap::new();
        for (skin, nodes) in skins {
            let stated = &self.container.list("skins")[skin]["inverseBindMatrices"];
            let matrices: Option<Vec<_>> = match stated {
                Value::Null => Some(vec![Matrix4::identity(); nodes.len()]),
                _ => (self.stored(stated, 16))
                    .map(|all| all.chunks_exact(16).map(Matrix4::from_column_slice).collect()),
            };
            let entry = |(node, matrix)| Some((*joints.get(node)?, matrix));
            let palette: Option<Palette> =
                matrices.map(|matrices| nodes.iter().zip(matrices).map(entry).collect());
            // Without matrices, vertices are in their joints' spaces and there is no bind pose.
            if !stated.is_null() {
                let axes = |&(joint, matrix): &(usize, Matrix4<f32>)| {
                    Some((joint, matrix.fixed_view::<3, 3>(0, 0).into_owned().try_inverse()?))
                };
                binding.add_bind_pose(palette.iter().flatten().flatten().filter_map(axes));
            }
            palettes.insert(skin, palette);
        }
        palettes
    }

    /// The joint that a node is or hangs on, and the matrix from the node's space to that one's.
    fn carrier(
        &self,
        node: usize,
        joints: &HashMap<usize, usize>,
    ) -> Option<(usize, Matrix4<f32>)> {
        let path = || self.document.ancestors(node);
        let joint = *path().find_map(|above| joints.get(&above))?;
        let between = path().take_while(|above| !joints.contains_key(above));
        let matrices = between.map(|above| self.document.nodes[above].rest.matrix());
        Some((joint, matrices.fold(Matrix4::identity(), |below, above| above * below)))
    }

    fn add_skinned(
        &mut self,
        primitive: &Value,
        palette: &Palette,
        to: &mut Binding,
    ) -> Option<()> {
        let positions = self.positions(primitive)?;
        let mut heaviest = vec![(0.0, None); positions.len()];
        for set in 0.. {
            let [slots, weights] =
                ["JOINTS", "WEIGHTS"].map(|name| &primitive["attributes"][format!("{name}_{set}")]);
            if set > 0 && slots.is_null() {
                break;
            }
            let (slots, weights) = (self.stored(slots, 4)?, self.stored(weights, 4)?);
            let influences = slots.into_iter().zip(weights).enumerate();
            for (at, (slot, weight)) in influences.filter(|(_, it)| it.1 >= LEAST_WEIGHT) {
                let Some(entry) = palette.get(slot as usize)? else { continue };
                to.add_weight(entry.0);
                let heaviest = heaviest.get_mut(at / 4)?;
                if weight > heaviest.0 {
                    *heaviest = (weight, Some(entry));
                }
            }
        }
        for (vertex, (_, entry)) in positions.iter().zip(heaviest) {
            if let Some((joint, inverse_bind)) = entry {
                to.add_vertex(*joint, moved(inverse_bind, vertex));
            }
        }
        Some(())
    }

    fn positions(&mut self, primitive: &Value) -> Option<Vec<Vec3>> {
        let accessor = &primitive["attributes"]["POSITION"];
        let count = index(&self.container.list("accessors").get(index(accessor)?)?["count"])?;
        self.vertices_left = self.vertices_left.checked_sub(count)?;
        Some(self.stored(accessor, 3)?.chunks_exact(3).map(Vec3::from_column_slice).collect())
    }

    /// An accessor's numbers. One without a view reads as zeros, and stands for Draco's data.
    fn stored(&mut self, accessor: &Value, width: usize) -> Option<Vec<f32>> {
        let accessor = index(accessor)?;
        self.container.list("accessors").get(accessor)?.get("bufferView")?;
        self.accessors.floats(accessor, width).ok()
    }
}

fn index(value: &Value) -> Option<usize> {
    usize::try_from(value.as_u64()?).ok()
}

fn moved(matrix: &Matrix4<f32>, vertex: &Vec3) -> Vec3 {
    (matrix * vertex.push(1.0)).xyz()
}
