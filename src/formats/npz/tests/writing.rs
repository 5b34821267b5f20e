use std::io::Cursor;

use ndarray::{Array2, Array3};
use ndarray_npy::NpzReader;

use super::*;
use crate::formats::Format;
use crate::formats::npz::write;
use crate::motion::{Clip, ContactPoint, Contacts, Flags, Joint, Unit, Up};

fn clip_of(sample: &Sample) -> Clip {
    let mut raw = sample.read().unwrap();
    let foot = &mut raw.skeleton.rest_pose_mut()[3];
    (foot.end_site, foot.order) = (Some(Vec3::new(0.0, 0.0, 0.2)), "YZX".parse().unwrap());
    foot.rest_rotation = sample.local[0];
    (raw.unit, raw.up) = (Some(Unit::METRE), Some(Up::Y));
    let mut clip = crate::rig::conform(raw, &Overrides::default()).unwrap();
    let point = |name: &str| ContactPoint { name: name.into(), joint: 3, offset: Vec3::zeros() };
    clip.body.contact_points = ContactPoint::HUMANOID.map(point).to_vec();
    clip
}

fn alone() -> Sample {
    Sample { around: Around(Vec::new()), ..Sample::new() }
}

#[test]
fn another_library_finds_the_motion() {
    let sample = Sample::new();
    let bytes = write(&clip_of(&sample)).unwrap().bytes;
    let mut npz = NpzReader::new(Cursor::new(bytes)).unwrap();
    assert_eq!(npz.names().unwrap(), ["positions", "rotations", "root_velocity", "metadata"]);
    let positions: Array3<f32> = npz.by_name("positions").unwrap();
    assert_close(bytemuck::cast_slice(positions.as_slice().unwrap()), &sample.positions);
    let rotations: Array3<f32> = npz.by_name("rotations").unwrap();
    assert!(
        rotations.iter().zip(sample.rotations.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-6)
    );
    let velocity: Array2<f32> = npz.by_name("root_velocity").unwrap();
    assert_close(bytemuck::cast_slice(velocity.as_slice().unwrap()), &[Vec3::z() * 1.5; FRAMES]);
}

#[test]
fn the_side_file_serves_a_reader_that_ignores_our_metadata() {
    let file = write(&clip_of(&Sample::new())).unwrap().side_files.remove(0);
    assert_eq!(file.name, "skeleton.json");
    Sample::new().with_skeleton(file.bytes).read_true(&[]);
}

#[test]
fn our_npz_alone_gives_back_the_unit_axes_and_rest_pose_of_its_source() {
    let mut sample = Sample::new();
    sample.positions[4].x += 0.1;
    let mut clip = clip_of(&sample);
    (clip.provenance.unit, clip.provenance.up) = (Unit::new(0.01).unwrap(), Up::Z);
    let bytes = write(&clip).unwrap().bytes;

    let raw = alone().read_bytes(&bytes).unwrap();
    assert_eq!((raw.unit, raw.up, codes(&raw.notes)), (Unit::new(0.01), Some(Up::Z), vec![]));
    assert_eq!(raw.poses.translated_joints(), [0, 4]);
    let z_up_cm = |p: &Vec3| Vec3::new(p.x, -p.z, p.y) * 100.0;
    let want: Vec<_> = sample.positions.iter().map(z_up_cm).collect();
    assert_close(&world_positions(&raw.skeleton, &raw.poses), &want);
    let foot = &raw.skeleton[3];
    assert_close(&[foot.end_site.unwrap()], &[Vec3::z() * 20.0]);
    assert_eq!(foot.order.to_string(), "YZX");
    assert!(angle_between(&foot.rest_rotation, &sample.local[0]) < 1e-6);

    let mut ruled = alone();
    (ruled.overrides.unit, ruled.overrides.up) = (Some(Unit::METRE), Some(Up::Y));
    let raw = ruled.read_bytes(&bytes).unwrap();
    assert_close(&world_positions(&raw.skeleton, &raw.poses), &sample.positions);
}

#[test]
fn heel_and_toe_become_one_foot_and_replace_supplied_contacts_aloud() {
    let mut clip = clip_of(&Sample::new());
    let round_trip = |clip: &Clip| {
        let written = write(clip).unwrap();
        let flags = alone().read_bytes(&written.bytes).unwrap().source_contacts.unwrap();
        (flags.at(FRAMES - 1).to_vec(), written.notes.len())
    };
    clip.annotations.source_contacts =
        Some(Flags { width: 4, values: [0, 0, 1, 0].repeat(FRAMES) });
    assert_eq!(round_trip(&clip), (vec![0, 0, 1, 0], 0));
    let touching = Flags { width: 6, values: [1, 0, 0, 1, 0, 1].repeat(FRAMES) };
    let (planted, ground_velocity) = (Flags::zeros(FRAMES, 6), Vec3::zeros());
    clip.annotations.contacts = Some(Contacts { touching, planted, ground_velocity });
    assert_eq!(round_trip(&clip), (vec![1, 1, 0, 1], 1));
}

#[test]
fn a_bvh_comes_back_from_npz_as_the_same_clip() {
    let load = |name: &str, bytes: &[u8]| {
        let Sample { overrides, limits, around, .. } = &alone();
        let context = Context { overrides, limits, side_files: around };
        let raw = Format::of(name).unwrap().read(bytes, &context).unwrap().remove(0);
        crate::rig::conform(raw, overrides).unwrap()
    };
    for name in ["studio/jump1_subject2.bvh", "game/turn1_subject4.bvh"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/samples").join(name);
        let source = load(name, &std::fs::read(path).unwrap());
        let back = load("clip.npz", &write(&source).unwrap().bytes);
        // The npz states its unit and axis, which makes it another rig.
        let provenance =
            crate::motion::Provenance { rig: source.provenance.rig, ..back.provenance };
        assert_eq!((provenance, back.fps()), (source.provenance, source.fps()));
        assert_eq!(back.poses().translated_joints(), source.poses().translated_joints());
        assert!(back.notes().iter().all(|note| !note.code().starts_with("npz.")));
        assert_close(back.world_positions(), source.world_positions());
        for (got, want) in back.skeleton().iter().zip(source.skeleton().iter()) {
            assert_eq!((&got.name, got.order), (&want.name, want.order));
            let lengths =
                |joint: &Joint| Vec::from_iter(joint.end_site.into_iter().chain([joint.offset]));
            assert_close(&lengths(got), &lengths(want));
            assert!(angle_between(&got.rest_rotation, &want.rest_rotation) < 1e-6);
        }
    }
}
