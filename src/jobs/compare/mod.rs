//! Comparing candidates with a reference, clip by clip.

mod answers;
mod blind;
mod options;
mod pairing;
mod scored;
mod scorer;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::to_value;

use super::page::{check_page, save_page, settings};
use crate::base::{Monitor, Note, Result, with_threads};
use crate::dataset::read_consistently;
use crate::eval::compare::across::{Difference, Gates, Spans, Study, Summary, groupings};
use crate::report::ComparePage;
pub(crate) use answers::{Combined, answers};
pub(crate) use blind::{BlindOptions, BlindStudy, blind};
pub(crate) use options::CompareOptions;
use scorer::Scorer;

#[derive(Serialize)]
pub(crate) struct CompareResult {
    /// Whether every candidate is `ok`, and all of the reference was read.
    #[serde(skip)]
    pub(crate) ok: bool,
    /// How many clips the reference has.
    pub(crate) clips: usize,
    /// The distinct recordings among those, which intervals resample.
    pub(crate) takes: usize,
    /// Files or clips of the reference that could not be read, and count for no candidate.
    pub(crate) left_out: usize,
    pub(crate) candidates: Vec<Summary>,
    /// How each later candidate differs from the first.
    pub(crate) differences: Vec<Difference>,
    pub(crate) notes: Vec<Note>,
    #[serde(skip)]
    pub(crate) spans: Spans,
    #[serde(skip)]
    gates: Gates,
}

impl CompareResult {
    /// The mean of each score by name, with `failed_share` and `incomplete_share`. Incomplete clips
    /// are not in the means, so rank by those only where `incomplete_share` is 0.
    pub(crate) fn scores(&self, candidate: usize) -> BTreeMap<String, f64> {
        self.candidates[candidate].flat()
    }

    /// The page of what [`compare`] made of `options`.
    pub(crate) fn page(&self, options: &CompareOptions) -> String {
        let Self { candidates, differences, notes, spans, gates, left_out, .. } = self;
        let mut settings = settings([to_value(options), to_value(&options.reading)]);
        if let Some(table) = settings.as_object_mut() {
            table.retain(|key, _| key != "reading" && key != "report");
        }
        let (left_out, paths) = (*left_out, (&*options.reference, &*options.candidates));
        ComparePage { candidates, differences, notes, spans, gates, left_out, settings, paths }
            .render()
    }
}

/// Writes nothing but the page, if that is asked for.
pub(crate) fn compare(options: &CompareOptions) -> Result<CompareResult> {
    compare_monitored(options, &())
}

pub(crate) fn compare_monitored(
    options: &CompareOptions,
    monitor: &dyn Monitor,
) -> Result<CompareResult> {
    with_threads(options.jobs, || score_and_summarise(options, monitor))
}

fn score_and_summarise(options: &CompareOptions, monitor: &dyn Monitor) -> Result<CompareResult> {
    options.check()?;
    options.report.as_deref().map(check_page).transpose()?;
    let spans = options.spans();
    let gates = options.read_gates(&spans)?;
    let paths = Vec::from_iter(options.candidates.iter().chain([&options.reference]));
    // A clip that cannot be read is a finding, so no result shows by itself that it is whole.
    let score = || Scorer::new(options, &spans, &gates)?.score(monitor);
    let scored = read_consistently(&paths, |_| false, score)?;

    let (references, mut notes) = (&scored.references[..], scored.notes());
    let groupings = groupings(&options.groupings(), references, &mut notes);
    let study = Study {
        references,
        spans: &spans,
        groupings: &groupings,
        gates: &gates,
        scores: Study::scores_in(scored.entrants.iter().flat_map(|one| &one.outcomes)),
        seed: options.seed,
    };
    let (mut candidates, mut differences) = (Vec::new(), Vec::new());
    for (index, one) in scored.entrants.iter().enumerate() {
        monitor.proceed()?;
        candidates.push(study.summary(&one.name, &one.outcomes, &one.curves, &one.unpaired));
        if index > 0 {
            let first = &scored.entrants[0];
            let (own, base) = (&one.outcomes[..], &first.outcomes[..]);
            differences.push(study.difference((&one.name, own), (&first.name, base)));
        }
    }
    let result = CompareResult {
        ok: scored.left_out.is_empty() && candidates.iter().all(|candidate| candidate.ok),
        clips: references.len(),
        takes: BTreeSet::from_iter(references.iter().map(|clip| &clip.take)).len(),
        left_out: scored.left_out.len(),
        candidates,
        differences,
        notes,
        spans,
        gates,
    };
    options.report.iter().try_for_each(|path| save_page(path, &result.page(options)))?;
    Ok(result)
}
