//! Choosing the clips that play in the report, and reading a little of each back from its shard.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use xxhash_rust::xxh3::xxh3_64;

use super::{Figures, Run, advice, shortened};
use crate::dataset::{ClipRow, Shard};
use crate::motion::Result;
use crate::report::{Show, Track};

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
pub(super) const ALL_BYTES: usize = 1_300_000;

#[derive(Default)]
pub(super) struct Candidates {
    /// The first clip with each code.
    noted: BTreeMap<String, ClipRow>,
    /// Those whose ids have the least hashes, each with its speed.
    sample: BTreeMap<u64, (ClipRow, f32)>,
}

/// A clip to play, and why.
struct Pick<'a> {
    clip: &'a ClipRow,
    /// A note's code, or a word such as `Typical`.
    reason: &'a str,
    caption: String,
    /// The frame to have in the middle of the excerpt, as far as the clip's ends allow.
    around: u64,
}

impl Candidates {
    pub(super) fn consider(&mut self, clip: &ClipRow, figures: Figures) {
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
    pub(super) fn play(&self, run: &Run) -> Result<(Vec<Show>, BTreeMap<&str, usize>)> {
        let (mut shows, mut playing) = (Vec::new(), BTreeMap::new());
        let (mut shards, mut shown, mut bytes) = (BTreeMap::new(), Vec::new(), 0);
        for pick in self.typical().into_iter().chain(self.noted(run)) {
            let excerpt = (&pick.clip.clip_id, pick.around);
            if let Some(index) = shown.iter().position(|other| *other == excerpt) {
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
            Some(Pick { clip, reason, caption, around: clip.frames / 2 })
        };
        TYPICAL.iter().filter_map(pick).collect()
    }

    /// Notes that call for action come first, the rarest first. One that every clip has marks none.
    fn noted(&self, run: &Run) -> Vec<Pick<'_>> {
        let (notes, clips) = (&run.contents.notes, run.contents.total().clips);
        let mut noted: Vec<_> =
            self.noted.iter().filter(|(code, _)| notes[*code].count < clips).collect();
        noted.sort_by_key(|(code, _)| (advice::is_harmless(code), notes[*code].count));
        let picks = noted.into_iter().take(NOTED_CLIPS).map(|(code, clip)| {
            let note = clip.notes.iter().find(|note| note.code() == code);
            let caption = shortened(note.map_or("", |note| note.message()));
            Pick { clip, reason: code, caption, around: 0 }
        });
        picks.collect()
    }
}

impl Pick<'_> {
    fn show(&self, shard: &Shard, run: &Run) -> Result<Show> {
        let (row, entry) = (self.clip, &run.skeletons[&self.clip.skeleton]);
        let most = (EXCERPT_JOINT_FRAMES / entry.names.len()) as u64;
        let length = ((EXCERPT_S * row.fps) as u64).min(most).clamp(1, row.frames);
        let first = self.around.saturating_sub(length / 2).min(row.frames - length);
        let clip = shard.excerpt(row, entry, first..first + length)?;
        let kept = (EXCERPT_BYTES / Track::bytes_per_frame(&clip)).min(EXCERPT_FRAMES);
        let mut track = Track::of(&clip, 0..clip.frames(), kept).named(shortened(&row.clip_id));
        track.first = first as usize;
        let title = format!("{}: {}", self.reason, track.name);
        Ok(Show { caption: self.caption.clone(), ..Show::new(title, vec![track]) })
    }
}
