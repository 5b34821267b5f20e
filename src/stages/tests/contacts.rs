use std::f32::consts::PI;

use super::*;
use crate::motion::Flags;
use crate::testing::corpus;

const LEFT_HEEL: usize = 0;
const RIGHT_HEEL: usize = 2;
const RIGHT_TOE: usize = 3;
const LEFT_HAND: usize = 4;

pub(super) fn touching(clip: Clip) -> Flags {
    run_defaults(clip, &["contacts"]).annotations.contacts.unwrap().touching
}

pub(super) fn foot_down(flags: &Flags, side: usize) -> impl Iterator<Item = bool> + '_ {
    flags.column(2 * side).zip(flags.column(2 * side + 1)).map(|(heel, toe)| heel || toe)
}

pub(super) fn f1(pairs: impl Iterator<Item = (bool, bool)>) -> f32 {
    let count = |(both, either), (a, b)| (both + u16::from(a && b), either + u16::from(a || b));
    let (both, either) = pairs.fold((0, 0), count);
    2.0 * f32::from(both) / f32::from(both + either)
}

fn labels(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// From 0 to 1 as `time` goes from `start` to `end`, at rest at both.
fn ease(time: f32, start: f32, end: f32) -> f32 {
    0.5 - 0.5 * libm::cosf(PI * ((time - start) / (end - start)).clamp(0.0, 1.0))
}

/// The hips and points of someone whose flat feet have their toes at `left` and `right`.
pub(super) fn standing(hips: Vec3, left: Vec3, right: Vec3) -> (Vec3, [Vec3; 6]) {
    let (heel, hand) = (Vec3::new(0.0, 0.07, -0.15), Vec3::x() * 0.3);
    (hips, [left + heel, left, right + heel, right, hips + hand, hips - hand])
}

#[test]
fn the_samples_known_contacts_are_found() {
    for (rig, subject) in [("studio", "subject1"), ("studio", "subject2"), ("game", "subject4")] {
        for (theme, least) in [("walk", 0.93), ("turn", 0.93), ("jump", 0.95), ("run", 0.85)] {
            let name = format!("{rig}/{theme}1_{subject}");
            let truth = labels(format!("{}/data/contacts/{name}.json", env!("CARGO_MANIFEST_DIR")));
            let marks = |point: usize| truth[ContactPoint::HUMANOID[point]].as_str().unwrap();
            let found = touching(sample(&name));
            for side in 0..2 {
                let ends = marks(2 * side).chars().zip(marks(2 * side + 1).chars());
                let score = f1(foot_down(&found, side).zip(ends.map(|ends| ends != ('0', '0'))));
                assert!(score >= least, "{name}: {score}");
            }
            assert!(!found.column(4).chain(found.column(5)).any(|hand| hand), "{name}");
        }
    }
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn force_plates_agree() {
    for trial in ["gait2354_walk", "rajagopal_walk"] {
        let path = corpus(&format!("force_plates/{trial}.bvh"));
        let (found, truth) = (touching(load(&path)), labels(path.with_extension("json")));
        for (side, name) in ["left", "right"].into_iter().enumerate() {
            let pairs = foot_down(&found, side).zip(truth[name].as_str().unwrap().chars());
            let score = f1(pairs.filter(|pair| pair.1 != '?').map(|(a, mark)| (a, mark == '1')));
            assert!(score > 0.93, "{trial} {name}: {score}");
        }
    }
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn force_plates_agree_after_filtering_down() {
    for (trial, fps, step) in [("gait2354_walk", 30, 2), ("rajagopal_walk", 25, 4)] {
        let path = corpus(&format!("force_plates/{trial}.bvh"));
        let found = touching(run(load(&path), "resample", json!({"fps": fps})));
        let truth = labels(path.with_extension("json"));
        for (side, name) in ["left", "right"].into_iter().enumerate() {
            let marks = truth[name].as_str().unwrap().chars().step_by(step);
            let pairs = foot_down(&found, side).zip(marks).filter(|pair| pair.1 != '?');
            let score = f1(pairs.map(|(a, mark)| (a, mark == '1')));
            assert!(score > 0.93, "{trial} {name}: {score}");
        }
    }
}

#[test]
fn the_frame_rate_hardly_matters() {
    let at = |fps: u32| touching(run(sample(GAME_WALK), "resample", json!({"fps": fps})));
    let (coarse, fine) = (at(30), at(240));
    for point in 0..4 {
        assert!(f1(coarse.column(point).zip(fine.column(point).step_by(8))) > 0.95);
    }
}

#[test]
fn a_walk_in_place_has_the_contacts_of_the_walk() {
    for name in [WALK, "game/run1_subject4"] {
        let mut clip = sample(name);
        let velocity = hold_in_place(&mut clip);
        let clip = run_defaults(clip, &["contacts"]);
        assert_eq!(codes(&clip, "contacts"), ["contacts.in_place"]);
        let found = clip.annotations.contacts.unwrap();
        assert!(
            (found.ground_velocity + velocity).norm() < 0.01,
            "{name}: {} {velocity}",
            found.ground_velocity
        );
        let flags = found.touching.values.into_iter().zip(touching(sample(name)).values);
        assert!(f1(flags.map(|(a, b)| (a == 1, b == 1))) > 0.99, "{name}");
    }
}

#[test]
fn a_foot_held_still_in_the_air_is_no_contact_however_slowly_it_rose() {
    for rise_s in [0.3, 2.5] {
        let found = touching(puppet(6.0, 30.0, |time| {
            let right = Vec3::new(-0.1, 0.3 * ease(time, 1.0, 1.0 + rise_s), 0.0);
            standing(Vec3::y(), Vec3::x() * 0.1, right)
        }));
        assert_eq!(found.at(15), [1, 1, 1, 1, 0, 0]);
        assert!((75..=180).all(|frame| found.at(frame) == [1, 1, 0, 0, 0, 0]), "{rise_s}");
    }
}

#[test]
fn the_top_of_a_jump_and_a_heel_on_tiptoe_are_no_contacts() {
    let found = touching(puppet(6.0, 60.0, |time| {
        let flight = Vec3::y() * (0.3 - 4.9 * (time - 2.0).powi(2)).max(0.0);
        let (hips, mut points) = standing(Vec3::y() + flight, flight, flight - Vec3::x() * 0.2);
        points[RIGHT_HEEL].y += 0.09 * ease(time, 4.0, 4.3);
        (hips, points)
    }));
    assert_eq!(found.at(120), [0; 6]);
    assert_eq!(found.at(330), [1, 1, 0, 1, 0, 0]);
}

#[test]
fn every_stair_is_a_support_going_up_or_down() {
    for rise in [0.2, -0.2] {
        // Each foot stands for 0.7 s and then takes 0.5 s over two stairs.
        let foot = |time: f32| {
            let swing = ease(time % 1.2, 0.7, 1.2);
            let stairs = 2.0 * ((time / 1.2).floor() + swing);
            Vec3::new(0.0, rise, 0.3) * stairs + Vec3::y() * 0.15 * libm::sinf(PI * swing)
        };
        let found = touching(puppet(6.0, 30.0, |time| {
            let hips = Vec3::y() + Vec3::new(0.0, rise, 0.3) * (time - 0.35) / 0.6;
            standing(hips, foot(time), foot(time + 0.6) - Vec3::new(0.2, rise, 0.3))
        }));
        for frame in 0..180 {
            match frame % 36 {
                0..=21 => assert_eq!(found.at(frame)[LEFT_HEEL], 1, "{rise}, {frame}"),
                26..=31 => assert_eq!(found.at(frame)[LEFT_HEEL], 0, "{rise}, {frame}"),
                _ => {}
            }
        }
    }
}

#[test]
fn a_hand_touches_on_the_floor_or_pinned_to_a_rail() {
    for (height, travel, want) in [(0.05, 0.0, 1), (0.9, 0.5, 1), (0.9, 0.0, 0)] {
        let found = touching(puppet(2.0, 30.0, |time| {
            let hips = Vec3::new(0.0, 0.6, travel * ease(time, 0.5, 1.5));
            let (hips, mut points) = standing(hips, Vec3::zeros(), Vec3::x() * -0.2);
            points[LEFT_HAND] = Vec3::new(0.3, height, 0.4);
            (hips, points)
        }));
        assert!((0..=60).all(|frame| found.at(frame)[LEFT_HAND..] == [want, 0]), "{height}");
    }
}

#[test]
fn a_joint_named_by_a_rule_is_a_contact_point() {
    let mut clip = sample(WALK);
    let toe = ContactPoint { name: "paw".into(), ..clip.body.contact_points[RIGHT_TOE].clone() };
    clip.body.contact_points = vec![toe];
    assert!(f1(touching(clip).column(0).zip(touching(sample(WALK)).column(RIGHT_TOE))) > 0.95);
}

#[test]
fn planted_points_touch_and_stay_put() {
    let clip = run_defaults(sample(WALK), &["contacts"]);
    let found = clip.annotations.contacts.as_ref().unwrap();
    let pairs = || found.planted.values.iter().zip(&found.touching.values);
    assert!(pairs().all(|(planted, touching)| planted <= touching));
    let toe = clip.point_path(&clip.body.contact_points[RIGHT_TOE]);
    let planted: Vec<bool> = found.planted.column(RIGHT_TOE).collect();
    let held: Vec<_> = (1..clip.frames()).filter(|&f| planted[f - 1] && planted[f]).collect();
    assert!(held.len() > 40 && held.iter().all(|&f| (toe[f] - toe[f - 1]).norm() < 0.005));
}

#[test]
fn supplied_labels_stand_for_both_ends_of_a_foot() {
    let from_source = |labels: Option<Vec<u8>>| {
        let mut clip = sample(WALK).slice(0..1);
        clip.annotations.source_contacts =
            labels.map(|values| Flags { width: values.len(), values });
        let clip = try_run(clip, "contacts", json!({"method": "source"}));
        clip.map(|clip| clip.annotations.contacts.unwrap().touching.values)
    };
    assert_eq!(from_source(Some(vec![0, 1, 1, 0])).unwrap(), [0, 0, 1, 1, 1, 0]);
    assert_eq!(from_source(Some(vec![1, 0, 0, 1, 0, 1])).unwrap(), [1, 0, 0, 1, 0, 1]);
    assert_eq!(from_source(Some(vec![1; 3])).unwrap_err().code(), "contacts.label_count");
    assert_eq!(from_source(None).unwrap_err().code(), "contacts.no_labels");
}

#[test]
fn steps_in_place_need_not_match_in_speed() {
    let foot = |time: f32, speed: f32| {
        let (time, swing) = (time % 1.0, ease(time % 1.0, 0.6, 1.0));
        Vec3::new(0.0, 0.1 * libm::sinf(PI * swing), speed * (swing - time))
    };
    let found = touching(puppet(2.0, 30.0, |time| {
        standing(Vec3::y(), foot(time, 2.0), foot(time + 0.5, 2.5) - Vec3::x() * 0.2)
    }));
    assert_eq!([found.at(9), found.at(24)], [[1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0]]);
}

#[test]
fn feet_that_never_stop_are_noted() {
    let skater = puppet(2.0, 30.0, |time| {
        let at = Vec3::z() * 2.0 * time;
        standing(at + Vec3::y(), at, at - Vec3::x() * 0.2)
    });
    let skater = run_defaults(skater, &["contacts"]);
    assert_eq!(codes(&skater, "contacts"), ["contacts.mostly_airborne"]);
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn real_walks_and_runs_have_the_same_contacts_at_30_and_120_fps() {
    for file in [
        "cmu/07_01_walk",
        "cmu/09_01_run",
        "daz_poser_sl/cmu_daz_02_02_walk",
        "bandai_namco/dataset-1_walk_normal_001",
    ] {
        let path = corpus(&format!("{file}.bvh"));
        let clip = run_defaults(load(path), &["clean"]);
        let at = |fps: u32| touching(run(clip.clone(), "resample", json!({"fps": fps})));
        let (coarse, fine) = (at(30), at(120));
        let feet =
            (0..2).flat_map(|side| foot_down(&coarse, side).zip(foot_down(&fine, side).step_by(4)));
        let score = f1(feet);
        assert!(score > 0.93, "{file}: {score}");
    }
}
