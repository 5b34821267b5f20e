//! The ids of clips that are made from another: `<id as read>[@mirror][@x<speed>][@start-end]`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::clip::{Clip, Derived};

const MIRROR: &str = "@mirror";

/// A run of tags, and what ends it.
static TAGS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"((?:@mirror|@x+\d+(?:\.\d+)?|@\d+-\d+)+)($|[#.])").expect("it is well formed")
});

/// An id without its tags. For a file exported from a derived clip, only this identifies the take.
pub(crate) fn take_of(id: &str) -> String {
    if id.contains('@') { TAGS.replace_all(id, "$2").into_owned() } else { id.to_owned() }
}

/// The tags in an id, without their `@`.
fn tags(id: &str) -> impl Iterator<Item = &str> {
    let tagged = id.contains('@').then(|| TAGS.captures_iter(id));
    let runs = tagged.into_iter().flatten().filter_map(|found| found.get(1));
    runs.flat_map(|run| run.as_str().split('@'))
}

fn speed_tags(id: &str) -> impl Iterator<Item = &str> {
    tags(id).filter(|tag| tag.starts_with('x'))
}

/// Whether the tags in an id say that the clip is only some frames of its take.
pub(crate) fn is_piece(id: &str) -> bool {
    tags(id).any(|tag| tag.contains('-'))
}

/// How much faster than its take a clip plays, by the tags in its id.
pub(crate) fn speed_of(id: &str) -> f64 {
    speed_tags(id).filter_map(|tag| tag.trim_start_matches('x').parse::<f64>().ok()).product()
}

/// How many changes of speed the tags in an id record.
pub(crate) fn speed_changes(id: &str) -> usize {
    speed_tags(id).map(|tag| tag.matches('x').count()).max().unwrap_or(0)
}

impl Clip {
    /// The time in the source that a frame shows.
    pub(crate) fn source_time_s(&self, frame: usize) -> f64 {
        self.provenance.start_s + frame as f64 / self.fps() * self.provenance.speed
    }

    /// Lets stages go on tagging a stored clip's id as if its first recipe had never ended.
    pub(crate) fn resume_tags(&mut self, speeds: usize, met_mirror: bool) {
        let last_run = TAGS.captures_iter(&self.id).find(|found| found[2].is_empty());
        let run = last_run.and_then(|found| found.get(1)).map_or("", |run| run.as_str());
        let mut tags = run.rsplit('@').peekable();
        let mut bytes_of = |is_kind: fn(char) -> bool| {
            let of_kind = std::iter::from_fn(|| tags.next_if(|tag| tag.starts_with(is_kind)));
            of_kind.map(|tag| 1 + tag.len()).sum()
        };
        let span_bytes = bytes_of(|first| first.is_ascii_digit());
        let speed_bytes = bytes_of(|first| first == 'x');
        self.provenance.derived = Derived { speed_bytes, span_bytes, speeds, met_mirror };
    }

    pub(crate) fn mark_mirrored(&mut self) {
        let Derived { speed_bytes, span_bytes, .. } = self.provenance.derived;
        self.id.insert_str(self.id.len() - speed_bytes - span_bytes, MIRROR);
        self.provenance.mirrored = !self.provenance.mirrored;
    }

    /// A factor of 1 adds no tag, so the n-th speed change is tagged with n `x`s to keep ids
    /// distinct.
    pub(super) fn mark_speed(&mut self, factor: f64) {
        self.provenance.speed *= factor;
        let derived = &mut self.provenance.derived;
        derived.speeds += 1;
        if factor != 1.0 {
            let tag = format!("@{}{factor}", "x".repeat(derived.speeds));
            self.id.insert_str(self.id.len() - derived.span_bytes, &tag);
            derived.speed_bytes += tag.len();
        }
    }

    /// As [`Clip::slice`], with the frames in its id.
    pub(crate) fn piece(&self, frames: Range<usize>) -> Self {
        let tag = format!("@{}-{}", frames.start, frames.end);
        let mut piece = self.slice(frames);
        piece.id.push_str(&tag);
        piece.provenance.derived.span_bytes += tag.len();
        piece
    }
}

#[cfg(test)]
mod tests {
    use super::{speed_of, take_of};

    #[test]
    fn a_take_is_an_id_without_tags_and_with_any_other_at_sign() {
        for id in ["a/walk", "a/walk@mirror", "a/walk@0-9@mirror@x1.1@xx2@60-120"] {
            assert_eq!(take_of(id), "a/walk");
        }
        assert_eq!(speed_of("a@x3/walk@0-9@mirror@x1.5@xx2@60-120"), 3.0);
        assert_eq!(take_of("hero@mirror#Run@x0.9"), "hero#Run");
        for id in ["Ybot@walk", "Ybot@mirror_dance", "day@1-2/walk"] {
            assert_eq!(take_of(id), id);
        }
    }
}
