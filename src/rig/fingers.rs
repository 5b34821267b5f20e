//! Finds the fingers below a wrist.

use super::names::{self, Name};
use super::survey::Survey;
use crate::math::{Vec3, direction};
use crate::motion::{Finger, Role, Side};

/// Share of the way from wrist to fingertip before which a joint is in the palm.
const PALM: f32 = 0.4;

/// An unbranched run of joints that ends in a leaf.
struct Digit {
    joints: Vec<usize>,
    /// The index in `joints` of the first one past the palm.
    knuckle: usize,
}

/// Identifies fingers by name, or else by position if the hand has exactly five digits.
pub(super) fn find(survey: &Survey, wrist: usize, side: Side) -> Vec<(Role, usize)> {
    let mut digits = digits(survey, wrist);
    // Palm bones, sockets and correctives are single joints beside the five digits.
    if digits.iter().filter(|digit| digit.joints.len() > 1).count() == Finger::ALL.len() {
        digits.truncate(Finger::ALL.len());
    }
    let name_of = |digit: &Digit| Name::new(survey.name(digit.joints[digit.knuckle])).finger();
    let mut hand = Finger::ALL.map(|finger| digits.iter().find(|d| name_of(d) == Some(finger)));
    if hand.iter().any(Option::is_none) && digits.len() == hand.len() {
        hand = thumb_to_little(survey, wrist, &digits).map(Some);
    }
    let mut roles = Vec::new();
    for (finger, digit) in Finger::ALL.into_iter().zip(hand) {
        let Some(digit) = digit else { continue };
        // A thumb's three joints include the one in the palm.
        let first = if finger == Finger::Thumb { 0 } else { digit.knuckle };
        let joints = (1..=3).zip(&digit.joints[first..]);
        roles.extend(joints.map(|(n, &joint)| (Role::Finger(side, finger, n), joint)));
    }
    roles
}

/// Longest first, so that a finger wins over a helper of the same name.
fn digits(survey: &Survey, wrist: usize) -> Vec<Digit> {
    let leaves = survey.subtree(wrist).into_iter().filter(|&j| survey.children[j].is_empty());
    let digit = |leaf: usize| {
        let run = survey.skeleton.ancestors(leaf);
        let run = run.take_while(|&joint| joint != wrist && survey.children[joint].len() <= 1);
        let mut joints: Vec<_> = run.filter(|&j| !names::is_connector(survey.name(j))).collect();
        joints.reverse();
        let palm = PALM * survey.path_length(wrist, leaf);
        let knuckle = joints.iter().position(|&joint| survey.path_length(wrist, joint) >= palm)?;
        Some(Digit { joints, knuckle })
    };
    let mut digits: Vec<Digit> = leaves.filter_map(digit).collect();
    digits.sort_by_key(|digit| std::cmp::Reverse(digit.joints.len()));
    digits
}

/// Orders five digits. The thumb points away from the rest, which lie in a row beside it.
fn thumb_to_little<'a>(survey: &Survey, wrist: usize, digits: &'a [Digit]) -> [&'a Digit; 5] {
    // One joint past the knuckle, since on some rigs all fingers leave the palm at one point.
    let marker = |digit: &Digit| digit.joints[(digit.knuckle + 1).min(digit.joints.len() - 1)];
    let ray = |at: &[Vec3], digit: &Digit| direction(at[marker(digit)] - at[wrist]);
    let alignment = |digit: &Digit| {
        survey.mean(|at| digits.iter().map(|other| ray(at, digit).dot(&ray(at, other))).sum())
    };
    let mut hand: [(f32, &Digit); 5] = std::array::from_fn(|i| (alignment(&digits[i]), &digits[i]));
    hand.sort_by(|a, b| a.0.total_cmp(&b.0));

    // The finger that points furthest from the fingers' middle is at one end of the row.
    let [thumb, fingers @ ..] = hand.map(|(_, digit)| digit);
    let aside = |at: &[Vec3], digit: &Digit| {
        ray(at, digit) - fingers.iter().map(|finger| ray(at, finger)).sum::<Vec3>() / 4.0
    };
    let spread = |digit: &Digit| survey.mean(|at| aside(at, digit).norm());
    let end = fingers.into_iter().max_by(|a, b| spread(a).total_cmp(&spread(b))).unwrap_or(thumb);
    let along = |digit: &Digit| survey.mean(|at| aside(at, digit).dot(&aside(at, end)));
    let away_from_thumb = -along(thumb).signum();
    for (place, digit) in &mut hand[1..] {
        *place = away_from_thumb * along(digit);
    }
    hand[1..].sort_by(|a, b| a.0.total_cmp(&b.0));
    hand.map(|(_, digit)| digit)
}
