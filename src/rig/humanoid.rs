//! Finds a human body in a tree of joints.
//!
//! The tree and its bone lengths decide wherever they can, since all clips of a rig share them.

use std::ops::Range;

use super::chains::{self, ChainPair, Twins};
use super::limb::{self, Limbs, Prior};
use super::survey::{Posed, Survey};
use super::trunk::{self, first_named};
use super::{ends, fingers, jointed, names, sides};
use crate::math::{Vec3, direction, midpoint};
use crate::motion::{Role, Roles, Side, Sides};

/// Arm over leg. An adult has 0.6; cartoons go far either way.
const ARM_LENGTH: Range<f32> = 0.3..2.0;
/// The same as a prior, which tells arms from legs where the tree does not.
const USUAL_ARM: Prior = Prior(0.65, 0.35);
/// Leg lengths from hips to shoulders, from a stilt walker's to a penguin's.
const TRUNK_LENGTH: Range<f32> = 0.2..3.0;
/// The cost bonus for each unit of log limb length, so that legs beat a skirt's chains.
const SIZE_WEIGHT: f32 = 10.0;
/// The cost of arms and legs that no spine joins.
const UNJOINED: f32 = 6.0;
/// The further cost of there being no head beyond such arms.
const HEADLESS: f32 = 4.0;
/// The cost of arms that hang further up the spine than a likelier pair, as pigtails and ears do.
const ON_THE_HEAD: f32 = 12.0;
/// Trunk lengths beyond the shoulders at which a neck or a head has a joint.
const HEAD_HEIGHT: Range<f32> = 0.05..1.0;
/// The cost above which limbs fit so poorly that others are looked for outside the tree.
const GOOD_FIT: f32 = 3.0;
/// How many of the longest pairs of chains may go on in joints that hang elsewhere.
const MAIN_CHAINS: usize = 4;
/// Leg lengths from the ankle. A nearer joint is a heel or a metatarsal, if another follows.
const NEAREST_TOE: f32 = 0.11;
/// Leg lengths from the ankle, beyond which a joint is no toe whatever it is called.
const FURTHEST_TOE: f32 = 0.6;
/// Leg lengths from hips to shoulders. People have 0.5 to 0.7, dogs and foxes over 1.
const LONG_TRUNK: f32 = 0.85;
/// Leg lengths. A shorter chain at the pelvis is a helper.
const MIN_TAIL: f32 = 0.25;
/// The cosine of 55 degrees: lines further than that from the trunk's run across it.
const ACROSS: f32 = 0.57;
/// The cosine of 35 degrees: legs nearer than that to the trunk's line continue it.
const IN_LINE: f32 = 0.82;

/// The roles and the evidence for their sides, or why the skeleton is not humanoid.
pub(super) fn find(survey: &Survey) -> Result<(Roles, Sides), &'static str> {
    let (mut legs, mut arms) = limbs(survey).ok_or("no two legs and two arms were found")?;
    ends::adopt_loose(survey, &mut legs, &limb::LEG);
    ends::adopt_loose(survey, &mut arms, &limb::ARM);
    let hips = trunk::pelvis(survey, &legs, &arms);
    if is_quadruped(survey, hips, &legs, &arms) {
        return Err("it is built like a four-legged animal");
    }
    let toes = [0, 1].map(|i| toe(survey, &legs, i));
    let feet = legs.hinge.into_iter().zip(toes);
    let sides = sides::put_left_first(survey, &mut legs, &mut arms, toes);

    let mut roles = Roles::from([(Role::Hips, hips)]);
    for (i, side) in Side::BOTH.into_iter().enumerate() {
        let toe = feet.clone().find(|&(knee, _)| knee == legs.hinge[i]).and_then(|(_, toe)| toe);
        let found = [
            (Role::Hip(side), Some(legs.upper[i])),
            (Role::Knee(side), Some(legs.hinge[i])),
            (Role::Ankle(side), legs.lower[i]),
            (Role::Toe(side), toe),
            (Role::Shoulder(side), Some(arms.upper[i])),
            (Role::Elbow(side), Some(arms.hinge[i])),
            (Role::Wrist(side), arms.lower[i]),
        ];
        add(&mut roles, found.into_iter().filter_map(|(role, joint)| Some((role, joint?))));
    }
    add(&mut roles, trunk::upper_body(survey, hips, &legs, &arms));
    let fingers = fingers(survey, &roles);
    add(&mut roles, fingers);
    Ok((roles, sides))
}

/// A joint keeps the first role that it gets.
fn add(roles: &mut Roles, more: impl IntoIterator<Item = (Role, usize)>) {
    for (role, joint) in more {
        if !roles.values().any(|&taken| taken == joint) {
            roles.insert(role, joint);
        }
    }
}

