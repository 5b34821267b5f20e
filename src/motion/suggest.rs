//! The likely fix for a misspelt name.

/// Jaro-Winkler similarity under which a suggestion is more likely to mislead than to help.
const LEAST_SIMILARITY: f64 = 0.75;

/// The end of a message, such as ``; did you mean `fps`?``, or nothing if no name is close.
pub(crate) fn did_you_mean(
    typed: &str,
    known: impl IntoIterator<Item = impl AsRef<str>>,
) -> String {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, &name.as_ref().to_lowercase()), name))
        .filter(|(similarity, _)| *similarity >= LEAST_SIMILARITY)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| format!("; did you mean `{}`?", name.as_ref()))
        .unwrap_or_default()
}
