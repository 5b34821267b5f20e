//! Finds a human body in a tree of joints.
//!
//! The tree and its bone lengths decide wherever they can, since all clips of a rig share them.

use super::limb::{self, ChainPair, Limbs};
use super::names::{self, Name, Words};
use super::survey::Survey;
use super::{fingers, sides};
use crate::math::{direction, midpoint};
use crate::motion::{Role, Roles, Side, Sides};

/// How many of a joint's children, and then how many pairs of chains, are tried, longest first.
const CANDIDATES: usize = 10;
/// Share by which twin bones may differ. Skeletons fitted to an actor differ by a tenth.
const ASYMMETRY: f32 = 0.25;
/// Arm over leg. An adult has 0.6; cartoons go far either way.
const ARM_LENGTH: std::ops::Range<f32> = 0.3..2.0;
/// Leg lengths by which the arms' fork is at least further from the pelvis than the legs' is.
const MIN_SPINE: f32 = 0.05;
/// The cost bonus for each unit of log limb length, so that legs beat a skirt's chains.
const SIZE_WEIGHT: f32 = 10.0;
/// Leg lengths from the legs' fork within which a joint can be the pelvis.
const PELVIS_SIZE: f32 = 0.4;
/// Leg lengths from the ankle. A nearer joint is a heel or a metatarsal, if another follows.
const NEAREST_TOE: f32 = 0.11;
/// Leg lengths. A last bone this long spans the skull, so it ends at the crown.
const SKULL: f32 = 0.17;
/// Leg lengths from hips to shoulders. People have 0.5 to 0.7, dogs and foxes over 1.
const LONG_TRUNK: f32 = 0.85;
/// Leg lengths. A shorter chain at the pelvis is a helper.
const MIN_TAIL: f32 = 0.25;
/// The cosine of 55 degrees: limbs further than that from the trunk's line stand across it.
const ACROSS: f32 = 0.57;

/// The roles and the evidence for their sides, or why the skeleton is not humanoid.
pub(super) fn find(survey: &Survey) -> Result<(Roles, Sides), &'static str> {
    let (mut legs, mut arms) = limbs(survey).ok_or("no two legs and two arms were found")?;
    let hips = pelvis(survey, &legs, &arms);
    if is_quadruped(survey, hips, &legs, &arms) {
        return Err("it is built like a four-legged animal");
    }
    let toes = legs.lower.map(|ankle| toe(survey, ankle, legs.length));
    let sides = sides::put_left_first(survey, &mut legs, &mut arms, toes);

    let mut roles = Roles::from([(Role::Hips, hips)]);
    roles.extend(upper_body(survey, &legs, &arms));
    for (i, side) in Side::BOTH.into_iter().enumerate() {
        roles.extend([
            (Role::Hip(side), legs.upper[i]),
            (Role::Knee(side), legs.hinge[i]),
            (Role::Ankle(side), legs.lower[i]),
            (Role::Shoulder(side), arms.upper[i]),
            (Role::Elbow(side), arms.hinge[i]),
            (Role::Wrist(side), arms.lower[i]),
        ]);
        let toe = toes.into_iter().flatten().find(|&toe| survey.is_ancestor(legs.lower[i], toe));
        roles.extend(toe.map(|joint| (Role::Toe(side), joint)));
        let clavicle = clavicle(survey, arms.tops[i], arms.upper[i]);
        roles.extend(clavicle.map(|joint| (Role::Clavicle(side), joint)));
        roles.extend(fingers::find(survey, arms.lower[i], side));
    }
    Ok((roles, sides))
}

