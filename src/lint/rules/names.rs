//! Every name in the rules is in the files, and every clip in the files has a use.

use super::file::Rules;
use super::library::Library;
use super::patterns::Pattern;
use crate::base::{Code, did_you_mean};
use crate::lint::Finding;

pub(super) fn check(rules: &Rules, library: &Library) -> Vec<Finding> {
    let clips: Vec<&str> = library.clips.iter().map(|clip| clip.name.as_str()).collect();
    let (clips, bones) = (("clip", &clips[..]), ("bone", &library.bones[..]));
    let mut findings = Vec::new();
    let mut look_up = |code, place: &str, patterns: &[Pattern], (kind, names): (&str, &[&str])| {
        for text in patterns.iter().flat_map(|pattern| pattern.unmatched(names)) {
            let hint = did_you_mean(&text, names);
            let message = format!("{place}: no {kind} matches `{text}`{hint}");
            findings.push(Finding::error(code, message).in_file(&rules.file));
        }
    };
    look_up(Code::LintRequiredClip, "required", &rules.required.0, clips);
    for (state, patterns) in &rules.states {
        look_up(Code::LintStateClip, &format!("state `{state}`"), &patterns.0, clips);
    }
    for (pattern, rule) in &rules.clips {
        let table = format!("[clips.{:?}]", pattern.text);
        look_up(Code::LintNoMatch, &table, std::slice::from_ref(pattern), clips);
        let lists = [
            ("never_keys", &rule.never_keys, bones),
            ("must_key", &rule.must_key, bones),
            ("travels", &rule.travels, bones),
            ("starts_from", &rule.starts_from, clips),
            ("ends_on", &rule.ends_on, clips),
        ];
        let only = rule.only_keys.iter().map(|only| ("only_keys", only, bones));
        for (key, patterns, names) in only.chain(lists) {
            look_up(Code::LintNoMatch, &format!("{table} {key}"), &patterns.0, names);
        }
    }
    findings.extend(unused(rules, library));
    findings
}

/// Without states, the rules do not say what the game plays.
fn unused(rules: &Rules, library: &Library) -> impl Iterator<Item = Finding> {
    let is_used = |name: &str| {
        rules.states.is_empty()
            || rules.states.values().chain([&rules.required]).any(|uses| uses.matches(name))
    };
    library.clips.iter().filter(move |clip| !is_used(&clip.name)).map(|clip| {
        let message = "no state plays this clip, and it is not required";
        clip.place(Finding::warning(Code::LintUnusedClip, message))
    })
}
