//! Reading the clips and telling training from test.

use std::path::{Path, PathBuf};

use globset::GlobMatcher;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::{InbetweenOptions, stats};
use crate::dataset::{Dataset, Split, is_dataset};
use crate::eval::inbetween::{Benchmark, Proceed, Used};
use crate::motion::{Clip, Error, Limits, Note, Overrides, Result, Unit, Up};
use crate::pipeline::{Input, discover, glob};

/// The word in a clip's id that holds it out when nothing else says what to test on.
const TEST_SUBJECT: &str = "subject5";
/// The stages that leave every frame as it was.
const ANNOTATING_OPS: [&str; 3] = ["contacts", "gait", "features"];
/// The keys of a rule that leave every frame as it was.
const DESCRIBING_KEYS: [&str; 4] = ["match", "labels", "roles", "contact_points"];
/// Metres. LAFAN1 is in centimetres with Y up, so stating either changes nothing.
const LAFAN1_UNIT: f64 = 0.01;
/// Files read between two chances to stop: enough to keep the threads busy.
const FILES_AT_ONCE: usize = 64;

#[derive(Default)]
pub(super) struct Data {
    pub(super) train: Vec<Clip>,
    pub(super) test: Vec<Clip>,
    /// One for each file that could not be read, and each glob that matches nothing.
    pub(super) notes: Vec<Note>,
    /// How the frames may differ from those in the source files.
    pub(super) changes: Vec<String>,
}

impl Data {
    pub(super) fn read(
        paths: &[PathBuf],
        options: &InbetweenOptions,
        proceed: Proceed,
    ) -> Result<Self> {
        let (test, train) = (Patterns::new(&options.test)?, Patterns::new(&options.train)?);
        let mut data = Self::default();
        let (datasets, files): (Vec<_>, Vec<_>) = paths.iter().partition(|path| is_dataset(path));
        let mut clips = data.read_files(&files, &options.reading, proceed)?;
        for path in datasets {
            proceed()?;
            clips.extend(data.read_dataset(path, &options.reading)?);
        }
        let place = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())).join(", ");
        let Some(example) = clips.first().map(|(clip, _)| clip.id.clone()) else {
            let cause = data.notes.first().map_or("give BVH or npz files", Note::message);
            let message = format!("no motion could be read here; {cause}");
            return Err(Error::new("inbetween.no_clips", message).in_file(place));
        };
        let has_split = clips.iter().any(|(_, split)| *split == Split::Test);
        data.notes.extend(test.unused("--test", &clips).chain(train.unused("--train", &clips)));
        for (clip, split) in clips {
            let held_out = if has_split { split == Split::Test } else { is_test_subject(&clip.id) };
            if test.fit(&clip.id).unwrap_or(held_out) {
                data.test.push(clip);
            } else if train.fit(&clip.id).unwrap_or(split == Split::Train) {
                data.train.push(clip);
            }
        }
        if data.test.is_empty() {
            let sought = match options.test[..] {
                [] => format!("is in a test split or has `{TEST_SUBJECT}` in its id"),
                _ => format!("matches {}", options.test.join(" or ")),
            };
            let message = format!("no clip {sought}; give --test a glob for ids such as {example}");
            return Err(Error::new("inbetween.no_test_clips", message).in_file(place));
        }
        Ok(data)
    }

    pub(super) fn used(&self) -> Vec<Used> {
        let of = |is_test| {
            move |clip: &Clip| Used { id: clip.id.clone(), frames: clip.frames(), is_test }
        };
        self.train.iter().map(of(false)).chain(self.test.iter().map(of(true))).collect()
    }

    /// With the notes on reading before its own.
    pub(super) fn into_benchmark(self, options: &InbetweenOptions) -> Result<Benchmark> {
        let Self { train, test, notes, .. } = self;
        let read_stats = |path| stats::read(path, test[0].provenance.unit);
        let statistics = options.stats.as_deref().map(read_stats).transpose()?;
        let mut benchmark = Benchmark::new(options.protocol.clone(), train, test, statistics)?;
        benchmark.notes.splice(..0, notes);
        Ok(benchmark)
    }

    fn read_files(
        &mut self,
        paths: &[&PathBuf],
        overrides: &Overrides,
        proceed: Proceed,
    ) -> Result<Vec<(Clip, Split)>> {
        let rule = serde_json::to_value(overrides).unwrap_or_default();
        self.changes = changing_keys(&rule).map(|key| format!("an option set `{key}`")).collect();
        for path in paths {
            path.metadata().map_err(|cause| Error::reading(path, &cause))?;
        }
        let spelled = Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
        let found = discover(&spelled, Path::new(""), Path::new(""))?;
        let load = |input: &Input| input.load(overrides, &Limits::default());
        let mut files = Vec::new();
        for inputs in found.inputs.chunks(FILES_AT_ONCE) {
            proceed()?;
            files.par_extend(inputs.par_iter().map(load));
        }
        let clips = files.into_iter().filter_map(|file| self.unless_refused(file)).flatten();
        Ok(clips.map(|clip| (clip, Split::Train)).collect())
    }

    fn read_dataset(&mut self, path: &Path, overrides: &Overrides) -> Result<Vec<(Clip, Split)>> {
        if *overrides != Overrides::default() {
            let message =
                "a dataset's files are read already; put options such as --unit in its recipe";
            return Err(Error::new("inbetween.already_read", message).in_file(path.display()));
        }
        let (dataset, mut rows) = (Dataset::open(path)?, Vec::new());
        dataset.for_each_clip(|row| rows.push(row))?;
        rows.sort_by(|a, b| a.clip_id.cmp(&b.clip_id));
        self.changes.extend(changes(&dataset.manifest.recipe));
        let clips = dataset.load(&rows)?.into_iter().zip(&rows);
        Ok(clips.filter_map(|(clip, row)| Some((self.unless_refused(clip)?, row.split))).collect())
    }

    fn unless_refused<T>(&mut self, read: Result<T>) -> Option<T> {
        let note = |error: &Error| {
            Note::new(error.code().to_owned(), format!("left out {}", error.sentence()))
        };
        let refusal = read.as_ref().err().map(note);
        self.notes.extend(refusal.filter(|note| !self.notes.contains(note)));
        read.ok()
    }
}

