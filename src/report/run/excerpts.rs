//! Choosing the clips that play in the report, and reading a little of each back from its shard.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::figures::Figures;
use super::finished::Run;
use super::worst::{Offender, Worst};
use crate::base::Result;
use crate::dataset::{ClipRow, Shard};
use crate::report::actions::severity_of;
use crate::report::page::{digits, shortened};
use crate::report::playback::{Mark, Show, Track};

const NOTED_CLIPS: usize = 8;
/// Typical clips are taken from a sample of this size, at these percentiles of speed.
const SAMPLE: usize = 64;
const TYPICAL: [(&str, usize); 3] = [("Typical", 50), ("Slow", 10), ("Fast", 90)];

const EXCERPT_S: f64 = 5.0;
/// Bounds the reading for a rig with very many joints, or at a very high rate.
const EXCERPT_JOINT_FRAMES: usize = 60_000;
/// 30 a second; the viewer blends between them.
const EXCERPT_FRAMES: usize = 150;
const EXCERPT_BYTES: usize = 100_000;
/// The same for a fault. Its excerpt is cut short and never thinned, which could skip a pop.
const FAULT_S: f64 = 3.0;
const FAULT_BYTES: usize = 40_000;
pub(super) const ALL_BYTES: usize = 1_300_000;

#[derive(Default)]
pub(super) struct Candidates {
    /// The first clip with each code.
    noted: BTreeMap<String, ClipRow>,
    /// A repeatable random sample: the clips whose ids hash lowest, each with its speed.
    sample: BTreeMap<u64, (ClipRow, f32)>,
    pub(super) worst: Worst,
}

/// A clip to play, and why.
struct Pick<'a> {
    clip: &'a ClipRow,
    /// A note's code, or a word such as `Typical`.
    reason: String,
    caption: String,
    /// The frame to have in the middle of the excerpt, as far as the clip's ends allow.
    around: u64,
    /// Whether that frame is at fault.
    is_fault: bool,
}

impl Candidates {
    pub(super) fn consider(&mut self, clip: &ClipRow, figures: Figures) {
        self.worst.consider(clip);
        for note in &clip.notes {
            if !self.noted.contains_key(note.code()) {
                self.noted.insert(note.code().to_owned(), clip.clone());
            }
        }
        let hash = xxh3_64(clip.clip_id.as_bytes());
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
        let (mut shards, mut shown, mut bytes) = (BTreeMap::new(), Vec::new(), 0);
        let [worst, next_worst] =
            self.worst.by_rank().map(|ranked| ranked.into_iter().map(Pick::at_fault).collect());
        for pick in [self.typical(), worst, self.noted(run), next_worst].into_iter().flatten() {
            // Each fault has a caption and a mark of its own.
            let excerpt = (!pick.is_fault).then_some((&pick.clip.clip_id, pick.around));
            if let Some(index) =
                shown.iter().position(|other| excerpt.is_some() && *other == excerpt)
            {
                playing.insert(pick.reason, index);
                continue;
            }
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
            shown.push(excerpt);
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
                is_fault: false,
            })
        };
        TYPICAL.iter().filter_map(pick).collect()
    }

    /// Notes that call for action come first, the rarest first. A note that every clip has is skipped.
    fn noted(&self, run: &Run) -> Vec<Pick<'_>> {
        let (notes, clips) = (&run.contents.notes, run.contents.total().clips);
        let mut noted: Vec<_> =
            self.noted.iter().filter(|(code, _)| notes[*code].count < clips).collect();
        noted.sort_by_key(|(code, _)| (!severity_of(code).needs_action(), notes[*code].count));
        let picks = noted.into_iter().take(NOTED_CLIPS).map(|(code, clip)| {
            let note = clip.notes.iter().find(|note| note.code() == code);
            let caption = shortened(note.map_or("", |note| note.message()));
            Pick { clip, reason: code.clone(), caption, around: 0, is_fault: false }
        });
        picks.collect()
    }
}

impl<'a> Pick<'a> {
    fn at_fault((rank, offender): (usize, &'a Offender)) -> Self {
        let Offender { clip, measure, value, frame } = offender;
        let caption =
            format!("{measure} is {}, worst at frame {frame}.", digits((*value).into(), 3));
        Self { clip, reason: offender.title(rank), caption, around: *frame, is_fault: true }
    }

    fn show(&self, shard: &Shard, run: &Run) -> Result<Show> {
        let (row, entry) = (self.clip, &run.skeletons[&self.clip.skeleton]);
        let most = (EXCERPT_JOINT_FRAMES / entry.names.len()) as u64;
        let seconds = if self.is_fault { FAULT_S } else { EXCERPT_S };
        let length = ((seconds * row.fps) as u64).min(most);
        let read = centred(self.around, length, row.frames);
        let clip = shard.excerpt(row, entry, read.clone())?;
        let fitting = |bytes: usize| bytes / Track::bytes_per_frame(&clip);
        let mut track = if self.is_fault {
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
        let at_s = (self.around as f64 - track.first as f64) / row.fps;
        let mark = || Mark { label: "worst".to_owned(), start_s: at_s, end_s: at_s };
        let marks = Vec::from_iter(self.is_fault.then(mark));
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
