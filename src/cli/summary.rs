//! A dataset's size as text, for `run` and `inspect`.

use crate::dataset::DatasetSummary;
use crate::report::table::columns;

/// Past this many skeletons, only the splits are listed.
const MOST_SKELETONS: usize = 8;

/// By skeleton and split.
pub(super) fn sizes(contents: &DatasetSummary) -> Vec<String> {
    if contents.skeletons.len() > MOST_SKELETONS {
        let splits = contents.splits().into_iter();
        let rows = splits.map(|(split, totals)| [split.name().to_owned(), totals.to_string()]);
        return [vec![format!("  on {} skeletons", contents.skeletons.len())], columns(rows)]
            .concat();
    }
    columns(contents.skeletons.iter().flat_map(|(id, splits)| {
        splits
            .iter()
            .map(|(split, totals)| [id.clone(), split.name().to_owned(), totals.to_string()])
    }))
}
