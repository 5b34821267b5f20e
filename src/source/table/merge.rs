//! A recipe's table over the captions and splits of a HumanML3D folder.

use super::humanml3d::CAPTION_LABELS;
use super::{Entry, Table};

impl Table {
    pub(super) fn lay_over(&mut self, under: Self) {
        let labels = under.labels.iter().filter(|label| !self.labels.contains(label));
        self.labels.extend(Vec::from_iter(labels.cloned()));
        self.has_splits |= under.has_splits;
        self.under = Some(Box::new(under));
    }
}

/// One input's rows. The recipe's `own` overrule the `folder`'s split, labels and ranges.
pub(super) fn merged(own: Vec<Entry>, mut folder: Vec<Entry>) -> Vec<Entry> {
    if own.is_empty() || folder.is_empty() {
        return [own, folder].concat();
    }
    let split = own.iter().chain(&folder).find_map(|row| row.split);
    let is_image = folder[0].is_image;
    let states = |name: &str| own.iter().flat_map(|row| &row.labels).any(|label| label.0 == name);
    // Tokens and ranges belong to their captions, and go with them.
    let has_captions = states(CAPTION_LABELS[0]);
    folder.iter_mut().for_each(|row| row.labels.retain(|it| !has_captions && !states(&it.0)));

    let is_whole = |row: &Entry| row.start.is_none() && row.end.is_none();
    let sets_ranges = has_captions || !own.iter().all(is_whole);
    let (mut rows, mut spread) = if sets_ranges { (own, folder) } else { (folder, own) };
    // What the other side says of the whole clip holds for each piece.
    spread.retain(is_whole);
    let mut ranges = Vec::new();
    for range in rows.iter().map(|row| (row.start, row.end)) {
        ranges.extend((!ranges.contains(&range)).then_some(range));
    }
    for (start, end) in ranges {
        rows.extend(spread.iter().map(|row| Entry { start, end, ..row.clone() }));
    }
    rows.into_iter().map(|row| Entry { split, is_image, ..row }).collect()
}
