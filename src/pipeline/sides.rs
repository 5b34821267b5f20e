//! Keeping labels true of mirrored clips.

use crate::motion::{Clip, is_key_of};

/// Words that a mirror exchanges. Each also stands for its capitalised and upper-case forms.
const OPPOSITES: [[&str; 2]; 5] = [
    ["left", "right"],
    ["leftward", "rightward"],
    ["leftwards", "rightwards"],
    ["clockwise", "counterclockwise"],
    ["clockwise", "anticlockwise"],
];

/// Swaps the sides in a mirrored clip's labels from `columns`, and notes any other that names one.
pub(super) fn mirror_labels(clip: &mut Clip, columns: &[String]) {
    let mut untrue = None;
    for (key, value) in &mut clip.labels {
        let swapped = swap_sides(value);
        if columns.iter().any(|column| is_key_of(key, column)) {
            *value = swapped;
        } else if swapped != *value {
            untrue.get_or_insert_with(|| key.clone());
        }
    }
    if let Some(key) = untrue {
        let message = format!(
            "the clip is mirrored, but `{key}` names a side as it was; a table's `swap_sides` swaps it"
        );
        clip.note("labels.side_not_swapped", message);
    }
}

fn swap_sides(text: &str) -> String {
    let letters: Vec<char> = close_up(text).chars().collect();
    // A capital after a small letter starts a word too, as in `TurnLeft`.
    let in_one_word = |one: &char, next: &char| {
        one.is_alphabetic() && next.is_alphabetic() && !(one.is_lowercase() && next.is_uppercase())
    };
    let words = letters.chunk_by(in_one_word).map(String::from_iter);
    words.map(|word| opposite(&word).unwrap_or(word)).collect()
}

/// Makes one word of `counter-clockwise`, `anti clockwise` and `CounterClockwise`.
fn close_up(text: &str) -> String {
    const WORD: &str = "clockwise";
    let mut closed = text.to_owned();
    let lower = text.to_ascii_lowercase();
    for (at, _) in lower.rmatch_indices(WORD) {
        let before = lower[..at].trim_end_matches([' ', '-', '_']);
        let starts_word = |start: usize| {
            !text[..start].ends_with(char::is_alphabetic)
                || text[start..].starts_with(char::is_uppercase)
        };
        let mut stems =
            ["counter", "anti"].into_iter().filter_map(|prefix| before.strip_suffix(prefix));
        if stems.any(|stem| starts_word(stem.len())) {
            let is_upper = text[..before.len()].ends_with(char::is_uppercase);
            let word = if is_upper { WORD.to_uppercase() } else { WORD.to_owned() };
            closed.replace_range(before.len()..at + WORD.len(), &word);
        }
    }
    closed
}

fn opposite(word: &str) -> Option<String> {
    let other = OPPOSITES.iter().find_map(|pair| {
        Some(pair[1 - pair.iter().position(|side| side.eq_ignore_ascii_case(word))?])
    })?;
    let capitals = match word.bytes().take_while(u8::is_ascii_uppercase).count() {
        0 => 0,
        1 => 1,
        _ => other.len(),
    };
    Some(other[..capitals].to_uppercase() + &other[capitals..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_are_swapped_and_they_keep_their_case() {
        assert_eq!(
            swap_sides("Left foot, upright; turn_RIGHT counter-clockwise à left"),
            "Right foot, upright; turn_LEFT clockwise à right"
        );
    }

    #[test]
    fn sides_are_found_in_camel_case() {
        assert_eq!(
            swap_sides("WalkTurnLeft90 rightFoot SpinCounterClockwise"),
            "WalkTurnRight90 leftFoot SpinClockwise"
        );
    }

    #[test]
    fn counterclockwise_is_one_word_however_it_is_written() {
        assert_eq!(
            swap_sides("counter clockwise, Counter-Clockwise, ANTI_CLOCKWISE, encounter clockwise"),
            "clockwise, Clockwise, CLOCKWISE, encounter counterclockwise"
        );
    }
}
