use super::*;
use crate::math::angle_between;
use crate::motion::{Role, Side};

/// With its scene loaded.
fn run(clip: Clip, op: &str, options: Value) -> Clip {
    let mut stage = build(op, options);
    stage.check().unwrap();
    stage.load(&NoFiles).unwrap();
    let [clip] = stage.apply(clip, &Limits::default()).unwrap().try_into().unwrap();
    assert_invariants(&clip);
    clip
}

struct NoFiles;

impl crate::stages::Files for NoFiles {
    fn bytes(&self, path: &Path) -> Result<crate::formats::SideFile> {
        panic!("asked for {}", path.display())
    }

    fn robot(&self, path: &Path, _: &crate::robot::Corrections) -> Result<crate::robot::Robot> {
        panic!("asked for {}", path.display())
    }

    fn rig(&self, path: &Path, _: &crate::motion::Overrides) -> Result<Clip> {
        panic!("asked for {}", path.display())
    }
}

pub(super) fn joint(clip: &Clip, role: &str) -> usize {
    clip.joint_called(role).unwrap()
}

pub(super) fn path(clip: &Clip, role: &str) -> Vec<Vec3> {
    clip.path(joint(clip, role)).collect()
}

/// Three seconds at 30 fps, ahead along +Z with the left towards +X.
pub(super) fn walk() -> Clip {
    let clip = run(sample(WALK), "resample", json!({"fps": 30})).slice(0..90);
    run(clip, "root", json!({"face_forward": true}))
}

pub(super) fn on_the_spot() -> Clip {
    let mut clip = walk();
    hold_in_place(&mut clip);
    clip
}

/// The largest change of any joint's turning speed from one frame to the next, in degrees.
pub(super) fn worst_jolt(clip: &Clip, roles: &[&str]) -> f32 {
    let jolt = |joint: usize, frame: usize| {
        let [a, b, c] = [0, 1, 2].map(|n| clip.poses().rotations_at(frame + n)[joint]);
        angle_between(&(a.inverse() * b), &(b.inverse() * c)).to_degrees()
    };
    let of_role = |role: &&str| {
        (0..clip.frames() - 2).map(|frame| jolt(joint(clip, role), frame)).fold(0.0, f32::max)
    };
    roles.iter().map(of_role).fold(0.0, f32::max)
}

/// The frames in which any rotation differs at all.
pub(super) fn changed(a: &Clip, b: &Clip) -> Vec<usize> {
    let pose = |clip: &Clip, frame| -> Vec<_> {
        clip.poses().rotations_at(frame).iter().map(|q| q.coords).collect()
    };
    (0..a.frames()).filter(|&frame| pose(a, frame) != pose(b, frame)).collect()
}

const LEFT_ARM: &[&str] = &["left_shoulder", "left_elbow", "left_wrist"];

fn assert_no_pops(after: &Clip, before: &Clip, degrees: f32) {
    let [after, before] = [after, before].map(|clip| worst_jolt(clip, LEFT_ARM));
    assert!(after < before + degrees, "a jolt of {after} degrees, from {before}");
}

fn near_shoulder(clip: &Clip, offset: [f32; 3]) -> Vec3 {
    path(clip, "left_shoulder")[45] + Vec3::from(offset)
}

fn holding(target: Vec3, mut more: Value) -> Value {
    more["hand"] = json!("left_wrist");
    more["target"] = json!([target.x, target.y, target.z]);
    more
}

fn wall(x: f32, thickness: f32, [from, to]: [f32; 2]) -> Value {
    let center = [x + 0.5 * thickness, 1.0, 0.5 * (from + to)];
    json!({"box": [{"center": center, "size": [thickness, 4.0, to - from]}]})
}

fn furthest_left(points: &[Vec3]) -> f32 {
    points.iter().map(|point| point.x).fold(f32::MIN, f32::max)
}

