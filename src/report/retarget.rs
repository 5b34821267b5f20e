//! The page of `posemill retarget`.

use serde_json::{Value, json};

use super::actions::Actions;
use super::page::render;
use super::playback::{Mark, Show, Track};
use super::plot::Plot;
use super::rejected::RejectedList;
use crate::base::{Note, Result};
use crate::dataset::{CountsByCode, Rejected, Totals};
use crate::ik::Miss;
use crate::motion::{Calibration, Clip};
use crate::retarget::Report;
use crate::stages::retarget::NamedMap;

/// These keep the page's size, and the time to make it, the same for any number of clips.
const MOST_ROWS: usize = 2000;
const MOST_MAPS: usize = 12;
const MOST_PAIRS: usize = 6;
const MOST_MARKS: usize = 20;
const PAIR_BYTES: usize = 800_000;
const PAIR_SECONDS: f32 = 12.0;

/// A title, a unit, and the value in that unit.
type Measure = (&'static str, &'static str, fn(&Report) -> Option<f32>);

/// Only a robot has the last.
const MEASURES: [Measure; 5] = [
    ("Limb direction", "deg", |report| report.limb_direction_deg),
    ("Slide", "cm/s", |report| Some(100.0 * report.slide_m_per_s?)),
    ("Penetration", "cm", |report| Some(100.0 * report.penetration_m?)),
    ("Worst miss", "cm", |report| Some(100.0 * report.worst_miss()?.distance_m)),
    ("Self-collision", "% of frames", |report| Some(100.0 * report.self_collision?)),
];

pub(crate) struct RetargetPage<'a> {
    pub(crate) rig: &'a str,
    pub(crate) total: Totals,
    /// Each with its number of clips and the first of them.
    pub(crate) maps: Vec<(&'a NamedMap, u64, &'a str)>,
    pub(crate) clips: Vec<RetargetedClip<'a>>,
    pub(crate) notes: &'a CountsByCode,
    pub(crate) refused: &'a CountsByCode,
    pub(crate) rejected: &'a [Rejected],
    pub(crate) warnings: &'a [Note],
    /// A table of all that was asked for.
    pub(crate) settings: Value,
}

pub(crate) struct RetargetedClip<'a> {
    pub(crate) id: &'a str,
    pub(crate) source: &'a str,
    /// The file that holds the result.
    pub(crate) file: String,
    pub(crate) seconds: f64,
    /// An index into the maps.
    pub(crate) map: usize,
    pub(crate) report: &'a Report,
}

impl RetargetPage<'_> {
    /// `replay` gives the source and the result of a clip, and is asked for only a few.
    pub(crate) fn render(
        mut self,
        replay: impl Fn(&RetargetedClip) -> Result<[Clip; 2]>,
    ) -> String {
        self.clips.sort_by(|a, b| b.report.badness().total_cmp(&a.report.badness()));
        let (mut shows, mut rows) = (Vec::new(), Vec::new());
        let mut unplayable = Vec::new();
        let is_robot = self.clips.iter().any(|clip| clip.report.self_collision.is_some());
        let columns = &MEASURES[..MEASURES.len() - usize::from(!is_robot)];
        let actions = Actions::default()
            .with_notes(self.warnings)
            .with_refusals(self.refused)
            .with_clip_notes(self.notes);
        for (rank, clip) in self.clips.iter().take(MOST_ROWS).enumerate() {
            let mut index = None;
            match (rank < MOST_PAIRS).then(|| replay(clip)) {
                Some(Ok(pair)) => {
                    index = Some(shows.len());
                    shows.push(show(clip, &pair.map(calibrated)));
                }
                Some(Err(error)) => unplayable.push(format!("{} cannot play: {error}", clip.id)),
                None => {}
            }
            let measures =
                Vec::from_iter(columns.iter().map(|(.., value)| value(clip.report).map(tenths)));
            let miss = clip.report.worst_miss().map(place);
            rows.push((clip.id, &clip.file, index, clip.seconds, clip.map + 1, measures, miss));
        }
        let plot = |(title, unit, value): &Measure| {
            let values = self.clips.iter().filter_map(|clip| value(clip.report)).map(f64::from);
            let values = Vec::from_iter(values);
            (!values.is_empty()).then(|| Plot::histogram(title, unit, "clip", &values))
        };
        let mut rejected = RejectedList::default();
        self.rejected.iter().for_each(|one| rejected.push(one));
        let context = json!({
            "rig": self.rig,
            "total": self.total,
            "measures": Vec::from_iter(columns.iter().map(|(title, unit, _)| format!("{title}, {unit}"))),
            "plots": Vec::from_iter(MEASURES[..3].iter().filter_map(plot)),
            "missed": self.clips.iter().filter(|clip| !clip.report.unreachable.is_empty()).count(),
            "map_count": self.maps.len(),
            "maps": &self.maps[..self.maps.len().min(MOST_MAPS)],
            "rows": rows,
            "shows": shows,
            "actions": actions.for_page(),
            "refused": self.refused,
            "rejected": rejected.finish(),
            "unplayable": unplayable,
            "settings": self.settings.as_object().map(Vec::from_iter),
        });
        render("retarget.html", &context)
    }
}

