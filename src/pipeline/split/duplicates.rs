//! Takes that occur more than once: which to drop, and the notes of those that stay.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::links::Links;
use super::{Located, SplitRule};
use crate::base::{Code, Note};
use crate::dataset::Split;
use crate::math::DisjointSets;

/// Samples of a signature by which two copies of a whole take may differ in length.
const SAME_LENGTH: usize = 2;

/// For each take to drop, the one that is kept in its place. Of the whole copies, that is one that
/// the user holds out, or else the first by id.
pub(super) fn copies(takes: &[Located], links: &Links, rule: &SplitRule) -> Vec<Option<usize>> {
    let mut sets = DisjointSets::new(takes.len());
    let pairs = links.by_motion.iter().filter(|twins| twins.is_copy);
    pairs.for_each(|twins| sets.join(twins.longer, twins.shorter));
    let mut copies = vec![None; takes.len()];
    for members in sets.members() {
        let length = |&take: &usize| takes[take].take.samples;
        let longest = members.iter().map(length).max().unwrap_or_default();
        let whole = members.iter().copied().filter(|take| length(take) + SAME_LENGTH >= longest);
        let kept =
            whole.min_by_key(|&take| Reverse(takes[take].explicit_split(rule).unwrap_or_default()));
        members.iter().filter(|&&take| Some(take) != kept).for_each(|&take| copies[take] = kept);
    }
    copies
}

/// A note for each kept take that shares motion with another.
pub(super) fn notes(
    takes: &[Located],
    links: &Links,
    copies: &[Option<usize>],
    splits: &[Split],
) -> BTreeMap<usize, Note> {
    let mut notes = BTreeMap::new();
    for twins in &links.by_motion {
        let [longer, shorter] = [twins.longer, twins.shorter].map(|own| copies[own].unwrap_or(own));
        for (own, other) in [(longer, shorter), (shorter, longer)] {
            let is_same =
                takes[own].take.samples.abs_diff(takes[other].take.samples) <= SAME_LENGTH;
            let what = if twins.is_copy && is_same { "the same motion as" } else { "overlaps" };
            let message = format!("{what} {}", takes[other].take.clip_id);
            if splits[own] != splits[other] {
                let message = format!("{message}, which is in {}", splits[other].name());
                notes.insert(own, Note::new(Code::DuplicateAcrossSplits, message));
            } else if own != other {
                notes.entry(own).or_insert_with(|| Note::new(Code::DuplicateMotion, message));
            }
        }
    }
    notes
}
