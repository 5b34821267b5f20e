//! Marks as the page sees them, on clips and in their own seconds, and changes that can be undone.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::listing::Entry;
use crate::base::spelling::composed;
use crate::base::{Code, Error, Result};
use crate::dataset::ClipRow;
use crate::motion::is_piece;
use crate::source::marks::{Mark, MarksFile, Verdict};

/// A clip's own seconds, from its first marked frame to its last.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Span {
    start_s: f64,
    end_s: f64,
}

/// What a key asks for.
#[derive(Deserialize)]
pub(super) struct Judgement {
    pub(super) id: String,
    /// Without one, the clip's marks are cleared.
    verdict: Option<Verdict>,
    span: Option<Span>,
}

#[derive(Serialize)]
pub(super) struct ClipMark {
    verdict: Verdict,
    /// `None` if it covers the whole clip.
    span: Option<Span>,
}

/// The table as it was at one moment, by source clip.
pub(super) struct Marks(HashMap<String, Vec<Mark>>);

impl Marks {
    fn of(marks: Vec<Mark>) -> Self {
        let mut by_source = HashMap::<_, Vec<_>>::new();
        for mark in marks {
            by_source.entry(composed(&mark.source_clip_id).into_owned()).or_default().push(mark);
        }
        Self(by_source)
    }

    pub(super) fn counts(&self) -> Value {
        let count =
            |verdict| self.0.values().flatten().filter(|own| own.verdict == verdict).count();
        json!({ "bad": count(Verdict::Bad), "good": count(Verdict::Good) })
    }

    fn covering<'a>(&'a self, row: &'a ClipRow) -> impl Iterator<Item = &'a Mark> {
        let marks = self.0.get(&*composed(&row.source_clip_id)).into_iter().flatten();
        marks.filter(|mark| mark.is_whole() || row.frames > 0 && mark.stretch_of(row).is_some())
    }

    pub(super) fn on(&self, row: &ClipRow) -> Vec<ClipMark> {
        let shown = |mark: &Mark| {
            let stretch =
                Some(mark).filter(|mark| !mark.is_whole()).and_then(|own| own.stretch_of(row));
            let part = stretch.filter(|stretch| *stretch != (0.0..row.seconds()));
            let span =
                part.map(|part| Span { start_s: part.start, end_s: part.end - 1.0 / row.fps });
            ClipMark { verdict: mark.verdict, span }
        };
        self.covering(row).map(shown).collect()
    }

    /// Bad outweighs good, as in a run.
    pub(super) fn verdict(&self, entry: &Entry) -> &'static str {
        if !self.0.contains_key(&*composed(&entry.source_id)) {
            return "none";
        }
        let marks = self.on(&entry.row());
        let has = |verdict, is_whole: bool| {
            marks.iter().any(|mark| mark.verdict == verdict && mark.span.is_none() == is_whole)
        };
        let words = [
            ("bad", has(Verdict::Bad, true)),
            ("partly bad", has(Verdict::Bad, false)),
            ("good", has(Verdict::Good, true)),
            ("partly good", has(Verdict::Good, false)),
        ];
        words.into_iter().find(|&(_, holds)| holds).map_or("none", |(word, _)| word)
    }
}

struct Change {
    id: String,
    added: Option<Mark>,
    removed: Vec<Mark>,
}

/// The table, and the changes that were made to it since the start.
pub(super) struct Ledger {
    pub(super) file: MarksFile,
    changes: Vec<Change>,
}

impl Ledger {
    /// Fails if the table is there and cannot be read.
    pub(super) fn open(file: MarksFile) -> Result<Self> {
        file.read().map(|_| Self { file, changes: Vec::new() })
    }

    pub(super) fn marks(&self) -> Result<Marks> {
        self.file.read().map(Marks::of)
    }

    pub(super) fn judge(&mut self, judgement: Judgement, row: &ClipRow) -> Result<()> {
        let Judgement { id, verdict, span } = judgement;
        let stretch = span.map(|span| span.start_s..span.end_s + 1.0 / row.fps);
        let mark = |verdict| {
            let empty = || Error::new(Code::ViewQuery, "the stretch holds no frame of the clip");
            // A clip that cannot be read has no times, and can be marked only as a whole take.
            let is_timed = row.frames > 0 || span.is_none() && !is_piece(&row.clip_id);
            is_timed.then(|| Mark::on(row, stretch, verdict)).flatten().ok_or_else(empty)
        };
        let (added, marks) = (verdict.map(mark).transpose()?, self.marks()?);
        let is_replaced = |own: &&Mark| added.as_ref().is_none_or(|new| new.has_place_of(own));
        let removed = Vec::from_iter(marks.covering(row).filter(is_replaced).cloned());
        match &added {
            Some(mark) => _ = self.file.set(mark)?,
            None if removed.is_empty() => return Ok(()),
            None => removed.iter().try_for_each(|mark| self.file.remove(mark).map(drop))?,
        }
        self.changes.push(Change { id, added, removed });
        Ok(())
    }

    /// Returns the id of the clip whose marks it put back, if there was anything to undo.
    pub(super) fn undo(&mut self) -> Result<Option<String>> {
        let Some(Change { added, removed, .. }) = self.changes.last() else { return Ok(None) };
        // Setting a mark replaces the one in its place, and keeps the user's other cells.
        if let Some(mark) = added.as_ref().filter(|_| removed.is_empty()) {
            self.file.remove(mark)?;
        }
        removed.iter().try_for_each(|mark| self.file.set(mark).map(drop))?;
        Ok(self.changes.pop().map(|change| change.id))
    }
}
