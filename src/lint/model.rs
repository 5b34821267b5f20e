//! A file's skeleton against that of the model on which its clips will play.

use std::collections::HashMap;

use super::skeleton::{Bones, format_scale, keyed};
use super::{Finding, Severity};
use crate::base::{Code, did_you_mean};
use crate::formats::gltf::{Document, Trs};
use crate::math::{Quat, angle_between};

/// Degrees: under 2 mm at the end of a limb a metre long.
const SAME_TURN: f32 = 0.1;
/// A share of a bone's length or scale, to match.
const SAME_SIZE: f32 = 2e-3;

pub(crate) struct Model {
    document: Document,
    bones: Bones,
    nodes_by_name: HashMap<String, usize>,
    /// The median, in the model's unit. It measures bones that have no length of their own.
    usual_length: f32,
}

impl Model {
    pub(crate) fn new(mut document: Document) -> Self {
        // What the model's own clips key has no bearing on what it can play.
        document.animations.clear();
        let bones = Bones::of(&document);
        let names = document.nodes.iter().map(|node| node.unique_name.clone());
        let mut lengths: Vec<_> =
            bones.nodes().map(|bone| document.nodes[bone].rest.translation.norm()).collect();
        lengths.sort_by(f32::total_cmp);
        let usual_length = lengths.get(lengths.len() / 2).copied().unwrap_or(0.0);
        Self { nodes_by_name: names.zip(0..).collect(), document, bones, usual_length }
    }

    pub(super) fn check(&self, file: &Document, bones: &Bones) -> Vec<Finding> {
        let keyed = keyed(file);
        let twins: Vec<Option<usize>> = (file.nodes.iter())
            .map(|node| self.nodes_by_name.get(&node.unique_name).copied())
            .collect();
        let lacking = self.bones.nodes().filter(|&bone| !twins.contains(&Some(bone)));
        let lacking: Vec<&str> = lacking.map(|bone| self.name(bone)).collect();

        let mut findings = Vec::new();
        for (index, node) in file.nodes.iter().enumerate() {
            let finding = match twins[index] {
                Some(twin) if keyed[index] || self.bones.has(twin) => self
                    .other_parent(file, &twins, index, twin)
                    .or_else(|| self.other_rest(&node.rest, twin)),
                None if keyed[index] || bones.has(index) => {
                    Some(unknown(&node.unique_name, keyed[index], &lacking))
                }
                _ => None,
            };
            findings.extend(finding.map(|finding| finding.on_bone(&node.unique_name)));
        }
        findings.extend(lacking.into_iter().map(|name| {
            Finding::warning(
                Code::LintModelMissingBone,
                "the model has this bone; the file lacks it",
            )
            .on_bone(name)
        }));
        findings
    }

    fn name(&self, node: usize) -> &str {
        &self.document.nodes[node].unique_name
    }

    /// What holds the top bone, such as `Armature`, may have any name.
    fn other_parent(
        &self,
        file: &Document,
        twins: &[Option<usize>],
        node: usize,
        twin: usize,
    ) -> Option<Finding> {
        let (own, wanted) = (file.nodes[node].parent, self.document.nodes[twin].parent);
        let found = own.and_then(|parent| twins[parent]);
        let matters = found.into_iter().chain(wanted).any(|parent| self.bones.has(parent));
        (matters && found != wanted).then(|| {
            let quoted =
                |name: Option<&str>| name.map_or("none".into(), |name| format!("{name:?}"));
            let own = quoted(own.map(|parent| &*file.nodes[parent].unique_name));
            let wanted = quoted(wanted.map(|parent| self.name(parent)));
            let message = format!("its parent is {own}, but in the model {wanted}");
            Finding::error(Code::LintModelHierarchy, message)
        })
    }

    fn other_rest(&self, own: &Trs, twin: usize) -> Option<Finding> {
        let wanted = &self.document.nodes[twin].rest;
        let [from, to] = [own, wanted].map(|rest| Quat::new_normalize(*rest.rotation));
        let turn = angle_between(&from, &to).to_degrees();
        let shift = (own.translation - wanted.translation).norm();
        let length = wanted.translation.norm().max(self.usual_length);
        let rescaled = (own.scale - wanted.scale).amax() > SAME_SIZE * wanted.scale.amax();
        let parts = [
            (turn > SAME_TURN).then(|| format!("is turned by {turn:.1}°")),
            (shift > SAME_SIZE * length).then(|| format!("is moved by {shift:.4}")),
            rescaled.then(|| {
                format!(
                    "has scale {}, not {}",
                    format_scale(&own.scale),
                    format_scale(&wanted.scale)
                )
            }),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        let message = format!("compared with the model's, its rest pose {}", parts.join(" and "));
        (!parts.is_empty()).then(|| Finding::error(Code::LintModelBindPose, message))
    }
}

/// `lacking` are the model's bones that the file does not have, one of which may be meant.
fn unknown(name: &str, is_keyed: bool, lacking: &[&str]) -> Finding {
    let hint = did_you_mean(name, lacking.iter().copied());
    let message = format!("the model has no node of this name{hint}");
    let severity = if is_keyed { Severity::Error } else { Severity::Warning };
    Finding { severity, ..Finding::error(Code::LintModelUnknownBone, message) }
}
