//! Which row of a file predicts which window.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use super::Findings;
use crate::base::{Code, Error, Note, Result};
use crate::eval::inbetween::Window;

/// By clip and start frame, for the windows that have exactly one row.
pub(super) struct Rows(BTreeMap<(String, usize), usize>);

impl Rows {
    pub(super) fn matching(keys: &[(String, i64)], windows: &[Window]) -> Result<(Self, Findings)> {
        let ids: BTreeSet<&str> = windows.iter().map(|window| window.clip.id()).collect();
        let mut claims: BTreeMap<(&str, usize), Vec<usize>> =
            windows.iter().map(|window| ((window.clip.id(), window.start), Vec::new())).collect();
        let mut unknown = Vec::new();
        for (row, (clip, start)) in keys.iter().enumerate() {
            let key = id_of(clip, &ids).zip(usize::try_from(*start).ok());
            match key.and_then(|key| claims.get_mut(&key)) {
                Some(rows) => rows.push(row),
                None => unknown.push((clip.as_str(), *start)),
            }
        }
        if unknown.len() == keys.len() {
            let message = format!(
                "none of its {} rows is for a test window, such as {} at frame {}; copy `clip` \
                 and `start` from the test.npz that --export writes",
                keys.len(),
                windows[0].clip.id(),
                windows[0].start
            );
            return Err(Error::new(Code::PredictionsNoMatch, message));
        }

        let having = |wanted: fn(usize) -> bool| -> Vec<(&str, usize)> {
            claims.iter().filter(|(_, rows)| wanted(rows.len())).map(|(&key, _)| key).collect()
        };
        let (missing, repeated) = (having(|rows| rows == 0), having(|rows| rows > 1));
        let notes = [
            listed(&missing, "window(s) have no row, so nothing is scored")
                .map(|message| Note::new(Code::PredictionsMissing, message)),
            listed(&repeated, "window(s) have several rows, so nothing is scored")
                .map(|message| Note::new(Code::PredictionsRepeated, message)),
            listed(&unknown, "row(s) are for no test window, as with another length or stride")
                .map(|message| Note::new(Code::PredictionsUnknown, message)),
        ];
        let findings = Findings {
            gaps: Vec::new(),
            missing: missing.len(),
            repeated: repeated.len(),
            unknown: unknown.len(),
            invalid: BTreeMap::new(),
            notes: notes.into_iter().flatten().collect(),
        };
        let single = claims.into_iter().filter(|(_, rows)| rows.len() == 1);
        let rows = single.map(|((clip, start), rows)| ((clip.to_owned(), start), rows[0]));
        Ok((Self(rows.collect()), findings))
    }

    pub(super) fn find(&self, clip: &str, start: usize) -> Option<usize> {
        self.0.get(&(clip.to_owned(), start)).copied()
    }
}

/// A folder and its zip give different ids, so a file's name will do if only one clip has it.
fn id_of<'a>(clip: &str, ids: &BTreeSet<&'a str>) -> Option<&'a str> {
    fn name(id: &str) -> Option<&str> {
        id.trim_end_matches(".bvh").rsplit('/').next()
    }
    let mut namesakes = ids.iter().copied().filter(|id| name(id) == name(clip));
    ids.get(clip).copied().or_else(|| namesakes.next().filter(|_| namesakes.next().is_none()))
}

/// How many there are and which is first, if there are any.
pub(super) fn listed(windows: &[(&str, impl Display)], what: &str) -> Option<String> {
    let (clip, start) = windows.first()?;
    Some(format!("{} {what}, first {clip} at frame {start}", windows.len()))
}
