//! Rigs whose tree is not a person's: their roles, and their working clips.

use super::figure::{Figure, LEG, conformed, disguised, renamed, with_rule};
use super::has_note;
use crate::math::{Quat, Vec3, angle_between};
use crate::motion::{Clip, ContactPoint, Joint, RawClip, Role, Roles, Side, Skin, SkinJoint, Up};
use crate::rig::{Jointing, body, jointed_for, unjointed};
use crate::testing::assert_invariants;

fn jointed(clip: &Clip) -> Option<Clip> {
    jointed_for(clip, Jointing::Followers)
}

/// The roles that the joints of `raw` are named after.
fn named_roles(raw: &RawClip) -> Roles {
    Figure(raw.skeleton.to_vec()).roles()
}

/// Walking and still, with names and without.
fn assert_found(figure: &Figure, hangs: &[(&str, &str)]) {
    for raw in [figure.walking(), figure.still()].map(|raw| rehung(&raw, hangs)) {
        let want = named_roles(&raw);
        assert_eq!(conformed(raw.clone()).body.roles, want, "{hangs:?}");
        assert_eq!(conformed(disguised(raw)).body.roles, want, "{hangs:?} without names");
    }
}

/// The same motion with each joint, on both sides if it has a twin, hung from another parent.
pub(crate) fn rehung(raw: &RawClip, hangs: &[(&str, &str)]) -> RawClip {
    let mut joints = raw.skeleton.to_vec();
    let rest = conformed(Figure(joints.clone()).still());
    for (name, parent) in hangs {
        let parent = raw.skeleton.find(parent).unwrap();
        let names = ["", "left_", "right_"].map(|side| format!("{side}{name}"));
        for joint in names.iter().filter_map(|name| raw.skeleton.find(name)) {
            joints[joint].parent = Some(parent);
            joints[joint].offset = rest.positions_at(0)[joint] - rest.positions_at(0)[parent];
        }
    }
    let skeleton = Figure(joints).still().skeleton;
    let clip = unjointed(conformed(raw.clone()), &skeleton);
    RawClip::new(skeleton, clip.poses().clone(), raw.fps)
}

/// A person below a root on the floor.
pub(crate) fn rooted() -> Figure {
    let mut figure = Figure::person(3);
    figure.insert_above("hips", 0.0);
    figure.0[0].name = "root".into();
    figure
}

fn scale(figure: &mut Figure, bones: &[(&str, f32)]) {
    for (side, (name, factor)) in
        Side::BOTH.into_iter().flat_map(|s| bones.iter().map(move |b| (s, b)))
    {
        let joint = figure.index(&format!("{}_{name}", side.name()));
        figure.0[joint].offset *= *factor;
    }
}

fn with_fingers(figure: &mut Figure, parent: &str, start: f32) {
    for (finger, z) in [("index", 0.03), ("middle", 0.01), ("ring", -0.01), ("little", -0.03)] {
        let [one, two, three] = [1, 2, 3].map(|n| format!("{finger}_{n}"));
        let bone = [0.025, 0.0, 0.0];
        figure.twins(parent, &[(&one, [start + 0.09, 0.0, z]), (&two, bone), (&three, bone)]);
    }
    let (base, bone) = ([start + 0.025, -0.01, 0.025], [0.025, -0.01, 0.025]);
    figure.twins(parent, &[("thumb_1", base), ("thumb_2", bone), ("thumb_3", bone)]);
}

fn parent_of<'a>(clip: &'a Clip, name: &str) -> &'a str {
    let skeleton = clip.skeleton();
    &skeleton[skeleton[skeleton.find(name).unwrap()].parent.unwrap()].name
}

fn assert_same_in_the_world(got: &Clip, want: &Clip) {
    assert_invariants(got);
    for (joint, name) in want.names().enumerate() {
        let own = got.skeleton().find(name).unwrap();
        assert!(got.path(own).zip(want.path(joint)).all(|(a, b)| (a - b).norm() < 1e-4), "{name}");
        let turns = [(got, own), (want, joint)].map(|(clip, at)| clip.world_rotation(7, at));
        assert!(angle_between(&turns[0], &turns[1]) < 2e-3, "{name}");
    }
}

