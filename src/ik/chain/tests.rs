//! The solver's poses, judged by the crate's own forward kinematics.

use super::*;
use crate::motion::{Joint, Limits, Poses, Skeleton, world_positions};

const FREE: Link = Link { joint: 0, weight: 1.0, limit: Limit::Free };

fn free(count: usize) -> Vec<Link> {
    (0..count).map(|joint| Link { joint, ..FREE }).collect()
}

fn curl() -> Quat {
    Quat::from_axis_angle(&Vec3::z_axis(), 0.2)
}

/// Solves a slightly curled chain of equal bones along X. Returns its rotations and its tip.
fn solved(links: &[Link], length: f32, goal: Vec3) -> (Vec<Quat>, Vec3) {
    let (count, bone) = (links.len(), Vec3::x() * length / links.len() as f32);
    let mut rotations = vec![curl(); count + 1];
    let miss = solve(links, &vec![bone; count], &mut rotations, goal);
    let joints = (0..=count).map(|j| Joint::new(j.to_string(), j.checked_sub(1), bone)).collect();
    let skeleton = Skeleton::new(joints, &Limits::default(), &mut Vec::new()).unwrap();
    let poses = Poses::new(count + 1, rotations.clone(), vec![0], vec![Vec3::zeros()]);
    let tip = world_positions(&skeleton, &poses)[count];
    assert!(((tip - goal).norm() - miss).abs() <= 1e-4 * length.max(miss), "the miss is {miss}");
    (rotations, tip)
}

#[test]
fn a_goal_within_reach_is_met_at_any_size_and_count() {
    for (count, length) in [(2, 1.0), (3, 1e-4), (5, 1e4), (20, 2.0)] {
        for goal in [Vec3::new(0.5, 0.4, 0.3), Vec3::new(-0.3, 0.2, -0.6), Vec3::y() * 0.3] {
            let (_, tip) = solved(&free(count), length, goal * length);
            assert!((tip / length - goal).norm() < 1e-3, "{count} links end at {tip}");
        }
    }
}

#[test]
fn a_goal_out_of_reach_is_pointed_at() {
    for (count, far) in [(2, 1.5), (4, 3.0), (4, 1e3)] {
        let towards = Vec3::new(0.6, 0.0, 0.8);
        let (_, tip) = solved(&free(count), 1.0, towards * far);
        assert!((tip - towards).norm() < 0.03, "{count} links end at {tip}");
    }
}

#[test]
fn weights_and_limits_hold_while_the_rest_make_up_for_them() {
    let mut links = free(5);
    links[1].weight = 0.0;
    links[2].limit = Limit::Cone { centre: Quat::identity(), radians: 0.1 };
    links[3].limit = Limit::Hinge { axis: Vec3::z(), min: 0.0, max: 0.3 };
    let goal = Vec3::new(0.3, 0.5, 0.4);
    let (rotations, tip) = solved(&links, 1.0, goal);
    assert!((tip - goal).norm() < 2e-3, "{tip}");
    assert_eq!(rotations[1], curl());
    assert!(rotations[2].angle() < 0.101);
    let hinge = rotations[3].scaled_axis();
    assert!(hinge.xy().norm() < 1e-5 && (0.199..0.501).contains(&hinge.z), "{hinge}");
}

#[test]
fn a_goal_that_leaves_the_reach_causes_no_jump() {
    let pose = |step: usize| {
        solved(&free(4), 1.0, Vec3::new(0.6, 0.6, 0.5) * (0.6 + 0.005 * step as f32)).0
    };
    for step in 0..200 {
        let turns = pose(step).into_iter().zip(pose(step + 1)).map(|(a, b)| angle_between(&a, &b));
        assert!(turns.fold(0.0, f32::max) < 0.05, "at step {step}");
    }
}

#[test]
fn a_chain_of_no_length_is_left_alone() {
    let (rotations, _) = solved(&free(2), 0.0, Vec3::x());
    assert_eq!(rotations, [curl(); 3]);
}
