//! The clips of all the files, each with the rules that apply to it.

use super::file::{ClipRule, Rules};
use super::patterns::Patterns;
use crate::formats::gltf::{Animation, Document};
use crate::lint::{Finding, Timeline};

pub(super) struct Library<'a> {
    pub(super) clips: Vec<Clip<'a>>,
    /// The names of all nodes, sorted, each once.
    pub(super) bones: Vec<&'a str>,
}

pub(super) struct Clip<'a> {
    pub(super) file: &'a str,
    pub(super) document: &'a Document,
    pub(super) animation: &'a Animation,
    pub(super) name: String,
    pub(super) rules: Vec<&'a ClipRule>,
    /// The rate that the rules ask for.
    pub(super) wanted_fps: Option<f64>,
    /// At the rate that is asked for or that the clip states, if its keys fit that.
    pub(super) timeline: Timeline,
}

impl<'a> Library<'a> {
    pub(super) fn new(rules: &'a Rules, files: &[(&'a str, &'a Document)]) -> Self {
        let clips = files.iter().flat_map(|&(file, document)| {
            (0..document.animations.len()).map(move |index| Clip::new(rules, file, document, index))
        });
        let mut bones: Vec<&str> = files
            .iter()
            .flat_map(|(_, document)| (0..document.nodes.len()).map(|node| bone(document, node)))
            .collect();
        bones.sort_unstable();
        bones.dedup();
        Self { clips: clips.collect(), bones }
    }

    pub(super) fn matching(&self, patterns: &Patterns) -> impl Iterator<Item = usize> {
        (0..self.clips.len()).filter(|&clip| patterns.matches(&self.clips[clip].name))
    }
}

impl<'a> Clip<'a> {
    fn new(all: &'a Rules, file: &'a str, document: &'a Document, index: usize) -> Self {
        let animation = &document.animations[index];
        let name = match animation.name.as_str() {
            "" => format!("#{index}"),
            name => name.to_owned(),
        };
        let mut matching: Vec<_> = all.clips.iter().filter(|(own, _)| own.matches(&name)).collect();
        // The clip's own name first, and then the longest glob, as the most specific.
        matching.sort_by_key(|(own, _)| (own.text != name, std::cmp::Reverse(own.text.len())));
        let rules: Vec<_> = matching.into_iter().map(|(_, rule)| rule).collect();
        let wanted_fps = rules.iter().find_map(|rule| rule.fps).or(all.fps);
        let mut timeline = Timeline::of(animation);
        let mut rates = wanted_fps.into_iter().chain(animation.extras["fps"].as_f64());
        let fits = |&fps: &f64| fps > 0.0 && timeline.first_off(fps).is_none();
        timeline.fps = rates.find(fits).unwrap_or(timeline.fps);
        Self { file, document, animation, name, rules, wanted_fps, timeline }
    }

    pub(super) fn bone(&self, node: usize) -> &'a str {
        bone(self.document, node)
    }

    /// The key of the rules that forbids this clip to key `bone`.
    pub(super) fn bar_on(&self, bone: &str) -> Option<&'static str> {
        self.rules.iter().find_map(|rule| {
            if rule.never_keys.matches(bone) {
                Some("never_keys")
            } else {
                rule.only_keys.as_ref().filter(|only| !only.matches(bone)).map(|_| "only_keys")
            }
        })
    }

    pub(super) fn travels(&self, bone: &str) -> bool {
        self.rules.iter().any(|rule| rule.travels.matches(bone))
    }

    pub(super) fn last_frame(&self) -> usize {
        self.timeline.frames() - 1
    }

    pub(super) fn place(&self, finding: Finding) -> Finding {
        finding.in_file(self.file).in_clip(&self.name)
    }
}

fn bone(document: &Document, node: usize) -> &str {
    let node = &document.nodes[node];
    if node.name.is_empty() { &node.unique_name } else { &node.name }
}
