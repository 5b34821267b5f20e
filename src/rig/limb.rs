//! Finds the three joints of an arm or a leg in a symmetric pair of chains.
//!
//! Every choice of three joints gets a cost, in squared deviations from human proportions.

use std::ops::Range;

use super::chains::ChainPair;
use super::ends;
use super::names::{self, Name, Words};
use super::survey::{Posed, Survey};
use crate::math::{Vec3, midpoint};
use crate::motion::Side;

/// The cost of a joint inside a bone. Twist joints occur, but most joints are real.
const INNER_JOINT: f32 = 1.5;
/// The cost of a fork inside a bone. Fingers and muscles branch off real joints.
const INNER_FORK: f32 = 5.0;
/// The cost of a bone that bends at an inner joint, for each share of its length lost to the bend.
const BEND: f32 = 60.0;
/// The cost bonus of one matching name: enough to break a near tie, and no more.
const FITTING_NAME: f32 = 1.5;
/// The cost of a joint that is named as a twist joint, a clavicle or a prop.
const CONTRARY_NAME: f32 = 4.0;
/// The cost bonus of a limb whose hinge and end are both named as such, with a `POSSIBLE_RATIO`.
const NAMED_LIMB: f32 = 4.0;
/// The share of their cost that such a limb's proportions keep, since it may be a cartoon's.
const NAMED_PROPORTIONS: f32 = 0.25;
/// The lower bone over the upper. Names that give another ratio belong to the next joint.
const POSSIBLE_RATIO: Range<f32> = 0.45..2.5;
/// Deviations beyond which the cost of a ratio grows linearly (Huber's loss), for cartoons.
const USUAL_DEVIATIONS: f32 = 1.2;
/// The cost of each step down the chain, so that the first of coinciding joints is taken.
const STEP: f32 = 0.01;
/// The cap on the cost of a long hand or foot, since a hand may hold a prop.
const LONG_END: f32 = 8.0;
/// The cost of two limbs that start at one point, where clavicles and pelvis helpers often do.
const SHARED_START: f32 = 6.0;
/// The cost of limbs that hang from a joint far from them, such as the root.
const LOOSE_START: f32 = 6.0;
/// The cost of a limb that ends in an End Site, which more often ends a hand or a foot.
const TIP_ONLY: f32 = 3.0;
/// The cost above which a chain is no such limb.
const WORST_FIT: f32 = 16.0;
/// Share of a bone under which a step along it is only rounding.
const NO_LENGTH: f32 = 0.01;
/// The cost of each sign that chains are controls. It outweighs their being three times as long.
const CONTROL_SIGN: f32 = 12.0;
/// The cost of limbs that move no vertex. It is less, since rigid parts hang on joints unskinned.
const UNSKINNED: f32 = 5.0;
/// Share of its length that a limb spans in some pose. A foot-roll chain doubles back in all.
const UNFOLDED: f32 = 0.7;
/// The same for a hinge that straightens to 60 degrees. A prop sits at one angle to its hand.
const OPENS: f32 = 0.86;
/// The cost of a hinge that never does.
const NEVER_OPENS: f32 = 5.0;
/// The share by which the bones of twin limbs differ in length, as in a skeleton fitted to an actor.
const UNEVEN: Prior = Prior(0.02, 0.08);
/// Limb lengths by which the distance between hips, or between shoulders, may wander.
const STEADY_WIDTH: f32 = 0.15;

/// A Gaussian prior: the mean, and the deviation that costs 1.
#[derive(Clone, Copy)]
pub(super) struct Prior(pub(super) f32, pub(super) f32);

impl Prior {
    fn cost_above(self, value: f32) -> f32 {
        let deviations = (value - self.0).max(0.0) / self.1;
        deviations * deviations
    }

    fn cost_below(self, value: f32) -> f32 {
        Self(-self.0, self.1).cost_above(-value)
    }

