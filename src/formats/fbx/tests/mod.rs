//! The reader, on files whose answers are worked out by hand, and on a real one.

mod document;
mod playback;

use document::{Document, at, number, vector};

use crate::base::{Note, Result};
use crate::formats::{Context, NoSideFiles};
use crate::math::{Vec3, angle_between, from_axis_angle};
use crate::motion::{Limits, Overrides, RawClip, Up, world_positions};
use crate::rig::{conform, conform_rig};
use crate::testing::{assert_invariants, corpus};

fn read_with(bytes: &[u8], overrides: &Overrides, limits: &Limits) -> Result<Vec<RawClip>> {
    super::read(bytes, &Context { overrides, limits, side_files: &NoSideFiles })
}

fn try_read(bytes: &[u8]) -> Result<Vec<RawClip>> {
    read_with(bytes, &Overrides::default(), &Limits::default())
}

fn read(document: &Document) -> Vec<RawClip> {
    try_read(document.text().as_bytes()).unwrap()
}

fn has(notes: &[Note], code: &str) -> bool {
    notes.iter().any(|note| note.code() == code)
}

/// Three bones along X, 2 and 3 apart, below `parent`. Each has its `properties` too.
fn arm(document: &mut Document, parent: u64, properties: [&str; 3]) -> [u64; 3] {
    let base = document.bone("mixamorig:base", parent, properties[0]);
    let elbow = document.bone("elbow", base, &(at([2.0, 0.0, 0.0]) + properties[1]));
    [base, elbow, document.bone("hand", elbow, &(at([3.0, 0.0, 0.0]) + properties[2]))]
}

/// A take of three frames at 24 fps from 1 s on, in which `node` turns a quarter about Z.
fn bend(document: &mut Document, name: &str, node: u64) {
    let keys = [0.0, 1.0, 2.0].map(|frame| (1.0 + frame / 24.0, 45.0 * frame));
    let layer = document.take(name);
    document.animate(layer, node, "Lcl Rotation|Z", &keys);
}

fn bending(properties: [&str; 3]) -> Document {
    let mut document = Document::default();
    let [_, elbow, _] = arm(&mut document, 0, properties);
    bend(&mut document, "bend", elbow);
    document
}

#[track_caller]
fn assert_hand_ends_at(clip: &RawClip, expected: [f32; 3]) {
    let found = *world_positions(&clip.skeleton, &clip.poses).last().unwrap();
    assert!((found - Vec3::from(expected)).norm() < 1e-4, "{found:?}");
}

#[test]
fn frames_are_the_keys_whatever_the_scene_says() {
    let mut document = bending([""; 3]);
    document.settings = number("TimeMode", 6.0);
    let clip = read(&document).remove(0);
    assert_eq!((clip.fps, clip.poses.frames(), clip.start_s), (24.0, 3, 1.0));
    assert_hand_ends_at(&clip, [2.0, 3.0, 0.0]);
}

#[test]
fn pre_and_post_rotations_pivots_and_orders_apply() {
    let quarter_x = [90.0, 0.0, 0.0];
    for (elbow, hand) in [
        (vector("PreRotation", quarter_x), [2.0, 0.0, 3.0]),
        // A post-rotation applies inverted.
        (vector("PostRotation", [0.0, 90.0, 0.0]), [2.0, 0.0, 3.0]),
        (vector("RotationPivot", [1.0, 0.0, 0.0]), [3.0, 2.0, 0.0]),
        (vector("RotationOffset", [0.0, 0.0, 1.0]), [2.0, 3.0, 1.0]),
        (
            vector("ScalingPivot", [1.0, 0.0, 0.0]) + &vector("Lcl Scaling", [2.0; 3]),
            [2.0, 5.0, 0.0],
        ),
    ] {
        assert_hand_ends_at(&read(&bending(["", &elbow, ""]))[0], hand);
    }
}

