//! Names that differ only in how they were typed.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// One spelling for `Ann` and `ann`, `S 01` and `s1`, `7.0` and `7`, and both Unicode forms of `é`.
pub(crate) fn folded(name: &str) -> String {
    let name: String = name.trim().nfkc().flat_map(char::to_lowercase).collect();
    // A spreadsheet turns 7 into 7.0.
    let name = name.strip_suffix(".0").filter(|rest| rest.parse::<u64>().is_ok()).unwrap_or(&name);
    let is_separator = |letter: char| letter.is_whitespace() || "_-.".contains(letter);
    let mut folded = String::new();
    for word in name.split(is_separator) {
        let ends_in_digit = |text: &str| text.ends_with(|letter: char| letter.is_ascii_digit());
        // `1_2` is not `12`.
        if ends_in_digit(&folded) && word.starts_with(|letter: char| letter.is_ascii_digit()) {
            folded.push('_');
        }
        let mut letters = word.chars().peekable();
        while let Some(letter) = letters.next() {
            let is_padding = letter == '0'
                && !ends_in_digit(&folded)
                && letters.peek().is_some_and(char::is_ascii_digit);
            if !is_padding {
                folded.push(letter);
            }
        }
    }
    folded
}

/// Whether `typed` is probably a slip for `known`: the same numbers, and a letter or two wrong.
pub(crate) fn is_slip_for(typed: &str, known: &str) -> bool {
    /// Shorter names, such as `Ann` and `Anna`, are often those of different people.
    const LETTERS_PER_SLIP: usize = 5;
    let digits = |name: &str| name.chars().filter(char::is_ascii_digit).collect::<String>();
    let (typed, known) = (folded(typed), folded(known));
    let slips = (known.chars().count() / LETTERS_PER_SLIP).min(2);
    digits(&typed) == digits(&known) && strsim::osa_distance(&typed, &known) <= slips
}

/// A path with forward slashes, in one Unicode form.
pub(crate) fn normal_path(path: &str) -> String {
    composed(path).replace('\\', "/")
}

/// In Unicode's composed form, NFC, as people type it. macOS decomposes the names of files.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

/// The name of a file or folder, with `_` before it if Windows takes it for a device, and after it
/// if it ends in a dot or a space, which Windows drops.
pub(crate) fn unreserved(name: &str) -> String {
    let stem = name.split('.').next().unwrap_or(name).trim_end_matches(' ').to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_device = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&&*stem)
        || port
            .and_then(|port| port.parse().ok())
            .is_some_and(|n: char| "0123456789¹²³".contains(n));
    let mark = |is_needed| if is_needed { "_" } else { "" };
    format!("{}{name}{}", mark(is_device), mark(name.ends_with(['.', ' '])))
}

/// The path, and what follows each of its slashes, the longest first.
pub(crate) fn tails(path: &str) -> impl Iterator<Item = &str> {
    [path].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[slash + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_fold_together() {
        for pair in [
            ["Ann", " ann "],
            ["1", "01"],
            ["7", "7.0"],
            ["Subject 05", "subject_5"],
            ["Zoe\u{308}", "ZOË"],
            ["０２", "2"],
            ["000", "0"],
        ] {
            assert_eq!(folded(pair[0]), folded(pair[1]));
        }
        for pair in [["1_2", "12"], ["10", "1"], ["101", "11"], ["Ann", "Anna"], ["1.5", "15"]] {
            assert_ne!(folded(pair[0]), folded(pair[1]));
        }
    }

    #[test]
    fn another_number_is_no_slip() {
        assert!(is_slip_for("subjet3", "subject3") && is_slip_for("subjcet3", "Subject03"));
        assert!(!is_slip_for("subject9", "subject3") && !is_slip_for("Anna", "Ann"));
    }
}
