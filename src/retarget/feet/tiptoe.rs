//! Raising a heel as far as the source's rises.
//!
//! The same pitch lifts a short or steep foot less, and one that it tips past the vertical even
//! sinks. Left alone, the knees would have to make up that height.

use crate::math::filter::LowPass;
use crate::math::{Vec3, ease, from_wxyz};
use crate::motion::{Clip, Role};
use crate::repair::turn_in_world;
use crate::retarget::footing::{Footing, HEEL, TOE};

/// L of missing height that are left to the leg, so that a foot of usual shape is not turned.
const LEFT_TO_LEG: f32 = 0.02;
/// L by which the source's heel is up when its foot is surely on its toes.
const HEEL_UP: f32 = 0.04;
/// Radians, about the range of an ankle. A foot that is turned further shows another pose.
const GREATEST_TURN: f32 = 0.8;
/// Hz. The turn may follow a push-off, but must not flick as the toe leaves the ground.
const TURN_HZ: f64 = 4.0;

/// Turns the foot towards the vertical where it stands too low on its toes, which keep their world
/// rotation. `footing` follows the change.
pub(super) fn raise_heel(clip: &mut Clip, footing: &mut Footing) {
    let joint = |role: fn(_) -> Role| clip.body.joint(role(footing.side));
    let (Some(ankle), Some(toe)) = (joint(Role::Ankle), joint(Role::Toe)) else { return };
    let share = |frame| share_of_tilt(footing, frame, clip.body.leg_length);
    let mut shares: Vec<f32> = (0..clip.frames()).map(share).collect();
    if let Some(filter) = LowPass::new(TURN_HZ, clip.fps()) {
        filter.smooth_scalars(&mut shares);
    }

    let bones: Vec<Vec3> = clip.path(toe).zip(clip.path(ankle)).map(|(to, at)| to - at).collect();
    for (frame, (bone, share)) in bones.into_iter().zip(shares).enumerate() {
        let axis = Vec3::y().cross(&bone).try_normalize(f32::EPSILON);
        let Some(axis) = axis.filter(|_| share > 0.0) else { continue };
        let radians = (share.min(1.0) * tilt(-bone.y, bone.norm())).min(GREATEST_TURN);
        let (sin, w) = libm::sincosf(0.5 * radians);
        let turn = from_wxyz([w, axis.x * sin, axis.y * sin, axis.z * sin]);
        turn_in_world(clip, frame, toe, turn.inverse());
        turn_in_world(clip, frame, ankle, turn);
        footing.result.paths[TOE][frame] += turn * bone - bone;
    }
}

/// From 0 to 1: how much of its tilt the foot must give up to have its heel at the source's height.
fn share_of_tilt(footing: &Footing, frame: usize, leg_length: f32) -> f32 {
    let wanted = footing.source.heel_lift(frame);
    let missing = wanted - footing.result.heel_lift(frame) - LEFT_TO_LEG * leg_length;
    let bone = footing.result.paths[HEEL][frame] - footing.result.paths[TOE][frame];
    let (now, then) = (tilt(bone.y, bone.norm()), tilt(bone.y + missing, bone.norm()));
    if footing.touching[frame] && missing > 0.0 && now.is_normal() {
        (1.0 - then / now) * ease(wanted / (HEEL_UP * leg_length))
    } else {
        0.0
    }
}

/// Radians from the vertical at which a bone of `length` has one end `height` over the other.
fn tilt(height: f32, length: f32) -> f32 {
    libm::acosf((height / length).clamp(-1.0, 1.0))
}
