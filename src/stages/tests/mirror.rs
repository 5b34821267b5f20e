use super::*;
use crate::augment::mirror;
use crate::math::angle_between;
use crate::motion::{Flags, Role, Side, world_rotations};
use crate::testing::corpus;

fn twin_of(clip: &Clip) -> Clip {
    let [_, twin] = run_all(vec![clip.clone()], "mirror", json!({})).try_into().unwrap();
    twin
}

fn largest_turn(a: &[Quat], b: &[Quat]) -> f32 {
    a.iter().zip(b).map(|(a, b)| angle_between(a, b)).fold(0.0, f32::max)
}

fn assert_comes_back(clip: &Clip) {
    let back = mirror(&twin_of(clip)).unwrap();
    let turn = largest_turn(&back.poses().rotations, &clip.poses().rotations);
    assert!(turn < 1e-4, "{}: {turn} rad", clip.id());
    assert!(largest_distance(back.world_positions(), clip.world_positions()) < 1e-4);
    assert_eq!(back.annotations, clip.annotations);
}

/// The same motion, with each joint's axes turned its own arbitrary way.
fn with_odd_axes(clip: &Clip) -> Clip {
    let axes = |joint: usize| Quat::new(Vec3::from_fn(|i, _| (joint * (i + 2) % 7) as f32 * 0.4));
    let parents: Vec<_> = clip.parents().collect();
    let outer = |joint: usize| parents[joint].map_or(Quat::identity(), axes).inverse();
    let mut odd = clip.clone();
    odd.calibration = None;
    for (index, joint) in odd.rest_pose_mut().iter_mut().enumerate() {
        joint.offset = outer(index) * joint.offset;
        joint.rest_rotation = outer(index) * joint.rest_rotation * axes(index);
        joint.end_site = joint.end_site.map(|tip| axes(index).inverse() * tip);
    }
    let poses = odd.poses_mut();
    for (joint, rotation) in (0..parents.len()).cycle().zip(&mut poses.rotations) {
        *rotation = outer(joint) * *rotation * axes(joint);
    }
    for (&joint, place) in
        clip.poses().translated_joints().iter().cycle().zip(&mut poses.translations)
    {
        *place = outer(joint) * *place;
    }
    odd
}

#[test]
fn joints_stand_at_the_reflection_of_their_twins_whatever_their_axes() {
    for plain in [sample(WALK), sample(GAME_WALK)] {
        for clip in [with_odd_axes(&plain), plain] {
            let twin = twin_of(&clip);
            assert!(twin.provenance.mirrored && codes(&twin, "mirror").is_empty());
            for (role, &joint) in &clip.body.roles {
                let want: Vec<_> = clip.path(joint).map(|p| Vec3::new(-p.x, p.y, p.z)).collect();
                let got: Vec<_> = twin.path(clip.body.roles[&role.mirrored()]).collect();
                assert!(largest_distance(&got, &want) < 1e-4, "{role}");
            }
            assert_comes_back(&clip);
        }
    }
}

#[test]
fn annotations_are_those_found_on_the_twin_itself() {
    let mut clip = sample(WALK);
    hold_in_place(&mut clip);
    clip.turn(&Quat::new(Vec3::y() * 0.5));
    let swapped = twin_of(&run_defaults(clip.clone(), &["contacts", "gait"])).annotations;
    let found = run_defaults(twin_of(&clip), &["contacts", "gait"]).annotations;
    let (a, b) = (swapped.contacts.unwrap(), found.contacts.unwrap());
    assert_eq!((a.touching, a.planted), (b.touching, b.planted));
    assert!(a.ground_velocity.x.abs() > 0.1);
    assert!((a.ground_velocity - b.ground_velocity).norm() < 1e-2);
    let [a, b] = [swapped.gait, found.gait].map(Option::unwrap).map(|gait| {
        let cycles: Vec<_> = gait.cycles.iter().map(|c| (c.side, c.start, c.end)).collect();
        (gait.phase, gait.events, cycles)
    });
    assert!(a == b && !a.2.is_empty());
}

#[test]
fn a_files_labels_change_sides_or_are_dropped_aloud() {
    let twin = |values: &[u8]| {
        let mut clip = sample(WALK).slice(0..1);
        clip.annotations.source_contacts =
            Some(Flags { width: values.len(), values: values.into() });
        twin_of(&clip)
    };
    assert_eq!(twin(&[1, 0, 0, 1]).annotations.source_contacts.unwrap().values, [0, 1, 1, 0]);
    assert_eq!(codes(&twin(&[1, 0, 0]), "mirror"), ["mirror.labels_dropped"]);
}

#[test]
fn an_uneven_skeleton_keeps_its_bones_and_comes_back() {
    let mut clip = run_defaults(sample(WALK), &["contacts", "gait"]);
    let joint = |role: fn(Side) -> Role, side| clip.body.roles[&role(side)];
    let [left, right] = Side::BOTH.map(|side| [joint(Role::Hip, side), joint(Role::Knee, side)]);
    clip.rest_pose_mut()[left[1]].offset += Vec3::new(0.03, -0.02, 0.02);
    let twin = twin_of(&clip);
    for frame in 0..clip.frames() {
        let thigh = |clip: &Clip, [hip, knee]: [usize; 2]| {
            (clip.positions_at(frame)[knee] - clip.positions_at(frame)[hip]).normalize()
        };
        let want = thigh(&clip, left).component_mul(&Vec3::new(-1.0, 1.0, 1.0));
        assert!((thigh(&twin, right) - want).norm() < 1e-4);
    }
    assert_comes_back(&clip);
}

#[test]
fn a_skeleton_without_sides_is_kept_alone_with_a_note() {
    let fork = animate(&[None, Some(0), Some(0)], (3, 30.0), |_, _| (Vec3::x(), Quat::identity()));
    assert_eq!(codes(&run(fork, "mirror", json!({})), "mirror"), ["mirror.no_twin"]);
}

/// In LAFAN1 every joint's Z axis points to the same side of the body.
#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn lafan1_rotations_follow_the_rule_of_its_rig() {
    let path = corpus("lafan1/fallAndGetUp1_subject5.bvh");
    let clip = load(path);
    let [source, twin] = [&clip, &twin_of(&clip)].map(|c| world_rotations(c.skeleton(), c.poses()));
    let [x, z] = [Vec3::x(), Vec3::z()].map(|axis| Quat::new(axis * std::f32::consts::PI));
    let track = |all: &[Quat], joint: usize| -> Vec<Quat> {
        all[joint..].iter().step_by(clip.skeleton().len()).copied().collect()
    };
    for (role, &joint) in &clip.body.roles {
        let want: Vec<_> = track(&source, joint).iter().map(|q| x * q * z).collect();
        let turn = largest_turn(&track(&twin, clip.body.roles[&role.mirrored()]), &want);
        assert!(turn < 1e-3, "{role}: {turn}");
    }
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn real_clips_come_back() {
    let mut files = 0;
    for folder in ["lafan1", "bandai_namco", "cmu"] {
        let folder = corpus(folder);
        for entry in std::fs::read_dir(folder).unwrap() {
            assert_comes_back(&load(entry.unwrap().path()));
            files += 1;
        }
    }
    assert!(files > 0);
}
