//! Finds the pelvis, chest, clavicles, neck and head of a body whose limbs are known.
//!
//! The tree gives them where limbs hang from the right joints. Elsewhere their places do.

use std::ops::Range;

use super::limb::Limbs;
use super::names::{self, Name, Words};
use super::survey::Survey;
use crate::math::{Vec3, direction, midpoint};
use crate::motion::{Role, Side};

/// Leg lengths by which the arms' fork is at least further from the pelvis than the legs' is.
const MIN_SPINE: f32 = 0.05;
/// Leg lengths from the legs' fork within which a joint can be the pelvis.
const PELVIS_SIZE: f32 = 0.4;
/// Leg lengths from between the hip joints, beyond which a fork is a root and no pelvis.
const FAR_FROM_HIPS: f32 = 0.6;
/// Leg lengths. A last bone this long spans the skull, so it ends at the crown.
const SKULL: f32 = 0.17;
/// Share of the way from hips to shoulders at which a chest starts. A neck starts further up.
const CHEST_HEIGHT: Range<f32> = 0.15..0.95;
/// Trunk lengths by which each sign for or against a joint moves it in a search by place.
const SIGN: f32 = 0.25;
/// Share of the way from between the shoulders to one of them at which a clavicle starts.
const CLAVICLE_START: f32 = 0.3;
/// Shoulder widths from there within which a joint can be that clavicle.
const NEAR_CLAVICLE: f32 = 0.4;
/// Shoulder widths by which it is at least on its own side of the middle.
const OWN_SIDE: f32 = 0.02;

/// From between the hips to between the shoulders.
pub(super) fn line(at: &[Vec3], legs: &Limbs, arms: &Limbs) -> Vec3 {
    midpoint(at, arms.upper) - midpoint(at, legs.upper)
}

/// Whether the tree has a spine that rises from the legs to the arms.
pub(super) fn joins(survey: &Survey, legs: &Limbs, arms: &Limbs) -> bool {
    let base = survey.common_ancestor(legs.fork, arms.fork);
    let spine = survey.path_length(base, arms.fork) - survey.path_length(base, legs.fork);
    spine > MIN_SPINE * legs.length
}

/// The joint that carries both the legs and the spine, or would on a proper tree.
pub(super) fn pelvis(survey: &Survey, legs: &Limbs, arms: &Limbs) -> usize {
    let is_near = |&joint: &usize| survey.path_length(joint, legs.fork) < PELVIS_SIZE * legs.length;
    let base = survey.common_ancestor(legs.fork, arms.fork);
    // A 3ds Max biped hangs its thighs from the first spine joint, below the pelvis.
    let named = first_named(survey, survey.skeleton.ancestors(base).take(2), names::HIPS);
    let by_tree = named.filter(is_near).or(Some(base).filter(is_near)).unwrap_or(legs.fork);

    let gap = |joint: usize| survey.mean(|at| (at[joint] - midpoint(at, legs.upper)).norm());
    let is_in_place = gap(by_tree) < FAR_FROM_HIPS * legs.length && !survey.is_control(by_tree);
    if is_in_place && joins(survey, legs, arms) {
        return by_tree;
    }
    let trunk = survey.mean(|at| line(at, legs, arms).norm());
    let cost = |joint: usize| {
        let signs = against(survey, joint) - f32::from(is_named(survey, joint, names::HIPS));
        Some(gap(joint) / trunk + SIGN * signs)
    };
    cheapest(survey, [legs, arms], cost).unwrap_or(by_tree)
}

/// Chest, neck, head and clavicles, as far as they exist. `arms` has the left first.
pub(super) fn upper_body(
    survey: &Survey,
    hips: usize,
    legs: &Limbs,
    arms: &Limbs,
) -> impl Iterator<Item = (Role, usize)> + use<> {
    let gap = |joint: usize| survey.mean(|at| (at[joint] - midpoint(at, arms.upper)).norm());
    let is_on_top = arms.fork == hips || gap(arms.fork) < gap(hips);
    let by_tree = (is_on_top && !survey.is_control(arms.fork)).then_some(arms.fork);
    let by_place = || chest_by_place(survey, hips, legs, arms);
    let top = by_tree.filter(|&fork| fork != hips).or_else(by_place).unwrap_or(hips);

    let chain = neck_chain(survey, top, legs, arms);
    let elsewhere = |words| {
        let is_above = |joint| height(survey, joint, legs, arms) > CHEST_HEIGHT.end;
        let cost = |j: usize| (is_named(survey, j, words) && is_above(j)).then(|| gap(j));
        chain.is_empty().then(|| cheapest(survey, [legs, arms], cost)).flatten()
    };
    let head = first_named(survey, chain.iter().copied(), names::HEAD)
        .or_else(|| unnamed_head(survey, &chain, legs.length))
        .or_else(|| elsewhere(names::HEAD));
    let below_head = || chain.iter().copied().take_while(|&joint| Some(joint) != head);
    let (chest, neck) = match first_named(survey, [top], names::NECK) {
        // A 3ds Max biped hangs its clavicles from the neck.
        Some(neck) => (survey.skeleton[neck].parent, Some(neck)),
        None => {
            let neck = first_named(survey, below_head(), names::NECK).or(below_head().next());
            (Some(top), neck.or_else(|| elsewhere(names::NECK)))
        }
    };
    let [left, right] = [0, 1].map(|arm| {
        let loose = || clavicle_by_place(survey, top, legs, arms, arm);
        clavicle(survey, arms, arm).or_else(|| (top != arms.fork).then(loose).flatten())
    });
    let roles = [
        (Role::Chest, chest),
        (Role::Neck, neck),
        (Role::Head, head),
        (Role::Clavicle(Side::Left), left),
        (Role::Clavicle(Side::Right), right),
    ];
    roles.into_iter().filter_map(|(role, joint)| Some((role, joint?)))
}

