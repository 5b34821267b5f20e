//! Choosing the clips that play in the report, and reading a little of each back from its shard.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

use twox_hash::XxHash3_64;

use super::figures::Figures;
use super::finished::Run;
use super::place::Place;
use super::worst::{Offender, Worst};
use crate::base::{Note, Result};
use crate::dataset::{ClipRow, Shard};
use crate::report::actions::severity_of;
use crate::report::page::{digits, shortened};
use crate::report::playback::{Mark, Show, Track};

/// Routine notes that play. Those that need action all do, as far as the page has room.
const ROUTINE_NOTES: usize = 8;
/// Typical clips are taken from a sample of this size, at these percentiles of speed.
const SAMPLE: usize = 64;
const TYPICAL: [(&str, usize); 3] = [("Typical", 50), ("Slow", 10), ("Fast", 90)];

const EXCERPT_S: f64 = 5.0;
/// Bounds the reading for a rig with very many joints, or at a very high rate.
const EXCERPT_JOINT_FRAMES: usize = 60_000;
/// 30 a second; the viewer blends between them.
const EXCERPT_FRAMES: usize = 150;
const EXCERPT_BYTES: usize = 60_000;
/// The same for a fault. Its excerpt is cut short and never thinned, which could skip a pop.
const FAULT_S: f64 = 3.0;
const FAULT_BYTES: usize = 40_000;
pub(super) const ALL_BYTES: usize = 1_300_000;

#[derive(Default)]
pub(super) struct Candidates {
    /// By code, the first clip that has such a note, and still holds the time that it names.
    noted: BTreeMap<String, Noted>,
    /// A repeatable random sample: the clips whose ids hash lowest, each with its speed.
    sample: BTreeMap<u64, (ClipRow, f32)>,
    pub(super) worst: Worst,
}

struct Noted {
    clip: ClipRow,
    note: Note,
    /// Every piece of a take has the take's notes, so a later clip may hold the time.
    is_cut_away: bool,
}

/// A clip to play, and why.
struct Pick<'a> {
    clip: &'a ClipRow,
    /// A note's code, or a word such as `Typical`.
    reason: String,
    caption: String,
    /// The frame to have in the middle of the excerpt, as far as the clip's ends allow.
    around: u64,
    /// The frames at fault, with their label on the timeline.
    fault: Option<(&'a str, RangeInclusive<u64>)>,
}

impl Candidates {
    pub(super) fn consider(&mut self, clip: &ClipRow, figures: Figures) {
        self.worst.consider(clip);
        for note in &clip.notes {
            let earlier = self.noted.get(note.code());
            if earlier.is_none_or(|earlier| earlier.is_cut_away) {
                let is_cut_away = Place::by_time(note, clip) == Some(Place::Lost);
                if earlier.is_none() || !is_cut_away {
                    let noted = Noted { clip: clip.clone(), note: note.clone(), is_cut_away };
                    self.noted.insert(note.code().to_owned(), noted);
                }
            }
        }
        let hash = XxHash3_64::oneshot(clip.clip_id.as_bytes());
        if self.sample.len() < SAMPLE || self.sample.keys().next_back() > Some(&hash) {
            self.sample.insert(hash, (clip.clone(), figures.speed_m_per_s.unwrap_or(0.0)));
            if self.sample.len() > SAMPLE {
                self.sample.pop_last();
            }
        }
    }

    /// The shows, and the index of the one that each reason led to.
    pub(super) fn play(&self, run: &Run) -> Result<(Vec<Show>, BTreeMap<String, usize>)> {
        let (mut shows, mut playing) = (Vec::new(), BTreeMap::new());
        let (mut shards, mut bytes) = (BTreeMap::new(), 0);
        let [worst, next_worst] =
            self.worst.by_rank().map(|ranked| ranked.into_iter().map(Pick::at_fault).collect());
        let (pressing, routine) = self.noted(run);
        for pick in [self.typical(), pressing, worst, routine, next_worst].into_iter().flatten() {
            let shard = match shards.entry(&pick.clip.shard) {
                Entry::Occupied(shard) => shard.into_mut(),
                Entry::Vacant(slot) => slot.insert(Shard::open((run.locate)(&pick.clip.shard))?),
            };
            let show = pick.show(shard, run)?;
            bytes += show.bytes();
            if bytes > ALL_BYTES {
                break;
            }
            playing.insert(pick.reason, shows.len());
            shows.push(show);
        }
        Ok((shows, playing))
    }

