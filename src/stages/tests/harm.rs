//! Repairs of bodies that kneel and lie, and of floors that jump.

use super::ground::{ground, measure, raised};
use super::*;
use crate::math::smoothstep;
use crate::motion::{Role, Side};
use crate::rig::tests::figure::{Figure, conformed};

/// The height of the lowest joint in each frame.
fn lowest(clip: &Clip) -> Vec<f32> {
    let least = |frame| clip.positions_at(frame).iter().map(|at| at.y).fold(f32::MAX, f32::min);
    (0..clip.frames()).map(least).collect()
}

fn posed(pose: impl Fn(f32) -> [f32; 2]) -> Clip {
    posed_for(6, pose)
}

/// Some seconds of a figure whose lowest joint is at 0.02 m. `pose(seconds)` gives the degrees by which
/// it leans forward and bends its knees.
fn posed_for(seconds: usize, pose: impl Fn(f32) -> [f32; 2]) -> Clip {
    let mut clip = conformed(Figure::person(3).still());
    let joints = clip.skeleton().len();
    let mut rotations = vec![Quat::identity(); 30 * seconds * joints];
    for (frame, turns) in rotations.chunks_mut(joints).enumerate() {
        let [lean, bend] =
            pose(frame as f32 / 30.0).map(|turn| Quat::new(Vec3::x() * turn.to_radians()));
        turns[0] = lean;
        clip.body.pair(Role::Knee).unwrap().into_iter().for_each(|knee| turns[knee] = bend);
    }
    clip.set_motion(
        Poses::new(joints, rotations, vec![0], vec![Vec3::zeros(); 30 * seconds]),
        30.0,
    );
    let heights = lowest(&clip);
    raised(&clip, |seconds| 0.02 - heights[(seconds * 30.0).round() as usize])
}

/// Stands, and from 3 s on kneels with its toes 4 cm over its knees.
fn kneeling() -> Clip {
    posed(|seconds| [0.0, 110.0 * smoothstep(seconds - 2.0)])
}

fn lying() -> Clip {
    posed(|_| [-90.0, 0.0])
}

#[track_caller]
fn assert_within(heights: &[f32], [least, most]: [f32; 2]) {
    assert!(heights.iter().all(|height| (least..=most).contains(height)), "{heights:?}");
}

#[test]
fn a_kneeling_body_rests_on_its_knees_from_any_height() {
    for height in [0.0, 0.8, -0.8] {
        let clip =
            run_defaults(raised(&kneeling(), |_| height), &["contacts", "foot_lock", "ground"]);
        let heights = lowest(&clip);
        assert_within(&heights, [0.0, 0.06]);
        // 0.04 of a leg of 0.84 m.
        assert_within(&heights[120..], [0.03, 0.037]);
        assert_eq!(clip.measures["ground.sunk_share_after"], 0.0);
    }
}

#[test]
fn a_body_that_never_stands_comes_to_rest_on_its_back() {
    let platform = json!({"scene": {"box": [{"center": [0, 0.1, 0], "size": [6, 0.2, 6]}]}});
    for (height, options, top) in
        [(0.8, json!({}), 0.0), (-0.8, json!({}), 0.0), (0.0, platform, 0.2)]
    {
        let clip = ground(&raised(&lying(), |_| height), options);
        // 0.07 L.
        assert_within(&lowest(&clip), [top + 0.055, top + 0.062]);
        assert_eq!(codes(&clip, "ground"), ["ground.no_legs"]);
    }
    let clip = run(raised(&lying(), |_| 0.8), "root", json!({"floor": true}));
    assert_within(&lowest(&clip), [0.055, 0.062]);
}

#[test]
fn each_repair_measures_a_knee_under_the_floor() {
    let sunk = raised(&kneeling(), |seconds| -0.09 * smoothstep(seconds - 3.0));
    let sunk = run_defaults(sunk, &["contacts"]);
    for (op, options) in
        [("ground", json!({})), ("foot_lock", json!({})), ("root", json!({"floor": true}))]
    {
        let clip = run(sunk.clone(), op, options);
        let [before, after] =
            ["before", "after"].map(|when| clip.measures[&format!("{op}.penetration_{when}_m")]);
        let deepest = lowest(&clip).into_iter().fold(0.0, |depth: f32, height| depth.max(-height));
        assert!((before - 0.07).abs() < 1e-3 && after < before + 0.009, "{op}: {before} {after}");
        assert!((after - deepest).abs() < 0.005, "{op}: {after} {deepest}");
    }
    assert!(ground(&sunk, json!({})).measures["ground.sunk_share_before"] > 0.35);
}

#[test]
fn a_lock_that_would_push_a_knee_down_is_held_back() {
    // A kneeling body that creeps backwards and forwards, with feet that are said to be planted.
    let mut clip = posed(|_| [0.0, 110.0]);
    clip.annotations.contacts =
        run_defaults(posed(|_| [0.0; 2]), &["contacts"]).annotations.contacts;
    for (frame, root) in clip.poses_mut().translations.iter_mut().enumerate() {
        root.y += 0.1 * (1.0 - smoothstep(frame as f32 / 60.0));
        root.z += 0.1 * libm::sinf(frame as f32 / 15.0);
    }
    clip.turn(&Quat::new(Vec3::x() * -0.1));
    let locked = run(clip.clone(), "foot_lock", json!({"mend_path": false}));
    let floor = lowest(&clip).into_iter().fold(f32::MAX, f32::min);
    assert_within(&lowest(&locked), [floor - 0.009, 1.0]);
    assert!(codes(&locked, "foot_lock").contains(&"foot_lock.held_back"));
}

