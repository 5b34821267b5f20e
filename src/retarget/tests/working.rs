//! Sources and rigs whose trees are not a person's.

use super::*;
use crate::motion::Side;
use crate::retarget::{Retargeted, RootMotion};
use crate::rig::tests::loose::{game_rig, rehung, rooted, stumpy};

const TREES: [&[(&str, &str)]; 3] = [
    &[("ankle", "root")],
    &[("hip", "root"), ("clavicle", "root"), ("shoulder", "root")],
    &[("hip", "chest")],
];

fn onto(source: &Clip, file: &Clip, stated: &StatedMap, options: &Options) -> Retargeted {
    let rig = Rig::new(stated.working_rig(file).unwrap()).made_from(file.clone());
    let done = retarget(source, &rig, stated, options).unwrap();
    assert_invariants(&done.clip);
    assert_eq!((done.clip.skeleton(), &done.clip.body), (file.skeleton(), &rig.own_clip().body));
    done
}

#[test]
fn a_loose_rig_moves_as_its_proper_twin_does_with_any_root_motion() {
    let (source, stated) = (lively(&Figure::person(2)), StatedMap::default());
    for root_motion in [RootMotion::Hips, RootMotion::Extract, RootMotion::Remove] {
        let options = Options { root_motion, ..Options::default() };
        let want = onto(&source, &conformed(rooted().still()), &stated, &options).clip;
        for hangs in TREES {
            let rig = conformed(rehung(&rooted().still(), hangs));
            assert_same_places(&onto(&source, &rig, &stated, &options).clip, &want);
        }
    }
}

#[test]
fn a_loose_source_gives_what_its_proper_twin_does() {
    let (rig, stated, options) = (standing(&Figure::person(2)), StatedMap::default(), without_ik());
    let want = onto(&conformed(rooted().walking()), &rig, &stated, &options).clip;
    for hangs in TREES {
        let source = conformed(rehung(&rooted().walking(), hangs));
        assert_same_places(&onto(&source, &rig, &stated, &options).clip, &want);
    }
}

#[test]
fn controls_that_the_rigs_own_clip_leaves_behind_go_with_their_limbs() {
    let (source, rig) = (lively(&Figure::person(2)), conformed(game_rig().walking()));
    let clip = onto(&source, &rig, &StatedMap::default(), &Options::default()).clip;
    let path = |name| clip.path(clip.skeleton().find(name).unwrap());
    assert!(path("left_foot_ik").zip(path("left_ankle")).all(|(a, b)| (a - b).norm() < EXACT));
    let gaps: Vec<f32> =
        path("left_pole").zip(path("left_knee")).map(|(a, b)| (a - b).norm()).collect();
    assert!(gaps.iter().all(|gap| (gap - 0.6).abs() < 0.01), "{gaps:?}");
}

#[test]
fn a_clip_on_the_rigs_own_loose_skeleton_is_paired_by_name() {
    let clip = conformed(game_rig().walking());
    let map = onto(&clip, &clip, &StatedMap::default(), &Options::default()).map;
    assert!(map.named_pairs().contains(&["left_pole"; 2].map(String::from)));
}

#[test]
fn a_torso_of_one_joint_leans_as_the_sources_whole_trunk_does() {
    let mut figure = Figure::person(1);
    let chest = figure.index("chest");
    figure.0[chest].name = "badge".into();
    for joint in figure.0.iter_mut().filter(|joint| joint.parent == Some(chest)) {
        (joint.parent, joint.offset) = (Some(0), joint.offset + Vec3::y() * 0.35);
    }
    figure.0[chest].offset = Vec3::z() * 0.1;
    let (source, rig) = (lively(&Figure::person(3)), standing(&figure));
    assert_eq!(rig.body.joint(Role::Chest), None);
    let clip = onto(&source, &rig, &StatedMap::default(), &without_ik()).clip;
    let trunk = |clip: &Clip, frame, top: fn(Side) -> Role| {
        Side::BOTH
            .map(|side| at(clip, frame, top(side)) - at(clip, frame, Role::Hip(side)))
            .iter()
            .sum::<Vec3>()
    };
    for frame in 0..clip.frames() {
        let want = trunk(&source, frame, Role::Shoulder);
        assert!((direction(trunk(&clip, frame, Role::Clavicle)) - direction(want)).norm() < EXACT);
    }
}

#[test]
fn tips_point_as_the_sources_hands_do_and_a_saved_map_names_them() {
    let (source, rig) = (lively(&Figure::person(3)), standing(&stumpy()));
    let Retargeted { clip, map, .. } = onto(&source, &rig, &StatedMap::default(), &without_ik());
    let tips = clip.point_path(&clip.body.contact_points[4]);
    let wrists = source.point_path(&source.body.contact_points[4]);
    assert!(tips.iter().zip(wrists).all(|(tip, wrist)| (tip - wrist).norm() < EXACT));

    let saved = StatedMap::parse("map.toml", map.to_toml().as_bytes()).unwrap();
    assert!(map.to_toml().contains("left_elbow_tip"));
    assert_same_places(&onto(&source, &rig, &saved, &without_ik()).clip, &clip);
}