    pub(super) fn cost_of_ratio(self, value: f32) -> f32 {
        let deviations = (libm::logf(value / self.0) / self.1).abs();
        let usual = deviations.min(USUAL_DEVIATIONS);
        usual * (2.0 * deviations - usual)
    }
}

/// The proportions of a kind of limb.
pub(super) struct Proportions {
    /// The lower bone over the upper.
    ratio: Prior,
    /// The bones before the limb, in limb lengths: the pelvis, or the upper chest and clavicle.
    lead: Prior,
    /// The same from the chain's first joint, for a chain that hangs from somewhere else.
    own_lead: Prior,
    /// The foot or hand, in limb lengths.
    end: Prior,
    /// Between the two limbs' first joints, in upper bones. Clavicles start close together.
    width: Prior,
    pub(super) words: [Words; 3],
    /// A word that names one of the first two joints only if `words` name the other, and which.
    plain_word: (Words, usize),
}

pub(super) const LEG: Proportions = Proportions {
    ratio: Prior(1.0, 0.17),
    lead: Prior(0.2, 0.1),
    own_lead: Prior(0.1, 0.1),
    end: Prior(0.4, 0.1),
    width: Prior(0.0, 1.0),
    words: names::LEG,
    plain_word: (&["leg"], 1),
};
pub(super) const ARM: Proportions = Proportions {
    ratio: Prior(0.85, 0.27),
    lead: Prior(0.8, 0.25),
    own_lead: Prior(0.3, 0.12),
    end: Prior(0.45, 0.15),
    width: Prior(0.9, 0.14),
    words: names::ARM,
    plain_word: (&["arm"], 0),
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
    /// Ankles or wrists. Without them, a limb ends at its hinge's [`ends::tip`].
    pub(super) lower: [Option<usize>; 2],
    /// Of both bones together.
    pub(super) length: f32,
    pub(super) cost: f32,
}

impl Limbs {
    pub(super) fn swap(&mut self) {
        for twins in [&mut self.tops, &mut self.upper, &mut self.hinge] {
            twins.swap(0, 1);
        }
        self.lower.swap(0, 1);
    }

    /// Where one of the two ends, in the world.
    pub(super) fn end(&self, survey: &Survey, pose: Posed, limb: usize) -> Vec3 {
        let hinge = self.hinge[limb];
        let tip = || ends::tip(survey.skeleton, hinge).unwrap_or_default();
        self.lower[limb].map_or_else(|| survey.point(pose, hinge, tip()), |j| survey.at(pose)[j])
    }

    /// From between the upper joints to between the ends.
    pub(super) fn line(&self, survey: &Survey, pose: Posed) -> Vec3 {
        let ends = self.end(survey, pose, 0) + self.end(survey, pose, 1);
        0.5 * ends - midpoint(survey.at(pose), self.upper)
    }

    /// Whether a joint is part of either limb.
    pub(super) fn hold(&self, survey: &Survey, joint: usize) -> bool {
        let is_own = |above| {
            self.tops.contains(&above)
                || self.hinge.contains(&above)
                || self.lower.contains(&Some(above))
        };
        survey.skeleton.ancestors(joint).any(is_own)
    }

