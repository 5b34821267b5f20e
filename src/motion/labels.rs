//! The keys of a clip's labels.

/// `caption` and `caption.2` are keys of the column `caption`.
pub(crate) fn is_key_of(key: &str, column: &str) -> bool {
    let numbered = key.rsplit_once('.').filter(|(_, number)| number.parse::<usize>().is_ok());
    key == column || numbered.is_some_and(|(stem, _)| stem == column)
}
