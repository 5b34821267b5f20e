//! Where a limb ends: past a twist joint, at a tip, or at a hand or foot that hangs elsewhere.

use std::ops::Range;

use super::chains::{ChainPair, steady_distance, walk};
use super::limb::{Limbs, Proportions};
use super::names::{self, Name};
use super::survey::{Posed, Survey};
use crate::math::{Vec3, angle_between, direction, within_degrees};
use crate::motion::Skeleton;

/// Degrees by which a bone may bend at a twist joint. Rigs are seldom drawn quite straight.
const STRAIGHT: f32 = 6.0;
/// Share of the lower bone. A hand is longer than this even to its knuckles.
const SHORTER_THAN_A_HAND: f32 = 0.2;
/// Share of the lower bone within which a joint that never bends may precede the real one.
const LAST_STRETCH: f32 = 0.5;
/// Share of the lower bone under which two joints coincide.
const COINCIDENT: f32 = 0.01;
/// Radians by which a joint turns against its parent when something drives it.
const DRIVEN: f32 = 0.2;
/// Share of the longest bone from a forearm above which another also spans that forearm.
const SPANS: f32 = 0.75;
/// Share of a limb's length within which a loose hand or foot sits on the limb's tip.
const ON_THE_TIP: f32 = 0.03;
/// The bone to a loose hand or foot over the bone before it, which may be half of one.
const LOOSE_BONE: Range<f32> = 0.4..2.5;
/// The cosine of 45 degrees: a knee or an elbow is straighter than that in some pose.
const STRAIGHTENS: f32 = 0.7;
/// Joints. Loose hands and feet hang from the root, or this far below it among controls.
const LOOSE_DEPTH: usize = 6;

/// Where a lower bone with no wrist or ankle ends, in its hinge's space: at the End Site, or where
/// the fingers or toes on it start.
pub(super) fn tip(skeleton: &Skeleton, hinge: usize) -> Option<Vec3> {
    let digits = digits(skeleton, hinge);
    let starts = || digits.iter().map(|&digit| skeleton[digit].offset);
    // Palm bones may all start at the wrist. Knuckles are beyond it, and the thumb nearest.
    let is_shared = |start: &Vec3| {
        starts().filter(|other| (other - start).norm() < COINCIDENT * start.norm()).count() > 1
    };
    let nearest =
        || Some(direction(starts().sum()) * starts().map(|at| at.norm()).reduce(f32::min)?);
    let tip = starts().find(is_shared).or_else(nearest).or(skeleton[hinge].end_site)?;
    (tip != Vec3::zeros()).then_some(tip)
}

/// The joints that start at the far end of a hinge's bone, if there are several.
pub(super) fn digits(skeleton: &Skeleton, hinge: usize) -> Vec<usize> {
    let mut digits: Vec<usize> = skeleton.children(hinge).collect();
    let longest = digits.iter().map(|&joint| skeleton[joint].offset.norm()).fold(0.0, f32::max);
    digits.retain(|&joint| skeleton[joint].offset.norm() > SPANS * longest);
    if digits.len() > 1 { digits } else { Vec::new() }
}

/// Whether the step `end` starts one of several digits that sit straight on the step `hinge`.
pub(super) fn is_finger(chains: &ChainPair, kind: &Proportions, hinge: usize, end: usize) -> bool {
    let (survey, name) = (chains.survey, &chains.names[end]);
    let is_one_of_several = |side: usize| {
        let (hinge, end) = (chains.steps[hinge][side], chains.steps[end][side]);
        if survey.children[hinge].len() < 2 || survey.children[end].len() > 1 {
            return false;
        }
        let digits = digits(survey.skeleton, hinge);
        let others = || digits.iter().copied().filter(|&joint| joint != end);
        let is_named = |top: usize| {
            survey.chain(top).take(2).any(|j| Name::new(survey.name(j)).finger().is_some())
        };
        let jointed = others().filter(|&joint| !survey.children[joint].is_empty());
        digits.contains(&end) && (others().any(is_named) || jointed.count() > 1)
    };
    end < chains.steps.len()
        && (!name.has(kind.words[2]) || name.finger().is_some())
        && (0..2).all(is_one_of_several)
}

/// The step of the real wrist or ankle, where `end` is only a twist joint shortly before it.
pub(super) fn past_twist(
    chains: &ChainPair,
    kind: &Proportions,
    hinge: usize,
    end: usize,
) -> usize {
    let ChainPair { survey, steps, along, names, .. } = chains;
    let (Some(own), Some(next)) = (steps.get(end), steps.get(end + 1)) else { return end };
    let share = (along[end + 1] - along[end]) / (along[end] - along[hinge]);
    let is_tip = |step: &[usize; 2]| names::has_word(survey.name(step[0]), names::TIP);
    if survey.children[own[0]].len() > 1 || !(COINCIDENT..LAST_STRETCH).contains(&share) {
        return end;
    }
    let is_straight = |at: &[Vec3], side: usize| {
        let [start, joint, next] = [steps[hinge][side], own[side], next[side]].map(|j| at[j]);
        within_degrees(joint - start, next - joint, STRAIGHT)
    };

    let is_next = || {
        if names[end].has(kind.words[2]) {
            // A rig with both a wrist that never bends and a hand turns the hand.
            let after = steps.get(end + 2);
            !names[end].has(&["hand", "foot"])
                && names[end + 1].has(&["hand"])
                && after.is_some_and(|step| !is_tip(step))
        } else {
            let has_fingers = survey.children[next[0]].len() > 2;
            share < SHORTER_THAN_A_HAND || has_fingers || next.iter().any(|&j| is_driven(survey, j))
        }
    };
    let never_bends = survey.frames().all(|at| is_straight(at, 0) && is_straight(at, 1));
    let is_part = !is_tip(next) && names[end + 1].finger().is_none();
    end + usize::from(never_bends && is_part && is_next())
}

