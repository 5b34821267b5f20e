//! Four-legged animals: roles, paws, size, up, heading and mirroring.

use std::f32::consts::FRAC_PI_2;

use super::beast::{DOG_LEG, dog, horse, is_down, rearing, trotting};
use super::figure::{FRAMES, Figure, conformed, disguised, renamed, with_rule};
use super::has_note;
use crate::augment::mirror;
use crate::contact::stored_or_detected;
use crate::math::{Quat, Vec3};
use crate::motion::{ContactPoint, RawClip, Role, Side, Sides, Unit, Up};
use crate::rig::{body, facing, mirrored};

fn scaled(mut raw: RawClip, factor: f32) -> RawClip {
    for joint in raw.skeleton.rest_pose_mut() {
        (joint.offset, joint.end_site) =
            (joint.offset * factor, joint.end_site.map(|tip| tip * factor));
    }
    raw.poses.translations.iter_mut().for_each(|at| *at *= factor);
    raw
}

#[test]
fn a_dog_and_a_horse_get_their_roles_with_or_without_names() {
    for figure in [dog(), horse()] {
        for raw in [figure.still(), trotting(&figure)] {
            let named = conformed(raw.clone());
            assert_eq!(
                (&named.body.roles, named.body.sides),
                (&figure.roles(), Sides::NamesAndGeometry)
            );
            assert!(named.body.is_quadruped() && !named.body.is_humanoid());
            let body = conformed(disguised(raw)).body;
            assert_eq!((body.roles, body.sides), (figure.roles(), Sides::Geometry));
        }
    }
}

#[test]
fn an_animal_that_rears_is_still_one() {
    for figure in [dog(), horse()] {
        assert_eq!(conformed(rearing(&figure, 1.4)).body.roles, figure.roles());
    }
}

#[test]
fn a_person_on_hands_and_feet_is_no_animal() {
    let mut figure = Figure::person(3);
    figure.chain("hips", &[("cape", [0.0, 0.0, -0.1]), ("hem", [0.0, -0.4, 0.0])]);
    let (mut raw, roles) = (figure.still(), figure.roles());
    for pose in raw.poses.rotations.chunks_mut(figure.0.len()) {
        pose[0] = Quat::new(Vec3::x() * FRAC_PI_2);
        for (side, sign) in [(Side::Left, 1.0), (Side::Right, -1.0)] {
            pose[roles[&Role::Hip(side)]] = pose[0].inverse();
            pose[roles[&Role::Shoulder(side)]] = Quat::new(Vec3::y() * -sign * FRAC_PI_2);
        }
    }
    assert!(!conformed(raw).body.is_quadruped());
}

#[test]
fn paws_are_the_contact_points_even_as_end_sites() {
    let mut tipped = dog();
    tipped.cut_off("fore_paw");
    tipped.cut_off("hind_paw");
    for figure in [dog(), tipped] {
        let clip = conformed(trotting(&figure));
        assert_eq!(clip.body.roles, figure.roles());
        assert!((clip.body.leg_length - DOG_LEG).abs() < 0.005, "{}", clip.body.leg_length);
        let names = ContactPoint::PAWS.map(String::from);
        let again = body(clip.skeleton(), clip.poses(), figure.roles(), Some(&names)).unwrap();
        assert_eq!(again.contact_points, clip.body.contact_points);

        let contacts = stored_or_detected(&clip).unwrap();
        for (leg, paw) in clip.body.contact_points.iter().enumerate() {
            let touching: Vec<bool> = contacts.touching.column(leg).collect();
            for frame in [FRAMES / 4, 3 * FRAMES / 4] {
                assert_eq!(touching[frame], is_down(leg, frame), "{} in {frame}", paw.name);
                assert_eq!(clip.point_path(paw)[frame].y.abs() < 1e-4, touching[frame]);
            }
        }
    }
}

#[test]
fn an_animal_is_in_the_common_unit_that_gives_it_a_usual_size() {
    for figure in [dog(), horse()] {
        for (factor, unit) in [(1.0, "m"), (100.0, "cm"), (1000.0, "mm")] {
            let clip = conformed(scaled(trotting(&figure), factor));
            assert_eq!(clip.provenance.unit, unit.parse::<Unit>().unwrap());
            assert!(has_note(&clip, "rig.unit"));
        }
    }
    assert!(has_note(&conformed(scaled(dog().still(), 10.0)), "rig.unit_doubt"));
    assert!(has_note(&with_rule(scaled(dog().still(), 100.0), "unit = 'm'"), "rig.odd_size"));
}

#[test]
fn legs_hang_down_and_the_head_leads() {
    let mut raw = disguised(trotting(&dog()));
    let turn = Quat::new(Vec3::x() * FRAC_PI_2) * Quat::new(Vec3::y() * FRAC_PI_2);
    raw.poses
        .rotations
        .iter_mut()
        .step_by(raw.skeleton.len())
        .for_each(|root| *root = turn * *root);
    raw.poses.translations.iter_mut().for_each(|at| *at = turn * *at);
    let clip = conformed(raw);
    assert_eq!(clip.provenance.up, Up::Z);
    assert!((facing(&clip, 3).unwrap() - Vec3::x()).norm() < 1e-4);
}

#[test]
fn wrong_names_are_disputed_and_a_rule_settles_the_sides() {
    let swap =
        |_, name: &str| name.replace("left", "\0").replace("right", "left").replace('\0', "right");
    let raw = renamed(trotting(&dog()), swap);
    let body = conformed(raw.clone()).body;
    assert_eq!((body.roles, body.sides), (dog().roles(), Sides::Disputed));
    let body = with_rule(raw, "roles.left_hind_hip = 'left_hind_hip'").body;
    assert_eq!((body.roles, body.sides), (mirrored(&dog().roles()), Sides::Stated));
}

#[test]
fn an_animal_without_names_or_usual_axes_is_mirrored() {
    let clip = conformed(disguised(trotting(&dog())));
    let image = mirror(&clip).unwrap();
    for (&role, &joint) in &clip.body.roles {
        for (got, own) in image.path(clip.body.roles[&role.mirrored()]).zip(clip.path(joint)) {
            assert!((got - Vec3::new(-own.x, own.y, own.z)).norm() < 0.03, "{role}");
        }
    }
}
