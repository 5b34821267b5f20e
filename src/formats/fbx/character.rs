//! Which nodes make up each skeleton of a file, and how they are posed.

use std::collections::BTreeMap;

use ufbx::{Anim, InheritMode, Node, Scene};

use super::hierarchy::{self, BindPose, END_SITE};
use super::scene::{front_turn, mirror_axis};
use crate::base::{Code, Note, Result};
use crate::formats::nodes::{Tree, TreeNode, Trs};
use crate::formats::timing::USUAL_RATES;
use crate::math::{Quat, Vec3, from_wxyz, to_wxyz};
use crate::motion::{Hierarchy, Limits, RawClip, Unit, Up};

/// Seconds. Sampling this much late keeps rounding from delaying a stepped key by a frame.
const LATE: f64 = 1e-9;

/// A share of a length. Exporters write 0.999999 for 1.
const ROUNDING: f32 = 1e-5;

pub(super) struct Character<'a> {
    /// The ancestors from the top down, then the joints depth first, each with its parent's place.
    nodes: Vec<(&'a Node, Option<usize>)>,
    ancestors: usize,
    /// For each node, whether a child takes its scale in another way than by a matrix product.
    withholds_scale: Vec<bool>,
    mirror_axis: Option<usize>,
    /// From the file's front to the usual one. It is part of the top node's transform.
    pub(super) front_turn: Option<Quat>,
    hierarchy: Option<Hierarchy>,
}

/// `node`, its parent and so on, without the scene's own root.
pub(super) fn ancestors(node: &Node) -> impl Iterator<Item = &Node> {
    std::iter::successors(Some(node), |node| node.parent.as_deref()).filter(|node| !node.is_root)
}

fn index(node: &Node) -> usize {
    node.element.typed_id as usize
}

/// The times at which a take is sampled.
pub(super) struct Frames {
    pub(super) start_s: f64,
    pub(super) fps: f64,
    /// Frames in a second of the file's own time: `fps`, unless that time is wrong.
    pub(super) sample_rate: f64,
    pub(super) count: u64,
}

impl<'a> Character<'a> {
    /// The skeletons, the one with most joints first. `ruled_up` is a rule's up axis.
    pub(super) fn all(scene: &'a Scene, ruled_up: Option<Up>) -> Vec<Self> {
        let nodes = || scene.nodes.iter().map(|node| &**node).filter(|node| !node.is_root);
        let skinning =
            scene.skin_clusters.iter().filter_map(|cluster| cluster.bone_node.as_deref());
        let mut bones: Vec<&Node> =
            nodes().filter(|node| node.bone.is_some()).chain(skinning).collect();
        if bones.is_empty() {
            bones = nodes().filter(|node| node.camera.is_none() && node.light.is_none()).collect();
            bones.retain(|node| !node.children.is_empty() || ancestors(node).nth(1).is_some());
        }
        let mut is_bone = vec![false; scene.nodes.len()];
        bones.iter().for_each(|bone| is_bone[index(bone)] = true);
        let mut kept = is_bone.clone();
        bones.iter().flat_map(|bone| ancestors(bone)).for_each(|node| kept[index(node)] = true);

        // Top bones with one parent, as in a Blender armature, are one skeleton with that as its root.
        let is_top = |node: &&Node| {
            is_bone[index(node)] && !ancestors(node).skip(1).any(|above| is_bone[index(above)])
        };
        let mut families = BTreeMap::<usize, Vec<&Node>>::new();
        for top in nodes().filter(is_top) {
            families.entry(index(ancestors(top).nth(1).unwrap_or(top))).or_default().push(top);
        }
        let mut is_root = vec![false; scene.nodes.len()];
        for (parent, tops) in families {
            is_root[if tops.len() == 1 { index(tops[0]) } else { parent }] = true;
        }
        let roots = nodes().filter(|node| {
            is_root[index(node)] && !ancestors(node).skip(1).any(|above| is_root[index(above)])
        });
        let (mirror_axis, front_turn) = (mirror_axis(scene), front_turn(scene, ruled_up));
        let mut all: Vec<_> =
            roots.map(|root| Self::new(root, &kept, mirror_axis, front_turn)).collect();
        all.sort_by_key(|character| std::cmp::Reverse(character.joints()));
        // A lone bone is a prop, unless the file has nothing else.
        if all.first().is_some_and(|largest| largest.joints() > 1) {
            all.retain(|character| character.joints() > 1);
        }
        let bind_pose = BindPose::of(scene);
        for character in &mut all {
            character.hierarchy = Some(character.hierarchy(scene, &bind_pose));
        }
        all
    }

