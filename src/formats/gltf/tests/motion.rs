use std::f32::consts::{FRAC_1_SQRT_2 as HALF, FRAC_PI_2};

use nalgebra::Matrix4;

use super::*;
use crate::formats::gltf::Document;
use crate::math::{Vec3, angle_between};
use crate::motion::{Finger, Role, Side};

const QUARTER_ABOUT_Z: [f32; 8] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, HALF, HALF];

fn ids(file: &File) -> Vec<String> {
    file.read().unwrap().into_iter().map(|clip| clip.animation.unwrap_or_default()).collect()
}

#[test]
fn each_interpolation_follows_its_closed_form() {
    // x = t³ from 0 to 2 s, whose slope ends at 12.
    let cubic = [9.0, 0.0, 0.0, 12.0, 8.0, 9.0].map(|x| [x, 0.0, 0.0]).concat();
    let mut file = File::arm();
    file.animation("").channel(0, "translation CUBICSPLINE", &[0.0, 2.0], &cubic);
    file.channel(0, "rotation", &[0.0, 2.0], &QUARTER_ABOUT_Z);
    file.channel(1, "translation STEP", &[0.0, 0.7], &[0.0, 1.0, 0.0, 0.0, 2.0, 0.0]);
    file.channel(2, "translation", &[1.0], &[0.0, 3.0, 0.0]);
    let clip = file.clip();
    assert_eq!((clip.frames(), clip.fps()), (61, 30.0));
    for frame in 0..61 {
        let (time, reach) = (frame as f32 / 30.0, if frame < 21 { 4.0 } else { 5.0 });
        let (sine, cosine) = libm::sincosf(time / 2.0 * FRAC_PI_2);
        let want = Vec3::new(time.powi(3) - reach * sine, reach * cosine, 0.0);
        assert!((clip.positions_at(frame)[2] - want).norm() < 1e-5, "{frame}");
    }
}

#[test]
fn any_scale_is_baked_exactly_and_can_be_undone() {
    let cases = [
        ([2.0, 2.0, 2.0], None),
        ([-2.0, -2.0, 2.0], None),
        ([1.0, 2.0, 3.0], Some("node.uneven_scale")),
        ([2.0, -2.0, 2.0], Some("node.mirrored")),
    ];
    for ((scale, note), scaled) in cases.into_iter().flat_map(|case| [(case, 0), (case, 3)]) {
        let mut file = File::arm();
        let top =
            json!({ "children": [0], "rotation": [HALF, 0, 0, HALF], "translation": [1, 2, 3] });
        push(&mut file.json["nodes"], top);
        file.json["nodes"][0]["translation"] = json!([0.5, 0.25, 1]);
        file.json["nodes"][scaled]["scale"] = json!(scale);
        file.animation("").channel(1, "rotation", &[0.0, 1.0], &QUARTER_ABOUT_Z);
        let raw = file.read().unwrap().remove(0);
        let want: Vec<_> =
            ["node.scale_folded"].into_iter().chain(note).chain(["gltf.rate_chosen"]).collect();
        assert_eq!(codes(&raw), want);
        assert_eq!(raw.poses.translated_joints().len() > 1, note == Some("node.uneven_scale"));

        let (overrides, limits, side_files) = &Default::default();
        let context = Context { overrides, limits, side_files: side_files as &Folder };
        let document = Document::parse(&file.glb(), &context).unwrap();
        let mut locals: Vec<_> = document.nodes.iter().map(|node| node.rest).collect();
        document.animations[0].channels[0].apply(0.5, &mut locals[1]);
        let world: Matrix4<f32> = [3, 0, 1, 2].map(|node| locals[node].matrix()).iter().product();
        assert!((file.clip().positions_at(15)[2] - world.column(3).xyz()).norm() < 1e-5);

        let joint =
            |j| (raw.poses.translation(&raw.skeleton, 15, j), raw.poses.rotations_at(15)[j]);
        for (got, want) in
            document.characters()[0].tree.unbake((0..3).map(joint)).iter().zip(locals)
        {
            assert!((got.translation - want.translation).norm() < 1e-5);
            assert!(angle_between(&got.rotation, &want.rotation) < 1e-5);
        }
    }
}

#[test]
fn a_moving_ancestor_and_a_mirroring_matrix_carry_the_skeleton() {
    let mut file = File::arm();
    let matrix = [0, 0, 2, 0, 2, 0, 0, 0, 0, -2, 0, 0, 0, 5, 0, 1];
    push(&mut file.json["nodes"], json!({ "children": [0], "matrix": matrix }));
    push(&mut file.json["nodes"], json!({ "children": [3] }));
    let clip = file.slide("", 4, &[0.0, 1.0]).clip();
    assert_eq!(clip.skeleton().len(), 3);
    assert!((clip.positions_at(30)[2] - Vec3::new(5.0, 5.0, 0.0)).norm() < 1e-5);
}

#[test]
fn the_rate_is_that_of_the_keys() {
    let timing = |times: &[f32]| {
        let clip = File::arm().slide("", 0, times).read().unwrap().remove(0);
        (clip.fps, clip.poses.frames(), codes(&clip).concat())
    };
    for (fps, keys) in [(24.0, 9), (30000.0 / 1001.0, 50), (12.0, 2), (120.0, 20_000)] {
        let times: Vec<_> = (1..=keys).map(|key| (key as f64 / fps) as f32).collect();
        assert_eq!(timing(&times), (fps, keys, String::new()));
    }
    let to_the_millisecond: Vec<_> = (0..61).map(|key| (key as f32 / 0.06).round() / 1e3).collect();
    assert_eq!(timing(&to_the_millisecond), (60.0, 61, String::new()));
    assert_eq!(timing(&[0.0, 7.0 / 24.0, 1.0]), (24.0, 25, "gltf.rate_chosen".into()));
    let stray = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.53];
    assert_eq!(timing(&stray), (10.0, 6, "gltf.keys_between_frames".into()));
}