#[test]
fn scale_is_inherited_as_each_bone_says() {
    for (scale, inherit_type, hand) in [
        ([2.0; 3], 0.0, [4.0, 6.0, 0.0]),
        ([2.0; 3], 1.0, [4.0, 6.0, 0.0]),
        ([2.0; 3], 2.0, [4.0, 3.0, 0.0]),
        ([2.0, 5.0, 1.0], 0.0, [4.0, 6.0, 0.0]),
        ([2.0, 5.0, 1.0], 1.0, [4.0, 15.0, 0.0]),
        ([2.0, 5.0, 1.0], 2.0, [4.0, 3.0, 0.0]),
    ] {
        let (base, elbow) = (vector("Lcl Scaling", scale), number("InheritType", inherit_type));
        assert_hand_ends_at(&read(&bending([&base, &elbow, ""]))[0], hand);
    }
}

#[test]
fn every_mix_of_inherit_types_agrees_with_ufbx() {
    for mix in 0..81 {
        let (mut document, mut parent) = (Document::default(), 0);
        for (depth, step) in [1, 3, 9, 27, 81].into_iter().enumerate() {
            let properties = [
                at([1.0, 0.5, 0.2]),
                vector("Lcl Rotation", [20.0, 30.0, 40.0]),
                vector("Lcl Scaling", [0.7 + 0.2 * depth as f64; 3]),
                number("InheritType", f64::from(3 * mix / step % 3)),
            ];
            parent = document.bone(&format!("bone{depth}"), parent, &properties.concat());
        }
        bend(&mut document, "bend", 1);
        let worst = furthest_from_ufbx(document.text().as_bytes());
        assert!(worst < 1e-6, "{mix}: {worst}");
    }
}

#[test]
fn uneven_keys_are_sampled_at_the_scenes_rate_and_within_their_take() {
    let mut document = Document::default();
    let [_, elbow, _] = arm(&mut document, 0, [""; 3]);
    document.settings = number("TimeMode", 10.0);
    for name in ["whole", "half"] {
        let layer = document.take(name);
        document.animate(layer, elbow, "Lcl Rotation|Z", &[(0.0, 0.0), (2.0, 180.0)]);
    }
    let range = number("LocalStart", 0.0) + &number("LocalStop", document::TICKS);
    let stack = "\"AnimStack::half\", \"\" {\n";
    let text = document.text().replace(stack, &format!("{stack}Properties70: {{\n{range}}}\n"));
    let [whole, half] = try_read(text.as_bytes()).unwrap().try_into().unwrap();
    assert_eq!((whole.fps, whole.poses.frames(), half.poses.frames()), (25.0, 51, 26));
    assert!(has(&whole.notes, "fbx.rate_chosen") && has(&half.notes, "fbx.take_range"));
    assert_hand_ends_at(&whole, [-1.0, 0.0, 0.0]);
    assert_hand_ends_at(&half, [2.0, 3.0, 0.0]);
}

#[test]
fn each_skeleton_is_a_clip() {
    let mut document = Document::default();
    let armature = document.node("Armature", "Null", 0, "");
    document.bone("target", armature, "");
    let elbows = [0, armature].map(|parent| arm(&mut document, parent, [""; 3])[1]);
    let layer = document.take("both");
    for elbow in elbows {
        document.animate(layer, elbow, "Lcl Rotation|Z", &[(0.0, 90.0)]);
    }
    let clips = read(&document);
    let found: Vec<_> = clips.iter().map(|c| (c.animation.as_deref(), c.skeleton.len())).collect();
    assert_eq!(found, [(Some("Armature"), 5), (Some("mixamorig:base"), 3)]);
}

#[test]
fn ancestors_are_baked_and_other_objects_left_out() {
    let mut document = Document::default();
    let placed = vector("Lcl Scaling", [100.0; 3]) + &vector("Lcl Rotation", [-90.0, 0.0, 0.0]);
    let armature = document.node("Armature", "Null", 0, &(placed + &at([0.0, 7.0, 0.0])));
    document.node("Body", "Mesh", armature, "");
    document.node("Camera", "Camera", 0, "");
    let [_, elbow, _] = arm(&mut document, armature, [""; 3]);
    bend(&mut document, "bend", elbow);
    let clip = read(&document).remove(0);
    let names: Vec<_> = clip.skeleton.iter().map(|joint| joint.name.as_str()).collect();
    assert_eq!(names, ["mixamorig:base", "elbow", "hand"]);
    assert_hand_ends_at(&clip, [200.0, 7.0, -300.0]);
}

