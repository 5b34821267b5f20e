//! How a note lists the frames in which something went wrong.

use std::ops::Range;

use crate::base::Code;
use crate::motion::Clip;

/// Stretches that are spelled out.
const LISTED: usize = 5;

/// As in "3 to 9". The stretch is not empty.
pub(super) fn stretch(frames: &Range<usize>) -> String {
    match frames.len() {
        1 => frames.start.to_string(),
        _ => format!("{} to {}", frames.start, frames.end - 1),
    }
}

/// As in "frames 3 to 9, 20 to 31".
pub(super) fn listed(mut stretches: impl Iterator<Item = String>) -> String {
    let first = stretches.by_ref().take(LISTED).collect::<Vec<_>>().join(", ");
    match stretches.count() {
        0 => format!("frames {first}"),
        1 => format!("frames {first} and 1 more stretch"),
        more => format!("frames {first} and {more} more stretches"),
    }
}

/// Notes the stretches, if any, in which a repair was held back.
pub(super) fn note_held_back(clip: &mut Clip, code: Code, stretches: &[Range<usize>]) {
    if !stretches.is_empty() {
        let frames = listed(stretches.iter().map(stretch));
        clip.note(
            code,
            format!("held back in {frames}, where the body would have sunk into the ground"),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_cut_and_the_rest_counted() {
        let of = |count: usize| listed((0..count).map(|at| stretch(&(10 * at..10 * at + 3))));
        assert_eq!(of(2), "frames 0 to 2, 10 to 12");
        assert!(of(5).ends_with("30 to 32, 40 to 42"));
        assert!(of(6).ends_with("40 to 42 and 1 more stretch"));
        assert!(of(8).ends_with("40 to 42 and 3 more stretches"));
    }
}
