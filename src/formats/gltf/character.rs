//! Which nodes make up each skeleton of a file. The answer is the same for all its animations.

use std::collections::BTreeMap;

use super::bodies::Bodies;
use super::{Document, Property};
use crate::formats::nodes::{Tree, TreeNode};

pub(crate) struct Character {
    pub(crate) tree: Tree,
    /// For each of the tree's nodes, its index in the document.
    pub(crate) nodes: Vec<usize>,
}

impl Character {
    /// For each joint of a clip, its node in the document.
    pub(crate) fn joint_nodes(&self) -> &[usize] {
        &self.nodes[self.tree.ancestors..]
    }
}

impl Document {
    /// The skeletons, the one with most joints first.
    pub(crate) fn characters(&self) -> Vec<Character> {
        let mut animated = vec![false; self.nodes.len()];
        let channels = self.animations.iter().flat_map(|animation| &animation.channels);
        for channel in channels.filter(|channel| channel.property != Property::Weights) {
            animated[channel.node] = true;
        }
        let humanoid: Vec<usize> = self.roles.values().copied().collect();
        let mut sets: Vec<&[usize]> =
            self.skins.iter().map(|skin| &*skin.joints).chain([&*humanoid]).collect();
        let mut bones = vec![false; self.nodes.len()];
        sets.iter().copied().flatten().for_each(|&node| bones[node] = true);

        let has_bones = bones.contains(&true);
        let unskinned = if has_bones {
            Bodies::new(self, &self.roots_of(&sets), &bones).unskinned(&animated)
        } else {
            Vec::new()
        };
        sets.extend(unskinned.iter().map(Vec::as_slice));
        unskinned.iter().flatten().for_each(|&node| bones[node] = true);
        let roots = if has_bones { self.roots_of(&sets) } else { self.bare_roots(&animated) };
        let mut wanted = if has_bones { bones.clone() } else { animated };
        for (node, wanted) in wanted.iter_mut().enumerate() {
            // A plain node beside the skeleton, such as a camera, is no part of it.
            let hangs_on = !has_bones || self.ancestors(node).any(|above| bones[above]);
            *wanted |= hangs_on && !self.nodes[node].has_mesh;
        }
        let mut kept = vec![false; self.nodes.len()];
        for node in (0..self.nodes.len()).filter(|&node| wanted[node]) {
            self.ancestors(node).for_each(|above| kept[above] = true);
        }
        let mut characters: Vec<_> =
            roots.into_iter().map(|root| self.character(root, &kept)).collect();
        characters.sort_by_key(|character| std::cmp::Reverse(character.joint_nodes().len()));
        // A lone node is a prop, unless the file has nothing else.
        if characters.first().is_some_and(|largest| largest.joint_nodes().len() > 1) {
            characters.retain(|character| character.joint_nodes().len() > 1);
        }
        characters
    }

    /// The common ancestor of each set, in each tree. One that hangs below another joins it.
    fn roots_of(&self, sets: &[&[usize]]) -> Vec<usize> {
        let mut is_root = vec![false; self.nodes.len()];
        for set in sets {
            let mut shared: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
            for &node in *set {
                let path = self.path_to(node);
                let shared = shared.entry(path[0]).or_insert_with(|| path.clone());
                shared.truncate(shared.iter().zip(&path).take_while(|(a, b)| a == b).count());
            }
            shared.values().filter_map(|path| path.last()).for_each(|&root| is_root[root] = true);
        }
        let is_top = |&node: &usize| !self.ancestors(node).skip(1).any(|above| is_root[above]);
        (0..self.nodes.len()).filter(|&node| is_root[node]).filter(is_top).collect()
    }

    /// Without skins, each tree is a skeleton, less the still nodes that only wrap it.
    fn bare_roots(&self, animated: &[bool]) -> Vec<usize> {
        let matters = |&node: &usize| animated[node] || !self.nodes[node].children.is_empty();
        let unwrap = |mut root: usize| {
            loop {
                let mut inside = self.nodes[root].children.iter().copied().filter(matters);
                match (inside.next(), inside.next()) {
                    (Some(only), None) if !animated[root] => root = only,
                    _ => return root,
                }
            }
        };
        let tops = (0..self.nodes.len()).filter(|&node| self.nodes[node].parent.is_none());
        tops.filter(matters).map(unwrap).collect()
    }

    /// From the top of its tree down to `node`.
    fn path_to(&self, node: usize) -> Vec<usize> {
        let mut path: Vec<_> = self.ancestors(node).collect();
        path.reverse();
        path
    }

    fn character(&self, root: usize, kept: &[bool]) -> Character {
        let tree_node = |node: usize, parent| TreeNode {
            name: self.nodes[node].unique_name.clone(),
            parent,
            rest: self.nodes[node].rest,
            end_site: self.nodes[node].end_site,
        };
        let mut nodes = self.path_to(root);
        nodes.pop();
        let chain = nodes.iter().enumerate().map(|(at, &node)| tree_node(node, at.checked_sub(1)));
        let mut tree = Tree { nodes: chain.collect(), ancestors: nodes.len() };

        let mut waiting = vec![(root, nodes.len().checked_sub(1))];
        while let Some((node, parent)) = waiting.pop() {
            let children = self.nodes[node].children.iter().rev().filter(|&&child| kept[child]);
            waiting.extend(children.map(|&child| (child, Some(nodes.len()))));
            tree.nodes.push(tree_node(node, parent));
            nodes.push(node);
        }
        Character { tree, nodes }
    }
}
