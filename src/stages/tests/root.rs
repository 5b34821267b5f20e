use super::*;
use crate::motion::{Role, Side, world_positions};

fn displaced(name: &str) -> Clip {
    let mut clip = sample(name);
    clip.turn(&Quat::from_scaled_axis(Vec3::y() * 2.5));
    clip.shift(Vec3::new(3.0, 0.7, -5.0));
    clip
}

#[test]
fn the_chosen_place_of_the_hips_becomes_the_origin() {
    for name in [WALK, GAME_WALK] {
        let hips = |options| {
            let clip = run(displaced(name), "root", options);
            let posed_again = world_positions(clip.skeleton(), clip.poses());
            assert!(largest_distance(clip.world_positions(), &posed_again) < 1e-5);
            clip.path(clip.body.hips).collect::<Vec<_>>()
        };
        let before: Vec<_> = displaced(name).path(displaced(name).body.hips).collect();
        let mean = before.iter().sum::<Vec3>() / before.len() as f32;
        for (options, origin) in [
            (json!({}), Vec3::new(mean.x, 0.0, mean.z)),
            (json!({"origin": "first", "axes": "all"}), before[0]),
            (json!({"origin": "none"}), Vec3::zeros()),
        ] {
            let want: Vec<_> = before.iter().map(|at| at - origin).collect();
            assert!(largest_distance(&hips(options), &want) < 1e-4, "{name}");
        }
    }
}

#[test]
fn a_walk_turned_forward_goes_along_z_with_its_left_at_x() {
    let clip = run(displaced(WALK), "root", json!({"origin": "first", "face_forward": true}));
    assert!(clip.path(0).last().unwrap().xz().normalize().y > 0.99);
    assert!(clip.positions_at(0)[clip.body.joint(Role::Hip(Side::Left)).unwrap()].x > 0.05);
}

#[test]
fn the_ground_of_a_walk_in_place_turns_with_it() {
    let mut clip = displaced(WALK);
    hold_in_place(&mut clip);
    let clip = run(run_defaults(clip, &["contacts"]), "root", json!({"face_forward": true}));
    assert!(clip.annotations.contacts.unwrap().ground_velocity.normalize().z < -0.99);
}

#[test]
fn the_floor_is_found_despite_a_dip_and_a_long_stay_on_a_box() {
    let mut clip = displaced(WALK);
    let roots = &mut clip.poses_mut().translations;
    roots[10..13].iter_mut().for_each(|root| root.y -= 0.3);
    roots[40..].iter_mut().for_each(|root| root.y += 0.4);
    let clip = run(clip, "root", json!({"floor": true}));
    // The sample's toe joints stand 0.02 leg lengths above its floor.
    let want = sample(WALK).positions_at(0)[0].y - 0.02 * clip.body.leg_length;
    assert!((clip.positions_at(0)[0].y - want).abs() < 0.005);
}

#[test]
fn a_dummy_root_takes_the_travel_and_no_other_joint_moves() {
    // Root, a second dummy, hips and a limb; then a prop under each dummy.
    let parents = [None, Some(0), Some(1), Some(2), Some(0), Some(1)];
    let mut before = animate(&parents, (9, 30.0), |time, joint| {
        let travel = if joint == 0 { 0.0 } else { time * joint as f32 };
        let turn = Vec3::new(0.3, time, 0.2 * joint as f32);
        (Vec3::new(0.5, 1.0, travel), Quat::from_scaled_axis(turn))
    });
    before.body.hips = 2;
    let after = run(before.clone(), "root", json!({"origin": "none"}));
    assert_eq!(codes(&after, "root"), ["root.travel_moved"]);
    assert_eq!(after.poses().translated_joints(), [0, 3, 4, 5]);
    for (joint, was) in [2, 2, 2, 3, 4, 5].into_iter().enumerate() {
        assert!(after.path(joint).zip(before.path(was)).all(|(a, b)| (a - b).norm() < 1e-5));
    }
    let heights: Vec<_> = after.skeleton().iter().map(|joint| joint.offset.y).collect();
    assert_eq!(heights, [3.0, 0.0, 0.0, 1.0, -1.0, 0.0]);
}

#[test]
fn a_clip_from_far_away_has_the_positions_that_its_poses_give() {
    for name in [WALK, GAME_WALK] {
        for options in [json!({}), json!({"origin": "first", "face_forward": true})] {
            let mut far = displaced(name);
            far.shift(Vec3::new(5000.0, 0.0, -5000.0));
            let clip = run(far, "root", options.clone());
            let posed_again = world_positions(clip.skeleton(), clip.poses());
            assert!(largest_distance(clip.world_positions(), &posed_again) < 1e-5, "{name}");
            // Float32 has steps of half a millimetre out there.
            let near = run(displaced(name), "root", options);
            assert!(largest_distance(clip.world_positions(), near.world_positions()) < 2e-3);
        }
    }
}
