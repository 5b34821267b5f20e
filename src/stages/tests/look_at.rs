use super::reach::{changed, joint, path, walk, worst_jolt};
use super::*;
use crate::motion::Role;

/// Four seconds in a T-pose that faces +Z, in which every joint has the world's axes.
fn statue() -> Clip {
    let mut clip = crate::rig::builtin("humanoid22").unwrap();
    let poses = Poses::new(22, vec![Quat::identity(); 22 * 120], vec![0], vec![Vec3::y(); 120]);
    clip.set_motion(poses, 30.0);
    clip
}

fn facing(clip: &Clip, frame: usize, role: &str) -> Vec3 {
    clip.world_rotation(frame, joint(clip, role)) * Vec3::z()
}

/// Degrees to the left and up.
fn angles(way: Vec3) -> [f32; 2] {
    [libm::atan2f(way.x, way.z), libm::asinf(way.y)].map(f32::to_degrees)
}

fn assert_faces(clip: &Clip, frame: usize, target: Vec3) {
    let way = (target - path(clip, "head")[frame]).normalize();
    assert!((facing(clip, frame, "head") - way).norm() < 2e-3, "frame {frame}");
}

#[test]
fn the_head_faces_a_point_and_the_neck_does_half() {
    let target = Vec3::new(0.6, 1.9, 0.8);
    let after = run(statue(), "look_at", json!({"target": target.as_slice()}));
    assert_faces(&after, 0, target);
    let turned = |role| after.world_rotation(0, joint(&after, role)).angle();
    assert!((turned("neck") - 0.5 * turned("head")).abs() < 1e-3 && turned("chest") == 0.0);
    let ears = after.world_rotation(0, joint(&after, "head")) * Vec3::x();
    assert!(ears.y.abs() < 1e-4, "the head rolls");
    assert!(after.measures["look_at.angle_before_deg"] > 35.0);
    assert!(after.measures["look_at.angle_after_deg"] < 0.1 && codes(&after, "look_at").is_empty());
}

#[test]
fn the_head_follows_a_joint() {
    let before = walk();
    let ahead = before.world_rotation(0, before.body.hips).inverse() * Vec3::new(0.5, 0.5, 1.0);
    let after = run(before, "look_at", json!({"target_joint": "hips", "target": ahead.as_slice()}));
    assert!(after.measures["look_at.angle_before_deg"] > 20.0);
    assert!(after.measures["look_at.angle_after_deg"] < 0.1);
    let options = json!({"target_joint": "left_wrist", "target": [0, 0, 1]});
    let after = run(statue(), "look_at", options);
    assert_faces(&after, 7, path(&after, "left_wrist")[7] + Vec3::z());
}

#[test]
fn limits_hold_and_the_miss_is_reported() {
    for (target, wanted) in [([-9.0, 1.62, 0.0], [-40.0, 0.0]), ([0.0, 9.0, 2.0], [0.0, 20.0])] {
        let options = json!({"target": target, "max_yaw_deg": 40, "max_pitch_deg": 20});
        let after = run(statue(), "look_at", options);
        let got = angles(facing(&after, 0, "head"));
        assert!((got[0] - wanted[0]).abs() + (got[1] - wanted[1]).abs() < 0.1, "{got:?}");
        assert_eq!(codes(&after, "look_at"), ["look_at.unreachable"]);
        assert!((49.0..56.0).contains(&after.measures["look_at.miss_deg"]));
    }
}

#[test]
fn a_target_that_passes_behind_or_overhead_flips_nothing() {
    for target in [[0.0, 1.6, -0.5], [0.0, 2.6, 0.02], [0.0, 2.6, -0.02]] {
        let mut before = statue();
        let steps = before.poses_mut().translations.iter_mut().enumerate();
        steps.for_each(|(frame, root)| root.x = (frame as f32 - 60.0) / 30.0);
        let after = run(before, "look_at", json!({"target": target}));
        let yaw = |frame| angles(facing(&after, frame, "head"))[0];
        assert!(yaw(0) > 70.0 && yaw(119) < -70.0 && (0..120).all(|f| yaw(f).abs() < 75.01));
        let step = (1..120).map(|frame| (yaw(frame) - yaw(frame - 1)).abs()).fold(0.0, f32::max);
        let jolt = worst_jolt(&after, &["neck", "head"]);
        assert!(step < 12.0 && jolt < 2.0, "{target:?}: {step} and {jolt} degrees");
    }
}

#[test]
fn ranges_fade_and_weight_scales_the_turn() {
    let (before, target) = (statue(), Vec3::new(1.0, 1.62, 1.0));
    let with = |mut more: Value| {
        more["target"] = json!(target.as_slice());
        run(before.clone(), "look_at", more)
    };
    let after = with(json!({"frames": [[50, 60]], "fade_s": 0.4}));
    (50..60).for_each(|frame| assert_faces(&after, frame, target));
    assert_eq!(changed(&before, &after), (38..72).collect::<Vec<_>>());
    assert!(worst_jolt(&after, &["neck", "head"]) < 1.0);
    assert!(changed(&before, &with(json!({"weight": 0}))).is_empty());
    let half = with(json!({"weight": 0.5}));
    assert!((angles(facing(&half, 0, "head"))[0] - 22.5).abs() < 0.1);
    assert!(codes(&half, "look_at").is_empty());
    assert_eq!(codes(&with(json!({"frames": [[200, 300]]})), "look_at"), ["look_at.no_frames"]);
}

#[test]
fn senseless_options_and_joints_are_refused() {
    for (options, key) in [
        (json!({}), "target"),
        (json!({"max_yaw_deg": 180}), "max_yaw_deg"),
        (json!({"max_pitch_deg": -1}), "max_pitch_deg"),
        (json!({"weight": -1}), "weight"),
    ] {
        assert_eq!(build("look_at", options).check().unwrap_err().key, key);
    }
    let at = |clip, name: &str| try_run(clip, "look_at", json!({"target_joint": name}));
    assert_eq!(at(statue(), "ball").unwrap_err().code(), "look_at.unknown_joint");
    assert_eq!(at(statue(), "head").unwrap_err().code(), "look_at.target_moves");
    let mut clip = statue();
    clip.body.roles.retain(|role, _| *role == Role::Head);
    assert!(
        codes(&at(clip.clone(), "Hips").unwrap(), "look_at").contains(&"look_at.facing_guessed")
    );
    clip.body.roles.clear();
    assert_eq!(at(clip, "Hips").unwrap_err().code(), "look_at.no_head");
}
