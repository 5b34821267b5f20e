use serde_json::{Value, json};

use super::*;
use crate::math::from_axis_angle;
use crate::motion::{Role, Side};

/// Places of the left foot's contact points.
const HEEL: usize = 0;
const TOE: usize = 1;

/// Moves the whole body by `(turn, shift)` of the seconds: a turn about the origin, then a shift.
fn carried(mut clip: Clip, by: impl Fn(f32) -> (Quat, Vec3)) -> Clip {
    let (joints, translated_joints, fps) =
        (clip.poses().joints(), clip.poses().translated_joints().len(), clip.fps());
    for frame in 0..clip.frames() {
        let ((turn, shift), poses) = (by((frame as f64 / fps) as f32), clip.poses_mut());
        poses.rotations[frame * joints] = turn * poses.rotations[frame * joints];
        poses.translations[frame * translated_joints] =
            turn * poses.translations[frame * translated_joints] + shift;
    }
    clip
}

pub(super) fn shifted(clip: Clip, by: impl Fn(f32) -> Vec3) -> Clip {
    carried(clip, |time| (Quat::identity(), by(time)))
}

/// A walk whose body drifts at 0.13 m/s. Its contacts are found afterwards.
fn drifting(clip: Clip) -> Clip {
    run_defaults(shifted(clip, |time| Vec3::new(0.05, 0.0, 0.12) * time), &["contacts"])
}

/// Three seconds at 60 fps of one pose, flat on the left foot, with `end` of it at the origin.
fn statue(end: usize) -> Clip {
    let mut clip = run_defaults(sample(WALK), &["contacts"]);
    let contacts = clip.annotations.contacts.take().unwrap();
    let stands = |&frame: &usize| contacts.planted.at(frame)[..4] == [1, 1, 0, 0];
    let frames: Vec<usize> = (0..clip.frames()).filter(stands).take(5).collect();
    let (poses, frame) = (clip.poses(), frames[4]);
    let rotations = poses.rotations_at(frame).repeat(181);
    let translations = poses.translations_at(frame).repeat(181);
    clip.set_motion(
        Poses::new(poses.joints(), rotations, poses.translated_joints().to_vec(), translations),
        60.0,
    );
    let origin = path(&clip, end)[0];
    shifted(clip, |_| -origin)
}

/// With the left foot down all through, whatever it does.
fn on_left_foot(clip: Clip) -> Clip {
    let mut clip = run_defaults(clip, &["contacts"]);
    let contacts = clip.annotations.contacts.as_mut().unwrap();
    for table in [&mut contacts.touching, &mut contacts.planted] {
        table.values = [1, 1, 0, 0, 0, 0].repeat(181);
    }
    clip
}

pub(super) fn lock(clip: &Clip, options: Value) -> Clip {
    run(clip.clone(), "foot_lock", options)
}

fn path(clip: &Clip, point: usize) -> Vec<Vec3> {
    clip.point_path(&clip.body.contact_points[point])
}

/// The farthest that a path gets from its start.
fn spread(path: &[Vec3]) -> f32 {
    path.iter().map(|at| (at - path[0]).norm()).fold(0.0, f32::max)
}

/// The mean speed over the ground of the heels and toes that are at rest in `clean`.
pub(super) fn slide(clean: &Clip, clip: &Clip, ground: Vec3) -> f32 {
    let (mut speeds, fps) = (Vec::new(), clip.fps() as f32);
    for point in 0..4 {
        for (rest, pair) in path(clean, point).windows(2).zip(path(clip, point).windows(2)) {
            if (rest[1] - rest[0]).norm() * fps < 0.01 {
                speeds.push(((pair[1] - pair[0]) * fps - ground).norm());
            }
        }
    }
    assert!(speeds.len() > 20);
    speeds.iter().sum::<f32>() / speeds.len() as f32
}

/// The largest second difference, in radians at 30 fps, that `clip` adds to a thigh or a shin.
fn worst_pop(before: &Clip, clip: &Clip) -> f32 {
    let every = (clip.fps() / 30.0).round() as usize;
    let bones = |side| [[Role::Hip(side), Role::Knee(side)], [Role::Knee(side), Role::Ankle(side)]];
    let pop = |bone: [Role; 2]| {
        let [old, new] = [before, clip].map(|clip| {
            let [from, to] = bone.map(|role| clip.path(clip.body.roles[&role]));
            let along: Vec<_> =
                from.zip(to).step_by(every).map(|(a, b)| (b - a).normalize()).collect();
            along.windows(3).map(|at| (at[0] - at[1] * 2.0 + at[2]).norm()).collect::<Vec<_>>()
        });
        old.iter().zip(new).map(|(old, new)| new - old).fold(0.0, f32::max)
    };
    Side::BOTH.into_iter().flat_map(bones).map(pop).fold(0.0, f32::max)
}