#[test]
fn a_fixed_target_is_held_to_under_a_millimetre_by_the_arm_alone() {
    let before = on_the_spot();
    for offset in [[0.0, -0.1, 0.35], [0.3, -0.2, 0.0], [-0.2, -0.2, 0.25], [0.0, 0.4, 0.0]] {
        let target = near_shoulder(&before, offset);
        let after = run(before.clone(), "reach", holding(target, json!({})));
        let gap = largest_distance(&path(&after, "left_wrist"), &[target; 90]);
        assert!(gap < 1e-3, "{offset:?}: {gap}");
        assert!((after.measures["reach.distance_after_m"] - gap).abs() < 1e-6);
        assert!(after.measures["reach.distance_before_m"] > 0.2);
        assert!(codes(&after, "reach").is_empty());
        for role in ["left_shoulder", "right_wrist", "head", "left_ankle"] {
            assert_eq!(path(&after, role), path(&before, role));
        }
        assert_no_pops(&after, &before, 3.0);
    }
}

#[test]
fn a_target_near_full_stretch_is_held_too() {
    let before = walk().slice(0..1);
    let [shoulder, elbow, wrist] = [0, 1, 2].map(|n| path(&before, LEFT_ARM[n])[0]);
    let length = (elbow - shoulder).norm() + (wrist - elbow).norm();
    for share in [0.3, 0.9, 0.96, 0.98, 0.99] {
        let target = shoulder + Vec3::z() * length * share;
        let after = run(before.clone(), "reach", holding(target, json!({})));
        assert!((path(&after, "left_wrist")[0] - target).norm() < 1e-3, "{share}");
    }
}

#[test]
fn a_grip_moves_with_its_joint_and_the_hand_may_keep_its_rotation() {
    let before = walk();
    let right = before.skeleton()[joint(&before, "right_wrist")].name.clone();
    let carry = json!({"hand": right, "target_joint": "chest", "target": [0, -0.1, 0.25]});
    let before = run(before, "reach", carry);
    let (left, right) = (joint(&before, "left_wrist"), joint(&before, "right_wrist"));
    let offset = before.world_rotation(0, right).inverse() * Vec3::x() * 0.1;
    for keep in [false, true] {
        let options =
            holding(offset, json!({"target_joint": "right_wrist", "keep_rotation": keep}));
        let after = run(before.clone(), "reach", options);
        for frame in 0..after.frames() {
            let at = after.positions_at(frame);
            let seen = after.world_rotation(frame, right).inverse() * (at[left] - at[right]);
            assert!((seen - offset).norm() < 1e-3, "frame {frame}: {seen}");
            let [now, then] = [&after, &before].map(|clip| match keep {
                true => clip.world_rotation(frame, left),
                false => clip.poses().rotations_at(frame)[left],
            });
            assert!(angle_between(&now, &then) < 1e-3);
        }
    }
}

#[test]
fn ranges_are_held_whole_and_fade_outside() {
    let before = on_the_spot();
    let target = near_shoulder(&before, [0.0, -0.25, 0.3]);
    let options = holding(target, json!({"frames": [[20, 30], [80, 1000]]}));
    let after = run(before.clone(), "reach", options);
    let wrist = path(&after, "left_wrist");
    assert!((20..30).chain(80..90).all(|frame| (wrist[frame] - target).norm() < 1e-3));
    assert_eq!(changed(&before, &after), (8..42).chain(68..90).collect::<Vec<_>>());
    assert_no_pops(&after, &before, 4.0);

    let after = run(before.clone(), "reach", holding(target, json!({"frames": [[90, 99]]})));
    assert!(changed(&before, &after).is_empty());
    assert_eq!(codes(&after, "reach"), ["reach.no_frames"]);
}

#[test]
fn a_target_out_of_reach_is_reported_and_the_arm_does_not_snap() {
    let before = walk();
    let target = near_shoulder(&before, [0.35, -0.25, 0.0]);
    let after = run(before.clone(), "reach", holding(target, json!({})));
    let gap = largest_distance(&path(&after, "left_wrist"), &[target; 90]);
    assert!(gap > 0.5 && (after.measures["reach.miss_m"] - gap).abs() < 1e-4);
    let note = after.notes().iter().find(|note| note.code() == "reach.unreachable").unwrap();
    assert!(note.message().contains(&format!("{gap:.3} m from its goal in frames 0 to ")));
    assert_no_pops(&after, &before, 12.0);
}

