//! A clip's captions as lines of `caption#word/TAG ...#start#end`.

use std::collections::BTreeMap;

use crate::source::table::CAPTION_RANGE;

const SIDE_WORDS: [&str; 4] = ["left", "right", "clockwise", "counterclockwise"];

#[derive(Default)]
pub(super) struct Text {
    /// Empty for a clip with no caption.
    pub(super) lines: String,
    pub(super) lacks_tokens: bool,
}

/// From the labels `caption`, `caption.2` and so on, each with its `tokens` and its range if it has any.
/// A clip that `was_retimed` loses the captions that have a range.
pub(super) fn of(labels: &BTreeMap<String, String>, was_retimed: bool) -> Text {
    let find = |name: &str| {
        labels.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    };
    let all = |name: &str| {
        Vec::from_iter(
            find(name)
                .into_iter()
                .chain((2..).map_while(|number| find(&format!("{name}.{number}")))),
        )
    };
    let [captions, mut stated, ranges] = ["caption", "tokens", CAPTION_RANGE].map(all);
    // An empty cell gives no label, and then nothing shows whose the other tokens are.
    if stated.len() != captions.len() {
        stated.clear();
    }
    let mut text = Text::default();
    for number in 0..captions.len().max(ranges.len()) {
        // Values that are all alike are stored once.
        let [Some(caption), stated, range] =
            [&captions, &stated, &ranges].map(|own| own.get(number).or(own.first()).copied())
        else {
            continue;
        };
        let range = range.and_then(|own| own.split_once(' '));
        let range = range.and_then(|(start, end)| start.parse().ok().zip(end.parse().ok()));
        let (start, end): (f64, f64) = range.unwrap_or_default();
        if was_retimed && end != 0.0 {
            continue;
        }
        let caption = Vec::from_iter(
            caption
                .split(|own: char| own == '#' || own.is_whitespace())
                .filter(|own| !own.is_empty()),
        )
        .join(" ");
        let plain = caption.to_lowercase().replace('-', "");
        let words = Vec::from_iter(
            plain.split(|own: char| !own.is_alphabetic()).filter(|own| !own.is_empty()),
        );
        let is_sound = |own: &&String| {
            !own.is_empty()
                && !own.contains('#')
                && own.split_whitespace().all(|token| token.matches('/').count() == 1)
        };
        let stated = stated.filter(is_sound);
        text.lacks_tokens |= stated.is_none();
        let mut tokens: Vec<(&str, &str)> = match stated {
            Some(tokens) => {
                tokens.split_whitespace().filter_map(|token| token.split_once('/')).collect()
            }
            None => words.iter().map(|word| (*word, "OTHER")).collect(),
        };
        // A mirror image's caption may have had its sides swapped without its tokens.
        let sides = Vec::from_iter(words.iter().filter(|word| SIDE_WORDS.contains(word)));
        let own = Vec::from_iter(tokens.iter_mut().filter(|(word, _)| SIDE_WORDS.contains(word)));
        if own.len() == sides.len() {
            own.into_iter().zip(sides).for_each(|((word, _), side)| *word = side);
        }
        let tokens =
            Vec::from_iter(tokens.iter().map(|(word, tag)| format!("{word}/{tag}"))).join(" ");
        if !tokens.is_empty() {
            text.lines += &format!("{caption}#{tokens}#{start:?}#{end:?}\n");
        }
    }
    text
}

#[test]
fn a_line_is_one_that_the_loaders_can_split() {
    let labels = [
        ("caption", "Step #2,\nto the right."),
        ("caption.2", "Half-turn left"),
        ("tokens", "step/VERB left/ADV"),
        ("tokens.2", "a/b/c"),
    ];
    let text = of(&labels.map(|(key, value)| (key.to_owned(), value.to_owned())).into(), false);
    assert_eq!(
        text.lines,
        "Step 2, to the right.#step/VERB right/ADV#0.0#0.0\nHalf-turn left#halfturn/OTHER left/OTHER#0.0#0.0\n"
    );
    assert!(text.lacks_tokens);
}

#[test]
fn tokens_are_not_given_to_another_caption() {
    let labels = [("caption", "walks"), ("caption.2", "runs"), ("tokens", "run/VERB")];
    let text = of(&labels.map(|(key, value)| (key.to_owned(), value.to_owned())).into(), false);
    assert_eq!(text.lines, "walks#walks/OTHER#0.0#0.0\nruns#runs/OTHER#0.0#0.0\n");
}
