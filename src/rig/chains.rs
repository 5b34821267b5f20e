//! Pairs of like chains of joints, any of which may be two arms or two legs.

use std::collections::BTreeMap;

use super::names::{self, Name, Words};
use super::survey::Survey;
use crate::motion::Side;

/// How many of a joint's children, and then how many pairs of chains, are tried, longest first.
const CANDIDATES: usize = 10;
/// Joints. No limb ends further down its chain, and the search for one is cubic in this.
const MAX_CHAIN: usize = 14;
/// Share by which twin bones may differ. Skeletons fitted to an actor differ by a tenth.
const ASYMMETRY: f32 = 0.25;
/// The share of its length that a chain counts for when it starts with a control or a prop.
const NO_BODY_PART: f32 = 0.3;
/// The same for one whose first joint moves no vertex.
const UNSKINNED: f32 = 0.6;
/// Share of its length by which a bone between two named joints may stretch in most frames.
const STRETCH: f32 = 0.1;

/// What the three joints of a limb are called, the surest words first. Each is the whole of a name
/// but for its side, and for words before it such as `DEF`.
pub(super) type Spellings = [Words; 3];
pub(super) const LEG: Spellings = [
    &["thigh", "thighbend", "upleg", "upperleg", "femur", "hip", "leg"],
    &["knee", "shin", "calf", "lowerleg", "lowleg", "tibia", "leg"],
    &["ankle", "foot"],
];
pub(super) const ARM: Spellings = [
    &["upperarm", "uparm", "shldr", "shldrbend", "humerus", "arm", "shoulder"],
    &["elbow", "forearm", "forearmbend", "lowerarm", "lowarm"],
    &["wrist", "hand"],
];

/// Two chains, walked in lockstep so that both sides get the same answer.
pub(super) struct ChainPair<'a> {
    pub(super) survey: &'a Survey<'a>,
    /// The joint that both hang from.
    pub(super) fork: usize,
    pub(super) steps: Vec<[usize; 2]>,
    /// The length of the bones from the fork to each step, and then to the End Sites if any.
    pub(super) along: Vec<f32>,
    /// One for each of `along`.
    pub(super) names: Vec<Name>,
}

impl<'a> ChainPair<'a> {
    pub(super) fn new(survey: &'a Survey, fork: usize, steps: Vec<[usize; 2]>) -> Self {
        let bones = (0..steps.len()).map(|step| bones(survey, fork, &steps, step));
        let bones = bones.map(|[one, other]| 0.5 * (one + other));
        let tip = steps.last().and_then(|last| {
            let [a, b] = last.map(|joint| survey.skeleton[joint].end_site.map(|tip| tip.norm()));
            Some(0.5 * (a? + b?)).filter(|&length| length > 0.0)
        });
        let along = bones.chain(tip).scan(0.0, |sum, bone| {
            *sum += bone;
            Some(*sum)
        });
        let names = steps.iter().map(|step| survey.name(step[0])).chain(tip.map(|_| ""));
        Self { survey, fork, along: along.collect(), names: names.map(Name::new).collect(), steps }
    }

    /// The share by which the two chains' bones differ between two steps.
    pub(super) fn unevenness(&self, from: usize, to: usize) -> f32 {
        let steps = from + 1..self.steps.len().min(to + 1);
        let bones = steps.map(|step| bones(self.survey, self.fork, &self.steps, step));
        let gap: f32 = bones.map(|[one, other]| (one - other).abs()).sum();
        gap / (self.along[to] - self.along[from])
    }
}

/// The lengths of the two bones that lead to a step.
fn bones(survey: &Survey, fork: usize, steps: &[[usize; 2]], step: usize) -> [f32; 2] {
    [0, 1].map(|side| {
        let joint = steps[step][side];
        let before = if step == 0 { fork } else { steps[step - 1][side] };
        let is_child = survey.skeleton[joint].parent == Some(before);
        if is_child { survey.bone[joint] } else { survey.distance(before, joint) }
    })
}

