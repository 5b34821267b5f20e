//! Keeping knees and elbows on their hinges.
//!
//! A rig has one calibration, but the actors on it bend their limbs about axes up to 25 degrees
//! apart. A target would show that as a limb that bends sideways.

use crate::math::lanes::{Lanes, Lanes3, LanesQuat};
use crate::rig::axes::LimbAxes;

/// Radians, about 7 degrees, that a limb may bend off its hinge, as real ones do.
const OFF_HINGE: f32 = 0.12;
/// Radians off the hinge over which a bend stops being a flexion: the limb is overextended.
const OVEREXTENDED: [f32; 2] = [0.8, 1.6];
/// The sines of the bends, about 9 and 27 degrees, over which the plane of a limb becomes clear.
const BENT: [f32; 2] = [0.15, 0.45];

/// Rolls the anatomical frame of a thigh or upper arm about its bone, until `lower`, the direction of
/// the shin or forearm, lies nearly in the plane of its hinge.
#[inline(always)]
pub(super) fn roll_to_bend(upper: LanesQuat, limb: &LimbAxes, lower: Lanes3) -> LanesQuat {
    let (along, hinge) = (Lanes3::splat(limb.along), Lanes3::splat(limb.hinge));
    let normal = along.cross(upper.inverse() * lower);
    let off = normal.dot(along.cross(hinge)).atan2(normal.dot(hinge));
    let share = ramp(BENT, normal.norm()) * (1.0 - ramp(OVEREXTENDED, off.abs()));
    upper * LanesQuat::from_axis_angle(along, share * (off - off.clamp(-OFF_HINGE, OFF_HINGE)))
}

#[inline(always)]
fn ramp([from, to]: [f32; 2], value: Lanes) -> Lanes {
    ((value - from) / (to - from)).smoothstep()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::{angle_between, from_axis_angle};
    use crate::motion::Side;

    #[test]
    fn only_the_excess_of_a_clear_bend_is_rolled_away() {
        let leg = LimbAxes::leg(Side::Left);
        for (bend, off, roll) in [
            (1.0, 0.1, 0.0),
            (1.0, 0.5, 0.38),
            (1.0, -0.5, -0.38),
            (0.1, 0.5, 0.0),
            (1.0, 3.0, 0.0),
        ] {
            let shin =
                from_axis_angle(leg.along, off) * from_axis_angle(leg.hinge, bend) * leg.along;
            let rolled = roll_to_bend(LanesQuat::default(), &leg, Lanes3::splat(shin)).lane(0);
            assert!(
                angle_between(&rolled, &from_axis_angle(leg.along, roll)) < 2e-3,
                "{bend} {off}"
            );
        }
    }
}
