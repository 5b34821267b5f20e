use std::io::{Cursor, Write};

use super::*;
use crate::testing::assert_invariants;

/// Whatever is not refused must be a sound clip.
pub(super) fn survive(read: Result<RawClip>) {
    if let Ok(clip) = read.and_then(|raw| crate::rig::conform(raw, &Overrides::default())) {
        assert_invariants(&clip);
    }
}

#[test]
fn a_shape_mismatch_names_the_key_and_both_shapes() {
    let mut sample = Sample::new();
    sample.rotations.truncate(4 * JOINTS.len());
    sample.refusal("npz.shape", &["`rotations` has shape (4, 5, 4)", "(6, 5, 4)", "(6, 5, 3)"]);
    for key in ["contacts", "root_velocity"] {
        let others = vec![(key, vec![FRAMES, 2], vec![0.0; FRAMES * 2])];
        Sample { others, ..Sample::new() }.refusal("npz.shape", &[key, "(6, 2)", "(6, 5, 3)"]);
    }
}

#[test]
fn other_files_are_refused_for_what_they_are() {
    let refusal = |keys: &[&str]| {
        let mut npz = ArchiveWriter::new();
        keys.iter().for_each(|key| npz.numbers(key, &[], &[0_u8]).unwrap());
        Sample::new().read_bytes(&npz.finish().unwrap()).unwrap_err().to_string()
    };
    assert!(refusal(&["images", "labels"]).contains("holds `images`, `labels`, which is no known"));
    assert!(refusal(&[]).ends_with("[npz.unknown_layout]"));
    assert!(refusal(&["positions", "metadata"]).starts_with("`rotations` is missing"));
    for bytes in [&b"\x93NUMPY\x01\x00"[..], b"\x80\x04N."] {
        assert_eq!(Sample::new().read_bytes(bytes).unwrap_err().code(), "npz.not_an_archive");
    }
}

#[test]
fn limits_are_kept() {
    let with = |limits| Sample { limits, ..Sample::new() };
    with(Limits { joints: 4, ..Limits::default() }).refusal("limit.joints", &[]);
    with(Limits { depth: 3, ..Limits::default() }).refusal("limit.depth", &[]);
    with(Limits { joint_frames: 29, ..Limits::default() }).refusal("limit.joint_frames", &[]);
}

#[test]
fn a_cut_or_changed_archive_is_refused_or_unchanged() {
    let sample = Sample::new();
    let (bytes, truth) = (sample.bytes(), sample.read().unwrap());
    for at in 0..bytes.len() {
        survive(sample.read_bytes(&bytes[..at]));
        for mask in [0x01, 0xff] {
            let mut changed = bytes.clone();
            changed[at] ^= mask;
            if let Ok(raw) = sample.read_bytes(&changed) {
                assert_eq!(raw.poses, truth.poses, "byte {at}");
            }
        }
    }
}

#[test]
fn a_cut_or_changed_skeleton_never_panics() {
    let text = skeleton_text(&joint_list()).into_bytes();
    for at in 0..text.len() {
        assert!(Sample::new().with_skeleton(&text[..at]).read().is_err());
        for byte in *b"0e-" {
            let mut changed = text.clone();
            changed[at] = byte;
            survive(Sample::new().with_skeleton(changed).read());
        }
    }
}

#[test]
fn extreme_values_and_sizes_never_panic() {
    for value in [0.0, 1e-40, 1e19, 3e38, f32::INFINITY, f32::NAN] {
        for step in [1, 7] {
            let mut sample = Sample::new();
            sample.positions.iter_mut().step_by(step).for_each(|position| *position *= value);
            survive(sample.read());
            let mut sample = Sample::new();
            sample.rotations.iter_mut().step_by(step).for_each(|q| *q = [value; 4]);
            survive(sample.read());
        }
    }
    for frames in [0, 1] {
        let mut sample = Sample::new();
        sample.positions.truncate(frames * JOINTS.len());
        sample.rotations.truncate(frames * JOINTS.len());
        assert_eq!(sample.read_true(&[]).poses.frames(), frames);
    }
    let lone =
        Sample { joints: 1, ..Sample::new() }.with_skeleton(skeleton_text(&joint_list()[..1]));
    lone.refusal("npz.ambiguous_rotations", &["quaternion_order"]);
}

#[test]
fn a_pickle_is_passed_over_unless_it_is_needed() {
    let with_pickle = |sample: &Sample, key: &str| {
        let mut zip = zip::ZipWriter::new_append(Cursor::new(sample.bytes())).unwrap();
        zip.start_file(format!("{key}.npy"), zip::write::SimpleFileOptions::DEFAULT).unwrap();
        let header = b"{'descr': '|O', 'fortran_order': False, 'shape': (), }\n";
        let parts = [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header, b"\x80\x04N."];
        zip.write_all(&parts.concat()).unwrap();
        sample.read_bytes(&zip.finish().unwrap().into_inner())
    };
    assert!(with_pickle(&Sample::new(), "extra").unwrap().notes.is_empty());
    assert_eq!(codes(&with_pickle(&Sample::new(), "contacts").unwrap().notes), ["npz.ignored"]);
    let error = with_pickle(&Sample { metadata: None, ..Sample::new() }, "metadata").unwrap_err();
    assert!(error.code() == "npz.bad_metadata" && error.message().contains("pickle"), "{error}");
}