fn is_driven(survey: &Survey, joint: usize) -> bool {
    let local = |frame| survey.poses().rotations_at(frame)[joint];
    (1..survey.frames().len()).any(|frame| angle_between(&local(0), &local(frame)) > DRIVEN)
}

/// Puts hands or feet that hang elsewhere in the place of the bare tips on which they sit.
pub(super) fn adopt_loose(survey: &Survey, limbs: &mut Limbs, kind: &Proportions) {
    let is_bare = |joint: usize| {
        survey.children[joint].is_empty()
            && survey.skeleton[joint].end_site.is_none_or(|tip| tip == Vec3::zeros())
            && survey.deforms(joint) != Some(true)
            && !is_driven(survey, joint)
            && !Name::new(survey.name(joint)).has(kind.words[2])
    };
    if !limbs.lower.into_iter().flatten().all(is_bare) {
        return;
    }
    let loose = loose_joints(survey, limbs.tops);
    let on_tip = |side: usize| {
        let gap = |pose, j: usize| (survey.at(pose)[j] - limbs.end(survey, pose, side)).norm();
        // A leg that is too short for its goal parts from its foot, but not at rest.
        let is_on = |&j: &usize| {
            let is_keyed = survey.poses().slot(j).is_some();
            let at_rest = if is_keyed { gap(Posed::Rest, j) } else { f32::MAX };
            at_rest.min(survey.median(|pose| gap(pose, j))) < ON_THE_TIP * limbs.length
        };
        let found = loose.iter().copied().filter(|&j| !survey.is_control(j)).filter(is_on);
        found.max_by(|&a, &b| survey.reach[a].total_cmp(&survey.reach[b]))
    };
    if let (Some(one), Some(other)) = (on_tip(0), on_tip(1))
        && one != other
    {
        limbs.lower = [Some(one), Some(other)];
    }
}

/// Chains that stop at the knee or elbow, gone on with the feet or hands that hang elsewhere.
pub(super) fn continued<'a>(chains: &ChainPair<'a>) -> Option<ChainPair<'a>> {
    let ChainPair { survey, steps, .. } = chains;
    let [.., before, last] = steps[..] else { return None };
    let loose = loose_joints(survey, steps[0]);
    let sequel = |side: usize| {
        let (before, last) = (before[side], last[side]);
        let cost = |joint: usize| {
            let ratio = |at: &[Vec3]| (at[joint] - at[last]).norm() / survey.bone[last];
            if !LOOSE_BONE.contains(&ratio(survey.at(Posed::Frame(0)))) {
                return None;
            }
            let length = steady_distance(survey, last, joint)?;
            let cosine = |pose| {
                let at = survey.at(pose);
                direction(at[last] - at[before]).dot(&direction(at[joint] - at[last]))
            };
            let straightest = survey.every_pose().map(cosine).fold(-1.0, f32::max);
            // The foot is the nearest joint on the shin's line, and is no control if any other is.
            let cost = (1.0 - straightest) * 10.0
                + length / survey.bone[last]
                + f32::from(survey.is_control(joint))
                + COINCIDENT * f32::from(survey.children[joint].is_empty());
            (straightest > STRAIGHTENS).then_some((cost, joint))
        };
        loose.iter().filter_map(|&joint| cost(joint)).min_by(|a, b| a.0.total_cmp(&b.0))
    };
    let tops = [sequel(0)?.1, sequel(1)?.1];
    let steps = steps.iter().copied().chain(walk(survey, tops).take(2)).collect();
    (tops[0] != tops[1]).then(|| ChainPair::new(survey, chains.fork, steps))
}

/// The joints that hang from the root, or from what is above both chains, or below such controls.
fn loose_joints(survey: &Survey, tops: [usize; 2]) -> Vec<usize> {
    let above: Vec<usize> = survey.skeleton.ancestors(tops[0]).skip(1).collect();
    let is_free = |joint: &usize| !tops.contains(joint) && !above.contains(joint);
    let carriers = above.iter().rev().take(LOOSE_DEPTH);
    let mut loose: Vec<usize> = carriers
        .flat_map(|&joint| survey.children[joint].iter().copied())
        .filter(is_free)
        .collect();
    let mut next = 0;
    while let Some(&joint) = loose.get(next) {
        if survey.is_control(joint) {
            loose.extend(&survey.children[joint]);
        }
        next += 1;
    }
    loose
}
