//! Damage to the layouts other than Sequence. python/tests/test_npz.py checks their motion.

use std::io::{Cursor, Read};

use super::damage::survive;
use super::*;
use crate::formats::npz::{read_npy, smpl};

type Arrays = Vec<(&'static str, Vec<usize>, Vec<f32>)>;

fn pack(arrays: &Arrays) -> Vec<u8> {
    let mut npz = ArchiveWriter::new();
    arrays.iter().for_each(|(key, shape, values)| npz.numbers(key, shape, values).unwrap());
    npz.finish().unwrap()
}

/// Named joints with and without parents, positions with parents or in a joint set, and AMASS.
fn files() -> Vec<Arrays> {
    let (sample, joints) = (Sample::new(), JOINTS.len());
    let at = ("joints", vec![FRAMES, joints, 3], bytemuck::cast_slice(&sample.positions).to_vec());
    let turns = ("quaternions", vec![FRAMES, joints, 4], sample.rotations.concat());
    let parents = ("parents", vec![joints], JOINTS.map(|joint| joint.1 as f32).to_vec());
    let fps = ("fps", vec![], vec![30.0]);
    let mut rest: Vec<Vec3> = Vec::new();
    for joint in smpl::joints(smpl::BODY) {
        rest.push(joint.offset + joint.parent.map_or(Vec3::y(), |parent| rest[parent]));
    }
    let coco = [15, 15, 15, 15, 15, 16, 17, 18, 19, 20, 21, 1, 2, 4, 5, 7, 8];
    let coco = coco.map(|joint| <[f32; 4]>::from(rest[joint].push(1.0))).concat();
    let frames_last = rest.iter().flatten().flat_map(|&value| [value; 2]).collect();
    vec![
        vec![at.clone(), turns.clone(), parents.clone(), fps.clone()],
        vec![at.clone(), turns, fps.clone()],
        vec![at, parents, fps.clone()],
        vec![("joints", vec![2, 22, 3], bytemuck::cast_slice(&rest).repeat(2))],
        vec![("keypoints3d", vec![9, 17, 4], coco.repeat(9)), fps],
        vec![("motion", vec![1, 22, 3, 2], frames_last), ("lengths", vec![1], vec![2.0])],
        amass(),
    ]
}

fn amass() -> Arrays {
    vec![
        ("poses", vec![2, 72], vec![0.1; 144]),
        ("trans", vec![2, 3], vec![0.9; 6]),
        ("betas", vec![1], vec![0.5]),
        ("fps", vec![], vec![30.0]),
    ]
}

/// The file with each array in turn missing, empty, of another shape, or holding extreme values.
fn damaged(arrays: &Arrays) -> Vec<Vec<u8>> {
    let mut files = Vec::new();
    for (index, (_, shape, values)) in arrays.iter().enumerate() {
        let mut with = |shape: Vec<usize>, values: Vec<f32>| {
            let mut changed = arrays.clone();
            (changed[index].1, changed[index].2) = (shape, values);
            files.push(pack(&changed));
        };
        with(vec![values.len()], values.clone());
        for axis in 0..shape.len() {
            with([&shape[..axis], &[0], &shape[axis + 1..]].concat(), Vec::new());
        }
        for value in [0.0, -7.0, 1e-40, 1e19, 3e38, f32::NAN] {
            for step in [1, 7] {
                let mut values = values.clone();
                values.iter_mut().step_by(step).for_each(|own| *own = value);
                with(shape.clone(), values);
            }
        }
        files.push(pack(&[&arrays[..index], &arrays[index + 1..]].concat()));
    }
    files
}

#[test]
fn damage_to_any_layout_is_refused_or_gives_a_sound_clip() {
    let sample = Sample::new();
    for arrays in files() {
        let bytes = pack(&arrays);
        sample.read_bytes(&bytes).unwrap();
        assert!((0..bytes.len()).step_by(13).all(|end| sample.read_bytes(&bytes[..end]).is_err()));
        damaged(&arrays).iter().for_each(|bytes| survive(sample.read_bytes(bytes)));
    }
}

#[test]
fn a_damaged_body_model_never_panics() {
    let parents =
        smpl::joints(smpl::SMPL).into_iter().map(|it| it.parent.map_or(-1.0, |p| p as f32));
    let model = vec![
        ("J_regressor", vec![24, 2], (0..48).map(|n| n as f32 / 48.0).collect()),
        ("v_template", vec![2, 3], vec![0.3; 6]),
        ("shapedirs", vec![2, 3, 1], vec![0.1; 6]),
        ("kintree_table", vec![2, 24], parents.chain([0.0; 24]).collect()),
    ];
    let read = |model: Vec<u8>| {
        let overrides = Overrides { body_model: Some("model.npz".into()), ..Overrides::default() };
        Sample { overrides, around: Around(vec![("model.npz", model)]), ..Sample::new() }
            .read_bytes(&pack(&amass()))
    };
    assert!(read(pack(&model)).unwrap().notes.iter().all(|note| note.code().starts_with("rig.up")));
    damaged(&model).into_iter().for_each(|model| survive(read(model)));
}

#[test]
fn a_cut_npy_is_refused() {
    let (mut bytes, Sample { overrides, limits, around, .. }) = (Vec::new(), Sample::new());
    let mut zip = zip::ZipArchive::new(Cursor::new(pack(&files()[3]))).unwrap();
    zip.by_index(0).unwrap().read_to_end(&mut bytes).unwrap();
    let context = Context { overrides: &overrides, limits: &limits, side_files: &around };
    assert_eq!(read_npy(&bytes, &context).unwrap()[0].poses.frames(), 2);
    for end in 0..bytes.len() {
        assert_eq!(read_npy(&bytes[..end], &context).unwrap_err().code(), "npz.damaged");
    }
}