#[test]
fn a_tree_of_nulls_is_a_skeleton_if_there_are_no_bones() {
    let text = bending([""; 3]).text().replace("LimbNode", "Null");
    assert_hand_ends_at(&try_read(text.as_bytes()).unwrap()[0], [2.0, 3.0, 0.0]);
}

#[test]
fn takes_are_named_only_if_several_move() {
    let names = |takes: &[&str]| {
        let mut document = Document::default();
        let [_, elbow, _] = arm(&mut document, 0, [""; 3]);
        document.take("Take 001");
        takes.iter().for_each(|name| bend(&mut document, name, elbow));
        read(&document)
            .into_iter()
            .map(|clip| clip.animation.unwrap_or_default())
            .collect::<Vec<_>>()
    };
    assert_eq!(names(&["mixamo.com"]), [""]);
    assert_eq!(names(&["walk", "run", "walk"]), ["walk", "run", "walk_2"]);
}

#[test]
fn the_stated_unit_and_axes_are_taken() {
    let mut document = bending([""; 3]);
    let axes = |sign| {
        let axes =
            [("UpAxis", 2.0), ("FrontAxis", 1.0), ("FrontAxisSign", sign), ("CoordAxis", 0.0)];
        axes.map(|(name, value)| number(name, value)).concat() + &number("UnitScaleFactor", 2.54)
    };
    document.settings = axes(-1.0);
    let clip = read(&document).remove(0);
    assert_eq!((clip.unit, clip.up), ("in".parse().ok(), Some(Up::Z)));
    assert_hand_ends_at(&clip, [2.0, 3.0, 0.0]);

    document.settings = axes(1.0);
    let clip = read(&document).remove(0);
    assert!(has(&clip.notes, "fbx.left_handed"));
    // +X stays to the side, and the front, +Y, becomes -Y as in the first file.
    assert_hand_ends_at(&clip, [2.0, -3.0, 0.0]);
}

#[test]
fn a_stated_space_that_makes_a_person_absurd_is_noted() {
    let person = crate::rig::builtin("humanoid22").unwrap();
    let notes = |up_axis: f64, centimetres: f64| {
        let (mut document, mut ids) = (Document::default(), Vec::new());
        for (index, joint) in person.skeleton().iter().enumerate() {
            let offset = person.poses().translation(person.skeleton(), 0, index).cast().into();
            let parent = joint.parent.map_or(0, |parent| ids[parent]);
            ids.push(document.bone(&joint.name, parent, &at(offset)));
        }
        let axes = [
            ("UpAxis", up_axis),
            ("FrontAxis", 3.0 - up_axis),
            ("FrontAxisSign", 3.0 - 2.0 * up_axis),
        ];
        document.settings = axes.map(|(name, value)| number(name, value)).concat();
        document.settings += &number("UnitScaleFactor", centimetres);
        let notes = conform_rig(read(&document).remove(0), &Overrides::default()).unwrap().notes;
        ["rig.odd_up", "rig.odd_size"].map(|code| has(&notes, code))
    };
    assert_eq!(notes(1.0, 100.0), [false, false]);
    assert_eq!(notes(2.0, 100.0), [true, false]);
    assert_eq!(notes(1.0, 1.0), [false, true]);
}

#[test]
fn a_model_without_motion_is_a_rig() {
    let mut document = Document::default();
    arm(&mut document, 0, ["", &vector("PreRotation", [0.0, 0.0, 90.0]), ""]);
    document.take("Take 001");
    let raw = read(&document).remove(0);
    assert_eq!(raw.poses.frames(), 0);
    let rig = conform_rig(raw, &Overrides::default()).unwrap();
    let at = rig.positions_at(0);
    assert!((at[2] - at[0] - Vec3::new(0.02, 0.03, 0.0)).norm() < 1e-6);
}

