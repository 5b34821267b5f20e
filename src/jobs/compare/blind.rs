//! Making a blind study: a page of pairs for the viewers, and a key that stays with its maker.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::CompareOptions;
use super::pairing::{Loaded, Side, partner};
use super::scorer::names;
use crate::base::{Checksum, Code, Error, Monitor, Note, Result, counted, guarded};
use crate::dataset::read_consistently;
use crate::eval::blind::{Key, KeyPair};
use crate::eval::compare::{Gaps, Measure, PairOptions, Track, made_alike, pair};
use crate::jobs::page::{check_page, save_page};
use crate::motion::{Clip, Overrides};
use crate::output::{Policy, Replace};
use crate::quality;
use crate::report::{BlindPage, BlindPair};

/// Measures of a clip by itself, and against a reference. Less is better for all.
const OWN_MEASURES: [&str; 5] =
    ["skate_m_per_s", "floating_m", "penetration_max_m", "jitter_m", "pop_m"];
const ERRORS: [Measure; 3] = [Measure::PositionRmse, Measure::RotationError, Measure::VelocityRmse];
/// Seconds. Nobody can judge a shorter motion.
const SHORTEST_S: f64 = 0.2;
const NO_SUCH_CLIP: &str = "there is no clip of this id";

/// The keys are the command's flags.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct BlindOptions {
    /// The two candidates, after a reference if there is one.
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) report: PathBuf,
    pub(crate) questions: Vec<String>,
    /// The most to show.
    pub(crate) pairs: usize,
    /// The most to show of each clip.
    pub(crate) seconds: f64,
    pub(crate) seed: u64,
    #[serde(skip)]
    pub(crate) reading: Overrides,
}

