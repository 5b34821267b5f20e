use super::*;
use crate::motion::Side::{Left, Right};
use crate::motion::{RawClip, Side};
use crate::rig::tests::figure::disguised;

fn middle(clip: &Clip, frame: usize, role: fn(Side) -> Role) -> Vec3 {
    0.5 * (at(clip, frame, role(Left)) + at(clip, frame, role(Right)))
}

#[test]
fn a_clip_on_its_own_rig_is_unchanged() {
    let mut source = lively(&Figure::person(3));
    source.id = "take".to_owned();
    source.provenance.start_s = 2.0;
    for rig in [source.clone(), standing(&Figure::person(3))] {
        let result = transferred(&source, &rig, &without_ik());
        assert_same_places(&source, &result);
        let rotations = source.poses().rotations.iter().zip(&result.poses().rotations);
        rotations.for_each(|(a, b)| assert_same_turn(a, b));
        assert_eq!((result.id(), result.provenance), ("take", source.provenance));
    }
}

#[test]
fn joint_axes_and_names_make_no_difference() {
    let figure = Figure::person(3);
    // With a T-pose to go by, and without.
    for source in [lively(&figure), lively(&figure).slice(1..30)] {
        let raw = || RawClip::new(source.skeleton().clone(), source.poses().clone(), source.fps());
        let (collapsed, twice) =
            (conformed(disguised(raw())), conformed(disguised(disguised(raw()))));
        let result = transferred(&collapsed, &twice, &without_ik());
        assert_same_places(&source, &result);
        let rotations = twice.poses().rotations.iter().zip(&result.poses().rotations);
        rotations.for_each(|(a, b)| assert_same_turn(a, b));
    }
}

#[test]
fn other_legs_keep_directions_and_scale_the_path() {
    let source = lively(&Figure::person(3));
    for scale in [0.5, 0.75, 1.25, 1.5] {
        let mut figure = Figure::person(3);
        let bones =
            figure.0.iter_mut().filter(|j| j.name.ends_with("knee") || j.name.ends_with("ankle"));
        bones.for_each(|joint| joint.offset *= scale);
        let result = transferred(&source, &standing(&figure), &without_ik());
        assert_same_limb_directions(&source, &result);
        for frame in 0..source.frames() {
            let [from, to] = [&source, &result].map(|clip| middle(clip, frame, Role::Hip));
            assert!((scale * from - to).norm() < EXACT, "{scale}");
        }
    }
}

#[test]
fn unequal_spines_keep_the_trunk_the_hip_line_and_the_head() {
    for (from, to) in [(1, 4), (4, 1), (2, 5), (5, 3)] {
        let source = lively(&Figure::person(from));
        let result = transferred(&source, &standing(&Figure::person(to)), &without_ik());
        assert_same_line(&source, &result, |clip, f| {
            middle(clip, f, Role::Shoulder) - middle(clip, f, Role::Hip)
        });
        assert_same_line(&source, &result, |clip, f| {
            at(clip, f, Role::Hip(Left)) - at(clip, f, Role::Hip(Right))
        });
        let head = |clip: &Clip| clip.world_rotation(9, clip.body.roles[&Role::Head]);
        assert_same_turn(&head(&source), &head(&result));
    }
}

#[test]
fn a_twist_joint_takes_its_share_and_leaves_the_limb_as_it_points() {
    let plain = Figure::person(2);
    let mut raw = plain.walking();
    let wrists = raw.poses.rotations[plain.index("left_wrist")..].iter_mut();
    wrists.step_by(plain.0.len()).for_each(|q| *q = Quat::new(Vec3::x()));
    let source = conformed(raw);

    let mut figure = plain.clone();
    for side in ["left", "right"] {
        figure.insert_above(&format!("{side}_wrist"), 0.4);
        figure.insert_above(&format!("{side}_elbow"), 0.5);
    }
    let mut raw = figure.still();
    raw.roles = figure.roles();
    let result = transferred(&source, &conformed(raw), &without_ik());
    assert_same_limb_directions(&source, &result);
    let local = |name| result.poses().rotations_at(5)[figure.index(name)];
    assert_same_turn(&local("above_left_wrist"), &Quat::new(0.4 * Vec3::x()));
    assert_same_turn(&local("left_wrist"), &Quat::new(0.6 * Vec3::x()));
    assert_same_limb_directions(&source, &transferred(&result, &source, &without_ik()));
}

#[test]
fn toes_may_be_missing_on_either_side() {
    let (whole, mut toeless) = (Figure::person(2), Figure::person(2));
    toeless.cut_off("toe");
    for (from, to) in [(&whole, &toeless), (&toeless, &whole)] {
        let result = transferred(&conformed(from.walking()), &standing(to), &without_ik());
        assert_same_places(&result, &conformed(to.walking()));
    }
}

#[test]
fn fingers_point_as_the_sources_do() {
    let hand = |droop: f32| {
        let mut figure = Figure::person(2);
        for (finger, z) in [("index", 0.03), ("little", -0.03)] {
            let names = [1, 2, 3].map(|n| format!("{finger}_{n}"));
            let bone = [0.03, -droop, 0.0];
            figure.twins(
                "wrist",
                &[(&names[0], [0.09, 0.0, z]), (&names[1], bone), (&names[2], bone)],
            );
        }
        let mut raw = figure.walking();
        raw.roles = figure.roles();
        conformed(raw)
    };
    let source = hand(0.0);
    let result = transferred(&source, &hand(0.02), &without_ik());
    let [first, last] = ["left_index_1", "left_index_3"].map(|role| role.parse().unwrap());
    assert_same_line(&source, &result, |clip, f| at(clip, f, last) - at(clip, f, first));
}

#[test]
fn a_skeleton_without_roles_moves_relative_to_its_rest_pose() {
    let mut figure = Figure(vec![crate::motion::Joint::new("base", None, Vec3::y())]);
    figure.chain("base", &[("a", [0.0, 0.5, 0.0]), ("b", [0.0, 0.5, 0.0])]);
    let (bend, rest) = (Quat::new(0.5 * Vec3::x()), Quat::new(0.7 * Vec3::z()));
    let mut raw = figure.still();
    raw.poses.rotations[1] = bend;
    figure.0[1].rest_rotation = rest;
    let result = transferred(&conformed(raw), &standing(&figure), &without_ik());
    assert_same_turn(&result.world_rotation(0, 1), &(bend * rest));
    assert_same_turn(&result.world_rotation(1, 1), &rest);
}