/// The legs and the arms: the largest, best fitting pairs that a spine joins.
fn limbs(survey: &Survey) -> Option<(Limbs, Limbs)> {
    let twins = chain_pairs(survey);
    let fitted = |shape| twins.iter().filter_map(|twins| twins.fit(shape)).collect::<Vec<_>>();
    let (legs, arms) = (fitted(&limb::LEG), fitted(&limb::ARM));
    let cost = |limbs: &Limbs| limbs.cost - SIZE_WEIGHT * libm::logf(limbs.length);
    (legs.iter().flat_map(|legs| arms.iter().map(move |arms| (*legs, *arms))))
        .filter(|(legs, arms)| form_a_body(survey, legs, arms))
        .min_by(|a, b| (cost(&a.0) + cost(&a.1)).total_cmp(&(cost(&b.0) + cost(&b.1))))
}

fn chain_pairs<'a>(survey: &'a Survey) -> Vec<ChainPair<'a>> {
    let mut pairs = Vec::new();
    for (fork, children) in survey.children.iter().enumerate() {
        let children = &children[..children.len().min(CANDIDATES)];
        for (i, &a) in children.iter().enumerate() {
            let twins = children[i + 1..].iter().filter(|&&b| start_alike(survey, a, b));
            pairs.extend(twins.map(|&b| (survey.reach[b], fork, [a.min(b), a.max(b)])));
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs
        .into_iter()
        .take(CANDIDATES)
        .map(|(_, fork, tops)| ChainPair::new(survey, fork, tops))
        .collect()
}

/// Only the first three bones are compared, since the hands may hold different things.
fn start_alike(survey: &Survey, a: usize, b: usize) -> bool {
    let bones = survey.chain(a).zip(survey.chain(b)).take(3);
    let (count, gap, length) = bones.fold((0, 0.0, 0.0), |(count, gap, length), (a, b)| {
        let (a, b) = (survey.bone[a], survey.bone[b]);
        (count + 1, gap + (a - b).abs(), length + a.max(b))
    });
    count == 3 && gap <= ASYMMETRY * length
}

fn form_a_body(survey: &Survey, legs: &Limbs, arms: &Limbs) -> bool {
    let carries = |a: &Limbs, b: &Limbs| a.tops.iter().any(|&top| survey.is_ancestor(top, b.fork));
    let base = survey.common_ancestor(legs.fork, arms.fork);
    let spine = survey.path_length(base, arms.fork) - survey.path_length(base, legs.fork);
    !carries(legs, arms)
        && !carries(arms, legs)
        && spine > MIN_SPINE * legs.length
        && ARM_LENGTH.contains(&(arms.length / legs.length))
}

/// The joint that carries both the legs and the spine.
fn pelvis(survey: &Survey, legs: &Limbs, arms: &Limbs) -> usize {
    let is_near = |&joint: &usize| survey.path_length(joint, legs.fork) < PELVIS_SIZE * legs.length;
    let base = survey.common_ancestor(legs.fork, arms.fork);
    // A 3ds Max biped hangs its thighs from the first spine joint, below the pelvis.
    let named = first_named(survey, survey.skeleton.ancestors(base).take(2), names::HIPS);
    named.filter(is_near).or(Some(base).filter(is_near)).unwrap_or(legs.fork)
}

/// Needs two of three signs, since each alone occurs in humanoids: short legs, a tail, crawling.
fn is_quadruped(survey: &Survey, hips: usize, legs: &Limbs, arms: &Limbs) -> bool {
    let trunk = |at: &[_]| midpoint(at, arms.upper) - midpoint(at, legs.upper);
    let long_trunk = survey.mean(|at| trunk(at).norm()) > LONG_TRUNK * legs.length;

    let is_tail = |&&top: &&usize| {
        !survey.children[top].is_empty()
            && survey.reach[top] > MIN_TAIL * legs.length
            && [legs.upper[0], legs.upper[1], arms.fork]
                .iter()
                .all(|&j| !survey.is_ancestor(top, j))
    };
    let tail = survey.children[hips].iter().filter(is_tail).count() == 1;

    let line =
        |at: &[_], limbs: &Limbs| direction(midpoint(at, limbs.lower) - midpoint(at, limbs.upper));
    let on_all_fours = survey.mean(|at| line(at, legs).dot(&direction(trunk(at))).abs()) < ACROSS
        && survey.mean(|at| line(at, legs).dot(&line(at, arms))) > ACROSS;

    [long_trunk, tail, on_all_fours].into_iter().filter(|&sign| sign).count() >= 2
}

fn toe(survey: &Survey, ankle: usize, leg: f32) -> Option<usize> {
    let foot = || survey.chain(ankle).skip(1);
    let beyond = |least: f32| move |&joint: &usize| survey.path_length(ankle, joint) > least;
    first_named(survey, foot().chain(survey.children[ankle].iter().copied()), names::TOE)
        .or_else(|| foot().find(beyond(NEAREST_TOE * leg)))
        .or_else(|| foot().last().filter(beyond(0.0)))
}

fn clavicle(survey: &Survey, top: usize, shoulder: usize) -> Option<usize> {
    let before = || survey.chain(top).take_while(|&joint| joint != shoulder);
    first_named(survey, before(), names::CLAVICLE).or_else(|| before().next())
}

/// Chest, neck and head, as far as they exist.
fn upper_body(survey: &Survey, legs: &Limbs, arms: &Limbs) -> impl Iterator<Item = (Role, usize)> {
    let chain = neck_chain(survey, legs, arms);
    let head = first_named(survey, chain.iter().copied(), names::HEAD)
        .or_else(|| unnamed_head(survey, &chain, legs.length));
    let below_head = || chain.iter().copied().take_while(|&joint| Some(joint) != head);
    let (chest, neck) = match first_named(survey, [arms.fork], names::NECK) {
        // A 3ds Max biped hangs its clavicles from the neck.
        Some(neck) => (survey.skeleton[neck].parent, Some(neck)),
        None => {
            let neck = first_named(survey, below_head(), names::NECK).or(below_head().next());
            (Some(arms.fork), neck)
        }
    };
    let roles = [(Role::Chest, chest), (Role::Neck, neck), (Role::Head, head)];
    roles.into_iter().filter_map(|(role, joint)| Some((role, joint?)))
}

/// The chain from the chest that holds a named head, or else the one that rises highest.
fn neck_chain(survey: &Survey, legs: &Limbs, arms: &Limbs) -> Vec<usize> {
    let height = |joint: usize| {
        survey.mean(|at| {
            let trunk = midpoint(at, arms.upper) - midpoint(at, legs.upper);
            (at[joint] - at[arms.fork]).dot(&direction(trunk))
        })
    };
    let tops = survey.children[arms.fork].iter().filter(|top| !arms.tops.contains(top));
    let chains: Vec<Vec<usize>> = tops.map(|&top| survey.chain(top).collect()).collect();
    let has_head =
        |chain: &&Vec<usize>| first_named(survey, chain.iter().copied(), names::HEAD).is_some();
    let highest = || {
        let peak = |chain: &[usize]| chain.iter().map(|&joint| height(joint)).fold(0.0, f32::max);
        let peaks = chains.iter().map(|chain| (peak(chain), chain));
        peaks.filter(|&(peak, _)| peak > 0.0).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, c)| c)
    };
    chains.iter().find(has_head).or_else(highest).cloned().unwrap_or_default()
}

/// Where eyes, jaw or hair branch off; on a bare chain, the last joint short of the crown.
fn unnamed_head(survey: &Survey, chain: &[usize], leg: f32) -> Option<usize> {
    let branches = |&joint: &usize| survey.children[joint].len() > 1;
    // The first joint is the neck even if muscles branch off it.
    chain.iter().skip(1).copied().find(branches).or(match *chain {
        [.., _, head, crown] if survey.bone[crown] > SKULL * leg => Some(head),
        _ => chain.last().copied(),
    })
}

fn first_named(
    survey: &Survey,
    joints: impl IntoIterator<Item = usize>,
    words: Words,
) -> Option<usize> {
    joints.into_iter().find(|&joint| Name::new(survey.name(joint)).has(words))
}