    fn typical(&self) -> Vec<Pick<'_>> {
        let mut sample: Vec<_> = self.sample.values().collect();
        // The shorter half may be single poses, which show nothing of the rest.
        sample.sort_by(|a, b| b.0.seconds().total_cmp(&a.0.seconds()));
        sample.truncate(sample.len().div_ceil(2));
        sample.sort_by(|a, b| a.1.total_cmp(&b.1));
        let pick = |&(reason, percent): &(&'static str, usize)| {
            let (clip, speed) = sample.get(sample.len() * percent / 100)?;
            let caption = format!("The whole clip averages {speed:.2} m/s.");
            Some(Pick {
                clip,
                reason: reason.into(),
                caption,
                around: clip.frames / 2,
                fault: None,
            })
        };
        let mut picks = Vec::from_iter(TYPICAL.iter().filter_map(pick));
        let mut seen = BTreeSet::new();
        picks.retain(|pick| seen.insert(pick.clip.clip_id.clone()));
        picks
    }

    /// The notes that need action, doubts first, and the routine ones; within each the rarest first.
    /// A routine note that every clip has is skipped.
    fn noted(&self, run: &Run) -> (Vec<Pick<'_>>, Vec<Pick<'_>>) {
        let (notes, clips) = (&run.contents.notes, run.contents.total().clips);
        let mut picks = Vec::from_iter(self.noted.values().map(|noted| Pick::noted(noted, run)));
        picks.sort_by_key(|pick| (Reverse(severity_of(&pick.reason)), notes[&pick.reason].count));
        let (pressing, mut routine): (_, Vec<_>) =
            picks.into_iter().partition(|pick| severity_of(&pick.reason).needs_action());
        routine.retain(|pick| notes[&pick.reason].count < clips);
        routine.truncate(ROUTINE_NOTES);
        (pressing, routine)
    }
}

impl<'a> Pick<'a> {
    fn at_fault((rank, offender): (usize, &'a Offender)) -> Self {
        let Offender { clip, measure, value, frame } = offender;
        let caption =
            format!("{measure} is {}, worst at frame {frame}.", digits((*value).into(), 3));
        let fault = Some(("worst", *frame..=*frame));
        Self { clip, reason: offender.title(rank), caption, around: *frame, fault }
    }

    fn noted(Noted { clip, note, .. }: &'a Noted, run: &Run) -> Self {
        let mut caption = shortened(note.message());
        let (around, fault) = match Place::of(note, clip, &run.recipe) {
            Place::Frames(frames) => (*frames.start(), Some((note.code(), frames))),
            Place::Whole => (0, None),
            Place::Lost => {
                caption += ". Later stages moved or cut those frames, so this is the clip's start.";
                (0, None)
            }
        };
        Self { clip, reason: note.code().to_owned(), caption, around, fault }
    }

    fn show(&self, shard: &Shard, run: &Run) -> Result<Show> {
        let (row, entry) = (self.clip, &run.skeletons[&self.clip.skeleton]);
        let most = (EXCERPT_JOINT_FRAMES / entry.names.len()) as u64;
        let seconds = if self.fault.is_some() { FAULT_S } else { EXCERPT_S };
        let length = ((seconds * row.fps) as u64).min(most);
        let read = centred(self.around, length, row.frames);
        let clip = shard.excerpt(row, entry, read.clone())?;
        let fitting = |bytes: usize| bytes / Track::bytes_per_frame(&clip);
        let mut track = if self.fault.is_some() {
            let part = centred(
                self.around - read.start,
                fitting(FAULT_BYTES) as u64,
                clip.frames() as u64,
            );
            Track::of(&clip, part.start as usize..part.end as usize, clip.frames())
        } else {
            Track::of(&clip, 0..clip.frames(), fitting(EXCERPT_BYTES).min(EXCERPT_FRAMES))
        };
        if let Some(scenery) = run.scenery.filter(|scenery| scenery.fits(&clip)) {
            track = track.amid(scenery, 0, &clip);
        }
        track.first += read.start as usize;
        let seconds = |frame: &u64| (*frame as f64 - track.first as f64) / row.fps;
        let marks = Vec::from_iter(self.fault.iter().map(|(label, frames)| Mark {
            label: (*label).to_owned(),
            start_s: seconds(frames.start()),
            end_s: seconds(frames.end()),
        }));
        let track = track.named(shortened(&row.clip_id));
        let title = format!("{}: {}", self.reason, track.name);
        Ok(Show { caption: self.caption.clone(), marks, ..Show::new(title, vec![track]) })
    }
}

/// About `length` of `frames`, with `around` in the middle as far as the ends allow.
fn centred(around: u64, length: u64, frames: u64) -> Range<u64> {
    let length = length.clamp(1, frames);
    let first = around.saturating_sub(length / 2).min(frames - length);
    first..first + length
}
