//! Reading the clips and telling training from test.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use globset::GlobMatcher;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::{InbetweenOptions, stats};
use crate::base::{Code, Error, Note, Result, counted, split_glob};
use crate::dataset::{Split, is_dataset};
use crate::eval::inbetween::{Benchmark, Outline, Proceed, TrainingClips, Used};
use crate::math::DisjointSets;
use crate::motion::{Clip, Limits, Overrides, Unit, Up, take_of};
use crate::source::{Input, OpenOptions, Source, Spec, glob, matches_id};
use crate::twins::{self, Signature};

/// The word in a clip's id that holds it out when nothing else says what to test on.
const TEST_SUBJECT: &str = "subject5";
/// The stages that leave every frame as it was.
const ANNOTATING_OPS: [&str; 3] = ["contacts", "gait", "features"];
/// The keys of a rule that leave every frame as it was.
const DESCRIBING_KEYS: [&str; 4] = ["match", "labels", "roles", "contact_points"];
/// Metres. LAFAN1 is in centimetres with Y up, so stating either changes nothing.
const LAFAN1_UNIT: f64 = 0.01;
/// Bytes that each thread reads in one batch. Between batches, clips are freed and Ctrl-C is checked.
const BATCH_BYTES: u64 = 8 << 20;

/// The test clips, and outlines of the training clips, which are too many to hold and are read again.
pub(super) struct Data {
    inputs: Vec<Input>,
    division: Division,
    train: Vec<Outline>,
    test: Vec<Clip>,
    /// One for each file that could not be read, and each glob that matches nothing.
    notes: Vec<Note>,
    /// Files and shards that could not be read.
    pub(super) unread: usize,
    /// How the frames may differ from those in the source files.
    pub(super) changes: Vec<String>,
}

impl Data {
    pub(super) fn read(
        paths: &[PathBuf],
        options: &InbetweenOptions,
        proceed: Proceed,
    ) -> Result<Self> {
        let globs = (Patterns::new(&options.test)?, Patterns::new(&options.train)?);
        let (inputs, changes) = open(paths, options)?;
        let has_split = inputs.iter().any(|input| split_of(input) == Split::Test);
        let mut division =
            Division { test: globs.0, train: globs.1, has_split, twins_of_test: HashSet::new() };
        let (mut ids, mut train, mut test, mut notes) = (vec![], vec![], vec![], vec![]);
        let mut signatures = Vec::new();
        let sort = |clip: Clip, split| {
            let take = (clip.id.clone(), Signature::of(&clip, clip.provenance.speed));
            match division.place(&clip.id, split) {
                Some(Split::Test) => (take, None, Some(clip)),
                Some(_) => (take, Some(Outline::of(&clip)), None),
                None => (take, None, None),
            }
        };
        read_in_batches(&inputs, &options.reading, proceed, sort, |batch| {
            for read in batch {
                match read {
                    Ok(((id, signature), outline, clip)) => {
                        ids.push(id);
                        signatures.push(signature);
                        train.extend(outline);
                        test.extend(clip);
                    }
                    Err(error) => note_refusal(&error, &mut notes),
                }
            }
        })?;
        let unread = notes.len();
        division.twins_of_test = twins_of(&test, &ids, &signatures, proceed)?;
        let twins: Vec<_> =
            train.extract_if(.., |clip| division.twins_of_test.contains(&clip.id)).collect();
        notes.extend(twins.first().map(|first| {
            let message = format!(
                "did not train on {} that show the take of a test clip, first {}",
                counted(twins.len() as u64, "clip"),
                first.id
            );
            Note::new(Code::InbetweenTwinsOfTest, message)
        }));

        let place = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())).join(", ");
        let Some(example) = ids.first() else {
            let cause = notes.first().map_or("give BVH or npz files", Note::message);
            let message = format!("no motion could be read here; {cause}");
            return Err(Error::new(Code::InbetweenNoClips, message).in_file(place));
        };
        if test.is_empty() {
            let sought = match options.test[..] {
                [] => format!("is in a test split or has `{TEST_SUBJECT}` in its id"),
                _ => format!("matches {}", options.test.join(" or ")),
            };
            let message = format!("no clip {sought}; give --test a glob for ids such as {example}");
            return Err(Error::new(Code::InbetweenNoTestClips, message).in_file(place));
        }
        notes.extend(division.test.unused("--test", &ids));
        notes.extend(division.train.unused("--train", &ids));
        Ok(Self { inputs, division, train, test, notes, unread, changes })
    }

    pub(super) fn used(&self) -> Vec<Used> {
        let used = |id: &str, frames, is_test| Used { id: id.to_owned(), frames, is_test };
        let train = self.train.iter().map(|clip| used(&clip.id, clip.frames, false));
        train.chain(self.test.iter().map(|clip| used(&clip.id, clip.frames(), true))).collect()
    }

    /// Reads the training clips again, and holds them only if they are to be `kept`. The notes on
    /// reading come before the benchmark's own.
    pub(super) fn into_benchmark(
        self,
        options: &InbetweenOptions,
        kept: bool,
        proceed: Proceed,
    ) -> Result<Benchmark> {
        let Self { inputs, division, train: outlines, test, notes, .. } = self;
        let read_stats = |path| stats::read(path, test[0].provenance.unit);
        let statistics = options.stats.as_deref().map(read_stats).transpose()?;
        let if_training = |clip: Clip, split| {
            (division.place(&clip.id, split) == Some(Split::Train)).then_some(clip)
        };
        let read = |take: &mut dyn FnMut(Vec<Clip>)| {
            let hand_on =
                |batch: Vec<Result<_>>| take(batch.into_iter().flatten().flatten().collect());
            read_in_batches(&inputs, &options.reading, proceed, if_training, hand_on)
        };
        let train = TrainingClips { outlines, read: &read, kept };
        let mut benchmark = Benchmark::new(options.protocol.clone(), train, test, statistics)?;
        benchmark.notes.splice(..0, notes);
        Ok(benchmark)
    }
}

