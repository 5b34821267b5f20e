//! Faults in animation files, found in their keys as written. Nothing here touches the file system.

mod codes;
mod finding;
mod fix;
mod keys;
mod model;
mod names;
mod rules;
mod sampled;
mod skeleton;
mod stillness;
mod timeline;

use codes::CODES;
pub(crate) use finding::{Finding, Severity};
pub(crate) use fix::fix;
pub(crate) use model::Model;
pub(crate) use rules::Rules;
pub(crate) use sampled::Sampled;
use skeleton::Bones;
use timeline::{Timeline, pose_at};

use crate::formats::gltf::Document;

/// All that can be told from one file, and from the model if there is one. The caller names the file.
pub(crate) fn check(document: &Document, model: Option<&Model>) -> Vec<Finding> {
    let (bones, posed) = (Bones::of(document), stillness::Posed::of(document));
    let mut findings = names::check_bones(document, &bones);
    findings.extend(skeleton::check_rest_pose(document, &bones));
    findings.extend(model.into_iter().flat_map(|model| model.check(document, &bones)));
    findings.extend(names::check_clips(document));
    for (index, clip) in document.animations.iter().enumerate() {
        let (name, timeline) = (names::clip_name(document, index), Timeline::of(clip));
        let found = [
            keys::check(document, clip, &timeline),
            skeleton::check_scales(document, &bones, clip, &timeline),
            skeleton::mixed_skins(document, &bones, clip).into_iter().collect(),
            stillness::check(document, &posed, clip, &timeline),
        ];
        findings.extend(found.into_iter().flatten().map(|finding| finding.in_clip(&name)));
    }
    findings
}
