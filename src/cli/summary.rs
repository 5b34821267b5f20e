//! A dataset's contents as text, for `run` and `inspect`.

use super::output::table;
use crate::base::counted;
use crate::dataset::{CountsByCode, DatasetSummary};

/// Past this many skeletons, only the splits are listed.
const MOST_SKELETONS: usize = 8;

pub(super) fn summary(contents: &DatasetSummary) -> Vec<String> {
    let mut lines = if contents.skeletons.len() <= MOST_SKELETONS {
        let rows = contents.skeletons.iter().flat_map(|(id, splits)| {
            splits.iter().map(move |(split, amount)| {
                [id.clone(), split.name().to_owned(), amount.to_string()]
            })
        });
        table(rows)
    } else {
        let skeletons = format!("  on {} skeletons", contents.skeletons.len());
        [
            vec![skeletons],
            table(
                contents
                    .splits()
                    .iter()
                    .map(|(split, amount)| [split.name().to_owned(), amount.to_string()]),
            ),
        ]
        .concat()
    };
    lines.extend(causes("Notes, in clips.parquet", "clip", &contents.notes));
    lines.extend(causes("Filtered out, in rejected.jsonl", "clip", &contents.filtered));
    lines.extend(causes("Refused, in rejected.jsonl", "input", &contents.refused));
    lines
}

/// The commonest first, each with its first case.
pub(crate) fn causes(title: &str, noun: &str, causes: &CountsByCode) -> Vec<String> {
    if causes.is_empty() {
        return Vec::new();
    }
    let mut causes: Vec<_> = causes.iter().collect();
    causes.sort_by_key(|(_, cause)| std::cmp::Reverse(cause.count));
    let rows = causes
        .into_iter()
        .map(|(code, cause)| [counted(cause.count, noun), code.clone(), cause.example.clone()]);
    [vec![format!("\n{title}:")], table(rows)].concat()
}