fn measure(clip: &Clip, name: &str) -> f32 {
    clip.measures[&format!("foot_lock.{name}")]
}

#[test]
fn a_drift_is_taken_out_with_or_without_toes_and_nothing_pops_or_stretches() {
    for name in [WALK, GAME_WALK, "studio/turn1_subject2"] {
        let (clean, sliding) = (sample(name), drifting(sample(name)));
        let locked = lock(&sliding, json!({"mend_path": false}));
        let [before, after] = [&sliding, &locked].map(|clip| slide(&clean, clip, Vec3::zeros()));
        assert!((before - 0.13).abs() < 0.005 && after < 0.01, "{name}: {before} to {after}");
        assert!(worst_pop(&sliding, &locked) < 0.05, "{name}: {}", worst_pop(&sliding, &locked));
        assert!(codes(&locked, "foot_lock").is_empty(), "{name}: {:?}", locked.notes());

        let all = format!("{name}: {:?}", locked.measures);
        assert!((measure(&locked, "slide_before_m_per_s") - 0.13).abs() < 0.02, "{all}");
        assert!(measure(&locked, "slide_after_m_per_s") < 0.01, "{all}");
        assert!(measure(&locked, "miss_m") < 0.005 && measure(&locked, "shift_m") > 0.03, "{all}");
        for (joint, parent) in clean.parents().enumerate().skip(2) {
            let length = |clip: &Clip| {
                let at = clip.positions_at(clip.frames() / 2);
                (at[joint] - at[parent.unwrap()]).norm()
            };
            assert!((length(&clean) - length(&locked)).abs() < 1e-5);
        }
    }
}

#[test]
fn a_clean_clip_hardly_changes() {
    for name in [WALK, GAME_WALK, "studio/run1_subject1", "studio/jump1_subject3"] {
        let clean = run_defaults(sample(name), &["contacts"]);
        let moved =
            largest_distance(clean.world_positions(), lock(&clean, json!({})).world_positions());
        assert!(moved < 0.02, "{name}: {moved}");
    }
}

#[test]
fn weight_is_the_share_that_goes_and_at_0_no_bit_changes() {
    let sliding = drifting(sample(WALK));
    let off = lock(&sliding, json!({"weight": 0}));
    assert_eq!(off.poses(), sliding.poses());
    assert_eq!(measure(&off, "slide_after_m_per_s"), measure(&off, "slide_before_m_per_s"));
    let half = lock(&sliding, json!({"weight": 0.5}));
    assert!((slide(&sample(WALK), &half, Vec3::zeros()) - 0.065).abs() < 0.005);
    assert!(codes(&off, "foot_lock").is_empty());
    assert_eq!(codes(&half, "foot_lock"), ["foot_lock.path_mended"]);
}

#[test]
fn on_a_treadmill_feet_keep_pace_with_the_ground() {
    let mut clip = sample(WALK);
    hold_in_place(&mut clip);
    let surge = |time: f32| Vec3::new(0.02, 0.0, 0.02) * libm::sinf(5.0 * time);
    let sliding = run_defaults(shifted(clip, surge), &["contacts"]);
    let ground = sliding.annotations.contacts.as_ref().unwrap().ground_velocity;
    let locked = lock(&sliding, json!({}));
    let [before, after] = [&sliding, &locked].map(|clip| slide(&sample(WALK), clip, ground));
    assert!(ground.norm() > 0.5 && before > 0.07 && after < 0.01, "{before} to {after}");
}

#[test]
fn each_stance_keeps_its_own_height() {
    let sliding = shifted(drifting(sample(WALK)), |time| Vec3::y() * 0.1 * time);
    let locked = lock(&sliding, json!({}));
    assert!(slide(&sample(WALK), &locked, Vec3::zeros()) < 0.015);
    let [before, after] = [&sliding, &locked].map(|clip| path(clip, TOE));
    assert!(before.iter().zip(&after).all(|(a, b)| (a.y - b.y).abs() < 0.06));
    assert!(after[after.len() - 1].y - after[0].y > 0.2);
}

#[test]
fn a_foot_that_creeps_and_wobbles_from_first_frame_to_last_stands_still() {
    let creep = |time: f32| {
        let wobble = from_axis_angle(Vec3::y(), 0.04 * libm::sinf(6.0 * time));
        (wobble, Vec3::new(0.02 * time, 0.002 * libm::sinf(9.0 * time), 0.0))
    };
    let restless = on_left_foot(carried(statue(HEEL), creep));
    let locked = lock(&restless, json!({}));
    for end in [HEEL, TOE] {
        let [before, after] = [&restless, &locked].map(|clip| spread(&path(clip, end)));
        assert!(before > 0.05 && after < 5e-4, "{end}: {before} to {after}");
    }
}

