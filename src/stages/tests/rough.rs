//! Contacts and foot locking on motion that slips, jitters or loops.

use std::f32::consts::{PI, TAU};

use super::contacts::{f1, foot_down, standing, touching};
use super::foot_lock::{lock, shifted, slide};
use super::*;
use crate::math::angle_between;

const RUN: &str = "studio/run1_subject1";

/// The hips travel `by` times as far as the legs carry them.
fn stretched(clip: Clip, by: f32) -> Clip {
    let path: Vec<Vec3> = clip.path(clip.body.hips).collect();
    let fps = clip.fps() as f32;
    shifted(clip, |time| {
        crate::math::horizontal(path[(time * fps).round() as usize] - path[0]) * (by - 1.0)
    })
}

fn drifting(clip: Clip) -> Clip {
    shifted(clip, |time| Vec3::new(0.3 * libm::sinf(time), 0.0, -0.25 * time))
}

/// About 0.7 degrees a joint, at 3 to 7 Hz.
fn jittering(mut clip: Clip) -> Clip {
    let (joints, fps) = (clip.poses().joints(), clip.fps() as f32);
    for (index, turn) in clip.poses_mut().rotations.iter_mut().enumerate() {
        let (time, joint) = ((index / joints) as f32 / fps, index % joints);
        let wave = |axis: usize, _| {
            let seed = (3 * joint + axis) as f32;
            0.017 * libm::sinf(TAU * (5.0 + 2.0 * libm::sinf(7.3 * seed)) * time + seed * seed)
        };
        *turn *= Quat::new(Vec3::from_fn(wave) * f32::from(joint > 0));
    }
    clip
}

type Fault = fn(Clip) -> Clip;