/// The chains that hang in pairs from one joint, longest first.
pub(super) fn siblings<'a>(survey: &'a Survey) -> impl Iterator<Item = ChainPair<'a>> {
    let mut pairs = Vec::new();
    for (fork, children) in survey.children.iter().enumerate().filter(|(_, all)| all.len() > 1) {
        let tops = children.iter().filter(|&&top| !survey.children[top].is_empty());
        let mut tops: Vec<_> = tops.map(|&j| (standing(survey, j) * survey.reach[j], j)).collect();
        tops.sort_by(|a, b| b.0.total_cmp(&a.0));
        tops.truncate(CANDIDATES);
        for (i, &(_, a)) in tops.iter().enumerate() {
            let twins = tops[i + 1..].iter().filter(|&&(_, b)| start_alike(survey, [a, b]));
            pairs.extend(twins.map(|&(size, b)| (size, fork, [a.min(b), a.max(b)])));
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let pair = move |(_, fork, tops)| ChainPair::new(survey, fork, walk(survey, tops).collect());
    pairs.into_iter().take(CANDIDATES).map(pair)
}

/// `tops`, then the children on which both chains go on, and so forth.
pub(super) fn walk(survey: &Survey, tops: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    std::iter::successors(Some(tops), |&step| next_step(survey, step)).take(MAX_CHAIN)
}

/// The like children that reach furthest. This passes over what only one side holds.
fn next_step(survey: &Survey, step: [usize; 2]) -> Option<[usize; 2]> {
    let [ones, others] = step.map(|joint| &survey.children[joint][..]);
    if let ([one], [other]) = (ones, others) {
        return Some([*one, *other]);
    }
    let [ones, others] = [ones, others].map(|children| {
        let size = |j: usize| standing(survey, j) * (survey.bone[j] + survey.reach[j]);
        children.iter().take(CANDIDATES).map(|&j| (j, size(j))).collect::<Vec<_>>()
    });
    let pairs = ones.iter().flat_map(|&(a, one)| {
        let gap = move |b: usize| (survey.bone[a] - survey.bone[b]).abs();
        others.iter().map(move |&(b, other)| ([a, b], one.min(other) - gap(b)))
    });
    pairs.reduce(|best, pair| if pair.1 > best.1 { pair } else { best }).map(|(step, _)| step)
}

/// How much a joint counts as part of the body, from 0 to 1.
fn standing(survey: &Survey, joint: usize) -> f32 {
    if survey.is_control(joint) || survey.is_prop(joint) {
        NO_BODY_PART
    } else if survey.deforms(joint) == Some(false) {
        UNSKINNED
    } else {
        1.0
    }
}

/// Only the first three bones are compared, since the hands may hold different things.
fn start_alike(survey: &Survey, tops: [usize; 2]) -> bool {
    let bones = walk(survey, tops).take(3).map(|step| step.map(|joint| survey.bone[joint]));
    let (gap, length) =
        bones.fold((0.0, 0.0), |(gap, length), [a, b]| (gap + (a - b).abs(), length + a.max(b)));
    gap <= ASYMMETRY * length
}

/// Left and right twins by their names alone, wherever they hang.
pub(super) struct Twins(BTreeMap<String, [Option<usize>; 2]>);

impl Twins {
    pub(super) fn of(survey: &Survey) -> Self {
        let mut twins = BTreeMap::<String, [Option<usize>; 2]>::new();
        for joint in (0..survey.skeleton.len()).filter(|&joint| !survey.is_control(joint)) {
            let name = survey.name(joint);
            let Some(side) = names::side_of_name(name) else { continue };
            let is_side = |word: &str| names::has_word(word, &["l", "r", "left", "right"]);
            let stem: String = names::words(name).filter(|word| !is_side(word)).collect();
            let both = twins.entry(stem.to_ascii_lowercase()).or_default();
            both[usize::from(side == Side::Right)].get_or_insert(joint);
        }
        Self(twins)
    }

    /// The twins whose names end in the first of `spellings` that any do, but for those `taken`.
    pub(super) fn called(&self, spellings: Words, taken: &[[usize; 2]]) -> Option<[usize; 2]> {
        spellings.iter().find_map(|spelling| {
            let named = self.0.iter().filter(|(stem, _)| stem.ends_with(spelling));
            let whole = named.filter_map(|(stem, &[left, right])| Some((stem, [left?, right?])));
            let free = whole.filter(|(_, pair)| !taken.contains(pair));
            free.min_by_key(|(stem, _)| stem.len()).map(|(_, pair)| pair)
        })
    }

    /// The named joints of a pair of limbs, if bones of steady and like lengths could join them.
    pub(super) fn chains<'a>(
        &self,
        survey: &'a Survey,
        spellings: Spellings,
    ) -> Option<ChainPair<'a>> {
        let mut steps = Vec::new();
        for words in spellings.into_iter().rev() {
            steps.insert(0, self.called(words, &steps)?);
        }
        let is_bone = |ends: &[[usize; 2]]| {
            let [left, right] =
                [0, 1].map(|side| steady_distance(survey, ends[0][side], ends[1][side]));
            left.zip(right).is_some_and(|(a, b)| (a - b).abs() <= ASYMMETRY * a.max(b))
        };
        let fork = survey.common_ancestor(steps[0][0], steps[0][1]);
        steps.windows(2).all(is_bone).then(|| ChainPair::new(survey, fork, steps))
    }
}

/// The distance between two joints, if it changes no more than a bone's length does.
pub(super) fn steady_distance(survey: &Survey, a: usize, b: usize) -> Option<f32> {
    let distance = |pose| (survey.at(pose)[a] - survey.at(pose)[b]).norm();
    let usual = survey.median(distance);
    (survey.median(|pose| (distance(pose) - usual).abs()) <= STRETCH * usual).then_some(usual)
}
