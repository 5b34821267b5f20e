//! The page of a comparison.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::actions::Actions;
use super::comparison::{Table, headlines, title};
use super::page::render;
use super::plot::{Plot, Point, Scale, Series};
use super::standings::Standing;
use crate::base::{Note, counted};
use crate::eval::compare::Measure;
use crate::eval::compare::across::{Difference, Gates, MeanCurve, Score, Span, Spans, Summary};
use crate::eval::summary::FEWEST_CLIPS;

/// About one for each pixel of a chart's width.
const POINTS: usize = 300;
/// For each candidate.
const CLIPS_LISTED: usize = 20;
const TIME: (&str, Scale) = ("time, s", Scale::Linear);

pub(crate) struct ComparePage<'a> {
    /// At least one.
    pub(crate) candidates: &'a [Summary],
    pub(crate) differences: &'a [Difference],
    pub(crate) notes: &'a [Note],
    pub(crate) spans: &'a Spans,
    pub(crate) gates: &'a Gates,
    pub(crate) left_out: usize,
    /// A table of all that was asked for.
    pub(crate) settings: Value,
    /// Of the reference, and of each candidate.
    pub(crate) paths: (&'a Path, &'a [PathBuf]),
}

impl ComparePage<'_> {
    pub(crate) fn render(&self) -> String {
        let Self { candidates, differences, spans, gates, .. } = *self;
        let by_span = |table: &dyn Fn(Span) -> Table| {
            let tables = spans.all().map(|span| (title(spans, span), table(span)));
            Vec::from_iter(tables.filter(|(_, table)| !table.rows.is_empty()))
        };
        let statistics =
            |one: &Summary| (one.name.clone(), by_span(&|span| Table::statistics(one, span)));
        let by_group = |score: Score| (spans.name(score), Table::groups(candidates, score));
        let failed = ("failed clips".to_owned(), Table::failures_by_group(candidates));
        let groups = headlines(candidates)
            .map(by_group)
            .chain([failed])
            .filter(|(_, table)| !table.rows.is_empty());
        let thresholds =
            gates.thresholds.iter().map(|(of, limit)| format!("{} over {limit}", of.name()));
        let flagged = candidates.iter().zip(self.paths.1);
        let flagged = flagged.filter_map(|(one, path)| flagged_clips(one, [self.paths.0, path]));
        let context = json!({
            "clips": candidates[0].clips.len(),
            "left_out": self.left_out,
            "names": Vec::from_iter(candidates.iter().map(|one| &one.name)),
            "passed": candidates.iter().filter(|one| one.ok).count(),
            "standings": Vec::from_iter(differences.iter().map(|one| Standing::of(one, candidates))),
            "fewest_clips": FEWEST_CLIPS,
            "gates": Table::gates(candidates),
            "thresholds": Vec::from_iter(thresholds),
            "failures": Table::failures(candidates),
            "survival": self.survival(),
            "flagged": Vec::from_iter(flagged),
            "curves": Vec::from_iter(Measure::ALL.into_iter().filter_map(|one| self.curve(one))),
            "means": by_span(&|span| Table::means(candidates, span)),
            "differences": by_span(&|span| Table::differences(differences, span)),
            "statistics": Vec::from_iter(candidates.iter().map(statistics)),
            "groups": Vec::from_iter(groups),
            "actions": Actions::default().with_notes(self.notes).for_page(),
            "settings": self.settings.as_object().map(Vec::from_iter),
        });
        render("compare.html", &context)
    }

    fn curve(&self, measure: Measure) -> Option<Plot> {
        let curves = self.candidates.iter().filter_map(|one| one.curves.get(&measure));
        let counts = curves.flat_map(|curve| curve.clips.iter().copied());
        let (least, most) = (counts.clone().min()?, counts.max()?);
        let all = counted(most as u64, "clip");
        let sample = if least == most { all } else { format!("{least} to {all}") };
        let series = |one: &Summary| {
            let (complete, clips) = (one.complete, one.clips.len());
            let dashed = complete < clips;
            let remark =
                if dashed { format!(" ({complete} of {clips} complete)") } else { String::new() };
            let points = one.curves.get(&measure).map(thinned).unwrap_or_default();
            Series { name: format!("{}{remark}", one.name), dashed, points }
        };
        let series = Vec::from_iter(self.candidates.iter().map(series));
        let unit = Some(measure.unit()).filter(|unit| !unit.is_empty()).unwrap_or("no unit");
        let unit = &format!("mean, {unit}");
        Some(Plot::lines(measure.label(), &sample, TIME, (unit, Scale::Linear), &series))
    }

    fn survival(&self) -> Plot {
        let series = |Summary { name, survival, .. }: &Summary| {
            let (mut corners, mut share) = (vec![(0.0, 1.0)], 1.0);
            let together = survival.steps.len().div_ceil(POINTS).max(1);
            for step in survival.steps.chunks(together).filter_map(<[_]>::last) {
                corners.extend([(step.time_s, share), (step.time_s, step.share)]);
                share = step.share;
            }
            corners.push((survival.end_s, share));
            let points = corners.into_iter().map(|(x, y)| Point { x, y, band: None }).collect();
            Series { name: name.clone(), dashed: false, points }
        };
        let series = Vec::from_iter(self.candidates.iter().map(series));
        let sample = counted(self.candidates[0].clips.len() as u64, "clip");
        Plot::lines("Survival", &sample, TIME, ("share yet to fail", Scale::Linear), &series)
    }
}

/// Keeps the largest value of each stretch, so that no spike is lost.
fn thinned(curve: &MeanCurve) -> Vec<Point> {
    let frames = Vec::from_iter(curve.mean.iter().copied().enumerate());
    let stretches = frames.chunks(frames.len().div_ceil(POINTS).max(1));
    let peaks = stretches.filter_map(|all| all.iter().max_by(|a, b| a.1.total_cmp(&b.1)));
    peaks
        .map(|&(frame, y)| Point { x: frame as f64 / curve.fps, y: y.into(), band: None })
        .collect()
}

/// The clips that failed soonest, and then those with a doubled seam. `paths` are those of the
/// reference and the candidate.
fn flagged_clips(candidate: &Summary, paths: [&Path; 2]) -> Option<Value> {
    let all = candidate.clips.iter().filter(|clip| clip.failure.is_some() || clip.doubled_seam);
    let mut all = Vec::from_iter(all.map(|clip| (clip.failure.as_ref().map(|at| at.time_s), clip)));
    all.sort_by(|a, b| a.0.unwrap_or(f64::MAX).total_cmp(&b.0.unwrap_or(f64::MAX)));
    let clips = Vec::from_iter(all.iter().take(CLIPS_LISTED).map(|(_, clip)| clip));
    // Two files are a pair whatever their names, so an id would pick only one of them.
    let is_whole = candidate.clips.len() == 1 && paths.iter().all(|path| path.is_file());
    (!all.is_empty()).then(|| {
        json!({
            "name": candidate.name,
            "count": all.len(),
            "clips": clips,
            "view": { "paths": paths.map(Path::to_string_lossy), "whole": is_whole },
        })
    })
}
