//! Roles, sides and contact points.

use super::figure::{Figure, LEG, conformed, disguised, parse, renamed, with_rule};
use super::has_note;
use crate::math::{Quat, Vec3};
use crate::motion::{ContactPoint, Joint, Role, Side, Sides};
use crate::rig::{body, conform, facing};

fn assert_understood(figure: &Figure) {
    let named = conformed(figure.walking());
    assert_eq!((&named.body.roles, named.body.sides), (&figure.roles(), Sides::NamesAndGeometry));
    for raw in [figure.walking(), figure.still()] {
        let body = conformed(disguised(raw)).body;
        assert_eq!((body.roles, body.sides), (figure.roles(), Sides::Geometry));
        assert!((body.leg_length - LEG).abs() < 1e-4);
        assert_eq!(body.hips, figure.index("hips"));
    }
}

#[test]
fn spines_of_any_length() {
    (1..=7).for_each(|joints| assert_understood(&Figure::person(joints)));
}

#[test]
fn twist_joints_helpers_and_dummy_roots_are_passed_over() {
    let mut figure = Figure::person(3);
    for side in ["left", "right"] {
        for (joint, share) in [("knee", 0.5), ("ankle", 0.5), ("elbow", 0.4), ("wrist", 0.6)] {
            figure.insert_above(&format!("{side}_{joint}"), share);
        }
        figure.insert_above(&format!("{side}_hip"), 0.0);
    }
    figure.insert_above("hips", 0.0);
    figure.twins("hip", &[("muscle", [0.0, -0.2, 0.05])]);
    assert_understood(&figure);
}

#[test]
fn pigtails_that_are_longer_than_the_arms_are_no_arms() {
    for width in [0.1, 0.3] {
        let mut figure = Figure::person(3);
        let down = [0.03, -0.17, 0.0];
        let hair = ["hair1", "hair2", "hair3", "hair4", "hair5"].map(|name| (name, down));
        figure.twins("head", &[&[("hair0", [width, 0.12, -0.1])], &hair[..]].concat());
        for raw in [figure.walking(), figure.still()] {
            let roles = conformed(disguised(raw)).body.roles;
            assert!(
                Role::limbs().all(|role| roles[&role] == figure.roles()[&role]),
                "{width}: {roles:?}"
            );
        }
    }
}

#[test]
fn a_tail_a_skirt_and_a_sword_are_no_limbs() {
    let mut figure = Figure::person(3);
    let [back, down] = [[0.0, 0.0, -0.3], [0.03, -0.2, 0.0]];
    figure.chain("hips", &[("tail1", back), ("tail2", back), ("tail3", back)]);
    figure.twins("hips", &[("skirt1", [0.15, 0.0, 0.0]), ("skirt2", down), ("skirt3", down)]);
    figure.chain("right_wrist", &[("grip", [-0.08, 0.0, 0.0]), ("point", [0.0, 0.0, 0.9])]);
    figure.chain("head", &[("crown", [0.0, 0.2, 0.0])]);
    assert_understood(&figure);
}

#[test]
fn fingers_are_found_with_or_without_a_palm_joint_or_a_tip() {
    let mut figure = Figure::person(2);
    for (finger, z) in [("ring", -0.01), ("index", 0.03), ("little", -0.03), ("middle", 0.01)] {
        let [one, two, three, extra] = ["1", "2", "3", "extra"].map(|n| format!("{finger}_{n}"));
        let (palm, bone) = ([0.045, 0.0, z / 2.0], [0.03, 0.0, 0.0]);
        let joints = if z < 0.0 {
            [(&*extra, palm), (&one, palm), (&two, bone), (&three, bone)]
        } else {
            [(&*one, [0.09, 0.0, z]), (&two, bone), (&three, bone), (&extra, bone)]
        };
        figure.twins("wrist", &joints);
    }
    let bone = [0.025, -0.01, 0.025];
    figure.twins("wrist", &[("thumb_1", bone), ("thumb_2", bone), ("thumb_3", bone)]);
    assert_eq!(figure.roles().len(), Role::all().count());
    assert_understood(&figure);
}