#[test]
fn limits_hold() {
    let mut document = bending([""; 3]);
    let code = |document: &Document, limits| {
        let read = read_with(document.text().as_bytes(), &Overrides::default(), &limits);
        read.unwrap_err().code().to_owned()
    };
    let usual = Limits::default();
    assert_eq!(code(&document, Limits { joints: 2, ..usual }), "limit.joints");
    assert_eq!(code(&document, Limits { depth: 2, ..usual }), "limit.depth");
    assert_eq!(code(&document, Limits { joint_frames: 8, ..usual }), "limit.joint_frames");
    let layer = document.take("long");
    document.animate(layer, 1, "Lcl Rotation|X", &[(0.0, 0.0), (0.01, 0.0), (1e8, 0.0)]);
    assert_eq!(code(&document, usual), "fbx.odd_times");
    let stated = Overrides { fps: Some(30.0), ..Overrides::default() };
    let error = read_with(document.text().as_bytes(), &stated, &usual).unwrap_err();
    assert_eq!(error.code(), "limit.joint_frames");
    (0..5000).for_each(|_| _ = document.node("prop", "Null", 0, ""));
    assert_eq!(code(&document, Limits { file_mb: 1, ..usual }), "limit.file_size");
}

#[test]
fn names_that_are_not_utf8_are_noted() {
    let mut bytes = bending([""; 3]).text().replace("elbow", "elb~w").into_bytes();
    bytes.iter_mut().filter(|byte| **byte == b'~').for_each(|byte| *byte = 0xf6);
    let clip = try_read(&bytes).unwrap().remove(0);
    assert_eq!(clip.skeleton[1].name, "elb\u{fffd}w");
    assert!(has(&clip.notes, "fbx.bad_names"));
}

/// Cuts and changes `bytes` at every `step`th place.
fn damage(bytes: &[u8], step: usize) {
    let (overrides, limits) =
        (Overrides::default(), Limits { joint_frames: 20_000, ..Limits::default() });
    let check = |bytes: &[u8]| {
        let clips = read_with(bytes, &overrides, &limits).into_iter().flatten();
        clips
            .filter_map(|raw| conform(raw, &overrides).ok())
            .for_each(|clip| assert_invariants(&clip));
    };
    for place in (0..bytes.len()).step_by(step) {
        check(&bytes[..place]);
        for byte in [b'0', b'9', b'-', 0xff] {
            check(&[&bytes[..place], &[byte], &bytes[place + 1..]].concat());
        }
    }
}

#[test]
fn a_damaged_file_is_refused_or_sound() {
    damage(bending([&vector("Lcl Scaling", [2.0; 3]), "", ""]).text().as_bytes(), 1);
    assert_eq!(try_read(b"HIERARCHY\nROOT a {").unwrap_err().code(), "fbx.damaged");
    let empty = Document::default().text();
    assert_eq!(try_read(empty.as_bytes()).unwrap_err().code(), "fbx.no_skeleton");
}