#[test]
fn a_floor_that_jumps_is_levelled() {
    let flat = sample(WALK);
    for (metres, seconds) in [(0.15, 0.01), (-0.15, 0.01), (0.6, 0.06), (0.1, 0.3), (0.3, 0.6)] {
        let jumpy = raised(&flat, |time| metres * smoothstep((time - 1.21) / seconds));
        let clip = ground(&jumpy, json!({}));
        let off = |frames: std::ops::Range<usize>| {
            let [a, b] = [&clip, &flat].map(|clip| clip.slice(frames.clone()));
            largest_distance(a.world_positions(), b.world_positions())
        };
        assert!(off(0..15) < 0.02 && off(80..120) < 0.02, "{metres} {seconds}: {}", off(80..120));
        assert_within(&lowest(&clip), [-0.03, 0.03 + 0.5 * metres.abs()]);
        assert!(codes(&clip, "ground").contains(&"ground.floor_jumps"), "{metres} {seconds}");
        assert!((measure(&clip, "drift") - metres.abs()).abs() < 0.04);
    }
}

#[test]
fn a_step_or_a_leap_onto_a_box_keeps_its_height() {
    let kerb = json!({"plane": [{}], "box": [{"center": [0, 0.05, 6], "size": [4, 0.1, 10]}]});
    let step = ground(&sample(WALK), json!({"scene": kerb}));
    // Half a second of free flight, which ends 0.3 m up and 0.6 m on.
    let mut leap = posed(|_| [-10.0, 20.0]);
    for (frame, root) in leap.poses_mut().translations.iter_mut().enumerate() {
        let time = (frame as f32 / 30.0 - 1.5).clamp(0.0, 0.5);
        *root += Vec3::new(0.0, (3.05 - 4.9 * time) * time, 1.2 * time);
    }
    for real in [step, leap] {
        let clip = ground(&raised(&real, |_| 0.5), json!({}));
        let moved = largest_distance(clip.world_positions(), real.world_positions());
        assert!(moved < 0.01, "{moved} {:?}", clip.notes());
        assert_eq!(codes(&clip, "ground"), ["ground.off_floor"]);
    }
}

#[test]
fn a_short_stay_on_the_floor_is_not_pushed_under_it() {
    // Half a minute on a box, after a moment on the floor.
    let mut clip = posed(|_| [0.0; 2]);
    clip.set_motion(clip.poses().clone(), 6.0);
    let clip = raised(&clip, |seconds| if seconds < 0.7 { 0.0 } else { 0.4 });
    assert_within(&lowest(&run(clip, "root", json!({"floor": true}))), [-0.03, 0.42]);
}

#[test]
fn an_animal_comes_to_the_floor_on_its_paws() {
    use crate::motion::{Girdle, LegJoint};
    let mut figure = Figure(vec![Joint::new("hips", None, Vec3::y() * 0.45)]);
    figure.chain("hips", &[("chest", [0.0, 0.0, 0.5]), ("head", [0.0, 0.1, 0.2])]);
    figure.chain("hips", &[("tail", [0.0, -0.5, -0.1])]);
    let [upper, lower] = [[0.06, 0.0, 0.0], [0.0, -0.15, 0.0]];
    let leg = |names: [&'static str; 4]| {
        names.into_iter().zip([upper, lower, lower, lower]).collect::<Vec<_>>()
    };
    figure.twins("chest", &leg(["fore_shoulder", "fore_elbow", "fore_wrist", "fore_paw"]));
    figure.twins("hips", &leg(["hind_hip", "hind_knee", "hind_hock", "hind_paw"]));
    let raw = figure.still();
    let body = crate::rig::body(&raw.skeleton, &raw.poses, figure.roles(), None).unwrap();
    let dog = Clip::new(raw.skeleton, raw.poses, 30.0, body);
    let paw = dog.body.joint(Role::Leg(Girdle::Fore, Side::Left, LegJoint::Paw)).unwrap();
    for height in [0.8, -0.3] {
        let clip = ground(&raised(&dog, |_| height), json!({}));
        // 0.02 of a leg of 0.45 m.
        assert_within(&clip.path(paw).map(|at| at.y).collect::<Vec<_>>(), [0.008, 0.01]);
        assert_eq!(codes(&clip, "ground"), [""; 0]);
    }
}

#[test]
fn a_floor_that_drifts_under_a_kneeling_body_is_followed() {
    let long =
        |seconds: f32| [0.0, 110.0 * (smoothstep(seconds - 2.0) - smoothstep(seconds - 15.0))];
    let drifting = raised(&posed_for(19, long), |seconds| 0.02 * (seconds - 4.0).clamp(0.0, 10.0));
    assert_within(&lowest(&run_defaults(drifting, &["contacts", "ground"])), [-0.01, 0.06]);
}

#[test]
fn feet_that_drag_behind_a_lying_body_do_not_skate() {
    let dragged = super::foot_lock::shifted(lying(), |seconds| Vec3::z() * seconds);
    assert_eq!(run_defaults(dragged, &["quality"]).measures["quality.skate_ratio"], 0.0);
}
