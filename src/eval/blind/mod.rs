//! Blind paired viewing: a study's key, its viewers' answers, and what they add up to.

mod share;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use share::Vote;
pub(crate) use share::{FEWEST_VIEWERS, Share};

/// All that the page must not say.
#[derive(Serialize, Deserialize)]
pub(crate) struct Key {
    /// The id that the page and its answers bear.
    pub(crate) study: String,
    pub(crate) candidates: [String; 2],
    pub(crate) questions: Vec<String>,
    /// In the page's order.
    pub(crate) pairs: Vec<KeyPair>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct KeyPair {
    pub(crate) clip_id: String,
    /// Shared by the mirror images, pieces and speed copies of one recording.
    pub(crate) take: String,
    /// Whether the second candidate is on the left.
    pub(crate) swapped: bool,
    /// By measure, each candidate's score on what is shown. Less is better.
    pub(crate) scores: BTreeMap<String, [f32; 2]>,
}

/// The file that the page saves.
#[derive(Deserialize)]
pub(crate) struct Answers {
    pub(crate) study: String,
    /// Drawn at random when a viewer first opens the page.
    pub(crate) viewer: String,
    /// How many times the viewer had answered, so the later of two saves has the higher.
    pub(crate) revision: u64,
    /// For each pair and question. `None` is not answered.
    pub(crate) answers: Vec<Vec<Option<Choice>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Choice {
    Left,
    Right,
    /// No clear difference.
    Same,
}

/// What the viewers said to one question. A share is `None` if no answer counts towards it.
#[derive(Serialize)]
pub(crate) struct Question {
    pub(crate) question: String,
    /// For each candidate, the answers that chose it.
    pub(crate) chosen: [Option<Share>; 2],
    pub(crate) no_difference: Option<Share>,
    /// The first candidate's share, when "no clear difference" counts half for each.
    pub(crate) preference: Option<Share>,
    /// The candidate that is preferred, if the interval of `preference` leaves out a half.
    pub(crate) preferred: Option<String>,
    /// Of the answers that chose a side, those that chose the left.
    pub(crate) left: Option<Share>,
    /// By measure: of the answers that chose a side where the scores differ, those that chose the
    /// better score.
    pub(crate) agreement: BTreeMap<String, Share>,
}

impl Key {
    pub(crate) fn fits(&self, file: &Answers) -> bool {
        file.answers.len() == self.pairs.len()
            && file.answers.iter().all(|row| row.len() == self.questions.len())
    }

    /// Each of `viewers` is another person, and [fits](Key::fits).
    pub(crate) fn tally(&self, viewers: &[Answers]) -> Vec<Question> {
        (0..self.questions.len()).map(|index| self.question(index, viewers)).collect()
    }

    fn question(&self, index: usize, viewers: &[Answers]) -> Question {
        let share = |value: &dyn Fn(&KeyPair, Choice) -> Option<f64>| {
            let votes = viewers.iter().enumerate().flat_map(|(viewer, file)| {
                self.pairs.iter().zip(&file.answers).filter_map(move |(pair, row)| {
                    Some(Vote { viewer, take: &pair.take, value: value(pair, row[index]?)? })
                })
            });
            Share::of(&Vec::from_iter(votes))
        };
        let chose = |who| share(&|pair, choice| Some((pair.chosen(choice) == who).into()));
        let agreement = |measure: &String| {
            let agrees = |pair: &KeyPair, choice| {
                let (scores, chosen) = (pair.scores.get(measure)?, pair.chosen(choice)?);
                let (own, other) = (scores[chosen], scores[1 - chosen]);
                differ(own, other).then(|| (own < other).into())
            };
            Some((measure.clone(), share(&agrees)?))
        };
        let measures = BTreeSet::from_iter(self.pairs.iter().flat_map(|pair| pair.scores.keys()));
        let preference =
            share(&|pair, choice| Some(pair.chosen(choice).map_or(0.5, |who| 1.0 - who as f64)));
        let interval = preference.and_then(|own| own.interval);
        let preferred = interval.filter(|own| own.low > 0.5 || own.high < 0.5);
        Question {
            question: self.questions[index].clone(),
            chosen: [chose(Some(0)), chose(Some(1))],
            no_difference: chose(None),
            preference,
            preferred: preferred.map(|own| self.candidates[usize::from(own.high < 0.5)].clone()),
            left: share(&|_, choice| {
                (choice != Choice::Same).then(|| (choice == Choice::Left).into())
            }),
            agreement: measures.into_iter().filter_map(agreement).collect(),
        }
    }
}

impl KeyPair {
    /// The index of the candidate that was on this side.
    fn chosen(&self, choice: Choice) -> Option<usize> {
        (choice != Choice::Same).then(|| usize::from((choice == Choice::Left) == self.swapped))
    }
}

/// Whether two scores differ by more than the rounding of files and of float32 can explain.
fn differ(one: f32, other: f32) -> bool {
    /// In the score's unit, and as a share of the larger.
    const ROUNDING: [f32; 2] = [1e-5, 1e-3];
    (one - other).abs() > ROUNDING[0] + ROUNDING[1] * one.max(other)
}
