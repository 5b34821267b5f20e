//! The up axis, from the whole motion.
//!
//! Posture alone would mistake lying along Z for standing, so evidence of a floor has equal weight.

use serde::{Deserialize, Serialize};

use super::body::Size;
use super::jointed::{is_person, limb_end};
use super::quadruped;
use super::survey::Survey;
use crate::base::{Code, Note};
use crate::math::{Vec3, direction, midpoint, stats};
use crate::motion::{Role, Roles, Side, Up};

/// Leg lengths that a joint may sink into the floor, as hands and toes do in real captures.
const SINKING: f32 = 0.09;
/// Leg lengths that hips stay above the floor even lying down, unlike a centred pose.
const MIN_HIPS: f32 = 0.03;
/// Leg lengths above the floor within which the lowest joint is resting on it.
const RESTING: f32 = 0.2;
/// Leg lengths. A lowest point that ranges this far along an axis is travelling along it.
const TRAVEL: f32 = 0.5;

// Weights of the signs, where standing straight along an axis counts 1.
const ABOVE_WEIGHT: f32 = 0.75;
const RESTING_WEIGHT: f32 = 0.8;
const STEADY_WEIGHT: f32 = 0.5;
/// The cap on the floor's score. A body may stand beside the plane z = 0 by chance, and that must
/// not outweigh its standing straight along Y.
const FLOOR_LIMIT: f32 = 1.2;

/// The margin by which Z must outscore Y, which most files use.
const LEAD: f32 = 0.3;
/// The same for a body with no posture, neither person nor animal: more than any single cue gives.
const LEAD_WITHOUT_POSTURE: f32 = 0.9;
/// A margin this near to the required one is reported as a doubt.
const CLOSE_CALL: f32 = 0.35;

/// How straight a body stands along an axis, from 0 to 1, when that alone is plain.
const STANDS: f32 = 0.8;
/// Leg lengths above a plane at which the lowest point of a body that lies on it may be.
const NEAR_FLOOR: std::ops::Range<f32> = -0.25..0.35;
/// The least steadiness of that point for it, where 1 is a point that keeps its height.
const LYING_STILL: f32 = 0.5;

#[derive(Clone, Copy, Debug)]
pub(super) struct UpGuess {
    pub(super) up: Up,
    pub(super) strength: Strength,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Strength {
    Weak,
    Clear,
    /// The body stands along the axis, and is not lying on the floor of the other.
    Plain,
    Stated,
}

impl UpGuess {
    pub(super) fn stated(up: Up) -> Self {
        Self { up, strength: Strength::Stated }
    }

    pub(super) fn is_stated(self) -> bool {
        self.strength == Strength::Stated
    }

    /// Whether a clip keeps this axis against its rig's.
    pub(super) fn overrules(self, up: Up) -> bool {
        self.up != up && self.strength >= Strength::Plain
    }

    pub(super) fn note(self) -> Option<Note> {
        let up = self.up;
        Some(match self.strength {
            Strength::Stated => return None,
            Strength::Weak => {
                let message = format!("took {up} as up, on little evidence; set `up` in a rule");
                Note::new(Code::RigUpDoubt, message)
            }
            _ => Note::new(Code::RigUp, format!("took {up} as up, from the motion")),
        })
    }