/// The files and then each dataset's clips, and how their frames may differ from those as recorded.
/// Each dataset is opened by itself so that its ids, which tell its takes, stay as they are.
fn open(paths: &[PathBuf], options: &InbetweenOptions) -> Result<(Vec<Input>, Vec<String>)> {
    let (datasets, files): (Vec<_>, Vec<_>) = paths.iter().partition(|path| is_dataset(path));
    for path in files.iter().filter(|path| split_glob(&path.to_string_lossy()).1.is_empty()) {
        path.metadata().map_err(|cause| Error::reading(path, &cause))?;
    }
    if let Some(path) = datasets.first()
        && files.is_empty()
        && options.reading != Overrides::default()
    {
        let message =
            "a dataset's files are read already; put options such as --unit in its recipe";
        return Err(Error::new(Code::InbetweenAlreadyRead, message).in_file(path.display()));
    }
    let rule = serde_json::to_value(&options.reading).unwrap_or_default();
    let mut changed =
        Vec::from_iter(changing_keys(&rule).map(|key| format!("an option set `{key}`")));
    let has_robot = &|_: &str| options.reading.robot.is_some();
    let open = OpenOptions { jobs: options.jobs, has_robot, ..Default::default() };
    let mut inputs = Source::open(&Spec::paths(files), &open)?.inputs;
    for path in datasets {
        let stored = Source::open(&Spec::paths([path]), &open)?.inputs;
        if let Some((reader, _)) = stored.first().and_then(Input::stored) {
            changed.extend(changes(&reader.dataset.manifest.recipe));
        }
        inputs.extend(stored);
    }
    Ok((inputs, changed))
}

fn split_of(input: &Input) -> Split {
    input.stored().map_or(Split::Train, |(_, row)| row.split)
}

/// Calls `take` with what `prepare` makes of each clip, or with its file's error, in order. They come
/// in batches because `take` works on all threads too.
fn read_in_batches<T: Send>(
    inputs: &[Input],
    overrides: &Overrides,
    proceed: Proceed,
    prepare: impl Fn(Clip, Split) -> T + Sync,
    mut take: impl FnMut(Vec<Result<T>>),
) -> Result<()> {
    let load = |input: &Input| match input.load(overrides, &Limits::default()) {
        Ok(clips) => clips.into_iter().map(|clip| Ok(prepare(clip, split_of(input)))).collect(),
        Err(error) => vec![Err(error)],
    };
    let (batch_bytes, mut bytes) = (BATCH_BYTES * rayon::current_num_threads() as u64, 0);
    let ends_batch = |input: &Input| {
        bytes = bytes % batch_bytes + input.bytes.min(BATCH_BYTES);
        bytes >= batch_bytes
    };
    for batch in inputs.split_inclusive(ends_batch) {
        proceed()?;
        take(batch.par_iter().flat_map_iter(load).collect());
    }
    Ok(())
}

/// Those of `ids` that share a take with a test clip, by the tags in their ids or by their motion.
fn twins_of(
    test: &[Clip],
    ids: &[String],
    signatures: &[Signature],
    proceed: Proceed,
) -> Result<HashSet<String>> {
    let (mut sets, mut takes) = (DisjointSets::new(ids.len()), HashMap::new());
    for (index, id) in ids.iter().enumerate() {
        sets.join(*takes.entry(take_of(id)).or_insert(index), index);
    }
    twins::find(signatures, proceed)?.iter().for_each(|pair| sets.join(pair.longer, pair.shorter));
    let roots = sets.roots();
    let held_out: HashSet<_> = test.iter().map(|clip| roots[takes[&take_of(&clip.id)]]).collect();
    let twins = ids.iter().zip(&roots).filter(|(_, root)| held_out.contains(root));
    Ok(twins.map(|(id, _)| id.clone()).collect())
}

/// The clips of a damaged shard share one note.
fn note_refusal(error: &Error, notes: &mut Vec<Note>) {
    let note = Note::new(error.kind(), format!("left out {}", error.sentence()));
    if !notes.contains(&note) {
        notes.push(note);
    }
}

struct Division {
    test: Patterns,
    train: Patterns,
    /// Whether a dataset says what to test on.
    has_split: bool,
    /// The ids of the test clips and of all that share a take with one.
    twins_of_test: HashSet<String>,
}

impl Division {
    /// Test, train or neither, for a clip that was stored in `split`.
    fn place(&self, id: &str, split: Split) -> Option<Split> {
        let held_out = if self.has_split { split == Split::Test } else { is_test_subject(id) };
        if self.test.fit(id).unwrap_or(held_out) {
            return Some(Split::Test);
        }
        let is_training = self.train.fit(id).unwrap_or(split == Split::Train);
        (is_training && !self.twins_of_test.contains(id)).then_some(Split::Train)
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
        self.0.iter().map(|glob| matches_id(glob, id)).reduce(|a, b| a || b)
    }

    /// A note for each glob that matches nothing, since a typo would silently change the split.
    fn unused(&self, flag: &str, ids: &[String]) -> impl Iterator<Item = Note> {
        let is_unused = |glob: &&GlobMatcher| !ids.iter().any(|id| matches_id(glob, id));
        self.0.iter().filter(is_unused).map(move |glob| {
            Note::new(Code::InbetweenUnusedGlob, format!("{flag} {} matches no clip", glob.glob()))
        })
    }
}