#[test]
fn a_hand_stays_outside_a_wall_that_it_walks_past_however_thin() {
    let before = walk();
    let free = path(&before, "left_wrist");
    let (x, span) = (furthest_left(&free) - 0.05, [free[35].z, free[55].z]);
    for thickness in [1.0, 0.005] {
        let options = json!({"scene": wall(x, thickness, span), "body": false});
        let after = run(before.clone(), "reach", options);
        let mut beside = path(&after, "left_wrist");
        beside.retain(|at| (span[0]..span[1]).contains(&at.z));
        let clearance = x - furthest_left(&beside);
        assert!((0.039..0.06).contains(&clearance), "{thickness}: {clearance}");
        assert!(after.measures["reach.penetration_before_m"] > 0.05);
        assert!(after.measures["reach.penetration_after_m"] < 1e-3);
        let [now, then] = [&after, &before].map(|clip| path(clip, "right_wrist"));
        assert!(largest_distance(&now, &then) < 1e-5);
        assert!(codes(&after, "reach").is_empty());
        assert_no_pops(&after, &before, 2.0);
    }
}

#[test]
fn a_hand_that_cannot_get_out_is_reported() {
    let scene = json!({"plane": [{"point": [0, 3, 0], "normal": [0, 1, 0]}]});
    let after = run(walk().slice(0..5), "reach", json!({"scene": scene, "hand": "left_wrist"}));
    assert_eq!(codes(&after, "reach"), ["reach.unreachable"]);
    assert!(after.measures["reach.miss_m"] > 0.5);
}

#[test]
fn a_hand_is_pushed_out_of_its_own_trunk_and_a_clean_walk_is_left_alone() {
    let clean = walk();
    assert!(changed(&clean, &run(clean.clone(), "reach", json!({}))).is_empty());

    let offset = clean.world_rotation(0, clean.body.hips).inverse() * Vec3::new(0.02, 0.1, 0.07);
    let options = holding(offset, json!({"target_joint": "hips", "frames": [[30, 60]]}));
    let before = run(clean, "reach", options);
    let after = run(before.clone(), "reach", json!({}));
    let (wrist, hips) = (path(&after, "left_wrist"), path(&after, "hips"));
    for frame in 30..60 {
        let away = (wrist[frame] - hips[frame]).xz().norm();
        assert!((0.12..0.25).contains(&away), "frame {frame}: {away}");
    }
    assert!(after.measures["reach.penetration_before_m"] > 0.05);
    assert!(after.measures["reach.penetration_after_m"] < 2e-3);
    assert_no_pops(&after, &before, 2.0);
}

#[test]
fn a_hybrid_holds_its_target_when_near_and_avoids_the_wall_elsewhere() {
    let before = walk();
    let free = path(&before, "left_wrist");
    let x = furthest_left(&free) - 0.02;
    let target = Vec3::new(x - 0.01, free[45].y + 0.2, free[45].z);
    let scene = json!({"scene": wall(x, 1.0, [-50.0, 50.0]), "body": false, "hand": "left_wrist"});
    let dynamic = path(&run(before.clone(), "reach", scene.clone()), "left_wrist");
    let mut options = holding(target, scene);
    (options["mode"], options["radius_m"]) = (json!("hybrid"), json!(0.5));
    let after = run(before.clone(), "reach", options);
    let wrist = path(&after, "left_wrist");
    assert!((wrist[45] - target).norm() < 1e-3, "{}", wrist[45] - target);
    assert!(furthest_left(&wrist) < x);
    // The hold starts just out of reach. That is a miss, and the blend on either side is none.
    let [miss, held] =
        ["miss_m", "distance_after_m"].map(|m| after.measures[&format!("reach.{m}")]);
    assert!((miss - held).abs() < 1e-4 && miss < 0.02, "{miss} and {held}");
    for far in [0..15, 75..90] {
        assert!(largest_distance(&wrist[far.clone()], &dynamic[far.clone()]) < 2e-3);
        assert!(furthest_left(&wrist[far]) < x - 0.038);
    }
    assert_no_pops(&after, &before, 10.0);
}