    /// Its unit and up axis are settled later, with the clip's.
    fn hierarchy(&self, scene: &Scene, bind_pose: &BindPose) -> Hierarchy {
        let (tree, withheld) = self.tree();
        let mut nodes = Vec::new();
        for (&(node, _), baked) in self.nodes.iter().zip(&tree.nodes) {
            let parent = baked.parent.filter(|&parent| self.withholds_scale[parent]);
            let scale = parent.map_or(Vec3::repeat(1.0), |parent| withheld.scales[parent].0);
            nodes.push(bind_pose.node(node, baked, scale, &nodes));
        }
        Hierarchy {
            nodes: nodes.into(),
            ancestors: self.ancestors,
            axes: hierarchy::axes(scene),
            unit_cm: scene
                .settings
                .props
                .find_prop("UnitScaleFactor")
                .map_or(1.0, |own| own.value_vec4.x),
            mirror_axis: self.mirror_axis,
            front_turn: to_wxyz(&self.front_turn.unwrap_or_default()),
            unit: Unit::CENTIMETRE,
            up: Up::Y,
        }
    }

    fn new(
        root: &'a Node,
        kept: &[bool],
        mirror_axis: Option<usize>,
        front_turn: Option<Quat>,
    ) -> Self {
        let above: Vec<&Node> = ancestors(root).skip(1).collect();
        let chain = above.iter().rev().enumerate().map(|(at, &node)| (node, at.checked_sub(1)));
        let mut nodes: Vec<_> = chain.collect();
        let mut waiting = vec![(root, above.len().checked_sub(1))];
        while let Some((node, parent)) = waiting.pop() {
            let children = node.children.iter().rev().filter(|child| kept[index(child)]);
            waiting.extend(children.map(|child| (&**child, Some(nodes.len()))));
            nodes.push((node, parent));
        }
        let mut withholds_scale = vec![false; nodes.len()];
        let unusual = nodes.iter().filter(|(node, _)| node.inherit_mode != InheritMode::Normal);
        unusual.filter_map(|(_, parent)| *parent).for_each(|parent| withholds_scale[parent] = true);
        Self {
            nodes,
            ancestors: above.len(),
            withholds_scale,
            mirror_axis,
            front_turn,
            hierarchy: None,
        }
    }

    fn joints(&self) -> usize {
        self.nodes.len() - self.ancestors
    }

    /// How many nodes are evaluated in each frame.
    pub(super) fn nodes(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn element_ids(&self) -> impl Iterator<Item = u32> {
        self.nodes.iter().map(|(node, _)| node.element.element_id)
    }

    pub(super) fn joint_nodes(&self) -> impl Iterator<Item = &'a Node> {
        self.nodes[self.ancestors..].iter().map(|&(node, _)| node)
    }

    /// The nodes at rest.
    pub(super) fn tree(&self) -> (Tree, Withheld) {
        let mut rest: Vec<_> =
            self.nodes.iter().map(|(node, _)| self.trs(node.local_transform)).collect();
        let mut withheld = Withheld::default();
        self.inherit(&mut rest, &mut withheld);
        self.face_front(&mut rest[0]);
        let node = |(&(node, parent), rest): (&(&Node, _), _)| TreeNode {
            name: node.element.name.to_string(),
            parent,
            rest,
            end_site: hierarchy::vector(node, END_SITE).map(|tip| tip.map(|x| x as f32).into()),
        };
        let nodes = self.nodes.iter().zip(rest).map(node).collect();
        (Tree { nodes, ancestors: self.ancestors }, withheld)
    }

