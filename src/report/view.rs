//! The page of `posemill view`: clips, fitted to a size.

use std::ops::Range;
use std::ptr;

use serde::Serialize;

use super::page::render;
use super::playback::{Show, Track};
use crate::base::{Code, Note, counted};
use crate::motion::Clip;
use crate::scene::{Scenery, Sketch};

/// The lowest stored rate, in fps, at which interpolation still resembles the motion.
const LEAST_FPS: f64 = 15.0;

/// The advice for whatever a page has no room for.
pub(crate) const SERVE: &str = "play every clip in full with `posemill view DATASET --serve`";

/// Some frames of a clip, at least one.
pub(crate) struct Excerpt {
    pub(crate) clip: Clip,
    pub(crate) frames: Range<usize>,
    pub(crate) scenery: Scenery,
}

pub(crate) struct ViewPage<'a> {
    pub(crate) excerpts: &'a [Excerpt],
    /// All play at once, rather than one at a time from a list.
    pub(crate) in_step: bool,
    pub(crate) overlay: bool,
    /// The budget for motion data.
    pub(crate) bytes: usize,
}

#[derive(Serialize)]
struct Context<'a> {
    title: &'a str,
    shows: &'a [Show],
    sketches: Vec<&'a Sketch>,
    notes: &'a [Note],
    remarks: Vec<(&'a str, &'a Note)>,
}

impl ViewPage<'_> {
    /// Notes whatever is left out to meet the budget. The page shows all of `notes`.
    pub(crate) fn html(&self, notes: &mut Vec<Note>) -> String {
        let mut tracks = self.tracks(notes);
        let alone = |(track, excerpt): (Track, &Excerpt)| Show {
            caption: caption(&excerpt.clip, &track),
            ..Show::new(track.name.clone(), vec![track])
        };
        let shows: Vec<Show> = if self.in_step && tracks.len() > 1 {
            let title = format!("{} in step", counted(tracks.len() as u64, "clip"));
            number_namesakes(&mut tracks);
            let caption = format!("frames are those of {}", tracks[0].name);
            vec![Show { overlay: self.overlay, caption, ..Show::new(title, tracks) }]
        } else {
            tracks.into_iter().zip(self.excerpts).map(alone).collect()
        };
        let clips = self.excerpts.iter().map(|excerpt| &excerpt.clip);
        let remarks = clips.flat_map(|clip| clip.notes.iter().map(|note| (clip.id(), note)));
        let several = counted(shows.len() as u64, "clip");
        let title = if let [only] = &shows[..] { &only.title } else { &several };
        let (sketches, remarks) = (self.sketches(), remarks.collect());
        render("view.html", &Context { title, shows: &shows, sketches, notes, remarks })
    }

    /// Without repeats. A dataset's clips are adjacent and share one.
    fn sketches(&self) -> Vec<&Sketch> {
        let all = self.excerpts.iter().map(|excerpt| &*excerpt.scenery.sketch);
        let mut sketches: Vec<_> = all.filter(|sketch| !sketch.is_empty()).collect();
        sketches.dedup_by(|a, b| ptr::eq(*a, *b));
        sketches
    }

    fn tracks(&self, notes: &mut Vec<Note>) -> Vec<Track> {
        let need = |excerpt: &Excerpt| excerpt.frames.len() * Track::bytes_per_frame(&excerpt.clip);
        let share = fair_share(self.excerpts.iter().map(need).collect(), self.bytes);
        let (mut thinned, mut cut) = (0, 0);
        let sketches = self.sketches();
        let track = |Excerpt { clip, frames, scenery }: &Excerpt| {
            let most = (share / Track::bytes_per_frame(clip)).max(1);
            let widest_stride = ((clip.fps() / LEAST_FPS).round() as usize).max(1);
            let length = frames.len().min(most.saturating_mul(widest_stride));
            let track = Track::of(clip, frames.start..frames.start + length, most);
            thinned += u64::from(track.stride > 1);
            cut += u64::from(length < frames.len());
            let sketch = sketches.iter().position(|sketch| ptr::eq(*sketch, &*scenery.sketch));
            track.amid(scenery, sketch.unwrap_or_default(), clip)
        };
        let tracks = self.excerpts.iter().map(track).collect();
        let mut tell = |code, count: u64, what: &str| {
            let message = format!(
                "to keep the page small, {what} of {}; pick fewer clips or a shorter time, or {SERVE}",
                counted(count, "clip")
            );
            notes.extend((count > 0).then(|| Note::new(code, message)));
        };
        tell(Code::ViewThinned, thinned, "blended over some frames");
        tell(Code::ViewCut, cut, "left out the end");
        tracks
    }
}

/// A clip before and after a stage has one id, and the legend must tell them apart.
fn number_namesakes(tracks: &mut [Track]) {
    let names: Vec<String> = tracks.iter().map(|track| track.name.clone()).collect();
    for (index, track) in tracks.iter_mut().enumerate() {
        if names.iter().filter(|&name| *name == track.name).count() > 1 {
            track.name += &format!(" ({})", index + 1);
        }
    }
}

/// Max-min fair share: the cap on each clip, once those that need less have what they need.
fn fair_share(mut needs: Vec<usize>, mut budget: usize) -> usize {
    needs.sort_unstable();
    for (served, &need) in needs.iter().enumerate() {
        let share = budget / (needs.len() - served);
        if need > share {
            return share;
        }
        budget -= need;
    }
    usize::MAX
}

fn caption(clip: &Clip, track: &Track) -> String {
    let frames = counted(clip.frames() as u64, "frame");
    let joints = counted(clip.skeleton().len() as u64, "joint");
    let mut caption = format!("{frames} at {} fps, {joints}", (clip.fps() * 100.0).round() / 100.0);
    if track.frames < clip.frames() {
        caption += &format!("; frames {} to {}", track.first, track.first + track.frames - 1);
    }
    if track.stride > 1 {
        caption += &format!("; 1 frame in {} is stored", track.stride);
    }
    caption
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_clips_share_what_short_ones_leave() {
        assert_eq!(fair_share(vec![500, 10, 90, 20], 130), 50);
        assert_eq!(fair_share(vec![100, 30], 130), usize::MAX);
    }

    #[test]
    fn a_tight_budget_first_thins_and_then_cuts() {
        let path = "data/samples/game/walk1_subject4.bvh";
        let clip = crate::load_all(path).unwrap().remove(0);
        let whole = clip.frames() * Track::bytes_per_frame(&clip);
        let excerpts = [Excerpt { frames: 0..clip.frames(), clip, scenery: Scenery::default() }];
        for (bytes, codes) in [
            (whole, &[][..]),
            (whole * 2 / 3, &["view.thinned"]),
            (whole / 10, &["view.thinned", "view.cut"]),
        ] {
            let page = ViewPage { excerpts: &excerpts, in_step: true, overlay: false, bytes };
            let mut notes = Vec::new();
            let show = Show::new("", page.tracks(&mut notes));
            assert_eq!(notes.iter().map(Note::code).collect::<Vec<_>>(), codes);
            // Names and contacts come on top of the frames.
            assert!(show.bytes() < bytes + 8000, "{} of {bytes}", show.bytes());
        }
    }
}
