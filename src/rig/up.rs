//! The up axis, from the whole motion.
//!
//! Posture alone takes lying along Z for standing, so the floor has as large a say.

use super::body::{Size, is_humanoid};
use super::survey::{Survey, direction, middle};
use crate::math::{Vec3, stats};
use crate::motion::{Note, Role, Roles, Side, Up};

/// Leg lengths that a joint may sink into the floor, and that hips stay above it even lying down.
const FLOOR_MARGIN: f32 = 0.06;
/// Leg lengths above the floor within which the lowest joint is resting on it.
const RESTING: f32 = 0.2;
/// Leg lengths. A lowest point that ranges this much more along one axis is travelling along it.
const TRAVEL: f32 = 0.5;

// Weights of the signs, where standing straight along an axis counts 1.
const ABOVE_WEIGHT: f32 = 0.75;
const RESTING_WEIGHT: f32 = 0.45;
const TRAVEL_WEIGHT: f32 = 0.8;

/// The lead that Z needs over Y, which most files use.
const LEAD: f32 = 0.3;
/// The same without a posture to go by: more than any one sign gives.
const LEAD_WITHOUT_POSTURE: f32 = 0.9;
/// A lead this near to the one needed could have gone the other way.
const CLOSE_CALL: f32 = 0.35;

pub(super) fn guess(survey: &Survey, roles: &Roles, size: &Size, notes: &mut Vec<Note>) -> Up {
    let humanoid = is_humanoid(roles);
    let joints =
        if humanoid { roles.values().copied().collect() } else { survey.subtree(size.hips) };
    let [y, z] = [Vec3::y(), Vec3::z()].map(|axis| {
        let floor = Floor::along(axis, survey, &joints, size);
        let posture = if humanoid { uprightness(axis, survey, roles) } else { 0.0 };
        (posture + ABOVE_WEIGHT * floor.above + RESTING_WEIGHT * floor.resting, floor.range)
    });
    let lead = z.0 - y.0 + TRAVEL_WEIGHT * ((y.1 - z.1) / TRAVEL).clamp(-1.0, 1.0);
    let needed = if humanoid { LEAD } else { LEAD_WITHOUT_POSTURE };
    let up = if lead > needed { Up::Z } else { Up::Y };
    notes.push(if (lead - needed).abs() < CLOSE_CALL || y.0.max(z.0) < CLOSE_CALL {
        let message = format!("took {up} as up, on little evidence; set `up` in a rule");
        Note::new("rig.up_doubt", message)
    } else {
        Note::new("rig.up", format!("took {up} as up, from the motion"))
    });
    up
}

/// How nearly the line from ankles to shoulders runs along `axis`, from 0 to 1.
fn uprightness(axis: Vec3, survey: &Survey, roles: &Roles) -> f32 {
    let [ankles, shoulders] =
        [Role::Ankle, Role::Shoulder].map(|role| Side::BOTH.map(|side| roles[&role(side)]));
    survey.mean(|at| direction(middle(at, shoulders) - middle(at, ankles)).dot(&axis).max(0.0))
}

/// How well the plane through the origin across an axis serves as the floor.
struct Floor {
    /// The share of frames with the body above it.
    above: f32,
    /// The share of frames with the body above it and resting on it.
    resting: f32,
    /// Leg lengths over which the lowest joint's height ranges, outliers aside.
    range: f32,
}

impl Floor {
    fn along(axis: Vec3, survey: &Survey, joints: &[usize], size: &Size) -> Self {
        let leg = if size.leg > 0.0 { size.leg } else { 1.0 };
        let share = 1.0 / survey.frames().len() as f32;
        let (mut above, mut resting, mut lows) = (0.0, 0.0, Vec::new());
        for at in survey.frames() {
            let low = joints.iter().map(|&j| at[j].dot(&axis)).fold(f32::INFINITY, f32::min) / leg;
            if low > -FLOOR_MARGIN && at[size.hips].dot(&axis) > FLOOR_MARGIN * leg {
                above += share;
                resting += if low < RESTING { share } else { 0.0 };
            }
            lows.push(low);
        }
        let [bottom, top] = [0.1, 0.9].map(|q| stats::quantile(&mut lows, q).unwrap_or_default());
        Self { above, resting, range: top - bottom }
    }
}