const LOOSE_TREES: [&[(&str, &str)]; 5] = [
    &[("ankle", "root")],
    &[("ankle", "root"), ("wrist", "root")],
    &[("hip", "root")],
    &[("hip", "root"), ("clavicle", "root"), ("shoulder", "root")],
    &[("hip", "chest")],
];

#[test]
fn limbs_may_hang_from_anywhere() {
    LOOSE_TREES.iter().for_each(|hangs| assert_found(&rooted(), hangs));
}

#[test]
fn a_working_clip_has_the_proper_tree_and_the_same_motion_both_ways() {
    let proper = conformed(rooted().walking());
    assert!(jointed(&proper).is_none());
    for hangs in LOOSE_TREES {
        let clip = conformed(rehung(&rooted().walking(), hangs));
        let working = jointed(&clip).unwrap();
        assert_same_in_the_world(&working, &clip);
        assert_eq!(working.poses().translated_joints(), [0], "{hangs:?}");
        for joint in &proper.skeleton()[1..] {
            assert_eq!(parent_of(&working, &joint.name), parent_of(&proper, &joint.name));
            let own = working.skeleton().find(&joint.name).unwrap();
            assert!((working.skeleton()[own].offset - joint.offset).norm() < 1e-5);
        }
        let back = unjointed(working, clip.skeleton());
        assert_same_in_the_world(&back, &clip);
        assert_eq!((back.skeleton(), &back.body), (clip.skeleton(), &clip.body));
    }
}

#[test]
fn rigify_deform_bones_alone_are_a_person() {
    let mut figure = rooted();
    with_fingers(&mut figure, "wrist", 0.0);
    figure.twins("wrist", &[("palm", [0.04, 0.0, 0.0])]);
    figure.twins("hips", &[("pelvis", [0.0; 3])]).twins("chest", &[("breast", [0.1, 0.0, 0.05])]);
    for joint in ["knee", "ankle", "elbow", "wrist"] {
        for side in Side::BOTH {
            figure.insert_above(&format!("{}_{joint}", side.name()), 0.5);
        }
    }
    let loose = ["hip", "clavicle", "shoulder", "pelvis", "breast", "palm", "thumb_1", "index_1"];
    let loose = loose.into_iter().chain(["middle_1", "ring_1", "little_1"]);
    let hangs: Vec<_> = loose.map(|name| (name, "root")).collect();
    assert_found(&figure, &hangs);

    let working = jointed(&conformed(rehung(&figure.walking(), &hangs))).unwrap();
    for (joint, parent) in [("palm", "left_wrist"), ("breast", "chest"), ("pelvis", "hips")] {
        assert_eq!(parent_of(&working, &format!("left_{joint}")), parent);
    }
}

#[test]
fn names_give_the_roles_of_joints_that_all_hang_from_the_root() {
    let mut figure = Figure::person(1);
    figure.insert_above("hips", 0.0);
    let names = figure.0[1..].iter().map(|joint| (&*joint.name, "above_hips"));
    let raw = rehung(&figure.walking(), &names.collect::<Vec<_>>());
    assert_eq!(conformed(raw.clone()).body.roles, named_roles(&raw));
}

#[test]
fn a_star_of_limbs_on_one_torso_joint_is_a_person() {
    let mut figure = Figure::person(1);
    figure.0[1].offset.y = 0.2;
    for side in ["left", "right"] {
        let joint = figure.index(&format!("{side}_clavicle"));
        figure.0[joint].offset.y = 0.27;
    }
    let raw = rehung(&figure.walking(), &[("clavicle", "hips"), ("neck", "hips")]);
    let found = conformed(disguised(raw.clone())).body.roles;
    assert!(Role::limbs().all(|role| found[&role] == named_roles(&raw)[&role]));
}

