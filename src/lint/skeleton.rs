//! Which nodes are bones, and what is wrong with their transforms and skins.

use std::collections::BTreeMap;

use super::keys::{is_playable, wrong_length};
use super::stillness::{final_hold_start, same};
use super::{Finding, Timeline};
use crate::base::Code;
use crate::formats::gltf::{Animation, Document, Property, Trs};
use crate::math::{Quat, Vec3, angle_between};

/// Exporters leave scales this far from 1 when they take a matrix apart.
const SCALE_NOISE: f32 = 1e-3;
/// Degrees and metres that nobody would see on a whole character.
const UNSEEN_DEGREES: f32 = 0.01;
const UNSEEN_METRES: f32 = 1e-4;

/// For each node, the skeleton that it is a bone of, as a number that the other bones share.
pub(super) struct Bones(Vec<Option<usize>>);

impl Bones {
    /// The joints of the skins. In a file with none, as a library of clips may be, the nodes
    /// without a mesh at or below one that is keyed; and if there are no clips either, all such.
    pub(super) fn of(document: &Document) -> Self {
        let Document { nodes, skins, animations, .. } = document;
        let keyed = keyed(document);
        let mut is_bone: Vec<bool> = (0..nodes.len())
            .map(|node| {
                let driven = animations.is_empty() || document.ancestors(node).any(|at| keyed[at]);
                skins.is_empty() && !nodes[node].has_mesh && driven
            })
            .collect();
        skins.iter().flat_map(|skin| &skin.joints).for_each(|&joint| is_bone[joint] = true);

        let top = |node: usize| {
            let above = document.ancestors(node).filter(|&at| is_bone[at] || skins.is_empty());
            above.last().filter(|_| is_bone[node])
        };
        let mut skeletons: Vec<_> = (0..nodes.len()).map(top).collect();
        // One skin may span several trees, such as a body and its IK targets.
        for skin in skins {
            let mut joined: Vec<_> = skin.joints.iter().map(|&joint| skeletons[joint]).collect();
            joined.sort_unstable();
            joined.dedup();
            let members = skeletons.iter_mut().filter(|own| joined.binary_search(own).is_ok());
            members.for_each(|own| *own = joined[0]);
        }
        Self(skeletons)
    }

    pub(super) fn has(&self, node: usize) -> bool {
        self.0[node].is_some()
    }

    pub(super) fn skeleton(&self, node: usize) -> Option<usize> {
        self.0[node]
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.0.len()).filter(|&node| self.has(node))
    }
}

/// For each node, whether any clip moves it.
pub(super) fn keyed(document: &Document) -> Vec<bool> {
    let mut keyed = vec![false; document.nodes.len()];
    for channel in document.animations.iter().flat_map(|clip| &clip.channels) {
        keyed[channel.node] |= channel.property != Property::Weights;
    }
    keyed
}

pub(super) fn check_rest_pose(document: &Document, bones: &Bones) -> Vec<Finding> {
    let mut is_above = vec![false; document.nodes.len()];
    for top in bones.nodes() {
        document.ancestors(top).for_each(|node| is_above[node] = true);
    }
    let mut findings = Vec::new();
    for (index, node) in document.nodes.iter().enumerate() {
        let Trs { translation, rotation, scale } = &node.rest;
        let mut found = Vec::from_iter(rest_length(&node.rest));
        if !translation.iter().chain(&rotation.coords).chain(scale).all(|part| part.is_finite()) {
            found.push(Finding::error(Code::LintNotFinite, "its rest pose holds NaN or infinity"));
        } else if bones.has(index) && !is_one(scale) {
            let message = format!("its scale at rest is {}, not 1", format_scale(scale));
            found.push(Finding::warning(Code::LintScaleNotOne, message));
        } else if is_above[index] && !document.ancestors(index).any(|at| bones.has(at)) {
            found.extend(unapplied(&node.rest, !document.skins.is_empty()));
        }
        findings.extend(found.into_iter().map(|finding| finding.on_bone(&node.unique_name)));
    }
    findings
}

