use super::*;
use crate::math::angle_between;
use crate::motion::{Role, Side};

/// Runs the stage, and checks that what is left has not moved and has kept its roles.
fn pruned(whole: &Clip, options: Value) -> Clip {
    let clip = run(whole.clone(), "joints", options);
    let old = |joint: usize| whole.skeleton().find(&clip.skeleton()[joint].name).unwrap();
    for joint in 0..clip.skeleton().len() {
        assert!(clip.path(joint).zip(whole.path(old(joint))).all(|(a, b)| (a - b).norm() < 1e-5));
        let turns = [clip.world_rotation(9, joint), whole.world_rotation(9, old(joint))];
        assert!(angle_between(&turns[0], &turns[1]) < 1e-5);
    }
    assert!(clip.body.roles.iter().all(|(role, &joint)| whole.body.roles[role] == old(joint)));
    assert_eq!(old(clip.body.hips), whole.body.hips);
    clip
}

#[test]
fn fingers_a_dummy_root_and_joints_within_a_chain_go_without_moving_the_rest() {
    let whole = sample(GAME_WALK);
    let root = &whole.skeleton()[0].name;
    let clip = pruned(&whole, json!({"drop": ["fingers", root, "left_knee", "thigh.[R]"]}));
    assert_eq!(codes(&clip, "joints"), [""; 0]);
    assert_eq!(clip.skeleton()[0].name, "pelvis");
    let gone = [Role::Knee(Side::Left), Role::Hip(Side::Right)];
    assert_eq!(gone.map(|role| clip.body.joint(role)), [None; 2]);
    let wrist = clip.body.roles[&Role::Wrist(Side::Left)];
    assert_eq!(clip.skeleton().children(wrist).count(), 0);
    assert!(clip.skeleton()[wrist].end_site.is_some());
    for (new, old) in clip.body.contact_points.iter().zip(&whole.body.contact_points) {
        assert!(largest_distance(&clip.point_path(new), &whole.point_path(old)) < 1e-5);
    }
}

#[test]
fn a_dropped_toe_becomes_the_end_site_and_stays_a_contact_point() {
    let whole = sample(WALK);
    let clip = pruned(&whole, json!({"keep": ["hips", "Left*", "Haed"], "drop": ["left_toe"]}));
    assert!(clip.notes().last().unwrap().message().ends_with("did you mean `Head`?"));
    let toe = whole.body.roles[&Role::Toe(Side::Left)];
    let ankle = clip.body.roles[&Role::Ankle(Side::Left)];
    assert_eq!(clip.skeleton()[ankle].end_site, Some(whole.skeleton()[toe].offset));
    let path: Vec<_> = whole.path(toe).collect();
    assert!(largest_distance(&clip.point_path(&clip.body.contact_points[1]), &path) < 1e-5);
}

#[test]
fn what_is_left_must_be_one_tree() {
    for (drop, code) in [("hips", "joints.several_roots"), ("*", "joints.none_left")] {
        let error = try_run(sample(WALK), "joints", json!({"drop": [drop]})).unwrap_err();
        assert_eq!(error.code(), code);
    }
}
