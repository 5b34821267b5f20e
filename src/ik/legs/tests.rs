use super::*;
use crate::math::{Quat, angle_between};
use crate::motion::{Joint, Limits, Poses, Role, Roles, Side, Skeleton};
use crate::testing::assert_invariants;

const FRAMES: usize = 20;
const ANKLE: usize = 6;

/// A turned root, hips, and a leg with twist joints in thigh and shin, standing still.
fn twisted_leg(bend: f32) -> (Clip, Limb) {
    let rotation = |axis, radians| Quat::from_axis_angle(&axis, radians);
    let (half, level) = (Vec3::new(0.0, -0.25, 0.0), Vec3::x_axis());
    let chain = [
        (Vec3::zeros(), rotation(level, 0.7)),
        (rotation(level, -0.7) * Vec3::y(), rotation(level, -0.7)),
        (Vec3::x() * 0.1, rotation(level, -0.5 * bend)),
        (half, rotation(Vec3::y_axis(), 0.4)),
        (half, rotation(Vec3::y_axis(), -0.4) * rotation(level, bend)),
        (half, rotation(Vec3::y_axis(), -0.3)),
        (half, rotation(Vec3::z_axis(), 0.2)),
    ];
    let joint = |j: usize| Joint::new(format!("j{j}"), j.checked_sub(1), chain[j].0);
    let joints = (0..chain.len()).map(joint).collect();
    let skeleton = Skeleton::new(joints, &Limits::default(), &mut Vec::new()).unwrap();
    let rotations = chain.map(|(_, rotation)| rotation).repeat(FRAMES);
    let poses = Poses::new(7, rotations, vec![0, 1], [chain[0].0, chain[1].0].repeat(FRAMES));
    let side = Side::Left;
    let roles = [(Role::Hips, 1), (Role::Hip(side), 2), (Role::Knee(side), 4)];
    let roles: Roles = roles.into_iter().chain([(Role::Ankle(side), ANKLE)]).collect();
    let body = crate::rig::body(&skeleton, &poses, roles, None).unwrap();
    let clip = Clip::new(skeleton, poses, 30.0, body);
    let leg = Limb::leg(&clip, side, None).unwrap();
    (clip, leg)
}

/// The result of asking the ankle to move `by`, and the distance that it says is left.
fn shifted(clip: &Clip, leg: Limb, by: Vec3) -> (Clip, f32) {
    let goals = clip.path(ANKLE).map(|at| Goal { ankle: at + by, weight: 1.0 }).collect();
    let mut result = clip.clone();
    let gaps = solve(&mut result, &[(leg, goals)], KNEE_HZ);
    assert_invariants(&result);
    (result, gaps[0][0].norm())
}

fn moved(clip: &Clip, result: &Clip, joint: usize) -> Vec3 {
    result.positions_at(0)[joint] - clip.positions_at(0)[joint]
}

#[test]
fn the_ankle_arrives_with_its_rotation_and_the_knee_keeps_its_hinge() {
    let (clip, leg) = twisted_leg(1.2);
    for by in [Vec3::new(0.1, 0.3, 0.0), Vec3::new(-0.2, -0.05, 0.15), Vec3::zeros()] {
        let (result, miss) = shifted(&clip, leg, by);
        assert!(miss < 1e-5 && (moved(&clip, &result, ANKLE) - by).norm() < 1e-5, "{by}");
        let feet = [&clip, &result].map(|clip| clip.world_rotation(0, ANKLE));
        assert!(angle_between(&feet[0], &feet[1]) < 1e-5);
        assert!((Limb::leg(&result, Side::Left, None).unwrap().hinge - Vec3::x()).norm() < 1e-5);
    }
}

#[test]
fn the_pelvis_sinks_for_a_goal_that_a_straight_leg_cannot_reach() {
    let (clip, leg) = twisted_leg(0.1);
    let (result, miss) = shifted(&clip, leg, Vec3::y() * -0.05);
    assert!(miss < 1e-3, "{miss}");
    assert!((moved(&clip, &result, 1) - Vec3::y() * -0.05).norm() < 2e-3);
}

#[test]
fn a_far_goal_is_missed_by_the_distance_that_is_returned() {
    let (clip, leg) = twisted_leg(0.5);
    let by = Vec3::new(0.0, -1.0, 0.5);
    let (result, miss) = shifted(&clip, leg, by);
    assert!(miss > 0.5 && ((moved(&clip, &result, ANKLE) - by).norm() - miss).abs() < 1e-5);
    assert!(moved(&clip, &result, 1).norm() < 1.001 * MAX_PELVIS_SHIFT * clip.body.leg_length);
}
