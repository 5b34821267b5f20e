//! Scoring a cell with `compare`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::contents::ChecksumCache;
use super::levels::SEED_MARK;
use super::measures::Scored;
use crate::base::{Checksum, Code, Error, Monitor, Note, Result, counted, resolve};
use crate::dataset::is_dataset;
use crate::eval::compare::across::Verdict;
use crate::eval::sweep::Grid;
use crate::formats::settings::Settings;
use crate::jobs::compare::{CompareOptions, CompareResult, compare_monitored};
use crate::motion::{Limits, Overrides};
use crate::pipeline::BUILD;
use crate::report::digits;
use crate::source::{Rule, StageFiles};
use crate::stages::scene::SceneOption;

/// The options of `compare` that affect a candidate's overall scores, beside those for reading.
const KEYS: [&str; 7] =
    ["reference", "scene", "gates", "horizons", "warm_up", "reference_length", "contact_tolerance"];
const REFERENCE: &str = "compare.reference";

/// A plan's `[compare]`.
pub(super) struct Reference {
    pub(super) written: Map<String, Value>,
    /// With a checksum of all that decides the scores but the candidate.
    by_seed: BTreeMap<Option<u32>, (CompareOptions, Checksum)>,
    /// All that a cell could get.
    pub(super) score_names: BTreeSet<String>,
    pub(super) warnings: BTreeSet<Note>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Compared {
    pub(super) scored: Scored,
    /// Why the scores are not of the whole reference.
    pub(super) fault: Option<Error>,
    pub(super) missed_gate: Option<Error>,
    pub(super) notes: Vec<Note>,
}

impl Reference {
    /// Compares each reference with itself, which finds all that could be wrong before any work.
    /// `has_recipe` says that each cell is a dataset.
    pub(super) fn new(
        settings: &Settings,
        written: Map<String, Value>,
        (folder, grid): (&Path, &Grid),
        has_recipe: bool,
        sources: &mut ChecksumCache,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let reading = Rule::reading_keys();
        let known = Vec::from_iter(KEYS.into_iter().chain(reading.iter().map(String::as_str)));
        if let Some(key) = written.keys().find(|key| !known.contains(&key.as_str())) {
            return Err(settings.unknown_key(&format!("compare.{key}"), key, &known));
        }
        let mut template = CompareOptions::parse(settings, "compare", written.clone())?;
        let as_given = template.reference.to_string_lossy().into_owned();
        if as_given.is_empty() {
            let message = "[compare] needs `reference`: a file, a folder or a dataset";
            return Err(settings.error("compare", Code::SettingsMissingKey, message));
        }
        let Overrides { skeleton, body_model, .. } = &mut template.reading;
        for path in
            [&mut template.scene, &mut template.gates, skeleton, body_model].into_iter().flatten()
        {
            *path = resolve(folder, path);
        }
        let side_files =
            side_files(&template, sources).map_err(|fault| settings.blame("compare", fault))?;
        let (mut by_seed, mut score_names, mut warnings) =
            (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
        let mut tried = BTreeSet::new();
        for seed in (0..grid.repeats()).map(|cell| grid.seed(cell)) {
            let own = seed
                .map_or(as_given.clone(), |seed| as_given.replace(SEED_MARK, &seed.to_string()));
            let options =
                CompareOptions { reference: resolve(folder, own.as_ref()), ..template.clone() };
            let content = content(&options.reference, sources)
                .map_err(|fault| settings.blame(REFERENCE, fault))?;
            if tried.insert(own) {
                let mut trial = options.clone();
                // The reading options then apply only to the program's files.
                if !has_recipe && is_dataset(&options.reference) {
                    trial.reading = Overrides::default();
                }
                let result = run(&trial, &options.reference, monitor)
                    .map_err(|fault| settings.blame("compare", fault))?;
                score_names.extend(result.spans.scores().map(|score| result.spans.name(score)));
                score_names.extend(result.scores(0).into_keys());
                let unread = counted(result.left_out as u64, "clip");
                let warning = format!(
                    "{unread} of {} cannot be read; `posemill compare` says why",
                    options.reference.display()
                );
                warnings.extend(
                    (result.left_out > 0).then(|| Note::new(Code::SweepReferenceUnread, warning)),
                );
            }
            let key = Checksum::of_value(&(BUILD, &written, content, &side_files));
            by_seed.insert(seed, (options, key));
        }
        Ok(Self { written, by_seed, score_names, warnings })
    }

    /// A checksum of everything that affects the scores of a candidate with this `content`.
    pub(super) fn key(&self, seed: Option<u32>, content: Checksum) -> Checksum {
        Checksum::of_value(&(self.by_seed[&seed].1, content))
    }

    pub(super) fn compare(
        &self,
        seed: Option<u32>,
        candidate: &Path,
        monitor: &dyn Monitor,
    ) -> Result<Compared> {
        let result = run(&self.by_seed[&seed].0, candidate, monitor)?;
        let summary = &result.candidates[0];
        let mut scores = result.scores(0);
        scores.retain(|_, value| value.is_finite());
        let sources = summary.scores.0.values().map(|own| (own.name.clone(), own.clips)).collect();
        let first =
            summary.clips.iter().find_map(|clip| Some((&clip.clip_id, clip.failure.as_ref()?)));
        let fault = (summary.complete < result.clips).then(|| {
            let example = first
                .map(|(id, failure)| format!("; {id}: {}", failure.message))
                .unwrap_or_default();
            let clips = counted(result.clips as u64, "clip");
            Error::new(
                Code::SweepIncomplete,
                format!("it has the whole of {} of {clips}{example}", summary.complete),
            )
        });
        // With thresholds alone, `failed_share` is a score like any other.
        let missed = summary.gates.iter().find(|own| !own.passed && !own.gate.is_default);
        let missed_gate = missed.map(gate_missed);
        let scored = Scored { clips: summary.complete as u64, scores, sources };
        Ok(Compared { scored, fault, missed_gate, notes: result.notes })
    }
}

fn gate_missed(Verdict { gate, value, .. }: &Verdict) -> Error {
    let found = value.map_or("not measured in every clip".to_owned(), |value| digits(value, 3));
    Error::new(
        Code::SweepGateMissed,
        format!("it misses the gate on `{}`, which is {found}", gate.score),
    )
}

fn run(options: &CompareOptions, candidate: &Path, monitor: &dyn Monitor) -> Result<CompareResult> {
    compare_monitored(
        &CompareOptions { candidates: vec![candidate.to_owned()], ..options.clone() },
        monitor,
    )
}

/// A lone file may be read by a skeleton beside it.
fn content(reference: &Path, sources: &mut ChecksumCache) -> Result<Vec<Checksum>> {
    let skeleton = Some(reference.with_file_name("skeleton.json")).filter(|path| path.is_file());
    [PathBuf::from(reference)]
        .into_iter()
        .chain(skeleton)
        .map(|path| sources.checksum(&path))
        .collect()
}

/// The gates, the skeleton, the body model, the scene, and the files that the scene names.
fn side_files(options: &CompareOptions, sources: &mut ChecksumCache) -> Result<Vec<Checksum>> {
    let limits = Limits::default();
    let files = StageFiles::new(Path::new(""), &limits);
    SceneOption::from(options.scene.clone()).load(&files).map_err(|bad| bad.fault)?;
    let mut contents =
        Vec::from_iter(files.into_dependencies().contents().map(|(_, content)| content));
    let Overrides { skeleton, body_model, .. } = &options.reading;
    for path in [&options.gates, skeleton, body_model].into_iter().flatten() {
        contents.push(sources.checksum(path)?);
    }
    Ok(contents)
}
