//! `segment`, `trim` and `speed`, and the ids of what they make.

use std::collections::BTreeSet;

use super::*;
use crate::motion::{Role, Side};

/// Ten frames a second of a point whose x is the time in the source.
fn clock(frames: usize) -> Clip {
    animate(&[None], (frames, 10.0), |time, _| (Vec3::x() * time, Quat::identity()))
}

fn ids(clips: &[Clip]) -> Vec<&str> {
    clips.iter().map(Clip::id).collect()
}

fn refusal(clip: Clip, op: &str, options: Value) -> String {
    build(op, options).apply(clip, &Limits::default()).unwrap_err().code().to_owned()
}

#[test]
fn the_remainder_is_noted_or_kept() {
    let cut = |options| run_all(vec![clock(27)], "segment", options);
    let pieces = cut(json!({"seconds": 1}));
    assert_eq!(ids(&pieces), ["@0-10", "@10-20"]);
    assert_eq!(pieces[1].notes()[0].message(), "7 of the 27 frames are in no piece");
    let pieces = cut(json!({"seconds": 1, "overlap_s": 0.2, "keep_remainder": true}));
    assert_eq!(ids(&pieces), ["@0-10", "@8-18", "@16-26", "@24-27"]);
    assert!(pieces.iter().all(|piece| piece.notes().is_empty()));
    assert_eq!(refusal(clock(27), "segment", json!({"seconds": 1e30})), "filter.too_short");
}

#[test]
fn a_cycle_is_one_turn_of_its_foots_phase() {
    let walk = run_defaults(sample(WALK), &["contacts", "gait"]);
    for piece in run_all(vec![walk], "segment", json!({"cycle": "right"})) {
        let gait = piece.annotations.gait.as_ref().unwrap();
        assert!(gait.phase[0][1] == 0.0 && gait.phase.is_sorted_by(|a, b| a[1] < b[1]));
        assert_eq!((gait.cycles[0].side, gait.cycles[0].end), (Side::Right, piece.frames()));
    }
    assert_eq!(refusal(clock(9), "segment", json!({"cycle": "left"})), "filter.no_cycle");
}

#[test]
fn every_frame_knows_its_time_in_the_source() {
    let clips = run_all(vec![clock(100)], "speed", json!({"factors": [0.8, 1.5]}));
    assert_eq!(clips.iter().map(Clip::frames).collect::<Vec<_>>(), [124, 67]);
    let clips = run_all(clips, "trim", json!({"start_s": 0.7}));
    let clips = run_all(clips, "speed", json!({}));
    for clip in run_all(clips, "segment", json!({})) {
        assert_eq!(clip.fps(), 10.0);
        for (frame, at) in clip.path(0).enumerate() {
            assert!((f64::from(at.x) - clip.source_time_s(frame)).abs() < 1e-5, "{}", clip.id());
        }
    }
}

#[test]
fn ids_keep_their_order_and_stay_distinct_when_stages_repeat() {
    let mut clip = sample(WALK).slice(0..20);
    clip.id = "a@1-2".to_owned();
    clip.set_motion(clip.poses().clone(), 10.0);
    let mut clips = vec![clip];
    for last in ["a@1-2@mirror@x2@10-20", "a@1-2@mirror@x2@xx2@10-20@0-5"] {
        clips = run_all(clips, "segment", json!({"seconds": 1, "keep_remainder": true}));
        clips = run_all(clips, "speed", json!({"factors": [0.5, 1, 2]}));
        clips = run_all(clips, "mirror", json!({}));
        assert_eq!(ids(&clips).last(), Some(&last));
        assert_eq!(BTreeSet::from_iter(ids(&clips)).len(), clips.len());
    }
}

#[test]
fn times_count_from_either_end() {
    let kept = |options| {
        let clip = run(clock(30), "trim", options);
        (clip.provenance.start_s, clip.frames())
    };
    assert_eq!(kept(json!({"start_s": 0.3, "end_s": 1.1})), (0.3, 8));
    assert_eq!(kept(json!({"end_s": -0.5})), (0.0, 25));
    assert_eq!(refusal(clock(30), "trim", json!({"start_s": 3})), "filter.too_short");
}

#[test]
fn idle_ends_go_but_for_a_margin() {
    let pose = |time: f32, _| (Vec3::x() * time.clamp(2.0, 3.0), Quat::identity());
    let clip = animate(&[None], (41, 10.0), pose);
    let trimmed = run(clip.clone(), "trim", json!({"idle": true}));
    assert_eq!((trimmed.provenance.start_s, trimmed.frames()), (1.8, 15));
    assert_eq!(codes(&trimmed, "trim"), ["trim.idle"]);
    assert_eq!(refusal(clip.slice(0..15), "trim", json!({"idle": true})), "filter.no_motion");
}

#[test]
fn a_t_pose_goes_and_a_walk_stays() {
    let mut clip = sample(WALK);
    let frames = clip.frames();
    assert_eq!(run_defaults(clip.clone(), &["trim"]).frames(), frames);
    let joints = clip.skeleton().len();
    clip.poses_mut().rotations[..joints].fill(Quat::identity());
    let height = |role| clip.positions_at(0)[clip.body.roles[&role]].y;
    assert!((height(Role::Wrist(Side::Left)) - height(Role::Shoulder(Side::Left))).abs() < 0.05);
    let trimmed = run_defaults(clip, &["trim"]);
    assert_eq!((trimmed.frames(), codes(&trimmed, "trim")), (frames - 1, vec!["trim.t_pose"]));
}

#[test]
fn the_shortest_clips_at_any_rate_come_through() {
    for (frames, fps) in (1..=3).flat_map(|n| [1e-9, 30.0, 1e9].map(|fps| (n, fps))) {
        let mut clip = sample(WALK).slice(0..frames);
        clip.set_motion(clip.poses().clone(), fps);
        let clips = run_all(run_all(vec![clip], "mirror", json!({})), "speed", json!({}));
        let clips = run_all(clips, "segment", json!({"keep_remainder": true}));
        assert!(run_all(clips, "trim", json!({})).len() >= 6);
    }
}
