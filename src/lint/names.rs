//! Names that are repeated, missing, or left as some program made them up.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::Finding;
use super::skeleton::Bones;
use crate::base::Code;
use crate::formats::gltf::Document;

/// What Blender, Maya, Mixamo and Unreal call a clip that nobody named.
static DEFAULT_CLIP: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"(Armature)?Action|\[Action Stash\]|NlaTrack|Scene|Animation|Take ?\d+|mixamo\.com|Layer0|Unreal Take";
    Regex::new(&format!("^({names})$")).expect("the pattern is valid")
});

/// What findings call a clip.
pub(super) fn clip_name(document: &Document, clip: usize) -> String {
    match document.animations[clip].name.as_str() {
        "" => format!("#{clip}"),
        name => name.to_owned(),
    }
}

pub(super) fn check_clips(document: &Document) -> Vec<Finding> {
    let (mut findings, mut seen) = (Vec::new(), HashSet::new());
    for (index, clip) in document.animations.iter().enumerate() {
        let repeated = (!clip.name.is_empty() && !seen.insert(&clip.name)).then(|| {
            let message = format!("animations[{index}] has the name of an earlier clip");
            Finding::error(Code::LintRepeatedClipName, message)
        });
        let accidental = clip_accident(document, &clip.name)
            .map(|message| Finding::warning(Code::LintAccidentalName, message));
        let found = repeated.into_iter().chain(accidental);
        findings.extend(found.map(|finding| finding.in_clip(clip_name(document, index))));
    }
    findings
}

fn clip_accident(document: &Document, name: &str) -> Option<&'static str> {
    let is_node = |owner: &str| document.nodes.iter().any(|node| node.name == owner);
    if name.is_empty() {
        Some("the clip has no name")
    } else if without_number(name) != name {
        Some("the name ends in the number that Blender gives a copy")
    } else if name.contains('|') {
        Some("the name has an object's name before `|`, left by a trip through FBX")
    } else if DEFAULT_CLIP.is_match(name) || name.strip_suffix("Action").is_some_and(is_node) {
        Some("the name is a program's default")
    } else {
        None
    }
}

pub(super) fn check_bones(document: &Document, bones: &Bones) -> Vec<Finding> {
    let mut findings = Vec::new();
    // Two characters in one file may well name their bones alike.
    let mut first_named = HashMap::new();
    for index in bones.nodes() {
        let node = &document.nodes[index];
        let first = *first_named.entry((bones.skeleton(index), &node.name)).or_insert(index);
        let finding = if first != index && !node.name.is_empty() {
            let message = format!("nodes[{first}] and nodes[{index}] are both {:?}", node.name);
            Some(Finding::error(Code::LintRepeatedBoneName, message))
        } else {
            let parent = node.parent.map_or("", |parent| &document.nodes[parent].name);
            bone_accident(&node.name, parent)
                .map(|message| Finding::warning(Code::LintAccidentalName, message))
        };
        findings.extend(finding.map(|finding| finding.on_bone(&node.unique_name)));
    }
    findings
}

fn bone_accident(name: &str, parent: &str) -> Option<&'static str> {
    match without_number(name) {
        "" => Some("the bone has no name"),
        "Bone" => Some("the name is a program's default"),
        // Rigify numbers the links of a chain so: spine, spine.001, spine.002.
        stem if stem != name && stem != without_number(parent) => {
            Some("the name ends in the number that Blender gives a copy")
        }
        _ => None,
    }
}

/// Without an ending such as `.001`.
fn without_number(name: &str) -> &str {
    let is_number = |end: &str| end.len() == 3 && end.bytes().all(|byte| byte.is_ascii_digit());
    name.rsplit_once('.').filter(|(_, end)| is_number(end)).map_or(name, |(stem, _)| stem)
}
