//! Statistics for the report, gathered in one pass over a run's clips.

use std::collections::BTreeMap;

use super::breakdown::Breakdown;
use super::clips::ClipList;
use super::excerpts::Candidates;
use super::figures::{Figures, magnitudes};
use crate::dataset::{ClipRow, Rejected, Totals};
use crate::report::page::shortened;
use crate::report::plot::Plot;
use crate::report::rejected::RejectedList;

const EXAMPLES: usize = 3;
const MOST_LABELS: usize = 12;
/// A label with more values than this is free text, and totals by value say nothing.
const MOST_VALUES: usize = 10_000;

#[derive(Default)]
pub(crate) struct Survey {
    pub(super) table: ClipList,
    pub(super) rejected: RejectedList,
    pub(super) candidates: Candidates,
    /// By code.
    pub(super) examples: BTreeMap<String, Vec<String>>,
    /// By key and value.
    labels: BTreeMap<String, BTreeMap<String, Totals>>,
    seconds: Vec<f64>,
    speeds: Vec<f64>,
    contact_shares: Vec<f64>,
    measures: BTreeMap<String, Vec<f64>>,
}

impl Survey {
    pub(crate) fn add_clip(&mut self, clip: &ClipRow, figures: Figures) {
        self.table.push(clip, figures);
        self.candidates.consider(clip, figures);
        self.seconds.push(clip.seconds());
        self.speeds.extend(figures.speed_m_per_s.map(f64::from));
        self.contact_shares.extend(figures.contact_share.map(f64::from));
        for (name, &value) in magnitudes(clip) {
            self.measures.entry(name.clone()).or_default().push(value.into());
        }
        for note in &clip.notes {
            self.add_example(note.code(), || format!("{}: {}", clip.clip_id, note.message()));
        }
        let own = Totals { clips: 1, frames: clip.frames, seconds: clip.seconds() };
        for (key, value) in &clip.labels {
            if self.labels.len() < MOST_LABELS || self.labels.contains_key(key) {
                let values = self.labels.entry(key.clone()).or_default();
                if values.len() <= MOST_VALUES {
                    let amount = values.entry(shortened(value)).or_default();
                    *amount = amount.plus(own);
                }
            }
        }
    }

    pub(crate) fn add_rejected(&mut self, rejected: &Rejected) {
        self.rejected.push(rejected);
        self.add_example(&rejected.code, || rejected.message.clone());
    }

    fn add_example(&mut self, code: &str, example: impl FnOnce() -> String) {
        let examples = self.examples.entry(code.to_owned()).or_default();
        if examples.len() < EXAMPLES {
            examples.push(shortened(&example()));
        }
    }

    pub(super) fn labels(&self, total: Totals) -> Vec<Breakdown<'_>> {
        let counted = self.labels.iter().filter(|(_, values)| values.len() <= MOST_VALUES);
        let breakdowns = counted.map(|(key, values)| {
            let rows = values.iter().map(|(value, &amount)| (value.as_str(), amount));
            Breakdown::largest(key, rows.collect(), total)
        });
        breakdowns.collect()
    }

    /// The measures that are 0 in every clip that has them, of which a plot would show nothing.
    pub(super) fn zeros(&self) -> Vec<&str> {
        let zeros = self.measures.iter().filter(|(_, values)| is_zero(values));
        zeros.map(|(name, _)| name.as_str()).collect()
    }

    /// Sorted by name, except that a `_before_` measure precedes its `_after_` one.
    pub(super) fn plots(&self) -> Vec<Plot> {
        let own = [
            ("Length", "seconds", &self.seconds),
            ("Speed", "mean of the hips over the floor, m/s", &self.speeds),
            ("Contact share", "share of frames that a point touches", &self.contact_shares),
        ];
        let mut measures: Vec<_> = self.measures.iter().filter(|(_, all)| !is_zero(all)).collect();
        measures.sort_by_cached_key(|(name, _)| {
            (name.replace("_before_", "_after_"), name.contains("_after_"))
        });
        let measures = measures
            .into_iter()
            .map(|(name, values)| (name.as_str(), name.rsplit('.').next().unwrap_or(name), values));
        let filled = own.into_iter().chain(measures).filter(|(.., values)| !values.is_empty());
        filled.map(|(title, unit, values)| Plot::histogram(title, unit, "clip", values)).collect()
    }
}

fn is_zero(values: &[f64]) -> bool {
    values.iter().all(|&value| value == 0.0)
}
