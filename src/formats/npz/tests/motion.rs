use super::*;
use crate::motion::{QuaternionOrder, RotationSpace, Unit, Up};

fn stored_as(mut sample: Sample, xyzw: bool, world: bool) -> Sample {
    if world {
        sample.rotations = sample.world.iter().map(|place| to_wxyz(&place.rotation)).collect();
    }
    sample.rotations.iter_mut().for_each(|q| q.rotate_left(usize::from(xyzw)));
    sample
}

const READINGS: [(bool, bool); 4] = [(false, false), (true, false), (false, true), (true, true)];

#[test]
fn each_of_the_four_readings_is_told_from_the_positions() {
    for (xyzw, world) in READINGS {
        let notes: &[&str] = if xyzw || world { &["npz.rotation_reading"] } else { &[] };
        let raw = stored_as(Sample::new(), xyzw, world).read_true(notes);
        assert_eq!(
            (raw.fps, raw.unit, raw.up, raw.poses.translated_joints()),
            (30.0, None, None, &[0][..])
        );
    }
}

#[test]
fn bad_quaternions_mislead_no_reading_and_are_left_for_repair() {
    for (xyzw, world) in READINGS {
        let mut sample = stored_as(Sample::new(), xyzw, world);
        for (index, q) in sample.rotations.iter_mut().enumerate() {
            *q = q.map(|value| value * [-1.0, 1.5, 0.9][index % 3]);
        }
        (sample.rotations[8], sample.rotations[17]) = ([0.0; 4], [f32::NAN; 4]);
        let raw = sample.read().unwrap();
        assert_eq!(raw.poses.translated_joints(), [0]);
        for (index, (got, want)) in raw.poses.rotations.iter().zip(&sample.local).enumerate() {
            let is_gap = index == 8 || index == 17 || (world && index == 18);
            assert_eq!(got.coords.norm().is_normal(), !is_gap, "{index}");
            let length = got.coords.dot(&want.coords).abs();
            assert!(is_gap || (length - [1.0, 1.5, 0.9][index % 3]).abs() < 1e-5, "{index}");
        }
    }
}

