//! Trees of nodes that translate, rotate and scale, as glTF and FBX have them.

use nalgebra::{Matrix3, Matrix4};

use crate::base::{Code, Note, Result};
use crate::math::{Quat, Vec3, from_wxyz};
use crate::motion::{Joint, Limits, Poses, RawClip, Skeleton};

/// A share of a length. Exporters write 0.999999 for 1, and float32 products are off by as much.
const ROUNDING: f32 = 1e-5;

/// The share by which a scale's axes may differ unnoted: a millimetre on a bone of a metre.
const UNEVEN: f32 = 1e-3;

/// A node in its parent's space: scaled first, then rotated, then translated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Trs {
    pub(crate) translation: Vec3,
    /// As a file gives it, so it may have any length.
    pub(crate) rotation: Quat,
    pub(crate) scale: Vec3,
}

impl Trs {
    /// Shear is lost, and a reflection becomes a negative scale along X.
    pub(crate) fn of_matrix(matrix: &Matrix4<f32>) -> Self {
        let linear: Matrix3<f32> = matrix.fixed_view::<3, 3>(0, 0).into();
        let mut scale = Vec3::from_fn(|axis, _| linear.column(axis).norm());
        scale.x = scale.x.copysign(linear.determinant());
        let axes = Matrix3::from_fn(|row, axis| linear[(row, axis)] / scale[axis]);
        let rotation =
            Quat::from_rotation_matrix(&nalgebra::Rotation3::from_matrix_unchecked(axes));
        let rotation = Some(Quat::new_normalize(*rotation)).filter(|q| q.w.is_finite());
        Self { translation: matrix.column(3).xyz(), rotation: rotation.unwrap_or_default(), scale }
    }

    pub(crate) fn matrix(&self) -> Matrix4<f32> {
        let turn = Quat::new_normalize(*self.rotation).to_homogeneous();
        turn.prepend_nonuniform_scaling(&self.scale).append_translation(&self.translation)
    }
}

/// One skeleton and the chain of nodes that it hangs from.
pub(crate) struct Tree {
    /// The ancestors from the top down, then the joints, parents before children.
    pub(crate) nodes: Vec<TreeNode>,
    /// How many of `nodes` are ancestors. Joint `j` of a clip is node `ancestors + j`.
    pub(crate) ancestors: usize,
}

pub(crate) struct TreeNode {
    pub(crate) name: String,
    /// An index in [`Tree::nodes`].
    pub(crate) parent: Option<usize>,
    pub(crate) rest: Trs,
    /// In the node's own space, before its scale.
    pub(crate) end_site: Option<Vec3>,
}

/// A node without scale, at the same place in the world.
#[derive(Clone, Copy)]
struct Rigid {
    translation: Vec3,
    rotation: Quat,
    /// What its own and its ancestors' scales do to a vector in its space.
    stretch: Matrix3<f32>,
}

impl Tree {
    /// Bakes the ancestors into joint 0 and folds scale into translations, so that world positions
    /// are those of the nodes. `pose` gets a frame and every node at rest, and moves those that
    /// move. With no frames, the clip is a rig.
    pub(crate) fn clip(
        &self,
        frames: u64,
        fps: f64,
        limits: &Limits,
        mut pose: impl FnMut(usize, &mut [Trs]),
    ) -> Result<RawClip> {
        let rest: Vec<Trs> = self.nodes.iter().map(|node| node.rest).collect();
        let (mut notes, mut rigid, mut scales) = (Vec::new(), Vec::new(), Scales::default());
        let skeleton =
            Skeleton::new(self.joints(self.bake(&rest, &mut rigid)), limits, &mut notes)?;
        limits.check_clip(self.nodes.len(), frames)?;
        scales.watch(&rest);

        let (joints, mut locals) = (skeleton.len(), rest.clone());
        let mut rotations = Vec::with_capacity(frames as usize * joints);
        let mut translations = Vec::with_capacity(frames as usize * joints);
        for frame in 0..frames as usize {
            locals.copy_from_slice(&rest);
            pose(frame, &mut locals);
            scales.watch(&locals);
            for joint in self.bake(&locals, &mut rigid) {
                rotations.push(joint.rotation);
                translations.push(joint.translation);
            }
        }
        let moves = |&joint: &usize| {
            let offset = skeleton[joint].offset;
            let rests = |at: &Vec3| (at - offset).norm() <= ROUNDING * offset.norm();
            joint == 0 || !translations.iter().skip(joint).step_by(joints).all(rests)
        };
        let translated_joints = (0..joints).filter(moves).collect();
        let mut poses = Poses::new(joints, rotations, (0..joints).collect(), translations);
        poses.set_translated_joints(&skeleton, translated_joints);
        notes.extend(scales.notes(self));
        Ok(RawClip { notes, ..RawClip::new(skeleton, poses, fps) })
    }

    /// Undoes the baking for one frame, with the ancestors and every scale at rest. Takes each
    /// joint's translation and rotation as a clip has them, and gives its node's.
    pub(crate) fn unbake(&self, joints: impl IntoIterator<Item = (Vec3, Quat)>) -> Vec<Trs> {
        let mut rigid: Vec<Rigid> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes[..self.ancestors] {
            rigid.push(Rigid::of(&node.rest, rigid.last(), true));
        }
        let nodes = self.nodes[self.ancestors..].iter().enumerate();
        let unbake = |((joint, node), (mut translation, mut rotation)): ((_, &TreeNode), _)| {
            let parent = node.parent.map(|parent| rigid[parent]);
            if let Some(parent) = parent {
                if joint == 0 {
                    translation = parent.rotation.inverse() * (translation - parent.translation);
                    rotation = parent.rotation.inverse() * rotation;
                }
                // Below a scale of zero, every translation gives the same place.
                let shrink = parent.stretch.try_inverse();
                translation = shrink.map_or(node.rest.translation, |shrink| shrink * translation);
            }
            let rotation = rotation * split_signs(node.rest.scale).0.inverse();
            let local = Trs { translation, rotation, scale: node.rest.scale };
            rigid.push(Rigid::of(&local, parent.as_ref(), joint == 0));
            local
        };
        nodes.zip(joints).map(unbake).collect()
    }