#[test]
fn a_pivot_about_either_end_survives_while_that_end_stands_still() {
    for (end, other) in [(HEEL, TOE), (TOE, HEEL)] {
        let pivot = |time: f32| {
            (
                from_axis_angle(Vec3::y(), 1.6 * (time - 1.0).clamp(0.0, 0.75)),
                Vec3::x() * 0.02 * time,
            )
        };
        let locked = lock(&on_left_foot(carried(statue(end), pivot)), json!({}));
        let (still, swung) = (path(&locked, end), path(&locked, other));
        assert!(spread(&still) < 0.004, "{end}: {}", spread(&still));
        let [first, last] = [0, 180].map(|frame| (swung[frame] - still[frame]).xz().normalize());
        let radians = libm::acosf(first.dot(&last));
        assert!((radians - 1.2).abs() < 0.08, "{end}: {radians}");
    }
}

#[test]
fn a_real_slide_survives_unless_slide_speed_says_that_it_is_none() {
    let skid = |time: f32| Vec3::x() * 0.8 * (time - 1.0).clamp(0.0, 0.2);
    let sliding = on_left_foot(shifted(statue(TOE), skid));
    let travel = |options| spread(&path(&lock(&sliding, options), TOE));
    assert!((travel(json!({})) - 0.16).abs() < 0.02, "{}", travel(json!({})));
    assert!(travel(json!({"slide_speed": 1.5, "max_shift": 0.3})) < 0.002);
}

#[test]
fn a_long_slow_slide_drags_the_foot_along_and_is_noted() {
    let sliding = on_left_foot(shifted(statue(TOE), |time| Vec3::x() * 0.2 * time));
    let locked = lock(&sliding, json!({"max_shift": 0.1, "mend_path": false}));
    let limit = 0.1 * sliding.body.leg_length;
    assert!((measure(&locked, "shift_m") - limit).abs() < 1e-4);
    assert!((spread(&path(&locked, TOE)) - (0.6 - 2.0 * limit)).abs() < 0.002);
    assert_eq!(codes(&locked, "foot_lock"), ["foot_lock.still_sliding"]);
}

#[test]
fn under_a_straight_knee_the_heel_gives_and_the_toe_stays() {
    let mut stiff = statue(TOE);
    let (knee, joints) = (stiff.body.roles[&Role::Knee(Side::Left)], stiff.poses().joints());
    for pose in stiff.poses_mut().rotations.chunks_mut(joints) {
        pose[knee] = crate::math::slerp(&Quat::identity(), &pose[knee], 0.05);
    }
    // Too quick for the pelvis or the knee to follow.
    let shaken = on_left_foot(shifted(stiff, |time| Vec3::y() * 0.002 * libm::sinf(70.0 * time)));
    let locked = lock(&shaken, json!({}));
    let [heel, toe] = [HEEL, TOE].map(|end| spread(&path(&locked, end)[20..160]));
    assert!(toe < 3e-4 && heel > 1e-3, "{heel} and {toe}");
    assert!(worst_pop(&shaken, &locked) < 0.05, "{}", worst_pop(&shaken, &locked));
}

#[test]
fn a_place_out_of_reach_is_reported() {
    let sliding = on_left_foot(shifted(statue(TOE), |time| Vec3::x() * time));
    let locked = lock(&sliding, json!({"slide_speed": 2, "max_shift": 5}));
    let note = locked.notes().iter().find(|note| note.code() == "foot_lock.unreachable").unwrap();
    assert!(note.message().contains("in frames 0 to "), "{}", note.message());
    assert!(measure(&locked, "miss_m") > 0.5);
}

#[test]
fn no_clip_or_option_is_too_odd() {
    let legless = animate(&[None], (5, 30.0), |time, _| (Vec3::x() * time, Quat::identity()));
    let legless = run_defaults(legless, &["contacts", "foot_lock"]);
    assert_eq!(codes(&legless, "foot_lock"), ["foot_lock.no_legs"]);

    let skating = shifted(statue(TOE), |time| Vec3::x() * 2.0 * time);
    let skating = run_defaults(skating, &["contacts", "foot_lock"]);
    assert_eq!(codes(&skating, "foot_lock"), ["foot_lock.never_planted"]);

    let mut pointless = drifting(sample(GAME_WALK));
    pointless.body.contact_points.iter_mut().for_each(|point| point.offset = Vec3::zeros());
    assert!(measure(&lock(&pointless, json!({})), "slide_after_m_per_s") < 0.02);

    let sliding = drifting(sample(WALK)).slice(0..40);
    for key in ["fade_s", "slide_speed", "pivot_deg_per_s", "max_shift"] {
        for value in [1e-300, 1e300] {
            lock(&sliding, json!({key: value}));
        }
        assert_eq!(build("foot_lock", json!({key: 0})).check().unwrap_err().key, key);
    }
    assert_eq!(build("foot_lock", json!({"weight": 1.5})).check().unwrap_err().key, "weight");
}
