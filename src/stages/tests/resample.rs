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
        let got = run(spinning(61, from), "resample", json!({"fps": to}));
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
    assert_eq!(run(finer, "resample", json!({"fps": 30})).poses(), sample(WALK).poses());
}

#[test]
fn supplied_labels_follow_by_nearest_frame() {
    let mut clip = spinning(3, 10.0);
    clip.annotations.source_contacts = Some(Flags { width: 1, values: vec![0, 1, 0] });
    let labels = run(clip, "resample", json!({"fps": 30})).annotations.source_contacts;
    assert_eq!(labels.unwrap().values, [0, 0, 1, 1, 1, 0, 0]);
}

#[test]
fn the_low_pass_keeps_a_tremor_from_aliasing() {
    let tremor = animate(&[None], (241, 120.0), |time, _| {
        (Vec3::x() * libm::sinf(TAU * 31.0 * time), Quat::identity())
    });
    let sway = |low_pass: bool| {
        let clip = run(tremor.clone(), "resample", json!({"low_pass": low_pass}));
        clip.path(0).map(|at| at.norm()).fold(0.0, f32::max)
    };
    assert!(sway(false) > 0.99 && sway(true) < 0.02);
}

#[test]
fn too_many_frames_are_refused_before_they_are_made() {
    for fps in [1e9, 1e300] {
        let error = try_run(spinning(61, 30.0), "resample", json!({"fps": fps})).unwrap_err();
        assert_eq!(error.code(), "limit.joint_frames");
    }
}
