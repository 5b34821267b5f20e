//! The page of a blind study. It is given no name, so it cannot show one.

use serde_json::{Value, json};

use super::page::render;
use super::playback::{Show, Track};
use crate::base::Checksum;
use crate::motion::Clip;

/// Two clips as the page plays them, the left one first.
pub(crate) struct BlindPair([Value; 2]);

impl BlindPair {
    /// The clips have been made alike. `None` if they would still be drawn with other points, as
    /// when a prop strays from the body in only one.
    pub(crate) fn new(clips: &[Clip; 2]) -> Option<Self> {
        let track = |clip: &Clip| {
            let mut track = json!(Track::of(clip, 0..clip.frames(), usize::MAX).named(""));
            for point in track["points"].as_array_mut().into_iter().flatten() {
                point["name"] = "".into();
            }
            track
        };
        let tracks = clips.each_ref().map(track);
        (tracks[0]["points"] == tracks[1]["points"]).then_some(Self(tracks))
    }

    pub(crate) fn swap(&mut self) {
        self.0.swap(0, 1);
    }
}

pub(crate) struct BlindPage<'a> {
    pub(crate) pairs: &'a [BlindPair],
    pub(crate) questions: &'a [String],
}

impl BlindPage<'_> {
    /// The study's id. It follows from all that viewers see, so their answers fit no other study.
    pub(crate) fn study(&self) -> String {
        let tracks = Vec::from_iter(self.pairs.iter().map(|pair| &pair.0));
        Checksum::of_value(&(tracks, self.questions)).short()
    }

    pub(crate) fn render(&self) -> String {
        let show = |(pair, number): (&BlindPair, usize)| {
            let title = format!("Pair {number} of {}", self.pairs.len());
            let mut show = json!(Show::new(title, Vec::new()));
            show["tracks"] = json!(pair.0);
            show["tracks"][0]["name"] = "Motion 1".into();
            show["tracks"][1]["name"] = "Motion 2".into();
            show
        };
        let shows = Vec::from_iter(self.pairs.iter().zip(1..).map(show));
        let study = json!({ "id": self.study(), "shows": shows });
        render("blind.html", &json!({ "study": study, "questions": self.questions }))
    }
}
