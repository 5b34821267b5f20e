//! Automatic fixes for faults with exactly one right answer. No pose changes.

use std::collections::HashSet;

use super::{Finding, Rules, keys, names, skeleton, stillness};
use crate::base::Code;
use crate::formats::gltf::Document;

/// Each file with its mechanical faults fixed, except those whose codes the rules turn off.
pub(crate) fn fix(files: &[(&str, &Document)], rules: &Rules) -> Vec<Document> {
    let is_on = |code| rules.grade(Finding::warning(code, "")).is_some();
    let mended: Vec<_> = files.iter().map(|(_, document)| repair(document, is_on)).collect();
    let mut thinned: Vec<_> = mended.iter().map(|document| thin(document, is_on)).collect();

    // A rule may need a channel that is static, or a length that ends in a hold.
    let breaches = |documents: &[Document]| -> HashSet<_> {
        let named: Vec<_> = files.iter().map(|&(name, _)| name).zip(documents).collect();
        let findings = rules.check(&named).into_iter().filter_map(|finding| rules.grade(finding));
        findings.map(|found| (found.file, found.clip, found.code, found.bone)).collect()
    };
    let (before, after) = (breaches(&mended), breaches(&thinned));
    let harmed: HashSet<_> =
        after.difference(&before).map(|(file, clip, ..)| (&**file, clip.clone())).collect();
    for (((file, _), whole), thinned) in files.iter().zip(&mended).zip(&mut thinned) {
        for (index, clip) in whole.animations.iter().enumerate() {
            if harmed.contains(&(*file, Some(names::clip_name(whole, index)))) {
                thinned.animations[index] = clip.clone();
            }
        }
    }
    thinned
}

fn repair(document: &Document, is_on: impl Fn(Code) -> bool) -> Document {
    let mut document = document.clone();
    if is_on(Code::LintRepeatedChannel) {
        document.animations.iter_mut().for_each(keys::drop_copies);
    }
    let (lengths, signs) = (is_on(Code::LintQuaternionNorm), is_on(Code::LintQuaternionFlip));
    if lengths {
        document.nodes.iter_mut().for_each(|node| skeleton::normalise(&mut node.rest));
    }
    for channel in document.animations.iter_mut().flat_map(|clip| &mut clip.channels) {
        if lengths {
            keys::normalise(channel);
        }
        if signs {
            keys::undo_flips(channel);
        }
    }
    document
}

fn thin(document: &Document, is_on: impl Fn(Code) -> bool) -> Document {
    let (mut thinned, posed) = (document.clone(), stillness::Posed::of(document));
    for clip in &mut thinned.animations {
        if is_on(Code::LintIdleTail) {
            stillness::cut_idle_tail(clip);
        }
        if is_on(Code::LintStaticChannel) {
            stillness::thin_static_channels(document, &posed, clip);
        }
    }
    thinned
}
