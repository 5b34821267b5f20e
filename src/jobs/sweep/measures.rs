//! Scoring a cell by the measures of its dataset.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::dataset::Dataset;
use crate::eval::summary::Tally;

/// After a measure's name: its greatest value in any clip, in place of the mean.
pub(super) const WORST_CLIP: &str = ".max";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Scored {
    pub(super) clips: u64,
    pub(super) scores: BTreeMap<String, f64>,
    /// For each score, how many source clips contribute to it.
    pub(super) sources: BTreeMap<String, usize>,
}

pub(super) fn measured(dataset: &Path) -> Result<Scored> {
    let mut all = BTreeMap::<String, (Tally, Option<f64>, BTreeSet<String>)>::new();
    let mut found = Scored::default();
    Dataset::open(dataset)?.for_each_clip(|clip| {
        found.clips += 1;
        // The number of a frame says where a fault is, and has no mean.
        let is_amount =
            |(name, value): &(String, f32)| !name.ends_with("_frame") && value.is_finite();
        for (name, value) in clip.measures.into_iter().filter(is_amount) {
            let ((tally, most, sources), value) = (all.entry(name).or_default(), f64::from(value));
            *tally = *tally + Tally::one(value);
            *most = Some(most.map_or(value, |most| most.max(value)));
            sources.insert(clip.source_clip_id.clone());
        }
    })?;
    for (name, (tally, most, sources)) in all {
        for (name, value) in [(format!("{name}{WORST_CLIP}"), most), (name, tally.mean())] {
            found.sources.insert(name.clone(), sources.len());
            found.scores.extend(value.map(|value| (name, value)));
        }
    }
    Ok(found)
}