#[test]
fn where_nothing_decides_a_rule_or_the_metadata_must() {
    // Only a leaf turns, and a leaf's rotation moves no position.
    let leaf = |_, joint| Quat::from_euler_angles(if joint == 3 { 0.5 } else { 0.0 }, 0.0, 0.0);
    Sample::posed(leaf).read_true(&[]);

    // The last joint that has a child turns too, so now local and world differ.
    let bent = |_, joint| Quat::from_euler_angles(if joint >= 2 { 0.5 } else { 0.0 }, 0.0, 0.0);
    let mut sample = Sample::posed(bent);
    sample.refusal("npz.ambiguous_rotations", &["rotation_space", "local wxyz", "world wxyz"]);
    sample.overrides.rotation_space = Some(RotationSpace::Local);
    sample.read_true(&[]);
    sample.overrides.rotation_space = None;
    sample.metadata = Some(r#"{"fps": 30, "rotation_space": "local"}"#.to_owned());
    sample.read_true(&[]);
}

#[test]
fn positions_outweigh_the_metadata_and_a_rule_outweighs_both() {
    let mut sample = Sample::new();
    sample.metadata = Some(r#"{"fps": 30, "quaternion_order": "xyzw"}"#.to_owned());
    sample.read_true(&["npz.rotation_reading"]);

    sample.overrides.quaternion_order = Some(QuaternionOrder::Xyzw);
    sample.refusal("npz.no_reading_fits", &["quaternion_order"]);
    sample.overrides.rotation_space = Some(RotationSpace::Local);
    let raw = sample.read().unwrap();
    assert_eq!(raw.poses.rotations[0].w, sample.rotations[0][3]);
    assert!(codes(&raw.notes).contains(&"npz.translations_from_positions"));
    assert_close(&world_positions(&raw.skeleton, &raw.poses), &sample.positions);
}

#[test]
fn a_joint_that_slides_keeps_its_positions() {
    let mut sample = stored_as(Sample::new(), true, true);
    for (frame, positions) in sample.positions.chunks_mut(JOINTS.len()).enumerate() {
        positions[1..4].iter_mut().for_each(|position| position.z += frame as f32);
    }
    let raw = sample.read_true(&["npz.rotation_reading", "npz.translations_from_positions"]);
    assert_eq!(raw.poses.translated_joints(), [0, 1]);
}

#[test]
fn a_skeleton_of_another_size_or_build_gives_way_to_the_positions() {
    let mut sample = Sample::new();
    sample.positions.iter_mut().for_each(|position| *position *= 100.0);
    assert_eq!(sample.read_true(&["npz.skeleton_scaled"]).poses.translated_joints(), [0]);

    let mut joints = joint_list();
    joints[3]["offset"] = json!([0, -0.45, 0]);
    let sample = Sample::new().with_skeleton(skeleton_text(&joints));
    assert_eq!(sample.read_true(&["npz.offsets_from_positions"]).poses.translated_joints(), [0]);
}

#[test]
fn the_rounding_of_float16_is_not_taken_for_sliding() {
    let (sample, mut npz) = (Sample::new(), ArchiveWriter::new());
    let positions: &[f32] = bytemuck::cast_slice(&sample.positions);
    for (key, width, values) in
        [("positions", 3, positions), ("rotations", 4, sample.rotations.as_flattened())]
    {
        let halves: Vec<_> = values.iter().map(|&value| half::f16::from_f32(value)).collect();
        npz.numbers(key, &[FRAMES, JOINTS.len(), width], &halves).unwrap();
    }
    npz.texts("metadata", &[1], &[r#"{"fps": 30}"#]).unwrap();
    let raw = sample.read_bytes(&npz.finish().unwrap()).unwrap();
    assert_eq!((raw.poses.translated_joints(), codes(&raw.notes)), (&[0][..], vec![]));
}

#[test]
fn a_lost_position_is_a_gap_only_at_the_root() {
    let mut sample = Sample::new();
    (sample.positions[5].x, sample.positions[12].y) = (f32::NAN, f32::NAN);
    let raw = sample.read().unwrap();
    assert!(raw.poses.translations[1].x.is_nan() && raw.poses.translated_joints() == [0]);
    assert_eq!(codes(&raw.notes), ["npz.positions_from_rotations"]);
}

#[test]
fn the_rate_follows_the_duration_only_where_they_disagree() {
    let cases = [
        (json!({"fps": 30, "duration_sec": 0.2}), 30.0, None),
        (json!({"fps": 30, "duration_sec": 0.17}), 30.0, None),
        (json!({"fps": "30", "duration_sec": null}), 30.0, None),
        (json!({"fps": 30, "duration_sec": 0}), 30.0, Some("npz.ignored")),
        (json!({"fps": 30, "duration_sec": 0.25}), 24.0, Some("npz.rate_from_duration")),
        (json!({"duration_sec": 0.5}), 12.0, Some("npz.rate_from_duration")),
    ];
    for (metadata, fps, note) in cases {
        let mut sample = Sample { metadata: Some(metadata.to_string()), ..Sample::new() };
        assert_eq!(sample.read_true(note.as_slice()).fps, fps);
        sample.overrides.fps = Some(50.0);
        assert_eq!(sample.read().unwrap().fps, 50.0);
    }
}

#[test]
fn a_rule_makes_up_for_metadata_without_a_rate() {
    let cases = [
        (None, "npz.missing_key"),
        (Some("{'fps': 30}"), "npz.bad_metadata"),
        (Some(r#"{"fps": -1}"#), "npz.no_rate"),
    ];
    for (metadata, code) in cases {
        let mut sample = Sample { metadata: metadata.map(str::to_owned), ..Sample::new() };
        sample.refusal(code, &["`metadata`"]);
        sample.overrides.fps = Some(50.0);
        assert_eq!(sample.read_true(metadata.map(|_| "npz.ignored").as_slice()).fps, 50.0);
    }
}

#[test]
fn a_stated_unit_and_up_axis_are_passed_on() {
    let metadata = json!({"fps": 30, "units": "centimeters", "up_axis": "Z"}).to_string();
    let raw = Sample { metadata: Some(metadata), ..Sample::new() }.read_true(&[]);
    assert_eq!((raw.unit, raw.up), (Unit::new(0.01), Some(Up::Z)));
}

#[test]
fn supplied_contacts_are_kept_and_probabilities_are_rounded_aloud() {
    for (row, note) in
        [([1.0, 0.0, 0.0, 1.0], None), ([0.9, 0.1, 0.0, 1.0], Some("npz.contacts_rounded"))]
    {
        let others = vec![("contacts", vec![FRAMES, 4], row.repeat(FRAMES))];
        let raw = Sample { others, ..Sample::new() }.read_true(note.as_slice());
        assert_eq!(raw.source_contacts.unwrap().values, [1, 0, 0, 1].repeat(FRAMES));
    }
}