    pub(super) fn note_against(self, usual: Up) -> Option<Note> {
        let message = format!(
            "took {} as up, since the body stands along it, but its rig has {usual}; if wrong, set `up` in a rule",
            self.up
        );
        (!self.is_stated()).then(|| Note::new(Code::RigUpDoubt, message))
    }
}

pub(super) fn guess(survey: &Survey, roles: &Roles, size: &Size) -> UpGuess {
    let has_posture = is_person(survey.skeleton, roles) || size.is_animal;
    let joints =
        if has_posture { roles.values().copied().collect() } else { survey.subtree(size.hips) };
    let axes = [Vec3::y(), Vec3::z()];
    let [y, z] = axes.map(|axis| Floor::along(axis, survey, &joints, size));
    let posture = axes.map(|axis| if has_posture { uprightness(axis, survey, roles) } else { 0.0 });
    let lead = (posture[1] - posture[0])
        + (z.place - y.place).clamp(-FLOOR_LIMIT, FLOOR_LIMIT)
        + STEADY_WEIGHT * (z.steady - y.steady);
    let needed = if has_posture { LEAD } else { LEAD_WITHOUT_POSTURE };
    let up = if lead > needed { Up::Z } else { Up::Y };
    let (upright, floor, rival) =
        if up == Up::Y { (posture[0], &y, &z) } else { (posture[1], &z, &y) };
    // Being above a plane is no evidence by itself: half of all space is.
    let support = if has_posture { upright + floor.resting } else { floor.place };
    let floor_against = rival.place - floor.place;
    let doubt = (lead - needed).abs().min(support) < CLOSE_CALL || floor_against > CLOSE_CALL;
    let is_lying = rival.may_be_lain_on;
    let strength = match doubt {
        true => Strength::Weak,
        false if upright > STANDS && !is_lying => Strength::Plain,
        false => Strength::Clear,
    };
    UpGuess { up, strength }
}

/// The axis that a file states, with a note if a humanoid's motion clearly indicates another.
pub(super) fn check(
    stated: Up,
    survey: &Survey,
    roles: &Roles,
    size: &Size,
    notes: &mut Vec<Note>,
) -> UpGuess {
    let found = is_person(survey.skeleton, roles).then(|| guess(survey, roles, size));
    if let Some(UpGuess { up: found, strength }) = found
        && found != stated
        && strength > Strength::Weak
    {
        let message = format!(
            "took {stated} as up, as the file states, but the body stands along {found}; if wrong, set `up` in a rule"
        );
        notes.push(Note::new(Code::RigOddUp, message));
    }
    UpGuess::stated(stated)
}

/// How nearly the line from ankles to shoulders runs along `axis`, from 0 to 1. In an animal it is
/// the line up its legs.
fn uprightness(axis: Vec3, survey: &Survey, roles: &Roles) -> f32 {
    if !is_person(survey.skeleton, roles) {
        return quadruped::uprightness(axis, survey, roles);
    }
    // A leg that ends in a tip has its knee as the last joint.
    let ankle = |side| limb_end(survey.skeleton, roles, Role::Ankle(side)).unwrap_or_default().0;
    let (ankles, shoulders) =
        (Side::BOTH.map(ankle), Side::BOTH.map(|side| roles[&Role::Shoulder(side)]));
    survey.mean(|at| direction(midpoint(at, shoulders) - midpoint(at, ankles)).dot(&axis).max(0.0))
}

/// Scores for the plane through the origin, normal to an axis, as the floor.
struct Floor {
    /// Grows with the share of frames in which the body is above it, and rests on it.
    place: f32,
    /// The part of `place` that is due to resting on it.
    resting: f32,
    /// 1 if the lowest joint keeps its height, outliers aside, down to 0 if it travels.
    steady: f32,
    /// Whether the body stays on it, even if partly sunk in.
    may_be_lain_on: bool,
}

impl Floor {
    fn along(axis: Vec3, survey: &Survey, joints: &[usize], size: &Size) -> Self {
        let leg = if size.leg > 0.0 { size.leg } else { 1.0 };
        let share = 1.0 / survey.frames().len() as f32;
        let (mut above, mut resting, mut lows) = (0.0, 0.0, Vec::new());
        for at in survey.frames() {
            let low = joints.iter().map(|&j| at[j].dot(&axis)).fold(f32::INFINITY, f32::min) / leg;
            if low > -SINKING && at[size.hips].dot(&axis) > MIN_HIPS * leg {
                above += share;
                resting += if low < RESTING { share } else { 0.0 };
            }
            lows.push(low);
        }
        let [bottom, top] = [0.1, 0.9].map(|q| stats::quantile(&mut lows, q).unwrap_or_default());
        let steady = (1.0 - (top - bottom) / TRAVEL).max(0.0);
        // A body that travels along the axis only passes the plane.
        let resting = RESTING_WEIGHT * resting * steady;
        let may_be_lain_on = steady > LYING_STILL
            && NEAR_FLOOR.contains(&(0.5 * (bottom + top)))
            && survey.mean(|at| at[size.hips].dot(&axis)) > MIN_HIPS * leg;
        Self { place: ABOVE_WEIGHT * above + resting, resting, steady, may_be_lain_on }
    }
}
