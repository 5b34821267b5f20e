//! Finds the three joints of an arm or a leg in a symmetric pair of chains.
//!
//! Every choice of three joints gets a cost, in squared deviations from human proportions.

use super::names::{self, Name, Words};
use super::survey::Survey;

/// Joints. No limb ends further down its chain, and the search is cubic in this.
const MAX_CHAIN: usize = 14;
/// The cost of a joint inside a bone. Twist joints occur, but most joints are real.
const INNER_JOINT: f32 = 1.5;
/// The cost of a fork inside a bone. Fingers and muscles branch off real joints.
const INNER_FORK: f32 = 5.0;
/// The cost of a bone that bends at an inner joint, for each share of its length lost to the bend.
const BEND: f32 = 60.0;
/// The cost bonus of a matching name: enough to break a near tie, and no more.
const FITTING_NAME: f32 = 1.5;
/// The cost of each step down the chain, so that the first of coinciding joints is taken.
const STEP: f32 = 0.01;
/// The cap on the cost of a long hand or foot, since a hand may hold a prop.
const LONG_END: f32 = 8.0;
/// The cost of two limbs that start at one point, where clavicles and pelvis helpers often do.
const SHARED_START: f32 = 6.0;
/// The cost above which a chain is no such limb.
const WORST_FIT: f32 = 16.0;
/// Share of a bone under which a step along it is only rounding.
const NO_LENGTH: f32 = 0.01;

/// A Gaussian prior: the mean, and the deviation that costs 1.
#[derive(Clone, Copy)]
struct Prior(f32, f32);

impl Prior {
    fn cost_above(self, value: f32) -> f32 {
        let deviations = (value - self.0).max(0.0) / self.1;
        deviations * deviations
    }

    fn cost_of_ratio(self, value: f32) -> f32 {
        let deviations = libm::logf(value / self.0) / self.1;
        deviations * deviations
    }
}

/// The proportions of a kind of limb.
pub(super) struct Proportions {
    /// The lower bone over the upper.
    ratio: Prior,
    /// The bones before the limb, in limb lengths: the pelvis, or the upper chest and clavicle.
    lead: Prior,
    /// The foot or hand, in limb lengths.
    end: Prior,
    words: [Words; 3],
}

pub(super) const LEG: Proportions = Proportions {
    ratio: Prior(1.0, 0.17),
    lead: Prior(0.2, 0.1),
    end: Prior(0.4, 0.1),
    words: names::LEG,
};
pub(super) const ARM: Proportions = Proportions {
    ratio: Prior(0.85, 0.27),
    lead: Prior(0.8, 0.25),
    end: Prior(0.45, 0.15),
    words: names::ARM,
};

/// Two arms or two legs. Which of the two is left is not known yet.
#[derive(Clone, Copy)]
pub(super) struct Limbs {
    /// The joint that both hang from.
    pub(super) fork: usize,
    /// The first joint of each chain.
    pub(super) tops: [usize; 2],
    /// Hips or shoulders.
    pub(super) upper: [usize; 2],
    /// Knees or elbows.
    pub(super) hinge: [usize; 2],
    /// Ankles or wrists.
    pub(super) lower: [usize; 2],
    /// Of both bones together.
    pub(super) length: f32,
    pub(super) cost: f32,
}

impl Limbs {
    pub(super) fn swap(&mut self) {
        for twins in [&mut self.tops, &mut self.upper, &mut self.hinge, &mut self.lower] {
            twins.swap(0, 1);
        }
    }
}

/// Two sibling chains, walked in lockstep so that both sides get the same answer.
pub(super) struct ChainPair<'a> {
    survey: &'a Survey<'a>,
    fork: usize,
    steps: Vec<[usize; 2]>,
    /// The length of the bones from the fork to each step.
    along: Vec<f32>,
    names: Vec<Name>,
}

