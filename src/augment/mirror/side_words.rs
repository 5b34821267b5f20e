//! Exchanging left and right in English text, where they mean a side.

use std::ops::Range;

/// Words that a mirror exchanges. Each also stands for its capitalised and upper-case forms.
const OPPOSITES: [[&str; 2]; 8] = [
    ["left", "right"],
    ["leftward", "rightward"],
    ["leftwards", "rightwards"],
    ["leftmost", "rightmost"],
    ["lefthand", "righthand"],
    ["lefthanded", "righthanded"],
    ["clockwise", "counterclockwise"],
    ["clockwise", "anticlockwise"],
];

/// After `left` or `right`, these always make it a side. Each also stands for its plural.
const SIDED: &str = "hand arm leg foot feet knee elbow shoulder hip wrist ankle heel toe finger \
                     thumb fist palm thigh ear eye side turn hook jab kick punch";
/// Before either, these make it a noun or an adjective.
const DETERMINERS: &str = "the a his her their its my your own";
/// Verbs whose usual complement is a direction.
const STEERING: &str = "turn veer lean step sidestep strafe look glance rotate spin pivot face \
                        shift tilt twist bend sway swerve curve circle dodge move";
/// Verbs that often take one.
const MOVING: &str = "walk run ran jog jump hop leap slide shuffle go goes went head kick swing \
                      roll crawl dash lunge stumble point reach skip cross";
/// After `right`, these make it mean "immediately" or "exactly", unless a steering verb precedes
/// it.
const EXACTLY: &str = "after afterward afterwards before back behind beside next where when \
                       above below here there in into through at on up down";
/// After `right`, these make it mean "correct" or "set upright".
const CORRECT: &str = "angle angled amount time moment place order itself himself herself \
                       themselves";
/// Before `left`, these make it a form of "leave".
const LEAVERS: &str = "has have had having he she they who be been being nothing time already just";
/// After `left`, these make it a form of "leave", unless a verb of motion precedes it.
const LEFT_WHAT: &str = "over behind off alone out the a an his her their it him them standing \
                         lying sitting";
const TITLES: &str = "mr mrs ms dr";

/// `text` as it would be said of the mirror image. Any of `names` in it stays as it is.
pub(super) fn swap_sides(text: &str, names: &[String]) -> String {
    let closed = close_up(text);
    // A name that is only `left` cannot be told from the word.
    let names = names.iter().filter(|name| !["left", "right"].contains(&name.as_str()));
    let names = names.flat_map(|name| closed.match_indices(name));
    let names = Vec::from_iter(names.map(|(at, name)| at..at + name.len()));
    let phrase = Phrase { text: &closed, words: words(&closed) };
    let (mut swapped, mut done) = (String::new(), 0);
    for (index, span) in phrase.words.iter().enumerate() {
        let is_name = names.iter().any(|name| name.start <= span.start && span.end <= name.end);
        if let Some(other) = opposite(&closed[span.clone()])
            && !is_name
            && phrase.is_side(index)
        {
            swapped.extend([&closed[done..span.start], &other]);
            done = span.end;
        }
    }
    swapped + &closed[done..]
}

/// Where each run of letters is. A capital after a small letter starts one too, as in `TurnLeft`.
pub(super) fn words(text: &str) -> Vec<Range<usize>> {
    let letters = Vec::from_iter(text.char_indices());
    let in_one_word = |(_, one): &(usize, char), (_, next): &(usize, char)| {
        one.is_alphabetic() && next.is_alphabetic() && !(one.is_lowercase() && next.is_uppercase())
    };
    let runs = letters.chunk_by(in_one_word).filter(|run| run[0].1.is_alphabetic());
    runs.map(|run| run[0].0..run[run.len() - 1].0 + run[run.len() - 1].1.len_utf8()).collect()
}

/// Whether `word` is one of the words of `list`, in any case.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own.eq_ignore_ascii_case(word))
}