    /// Without `motion`, a rig.
    pub(super) fn clip(
        &self,
        motion: Option<(&Anim, &Frames)>,
        limits: &Limits,
    ) -> Result<RawClip> {
        let (tree, mut withheld) = self.tree();
        let fps = USUAL_RATES[0];
        let no_frames = Frames { start_s: 0.0, fps, sample_rate: fps, count: 0 };
        let &Frames { start_s, fps, sample_rate, count } =
            motion.map_or(&no_frames, |(_, frames)| frames);
        let mut clip = tree.clip(count, fps, limits, |frame, locals| {
            let Some((anim, _)) = motion else { return };
            let time = start_s + frame as f64 / sample_rate + LATE;
            for (local, (node, _)) in locals.iter_mut().zip(&self.nodes) {
                *local = self.trs(ufbx::evaluate_transform(anim, node, time));
            }
            self.inherit(locals, &mut withheld);
            self.face_front(&mut locals[0]);
        })?;
        clip.start_s = start_s;
        clip.hierarchy.clone_from(&self.hierarchy);
        if withheld.any && clip.notes.iter().all(|note| !note.is(Code::NodeScaleFolded)) {
            clip.notes
                .push(Note::new(Code::NodeScaleFolded, "folded scale into the bones below it"));
        }
        if let Some(node) = withheld.inexact {
            let message = format!(
                "the children of {:?} inherit its uneven scale in different ways, so bones further down are approximate",
                tree.nodes[node].name
            );
            clip.notes.push(Note::new(Code::FbxMixedInheritance, message));
        }
        Ok(clip)
    }

    /// In a right-handed space.
    fn trs(&self, ufbx::Transform { translation, rotation, scale }: ufbx::Transform) -> Trs {
        let vector = |v: ufbx::Vec3| nalgebra::Vector3::new(v.x, v.y, v.z).cast::<f32>();
        let mut translation = vector(translation);
        let mut wxyz = [rotation.w, rotation.x, rotation.y, rotation.z].map(|part| part as f32);
        if let Some(axis) = self.mirror_axis {
            translation[axis] = -translation[axis];
            [0, axis + 1].into_iter().for_each(|part| wxyz[part] = -wxyz[part]);
        }
        Trs { translation, rotation: from_wxyz(wxyz), scale: vector(scale) }
    }

    fn face_front(&self, top: &mut Trs) {
        if let Some(turn) = self.front_turn {
            (top.translation, top.rotation) = (turn * top.translation, turn * top.rotation);
        }
    }

    /// Rewrites `locals` so that plain matrix products put each node where its inherit mode does.
    fn inherit(&self, locals: &mut [Trs], withheld: &mut Withheld) {
        let one = Vec3::repeat(1.0);
        withheld.scales.clear();
        for (at, (local, &(node, parent))) in locals.iter_mut().zip(&self.nodes).enumerate() {
            let (mut from_above, mut passed_on) = (one, one);
            if let Some(parent) = parent.filter(|&parent| self.withholds_scale[parent]) {
                let (parents, grandparents) = withheld.scales[parent];
                local.translation.component_mul_assign(&parents);
                withheld.any |= (parents - one).amax() > ROUNDING;
                match node.inherit_mode {
                    InheritMode::ComponentwiseScale => from_above = parents,
                    InheritMode::IgnoreParentScale => from_above = grandparents,
                    InheritMode::Normal => passed_on = parents,
                }
                if passed_on.max() - passed_on.min() > ROUNDING * passed_on.amax() {
                    withheld.inexact.get_or_insert(parent);
                }
            }
            let whole = local.scale.component_mul(&from_above);
            withheld.scales.push((whole, from_above));
            local.scale =
                passed_on.component_mul(if self.withholds_scale[at] { &one } else { &whole });
        }
    }
}

/// What came of scales that were taken out of their nodes.
#[derive(Default)]
pub(super) struct Withheld {
    any: bool,
    /// For each node in the last pose: the scale on its children's translations, and the part of
    /// that from above.
    scales: Vec<(Vec3, Vec3)>,
    /// A node whose uneven scale would have sheared a child.
    inexact: Option<usize>,
}