#[test]
fn a_missing_toe_leaves_its_contact_point_at_the_end_site() {
    let mut figure = Figure::person(2);
    let whole = conformed(figure.walking());
    figure.cut_off("toe");
    assert_understood(&figure);
    let clip = conformed(disguised(figure.walking()));
    assert!(clip.body.contact_points.iter().map(|point| &point.name).eq(ContactPoint::HUMANOID));
    let joints =
        ["left_ankle", "left_toe", "right_ankle", "right_toe", "left_wrist", "right_wrist"];
    for (point, joint) in clip.body.contact_points.iter().zip(joints) {
        let want = whole.path(whole.skeleton().find(joint).unwrap());
        assert!(clip.point_path(point).iter().zip(want).all(|(a, b)| (a - b).norm() < 1e-5));
    }
}

#[test]
fn names_that_belong_to_the_next_joint_do_not_mislead() {
    let figure = Figure::person(3);
    let shift = |_, name: &str| {
        let shifts =
            [("ankle", "shin"), ("toe", "foot"), ("knee", "thigh"), ("clavicle", "upperarm")];
        shifts.iter().fold(name.to_owned(), |name, (from, to)| name.replace(from, to))
    };
    assert_eq!(conformed(renamed(figure.walking(), shift)).body.roles, figure.roles());
}

#[test]
fn swapped_names_are_overruled_aloud_and_one_stated_joint_settles_it() {
    let figure = Figure::person(3);
    let swap = |_, name: &str| name.parse().map_or(name.to_owned(), |r: Role| r.mirrored().into());
    let clip = conformed(renamed(figure.walking(), swap));
    assert_eq!((&clip.body.roles, clip.body.sides), (&figure.roles(), Sides::Disputed));
    assert!(has_note(&clip, "rig.sides_disputed"));

    let clip = with_rule(renamed(figure.walking(), swap), "roles.left_hip = 'left_hip'");
    assert!(clip.body.roles.iter().all(|(role, &j)| clip.skeleton()[j].name == role.to_string()));
    assert!(clip.body.sides == Sides::Stated && !has_note(&clip, "rig.sides_disputed"));
}

#[test]
fn straight_legs_without_feet_show_no_sides() {
    let mut figure = Figure::person(3);
    figure.cut_off("toe");
    figure.0.iter_mut().for_each(|joint| joint.end_site = None);
    let named = conformed(figure.still()).body;
    assert_eq!((named.roles, named.sides), (figure.roles(), Sides::Names));
    assert!(has_note(&conformed(disguised(figure.still())), "rig.sides_doubt"));
}

fn dog() -> Figure {
    let mut dog = Figure(vec![Joint::new("hips", None, Vec3::new(0.0, 0.45, 0.0))]);
    let [ahead, down, paw] = [[0.0, 0.0, 0.2], [0.0, -0.19, 0.0], [0.0, -0.05, 0.04]];
    dog.chain("hips", &[("spine", ahead), ("chest", ahead), ("neck", ahead), ("head", ahead)]);
    dog.twins("hips", &[("hip", [0.06, 0.0, 0.0]), ("knee", down), ("ankle", down), ("toe", paw)]);
    dog.twins("chest", &[("shoulder", [0.06, 0.0, 0.0]), ("elbow", down), ("wrist", down)]);
    dog
}

#[test]
fn a_dog_with_human_names_is_not_humanoid_until_a_rule_says_so() {
    let clip = conformed(dog().still());
    assert!(!clip.body.is_humanoid() && clip.body.is_quadruped());
    assert!(has_note(&clip, "rig.quadruped"));

    let clip = with_rule(dog().still(), "contact_points = ['left_toe', 'right_wrist']");
    let joints: Vec<_> = clip.body.contact_points.iter().map(|point| point.joint).collect();
    assert_eq!(joints, [dog().index("left_toe"), dog().index("right_wrist")]);

    let rule: String = Role::limbs().map(|role| format!("roles.{role} = '{role}'\n")).collect();
    let clip = with_rule(dog().still(), &rule);
    assert!(clip.body.is_humanoid() && !has_note(&clip, "rig.not_humanoid"));
    assert_eq!((clip.body.joint(Role::Hips), clip.body.contact_points.len()), (Some(0), 6));
}