/// How far a joint gets from the world position that ufbx itself gives its node, as a share of the
/// largest coordinate. Float32 has about 1e-7 of that for each joint in a chain.
fn furthest_from_ufbx(bytes: &[u8]) -> f32 {
    let clip = try_read(bytes).unwrap().remove(0);
    let scene = ufbx::load_memory(bytes, ufbx::LoadOpts::default()).unwrap();
    let positions = world_positions(&clip.skeleton, &clip.poses);
    let mut worst = 0.0_f32;
    for (frame, positions) in positions.chunks(clip.skeleton.len()).enumerate() {
        let time = clip.start_s + frame as f64 / clip.fps;
        let posed = ufbx::evaluate_scene(&scene, &scene.anim, time, Default::default()).unwrap();
        for (joint, found) in clip.skeleton.iter().zip(positions) {
            let world = posed.find_node(&joint.name).unwrap().node_to_world;
            let expected = nalgebra::Vector3::new(world.m03, world.m13, world.m23).cast::<f32>();
            worst = worst.max((found - expected).norm());
        }
    }
    assert!(clip.poses.frames() > 1);
    worst / positions.iter().map(Vec3::amax).fold(0.0, f32::max)
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn a_real_binary_file_moves_as_ufbx_evaluates_it() {
    let path = corpus("fbx/cmu_91_48.fbx");
    let bytes = std::fs::read(path).unwrap();
    let worst = furthest_from_ufbx(&bytes);
    assert!(worst < 2e-6, "{worst}");
    assert_eq!(try_read(&bytes[..bytes.len() / 2]).unwrap_err().code(), "fbx.damaged");
    damage(&bytes, 4999);
}

#[test]
fn keys_timed_in_milliseconds_are_refused_until_their_rate_is_stated() {
    let read = |step: f64, fps| {
        let mut document = bending([""; 3]);
        let layer = document.take("long");
        let keys = Vec::from_iter((0..30).map(|key| (f64::from(key) * step, f64::from(key))));
        document.animate(layer, 1, "Lcl Rotation|X", &keys);
        let overrides = Overrides { fps, ..Overrides::default() };
        let clips = read_with(document.text().as_bytes(), &overrides, &Limits::default());
        clips.map(|mut clips| clips.pop().unwrap())
    };
    let error = read(40.0, None).unwrap_err();
    assert!(error.to_string().contains("in milliseconds (25 fps)"), "{error}");
    let (stated, meant) = (read(40.0, Some(25.0)).unwrap(), read(0.04, None).unwrap());
    assert_eq!((stated.fps, stated.poses.frames()), (25.0, 30));
    let mut pairs = stated.poses.rotations.iter().zip(&meant.poses.rotations);
    assert!(pairs.all(|(a, b)| crate::math::angle_between(a, b) < 1e-4));
}

#[test]
fn clusters_give_the_bind_pose_and_capsules_in_either_handedness() {
    for (axis_sign, x) in [(1.0, 1.0), (-1.0, -1.0)] {
        let mut document = Document::default();
        let axes = [("UpAxis", 1.0), ("FrontAxis", 2.0), ("CoordAxis", 0.0)];
        let signs = [("UpAxisSign", 1.0), ("FrontAxisSign", 1.0), ("CoordAxisSign", axis_sign)];
        document.settings = axes.iter().chain(&signs).map(|&(name, it)| number(name, it)).collect();
        let [base, elbow, _] = arm(&mut document, 0, [&vector("Lcl Scaling", [2.0; 3]), "", ""]);
        for (bone, radians) in [(base, 0.0), (elbow, 0.5)] {
            let bind = from_axis_angle(Vec3::z(), radians).to_homogeneous();
            // A box along X, whose long edges are 0.5 from its axis.
            let corner = |at: usize| {
                let [x, y, z] = [0, 1, 2].map(|bit| (at >> bit & 1) as f32);
                (bind * Vec3::new(3.0 * x, 0.6 * y - 0.3, 0.8 * z - 0.4).push(1.0)).xyz().data.0[0]
            };
            let vertices: Vec<f32> = (0..8).flat_map(corner).collect();
            document.skin(bone, &vertices, bind.as_slice(), bind.transpose().as_slice());
        }
        let skin = read(&document).remove(0).skin.unwrap();
        let elbow = &skin.joints["elbow"];
        assert!(angle_between(&elbow.bind, &from_axis_angle(Vec3::z(), 0.5 * x)) < 1e-4);
        let capsule = elbow.capsule.unwrap();
        assert!((capsule.ends[0] + capsule.ends[1] - Vec3::x() * 6.0 * x).norm() < 1e-3);
        assert!((capsule.radius - 1.0).abs() < 1e-3);
        assert_eq!((elbow.deforms, skin.joints["hand"].deforms), (Some(true), Some(false)));
    }
}