impl Default for BlindOptions {
    fn default() -> Self {
        Self {
            paths: Vec::new(),
            report: "blind.html".into(),
            questions: ["foot contact", "smoothness", "overall"].map(str::to_owned).into(),
            pairs: 20,
            seconds: 10.0,
            seed: 0,
            reading: Overrides::default(),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct BlindStudy {
    pub(crate) page: PathBuf,
    pub(crate) key: PathBuf,
    pub(crate) study: String,
    pub(crate) candidates: [String; 2],
    pub(crate) questions: Vec<String>,
    pub(crate) pairs: usize,
    pub(crate) notes: Vec<Note>,
}

/// Writes the page, and its key beside it.
pub(crate) fn blind(options: &BlindOptions, monitor: &dyn Monitor) -> Result<BlindStudy> {
    options.check()?;
    check_page(&options.report)?;
    let paths = Vec::from_iter(&options.paths);
    let choose = || Chooser::new(options)?.choose(monitor);
    let (mut chosen, notes) = read_consistently(&paths, |_| false, choose)?;
    assign_sides(&mut chosen, options.seed);
    let (pairs, shown): (Vec<_>, Vec<_>) = chosen.into_iter().unzip();
    let page = BlindPage { pairs: &shown, questions: &options.questions };
    let named = names(&options.paths[options.paths.len() - 2..]);
    let candidates = [0, 1].map(|index| named[index].clone());
    let key = Key { study: page.study(), candidates, questions: options.questions.clone(), pairs };
    let key_path = options.report.with_extension("key.json");
    save_key(&key, &key_path)?;
    save_page(&options.report, &page.render())?;
    let Key { study, candidates, questions, .. } = key;
    let (page, pairs) = (options.report.clone(), shown.len());
    Ok(BlindStudy { page, key: key_path, study, candidates, questions, pairs, notes })
}

impl BlindOptions {
    fn check(&self) -> Result<()> {
        let questions = &self.questions;
        let is_sound = |at: usize| {
            !questions[at].trim().is_empty() && !questions[..at].contains(&questions[at])
        };
        let fault = if !(2..=3).contains(&self.paths.len()) {
            "a blind study is of two candidates; give those two, after a reference if there is one"
        } else if questions.is_empty() || !(0..questions.len()).all(is_sound) {
            "give at least one question, none empty and none twice"
        } else if self.pairs == 0 {
            "`pairs` must be 1 or more"
        } else if !(SHORTEST_S..=f64::MAX).contains(&self.seconds) {
            "`seconds` must be 0.2 or more"
        } else {
            return Ok(());
        };
        Err(Error::new(Code::SettingsBadValue, fault))
    }
}

/// Answers mean nothing without their key, so no other key ever takes its place.
fn save_key(key: &Key, path: &Path) -> Result<()> {
    let text = serde_json::to_string_pretty(key).expect("plain data has a JSON form") + "\n";
    if Checksum::of_file(path).is_ok_and(|old| old != Checksum::of(text.as_bytes())) {
        let message = "this may be the key of another study, whose answers would be lost with it; \
                       delete it, or give `--report` another name";
        return Err(Error::new(Code::BlindKeyTaken, message).in_file(path.display()));
    }
    Policy::new(Replace::Recorded(&[])).save(path, text.as_bytes())
}

/// Puts each candidate on the left in half of the pairs, which cancels a liking for one side. The
/// draw goes by the clips' ids, which the page lacks, so the seed alone does not give it away.
fn assign_sides(chosen: &mut [(KeyPair, BlindPair)], seed: u64) {
    let ids = Vec::from_iter(chosen.iter().map(|(key, _)| &key.clip_id));
    let salt = Checksum::of_value(&ids).to_string();
    // With an odd number, one more place gives each candidate the same chance of the last pair.
    let mut order = Vec::from_iter(0..chosen.len().next_multiple_of(2));
    order.sort_by_cached_key(|index| draw(&format!("{salt}{index}"), seed));
    for &index in &order[..order.len() / 2] {
        if let Some((key, shown)) = chosen.get_mut(index) {
            key.swapped = true;
            shown.swap();
        }
    }
}

fn draw(text: &str, seed: u64) -> u64 {
    XxHash3_64::oneshot_with_seed(seed, text.as_bytes())
}

type Chosen = Vec<(KeyPair, BlindPair)>;

struct Chooser<'a> {
    options: &'a BlindOptions,
    /// In the order of the options' paths, each with whether it pairs whatever its name.
    sides: Vec<(Side, bool)>,
}

impl<'a> Chooser<'a> {
    fn new(options: &'a BlindOptions) -> Result<Self> {
        let opening = CompareOptions { reading: options.reading.clone(), ..Default::default() };
        let mut sides: Vec<(Side, bool)> = Vec::new();
        for path in &options.paths {
            let mut side = Side::open(path, &opening)?;
            let is_pair = sides.first().is_some_and(|(first, _)| side.adopt_id_of(first));
            sides.push((side, is_pair));
        }
        Ok(Self { options, sides })
    }

    /// The files that every side has, in a seeded order, with one of every take before a second of any.
    fn stems(&self) -> Vec<&str> {
        let (first, mut met) = (&self.sides[0].0, HashMap::new());
        let is_shared = |stem: &&str| self.sides.iter().all(|(side, _)| side.has(stem));
        let mut stems = Vec::from_iter(first.stems().filter(is_shared));
        stems.sort_by_cached_key(|stem| draw(stem, self.options.seed));
        let mut ranked = Vec::from_iter(stems.into_iter().map(|stem| {
            (*met.entry(first.take(stem)).and_modify(|count| *count += 1).or_insert(0), stem)
        }));
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().map(|(_, stem)| stem).collect()
    }

    /// For each input that some side lacks, the reason that it cannot be shown.
    fn unpaired(&self) -> Vec<String> {
        let mut lacking = BTreeMap::new();
        for ((side, _), path) in self.sides.iter().zip(&self.options.paths) {
            for id in self.sides.iter().flat_map(|(other, _)| other.unpaired_in(side)) {
                lacking.entry(id).or_insert(path.display());
            }
        }
        lacking.into_iter().map(|(id, path)| format!("{id}: {path}: {NO_SUCH_CLIP}")).collect()
    }

    /// Reads only as many files as it takes. The note counts the clips that could not be shown.
    fn choose(&self, monitor: &dyn Monitor) -> Result<(Chosen, Vec<Note>)> {
        let (mut chosen, mut left_out) = (Vec::new(), self.unpaired());
        for stem in self.stems() {
            if chosen.len() == self.options.pairs {
                break;
            }
            monitor.proceed()?;
            let load = |(index, (side, _)): (usize, &(Side, bool))| {
                let is_reference = index + 2 < self.sides.len();
                let gaps = if is_reference { Gaps::Mend } else { Gaps::Fail };
                side.load(stem, &self.options.reading, gaps)
            };
            let loaded = Vec::from_iter(self.sides.iter().enumerate().map(load));
            for (id, _) in &loaded[0] {
                match guarded(|| self.pair(id, &loaded)) {
                    _ if chosen.len() == self.options.pairs => break,
                    Ok(pair) => chosen.push(pair),
                    Err(fault) => left_out.push(format!("{id}: {}", fault.sentence())),
                }
            }
        }
        let (count, first) = (counted(left_out.len() as u64, "clip"), left_out.first());
        let message = first.map(|first| format!("left out {count}, such as {first}"));
        if chosen.is_empty() {
            let message = format!("there is no pair to show; {}", message.unwrap_or_default());
            return Err(Error::new(Code::BlindNoPair, message));
        }
        Ok((chosen, Vec::from_iter(message.map(|own| Note::new(Code::BlindLeftOut, own)))))
    }

    fn pair(&self, id: &str, loaded: &[Vec<Loaded>]) -> Result<(KeyPair, BlindPair)> {
        let unfit = |message: &str| Error::new(Code::BlindNoPair, message);
        let clip = |index: usize| {
            let found = partner(id, loaded[0].len(), &loaded[index], self.sides[index].1);
            let cause = match found.map(|(_, track)| track) {
                Some(Ok(Track::Clip(clip))) => return Ok(clip),
                Some(Err(error)) => return Err(error.clone()),
                Some(Ok(Track::Broken(_))) => "it has a frame that is not finite",
                Some(Ok(Track::Points(_))) => "it is plain points, and only skeletons are drawn",
                None => NO_SUCH_CLIP,
            };
            Err(unfit(cause).in_file(self.options.paths[index].display()))
        };
        let clips = (0..loaded.len()).map(clip).collect::<Result<Vec<_>>>()?;
        let (reference, candidates) = clips.split_last_chunk().expect("there are two or three");
        let alike = made_alike(*candidates, self.options.seconds)?;
        if alike[0].frames() < alike[0].frames_in(SHORTEST_S as f32).max(2) {
            return Err(unfit("it is too short to judge"));
        }
        let shown = BlindPair::new(&alike).ok_or_else(|| unfit("the two have other props"))?;
        let seconds = alike[0].frames() as f64 / alike[0].fps();
        let [first, second] = [0, 1].map(|index| {
            let mut scores = own_scores(&alike[index]);
            scores.extend(reference.iter().flat_map(|own| errors(own, candidates[index], seconds)));
            scores
        });
        let both = |(name, &own): (&String, &f32)| Some((name.clone(), [own, *second.get(name)?]));
        let (scores, take) = (first.iter().filter_map(both).collect(), self.sides[0].0.take(id));
        Ok((KeyPair { clip_id: id.to_owned(), take, swapped: false, scores }, shown))
    }
}

/// Over the level floor that the page draws.
fn own_scores(clip: &Clip) -> BTreeMap<String, f32> {
    let all = quality::measure(clip, |at| at.y, 0.0);
    let score =
        |name: &str| Some((name.to_owned(), *all.get(&format!("{}{name}", quality::PREFIX))?));
    OWN_MEASURES.into_iter().filter_map(score).collect()
}

/// The mean errors of the first `seconds`. There are none if the two cannot be compared.
fn errors(reference: &Clip, candidate: &Clip, seconds: f64) -> Vec<(String, f32)> {
    let [reference, candidate] = [reference, candidate].map(|clip| Track::Clip(clip.clone()));
    let Ok(pair) = pair(&reference, &candidate, &PairOptions::default()) else { return Vec::new() };
    let curves = pair.curves.iter().filter(|curve| ERRORS.contains(&curve.measure));
    let means = curves.map(|curve| {
        let frames = ((seconds * pair.fps).round() as usize).clamp(1, curve.values.len());
        let sum: f64 = curve.values[..frames].iter().copied().map(f64::from).sum();
        (curve.measure.name().to_owned(), (sum / frames as f64) as f32)
    });
    means.collect()
}