/// The legs and the arms: the largest, best fitting pairs that form a body.
fn limbs(survey: &Survey) -> Option<(Limbs, Limbs)> {
    let (mut legs, mut arms) = (Vec::new(), Vec::new());
    let mut good: Option<(Limbs, Limbs)> = None;
    for (rank, chains) in chains::siblings(survey).enumerate() {
        let length = chains.along.last().copied().unwrap_or_default();
        // The rest are fingers and the like, too short even for the arms of the body found.
        if good.is_some_and(|(legs, _)| length < ARM_LENGTH.start * legs.length) {
            break;
        }
        let mut try_out = |chains: &ChainPair| {
            let fits = [&limb::LEG, &limb::ARM].map(|kind| limb::fit(chains, kind));
            legs.extend(fits[0]);
            arms.extend(fits[1]);
            fits.into_iter().flatten().any(|limbs| limbs.cost < GOOD_FIT)
        };
        if !try_out(&chains) && rank < MAIN_CHAINS {
            ends::continued(&chains).as_ref().map(try_out);
        }
        good = best_body(survey, &legs, &arms).filter(|(a, b)| a.cost.max(b.cost) < GOOD_FIT);
    }
    if good.is_some() {
        return good;
    }
    let twins = Twins::of(survey);
    let named = |spellings, kind, others: &[Limbs]| {
        let limbs = limb::fit(&twins.chains(survey, spellings)?, kind)?;
        // Limbs that the tree gives too know their clavicles and twist joints.
        let is_known = |other: &Limbs| limbs.hinge.iter().all(|j| other.hinge.contains(j));
        (!others.iter().any(is_known)).then_some(limbs)
    };
    legs.extend(named(chains::LEG, &limb::LEG, &legs));
    arms.extend(named(chains::ARM, &limb::ARM, &arms));
    best_body(survey, &legs, &arms)
}

fn best_body(survey: &Survey, legs: &[Limbs], arms: &[Limbs]) -> Option<(Limbs, Limbs)> {
    let cost = |limbs: &Limbs| limbs.cost - SIZE_WEIGHT * libm::logf(limbs.length);
    let (mut least, mut best) = (f32::INFINITY, None);
    let all_arms = arms;
    for (legs, arms) in legs.iter().flat_map(|legs| arms.iter().map(move |arms| (legs, arms))) {
        let is_hair = all_arms.iter().any(|lower| hangs_above(survey, arms, lower, legs));
        let own = cost(legs) + cost(arms) + ON_THE_HEAD * f32::from(is_hair);
        if own < least
            && let Some(cost) = cost_of_body(survey, legs, arms).filter(|cost| own + cost < least)
        {
            (least, best) = (own + cost, Some((*legs, *arms)));
        }
    }
    best
}

/// Whether `pair` hangs beyond the `lower` arms of the body with these `legs`, and is less like arms:
/// it lacks their fingers or the head above them, or starts narrower.
fn hangs_above(survey: &Survey, pair: &Limbs, lower: &Limbs, legs: &Limbs) -> bool {
    let has_fingers =
        |limbs: &Limbs| limbs.lower.iter().flatten().any(|&end| survey.children[end].len() > 2);
    let width = |limbs: &Limbs| survey.distance(limbs.upper[0], limbs.upper[1]);
    pair.fork != lower.fork
        && survey.skeleton.is_ancestor(lower.fork, pair.fork)
        && lower.cost < pair.cost + UNJOINED
        && trunk::joins(survey, legs, lower)
        && !lower.hold(survey, pair.fork)
        && ARM_LENGTH.contains(&(lower.length / legs.length))
        && !has_fingers(pair)
        && (has_fingers(lower)
            || width(lower) > width(pair)
            || has_head(survey, legs, lower) && !has_head(survey, legs, pair))
}

/// `None` if the two pairs cannot be of one body.
fn cost_of_body(survey: &Survey, legs: &Limbs, arms: &Limbs) -> Option<f32> {
    let meets = |a: &Limbs, b: &Limbs| a.hinge.iter().any(|&joint| b.hold(survey, joint));
    let ratio = arms.length / legs.length;
    if meets(legs, arms) || meets(arms, legs) || !ARM_LENGTH.contains(&ratio) {
        return None;
    }
    if trunk::joins(survey, legs, arms) {
        return Some(0.0);
    }
    // Hips and shoulders must then be the four corners of a trunk.
    let line = |at: &[Vec3]| trunk::line(at, legs, arms);
    let across = |at: &[Vec3], limbs: &Limbs| direction(at[limbs.upper[0]] - at[limbs.upper[1]]);
    let slant = |limbs| survey.mean(|at| across(at, limbs).dot(&direction(line(at))).abs());
    let is_trunk = TRUNK_LENGTH.contains(&(survey.mean(|at| line(at).norm()) / legs.length))
        && slant(legs).max(slant(arms)) < ACROSS
        && survey.mean(|at| across(at, legs).dot(&across(at, arms)).abs()) > ACROSS;
    let headless = || HEADLESS * f32::from(!has_head(survey, legs, arms));
    is_trunk.then(|| UNJOINED + USUAL_ARM.cost_of_ratio(ratio) + headless())
}