#[test]
fn sparse_splines_are_sampled_between_their_keys() {
    for (key_rate, fps) in [(10.0, 30.0), (12.0, 60.0), (15.0, 30.0), (11.0, 33.0), (24.0, 24.0)] {
        // x = t³, which a cubic spline holds exactly.
        let times = Vec::from_iter((0..=key_rate as u8).map(|key| f32::from(key) / key_rate));
        let key = |t: &f32| [3.0 * t * t, t.powi(3), 3.0 * t * t].map(|x| [x, 0.0, 0.0]).concat();
        let mut file = File::arm();
        let values = Vec::from_iter(times.iter().flat_map(key));
        let clip = file.animation("").channel(0, "translation CUBICSPLINE", &times, &values).clip();
        assert_eq!((clip.fps(), clip.frames()), (fps, fps as usize + 1));
        for frame in 0..clip.frames() {
            let want = (frame as f32 / fps as f32).powi(3);
            assert!((clip.positions_at(frame)[0].x - want).abs() < 1e-5);
        }
    }
}

#[test]
fn extras_give_the_rate_only_if_the_keys_agree() {
    for (stated, want) in [(5.0, 5.0), (7.0, 30.0), (0.0, 30.0)] {
        let mut file = File::arm();
        file.slide("", 0, &[0.0, 0.2, 0.4]).json["animations"][0]["extras"] =
            json!({ "fps": stated, "frames": 3 });
        assert_eq!(file.clip().fps(), want);
    }
}

#[test]
fn every_clip_of_a_file_has_its_own_name() {
    let mut file = File::arm();
    file.slide("Take 001", 0, &[0.0]).slide("mixamo.com", 0, &[0.0, 1.0]);
    assert_eq!(ids(&file), [""]);

    let mut file = File::arm();
    file.slide("Walk", 0, &[0.0]).slide("Walk", 0, &[0.0]).slide("", 0, &[0.0]);
    file.animation("Blink").channel(0, "weights", &[0.0], &[1.0]);
    assert_eq!(ids(&file), ["Walk", "Walk_2", "animation_2"]);
    assert_eq!(codes(&file.read().unwrap()[0]), ["gltf.animations_skipped"]);
}

#[test]
fn skins_that_overlap_are_one_skeleton_and_others_are_not() {
    let mut file = File::arm();
    push(&mut file.json["nodes"], json!({ "name": "d", "children": [4] }));
    push(&mut file.json["nodes"], json!({ "name": "e" }));
    push(&mut file.json["nodes"], json!({ "name": "scene", "children": [0, 3] }));
    file.json["skins"] = json!([{ "joints": [0, 1] }, { "joints": [1, 2] }, { "joints": [3, 4] }]);
    assert!(file.read().unwrap().iter().all(|rig| rig.poses.frames() == 0));
    file.slide("Solo", 3, &[0.0]).slide("Both", 5, &[0.0]);
    assert_eq!(ids(&file), ["Solo", "Both.a", "Both.d"]);
    let sizes: Vec<_> = file.read().unwrap().iter().map(|clip| clip.skeleton.len()).collect();
    assert_eq!(sizes, [2, 3, 2]);
}

#[test]
fn without_a_skin_the_wrapper_and_the_camera_are_left_out() {
    let mut file = File::arm();
    file.json["skins"] = json!([]);
    push(&mut file.json["nodes"], json!({ "name": "camera" }));
    push(&mut file.json["nodes"], json!({ "name": "scene", "children": [3, 0] }));
    let clip = file.slide("", 0, &[0.0]).clip();
    assert!(clip.skeleton().iter().map(|joint| &joint.name).eq(["a", "b", "c"]));
    assert_eq!(File::new(json!([{ "mesh": 0 }])).refusal(), "gltf.no_skeleton");
}

#[test]
fn the_thumb_is_counted_as_each_vrm_version_counts_it() {
    let keyed = json!({ "spine": { "node": 0 }, "leftThumbProximal": { "node": 2 } });
    let listed = json!([
        { "bone": "spine", "node": 0 }, { "bone": "leftThumbProximal", "node": 2 },
        { "bone": "neck", "node": -1 },
    ]);
    for (name, bones, n) in
        [("VRM", &listed, 1), ("VRMC_vrm", &keyed, 2), ("VRMC_vrm_animation", &keyed, 2)]
    {
        let mut file = File::arm();
        file.json["extensions"][name]["humanoid"]["humanBones"] = bones.clone();
        let want = [(Role::Chest, 0), (Role::Finger(Side::Left, Finger::Thumb, n), 2)];
        assert_eq!(file.read().unwrap()[0].roles, want.into());
    }
}

#[test]
fn extras_give_end_sites_and_roles() {
    let mut file = File::arm();
    file.json["nodes"][2]["extras"]["posemill"] =
        json!({ "end_site": [0, 0, 1], "roles": ["head"] });
    let rig = file.read().unwrap().remove(0);
    assert_eq!((rig.skeleton[2].end_site, rig.roles), (Some(Vec3::z()), [(Role::Head, 2)].into()));
}

#[test]
fn only_vrm_0_faces_back() {
    for (extensions, faces_back) in [
        (json!({ "VRM": {} }), true),
        (json!({ "VRM": {}, "VRMC_vrm": {} }), false),
        (json!({ "VRMC_vrm_animation": {} }), false),
    ] {
        let mut file = File::arm();
        file.slide("go", 0, &[0.0, 1.0]).json["extensions"] = extensions;
        assert_eq!(file.clip().provenance.faces_back, faces_back);
    }
}
