//! Closed forms, and what each baseline may see.

use super::BASELINES;
use super::blend::Blend;
use crate::base::Result;
use crate::eval::inbetween::{Facing, Protocol, Query, Training, Window};
use crate::math::{Quat, Vec3, angle_between};
use crate::motion::{Body, Clip, Joint, Limits, Poses, Roles, Sides, Skeleton};

const FRAMES: usize = 200;
const STRONGER: [&str; 3] = ["damped_velocity", "hermite", "retrieval"];

/// A chain whose root is `value(frame)` along Z, and whose other joints are bent by as much.
fn chain(joints: usize, fps: f64, value: impl Fn(f32) -> f32) -> Clip {
    let joint = |at: usize| Joint::new(format!("j{at}"), at.checked_sub(1), Vec3::y());
    let skeleton = Skeleton::new((0..joints).map(joint).collect(), &Limits::default(), &mut vec![]);
    let values = || (0..FRAMES).map(|frame| value(frame as f32));
    let rotations =
        values().flat_map(|value| (0..joints).map(move |at| bend(value * at.min(1) as f32)));
    let translations = values().map(|value| Vec3::z() * value).collect();
    let poses = Poses::new(joints, rotations.collect(), vec![0], translations);
    let (roles, contact_points) = (Roles::new(), Vec::new());
    let body = Body { roles, sides: Sides::Stated, contact_points, leg_length: 1.0, hips: 0 };
    Clip::new(skeleton.unwrap(), poses, fps, body)
}

fn bend(radians: f32) -> Quat {
    Quat::from_scaled_axis(Vec3::x() * radians)
}

/// One swing every 31 frames, so that the training gaps fall on every phase.
fn swing(frame: f32) -> f32 {
    libm::sinf(frame * std::f32::consts::TAU / 31.0)
}

/// A method's answer on the first window of `test`, and the truth.
fn ask(name: &str, train: &[Clip], test: &Clip, context: usize, gap: usize) -> Result<[Poses; 2]> {
    let protocol = Protocol { context, facing: Facing::None, ..Protocol::default() };
    let baseline = BASELINES.iter().find(|baseline| baseline.name == name).unwrap();
    let method = (baseline.build)(Training { clips: train, protocol: &protocol })?;
    let window = Window::new(test, 0, protocol.test_window, &protocol);
    let query = |gap| [Query::new(&window, context, gap, method.frames_past_target())];
    // Nothing of an earlier gap may linger.
    method.predict(&query(gap + 1))?;
    let answer = method.predict(&query(gap))?.remove(0).unwrap();
    Ok([answer.poses, window.poses(context..context + gap)])
}

/// The largest difference, in radians or metres. NaN if there is one.
fn furthest([a, b]: &[Poses; 2]) -> f32 {
    assert_eq!(a.frames(), b.frames());
    let turns = a.rotations.iter().zip(&b.rotations).map(|(a, b)| angle_between(a, b));
    let shifts = a.translations.iter().zip(&b.translations).map(|(a, b)| (a - b).norm());
    turns.chain(shifts).map(f32::abs).max_by(f32::total_cmp).unwrap()
}

#[test]
fn steady_motion_is_exact_on_any_skeleton_rate_context_and_gap() {
    for (joints, fps, context, gap) in [(3, 30.0, 10, 45), (1, 1e9, 2, 1), (12, 1e-9, 1, 7)] {
        let clips = [chain(joints, fps, |frame| 0.03125 * frame)];
        for name in STRONGER {
            let miss = furthest(&ask(name, &clips, &clips[0], context, gap).unwrap());
            assert!(miss < 1e-4, "{name} is {miss} off with {joints} joints");
        }
    }
}

#[test]
fn damped_velocity_follows_its_formula_in_seconds() {
    // Stops dead at frame 9, so the chord is nothing and only the bump is left.
    for fps in [30.0, 120.0] {
        let clip = chain(2, fps, |frame| 0.1 * (frame - 9.0).min(0.0));
        let [answer, truth] = ask("damped_velocity", &[], &clip, 10, 11).unwrap();
        let bump = |seconds: f32| 0.1 * 3.0 * 0.75 * libm::expf(-3.0 / fps as f32 / seconds);
        let shift = answer.translations[2] - truth.translations[2];
        assert!((shift - Vec3::z() * bump(1.0)).norm() < 1e-6);
        assert!(angle_between(&answer.rotations_at(2)[1], &bend(bump(0.25))) < 1e-6);
    }
}

#[test]
fn without_fading_the_blend_is_the_cubic_hermite_spline() {
    let clip = chain(2, 30.0, swing);
    let cubic = Blend { travel_seconds: f64::INFINITY, turn_seconds: f64::INFINITY, taper: 2.0 };
    let answer = cubic.fill(&clip.poses().slice(0..4), &clip.poses().slice(11..13), 7, 30.0);
    let (p0, p1) = (swing(3.0), swing(11.0));
    let (m0, m1) = (8.0 * (p0 - swing(2.0)), 8.0 * (swing(12.0) - p1));
    let spline = chain(2, 30.0, |frame| {
        let u = (frame + 1.0) / 8.0;
        let (a, b) = (2.0 * (p0 - p1) + m0 + m1, 3.0 * (p1 - p0) - 2.0 * m0 - m1);
        ((a * u + b) * u + m0) * u + p0
    });
    assert!(furthest(&[answer, spline.poses().slice(0..7)]) < 1e-5);
}

#[test]
fn only_hermite_sees_past_the_target_and_none_sees_a_hidden_frame() {
    let train = [chain(3, 30.0, swing)];
    // Changing a frame moves the window's centre, so answers are compared from the context's end.
    let answer = |name, changed: &dyn Fn(usize) -> bool| {
        let clip = chain(3, 30.0, |frame| swing(frame) + f32::from(changed(frame as usize)));
        let [mut answer, truth] = ask(name, &train, &clip, 10, 5).unwrap();
        let centre = clip.poses().translations[10] - truth.translations[0];
        answer.translations.iter_mut().for_each(|at| *at += centre);
        answer
    };
    for name in BASELINES.iter().map(|baseline| baseline.name) {
        let moved = |changed| furthest(&[answer(name, &|_| false), answer(name, changed)]) > 1e-5;
        assert!(!moved(&|frame| (10..15).contains(&frame) || frame > 16), "{name}");
        assert_eq!(moved(&|frame| frame == 16), name == "hermite", "{name}");
    }
}

#[test]
fn retrieval_recalls_a_swing_that_was_performed_facing_another_way() {
    let mut turned = chain(3, 30.0, swing);
    turned.turn(&Quat::from_scaled_axis(Vec3::y() * 2.0));
    // Enough copies that all the neighbours have the query's phase.
    let (train, test) = (vec![turned; 16], chain(3, 30.0, swing));
    let miss = |name| furthest(&ask(name, &train, &test, 10, 30).unwrap());
    assert!(miss("retrieval") < 1e-4 && miss("damped_velocity") > 0.5);
}

#[test]
fn retrieval_without_training_clips_says_so() {
    let error = ask("retrieval", &[], &chain(2, 30.0, swing), 10, 5).unwrap_err();
    assert_eq!(error.code(), "inbetween.no_training");
}
