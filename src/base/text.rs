//! Phrases for messages: counts, durations, and the likely fix for a misspelt name.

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

/// Such as `34.0 min`.
pub(crate) fn duration(seconds: f64) -> String {
    let (length, unit) = match seconds {
        ..120.0 => (seconds, "s"),
        ..7200.0 => (seconds / 60.0, "min"),
        _ => (seconds / 3600.0, "h"),
    };
    format!("{length:.1} {unit}")
}

/// Such as `1 clip` or `1,200 clips`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

/// The end of a sentence on a rerun: how many of its inputs needed no work.
pub(crate) fn done_before(reused: u64, inputs: u64) -> String {
    match reused {
        0 => String::new(),
        count if count == inputs => ", all done before".to_owned(),
        count => format!(", {count} of them done before"),
    }
}
