//! Scoring each pair of clips as it is read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rayon::prelude::*;
use regex::Regex;

use super::CompareOptions;
use super::pairing::{Loaded, Side, partner};
use super::scored::{Attempt, Batch, Entrant, Scored};
use crate::base::{Code, Error, Monitor, Note, Result};
use crate::eval::compare::across::{Cause, Gates, Outcome, Reference, Spans};
use crate::eval::compare::{Gaps, PairOptions, Track, pair};
use crate::formats::settings::choices;
use crate::motion::Overrides;
use crate::scene::Scene;

/// Files for each thread in one batch. A batch's curves stay in memory until they are summed in order.
const FILES_PER_THREAD: usize = 32;

pub(super) struct Scorer<'a> {
    options: &'a CompareOptions,
    spans: &'a Spans,
    gates: &'a Gates,
    scene: Option<Scene>,
    pattern: Option<Regex>,
    reference: Side,
    candidates: Vec<Candidate>,
}

struct Candidate {
    side: Side,
    /// Whether it pairs with the reference whatever its name.
    is_pair: bool,
    /// The failure to record for a reference clip that it lacks.
    absence: (Cause, Error),
}

impl Candidate {
    /// A candidate that cannot be opened counts as having no clips.
    fn new(opened: Result<Side>, reference: &Side) -> Self {
        let absence = match &opened {
            Ok(_) => {
                (Cause::Missing, Error::new(Code::CompareMissing, "there is no clip of this id"))
            }
            Err(error) if error.kind() == Code::InputNotFound => (Cause::Missing, error.clone()),
            Err(error) => (Cause::Unreadable, error.clone()),
        };
        let mut side = opened.unwrap_or_default();
        Self { is_pair: side.adopt_id_of(reference), side, absence }
    }
}

impl<'a> Scorer<'a> {
    pub(super) fn new(
        options: &'a CompareOptions,
        spans: &'a Spans,
        gates: &'a Gates,
    ) -> Result<Self> {
        let (scene, pattern) = (options.read_scene()?, options.pattern()?);
        let reference = Side::open(&options.reference, options)?;
        check_labels(options, &reference, pattern.as_ref())?;
        let open = |path: &PathBuf| Candidate::new(Side::open(path, options), &reference);
        let candidates = Vec::from_iter(options.candidates.iter().map(open));
        let is_stored =
            reference.is_dataset() && candidates.iter().all(|own| own.side.is_dataset());
        if is_stored && options.reading != Overrides::default() {
            let message = "datasets are read already; put options such as --unit in their recipes";
            return Err(Error::new(Code::SettingsBadValue, message));
        }
        Ok(Self { options, spans, gates, scene, pattern, reference, candidates })
    }

    pub(super) fn score(&self, monitor: &dyn Monitor) -> Result<Scored> {
        let named = names(&self.options.candidates).into_iter().zip(&self.candidates);
        let entrants =
            named.map(|(name, own)| Entrant::new(name, own.side.unpaired_in(&self.reference)));
        let mut scored = Scored::new(entrants.collect());
        let stems = Vec::from_iter(self.reference.stems());
        for some in stems.chunks(FILES_PER_THREAD * rayon::current_num_threads()) {
            let batches = some.par_iter().map(|stem| monitor.proceed().map(|()| self.batch(stem)));
            batches.collect::<Result<Vec<_>>>()?.into_iter().for_each(|batch| scored.add(batch));
        }
        scored.check(self.spans)?;
        Ok(scored)
    }