fn changes(recipe: &Value) -> Vec<String> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let (stages, rules) = (list(&recipe["stage"]), list(&recipe["input"]["rule"]));
    let ops = stages.iter().filter_map(|stage| stage["op"].as_str());
    let keys = rules.iter().flat_map(changing_keys);
    let ops = ops.filter(|op| !ANNOTATING_OPS.contains(op));
    ops.map(|op| format!("the recipe ran `{op}`, which changes frames"))
        .chain(keys.map(|key| format!("the recipe set `{key}`")))
        .collect()
}

/// The settings of a rule that may give other frames than LAFAN1's own code reads.
fn changing_keys(rule: &Value) -> impl Iterator<Item = &str> {
    let settings = rule.as_object().into_iter().flatten();
    settings.filter_map(|(key, value)| {
        let key = key.as_str();
        let is_lafan1 = match key {
            "unit" => Unit::deserialize(value).is_ok_and(|unit| unit.metres() == LAFAN1_UNIT),
            "up" => Up::deserialize(value).is_ok_and(|up| up == Up::Y),
            _ => false,
        };
        (!value.is_null() && !is_lafan1 && !DESCRIBING_KEYS.contains(&key)).then_some(key)
    })
}

fn is_test_subject(id: &str) -> bool {
    id.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == TEST_SUBJECT)
}

struct Patterns(Vec<GlobMatcher>);

impl Patterns {
    fn new(globs: &[String]) -> Result<Self> {
        globs.iter().map(|pattern| glob(pattern)).collect::<Result<_>>().map(Self)
    }

    /// Whether one matches the id or its last part. `None` if there are no patterns.
    fn fit(&self, id: &str) -> Option<bool> {
        self.0.iter().map(|glob| matches(glob, id)).reduce(|a, b| a || b)
    }

    /// A slip in one of several globs would otherwise change the split unseen.
    fn unused(&self, flag: &str, clips: &[(Clip, Split)]) -> impl Iterator<Item = Note> {
        let is_unused =
            |glob: &&GlobMatcher| !clips.iter().any(|(clip, _)| matches(glob, &clip.id));
        self.0.iter().filter(is_unused).map(move |glob| {
            Note::new("inbetween.unused_glob", format!("{flag} {} matches no clip", glob.glob()))
        })
    }
}

fn matches(glob: &GlobMatcher, id: &str) -> bool {
    glob.is_match(id) || glob.is_match(id.rsplit('/').next().unwrap_or(id))
}
