//! Applying a clip's rows: cutting the ranges that they give, and labelling each piece.

use std::collections::BTreeMap;

use super::{Entry, Time};
use crate::base::{Code, Error, Result};
use crate::motion::{Budget, Clip};

/// The values that `rows` give for a label.
pub(crate) fn values_of<'a>(rows: &[&'a Entry], label: &str) -> Vec<&'a str> {
    let labels = rows.iter().flat_map(|row| &row.labels);
    labels.filter(|(name, _)| name == label).map(|(_, value)| value.as_str()).collect()
}

/// A piece for each distinct range, in order of time, with its id. No range is the whole clip.
pub(crate) fn cut(
    mut clip: Clip,
    rows: &[&Entry],
    budget: &mut Budget,
) -> Vec<(String, Result<Clip>)> {
    budget.release(&clip);
    if rows.iter().any(|row| row.is_official) {
        clip = super::humanml3d::thinned(&clip);
    }
    let mut ranges = BTreeMap::<_, Vec<&Entry>>::new();
    for row in rows {
        let is_cut = row.start.is_some() || row.end.is_some();
        let frame = |time: Option<Time>, open| time.map_or(open, |time| time.frame(clip.fps()));
        let range = is_cut.then(|| (frame(row.start, 0), frame(row.end, clip.frames())));
        // Ranges that differ only past the clip's end are one piece.
        let range = range.map(|(start, end)| (start, end.min(clip.frames())));
        ranges.entry(range).or_default().push(row);
    }
    let whole = ranges.remove(&None).or_else(|| rows.is_empty().then(Vec::new));
    if !ranges.is_empty() {
        // Ranges may overlap, so the pieces can be far larger than the clip.
        let lengths = ranges.keys().flatten().map(|(start, end)| end.saturating_sub(*start));
        let lengths = lengths.chain(whole.as_ref().map(|_| clip.frames()));
        let sizes = lengths.map(|frames| (clip.skeleton().len(), frames as u64));
        if let Err(error) = budget.remaining().check_clips(sizes) {
            return vec![(clip.id, Err(budget.explain(error)))];
        }
    }
    let mut pieces: Vec<_> = (ranges.iter())
        .filter_map(|(range, rows)| range.map(|(start, end)| piece(&clip, start, end, rows)))
        .collect();
    if let Some(rows) = whole {
        label(&mut clip, &rows);
        pieces.insert(0, (clip.id.clone(), Ok(clip)));
    }
    budget.keep(pieces.iter().filter_map(|(_, piece)| piece.as_ref().ok()));
    pieces
}

fn piece(clip: &Clip, start: usize, end: usize, rows: &[&Entry]) -> (String, Result<Clip>) {
    let id = format!("{}@{start}-{end}", clip.id);
    let (frames, fps) = (clip.frames(), clip.fps());
    let length = format!("the clip has {frames} frames ({:.2} s)", frames as f64 / fps);
    if start >= end {
        let message = format!(
            "the table's range from frame {start} holds no frame, as {length}; check the row and `times`"
        );
        return (id, Err(Error::new(Code::TableEmptyRange, message)));
    }
    let mut piece = clip.piece(start..end);
    // One frame over is only rounding.
    if let Some(asked) = rows.iter().filter_map(|row| Some(row.end?.frame(fps))).max()
        && asked > frames + 1
    {
        piece.note(
            Code::TableRangeShortened,
            format!("the range ends at frame {asked}, but {length}"),
        );
    }
    label(&mut piece, rows);
    (id, Ok(piece))
}

/// Values that differ become `caption`, `caption.2` and so on, in the table's order.
fn label(clip: &mut Clip, rows: &[&Entry]) {
    let mut columns = BTreeMap::<&str, Vec<&String>>::new();
    for (name, value) in rows.iter().flat_map(|row| &row.labels) {
        columns.entry(name).or_default().push(value);
    }
    for (name, values) in &columns {
        clip.labels.insert((*name).to_owned(), values[0].clone());
        if values.iter().any(|value| *value != values[0]) {
            let keys = (2..).map(|number| format!("{name}.{number}"));
            let free = keys.filter(|key| !columns.contains_key(key.as_str()));
            clip.labels.extend(free.zip(values[1..].iter().map(|&value| value.clone())));
        }
    }
}