    fn batch(&self, stem: &str) -> Batch {
        let sound = |(id, track): Loaded| {
            let track = track.and_then(Track::sound).map_err(|error| error.in_file(&id));
            (id, track)
        };
        let references = self.reference.load(stem, &self.options.reading, Gaps::Mend);
        let references = Vec::from_iter(references.into_iter().map(sound));
        let attempts = self.candidates.iter().map(|Candidate { side, is_pair, absence }| {
            let candidates = side.load(stem, &self.options.reading, Gaps::Fail);
            let mut unpaired = Vec::from_iter(candidates.iter().map(|(id, _)| id.clone()));
            let mut attempts = Vec::new();
            for (id, reference) in &references {
                let found = partner(id, references.len(), &candidates, *is_pair);
                unpaired.retain(|own| found.is_none_or(|(id, _)| id != own));
                let Ok(reference) = reference else { continue };
                attempts.push(match found {
                    Some((_, Ok(candidate))) => self.attempt(reference, candidate),
                    Some((_, Err(error))) => Err((Cause::Unreadable, error.clone())),
                    None => Err(absence.clone()),
                });
            }
            (attempts, unpaired)
        });
        let attempts = attempts.collect();
        let kept = |(id, track): Loaded| track.map(|track| self.reference(id, &track));
        Batch { references: references.into_iter().map(kept).collect(), attempts }
    }

    fn attempt(&self, reference: &Track, candidate: &Track) -> Attempt {
        let options = PairOptions {
            scene: self.scene.as_ref(),
            reference_length_m: self.options.reference_length,
            contact_tolerance_frames: self.options.contact_tolerance,
            stored_contacts: self.options.stored_contacts,
        };
        let pair =
            pair(reference, candidate, &options).map_err(|error| (Cause::Mismatch, error))?;
        let outcome = Outcome::of(&pair, self.spans, self.gates);
        Ok((outcome, pair.curves, pair.notes))
    }

    fn reference(&self, id: String, track: &Track) -> (Reference, Vec<Note>) {
        let ((frames, fps), (mut labels, mut notes)) = match track {
            Track::Clip(clip) => {
                ((clip.frames(), clip.fps()), (clip.labels.clone(), clip.notes.clone()))
            }
            Track::Points(points) => ((points.frames(), points.fps), (BTreeMap::new(), Vec::new())),
            Track::Broken(_) => unreachable!("a reference is sound"),
        };
        if let Some(pattern) = &self.pattern {
            let found = pattern.captures(&id);
            let label = |name: &str| {
                Some((name.to_owned(), found.as_ref()?.name(name)?.as_str().to_owned()))
            };
            labels.extend(pattern.capture_names().flatten().filter_map(label));
            if found.is_none() {
                notes.push(Note::new(Code::CompareNoLabels, "`labels` is not found in this id"));
            }
        }
        (Reference { take: self.reference.take(&id), id, frames, fps, labels }, notes)
    }
}

fn check_labels(options: &CompareOptions, reference: &Side, pattern: Option<&Regex>) -> Result<()> {
    let mut known = reference.label_names();
    known.extend(pattern.iter().flat_map(|pattern| pattern.capture_names().flatten()));
    let asked = options.groupings().concat();
    let Some(label) = asked.iter().find(|label| !known.contains(label.as_str())) else {
        return Ok(());
    };
    let hint = match Vec::from_iter(known) {
        known if known.is_empty() => "; give `labels` a pattern to find it in the ids".to_owned(),
        known => choices(label, &known),
    };
    Err(Error::new(Code::SettingsBadValue, format!("the reference has no label `{label}`{hint}")))
}

/// The fewest last parts of the paths that tell them apart, or else the paths with a number.
pub(super) fn names(paths: &[PathBuf]) -> Vec<String> {
    let tail = |path: &PathBuf, parts: usize| {
        let skipped = path.iter().count().saturating_sub(parts);
        PathBuf::from_iter(path.iter().skip(skipped)).display().to_string()
    };
    let longest = paths.iter().map(|path| path.iter().count()).max().unwrap_or(0);
    let mut tails =
        (1..=longest).map(|parts| Vec::from_iter(paths.iter().map(|path| tail(path, parts))));
    let are_distinct =
        |names: &Vec<String>| (1..names.len()).all(|at| !names[..at].contains(&names[at]));
    let numbered = |(index, path): (usize, &PathBuf)| format!("{} ({})", path.display(), index + 1);
    tails.find(are_distinct).unwrap_or_else(|| paths.iter().enumerate().map(numbered).collect())
}
