//! Matching the source's heel height on tiptoe.
//!
//! The same pitch raises a short or steep foot less, and lowers one that passes the vertical.
//! Without this correction the knees would have to make up the height.

use crate::contact::TOE;
use crate::math::filter::smooth;
use crate::math::{Quat, Vec3, from_axis_angle, smoothstep};
use crate::motion::{Clip, Role};
use crate::retarget::foot_pair::FootPair;

/// L of missing height that leg IK absorbs, so that a foot of usual shape is not rotated.
const LEFT_TO_LEG: f32 = 0.02;
/// L by which the source's heel is up when its foot is surely on its toes.
const HEEL_UP: f32 = 0.04;
/// Radians, about the range of an ankle. A foot that is turned further shows another pose.
const MAX_TURN: f32 = 0.8;
/// Cut-off for the rotation. It passes a push-off, but not a flick as the toe leaves the ground.
const TURN_HZ: f64 = 4.0;

/// The turns, each with its frame and joint, that take the foot towards the vertical where it stands
/// too low on its toes, which keep their world rotation. `pair` is updated.
pub(super) fn heel_raises(clip: &Clip, pair: &mut FootPair) -> Vec<(usize, usize, Quat)> {
    let joint = |role: fn(_) -> Role| clip.body.joint(role(pair.target.side));
    let (Some(ankle), Some(toe)) = (joint(Role::Ankle), joint(Role::Toe)) else {
        return Vec::new();
    };
    let share = |frame| share_of_tilt(pair, frame, clip.body.leg_length);
    let mut shares: Vec<f32> = (0..clip.frames()).map(share).collect();
    smooth(&mut shares, TURN_HZ, clip.fps());

    let bones: Vec<Vec3> = clip.path(toe).zip(clip.path(ankle)).map(|(to, at)| to - at).collect();
    let mut turns = Vec::new();
    for (frame, (bone, share)) in bones.into_iter().zip(shares).enumerate() {
        let axis = Vec3::y().cross(&bone).try_normalize(f32::EPSILON);
        let Some(axis) = axis.filter(|_| share > 0.0) else { continue };
        let radians = (share.min(1.0) * tilt(-bone.y, bone.norm())).min(MAX_TURN);
        let turn = from_axis_angle(axis, radians);
        turns.extend([(frame, toe, turn.inverse()), (frame, ankle, turn)]);
        pair.target.paths[TOE][frame] += turn * bone - bone;
    }
    turns
}

/// The share of its tilt that the foot must lose to match the source's heel height.
fn share_of_tilt(pair: &FootPair, frame: usize, leg_length: f32) -> f32 {
    let [wanted, lift] = pair.heel_lifts(frame);
    let missing = wanted - lift - LEFT_TO_LEG * leg_length;
    if !(pair.source.touches(frame) && missing > 0.0) {
        return 0.0;
    }
    let bone = -pair.target.bone(frame);
    let (now, then) = (tilt(bone.y, bone.norm()), tilt(bone.y + missing, bone.norm()));
    if now.is_normal() {
        (1.0 - then / now) * smoothstep(wanted / (HEEL_UP * leg_length))
    } else {
        0.0
    }
}

/// Radians from the vertical at which a bone of `length` has one end `height` over the other.
fn tilt(height: f32, length: f32) -> f32 {
    libm::acosf((height / length).clamp(-1.0, 1.0))
}
