//! A table of the report's contents.

use serde::Serialize;

use crate::dataset::Totals;

const MOST_ROWS: usize = 12;

/// Totals by split, by skeleton or by the values of one label.
#[derive(Serialize)]
pub(super) struct Breakdown<'a> {
    title: &'a str,
    rows: Vec<(&'a str, Totals)>,
    /// The clips that are in no row.
    rest: Totals,
}

impl<'a> Breakdown<'a> {
    pub(super) fn in_order(title: &'a str, rows: Vec<(&'a str, Totals)>, total: Totals) -> Self {
        let listed = rows.iter().fold(Totals::default(), |sum, row| sum.plus(row.1));
        let rest = Totals {
            clips: total.clips - listed.clips,
            frames: total.frames.saturating_sub(listed.frames),
            seconds: (total.seconds - listed.seconds).max(0.0),
        };
        Self { title, rows, rest }
    }

    pub(super) fn largest(title: &'a str, mut rows: Vec<(&'a str, Totals)>, total: Totals) -> Self {
        rows.sort_by(|a, b| b.1.seconds.total_cmp(&a.1.seconds));
        rows.truncate(MOST_ROWS);
        Self::in_order(title, rows, total)
    }
}