    /// For each joint at rest: its world rotation, and what scales do to a vector in its node's space.
    pub(super) fn rest_axes(&self) -> Vec<(Quat, Matrix3<f32>)> {
        let mut rigid: Vec<Rigid> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            rigid.push(Rigid::of(&node.rest, node.parent.map(|parent| &rigid[parent]), true));
        }
        rigid[self.ancestors..].iter().map(|joint| (joint.rotation, joint.stretch)).collect()
    }

    /// The joints of one pose. `rigid` is room to work in.
    fn bake<'a>(&self, locals: &[Trs], rigid: &'a mut Vec<Rigid>) -> &'a [Rigid] {
        rigid.clear();
        for (index, (node, local)) in self.nodes.iter().zip(locals).enumerate() {
            let parent = node.parent.map(|parent| &rigid[parent]);
            rigid.push(Rigid::of(local, parent, index <= self.ancestors));
        }
        &rigid[self.ancestors..]
    }

    fn joints(&self, at_rest: &[Rigid]) -> Vec<Joint> {
        let joint = |(node, rigid): (&TreeNode, &Rigid)| {
            let parent = node.parent.and_then(|parent| parent.checked_sub(self.ancestors));
            Joint {
                rest_rotation: rigid.rotation,
                end_site: node.end_site.map(|tip| rigid.stretch * tip),
                ..Joint::new(&node.name, parent, rigid.translation)
            }
        };
        self.nodes[self.ancestors..].iter().zip(at_rest).map(joint).collect()
    }
}

impl Rigid {
    /// In the parent's space, or with `in_world` in the space that the parent itself is given in.
    fn of(local: &Trs, parent: Option<&Self>, in_world: bool) -> Self {
        let (half_turn, scale) = split_signs(local.scale);
        let mut rotation = Quat::new_normalize(*local.rotation) * half_turn;
        let (mut translation, mut stretch) = (local.translation, Matrix3::from_diagonal(&scale));
        if let Some(parent) = parent {
            translation = parent.stretch * translation;
            // An even scale is the same in every space; turning it would only add rounding.
            stretch = if parent.stretch == Matrix3::from_diagonal_element(parent.stretch.m11) {
                parent.stretch * stretch
            } else {
                let turn = rotation.to_rotation_matrix().into_inner();
                turn.transpose() * parent.stretch * turn * stretch
            };
            if in_world {
                translation = parent.translation + parent.rotation * translation;
                rotation = parent.rotation * rotation;
            }
        }
        Self { translation, rotation, stretch }
    }
}

/// A scale as a half turn (or none) and a scale of one sign. That sign is the same in every
/// space, so the bones below a mirrored node keep constant offsets.
fn split_signs(scale: Vec3) -> (Quat, Vec3) {
    let negative = scale.map(|factor| factor < 0.0);
    let mirrors = negative.x ^ negative.y ^ negative.z;
    let half_turn = match [0, 1, 2].map(|axis| negative[axis] != mirrors) {
        [false, true, true] => [0.0, 1.0, 0.0, 0.0],
        [true, false, true] => [0.0, 0.0, 1.0, 0.0],
        [true, true, false] => [0.0, 0.0, 0.0, 1.0],
        _ => [1.0, 0.0, 0.0, 0.0],
    };
    let size = scale.abs();
    let near = |to: &f32| size.iter().all(|factor| (factor - to).abs() <= ROUNDING * to);
    let size = [1.0, size.x].into_iter().find(near).map_or(size, Vec3::repeat);
    (from_wxyz(half_turn), if mirrors { -size } else { size })
}

/// The first node seen with each kind of scale.
#[derive(Default)]
struct Scales {
    any: Option<usize>,
    uneven: Option<usize>,
    mirrored: Option<usize>,
}

impl Scales {
    fn watch(&mut self, locals: &[Trs]) {
        for (node, local) in locals.iter().enumerate() {
            let scale = split_signs(local.scale).1;
            let is_uneven = scale.amax() - scale.amin() > UNEVEN * scale.amax();
            self.any = self.any.or((scale != Vec3::repeat(1.0)).then_some(node));
            self.uneven = self.uneven.or(is_uneven.then_some(node));
            self.mirrored = self.mirrored.or((scale.x < 0.0).then_some(node));
        }
    }

    fn notes(&self, tree: &Tree) -> impl Iterator<Item = Note> {
        let note = |code, node: Option<usize>, what: &str| {
            Some(Note::new(code, format!("{what}, first on {:?}", tree.nodes[node?].name)))
        };
        let uneven = "a scale differs between axes, so the bones below it change as they turn";
        let mirrored = "a negative scale mirrors the bones below it";
        [
            note(Code::NodeScaleFolded, self.any, "folded scale into the bones below it"),
            note(Code::NodeUnevenScale, self.uneven, uneven),
            note(Code::NodeMirrored, self.mirrored, mirrored),
        ]
        .into_iter()
        .flatten()
    }
}
