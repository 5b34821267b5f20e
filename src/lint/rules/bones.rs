//! Which bones a clip keys. A channel that never moves counts: it still overrides other layers.

use std::collections::BTreeSet;

use super::library::Clip;
use super::patterns::Pattern;
use crate::base::Code;
use crate::lint::Finding;

pub(super) fn check(clip: &Clip) -> Vec<Finding> {
    let keyed: BTreeSet<usize> = clip.animation.channels.iter().map(|own| own.node).collect();
    let faults = (0..clip.document.nodes.len()).filter_map(|node| {
        let bone = clip.bone(node);
        let finding = if keyed.contains(&node) {
            let message = format!("it is keyed, which `{}` forbids", clip.bar_on(bone)?);
            Finding::error(Code::LintForbiddenBone, message)
        } else {
            clip.rules.iter().find(|rule| rule.must_key.matches(bone))?;
            Finding::error(Code::LintUnkeyedBone, "it has no keys, but is in `must_key`")
        };
        Some(finding.on_bone(bone))
    });
    let mut findings: Vec<_> = faults.collect();
    // A file may lack the bone altogether, while another file has it.
    let has = |pattern: &&Pattern| {
        (0..clip.document.nodes.len()).any(|node| pattern.matches(clip.bone(node)))
    };
    let wanted = clip.rules.iter().flat_map(|rule| &rule.must_key.0);
    findings.extend(wanted.filter(|pattern| !has(pattern)).map(|pattern| {
        let message = "the file has no such bone, but it is in `must_key`";
        Finding::error(Code::LintUnkeyedBone, message).on_bone(&pattern.text)
    }));
    findings
}