#[test]
fn a_rule_wins_over_the_file_which_wins_over_the_guess() {
    let figure = Figure::person(3);
    let mut raw = figure.walking();
    raw.roles = [(Role::Chest, figure.index("spine2")), (Role::Head, figure.index("neck"))].into();
    let body = with_rule(raw, "roles = { chest = 'spine1', left_toe = '' }").body;
    assert_eq!(body.joint(Role::Chest), Some(figure.index("spine1")));
    assert_eq!(body.joint(Role::Head), Some(figure.index("neck")));
    assert_eq!((body.joint(Role::Neck), body.joint(Role::Toe(Side::Left))), (None, None));
}

#[test]
fn an_unknown_joint_in_a_rule_is_refused_with_the_likely_one() {
    for rule in ["roles.head = 'haed'", "contact_points = ['haed']"] {
        let error = conform(Figure::person(1).still(), &parse(rule)).unwrap_err();
        assert_eq!(error.code(), "rig.unknown_joint");
        assert!(error.message().ends_with("did you mean `head`?"), "{error}");
    }
}

#[test]
fn a_body_is_made_again_from_its_roles() {
    let clip = conformed(Figure::person(3).walking());
    let names = ContactPoint::HUMANOID.map(String::from);
    let again = body(clip.skeleton(), clip.poses(), clip.body.roles.clone(), Some(&names)).unwrap();
    assert_eq!(again.contact_points, clip.body.contact_points);
    assert_eq!((again.leg_length, again.hips), (clip.body.leg_length, clip.body.hips));
}

#[test]
fn facing_follows_a_turn_and_is_unknown_on_one_side() {
    let mut clip = conformed(disguised(Figure::person(3).walking()));
    clip.turn(&Quat::new(Vec3::y() * 1.0));
    assert!(
        (facing(&clip, 7).unwrap() - Vec3::new(libm::sinf(1.0), 0.0, libm::cosf(1.0))).norm()
            < 1e-5
    );
    clip.turn(&Quat::new(facing(&clip, 7).unwrap() * std::f32::consts::FRAC_PI_2));
    assert_eq!(facing(&clip, 7), None);
    assert_eq!(facing(&conformed(dog().still()), 0), Some(Vec3::z()));
}

#[test]
fn any_tree_gives_a_valid_clip() {
    let mut state = 1_u32;
    let mut next = |below: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) as usize % below
    };
    for size in 1..200 {
        let scale = [0.0, 1e-30, 1.0, 1e11][size % 4];
        let joint = |index: usize| {
            let parent = (index > 0).then(|| index - 1 - next(index.min(4)));
            Joint::new(format!("j{index}"), parent, Vec3::from_fn(|_, _| next(3) as f32 * scale))
        };
        let clip = conformed(Figure((0..size).map(joint).collect()).still());
        let is_known = clip.body.is_humanoid() || clip.body.is_quadruped();
        assert_eq!(is_known, !has_note(&clip, "rig.not_humanoid"));
    }
}

#[test]
fn a_rule_can_choose_among_the_usual_contact_points() {
    let figure = Figure::person(3);
    let usual = conformed(figure.walking()).body.contact_points;
    let rule = "contact_points = ['right_heel', 'left_toe', 'left_knee']";
    let chosen = with_rule(figure.walking(), rule).body.contact_points;
    assert_eq!(chosen[..2], [usual[2].clone(), usual[1].clone()]);
    assert_eq!(chosen[2].joint, figure.index("left_knee"));
}