/// As [`is_among`], or a regular form of one, such as `steps`, `stepped` or `moving`.
fn is_form_of(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| {
        let doubled = format!("{own}{}", &own[own.len() - 1..]);
        let stems = [own, own.trim_end_matches('e'), &doubled];
        let mut endings = stems.into_iter().filter_map(|stem| word.strip_prefix(stem));
        word == own || endings.any(|ending| ["s", "es", "ed", "ing"].contains(&ending))
    })
}

struct Phrase<'a> {
    text: &'a str,
    words: Vec<Range<usize>>,
}

impl Phrase<'_> {
    /// The word `offset` places from the one at `index`, in lower case. Empty if there is none, or
    /// if punctuation or a number lies between.
    fn near(&self, index: usize, offset: isize) -> String {
        let other = index.checked_add_signed(offset).filter(|&other| other < self.words.len());
        let is_joined = |&other: &usize| {
            let mut pairs = self.words[index.min(other)..=index.max(other)].windows(2);
            pairs.all(|pair| {
                let gap = self.text[pair[0].end..pair[1].start].trim_matches([' ', '_', '-']);
                gap.is_empty() || (gap == "." && is_among(TITLES, &self.text[pair[0].clone()]))
            })
        };
        let word = other.filter(is_joined).map(|other| &self.text[self.words[other].clone()]);
        word.unwrap_or_default().to_lowercase()
    }

    /// Whether a word of [`OPPOSITES`] means a side here, and is no part of an idiom.
    fn is_side(&self, index: usize) -> bool {
        let [second_last, last, word, next, second] =
            [-2, -1, 0, 1, 2].map(|at| self.near(index, at));
        if is_among(TITLES, &last) || [&*word, &*next, &*second] == ["right", "side", "up"] {
            return false;
        }
        let is_paired = |link: &str, other: &str| {
            is_among("and or to then over", link) && is_among("left right", other) && other != word
        };
        let is_noun = is_among(DETERMINERS, &last) || is_paired(&last, &second_last);
        let is_steered = is_noun || is_form_of(STEERING, &last);
        match (&*word, &*next) {
            _ if is_form_of(SIDED, &next) && !next.ends_with("ing") => true,
            _ if is_paired(&next, &second) => true,
            ("right", "away") => is_noun || second == "from" && is_steered,
            ("right", "now") => is_noun,
            ("right", _) if is_among("all just", &last) || is_form_of(CORRECT, &next) => false,
            ("right", _) => is_steered || !is_among(EXACTLY, &next),
            ("left", _) if is_among(LEAVERS, &last) => false,
            ("left", _) => is_steered || is_form_of(MOVING, &last) || !is_among(LEFT_WHAT, &next),
            _ => true,
        }
    }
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
    fn swap_sides(text: &str) -> String {
        super::swap_sides(text, &[])
    }

    #[test]
    fn idioms_are_not_sides() {
        for text in [
            "He gets up right away.",
            "turns right away",
            "It is all right",
            "Right now she sits",
            "jumps right after landing, and right before the end",
            "bends the knee to a right angle, arms at right angles",
            "stands right in front of it, right side up",
            "A person has left the room",
            "the man left the stage with some time left over",
            "is left standing",
            "Mr. Right bows",
        ] {
            assert_eq!(swap_sides(text), text);
        }
    }

    #[test]
    fn sides_are_found_beside_the_words_of_idioms() {
        for (text, swapped) in [
            ("turns left right away", "turns right right away"),
            ("turns right after the jump", "turns left after the jump"),
            ("stepping right before a turn", "stepping left before a turn"),
            ("goes to the right away from it", "goes to the left away from it"),
            ("sways left and right before sitting", "sways right and left before sitting"),
            ("jumps right, after a pause", "jumps left, after a pause"),
            ("has left hand raised", "has right hand raised"),
            ("crosses left over right", "crosses right over left"),
            ("walks left a little", "walks right a little"),
            ("curls all right fingers", "curls all left fingers"),
        ] {
            assert_eq!(swap_sides(text), swapped);
        }
    }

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