/// Short legs, with a foot-roll chain and a pole for each below the root.
pub(crate) fn game_rig() -> Figure {
    let mut figure = rooted();
    scale(&mut figure, &[("knee", 0.55), ("ankle", 0.4)]);
    figure.0[1].offset.y = 0.04 + 0.55 * 0.43 + 0.4 * 0.41 + 0.06;
    let roll = [
        ("toe_roll", [0.09, 0.0, 0.25]),
        ("heel_roll", [0.0, 0.0, -0.33]),
        ("ball_roll", [0.0, 0.0, 0.21]),
        ("foot_ik", [0.0, 0.06, -0.13]),
    ];
    figure.twins("root", &roll).twins("root", &[("pole", [0.09, 0.22, 0.6])]);
    figure
}

#[test]
fn controls_are_no_limbs_and_go_with_the_limbs_that_they_rest_at() {
    let figure = game_rig();
    assert_found(&figure, &[]);
    let clip = conformed(figure.walking());
    assert!(jointed(&clip).is_none(), "this clip leaves its controls behind");
    let working = jointed_for(&clip, Jointing::Controls).unwrap();
    for (control, joint) in [("toe_roll", "ankle"), ("foot_ik", "ankle"), ("pole", "hip")] {
        assert_eq!(parent_of(&working, &format!("right_{control}")), format!("right_{joint}"));
    }
}

#[test]
fn a_rig_of_nothing_but_controls_is_its_own_body() {
    let figure = Figure::person(3);
    let raw = renamed(figure.walking(), |_, name| format!("ctrl_{name}"));
    assert_eq!(conformed(raw).body.roles, figure.roles());
}

#[test]
fn of_two_like_pairs_of_legs_the_skinned_one_is_taken() {
    let mut figure = Figure::person(3);
    let down = [0.0, -0.45, 0.0];
    figure.twins("hips", &[("thigh", [0.09, -0.04, 0.0]), ("shin", down), ("foot", down)]);
    let mut raw = figure.walking();
    let bound = |joint: &Joint| {
        let deforms = Some(joint.name.parse::<Role>().is_ok());
        (joint.name.clone(), SkinJoint { bind: Quat::identity(), deforms, capsule: None })
    };
    raw.skin = Some(Skin { joints: figure.0.iter().map(bound).collect() }.into());
    assert_eq!(conformed(raw).body.roles, figure.roles());
}

#[test]
fn unreal_ik_bones_go_with_their_own_limbs_and_their_roots_stay() {
    let mut figure = rooted();
    figure.chain("root", &[("ik_hand_root", [0.0; 3])]);
    figure.chain("right_wrist", &[("ik_hand_gun", [0.0; 3])]);
    figure.chain("left_wrist", &[("ik_hand_l", [0.0; 3])]);
    let hangs = [("ik_hand_gun", "ik_hand_root"), ("ik_hand_l", "ik_hand_gun")];
    for raw in [figure.walking(), figure.still()] {
        let working = jointed(&conformed(rehung(&raw, &hangs))).unwrap();
        let parents = ["ik_hand_root", "ik_hand_gun", "ik_hand_l"].map(|j| parent_of(&working, j));
        assert_eq!(parents, ["root", "right_wrist", "left_wrist"]);
    }
}

#[test]
fn a_twist_joint_just_before_the_hand_or_foot_is_passed_over() {
    for share in [0.85, 0.93] {
        let mut figure = Figure::person(3);
        for joint in ["left_wrist", "right_wrist", "left_ankle", "right_ankle"] {
            figure.insert_above(joint, share);
        }
        let named = renamed(figure.walking(), |_, name| name.replace("above_", "twist_"));
        for raw in [named, disguised(figure.walking()), disguised(figure.still())] {
            assert_eq!(conformed(raw).body.roles, figure.roles(), "{share}");
        }
    }
}

#[test]
fn what_one_forearm_carries_is_no_hand() {
    let mut figure = Figure::person(3);
    figure.chain("right_elbow", &[("shield", [-1.0, 0.0, 0.0])]);
    figure.twins("elbow", &[("radius_mesh", [0.01, 0.0, 0.0])]);
    assert_found(&figure, &[]);
}