pub(super) fn first_named(
    survey: &Survey,
    joints: impl IntoIterator<Item = usize>,
    words: Words,
) -> Option<usize> {
    joints.into_iter().find(|&joint| is_named(survey, joint, words))
}

fn is_named(survey: &Survey, joint: usize, words: Words) -> bool {
    Name::new(survey.name(joint)).has(words)
}

/// The joint of least cost that is no control and in no limb.
fn cheapest(
    survey: &Survey,
    limbs: [&Limbs; 2],
    cost: impl Fn(usize) -> Option<f32>,
) -> Option<usize> {
    let is_free = |&j: &usize| !survey.is_control(j) && !limbs.iter().any(|l| l.hold(survey, j));
    let costs = (0..survey.skeleton.len()).filter(is_free).filter_map(|j| Some((cost(j)?, j)));
    costs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, joint)| joint)
}

/// How many signs there are that a joint is a helper beside the spine.
fn against(survey: &Survey, joint: usize) -> f32 {
    f32::from(survey.children[joint].is_empty())
        + f32::from(names::side_of_name(survey.name(joint)).is_some())
        + f32::from(survey.deforms(joint) == Some(false))
}

/// A joint's share of the way from the hips to the shoulders.
fn height(survey: &Survey, joint: usize, legs: &Limbs, arms: &Limbs) -> f32 {
    survey.mean(|at| {
        let line = line(at, legs, arms);
        (at[joint] - midpoint(at, legs.upper)).dot(&line) / line.norm_squared()
    })
}

/// The last joint of the spine that is below the shoulders.
fn chest_by_place(survey: &Survey, hips: usize, legs: &Limbs, arms: &Limbs) -> Option<usize> {
    let lowest = height(survey, hips, legs, arms);
    cheapest(survey, [legs, arms], |joint| {
        let height = height(survey, joint, legs, arms);
        let aside = survey.mean(|at| {
            let line = line(at, legs, arms);
            (at[joint] - midpoint(at, legs.upper) - height * line).norm() / line.norm()
        });
        let is_apart = !survey.skeleton.is_ancestor(hips, joint);
        let is_possible = CHEST_HEIGHT.contains(&height)
            && height > lowest
            && aside < 2.0 * SIGN
            && ![names::NECK, names::HEAD].iter().any(|words| is_named(survey, joint, words))
            && names::side_of_name(survey.name(joint)).is_none();
        is_possible.then(|| aside - height + SIGN * (against(survey, joint) + f32::from(is_apart)))
    })
}

fn clavicle(survey: &Survey, arms: &Limbs, arm: usize) -> Option<usize> {
    let mut before = survey.skeleton.chain(arms.tops[arm], arms.upper[arm])?;
    before.pop();
    before.retain(|&joint| !survey.is_control(joint));
    first_named(survey, before.iter().copied(), names::CLAVICLE).or(before.first().copied())
}

/// A clavicle that does not carry its arm.
fn clavicle_by_place(
    survey: &Survey,
    chest: usize,
    legs: &Limbs,
    arms: &Limbs,
    arm: usize,
) -> Option<usize> {
    let (own, other) = (arms.upper[arm], arms.upper[1 - arm]);
    let width = survey.distance(own, other);
    cheapest(survey, [legs, arms], |joint| {
        let from_middle = |at: &[Vec3]| at[joint] - midpoint(at, arms.upper);
        let outward = survey.mean(|at| from_middle(at).dot(&direction(at[own] - at[other])));
        let start = |at: &[Vec3]| 0.5 * CLAVICLE_START * (at[own] - at[other]);
        let gap = survey.mean(|at| (from_middle(at) - start(at)).norm()) / width;
        let is_called = [names::CLAVICLE, &["shoulder"]].iter().any(|w| is_named(survey, joint, w));
        let is_spine =
            survey.skeleton.is_ancestor(chest, joint) && !survey.children[joint].is_empty();
        let is_possible = outward > OWN_SIDE * width && gap < NEAR_CLAVICLE && !is_spine;
        is_possible.then(|| gap - SIGN * f32::from(is_called))
    })
}

/// The chain from the chest that holds a named head, or else the one that rises highest.
fn neck_chain(survey: &Survey, chest: usize, legs: &Limbs, arms: &Limbs) -> Vec<usize> {
    let height = |joint: usize| {
        survey.mean(|at| (at[joint] - at[chest]).dot(&direction(line(at, legs, arms))))
    };
    let is_free = |&&top: &&usize| {
        !survey.is_control(top)
            && !arms
                .upper
                .iter()
                .chain(&legs.upper)
                .any(|&limb| survey.skeleton.is_ancestor(top, limb))
    };
    let tops = survey.children[chest].iter().filter(is_free);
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