fn faults() -> [(&'static str, Fault); 4] {
    [
        ("long", |clip| stretched(clip, 1.25)),
        ("short", |clip| stretched(clip, 0.75)),
        ("drift", drifting),
        ("jitter", jittering),
    ]
}

#[test]
fn contacts_hold_on_a_wrong_path_a_drift_and_jitter() {
    for name in [WALK, GAME_WALK, RUN, "studio/turn1_subject2"] {
        let truth = touching(sample(name));
        for (fault, spoil) in faults() {
            let found = touching(spoil(sample(name)));
            let pairs =
                (0..2).flat_map(|side| foot_down(&found, side).zip(foot_down(&truth, side)));
            let score = f1(pairs);
            assert!(
                score > if fault == "jitter" { 0.85 } else { 0.95 },
                "{name}, {fault}: {score}"
            );
        }
    }
}

#[test]
fn steady_slip_is_taken_out_of_the_path_and_not_out_of_the_legs() {
    for name in [WALK, GAME_WALK, "studio/turn1_subject2"] {
        for (fault, spoil) in &faults()[..3] {
            let (clean, rough) = (sample(name), run_defaults(spoil(sample(name)), &["contacts"]));
            let locked = lock(&rough, json!({}));
            assert_eq!(codes(&locked, "foot_lock"), ["foot_lock.path_mended"], "{name}, {fault}");
            let left = slide(&clean, &locked, Vec3::zeros()) / slide(&clean, &rough, Vec3::zeros());
            let pairs = clean.poses().rotations.iter().zip(&locked.poses().rotations);
            let turned = pairs.map(|(a, b)| angle_between(a, b)).fold(0.0, f32::max).to_degrees();
            let end = |clip: &Clip| clip.path(clip.body.hips).last().unwrap();
            let off = (end(&locked) - end(&clean)).norm() / (end(&rough) - end(&clean)).norm();
            assert!(
                left < 0.05 && turned < 8.0 && off < 0.1,
                "{name}, {fault}: {left} {turned} {off}"
            );

            let kept = lock(&rough, json!({"mend_path": false}));
            assert!((end(&kept) - end(&rough)).xz().norm() < 1e-5);
        }
    }
}

#[test]
fn jitter_does_not_pass_for_a_slide() {
    let (clean, rough) = (sample(WALK), run_defaults(jittering(sample(WALK)), &["contacts"]));
    let [before, after] =
        [&rough, &lock(&rough, json!({}))].map(|clip| slide(&clean, clip, Vec3::zeros()));
    assert!(before > 0.3 && after < 0.3 * before, "{before} to {after}");
}

#[test]
fn a_walk_in_place_gets_root_motion_only_when_asked() {
    for name in [WALK, GAME_WALK] {
        let (clean, mut held) = (sample(name), sample(name));
        hold_in_place(&mut held);
        let held = run_defaults(held, &["contacts"]);
        let end = |clip: &Clip| clip.path(clip.body.hips).last().unwrap().xz();
        assert!((end(&lock(&held, json!({}))) - end(&held)).norm() < 1e-5);
        let moving = lock(&held, json!({"root_motion": true}));
        assert!((end(&moving) - end(&clean)).norm() < 0.05, "{name}");
        assert!(slide(&clean, &moving, Vec3::zeros()) < 0.01, "{name}");
        assert_eq!(moving.annotations.contacts.unwrap().ground_velocity, Vec3::zeros());
    }
}

#[test]
fn a_glide_and_a_short_slide_are_real() {
    // A skater who changes feet each second and coasts to a stop, and a slide between two stands.
    let glide = |time: f32| 4.0 * time - 0.3 * time * time;
    let slide = |time: f32| 0.5 * (time - 2.5).clamp(0.0, 1.2);
    for (travel, during) in [(&glide as &dyn Fn(f32) -> f32, 0..150), (&slide, 80..105)] {
        let clip = puppet(6.0, 30.0, |time| {
            let at = Vec3::z() * travel(time);
            let lift = |phase: f32| Vec3::y() * 0.15 * libm::sinf(PI * time + phase).max(0.0);
            standing(at + Vec3::y(), at + lift(0.0), at + lift(PI) - Vec3::x() * 0.2)
        });
        let mut slips = crate::contact::slips(&clip).into_iter().flat_map(|slip| slip.velocities);
        assert!(slips.all(|velocity| velocity.norm() < 0.05));
        let planted = run_defaults(clip, &["contacts"]).annotations.contacts.unwrap().planted;
        assert!(during.into_iter().all(|frame| planted.at(frame) == [0; 6]));
    }
}

/// A sprint in place of 0.67 s, whose feet are down for two frames and never keep one speed.
pub(super) fn sprint(start: usize, closes: bool) -> Clip {
    let parents = [None, Some(0), Some(0), Some(0), Some(0), Some(0)];
    let mut clip = animate(&parents, (16 + usize::from(closes), 24.0), |time, joint| {
        let angle =
            TAU * (24.0 * time + start as f32 - 0.5) / 16.0 + if joint > 2 { PI } else { 0.0 };
        let toe =
            Vec3::new(0.1 * joint as f32, -0.4 - 0.5 * libm::cosf(angle), -0.8 * libm::sinf(angle));
        match joint {
            0 => (Vec3::y() * 0.9, Quat::identity()),
            1 | 3 => (toe + Vec3::new(0.0, 0.2, -0.05), Quat::identity()),
            _ => (toe, Quat::new(Vec3::new(libm::sinf(angle), libm::cosf(angle), 0.0) * 0.3)),
        }
    });
    let point = |(joint, name): (usize, &str)| ContactPoint {
        name: name.into(),
        joint,
        offset: Vec3::zeros(),
    };
    clip.body.contact_points = (1..5).zip(ContactPoint::HUMANOID).map(point).collect();
    clip
}

#[test]
fn a_sprint_in_place_lands_on_both_feet_wherever_its_loop_starts() {
    for (start, closes) in [(0, true), (1, true), (1, false), (5, false), (9, true)] {
        let found = touching(sprint(start, closes));
        for (toe, middle) in [(1, 0), (3, 8)] {
            let down = (0..16).filter(|&frame| found.at(frame)[toe] == 1);
            let mut down = Vec::from_iter(down.map(|frame| (frame + start + 16 - middle) % 16));
            down.sort_unstable();
            assert_eq!(down, [0, 1], "from {start}, closing: {closes}");
        }
        assert!(!found.column(0).chain(found.column(2)).any(|heel| heel));
    }
}

#[test]
fn a_wobble_is_smoothed_by_what_the_feet_show_of_it() {
    let (clean, rough) = (sample(WALK), jittering(sample(WALK)));
    let error = |clip: &Clip| {
        let pairs = clip.world_positions().iter().zip(clean.world_positions());
        pairs.map(|(a, b)| (a - b).norm()).sum::<f32>()
    };
    let smoothed = run(rough.clone(), "smooth", json!({"cutoff_hz": "auto"}));
    assert_eq!(codes(&smoothed, "smooth"), ["smooth.noise"]);
    assert!(error(&smoothed) < 0.75 * error(&rough), "{} of {}", error(&smoothed), error(&rough));
    assert_eq!(run(clean.clone(), "smooth", json!({"cutoff_hz": "auto"})).poses(), clean.poses());
}

#[test]
fn a_loop_stays_one_when_a_stage_leaves_its_ends_unlike() {
    let mut clip = sprint(0, true);
    clip.provenance.loop_s = Some(16.0 / 24.0);
    let mut clip = run(clip, "resample", json!({"fps": 30}));
    *clip.poses_mut().rotations.last_mut().unwrap() = Quat::new(Vec3::z());
    assert_eq!((clip.loop_period(), clip.slice(1..clip.frames()).loop_period()), (Some(20), None));
}

#[test]
fn feet_that_drag_behind_knees_or_in_a_dash_do_not_move_the_path() {
    let walk = sample(WALK);
    let mut kneeling = shifted(walk.slice(10..11), |_| Vec3::y() * -0.4);
    for side in crate::motion::Side::BOTH {
        use crate::motion::Role::{Hip, Knee};
        let [hip, knee] = [Hip(side), Knee(side)].map(|role| kneeling.body.roles[&role]);
        let turns = &mut kneeling.poses_mut().rotations;
        (turns[hip], turns[knee]) = (Quat::identity(), Quat::new(Vec3::x() * 1.9));
    }
    let poses = kneeling.poses();
    let held = Poses::new(
        poses.joints(),
        poses.rotations.repeat(120),
        vec![0],
        poses.translations.repeat(120),
    );
    kneeling.set_motion(held, 30.0);
    let dragged = shifted(kneeling, |time| Vec3::z() * 0.3 * time);
    let dash = shifted(walk.slice(0..20), |time| Vec3::z() * 5.0 * time);
    for clip in [dragged, dash] {
        let locked = lock(&run_defaults(clip, &["contacts"]), json!({}));
        assert_eq!(locked.measures["foot_lock.path_shift_m"], 0.0);
    }
}

#[test]
fn a_take_without_its_root_gets_its_turn_back_but_a_spell_on_the_spot_stays() {
    let clean = sample("studio/turn1_subject2");
    let pinned = run_defaults(stretched(clean.clone(), 0.0), &["contacts"]);
    assert!(codes(&lock(&pinned, json!({})), "foot_lock").contains(&"foot_lock.still_sliding"));
    let end = |clip: &Clip| clip.path(clip.body.hips).last().unwrap().xz();
    let mended = lock(&pinned, json!({"root_motion": true}));
    assert!((end(&mended) - end(&clean)).norm() < 0.15 * (end(&pinned) - end(&clean)).norm());

    let swaying = shifted(stretched(clean, 0.0), |time| Vec3::x() * 0.1 * time);
    let kept = lock(&run_defaults(swaying, &["contacts"]), json!({"root_motion": true}));
    assert_eq!(kept.measures["foot_lock.path_shift_m"], 0.0);
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn real_keyed_gaits_land_on_every_foot_and_only_on_the_floor() {
    for (file, name) in [
        ("gltf_threejs/RobotExpressive.glb", "#Running"),
        ("gltf_godot/mannequiny.glb", "#run_root.001"),
        ("gltf_khronos/CesiumMan.glb", ""),
        ("gltf_quadruped/fox-animations.glb", "#Run"),
        ("gltf_quadruped/fox-animations.glb", "#Walk"),
    ] {
        let path = crate::testing::corpus(file);
        let clip = crate::load_all(path).unwrap().into_iter().find(|own| own.id().ends_with(name));
        let mut clip = run(clip.unwrap(), "resample", json!({"fps": 30}));
        let mut feet = vec![0, 1, 2, 3];
        if !clip.body.is_quadruped() {
            let rig = crate::retarget::Rig::new(crate::rig::builtin("humanoid22").unwrap());
            let done =
                crate::retarget::retarget(&clip, &rig, &Default::default(), &Default::default());
            (clip, feet) = (done.unwrap().clip, vec![1, 3]);
        }
        let found = touching(clip.clone());
        for foot in feet {
            let path = clip.point_path(&clip.body.contact_points[foot]);
            let down = path.iter().zip(found.column(foot)).filter(|(_, down)| *down);
            let highest = down.map(|(at, _)| at.y).reduce(f32::max);
            assert!(highest.is_some_and(|own| own < 0.13), "{file}{name}, {foot}: {highest:?}");
        }
    }
}
