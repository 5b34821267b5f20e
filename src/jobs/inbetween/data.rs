//! Reading the clips and telling training from test.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use globset::GlobMatcher;
use serde::Deserialize;
use serde_json::Value;

use super::sources::Sources;
use super::{InbetweenOptions, stats};
use crate::base::{Code, Error, Note, Result, counted};
use crate::dataset::Split;
use crate::eval::inbetween::{Benchmark, Outline, Proceed, TrainingClips, Used};
use crate::math::DisjointSets;
use crate::motion::{Clip, Unit, Up, take_of};
use crate::source::glob;
use crate::twins::{self, Signature};

/// The word in a clip's id that holds it out when nothing else says what to test on.
const TEST_SUBJECT: &str = "subject5";
/// The stages that leave every frame as it was.
const ANNOTATING_OPS: [&str; 3] = ["contacts", "gait", "features"];
/// The keys of a rule that leave every frame as it was.
const DESCRIBING_KEYS: [&str; 4] = ["match", "labels", "roles", "contact_points"];
/// Metres. LAFAN1 is in centimetres with Y up, so stating either changes nothing.
const LAFAN1_UNIT: f64 = 0.01;

/// The test clips, and a way back to the training clips, which are most of the data.
pub(super) struct Data<'a> {
    sources: Sources<'a>,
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

impl<'a> Data<'a> {
    pub(super) fn read(
        paths: &[PathBuf],
        options: &'a InbetweenOptions,
        proceed: Proceed,
    ) -> Result<Self> {
        let globs = (Patterns::new(&options.test)?, Patterns::new(&options.train)?);
        let sources = Sources::find(paths, &options.reading, proceed)?;
        let has_split = sources.have_test_split();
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
        sources.read(proceed, sort, |batch| {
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
        let rule = serde_json::to_value(&options.reading).unwrap_or_default();
        let recipes = sources.datasets.iter().map(|stored| &stored.dataset.manifest.recipe);
        let by_options = changing_keys(&rule).map(|key| format!("an option set `{key}`"));
        let changes = by_options.chain(recipes.flat_map(changes)).collect();
        Ok(Self { sources, division, train, test, notes, unread, changes })
    }

    pub(super) fn used(&self) -> Vec<Used> {
        let used = |id: &str, frames, is_test| Used { id: id.to_owned(), frames, is_test };
        let train = self.train.iter().map(|clip| used(&clip.id, clip.frames, false));
        train.chain(self.test.iter().map(|clip| used(&clip.id, clip.frames(), true))).collect()
    }

    /// With the notes on reading before its own. The training clips are read again, and stay in
    /// memory only if they are to be `kept`.
    pub(super) fn into_benchmark(
        self,
        options: &InbetweenOptions,
        kept: bool,
        proceed: Proceed,
    ) -> Result<Benchmark> {
        let Self { sources, division, train: outlines, test, notes, .. } = self;
        let read_stats = |path| stats::read(path, test[0].provenance.unit);
        let statistics = options.stats.as_deref().map(read_stats).transpose()?;
        let if_training = |clip: Clip, split| {
            (division.place(&clip.id, split) == Some(Split::Train)).then_some(clip)
        };
        let read = |take: &mut dyn FnMut(Vec<Clip>)| {
            let hand_on =
                |batch: Vec<Result<_>>| take(batch.into_iter().flatten().flatten().collect());
            sources.read(proceed, if_training, hand_on)
        };
        let train = TrainingClips { outlines, read: &read, kept };
        let mut benchmark = Benchmark::new(options.protocol.clone(), train, test, statistics)?;
        benchmark.notes.splice(..0, notes);
        Ok(benchmark)
    }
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
        self.0.iter().map(|glob| matches(glob, id)).reduce(|a, b| a || b)
    }

    /// A slip in one of several globs would otherwise change the split unseen.
    fn unused(&self, flag: &str, ids: &[String]) -> impl Iterator<Item = Note> {
        let is_unused = |glob: &&GlobMatcher| !ids.iter().any(|id| matches(glob, id));
        self.0.iter().filter(is_unused).map(move |glob| {
            Note::new(Code::InbetweenUnusedGlob, format!("{flag} {} matches no clip", glob.glob()))
        })
    }
}

fn matches(glob: &GlobMatcher, id: &str) -> bool {
    glob.is_match(id) || glob.is_match(id.rsplit('/').next().unwrap_or(id))
}