/// The viewer draws a head by the clip's calibration, which a built-in rig does not store.
fn calibrated(mut clip: Clip) -> Clip {
    clip.calibration = Some(Calibration::of(&clip).into());
    clip
}

/// A long clip is cut to the stretch around its worst miss, or else to its start.
fn show(clip: &RetargetedClip, [source, result]: &[Clip; 2]) -> Show {
    let length = result.frames_in(PAIR_SECONDS).clamp(1, result.frames());
    let middle = clip.report.worst_miss().map_or(0, |miss| miss.start_frame);
    let first = middle.saturating_sub(length / 2).min(result.frames() - length);
    let frames = first..first + length;
    // The result may lack a leading T-pose, and each track counts its own clip's frames.
    let dropped = source.frames().saturating_sub(result.frames());
    let room = PAIR_BYTES / (Track::bytes_per_frame(source) + Track::bytes_per_frame(result));
    let tracks = vec![
        Track::of(source, first + dropped..frames.end + dropped, room).named("source"),
        Track::of(result, frames.clone(), room).named("result"),
    ];

    let mut misses = Vec::from_iter(&clip.report.unreachable);
    misses.retain(|miss| frames.contains(&miss.start_frame));
    misses.sort_by(|a, b| b.distance_m.total_cmp(&a.distance_m));
    let seconds = |frame: usize| (frame.min(frames.end) - first) as f64 / source.fps();
    let mark = |miss: &Miss| Mark {
        label: format!("{} missed", miss.joint),
        start_s: seconds(miss.start_frame),
        end_s: seconds(miss.end_frame.max(first)),
    };
    let figures = MEASURES.iter().filter_map(|(title, unit, value)| {
        Some(format!("{title} {} {unit}.", tenths(value(clip.report)?)))
    });
    let part = (length < result.frames())
        .then(|| format!("Frames {first} to {} of {}.", frames.end - 1, result.frames()));
    let counter = (dropped > 0).then(|| "The counter is the source's.".to_owned());
    Show {
        caption: Vec::from_iter(figures.chain(part).chain(counter)).join(" "),
        marks: misses.into_iter().take(MOST_MARKS).map(mark).collect(),
        ..Show::new(clip.id, tracks)
    }
}

fn tenths(value: f32) -> String {
    format!("{value:.1}")
}

fn place(miss: &Miss) -> String {
    format!("{}, {}", miss.joint, miss.frames())
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::base::Error;

    #[test]
    fn a_large_batch_lists_and_replays_only_its_worst_clips() {
        let report = |at| Report { limb_direction_deg: Some(at as f32 / 1e3), ..Report::default() };
        let all = Vec::from_iter((0..100_000).map(|at| (format!("take{at}"), report(at))));
        let clips = all.iter().map(|(id, report)| RetargetedClip {
            id,
            source: id,
            file: format!("{id}.bvh"),
            seconds: 1.0,
            map: 0,
            report,
        });
        let (none, asked) = (CountsByCode::new(), RefCell::new(Vec::new()));
        let page = RetargetPage {
            rig: "rig",
            total: Totals { clips: 100_000, frames: 3_000_000, seconds: 1e5 },
            maps: Vec::new(),
            clips: clips.collect(),
            notes: &none,
            refused: &none,
            rejected: &[],
            warnings: &[],
            settings: json!({}),
        };
        let html = page.render(|clip| {
            asked.borrow_mut().push(clip.id.to_owned());
            Err(Error::new(crate::base::Code::IoRead, "gone"))
        });
        assert_eq!(
            asked.take(),
            Vec::from_iter((99_994..100_000).rev().map(|n| format!("take{n}")))
        );
        assert!(html.contains("take99999 cannot play") && html.contains("100,000 clips"));
        assert!(html.contains("take98000") && !html.contains("take97999"));
        assert!(html.len() < 1_000_000, "{}", html.len());
    }
}
