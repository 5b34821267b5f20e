//! Which frames of a finished clip a note is about, going by its message.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::base::Note;
use crate::dataset::ClipRow;

/// Stages after which a frame may have another number.
const RENUMBERING: [&str; 8] =
    ["clean", "cut", "loop", "resample", "retarget", "segment", "speed", "trim"];
/// The notes of reading, which count the frames of the file.
const READING: &str = "clip";

static SECONDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:at|from) (\d+\.\d+) s\b(?: to (\d+\.\d+) s\b)?"));
static FRAMES: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bframes? (\d+)(?: to (\d+))?"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

#[derive(Debug, PartialEq)]
pub(super) enum Place {
    /// The note names no time.
    Whole,
    Frames(RangeInclusive<u64>),
    /// Later stages cut that time away, or gave its frames other numbers.
    Lost,
}

impl Place {
    /// `recipe` is the one that made the clip.
    pub(super) fn of(note: &Note, clip: &ClipRow, recipe: &Value) -> Self {
        if let Some(place) = Self::by_time(note, clip) {
            return place;
        }
        let Some(frames) = ends(&FRAMES, note) else {
            let last = clip.frames - 1;
            let is_last = note.message().contains("last frame");
            return if is_last { Self::Frames(last..=last) } else { Self::Whole };
        };
        let stages = recipe["stage"].as_array().into_iter().flatten();
        let ops = Vec::from_iter(stages.filter_map(|stage| stage["op"].as_str()));
        let maker = note.code().split('.').next().unwrap_or_default();
        if maker == READING && !ops.contains(&"resample") {
            return Self::in_source(frames.map(|frame| frame / clip.fps), clip);
        }
        let later = ops.iter().position(|&op| op == maker).map(|at| &ops[at + 1..]);
        match later.is_some_and(|later| later.iter().all(|op| !RENUMBERING.contains(op))) {
            true => Self::within(frames, clip),
            false => Self::Lost,
        }
    }

    /// `None` unless the note gives seconds, which are those of the source.
    pub(super) fn by_time(note: &Note, clip: &ClipRow) -> Option<Self> {
        ends(&SECONDS, note).map(|seconds| Self::in_source(seconds, clip))
    }

    fn in_source(seconds: [f64; 2], clip: &ClipRow) -> Self {
        let frame = |time: f64| ((time - clip.source_start_s) / clip.speed * clip.fps).round();
        Self::within(seconds.map(frame), clip)
    }

    fn within([first, last]: [f64; 2], clip: &ClipRow) -> Self {
        let (first, last) = (first.max(0.0), last.min((clip.frames - 1) as f64));
        if first <= last { Self::Frames(first as u64..=last as u64) } else { Self::Lost }
    }
}

/// Of the first stretch that the note names. An instant ends where it starts.
fn ends(pattern: &Regex, note: &Note) -> Option<[f64; 2]> {
    let found = pattern.captures(note.message())?;
    let number = |group| found.get(group)?.as_str().parse().ok();
    Some([number(1)?, number(2).or(number(1))?])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn times_are_the_sources_and_frames_are_their_stages() {
        // From 10 s to 20 s of its source, at twice the speed.
        let clip = ClipRow {
            frames: 150,
            fps: 30.0,
            source_start_s: 10.0,
            speed: 2.0,
            ..Default::default()
        };
        let ops = ["clean", "ground", "speed", "foot_lock", "mirror"];
        let recipe = json!({"stage": ops.map(|op| json!({"op": op}))});
        for (code, message, place) in [
            ("clean.spikes", "first in \"Head\" at 13.200 s", Place::Frames(48..=48)),
            ("clean.spikes", "first in \"Head\" at 3.200 s", Place::Lost),
            ("clean.frozen", "the longest from 8.000 s to 12.000 s", Place::Frames(0..=30)),
            ("clean.closing_frame", "kept a last frame that repeats", Place::Frames(149..=149)),
            ("clip.gaps_filled", "the first at frame 360 of", Place::Frames(30..=30)),
            ("foot_lock.held_back", "in frames 3 to 9, 20 to 31", Place::Frames(3..=9)),
            ("foot_lock.still_sliding", "move at 0.25 m/s, from 0.31; unless", Place::Whole),
            ("ground.held_back", "in frames 3 to 9", Place::Lost),
        ] {
            let note = Note::stored(code.into(), message.into());
            assert_eq!(Place::of(&note, &clip, &recipe), place, "{message}");
        }
    }
}
