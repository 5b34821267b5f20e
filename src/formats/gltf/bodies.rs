//! Bodies that no one skin spans: those with a skin for each limb, and rigid ones that wear a skin.

use std::collections::{BTreeMap, HashSet};

use super::{Channel, Document, Property};

/// The fewest bones of a whole humanoid, as VRM counts them.
const BODY_BONES: usize = 15;
/// More skins than this side by side are a crowd or scenery, and not one body's limbs.
const MOST_LIMBS: usize = 12;
/// Fewer turning nodes than this are a platform or a vehicle, and no body.
const FEWEST_RIGID_PARTS: usize = 3;
/// A share of a value. Baked channels that hold still differ by far less.
const STILL: f32 = 1e-3;

/// Finds the nodes that belong to a skeleton although no skin lists them.
pub(super) struct Bodies<'a> {
    document: &'a Document,
    /// The top node of each skin that hangs below no other.
    roots: &'a [usize],
    /// For each node, whether some animation changes its rotation, and its translation.
    turns: Vec<bool>,
    travels: Vec<bool>,
    /// For each of `roots`, the bones at or below it.
    bones: BTreeMap<usize, Vec<usize>>,
}

impl<'a> Bodies<'a> {
    pub(super) fn new(document: &'a Document, roots: &'a [usize], is_bone: &[bool]) -> Self {
        let changing = |property| {
            let mut changes = vec![false; document.nodes.len()];
            let channels = document.animations.iter().flat_map(|animation| &animation.channels);
            for channel in channels.filter(|channel| channel.property == property) {
                changes[channel.node] = changes[channel.node] || is_moving(channel);
            }
            changes
        };
        let mut bones: BTreeMap<_, _> = roots.iter().map(|&root| (root, Vec::new())).collect();
        for bone in (0..is_bone.len()).filter(|&node| is_bone[node]) {
            let root = document.ancestors(bone).find(|above| bones.contains_key(above));
            root.and_then(|root| bones.get_mut(&root)).into_iter().for_each(|it| it.push(bone));
        }
        let (turns, travels) = (changing(Property::Rotation), changing(Property::Translation));
        Self { document, roots, turns, travels, bones }
    }

    /// Each list is of nodes of one body.
    pub(super) fn unskinned(&self, animated: &[bool]) -> Vec<Vec<usize>> {
        let mut below = BTreeMap::<usize, Vec<usize>>::new();
        for &root in self.roots {
            let above = self.document.ancestors(root).skip(1);
            above.for_each(|node| below.entry(node).or_default().push(root));
        }
        let joins_limbs = |&(&node, limbs): &(&usize, &Vec<usize>)| {
            let children = self.document.nodes[node].children.iter();
            // A child with all of them is the joint itself, and one with three is a whole body.
            let mut shares = children.filter_map(|child| below.get(child)).map(Vec::len);
            shares.all(|share| share < limbs.len().min(3)) && self.are_limbs(node, limbs)
        };
        let trunks = below.iter().filter(joins_limbs).map(|(&node, _)| vec![node]);
        trunks.chain(self.rigid_bodies(animated, &below)).collect()
    }

    /// Whether the skins that start at `limbs` are fixed to `trunk`. A character of its own
    /// travels, repeats another's names, or is as large as a body beside another such.
    fn are_limbs(&self, trunk: usize, limbs: &[usize]) -> bool {
        if !(2..=MOST_LIMBS).contains(&limbs.len()) {
            return false;
        }
        let nodes = &self.document.nodes;
        let path = |limb| self.document.ancestors(limb).take_while(move |&node| node != trunk);
        let length = |node: usize| nodes[node].rest.translation.norm();
        let (mut seen, names) = (HashSet::new(), limbs.iter().flat_map(|limb| &self.bones[limb]));
        let mut names = names.map(|&bone| &nodes[bone].name).filter(|name| !name.is_empty());
        let are_apart = limbs.iter().any(|&limb| path(limb).any(|node| self.travels[node]))
            || limbs.iter().filter(|limb| self.bones[limb].len() >= BODY_BONES).count() > 1
            || !names.all(|name| seen.insert(name));

        // A left and a right limb have as many bones, and start as far from the trunk.
        let reach = |limb| path(limb).map(length).sum::<f32>();
        let is_pair = |one: usize, other: usize| {
            let bones = self.bones[&one].iter().filter(|&&bone| bone != one);
            let (near, far) = (reach(one).min(reach(other)), reach(one).max(reach(other)));
            self.bones[&one].len() == self.bones[&other].len()
                && far < 2.0 * near
                && far < bones.map(|&bone| length(bone)).sum()
        };
        let pairs_up = |at: usize| limbs[..at].iter().any(|&other| is_pair(limbs[at], other));
        !are_apart && ((self.turns[trunk] && limbs.len() > 2) || (1..limbs.len()).any(pairs_up))
    }

    /// Trees of animated nodes outside the skins, where they are the body and the skins are not.
    /// `below` has the roots below each node.
    fn rigid_bodies(
        &self,
        animated: &[bool],
        below: &BTreeMap<usize, Vec<usize>>,
    ) -> Vec<Vec<usize>> {
        let mut trees = BTreeMap::<usize, Vec<usize>>::new();
        for node in (0..animated.len()).filter(|&node| animated[node]) {
            let path = || self.document.ancestors(node);
            if !path().any(|above| self.bones.contains_key(&above)) {
                let top = path().filter(|&above| self.turns[above] || self.travels[above]).last();
                top.into_iter().for_each(|top| trees.entry(top).or_default().push(node));
            }
        }
        let turning = |nodes: &[usize]| nodes.iter().filter(|&&node| self.turns[node]).count();
        let in_skins = |roots: &[usize]| roots.iter().map(|it| turning(&self.bones[it])).sum();
        let skinned: usize = self.bones.values().map(Vec::len).sum();
        trees.retain(|top, nodes| match (turning(nodes), below.get(top)) {
            (parts, Some(worn)) => {
                parts >= FEWEST_RIGID_PARTS
                    && (parts >= BODY_BONES || parts > in_skins(worn))
                    && !worn.iter().any(|&root| self.travels[root])
            }
            // Beside a skinned body, such nodes are its controls or its scenery.
            (parts, None) => skinned < BODY_BONES && parts >= FEWEST_RIGID_PARTS.max(skinned + 1),
        });
        trees.into_values().collect()
    }
}

fn is_moving(channel: &Channel) -> bool {
    let first = channel.value(0);
    let slack = STILL * first.iter().fold(0.0, |most: f32, part| most.max(part.abs()));
    let differs = |key| channel.value(key).iter().zip(first).any(|(a, b)| (a - b).abs() > slack);
    (1..channel.times.len()).any(differs)
}
