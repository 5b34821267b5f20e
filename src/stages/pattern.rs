//! An option that gives some text, or else a glob on it.

use globset::{Glob, GlobMatcher};
use serde::{Deserialize, Serialize};

use crate::base::spelling::composed;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(super) struct Pattern {
    pub(super) text: String,
    /// `None` for text such as `take[`, which can still match itself.
    glob: Option<GlobMatcher>,
}

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self { glob: Glob::new(&composed(&text)).ok().map(|glob| glob.compile_matcher()), text }
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.text
    }
}

impl Pattern {
    pub(super) fn matches(&self, text: &str) -> bool {
        let text = composed(text);
        composed(&self.text) == text || self.glob.as_ref().is_some_and(|glob| glob.is_match(&*text))
    }
}