    /// The cost of the signs that these are an animator's controls, copies of the real limbs, or no pair.
    fn doubt(&self, survey: &Survey) -> f32 {
        let mut joints = self.upper.into_iter().chain(self.hinge);
        let is_unskinned = (0..2).any(|limb| {
            [self.upper[limb], self.hinge[limb]].map(|joint| survey.deforms(joint))
                == [Some(false); 2]
        });
        let span = |pose| (self.end(survey, pose, 0) - survey.at(pose)[self.upper[0]]).norm();
        let widths = || survey.frames().map(|at| (at[self.upper[0]] - at[self.upper[1]]).norm());
        let (least, most) = (widths().fold(f32::MAX, f32::min), widths().fold(0.0, f32::max));
        let [one, other] = self.hinge.map(|joint| names::side_of_name(survey.name(joint)));
        let signs = [
            // A leg has a side, and the tail beside it has none.
            one.or(other).is_some()
                && one != other.map(Side::other)
                && names::side(survey.name(self.hinge[0]), survey.name(self.hinge[1])).is_none(),
            joints.any(|joint| survey.is_control(joint)),
            !survey.every_pose().any(|pose| span(pose) > UNFOLDED * self.length),
            // Shoulders roll forward and back, so the limit is on both sides of the middle.
            most - least > 2.0 * STEADY_WIDTH * self.length + 0.5 * least,
        ];
        CONTROL_SIGN * signs.into_iter().map(f32::from).sum::<f32>()
            + UNSKINNED * f32::from(is_unskinned)
    }
}

/// The lowest-cost assignment of two chains to limbs of one kind, if it is under [`WORST_FIT`].
pub(super) fn fit(chains: &ChainPair, kind: &Proportions) -> Option<Limbs> {
    let count = chains.along.len();
    let named = named_steps(chains, kind);
    let own_costs = [0, 1, 2].map(|slot| own_costs(chains, slot, &named[slot]));
    let choices = (0..count)
        .flat_map(|a| (a + 1..count).flat_map(move |b| (b + 1..count).map(move |c| [a, b, c])));
    let (mut least, mut best) = (WORST_FIT, None);
    for [a, b, c] in choices {
        let is_tip = c == chains.steps.len();
        let along = &chains.along;
        let (upper, lower) = (along[b] - along[a], along[c] - along[b]);
        if upper <= 0.0 || lower <= 0.0 || (is_tip && c != b + 1) {
            continue;
        }
        let ends_as_named = named[2][c] || (c == b + 1 && !named[2][c..].contains(&true));
        let is_named = named[1][b] && ends_as_named && POSSIBLE_RATIO.contains(&(lower / upper));
        let misfit = proportions(chains, kind, [a, b, c]);
        let cost = if is_named { NAMED_PROPORTIONS * misfit - NAMED_LIMB } else { misfit };
        let cost = cost + own_costs[0][a] + own_costs[1][b] + own_costs[2][c];
        // Bends need the poses, so they are measured only where they can decide.
        if cost < least {
            let is_shut = !is_named && !is_tip && !opens(chains, a, c);
            let cost = cost + inner_joints(chains, [a, b, c]) + NEVER_OPENS * f32::from(is_shut);
            if cost < least {
                (least, best) = (cost, Some([a, b, c]));
            }
        }
    }
    let [a, b, c] = best?;
    let is_finger = ends::is_finger(chains, kind, b, c);
    let c = if is_finger { c } else { ends::past_twist(chains, kind, b, c) };
    let lower = chains.steps.get(c).filter(|_| !is_finger);
    let mut limbs = Limbs {
        fork: chains.fork,
        tops: chains.steps[0],
        upper: chains.steps[a],
        hinge: chains.steps[b],
        lower: lower.map_or([None; 2], |step| step.map(Some)),
        length: chains.along[c] - chains.along[a],
        cost: least,
    };
    limbs.cost += limbs.doubt(chains.survey) + UNEVEN.cost_above(chains.unevenness(a, c));
    Some(limbs)
}

/// For each of a limb's three joints, the steps that are named as it.
fn named_steps(chains: &ChainPair, kind: &Proportions) -> [Vec<bool>; 3] {
    let names = &chains.names;
    let mut named = kind.words.map(|words| {
        let mut named = vec![false; names.len()];
        for word in words.chunks(1) {
            // `LeftHandIndex1` is no hand. `elbow_helper` serves `elbow`, as `elbow.001` does.
            let fits = |&step: &usize| names[step].has(word) && names[step].finger().is_none();
            if let Some(step) = (0..names.len()).filter(fits).min_by_key(|&step| names[step].len())
            {
                named[step] = true;
            }
        }
        named
    });
    let (word, slot) = kind.plain_word;
    if !named[slot].contains(&true) && named[1 - slot].contains(&true) {
        let is_plain = |&step: &usize| {
            names[step].has(word)
                && !kind.words.iter().any(|words| names[step].has(words))
                && names::has_word(chains.survey.name(chains.steps[step][0]), word)
        };
        if let Some(step) = (0..chains.steps.len()).find(is_plain) {
            named[slot][step] = true;
        }
    }
    named
}

