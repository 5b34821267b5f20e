//! Made-up motion of a built-in rig, onto the same skeleton with capsules for a mesh.

use std::f32::consts::PI;
use std::sync::Arc;

use super::*;
use crate::math::{Quat, Vec3, angle_between, from_axis_angle};
use crate::motion::{Capsule, Poses, Skin};
use crate::retarget::{Retargeted, StatedMap, retarget};
use crate::rig::builtin;
use crate::rig::tests::figure::{Figure, conformed};
use crate::testing::assert_invariants;

const FRAMES: usize = 181;
/// Metres.
const HAND_RADIUS: f32 = 0.04;

fn joint(name: &str) -> usize {
    builtin("humanoid22").unwrap().skeleton().find(name).unwrap()
}

/// From a T-pose, eases some joints to an angle in degrees about an axis.
fn motion(turns: &[(&str, Vec3, f32)]) -> Clip {
    let mut clip = builtin("humanoid22").unwrap();
    let mut rotations = vec![Quat::identity(); 22 * FRAMES];
    for &(name, axis, degrees) in turns {
        for (frame, turn) in rotations.iter_mut().skip(joint(name)).step_by(22).enumerate() {
            let eased = 0.5 - 0.5 * libm::cosf(PI * frame as f32 / (FRAMES - 1) as f32);
            *turn = from_axis_angle(axis, eased * degrees.to_radians());
        }
    }
    let path = vec![clip.positions_at(0)[0]; FRAMES];
    clip.set_motion(Poses::new(22, rotations, vec![0], path), 60.0);
    clip
}

/// With an upright capsule for a trunk, and a ball for the left hand.
fn character(girth: f32) -> Clip {
    skinned(builtin("humanoid22").unwrap(), girth)
}

fn skinned(mut rig: Clip, girth: f32) -> Clip {
    let entry = |name: &str| {
        let capsule = match name {
            "Hips" => Some(Capsule { ends: [Vec3::y() * -0.3, Vec3::y() * 0.3], radius: girth }),
            "LeftHand" => Some(Capsule { ends: [Vec3::x() * 0.05; 2], radius: HAND_RADIUS }),
            _ => None,
        };
        (name.to_owned(), SkinJoint { bind: Quat::identity(), deforms: Some(true), capsule })
    };
    rig.skin = Some(Arc::new(Skin { joints: rig.names().map(entry).collect() }));
    rig
}

/// The source has the rig's calibration, so that the transfer changes nothing.
fn onto(source: &Clip, rig: Clip, corrects: bool) -> Retargeted {
    let options = Options {
        foot_ik: false,
        avoid_body: corrects,
        share_roll: corrects,
        source_calibration: Some(crate::rig::Calibration::of(&rig)),
        ..Options::default()
    };
    let result = retarget(source, &Rig::new(rig), &StatedMap::default(), &options).unwrap();
    assert_invariants(&result.clip);
    result
}

fn turns(clip: &Clip, name: &str) -> Vec<Quat> {
    clip.poses().rotations.iter().skip(joint(name)).step_by(22).copied().collect()
}

/// The largest change of a joint's turning speed from one frame to the next, in degrees.
fn jolt(clip: &Clip, name: &str) -> f32 {
    let jolt = |q: &[Quat]| angle_between(&(q[0].inverse() * q[1]), &(q[1].inverse() * q[2]));
    turns(clip, name).windows(3).map(jolt).fold(0.0, f32::max).to_degrees()
}

fn furthest_apart(a: &Clip, b: &Clip) -> f32 {
    let pairs = a.world_positions().iter().zip(b.world_positions());
    pairs.map(|(a, b)| (a - b).norm()).fold(0.0, f32::max)
}

#[test]
fn the_forearm_takes_half_of_the_roll_even_past_a_half_turn() {
    for (degrees, bend) in [(90.0, 0.0), (-170.0, -140.0), (200.0, -90.0), (-200.0, 0.0)] {
        let source = motion(&[("LeftHand", Vec3::x(), degrees), ("LeftForeArm", Vec3::y(), bend)]);
        let Retargeted { clip, report, .. } = onto(&source, character(0.01), true);
        let half = from_axis_angle(Vec3::x(), 0.5 * degrees.to_radians());
        assert!(angle_between(&turns(&clip, "LeftHand")[FRAMES - 1], &half) < 1e-3);
        assert!(jolt(&clip, "LeftForeArm") < 0.1 && furthest_apart(&clip, &source) < 1e-4);
        for frame in 0..FRAMES {
            let [a, b] = [&clip, &source].map(|it| it.world_rotation(frame, joint("LeftHand")));
            assert!(angle_between(&a, &b) < 1e-3);
        }
        let skin = report.skin.unwrap();
        assert!((skin.wrist_roll_before_deg.unwrap() - degrees.abs().min(180.0)).abs() < 1.0);
        assert!((skin.wrist_roll_deg.unwrap() - 0.5 * degrees.abs()).abs() < 0.1);
    }
}

#[test]
fn a_hand_that_spins_neither_flips_the_forearm_nor_winds_it_up() {
    let source = motion(&[("LeftHand", Vec3::x(), 760.0)]);
    let clip = onto(&source, character(0.01), true).clip;
    let fastest = |clip, name| {
        turns(clip, name).windows(2).map(|q| angle_between(&q[0], &q[1])).fold(0.0, f32::max)
    };
    assert!(fastest(&clip, "LeftForeArm") < 1.5 * fastest(&source, "LeftHand"));
    let half = from_axis_angle(Vec3::x(), 20_f32.to_radians());
    assert!(angle_between(&turns(&clip, "LeftForeArm")[FRAMES - 1], &half) < 1e-3);
}

