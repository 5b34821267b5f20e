//! The search for near duplicates, among more clips than any corpus at hand has.

use std::convert::Infallible;

use twox_hash::XxHash3_64;

use crate::motion::Clip;
use crate::twins::{Sample, Signature, find};

/// Of a signature: four seconds.
const SAMPLES: usize = 60;
/// Stretches of real motion that are mixed into one signature.
const PARTS: usize = 3;
/// One signature in this many is a copy of the one before.
const COPY_EVERY: usize = 100;

/// Signatures that are as smooth as real ones, and differ but for some planted copies.
pub struct Library(Vec<Signature>);

impl Library {
    /// `count` signatures, each the mean of a few stretches of `clips`.
    pub fn mixed(clips: &[Clip], count: usize) -> Self {
        let real: Vec<Sample> =
            clips.iter().flat_map(|clip| Signature::of(clip, 1.0).samples).collect();
        let stretches = Vec::from_iter(real.windows(SAMPLES));
        let signature = |index: usize| {
            let seed = index - usize::from(index % COPY_EVERY == 1);
            let parts: [_; PARTS] = std::array::from_fn(|part| {
                let draw = XxHash3_64::oneshot_with_seed(seed as u64, &[part as u8]);
                stretches[draw as usize % stretches.len()]
            });
            let mean = |at: usize| {
                std::array::from_fn(|i| parts.iter().map(|part| part[at][i] / PARTS as i16).sum())
            };
            Signature { samples: (0..SAMPLES).map(mean).collect() }
        };
        Self((0..count).map(signature).collect())
    }

    /// How many copies were planted.
    pub fn planted(&self) -> usize {
        (1..self.0.len()).step_by(COPY_EVERY).count()
    }

    /// The numbers of planted copies that are found, and of other pairs.
    pub fn search(&self) -> (usize, usize) {
        let Ok(pairs) = find(&self.0, || Ok::<(), Infallible>(()));
        let copies = pairs.iter().filter(|pair| pair.is_copy && pair.shorter % COPY_EVERY == 1);
        let found = copies.count();
        (found, pairs.len() - found)
    }
}