#[test]
fn cartoons_keep_their_clavicles_and_may_have_tails() {
    let shapes: [&[(&str, f32)]; 3] = [
        &[("shoulder", 1.6), ("elbow", 0.6), ("wrist", 0.6)],
        &[("elbow", 0.6), ("wrist", 1.3)],
        &[("elbow", 0.4), ("wrist", 0.4), ("knee", 0.3), ("ankle", 0.3)],
    ];
    for shape in shapes {
        let mut figure = Figure::person(3);
        scale(&mut figure, shape);
        let back = [0.0, 0.0, -0.15];
        figure.chain("hips", &[("tail1", back), ("tail2", back), ("tail3", back)]);
        assert_found(&figure, &[]);
    }
}

/// Arms that end at the elbow and legs that end at the knee, in End Sites.
pub(crate) fn stumpy() -> Figure {
    let mut figure = Figure::person(3);
    ["toe", "ankle", "wrist"].into_iter().for_each(|leaf| figure.cut_off(leaf));
    figure
}

#[test]
fn limbs_that_end_in_tips_have_contact_points_and_get_joints() {
    let (figure, whole) = (stumpy(), conformed(Figure::person(3).walking()));
    for raw in [figure.walking(), disguised(figure.walking())] {
        let clip = conformed(raw);
        assert_eq!(clip.body.roles, figure.roles());
        assert!((clip.body.leg_length - LEG).abs() < 1e-4 && !has_note(&clip, "rig.not_humanoid"));
        let names = ContactPoint::HUMANOID.map(String::from);
        let again = body(clip.skeleton(), clip.poses(), figure.roles(), Some(&names)).unwrap();
        assert_eq!(again.contact_points, clip.body.contact_points);

        let working = jointed(&clip).unwrap();
        for (point, role) in [(0, Role::Ankle(Side::Left)), (5, Role::Wrist(Side::Right))] {
            let want = || whole.path(whole.body.roles[&role]);
            let tip = clip.point_path(&clip.body.contact_points[point]);
            assert!(tip.iter().zip(want()).all(|(a, b)| (a - b).norm() < 1e-5));
            assert!(
                working
                    .path(working.body.roles[&role])
                    .zip(want())
                    .all(|(a, b)| (a - b).norm() < 1e-5)
            );
        }
        assert_eq!(unjointed(working, clip.skeleton()).body, clip.body);
    }
}

#[test]
fn a_body_with_tips_shows_its_up_axis() {
    let mut clip = conformed(stumpy().walking());
    clip.turn(&Up::Z.to_y_up().inverse());
    let raw = RawClip::new(clip.skeleton().clone(), clip.poses().clone(), clip.fps());
    assert_eq!(conformed(raw).provenance.up, Up::Z);
}

#[test]
fn fingers_straight_on_a_forearm_get_a_wrist_that_turns_them_all() {
    let mut figure = Figure::person(3);
    figure.cut_off("wrist");
    figure.0.iter_mut().for_each(|joint| joint.end_site = None);
    with_fingers(&mut figure, "elbow", 0.25);
    assert_found(&figure, &[]);
    let clip = conformed(figure.walking());
    let working = jointed(&clip).unwrap();
    assert_same_in_the_world(&working, &clip);
    for finger in ["left_thumb_1", "left_little_1"] {
        assert_eq!(parent_of(&working, finger), "left_elbow_tip");
    }
}

#[test]
fn any_roles_on_any_tree_give_a_working_clip_with_the_same_motion() {
    let figure = game_rig();
    let mut raw = figure.walking();
    raw.poses.rotations.iter_mut().for_each(|turn| *turn *= Quat::new(Vec3::new(0.1, 0.2, 0.3)));
    let roles = [Role::Hips, Role::Chest, Role::Head].into_iter().chain(Role::limbs());
    for stride in 1..figure.0.len() {
        let name = |n: usize| &figure.0[(n * stride + stride / 2) % figure.0.len()].name;
        let rule =
            roles.clone().enumerate().map(|(n, role)| format!("roles.{role} = '{}'\n", name(n)));
        let clip = with_rule(raw.clone(), &rule.collect::<String>());
        let working = jointed_for(&clip, Jointing::Controls).unwrap_or_else(|| clip.clone());
        assert_same_in_the_world(&working, &clip);
        assert_same_in_the_world(&unjointed(working, clip.skeleton()), &clip);
    }
}