/// The cost of each step as the limb's joint number `slot`, whatever the other two are.
fn own_costs(chains: &ChainPair, slot: usize, named: &[bool]) -> Vec<f32> {
    let names = &chains.names;
    let cost = |(step, name): (usize, &Name)| {
        let is_contrary = name.is_twist
            || (slot == 0 && name.has(names::CLAVICLE))
            || (slot == 2 && name.has(names::PROP) && !names[0].has(names::PROP));
        let name = if is_contrary { CONTRARY_NAME } else { -FITTING_NAME * f32::from(named[step]) };
        name + STEP * step as f32 + TIP_ONLY * f32::from(step == chains.steps.len())
    };
    names.iter().enumerate().map(cost).collect()
}

fn proportions(chains: &ChainPair, kind: &Proportions, [a, b, c]: [usize; 3]) -> f32 {
    let (survey, along) = (chains.survey, &chains.along);
    let (upper, length) = (along[b] - along[a], along[c] - along[a]);
    let end = chains.steps.get(c).map_or(0.0, |&[l, r]| survey.reach[l].min(survey.reach[r]));
    let [one, other] = chains.steps[a].map(|joint| survey.at(Posed::Frame(0))[joint]);
    let loose_lead = LOOSE_START + kind.own_lead.cost_above((along[a] - along[0]) / length);
    SHARED_START * f32::from(along[a] < NO_LENGTH * upper)
        + kind.ratio.cost_of_ratio((length - upper) / upper)
        + kind.lead.cost_above(along[a] / length).min(loose_lead)
        + kind.end.cost_above(end / length).min(LONG_END)
        + kind.width.cost_below((one - other).norm() / upper).min(SHARED_START)
}

/// Whether the limb between two steps is nearly straight in any pose.
fn opens(chains: &ChainPair, from: usize, to: usize) -> bool {
    let ChainPair { survey, steps, along, .. } = chains;
    let span = |at: &[Vec3]| (at[steps[to][0]] - at[steps[from][0]]).norm();
    survey.every_pose().any(|pose| span(survey.at(pose)) > OPENS * (along[to] - along[from]))
}

/// The cost of taking several steps for one bone, in either bone of a limb.
fn inner_joints(chains: &ChainPair, [a, b, c]: [usize; 3]) -> f32 {
    let (upper, lower) = (inside(chains, a, b), inside(chains, b, c));
    // A rig with one twist joint is likely to have more, so further ones cost little.
    INNER_JOINT * (upper.0.max(lower.0) as f32).sqrt() + upper.1 + lower.1
}

/// How many joints lie inside a bone, and the cost of their being unlike twist joints.
fn inside(chains: &ChainPair, from: usize, to: usize) -> (usize, f32) {
    let ChainPair { survey, steps, along, .. } = chains;
    let length = along[to] - along[from];
    let bones = along[from..=to].windows(2);
    let parts = bones.filter(|pair| pair[1] - pair[0] > NO_LENGTH * length).count();
    if parts <= 1 {
        return (0, 0.0);
    }
    let span = |side: usize| survey.distance(steps[from][side], steps[to][side]);
    let bend = (1.0 - 0.5 * (span(0) + span(1)) / length).max(0.0);
    let forks = steps[from + 1..to].iter().filter(|step| survey.children[step[0]].len() > 1);
    (parts - 1, BEND * bend + INNER_FORK * forks.count() as f32)
}
