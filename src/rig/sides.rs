//! Tells left from right.

use super::limb::Limbs;
use super::names;
use super::survey::{Posed, Survey};
use crate::math::direction;
use crate::motion::{Side, Sides};

/// The least [`leftness`] that decides a side: 6 degrees of knee bend, or a foot a little forward.
const CLEAR: f32 = 0.2;
/// Evidence that overrules names. Walking gives about 1.5, and standing straight about 0.8.
const OVERWHELMING: f32 = 0.5;
/// Knees count double: they never bend backwards, while a foot can be turned out or pointed.
const KNEE_WEIGHT: f32 = 2.0;

/// Orders each pair as left, right. `toes` is in the order in which `legs` comes in.
pub(super) fn put_left_first(
    survey: &Survey,
    legs: &mut Limbs,
    arms: &mut Limbs,
    toes: [Option<usize>; 2],
) -> Sides {
    let across = |at: &[_], [a, b]: [usize; 2]| direction(at[a] - at[b]);
    if survey.mean(|at| across(at, arms.upper).dot(&across(at, legs.upper))) < 0.0 {
        arms.swap();
    }
    let evidence = leftness(survey, legs, toes);
    let seen = if evidence < 0.0 { Side::Right } else { Side::Left };
    let clear = evidence.abs() >= CLEAR;
    let named = [legs.hinge, arms.hinge].map(|[a, b]| names::side(survey.name(a), survey.name(b)));
    let (first, sides) = match named[0].or(named[1]) {
        None if clear => (seen, Sides::Geometry),
        None => (seen, Sides::Unsure),
        Some(_) if named.contains(&Some(seen.other())) && evidence.abs() >= OVERWHELMING => {
            (seen, Sides::Disputed)
        }
        Some(side) if named.contains(&Some(side.other())) => (side, Sides::Unsure),
        Some(side) if !clear => (side, Sides::Names),
        Some(side) if side == seen => (side, Sides::NamesAndGeometry),
        Some(side) => (side, Sides::Unsure),
    };
    if first == Side::Right {
        legs.swap();
        arms.swap();
    }
    sides
}

/// Positive if the first leg is the left one, in mean sines of the bends at knee and ankle.
///
/// In a right-handed space a knee flexes about the body's left, and the foot turns off the shin
/// the other way.
fn leftness(survey: &Survey, legs: &Limbs, toes: [Option<usize>; 2]) -> f32 {
    let mut sum = 0.0;
    for (frame, at) in survey.frames().enumerate() {
        let left = direction(at[legs.upper[0]] - at[legs.upper[1]]);
        for (i, toe) in toes.into_iter().enumerate() {
            let (hip, knee) = (at[legs.upper[i]], at[legs.hinge[i]]);
            let (ankle, joint) = (legs.end(survey, Posed::Frame(frame), i), legs.lower[i]);
            let tip = || Some(survey.in_world(frame, joint?, survey.skeleton[joint?].end_site?));
            let foot = toe.map(|toe| at[toe] - ankle).or_else(tip).unwrap_or_default();
            let (thigh, shin) = (direction(knee - hip), direction(ankle - knee));
            sum += left.dot(&(thigh.cross(&shin) * KNEE_WEIGHT - shin.cross(&direction(foot))));
        }
    }
    sum / (2 * survey.frames().len()) as f32
}
