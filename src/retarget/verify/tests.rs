use std::sync::Arc;

use crate::base::Result;
use crate::math::{Quat, Vec3};
use crate::motion::{Clip, Joint, Role, Side, Skin, SkinJoint};
use crate::retarget::map::Confidence;
use crate::retarget::{JointMap, Options, Rig, StatedMap, retarget};
use crate::rig::tests::figure::{Figure, conformed};

/// The map of a walk's result on `rig`, whose tree is taken as it is.
fn map(source: &Clip, rig: Clip, text: &str) -> Result<JointMap> {
    let stated = StatedMap::parse("map.toml", text.as_bytes())?;
    let rig = Rig::new(stated.restate_rig(rig)?);
    Ok(retarget(source, &rig, &stated, &Options::default())?.map)
}

fn walk() -> Clip {
    conformed(Figure::person(2).walking())
}

/// A person under a root bone on the floor.
fn rooted() -> Figure {
    let mut figure = Figure::person(3);
    figure.0.iter_mut().for_each(|joint| joint.parent = Some(joint.parent.map_or(0, |p| p + 1)));
    figure.0.insert(0, Joint::new("root", None, Vec3::zeros()));
    figure
}

fn skinned(mut rig: Clip) -> Clip {
    let bound = SkinJoint { bind: Quat::identity(), deforms: Some(true), capsule: None };
    let joints = rig.names().map(|name| (name.to_owned(), bound.clone())).collect();
    rig.skin = Some(Arc::new(Skin { joints }));
    rig
}

#[test]
fn right_results_are_accepted_on_cartoons_and_in_a_jump() {
    let mut cartoon = rooted();
    for joint in &mut cartoon.0 {
        let scales = [("knee", 0.4), ("ankle", 0.5), ("toe", 1.5), ("_hip", 2.0), ("hips", 0.52)];
        joint.offset *=
            scales.iter().find(|(end, _)| joint.name.ends_with(end)).map_or(1.0, |s| s.1);
    }
    let mut jump = Figure::person(2).walking();
    jump.poses.translations[5..].iter_mut().for_each(|at| at.y += 1.5);
    for source in [walk(), conformed(jump)] {
        for (figure, is_usual) in [(&rooted(), true), (&cartoon, false)] {
            let mut rig = skinned(conformed(figure.still()));
            rig.body = crate::rig::body(rig.skeleton(), rig.poses(), figure.roles(), None).unwrap();
            let map = map(&source, rig, "").unwrap();
            assert!(map.confidence == Confidence::High || !is_usual, "{}", map.summary());
        }
    }
}

#[test]
fn controls_on_the_floor_taken_for_legs_are_refused() {
    let mut figure = rooted();
    let roll = [("a", [0.1, 0.02, 0.3]), ("b", [0.0, 0.0, -0.4]), ("c", [0.0, 0.05, 0.35])];
    figure.twins("root", &roll);
    let mut roles = figure.roles();
    roles.retain(|role, _| !matches!(role, Role::Toe(_)));
    roles.insert(Role::Hips, 0);
    for side in Side::BOTH {
        let joints = ["a", "b", "c"].map(|name| figure.index(&format!("{}_{name}", side.name())));
        roles.extend(crate::ik::LEG.map(|role| role(side)).into_iter().zip(joints));
    }
    let mut rig = conformed(figure.still());
    rig.body = crate::rig::body(rig.skeleton(), rig.poses(), roles, None).unwrap();
    let mut with_mesh = skinned(rig.clone());
    let joints = &mut Arc::make_mut(with_mesh.skin.as_mut().unwrap()).joints;
    joints.retain(|name, _| !["_a", "_b", "_c"].iter().any(|end| name.ends_with(end)));
    for rig in [rig, with_mesh] {
        assert_eq!(map(&walk(), rig, "").unwrap_err().code(), "retarget.in_the_air");
    }
}

#[test]
fn a_limb_that_does_not_follow_is_refused_unless_the_map_holds_it() {
    let mut figure = Figure::person(3);
    figure.twins("chest", &[("prop", [0.7, 0.1, 0.0])]);
    let mut rig = conformed(figure.still());
    let held = map(&walk(), rig.clone(), "[joints]\nleft_shoulder = ''").unwrap();
    assert_eq!(held.confidence, Confidence::High, "{}", held.summary());
    rig.body.roles.insert(Role::Wrist(Side::Left), figure.index("left_prop"));
    let error = map(&walk(), rig, "").unwrap_err();
    assert!(
        error.code() == "retarget.limb_astray" && error.message().contains("left_prop"),
        "{error}"
    );
}

#[test]
fn skinned_shoes_left_behind_are_refused_and_one_prop_is_a_doubt() {
    let mut shod = rooted();
    shod.twins("root", &[("shoe", [0.09, 0.05, 0.02])]);
    let rig = skinned(conformed(shod.still()));
    assert_eq!(map(&walk(), rig.clone(), "").unwrap_err().code(), "retarget.torn_skin");
    let held = map(&walk(), rig, "[joints]\nleft_shoe = ''\nright_shoe = ''").unwrap();
    assert_eq!(held.confidence, Confidence::High);

    let mut armed = rooted();
    armed.chain("root", &[("sword", [0.72, 1.4, 0.0])]);
    let doubted = map(&walk(), skinned(conformed(armed.still())), "").unwrap();
    assert!(
        doubted
            .summary()
            .ends_with("medium confidence: the skinned bone \"sword\" leaves the body")
    );
}

#[test]
fn lesser_faults_lower_the_confidence_and_say_why() {
    let rig = || conformed(Figure::person(3).still());
    let mut floating = walk();
    floating.shift(Vec3::y() * 1.5);
    let figure = Figure::person(2);
    let mut whirling = figure.walking();
    for (frame, pose) in whirling.poses.rotations.chunks_mut(figure.0.len()).enumerate() {
        let axis = Quat::new(Vec3::x() * 0.4 * frame as f32) * Vec3::y();
        pose[figure.index("left_elbow")] = Quat::new(axis);
    }
    for (source, text, cause) in [
        (floating, "", "never comes near the floor"),
        (conformed(whirling), "", "left_elbow does not bend as a hinge"),
        (walk(), "source_sides = 'swap'", "knees bend backwards"),
    ] {
        let map = map(&source, rig(), text).unwrap();
        assert!(
            map.confidence == Confidence::Medium && map.summary().contains(cause),
            "{}",
            map.summary()
        );
    }
}

#[test]
fn an_arm_without_an_upper_bone_does_not_earn_high_confidence() {
    let mut figure = Figure::person(3);
    for side in ["left", "right"] {
        let elbow = figure.index(&format!("{side}_elbow"));
        let upper_arm = std::mem::take(&mut figure.0[elbow].offset);
        let wrist = &mut figure.0[elbow + 1];
        (wrist.offset, wrist.end_site) = (upper_arm, Some(0.8 * upper_arm));
    }
    let map = map(&walk(), conformed(figure.still()), "").unwrap();
    assert_eq!(map.confidence, Confidence::Medium);
    assert!(map.summary().contains("named as the joint beside it"), "{}", map.summary());
}
