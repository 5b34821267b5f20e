//! Less roll for a foot that is long for its leg.
//!
//! The same pitch swings the ankle of a long foot further, which the knee would have to make up
//! within a few frames. People in long shoes roll their feet less, too.

use crate::contact::{HEEL, TOE};
use crate::ik::rotate_in_world;
use crate::math::{Quat, Vec3, direction, from_axis_angle, smoothstep};
use crate::motion::{Clip, Role};
use crate::retarget::foot_pair::FootPair;

/// A foot may be this many times the source's, at the same length of leg, and roll as that does.
const USUAL_RATIO: f32 = 1.15;
/// L from the ankle up to the hip over which a leg goes from lying or kicking to bearing weight.
const UNDER_THE_BODY: std::ops::Range<f32> = 0.3..0.7;

/// Scales the tilt of the foot and its toes from flat, so that its ends move as far as the source's.
/// `pair` is updated.
pub(super) fn lessen_roll(clip: &mut Clip, pair: &mut FootPair) {
    let joint = |role: fn(_) -> Role| clip.body.joint(role(pair.target.side));
    let (Some(hip), Some(ankle)) = (joint(Role::Hip), joint(Role::Ankle)) else { return };
    let toe = joint(Role::Toe);
    let share = 1.0 - USUAL_RATIO * pair.source.bone(0).norm() / pair.target.bone(0).norm();
    if share.is_nan() || share <= 0.0 {
        return;
    }
    let [heel_down, toe_down] = &pair.source.touching;
    let up_in = |joint: usize| {
        let flat = (0..clip.frames()).filter(|&frame| heel_down[frame] && toe_down[frame]);
        direction(flat.map(|frame| clip.world_rotation(frame, joint).inverse() * Vec3::y()).sum())
    };
    let (sole, toes) = (up_in(ankle), toe.map(|toe| (toe, up_in(toe))));
    let drops: Vec<f32> = clip.path(hip).zip(clip.path(ankle)).map(|(a, b)| a.y - b.y).collect();
    for (frame, drop) in drops.into_iter().enumerate() {
        let (start, end) = (UNDER_THE_BODY.start, UNDER_THE_BODY.end);
        let share = share * smoothstep((drop / clip.body.leg_length - start) / (end - start));
        let levelling = |joint, up: Vec3| levelling(clip.world_rotation(frame, joint) * up, share);
        let turn = levelling(ankle, sole);
        if let Some((toe, up)) = toes {
            let own = levelling(toe, up);
            rotate_in_world(clip, frame, toe, turn.inverse() * own);
        }
        rotate_in_world(clip, frame, ankle, turn);
        pair.target.paths[TOE][frame] =
            pair.target.paths[HEEL][frame] + turn * pair.target.bone(frame);
    }
}

/// The turn that takes `share` of the sine of its tilt from `up`. Unlike a share of the angle, that
/// is smooth even where the sole faces the sky.
fn levelling(up: Vec3, share: f32) -> Quat {
    let axis = up.cross(&Vec3::y());
    from_axis_angle(direction(axis), share * axis.norm())
}
