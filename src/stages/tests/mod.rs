//! Each stage is tested as a recipe runs it: by name, with options as text would give them.

mod clean;
mod contacts;
mod curation;
mod cutting;
mod cycle;
mod features;
mod filter;
mod foot_lock;
mod gait;
mod ground;
mod harm;
mod joints;
mod look_at;
mod mirror;
mod quality;
mod reach;
mod resample;
mod root;
mod rough;
mod smooth;
mod working;

use std::path::Path;

use serde_json::{Value, json};

use super::{OPS, Stage};
use crate::base::Result;
use crate::math::{Quat, Vec3};
use crate::motion::{Body, Clip, ContactPoint, Joint, Limits, Poses, Roles, Skeleton};
use crate::testing::assert_invariants;

fn build(op: &str, options: Value) -> Box<dyn Stage> {
    (OPS.iter().find(|known| known.name == op).unwrap().build)(options).unwrap().0
}

fn try_run(clip: Clip, op: &str, options: Value) -> Result<Clip> {
    let stage = build(op, options);
    stage.check().unwrap();
    let [clip] = stage.apply(clip, &Limits::default())?.try_into().unwrap();
    assert_invariants(&clip);
    Ok(clip)
}

/// For a stage that makes several clips of one.
fn run_all(clips: Vec<Clip>, op: &str, options: Value) -> Vec<Clip> {
    let stage = build(op, options);
    stage.check().unwrap();
    let made = clips.into_iter().flat_map(|clip| stage.apply(clip, &Limits::default()).unwrap());
    made.inspect(assert_invariants).collect()
}

fn run(clip: Clip, op: &str, options: Value) -> Clip {
    try_run(clip, op, options).unwrap()
}

fn run_defaults(clip: Clip, ops: &[&str]) -> Clip {
    ops.iter().fold(clip, |clip, op| run(clip, op, json!({})))
}

/// The codes of the notes that a stage made.
fn codes<'a>(clip: &'a Clip, op: &str) -> Vec<&'a str> {
    clip.notes().iter().map(|note| note.code()).filter(|code| code.starts_with(op)).collect()
}

fn load(path: impl AsRef<Path>) -> Clip {
    crate::load_all(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap().remove(0)
}

fn sample(name: &str) -> Clip {
    load(format!("data/samples/{name}.bvh"))
}

const WALK: &str = "studio/walk1_subject1";
/// Its root is a still dummy, and it has no toe joints.
const GAME_WALK: &str = "game/walk1_subject4";

/// A tree of `parents` with legs of 1 m, whose joints all take their local translation and
/// rotation from `pose(seconds, joint)`.
fn animate(
    parents: &[Option<usize>],
    (frames, fps): (usize, f64),
    pose: impl Fn(f32, usize) -> (Vec3, Quat),
) -> Clip {
    let joint = |(index, &parent)| Joint::new(format!("j{index}"), parent, Vec3::y());
    let joints = parents.iter().enumerate().map(joint).collect();
    let skeleton = Skeleton::new(joints, &Limits::default(), &mut Vec::new()).unwrap();
    let count = parents.len();
    let (translations, rotations) =
        (0..frames * count).map(|i| pose(((i / count) as f64 / fps) as f32, i % count)).unzip();
    let poses = Poses::new(count, rotations, (0..count).collect(), translations);
    let body = crate::rig::body(&skeleton, &poses, Roles::new(), None).unwrap();
    let body = Body { leg_length: 1.0, hips: 0, ..body };
    Clip::new(skeleton, poses, fps, body)
}

/// Hips and the six contact points of a humanoid, at the world positions `at(seconds)`.
fn puppet(seconds: f64, fps: f64, at: impl Fn(f32) -> (Vec3, [Vec3; 6])) -> Clip {
    let parents = [None, Some(0), Some(0), Some(0), Some(0), Some(0), Some(0)];
    let mut clip = animate(&parents, ((seconds * fps) as usize + 1, fps), |time, joint| {
        let (hips, points) = at(time);
        (if joint == 0 { hips } else { points[joint - 1] - hips }, Quat::identity())
    });
    let point = |(joint, name): (usize, &str)| ContactPoint {
        name: name.to_owned(),
        joint,
        offset: Vec3::zeros(),
    };
    clip.body.contact_points = (1..).zip(ContactPoint::HUMANOID).map(point).collect();
    clip
}

/// Takes away the hips' mean velocity, as on a treadmill, and returns it.
fn hold_in_place(clip: &mut Clip) -> Vec3 {
    let (last, hips) = (clip.frames() - 1, clip.body.hips);
    let mut step = (clip.positions_at(last)[hips] - clip.positions_at(0)[hips]) / last as f32;
    step.y = 0.0;
    let translated_joints = clip.poses().translated_joints().len();
    let roots = clip.poses_mut().translations.iter_mut().step_by(translated_joints);
    roots.enumerate().for_each(|(frame, root)| *root -= step * frame as f32);
    step * clip.fps() as f32
}

fn largest_distance(a: &[Vec3], b: &[Vec3]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).norm()).fold(0.0, f32::max)
}

#[test]
fn the_shortest_clips_at_any_rate_go_through_every_stage() {
    let lone_joint = animate(&[None], (5, 30.0), |time, _| (Vec3::x() * time, Quat::identity()));
    for whole in [sample(WALK), sample(GAME_WALK), lone_joint] {
        for (frames, fps) in (1..=5).flat_map(|n| [1e-9, 1.0, 30.0, 1e9].map(|fps| (n, fps))) {
            let mut clip = whole.slice(0..frames);
            clip.set_motion(clip.poses().clone(), fps);
            let clip = run_defaults(clip, &["clean", "cut", "smooth"]);
            let clip = run(clip, "smooth", json!({"cutoff_hz": "auto"}));
            let clip = run(clip, "resample", json!({"fps": fps * 0.9, "low_pass": true}));
            let clip = run_defaults(clip, &["contacts", "foot_lock", "gait", "quality"]);
            assert!(clip.measures.values().all(|value| value.is_finite()));
            let clip = run(clip, "root", json!({"floor": true, "face_forward": true}));
            let has_feet = !whole.body.contact_points.is_empty();
            assert_eq!(clip.annotations.contacts.is_some(), has_feet);
            assert_eq!(clip.annotations.gait.is_some(), has_feet);
            assert_eq!(codes(&clip, "contacts.no_points").is_empty(), has_feet);
            assert_eq!(codes(&clip, "gait.no_feet").is_empty(), has_feet);
        }
    }
}

#[test]
fn senseless_options_are_refused_by_name() {
    for (op, options, key) in [
        ("resample", json!({"fps": 0}), "fps"),
        ("root", json!({"floor": true, "axes": "all"}), "floor"),
        ("contacts", json!({"height": -1}), "height"),
        ("contacts", json!({"planted_speed": 0.6}), "touching_speed"),
        ("gait", json!({"max_cycle_s": 0.1}), "max_cycle_s"),
        ("cut", json!({"max_pop_ratio": 0}), "max_pop_ratio"),
        ("segment", json!({"overlap_s": 2}), "overlap_s"),
        ("segment", json!({"cycle": "left", "seconds": 1}), "cycle"),
        ("trim", json!({"start_s": 2, "end_s": 1}), "end_s"),
        ("speed", json!({"factors": [1, 1]}), "factors"),
        ("speed", json!({"factors": [110]}), "factors"),
    ] {
        assert_eq!(build(op, options).check().unwrap_err().key, key);
    }
}
