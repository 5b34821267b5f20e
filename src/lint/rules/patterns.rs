//! Names of clips or bones, which may be globs.

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub(super) struct Pattern {
    pub(super) text: String,
    /// `None` for text such as `take[`, which can still be a name.
    glob: Option<GlobMatcher>,
}

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        let glob = GlobBuilder::new(&text).backslash_escape(true).empty_alternates(true).build();
        Self { glob: glob.ok().map(|glob| glob.compile_matcher()), text }
    }
}

impl Pattern {
    pub(super) fn matches(&self, name: &str) -> bool {
        self.text == name || self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
    }

    /// This pattern if it matches none of `names`, or else each of its `{a,b}` choices that
    /// matches none: a typo in one choice would hide behind the others.
    pub(super) fn unmatched(&self, names: &[&str]) -> Vec<String> {
        let misses = |pattern: &Self| !names.iter().any(|name| pattern.matches(name));
        if misses(self) {
            return vec![self.text.clone()];
        }
        if names.contains(&self.text.as_str()) {
            return Vec::new();
        }
        let text = &self.text;
        let groups = text.match_indices('{').filter_map(|(open, _)| {
            let (choices, after) = text[open + 1..].split_once('}')?;
            (!choices.contains('{')).then_some((&text[..open], choices, after))
        });
        let narrowed = groups.flat_map(|(before, choices, after)| {
            choices.split(',').map(move |choice| Self::from(format!("{before}{choice}{after}")))
        });
        narrowed.filter(misses).map(|pattern| pattern.text).collect()
    }
}

/// One pattern or a list of them.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Patterns(pub(super) Vec<Pattern>);

impl TryFrom<Value> for Patterns {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let list = if value.is_array() { value } else { Value::Array(vec![value]) };
        serde_json::from_value(list).map(Self).map_err(|_| "expected a name or a list of names")
    }
}

impl Patterns {
    pub(super) fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(name))
    }
}