impl<'a> ChainPair<'a> {
    pub(super) fn new(survey: &'a Survey, fork: usize, [a, b]: [usize; 2]) -> Self {
        let steps = survey.chain(a).zip(survey.chain(b)).take(MAX_CHAIN);
        let steps: Vec<[usize; 2]> = steps.map(Into::into).collect();
        let along = steps.iter().scan(0.0, |sum, &[a, b]| {
            *sum += 0.5 * (survey.bone[a] + survey.bone[b]);
            Some(*sum)
        });
        let names = steps.iter().map(|step| Name::new(survey.name(step[0]))).collect();
        Self { survey, fork, along: along.collect(), names, steps }
    }

    /// The lowest-cost assignment of the chains to limbs of `shape`, if it is under [`WORST_FIT`].
    pub(super) fn fit(&self, kind: &Proportions) -> Option<Limbs> {
        let count = self.steps.len();
        let own_costs = kind.words.map(|words| {
            let cost = |(step, name): (usize, &Name)| {
                // `LeftHandIndex1` is no hand.
                let fits = name.has(words) && name.finger().is_none();
                STEP * step as f32 - if fits { FITTING_NAME } else { 0.0 }
            };
            self.names.iter().enumerate().map(cost).collect::<Vec<_>>()
        });
        let choices = (0..count)
            .flat_map(|a| (a + 1..count).flat_map(move |b| (b + 1..count).map(move |c| [a, b, c])));
        let (mut least, mut best) = (WORST_FIT, None);
        for [a, b, c] in choices {
            let own = own_costs[0][a] + own_costs[1][b] + own_costs[2][c];
            let cost = own + self.proportions(kind, [a, b, c]);
            // Bends need the poses, so they are measured only where they can decide.
            if cost < least {
                let cost = cost + self.inner_joints([a, b, c]);
                if cost < least {
                    (least, best) = (cost, Some([a, b, c]));
                }
            }
        }
        best.map(|[a, b, c]| Limbs {
            fork: self.fork,
            tops: self.steps[0],
            upper: self.steps[a],
            hinge: self.steps[b],
            lower: self.steps[c],
            length: self.along[c] - self.along[a],
            cost: least,
        })
    }

    fn proportions(&self, kind: &Proportions, [a, b, c]: [usize; 3]) -> f32 {
        let (upper, lower) = (self.along[b] - self.along[a], self.along[c] - self.along[b]);
        if upper <= 0.0 || lower <= 0.0 {
            return f32::INFINITY;
        }
        let [one, other] = self.steps[c].map(|joint| self.survey.reach[joint]);
        let start = if self.along[a] < NO_LENGTH * upper { SHARED_START } else { 0.0 };
        start
            + kind.ratio.cost_of_ratio(lower / upper)
            + kind.lead.cost_above(self.along[a] / (upper + lower))
            + kind.end.cost_above(one.min(other) / (upper + lower)).min(LONG_END)
    }

    /// The cost of taking several steps for one bone, in either bone of a limb.
    fn inner_joints(&self, [a, b, c]: [usize; 3]) -> f32 {
        let (upper, lower) = (self.inside(a, b), self.inside(b, c));
        // A rig with one twist joint is likely to have more, so further ones cost little.
        INNER_JOINT * (upper.0.max(lower.0) as f32).sqrt() + upper.1 + lower.1
    }

    /// How many joints lie inside a bone, and the cost of their being unlike twist joints.
    fn inside(&self, from: usize, to: usize) -> (usize, f32) {
        let length = self.along[to] - self.along[from];
        let steps = self.along[from..=to].windows(2);
        let parts = steps.filter(|pair| pair[1] - pair[0] > NO_LENGTH * length).count();
        if parts <= 1 {
            return (0, 0.0);
        }
        let span = |side: usize| self.survey.distance(self.steps[from][side], self.steps[to][side]);
        let bend = (1.0 - 0.5 * (span(0) + span(1)) / length).max(0.0);
        let between = self.steps[from + 1..to].iter();
        let forks = between.filter(|step| self.survey.children[step[0]].len() > 1).count();
        (parts - 1, BEND * bend + INNER_FORK * forks as f32)
    }
}