fn rest_length(rest: &Trs) -> Option<Finding> {
    wrong_length("its rotation at rest", rest.rotation.coords.cast::<f64>().norm())
}

pub(super) fn normalise(rest: &mut Trs) {
    if rest_length(rest).is_some_and(|finding| finding.fixable) {
        rest.rotation.as_mut_unchecked().coords =
            rest.rotation.coords.cast::<f64>().normalize().cast();
    }
}

/// With no skin, a node above the keyed ones may be a bone that no clip moves, so only its scale
/// tells.
fn unapplied(rest: &Trs, is_skinned: bool) -> Option<Finding> {
    let turn = angle_between(&Quat::new_normalize(*rest.rotation), &Quat::identity()).to_degrees();
    let shift = rest.translation.norm();
    let parts = [
        (!is_one(&rest.scale)).then(|| format!("scales them by {}", format_scale(&rest.scale))),
        (is_skinned && turn > UNSEEN_DEGREES).then(|| format!("turns them by {turn:.1}°")),
        (is_skinned && shift > UNSEEN_METRES).then(|| format!("moves them by {shift:.4}")),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    let message = format!("this node is above the bones, and {}", parts.join(" and "));
    (!parts.is_empty()).then(|| Finding::warning(Code::LintArmatureTransform, message))
}

pub(super) fn check_scales(
    document: &Document,
    bones: &Bones,
    clip: &Animation,
    timeline: &Timeline,
) -> Vec<Finding> {
    let scales = clip.channels.iter().filter(|channel| {
        channel.property == Property::Scale && bones.has(channel.node) && is_playable(channel)
    });
    let findings = scales.filter_map(|channel| {
        let node = &document.nodes[channel.node];
        let scale = |key: usize| Vec3::from_column_slice(channel.value(key));
        let changes = |&key: &usize| (scale(key) - scale(0)).amax() > SCALE_NOISE * scale(0).amax();
        let finding = if let Some(key) = (1..=final_hold_start(channel)).find(changes) {
            let (from, to) = (format_scale(&scale(0)), format_scale(&scale(key)));
            Finding::warning(Code::LintScaleAnimated, format!("its scale goes from {from} to {to}"))
                .at_frame(timeline.frame(channel.times[key]))
        } else if is_one(&scale(0))
            || same(Property::Scale, node.rest.scale.as_slice(), channel.value(0))
        {
            return None;
        } else {
            let message = format!("its scale is held at {}, not 1", format_scale(&scale(0)));
            Finding::warning(Code::LintScaleNotOne, message)
        };
        Some(finding.on_bone(&node.unique_name))
    });
    findings.collect()
}

/// Skins that share bones, such as a body and its clothes, are one skeleton.
pub(super) fn mixed_skins(document: &Document, bones: &Bones, clip: &Animation) -> Option<Finding> {
    let mut examples = BTreeMap::new();
    for channel in clip.channels.iter().filter(|_| document.skins.len() > 1) {
        if let Some(skeleton) = bones.skeleton(channel.node) {
            examples.entry(skeleton).or_insert(&document.nodes[channel.node].unique_name);
        }
    }
    let mut examples = examples.into_values();
    let (first, second) = (examples.next()?, examples.next()?);
    let message = format!("the clip also keys {first:?}, a joint of an unrelated skin");
    Some(Finding::warning(Code::LintMixedSkins, message).on_bone(second))
}

fn is_one(scale: &Vec3) -> bool {
    scale.iter().all(|part| (part - 1.0).abs() <= SCALE_NOISE)
}

/// One number where the three agree.
pub(super) fn format_scale(scale: &Vec3) -> String {
    let [x, y, z] = [0, 1, 2].map(|axis| (f64::from(scale[axis]) * 1e4).round() / 1e4);
    let uniform = scale.max() - scale.min() <= SCALE_NOISE * scale.amax();
    if uniform { x.to_string() } else { format!("({x}, {y}, {z})") }
}