fn has_head(survey: &Survey, legs: &Limbs, arms: &Limbs) -> bool {
    let at = survey.at(Posed::Frame(0));
    let (line, top) = (trunk::line(at, legs, arms), midpoint(at, arms.upper));
    (1..at.len()).any(|joint| {
        let height = (at[joint] - top).dot(&line) / line.norm_squared();
        HEAD_HEIGHT.contains(&height)
            && (at[joint] - top).norm() < HEAD_HEIGHT.end * line.norm()
            && !(arms.hold(survey, joint) || legs.hold(survey, joint))
    })
}

/// Needs two of three signs, since each alone occurs in humanoids: short legs, a tail, crawling.
/// A body that stands erect, at rest or for most of a clip, is a person's with any of them.
fn is_quadruped(survey: &Survey, hips: usize, legs: &Limbs, arms: &Limbs) -> bool {
    let long_trunk =
        survey.mean(|at| trunk::line(at, legs, arms).norm()) > LONG_TRUNK * legs.length;
    let is_tail = |&&top: &&usize| {
        !survey.children[top].is_empty()
            && survey.reach[top] > MIN_TAIL * legs.length
            && [legs.upper[0], legs.upper[1], arms.upper[0], arms.upper[1]]
                .iter()
                .all(|&j| !survey.skeleton.is_ancestor(top, j))
    };
    let tail = survey.children[hips].iter().filter(is_tail).count() == 1;
    if !(long_trunk || tail) {
        return false;
    }

    // The directions of the trunk, the legs and the arms.
    let lines = |pose| {
        let trunk = trunk::line(survey.at(pose), legs, arms);
        [trunk, legs.line(survey, pose), arms.line(survey, pose)].map(direction)
    };
    let mean = |measure: fn([Vec3; 3]) -> f32| {
        survey.sampled().map(|pose| measure(lines(pose))).sum::<f32>()
            / survey.frames().len() as f32
    };
    let on_all_fours = mean(|[trunk, legs, _]| legs.dot(&trunk).abs()) < ACROSS
        && mean(|[_, legs, arms]| legs.dot(&arms)) > ACROSS;
    // An animal that leaps or lies stretched out has its forelegs far ahead.
    let is_erect = |pose| {
        let [trunk, down, _] = lines(pose);
        down.dot(&trunk) < -IN_LINE && arms.line(survey, pose).dot(&trunk) < ACROSS * arms.length
    };
    let mostly_erect =
        || 2 * survey.sampled().filter(|&p| is_erect(p)).count() > survey.frames().len();
    [long_trunk, tail, on_all_fours].into_iter().filter(|&sign| sign).count() >= 2
        && !is_erect(Posed::Rest)
        && (on_all_fours || !mostly_erect())
}

fn toe(survey: &Survey, legs: &Limbs, limb: usize) -> Option<usize> {
    let ankle = legs.lower[limb]?;
    let foot = || survey.chain(ankle).skip(1);
    let beyond = |least: f32| move |&joint: &usize| survey.path_length(ankle, joint) > least;
    let hung_elsewhere = || {
        let is_loose = !survey.skeleton.is_ancestor(legs.hinge[limb], ankle);
        let toes =
            is_loose.then(|| Twins::of(survey).called(&["toe", "toes", "toebase", "ball"], &[]));
        let side = names::side_of_name(survey.name(ankle))?;
        let toe = toes.flatten()?[usize::from(side == Side::Right)];
        chains::steady_distance(survey, ankle, toe)
            .filter(|&gap| gap < FURTHEST_TOE * legs.length)?;
        Some(toe)
    };
    first_named(survey, foot().chain(survey.children[ankle].iter().copied()), names::TOE)
        .or_else(|| foot().find(beyond(NEAREST_TOE * legs.length)))
        .or_else(|| foot().last().filter(beyond(0.0)))
        .or_else(hung_elsewhere)
}

/// The fingers below each wrist, or else those that a proper tree would have there.
fn fingers(survey: &Survey, roles: &Roles) -> Vec<(Role, usize)> {
    let below_wrists = |survey: &Survey, roles: &Roles| -> Vec<(Role, usize)> {
        let hand = |side| Some(fingers::find(survey, *roles.get(&Role::Wrist(side))?, side));
        Side::BOTH.into_iter().filter_map(hand).flatten().collect()
    };
    let found = below_wrists(survey, roles);
    let proper = found.is_empty().then(|| jointed::with_hands(survey, roles)).flatten();
    let Some(tree) = proper else { return found };
    let found = below_wrists(&Survey::of(&tree.skeleton, &tree.poses), &tree.roles);
    let in_file =
        |(role, j): (Role, usize)| Some((role, survey.skeleton.find(&tree.skeleton[j].name)?));
    found.into_iter().filter_map(in_file).collect()
}
