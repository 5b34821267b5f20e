//! Putting every take in one split.
//!
//! A task cannot see other tasks' clips, so it places each take by the recipe's rule alone. Once all
//! are read, twins and labels join the takes into groups, each group gets one split, and the tasks
//! that placed a take elsewhere are built again.

mod assign;
mod duplicates;
mod earlier;
mod file_names;
mod links;
mod rule;
mod warnings;

use std::collections::BTreeMap;

pub(super) use assign::{Assignment, assign};
pub(crate) use earlier::Move;
pub(super) use earlier::{Earlier, Matched};
pub(super) use links::find_twins;
pub(crate) use rule::SplitRule;
use serde::{Deserialize, Serialize};
pub(super) use warnings::unmet_shares;

use super::plan::Task;
use crate::base::spelling::folded;
use crate::base::{Checksum, Result};
use crate::dataset::{ClipReader, ClipRow, Split};
use crate::motion::{Clip, speed_of};
use crate::source::Input;
use crate::source::table::Entry;
use crate::twins::{Signature, take_key};

/// A clip as it was read, before any stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Take {
    pub(super) clip_id: String,
    /// The place of its input in its task.
    pub(super) input: usize,
    /// See [`take_key`].
    pub(super) key: u64,
    /// Equal for takes that need no comparing to be copies.
    content: Checksum,
    /// The length of its signature.
    samples: usize,
    /// Its values of the label that `[split]` goes by, as they are spelled.
    labels: Vec<String>,
    /// Its values of the labels that the input datasets were split by.
    inherited_labels: Vec<String>,
    /// The split that the table gives it.
    official: Option<Split>,
    /// Its split in the dataset that it was read from, if that holds anything out.
    stored_split: Option<Split>,
    /// Its group there.
    stored_group: Option<String>,
    /// What its task did with it.
    pub(super) placement: Placement,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Placement {
    In(Split),
    /// Left out, as a copy of the clip with this id.
    CopyOf(String),
}

/// By clip id: what a task is told, in place of what the rule alone would say.
pub(crate) type Placements = BTreeMap<String, Placement>;

impl Take {
    /// `first` is the file's first take, unless this is that one.
    pub(super) fn of(
        clip: &Clip,
        input: &Input,
        rows: &[&Entry],
        first: Option<&Self>,
        rule: &SplitRule,
    ) -> Result<(Self, Signature)> {
        let signature = Signature::of(clip, speed_of(&file_names::name_of(input)));
        let stored = input.stored();
        let stored_key = stored.and_then(|(_, row)| u64::from_str_radix(&row.take, 16).ok());
        let key = stored_key.unwrap_or_else(|| take_key(clip, &signature));
        let official = rows.iter().find_map(|row| row.split);
        let stored_split = stored.filter(|(reader, _)| reader.has_splits).map(|(_, row)| row.split);
        let labels = rule.labels_of(clip, rows, official.or(stored_split).is_some())?;
        let by_rule = || match labels.first() {
            Some(label) => rule.split_of_label(label),
            None => rule
                .listing_file(input)
                .unwrap_or_else(|| rule.split_of_key(first.map_or(key, |first| first.key))),
        };
        let take = Self {
            clip_id: clip.id.clone(),
            input: 0,
            key,
            content: content(clip, &signature),
            samples: signature.samples.len(),
            placement: Placement::In(official.or(stored_split).unwrap_or_else(by_rule)),
            stored_split,
            stored_group: stored.map(|(reader, row)| stored_group(reader, row)),
            labels,
            inherited_labels: rule.inherited_labels_of(clip, rows),
            official,
        };
        Ok((take, signature))
    }

    fn seconds(&self) -> f64 {
        self.samples as f64 / Signature::RATE_HZ
    }

    /// Whether both were read from the same motion.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        (&self.clip_id, self.key, self.content) == (&other.clip_id, other.key, other.content)
    }
}

/// A dataset that stores no groups had them by its `[split]`: a label, or else the source file.
fn stored_group(reader: &ClipReader, row: &ClipRow) -> String {
    let by = reader.dataset.manifest.recipe["split"]["by"].as_str();
    match by.and_then(|by| row.labels.get(by)) {
        _ if !row.group.is_empty() => row.group.clone(),
        Some(label) => folded(label),
        None => Checksum::of(row.source.as_bytes()).short(),
    }
}

/// A clip too still or too short to be compared is a copy only of the same poses on the same bones.
fn content(clip: &Clip, signature: &Signature) -> Checksum {
    if signature.is_distinctive() {
        return Checksum::of(bytemuck::cast_slice(&signature.samples));
    }
    let poses = clip.poses();
    // The root's offset moves nothing.
    let bones: Vec<_> = clip.skeleton().iter().skip(1).map(|joint| joint.offset).collect();
    Checksum::of_parts(&[
        bytemuck::cast_slice(&poses.rotations),
        bytemuck::cast_slice(&poses.translations),
        bytemuck::cast_slice(&bones),
    ])
}

/// A take with its input. A run's takes are in the order of their inputs.
#[derive(Clone, Copy)]
pub(super) struct Located<'a> {
    pub(super) take: &'a Take,
    pub(super) input: &'a Input,
}

impl<'a> Located<'a> {
    /// `takes` has those of each task.
    pub(super) fn all(tasks: &[Task<'a>], takes: &'a [Vec<Take>]) -> Vec<Self> {
        let of_task = |(task, takes): (&Task<'a>, &'a Vec<Take>)| {
            let inputs = task.inputs;
            takes.iter().map(move |take| Self { take, input: &inputs[take.input] })
        };
        tasks.iter().zip(takes).flat_map(of_task).collect()
    }

    /// The split that the table gives it, or else the one whose list names its label or its file.
    fn explicit_split(&self, rule: &SplitRule) -> Option<Split> {
        let of_label = || self.take.labels.iter().find_map(|label| rule.listing_label(label));
        self.take.official.or_else(of_label).or_else(|| rule.listing_file(self.input))
    }

    /// `#name` for one of a file's several clips, and otherwise empty.
    fn animation(&self) -> &'a str {
        self.take.clip_id.strip_prefix(&self.input.id).unwrap_or_default()
    }
}
