//! `--fix`: where each mended copy goes, and writing it.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use super::{LintOptions, Subject};
use crate::base::spelling::unreserved;
use crate::base::{Checksum, Code, Error, Result};
use crate::formats::gltf::write::replace_animations;
use crate::formats::gltf::{ANIMATION_POINTER, Container, Document};
use crate::formats::{Context, Format};
use crate::lint::{self, Finding, Model, Rules};
use crate::motion::{Limits, Overrides};
use crate::output::{InputFiles, Policy, Replace};
use crate::source::Input;

/// The extensions under which a GLB may go.
const BINARY: [&str; 3] = ["glb", "vrm", "vrma"];

#[derive(Serialize)]
pub(crate) struct Fixed {
    pub(crate) file: String,
    pub(crate) output: String,
    /// How many findings of each code are gone.
    pub(crate) mended: BTreeMap<String, usize>,
}

/// Writes the copies and checks each again, so that the findings are those that remain.
pub(super) fn write_copies(
    subjects: &mut [Subject],
    output: &Path,
    options: &LintOptions,
    rules: &Rules,
    model: Option<&Model>,
) -> Result<Vec<Fixed>> {
    let targets = targets(subjects, output)?;
    let inputs = subjects.iter().map(|subject| subject.input.path());
    let settings = options.model.as_deref().into_iter().chain(options.rules.as_deref());
    let inputs: InputFiles = inputs.chain(settings).collect();
    let policy = Policy::new(Replace::if_told(options.overwrite)).sparing(&inputs);
    let documents: Vec<_> = subjects.iter().filter_map(Subject::named_document).collect();
    let mended = lint::fix(&documents, rules);

    // No copy is written unless all may be.
    let mut copies = Vec::new();
    let readable = subjects.iter_mut().zip(targets).filter(|(one, _)| one.document.is_some());
    for ((subject, target), mended) in readable.zip(mended) {
        let copy = copy(subject, &mended, &options.overrides);
        if let Ok((bytes, _)) = &copy {
            policy.check(&target, Some(Checksum::of(bytes)))?;
        }
        copies.push((subject, target, copy));
    }
    let mut fixed = Vec::new();
    for (subject, target, copy) in copies {
        match copy {
            Ok((bytes, document)) => {
                policy.save(&target, &bytes)?;
                let before = std::mem::take(&mut subject.findings);
                subject.name = target.display().to_string();
                subject.check(document, model);
                let (file, output) = (subject.input.source.clone(), subject.name.clone());
                fixed.push(Fixed { file, output, mended: gone(&before, &subject.findings) });
            }
            Err(cause) => subject.findings.push(Finding::unreadable(&subject.name, &cause)),
        }
        subject.findings.iter_mut().for_each(|finding| finding.fixable = false);
    }
    Ok(fixed)
}

fn binary_extension(path: &Path) -> Option<&'static str> {
    BINARY
        .into_iter()
        .find(|known| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(known)))
}

/// `output` is a file if it is named like a motion file, and otherwise a folder.
fn targets(subjects: &[Subject], output: &Path) -> Result<Vec<PathBuf>> {
    if Format::of(&output.to_string_lossy()).is_none() {
        let targets = Vec::from_iter(subjects.iter().map(|one| output.join(copy_name(&one.input))));
        let mut taken = HashSet::new();
        if let Some(path) = targets.iter().find(|&path| !taken.insert(path)) {
            let problem = "two inputs would have this copy; rename one";
            return Err(Error::new(Code::LintCannotFix, problem).in_file(path.display()));
        }
        return Ok(targets);
    }
    let problem = match subjects.len() {
        _ if binary_extension(output).is_none() => "a mended copy is GLB; end its name in .glb",
        0 | 1 => return Ok(vec![output.to_owned()]),
        _ => "there are several files to mend; give `--fix` a folder",
    };
    Err(Error::new(Code::LintCannotFix, problem).in_file(output.display()))
}

/// A binary file keeps its name, so that the folder of copies can stand in for the inputs.
fn copy_name(input: &Input) -> String {
    let path = match Format::of(&input.relative_path)
        .filter(|_| binary_extension(input.path()).is_some())
    {
        Some(format) => format!("{}.{}", input.plain_id(&input.id), format.extension),
        None => format!("{}.glb", input.id),
    };
    Vec::from_iter(path.split('/').map(unreserved)).join("/")
}

/// The subject's file with the rest rotations and animations of `mended`: its bytes, and those parsed.
fn copy(
    subject: &Subject,
    mended: &Document,
    overrides: &Overrides,
) -> Result<(Vec<u8>, Document)> {
    if !subject.is_gltf {
        return refuse("only glTF is mended; `convert` writes this format with sound rotations");
    }
    subject
        .input
        .parse(overrides, &Limits::default(), |_, bytes, context| rewrite(bytes, mended, context))
}

fn refuse<T>(cause: &str) -> Result<T> {
    Err(Error::new(Code::LintCannotFix, format!("no copy was written: {cause}")))
}

fn rewrite(bytes: &[u8], mended: &Document, context: &Context) -> Result<(Vec<u8>, Document)> {
    let mut container = Container::parse(bytes, context)?;
    let original = Document::of(&container, context)?;
    if has_foreign_parts(&container.json, &original) {
        return refuse("its animations use extensions or extras on channels, which would be lost");
    }
    let mut times =
        original.animations.iter().flat_map(|clip| &clip.channels).map(|one| &one.times);
    if times.any(|times| times.iter().any(|time| !time.is_finite())) {
        return refuse("a key's time is not finite");
    }
    for (index, (old, new)) in original.nodes.iter().zip(&mended.nodes).enumerate() {
        let [old, new] = [old, new].map(|node| node.rest.rotation.coords);
        if old != new && new.iter().all(|part| part.is_finite()) {
            container.json["nodes"][index]["rotation"] = json!(new.as_slice());
        }
    }
    let bytes = replace_animations(&container, &mended.animations, context)?;
    let document = Document::parse(&bytes, context)?;
    Ok((bytes, document))
}

/// Whether the file's animations hold anything that a document does not.
fn has_foreign_parts(json: &Value, document: &Document) -> bool {
    document.animations.iter().enumerate().any(|(index, clip)| {
        let entry = &json["animations"][index];
        let list = |key: &str| entry[key].as_array().into_iter().flatten();
        // A pointer that became a channel is written as a plain target.
        let holds = |part: &Value| {
            let is_foreign = |key: &String| key != ANIMATION_POINTER;
            part.as_object().map_or(!part.is_null(), |map| map.keys().any(is_foreign))
        };
        let targets = list("channels").map(|channel| &channel["target"]);
        let mut parts = list("channels").chain(list("samplers")).chain(targets);
        list("channels").count() != clip.channels.len()
            || holds(&entry["extensions"])
            || parts.any(|part| holds(&part["extensions"]) || holds(&part["extras"]))
    })
}

fn gone(before: &[Finding], after: &[Finding]) -> BTreeMap<String, usize> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for finding in before {
        *counts.entry(finding.code.to_string()).or_default() += 1;
    }
    for finding in after {
        counts.entry(finding.code.to_string()).and_modify(|count| *count = count.saturating_sub(1));
    }
    counts.retain(|_, count| *count > 0);
    counts
}
