//! What is kept of the clips once they are scored.

use std::collections::BTreeMap;

use crate::base::{Code, Error, Note, Result, counted};
use crate::eval::compare::Curve;
use crate::eval::compare::across::{Cause, CurveSums, Outcome, Reference, Span, Spans};

/// Stands for the reference in notes, as a candidate's name does for it.
const REFERENCE: &str = "the reference";

#[derive(Default)]
pub(super) struct Scored {
    pub(super) references: Vec<Reference>,
    pub(super) left_out: Vec<Error>,
    pub(super) entrants: Vec<Entrant>,
    /// The count and the first note, by side (the reference or a candidate) and code.
    notes: BTreeMap<(String, String), (u64, Note)>,
}

#[derive(Default)]
pub(super) struct Entrant {
    pub(super) name: String,
    /// One for each reference clip.
    pub(super) outcomes: Vec<Outcome>,
    pub(super) curves: CurveSums,
    pub(super) unpaired: Vec<String>,
    first_mismatch: Option<Error>,
}

/// The results for the clips of one file of the reference.
pub(super) struct Batch {
    pub(super) references: Vec<Result<(Reference, Vec<Note>)>>,
    /// For each candidate: an attempt at each clip that was read, and its own that are left over.
    pub(super) attempts: Vec<(Vec<Attempt>, Vec<String>)>,
}

pub(super) type Attempt = Result<(Outcome, Vec<Curve>, Vec<Note>), (Cause, Error)>;

impl Entrant {
    pub(super) fn new(name: String, unpaired: Vec<String>) -> Self {
        Self { name, unpaired, ..Self::default() }
    }

    /// Returns the notes on it.
    fn add(&mut self, Reference { id, fps, .. }: &Reference, attempt: Attempt) -> Vec<Note> {
        match attempt {
            Ok((outcome, curves, notes)) => {
                self.curves.add(&curves, *fps);
                self.outcomes.push(outcome);
                notes
            }
            Err((cause, error)) => {
                if cause == Cause::Mismatch && self.first_mismatch.is_none() {
                    let named = Error::new(error.kind(), format!("{id}: {}", error.message()));
                    self.first_mismatch = Some(named.in_file(&self.name));
                }
                self.outcomes.push(Outcome::absent(cause, error.to_string()));
                vec![Note::new(error.kind(), error.sentence())]
            }
        }
    }
}

impl Scored {
    pub(super) fn new(entrants: Vec<Entrant>) -> Self {
        Self { entrants, ..Self::default() }
    }

    pub(super) fn add(&mut self, batch: Batch) {
        let (first, all) = (self.references.len(), &mut self.notes);
        let mut remark = |who: &str, about: &str, notes: Vec<Note>| {
            for note in notes {
                let entry = all.entry((who.to_owned(), note.code().to_owned()));
                entry
                    .or_insert_with(|| (0, note.reworded(format!("{about}: {}", note.message()))))
                    .0 += 1;
            }
        };
        for reference in batch.references {
            match reference {
                Ok((reference, notes)) => {
                    remark(REFERENCE, &reference.id, notes);
                    self.references.push(reference);
                }
                Err(error) => {
                    let note = Note::new(error.kind(), error.sentence());
                    remark(REFERENCE, "left out", vec![note]);
                    self.left_out.push(error);
                }
            }
        }
        for (entrant, (attempts, unpaired)) in self.entrants.iter_mut().zip(batch.attempts) {
            entrant.unpaired.extend(unpaired);
            for (reference, attempt) in self.references[first..].iter().zip(attempts) {
                let notes = entrant.add(reference, attempt);
                remark(&entrant.name, &reference.id, notes);
            }
        }
    }

    /// Fails where scores would mean nothing. A candidate that matches no reference clip is a mistake
    /// in the arguments, so it is an error and not a bad score.
    pub(super) fn check(&self, spans: &Spans) -> Result<()> {
        if let Some(error) = self.left_out.first().filter(|_| self.references.is_empty()) {
            return Err(error.clone());
        }
        if self
            .references
            .iter()
            .all(|clip| spans.frames(Span::Whole, clip.frames, clip.fps).is_none())
        {
            let message = "`warm_up` is longer than every clip of the reference";
            return Err(Error::new(Code::SettingsBadValue, message));
        }
        let mut unfit =
            self.entrants.iter().filter(|one| !one.outcomes.iter().any(Outcome::was_compared));
        unfit.find_map(|one| one.first_mismatch.clone()).map_or(Ok(()), Err)
    }

    /// One for each code and candidate.
    pub(super) fn notes(&self) -> Vec<Note> {
        let note = |((who, _), (count, first)): (&(String, String), &(u64, Note))| {
            let others =
                if *count > 1 { format!(" (and {} more)", count - 1) } else { String::new() };
            first.reworded(format!("{who}: {}{others}", first.message()))
        };
        let unpaired = self.entrants.iter().filter_map(|Entrant { name, unpaired, .. }| {
            let (first, clips) = (unpaired.first()?, counted(unpaired.len() as u64, "clip"));
            let message = format!("{name}: {clips} with no reference, such as {first}");
            Some(Note::new(Code::CompareUnpaired, message))
        });
        self.notes.iter().map(note).chain(unpaired).collect()
    }
}
