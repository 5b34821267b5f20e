use std::f32::consts::TAU;

use super::*;
use crate::math::angle_between;
use crate::motion::Flags;

fn spinning(frames: usize, fps: f64) -> Clip {
    animate(&[None], (frames, fps), |time, _| {
        (Vec3::x() * time, Quat::from_scaled_axis(Vec3::y() * 20.0 * time))
    })
}

#[test]
fn steady_motion_is_exact_on_the_new_grid() {
    // At 4 fps the samples are over half a turn apart.
    for (from, to, frames) in [(30.0, 250.0, 501), (119.88, 30.0, 16), (30.0, 4.0, 9)] {
        let got = run(spinning(61, from), "resample", json!({"fps": to, "low_pass": false}));
        assert_eq!((got.frames(), got.fps()), (frames, to));
        let want = spinning(frames, to);
        assert!(largest_distance(got.world_positions(), want.world_positions()) < 1e-6);
        let mut pairs = got.poses().rotations.iter().zip(&want.poses().rotations);
        assert!(pairs.all(|(a, b)| angle_between(a, b) < 2e-5));
    }
}

#[test]
fn frames_on_the_grid_are_copied() {
    let finer = run(sample(WALK), "resample", json!({"fps": 90}));
    assert_eq!(
        run(finer, "resample", json!({"fps": 30, "low_pass": false})).poses(),
        sample(WALK).poses()
    );
}

#[test]
fn supplied_labels_follow_by_nearest_frame() {
    let mut clip = spinning(3, 10.0);
    clip.annotations.source_contacts = Some(Flags { width: 1, values: vec![0, 1, 0] });
    let labels = run(clip, "resample", json!({"fps": 30})).annotations.source_contacts;
    assert_eq!(labels.unwrap().values, [0, 0, 1, 1, 1, 0, 0]);
}

/// Two seconds of a sine of amplitude 1 along X.
fn swaying(hz: f32, fps: f64) -> Clip {
    animate(&[None], (2 * fps as usize + 1, fps), |time, _| {
        (Vec3::x() * libm::sinf(TAU * hz * time), Quat::identity())
    })
}

fn sway(clip: &Clip) -> f32 {
    clip.path(0).map(|at| at.norm()).fold(0.0, f32::max)
}

#[test]
fn a_tremor_does_not_alias_unless_the_filter_is_turned_off() {
    for (op, mut options) in [("resample", json!({})), ("speed", json!({"factors": [4]}))] {
        assert!(sway(&run(swaying(31.0, 120.0), op, options.clone())) < 0.02, "{op}");
        options["low_pass"] = false.into();
        assert!(sway(&run(swaying(31.0, 120.0), op, options)) > 0.99, "{op}");
    }
    assert!(sway(&run(swaying(14.0, 30.0), "resample", json!({"fps": 24}))) < 0.05);
}

#[test]
fn slow_motion_keeps_its_size_and_its_timing() {
    for from in [60.0, 120.0, 240.0] {
        let got = run(swaying(2.0, from), "resample", json!({}));
        let miss = largest_distance(got.world_positions(), swaying(2.0, 30.0).world_positions());
        assert!(miss < 1e-3, "{from} fps: {miss}");
    }
}

#[test]
fn the_filter_fades_as_the_rates_meet() {
    let at = |low_pass| run(sample(WALK), "resample", json!({"fps": 29.97, "low_pass": low_pass}));
    assert!(largest_distance(at(true).world_positions(), at(false).world_positions()) < 1e-3);
}

#[test]
fn a_calibration_pose_is_not_smeared_into_the_motion() {
    let clip = animate(&[None], (121, 120.0), |time, _| {
        (Vec3::x() * if time == 0.0 { 0.0 } else { 5.0 + time }, Quat::identity())
    });
    let at = |low_pass| run(clip.clone(), "resample", json!({"low_pass": low_pass}));
    assert!(largest_distance(at(true).world_positions(), at(false).world_positions()) < 1e-5);
}

#[test]
fn copies_that_each_fit_the_limit_must_also_fit_together() {
    let clip = sample(WALK);
    let joint_frames = (clip.frames() * clip.skeleton().len() * 3 / 2) as u64;
    for op in ["speed", "mirror"] {
        let made =
            build(op, json!({})).apply(clip.clone(), &Limits { joint_frames, ..Limits::default() });
        assert_eq!(made.unwrap_err().code(), "limit.joint_frames");
    }
}

#[test]
fn too_many_frames_are_refused_before_they_are_made() {
    for fps in [1e9, 1e300] {
        let error = try_run(spinning(61, 30.0), "resample", json!({"fps": fps})).unwrap_err();
        assert_eq!(error.code(), "limit.joint_frames");
    }
}