#[test]
fn weight_scales_the_move_and_at_zero_nothing_changes() {
    let before = on_the_spot();
    let target = near_shoulder(&before, [0.0, -0.3, 0.3]);
    let scene = wall(furthest_left(&path(&before, "left_wrist")), 1.0, [-50.0, 50.0]);
    let hybrid = holding(target, json!({"mode": "hybrid", "scene": scene}));
    for mut options in [holding(target, json!({})), json!({"scene": scene}), hybrid] {
        options["weight"] = json!(0);
        let after = run(before.clone(), "reach", options);
        assert!(changed(&before, &after).is_empty() && codes(&after, "reach").is_empty());
    }
    let half = run(before, "reach", holding(target, json!({"weight": 0.5})));
    let left = half.measures["reach.distance_after_m"] / half.measures["reach.distance_before_m"];
    assert!((0.45..0.55).contains(&left) && codes(&half, "reach").is_empty(), "{left}");
}

#[test]
fn senseless_options_and_joints_are_refused() {
    let aimed = |more| holding(Vec3::zeros(), more);
    for (options, key) in [
        (json!({"weight": 1.5}), "weight"),
        (json!({"fade_s": 0}), "fade_s"),
        (json!({"radius_m": -1}), "radius_m"),
        (json!({"hand_radius_m": 4}), "hand_radius_m"),
        (json!({"frames": [[5, 5]]}), "frames"),
        (json!({"frames": []}), "frames"),
        (json!({"body": false}), "scene"),
        (json!({"mode": "hybrid"}), "target"),
        (json!({"target": [0, 0, 0]}), "hand"),
        (json!({"target": [1e30, 0, 0]}), "target"),
        (aimed(json!({"mode": "dynamic"})), "mode"),
        (aimed(json!({"scene": "room.toml"})), "scene"),
    ] {
        assert_eq!(build("reach", options).check().unwrap_err().key, key);
    }
    let clip = walk().slice(0..2);
    for (options, code, words) in [
        (json!({"hand": "left_rist"}), "reach.unknown_joint", "did you mean `left_wrist`"),
        (aimed(json!({"target_joint": "grip"})), "reach.unknown_joint", "`target_joint` is `grip`"),
        (json!({"hand": "head"}), "reach.no_arm", "`head` is no wrist"),
        (aimed(json!({"target_joint": "left_elbow"})), "reach.target_moves", "itself moves"),
    ] {
        let error = try_run(clip.clone(), "reach", options).unwrap_err();
        assert!(error.code() == code && error.message().contains(words), "{error}");
    }
}

#[test]
fn odd_clips_and_extreme_options_give_valid_poses() {
    let mut legless = walk().slice(0..3);
    legless.body.roles.remove(&Role::Knee(Side::Left));
    assert_eq!(codes(&run(legless, "reach", json!({})), "reach"), ["reach.no_body"]);
    for (frames, fps) in [(1, 30.0), (3, 1e-9), (3, 1e9)] {
        let mut clip = sample(GAME_WALK).slice(0..frames);
        clip.set_motion(clip.poses().clone(), fps);
        for target in [path(&clip, "left_shoulder")[0], path(&clip, "head")[0], Vec3::x() * 1e6] {
            for size in [1e-300, 1e300] {
                let more = json!({"mode": "hybrid", "fade_s": size, "radius_m": size});
                run(clip.clone(), "reach", holding(target, more));
                run(clip.clone(), "look_at", json!({"target": target.as_slice(), "fade_s": size}));
            }
            run(clip.clone(), "reach", holding(target, json!({})));
        }
    }
}

#[test]
fn what_no_frame_shows_is_not_measured_as_perfect() {
    let walk = sample(WALK).slice(0..20);
    let far = json!({"hand": "left_wrist", "target": [9, 1, 0], "mode": "hybrid"});
    let never_held = run(walk.clone(), "reach", far);
    assert!(!never_held.measures.contains_key("reach.distance_after_m"));
    assert!(never_held.measures.contains_key("reach.penetration_after_m"));
    for op in ["reach", "look_at"] {
        let mut late = json!({"target": [9, 1, 0], "frames": [[50, 60]]});
        if op == "reach" {
            late["hand"] = json!("left_wrist");
        }
        assert!(run(walk.clone(), op, late).measures.is_empty(), "{op}");
    }
}
