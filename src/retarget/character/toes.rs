//! Bends pointed toes up where the mesh beyond the toe joint would go through the ground.

use super::SkinJoints;
use crate::ik::rotate_in_world;
use crate::math::filter::sliding_min;
use crate::math::{Quat, Vec3, direction, from_axis_angle, smoothstep};
use crate::motion::{Clip, Role, Side};
use crate::repair::envelope::within;
use crate::rig::Anatomy;

/// Seconds either side of a frame in which the toe joint's lowest height is its ground: about a step.
const STEP_REACH_S: f32 = 0.5;
/// L by which the tip may be under that, as it slopes down in a foot that stands flat.
const SLOPE: f32 = 0.03;
/// L over the floor between which a toe's ground goes from the floor to somewhere in the air.
const ON_FLOOR: [f32; 2] = [0.15, 0.25];
/// Radians. Toes bend no further.
const MOST_BEND: f32 = 1.4;
/// Radians down from straight ahead between which toes go from bending up to trailing on the instep.
const TRAILING: [f32; 2] = [2.0, 2.5];

pub(super) fn keep_above_ground(clip: &mut Clip, skin: &SkinJoints, anatomy: &Anatomy) {
    let bends = Side::BOTH.into_iter().filter_map(|side| bends(clip, skin, anatomy, side));
    for (frame, toe, turn) in Vec::from_iter(bends.flatten()) {
        rotate_in_world(clip, frame, toe, turn);
    }
}

/// Each with its frame and joint. `None` for a foot whose toe has no mesh.
fn bends(
    clip: &Clip,
    skin: &SkinJoints,
    anatomy: &Anatomy,
    side: Side,
) -> Option<Vec<(usize, usize, Quat)>> {
    let (toe, ankle) = (clip.body.joint(Role::Toe(side))?, clip.body.joint(Role::Ankle(side))?);
    let capsule = skin[toe]?.capsule?;
    let [a, b] = capsule.ends;
    let end = if a.norm() > b.norm() { a } else { b };
    let tip = end + direction(end) * capsule.radius;
    let (leg, length) = (clip.body.leg_length, Some(tip.norm()).filter(|own| own.is_normal())?);
    let heights: Vec<f32> = clip.path(toe).map(|at| at.y).collect();
    let grounds = sliding_min(&heights, clip.frames_in(STEP_REACH_S));
    let bend = |frame: usize| {
        let room = heights[frame] - grounds[frame] + SLOPE * leg;
        let bone = (room < length).then(|| clip.world_rotation(frame, toe) * tip)?;
        // Toes bend about the foot's own lateral axis, which shows the way even when they point down.
        let left = clip.world_rotation(frame, ankle) * anatomy.frames[ankle] * Vec3::x();
        let ahead = left.cross(&Vec3::y());
        let now = libm::atan2f(-bone.dot(&ahead.cross(&left)), bone.dot(&ahead));
        let allowed = libm::asinf(room / length);
        let share = within(grounds[frame] / leg, ON_FLOOR)
            * within(now, TRAILING)
            * smoothstep(2.0 * ahead.norm());
        let radians = (now - allowed).min(MOST_BEND) * share;
        (radians > 0.0).then(|| (frame, toe, from_axis_angle(left, -radians)))
    };
    Some((0..clip.frames()).filter_map(bend).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::motion::{Capsule, SkinJoint};
    use crate::rig::tests::figure::{Figure, LEG, conformed};

    #[test]
    fn a_pointed_toe_lies_along_the_floor_and_a_flat_one_is_left() {
        let figure = Figure::person(3);
        let (mut clip, tip) = (conformed(figure.still()), Vec3::z() * 0.1);
        let capsule = Some(Capsule { ends: [Vec3::zeros(), 0.8 * tip], radius: 0.02 });
        let bound = SkinJoint { bind: Quat::identity(), deforms: Some(true), capsule };
        let [left, right] = ["left_toe", "right_toe"].map(|name| figure.index(name));
        rotate_in_world(&mut clip, 5, left, Quat::new(Vec3::x()));
        let (anatomy, ankle) = (Anatomy::at_rest(&clip), figure.index("left_ankle"));
        let toe_height = clip.positions_at(0)[left].y;
        rotate_in_world(&mut clip, 6, ankle, Quat::new(Vec3::x() * std::f32::consts::FRAC_PI_2));
        let (lift, width) =
            (toe_height - clip.positions_at(6)[left].y, clip.poses().translated_joints().len());
        clip.poses_mut().translations[6 * width].y += lift;
        keep_above_ground(&mut clip, &vec![Some(&bound); figure.0.len()], &anatomy);
        let drop = |frame, toe| -(clip.world_rotation(frame, toe) * tip).y;
        for frame in [5, 6] {
            assert!((drop(frame, left) - SLOPE * LEG).abs() < 1e-4, "{}", drop(frame, left));
        }
        assert_eq!([drop(4, left), drop(5, right)], [0.0; 2]);
    }
}
