//! Finding clips that show the same take, whatever their rig, rate, side or format.
//!
//! Each clip gets a [`Signature`]: a few limb angles over real time. Windows of it, centred on its
//! sharpest extrema, are hashed into an index, so a clip is compared only with clips that share a
//! window. The comparison then decides.

mod compare;
mod index;
mod key;
mod landmarks;
mod signature;

#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) use key::take_key;
use serde::{Deserialize, Serialize};
pub(crate) use signature::{Sample, Signature};

use compare::{Likeness, compare};
use index::Index;
use landmarks::{Landmark, landmarks, probes};

/// Two clips, by their places in the list, that share motion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Twins {
    pub(crate) longer: usize,
    pub(crate) shorter: usize,
    /// Whether all of `shorter` is in `longer`. Otherwise they only overlap.
    pub(crate) is_copy: bool,
}

/// Enough pairs to connect all the clips of each take. A copy is paired with one clip only, which is
/// itself no copy. `proceed` is asked between clips.
pub(crate) fn find<E>(
    signatures: &[Signature],
    proceed: impl Fn() -> Result<(), E>,
) -> Result<Vec<Twins>, E> {
    let mut longest_first: Vec<usize> = (0..signatures.len()).collect();
    longest_first.sort_by_key(|&clip| Reverse(signatures[clip].samples.len()));
    let (mut index, mut pairs) = (Index::default(), Vec::new());
    for clip in longest_first {
        proceed()?;
        let own = &signatures[clip];
        let landmarks = Vec::from_iter(landmarks(own));
        let found = twins_of(own, &landmarks, &index, signatures);
        let is_copy = found.values().any(|&likeness| likeness == Likeness::Copy);
        pairs.extend(found.into_iter().map(|(longer, likeness)| Twins {
            longer,
            shorter: clip,
            is_copy: likeness == Likeness::Copy,
        }));
        // Whatever matches a copy matches its original. Leaving copies out keeps the index's cells
        // short when a take occurs thousands of times.
        if !is_copy {
            landmarks.iter().for_each(|landmark| index.insert(landmark, clip));
        }
    }
    Ok(pairs)
}

/// The indexed clips that share motion with `own`, up to the first that holds all of it.
fn twins_of(
    own: &Signature,
    landmarks: &[Landmark],
    index: &Index,
    signatures: &[Signature],
) -> BTreeMap<usize, Likeness> {
    let (mut found, mut lags) = (BTreeMap::new(), BTreeSet::new());
    for probe in probes(landmarks) {
        for (longer, time) in index.near(probe) {
            // A cycle overlaps itself at many lags, of which only one may hold the whole clip.
            let lag = (longer, (time - probe.time).round() as i64);
            if lags.contains(&lag) {
                continue;
            }
            let Some(likeness) = compare(own, probe, &signatures[longer], time) else { continue };
            lags.insert(lag);
            found.insert(longer, likeness);
            if likeness == Likeness::Copy {
                return found;
            }
        }
    }
    found
}
