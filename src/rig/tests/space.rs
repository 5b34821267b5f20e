//! Unit and up axis.

use std::f32::consts::FRAC_PI_2;

use super::figure::{FRAMES, Figure, LEG, conformed, with_rule};
use super::has_note;
use crate::math::{Quat, Vec3};
use crate::motion::{RawClip, Unit, Up, world_positions};

pub(super) fn scaled(mut raw: RawClip, by: f32) -> RawClip {
    raw.skeleton.rest_pose_mut().iter_mut().for_each(|joint| joint.offset *= by);
    raw.poses.translations.iter_mut().for_each(|at| *at *= by);
    raw
}

pub(super) fn moved(mut raw: RawClip, turn: Quat, shift: Vec3) -> RawClip {
    let joints = raw.skeleton.len();
    raw.poses.rotations.iter_mut().step_by(joints).for_each(|root| *root = turn * *root);
    raw.poses.translations.iter_mut().for_each(|root| *root = turn * *root + shift);
    raw
}

pub(super) fn z_up(raw: RawClip) -> RawClip {
    moved(raw, Quat::new(Vec3::x() * FRAC_PI_2), Vec3::zeros())
}

#[test]
fn every_known_unit_and_either_axis_gives_the_same_positions() {
    let walk = Figure::person(3).walking();
    let want = world_positions(&walk.skeleton, &walk.poses);
    for (unit, ..) in Unit::KNOWN {
        for (up, raw) in [(Up::Y, walk.clone()), (Up::Z, z_up(walk.clone()))] {
            let clip = conformed(scaled(raw, 1.0 / unit.metres() as f32));
            assert_eq!((clip.provenance.unit, clip.provenance.up), (unit, up));
            // An adult in inches is as long in the file as a small child in centimetres.
            let code = if unit.metres() == 0.0254 { "rig.unit_doubt" } else { "rig.unit" };
            assert!(has_note(&clip, code) && has_note(&clip, "rig.up"));
            assert!(clip.world_positions().iter().zip(&want).all(|(a, b)| (a - b).norm() < 1e-5));
        }
    }
}

#[test]
fn a_child_in_centimetres_is_not_a_giant_in_inches() {
    let clip = conformed(scaled(Figure::person(3).walking(), 48.0 / LEG));
    assert_eq!(clip.provenance.unit.metres(), 0.01);
    assert!(has_note(&clip, "rig.unit_doubt"));
}

#[test]
fn a_rule_wins_over_what_the_file_states() {
    let mut raw = scaled(Figure::person(3).walking(), 100.0);
    (raw.unit, raw.up) = (Some(Unit::METRE), Some(Up::Z));
    let stated = conformed(raw.clone());
    assert_eq!((stated.provenance.unit, stated.provenance.up), (Unit::METRE, Up::Z));
    assert!(has_note(&stated, "rig.odd_size"));
    let ruled = with_rule(raw, "unit = 'cm'\nup = 'y'");
    assert!((ruled.body.leg_length - LEG).abs() < 1e-5 && ruled.provenance.up == Up::Y);
    assert_eq!(ruled.notes(), []);
}

#[test]
fn an_absurd_size_comes_with_the_unit_that_mends_it() {
    for (scale, advice) in [(1.0 / 0.0254, "`unit = 0.0254`"), (1e4, "`unit = 0.0001`")] {
        let clip = with_rule(scaled(Figure::person(3).walking(), scale), "unit = 'm'");
        let note = clip.notes().iter().find(|note| note.code() == "rig.odd_size").unwrap();
        assert!(note.message().contains(advice), "{}", note.message());
    }
}

#[test]
fn lying_along_z_is_not_standing() {
    let on_back = Quat::new(Vec3::y() * 2.0 * FRAC_PI_2) * Quat::new(Vec3::x() * -FRAC_PI_2);
    // On the floor at several places, then on a bed at the origin.
    for (y, z) in [(0.1, -3.0), (0.1, -0.9), (0.1, 3.0), (0.6, -0.9)] {
        let raw = moved(Figure::person(3).still(), on_back, Vec3::new(0.0, y, z));
        assert_eq!(conformed(raw).provenance.up, Up::Y, "{y} {z}");
    }
}

#[test]
fn a_single_standing_pose_shows_its_axis_wherever_the_floor_is() {
    for height in [0.0, -0.95] {
        let mut raw = moved(Figure::person(3).still(), Quat::identity(), Vec3::y() * height);
        raw.poses = raw.poses.slice(0..1);
        assert_eq!(conformed(raw.clone()).provenance.up, Up::Y);
        assert_eq!(conformed(z_up(raw)).provenance.up, Up::Z);
    }
}

#[test]
fn position_channels_set_the_leg_length_and_go_if_they_repeat_the_offset() {
    let figure = Figure::person(3);
    let (mut raw, joints) = (figure.walking(), figure.0.len());
    raw.poses.set_translated_joints(&raw.skeleton, (0..joints).collect());
    let knees = [figure.index("right_knee"), figure.index("left_knee")];
    for at in (0..FRAMES).flat_map(|frame| knees.map(|knee| frame * joints + knee)) {
        raw.poses.translations[at].y -= 0.05;
    }
    let clip = conformed(raw);
    assert_eq!(clip.poses().translated_joints(), [0, knees[0], knees[1]]);
    assert!((clip.body.leg_length - (LEG + 0.05)).abs() < 1e-5);
}

#[test]
fn a_rule_meant_for_other_files_is_obeyed_with_a_note() {
    let in_cmu_units = scaled(Figure::person(3).walking(), 1.0 / 0.056444);
    for (unit, is_odd) in [("cm", true), ("m", true), ("cmu", false)] {
        let clip = with_rule(in_cmu_units.clone(), &format!("unit = '{unit}'"));
        assert_eq!(has_note(&clip, "rig.odd_size"), is_odd, "{unit}");
    }
}

#[test]
fn an_axis_that_is_never_guessed_leaves_doubt() {
    for turn in [-Vec3::x(), Vec3::z(), -Vec3::z(), 2.0 * Vec3::x()] {
        let raw = moved(Figure::person(3).still(), Quat::new(turn * FRAC_PI_2), Vec3::y() * 4.0);
        assert!(has_note(&conformed(raw), "rig.up_doubt"), "{turn}");
    }
}