#[test]
fn a_twist_bone_takes_the_roll_by_its_place_and_a_second_wrist_shares_it() {
    let source = motion(&[("LeftHand", Vec3::x(), 200.0)]);
    for (place, [forearm, twist]) in [(0.5, [0.0_f32, 100.0]), (0.8, [100.0, 80.0])] {
        let mut figure = Figure::person(2);
        figure.insert_above("left_wrist", place);
        let mut raw = figure.still();
        raw.roles = figure.roles();
        let rig = Rig::new(skinned(conformed(raw), 0.01));
        let [plain, shared] = [false, true].map(|share_roll| {
            let options = Options { share_roll, ..Options::default() };
            retarget(&source, &rig, &StatedMap::default(), &options).unwrap().clip
        });
        let wrist = figure.index("left_wrist");
        let joints: Vec<_> = shared.skeleton().ancestors(wrist).skip(1).take(2).collect();
        for (joint, degrees) in joints.into_iter().zip([twist, forearm]) {
            let got = shared.poses().rotations_at(FRAMES - 1)[joint];
            let wanted = from_axis_angle(Vec3::x(), degrees.to_radians());
            assert!(angle_between(&got, &wanted) < 1e-3, "{place}: {}", got.angle());
        }
        let [a, b] = [&plain, &shared].map(|clip| clip.world_rotation(FRAMES - 1, wrist));
        assert!(angle_between(&a, &b) < 1e-3 && furthest_apart(&plain, &shared) < 1e-4);
    }
}

#[test]
fn a_forearm_whose_mesh_has_the_palm_takes_all_of_the_roll() {
    let mut figure = Figure::person(2);
    figure.twins("wrist", &[("claw", [0.08, 0.0, 0.0])]);
    let mut raw = figure.still();
    raw.roles = figure.roles();
    let mut rig = skinned(conformed(raw), 0.01);
    let joints = &mut Arc::make_mut(rig.skin.as_mut().unwrap()).joints;
    joints.get_mut("left_wrist").unwrap().deforms = Some(false);
    let source = motion(&[("LeftHand", Vec3::x(), 160.0)]);
    let result = retarget(&source, &Rig::new(rig), &StatedMap::default(), &Options::default());
    let skin = result.unwrap().report.skin.unwrap();
    assert!(
        skin.wrist_roll_before_deg > Some(159.0) && skin.wrist_roll_deg < Some(0.1),
        "{skin:?}"
    );
}

#[test]
fn roll_is_counted_from_the_bind_pose() {
    let mut rig = character(0.01);
    let hand = Arc::make_mut(rig.skin.as_mut().unwrap()).joints.get_mut("LeftHand").unwrap();
    hand.bind = from_axis_angle(Vec3::x(), 1.0);
    let result = onto(&motion(&[]), rig, true).report.skin.unwrap();
    assert!(
        (result.wrist_roll_deg.unwrap() - 0.5 * result.wrist_roll_before_deg.unwrap()).abs() < 0.1
    );
    assert!(result.wrist_roll_before_deg.unwrap() > 1.0);
}

#[test]
fn a_hand_eases_out_of_a_stout_body_and_no_further() {
    let hanging = motion(&[("LeftArm", Vec3::z(), -90.0)]);
    let folded = motion(&[("LeftArm", Vec3::z(), -80.0), ("LeftForeArm", Vec3::y(), -50.0)]);
    for source in [hanging, folded] {
        let Retargeted { clip, report, .. } = onto(&source, character(0.36), true);
        let gap = |clip: &Clip, frame: usize| {
            let (at, hand) = (clip.positions_at(frame), joint("LeftHand"));
            let centre = at[hand] + clip.world_rotation(frame, hand) * Vec3::x() * 0.05;
            (centre - at[0]).xz().norm() - 0.36 - HAND_RADIUS
        };
        assert!(gap(&source, FRAMES - 1) < -0.04, "{}", gap(&source, FRAMES - 1));
        assert!((0..FRAMES).all(|frame| gap(&clip, frame) > -0.02));
        assert!(gap(&clip, FRAMES - 1) < 0.01, "{}", gap(&clip, FRAMES - 1));
        assert!(jolt(&clip, "LeftArm").max(jolt(&clip, "LeftForeArm")) < 0.2);
        assert!(furthest_apart(&clip.slice(0..30), &source.slice(0..30)) < 1e-4);
        let skin = report.skin.unwrap();
        assert!(skin.hands_inside_before.unwrap() > 0.1 && skin.hands_inside == Some(0.0));
    }
}

#[test]
fn nothing_changes_when_turned_off_without_a_mesh_or_for_the_characters_own_motion() {
    let source = motion(&[("LeftArm", Vec3::z(), -90.0), ("LeftHand", Vec3::x(), 120.0)]);
    let mut own = source.clone();
    own.skin = character(0.36).skin;
    let results = [
        onto(&source, character(0.36), false),
        onto(&own, character(0.36), true),
        onto(&source, builtin("humanoid22").unwrap(), true),
    ];
    for Retargeted { clip, .. } in &results {
        let mut pairs = clip.poses().rotations.iter().zip(&source.poses().rotations);
        assert!(pairs.all(|(a, b)| angle_between(a, b) < 1e-3));
    }
    let measured = results[0].report.skin.clone().unwrap();
    assert!(
        measured.hands_inside > Some(0.1) && measured.hands_inside == measured.hands_inside_before
    );
    assert_eq!(results[2].report.skin, None);
}
