//! Sorting clips by their labels.

use std::collections::{BTreeMap, BTreeSet};

use super::Reference;
use crate::base::{Code, Note};

/// Beyond this a label is more like a caption or a name, and is used only on request.
const MOST_GROUPS: usize = 100;
/// More labels have so many pairs that nobody would read them.
const MOST_LABELS_PAIRED: usize = 4;

/// The clips, cut up by some labels.
pub(crate) struct Grouping {
    pub(super) labels: Vec<String>,
    /// By a value for each label; `None` for clips that lack it.
    pub(super) clips: BTreeMap<Vec<Option<String>>, Vec<usize>>,
}

impl Grouping {
    fn new(labels: Vec<String>, references: &[Reference]) -> Self {
        let mut clips = BTreeMap::<_, Vec<usize>>::new();
        for (index, clip) in references.iter().enumerate() {
            let values = Vec::from_iter(labels.iter().map(|key| clip.labels.get(key).cloned()));
            clips.entry(values).or_default().push(index);
        }
        Self { labels, clips }
    }
}

/// Those `asked` for, or else one for each label that tells clips apart and for each pair of them.
pub(crate) fn groupings(
    asked: &[Vec<String>],
    references: &[Reference],
    notes: &mut Vec<Note>,
) -> Vec<Grouping> {
    let by = |labels: Vec<String>| Grouping::new(labels, references);
    if !asked.is_empty() {
        return asked.iter().cloned().map(by).collect();
    }
    let labels: BTreeSet<_> = references.iter().flat_map(|clip| clip.labels.keys()).collect();
    let mut too_fine = Vec::new();
    let mut is_useful = |grouping: &Grouping| {
        if grouping.clips.len() > MOST_GROUPS {
            too_fine.push(grouping.labels.join(","));
        }
        (2..=MOST_GROUPS).contains(&grouping.clips.len())
    };
    let singles = labels.into_iter().map(|label| by(vec![label.clone()]));
    let mut all = Vec::from_iter(singles.filter(&mut is_useful));
    if all.len() <= MOST_LABELS_PAIRED {
        let labels = Vec::from_iter(all.iter().map(|single| single.labels[0].clone()));
        for (index, first) in labels.iter().enumerate() {
            let pair = |second: &String| by(vec![first.clone(), second.clone()]);
            all.extend(labels[index + 1..].iter().map(pair).filter(&mut is_useful));
        }
    }
    if !too_fine.is_empty() {
        let message = format!(
            "clips are not grouped by {}, for over {MOST_GROUPS} groups; ask with --by",
            too_fine.join(" or ")
        );
        notes.push(Note::new(Code::CompareManyGroups, message));
    }
    all
}
