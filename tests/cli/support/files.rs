//! Input files, made from the samples.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{Project, repository};

pub const WALK: &str = "studio/walk1_subject1";
pub const RUN: &str = "studio/run1_subject1";
pub const JUMP: &str = "studio/jump1_subject1";
/// In inches with Z up, and with a pelvis that moves below a still root.
pub const GAME_WALK: &str = "game/walk1_subject4";

pub fn sample_path(id: &str) -> String {
    repository(&format!("data/samples/{id}.bvh"))
}

pub fn sample(id: &str) -> String {
    std::fs::read_to_string(sample_path(id)).unwrap()
}

/// A BVH text with other frame lines.
pub fn with_rows(bvh: &str, change: impl FnOnce(Vec<&str>) -> Vec<String>) -> String {
    let (hierarchy, motion) = bvh.split_once("Frames:").unwrap();
    let lines: Vec<&str> = motion.lines().collect();
    let rows = change(lines[2..].to_vec());
    format!("{hierarchy}Frames: {}\n{}\n{}\n", rows.len(), lines[1], rows.join("\n"))
}

pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The contact labels of [`npz`], flat.
pub fn contact_labels(frames: usize) -> Vec<u8> {
    (0..frames * 4).map(|index| u8::from(index % 7 < 3)).collect()
}

/// A 30 fps sample as another program would save it: with contacts, and without its skeleton.
pub fn npz(id: &str) -> Vec<u8> {
    let clip = posemill::load_all(sample_path(id)).unwrap().remove(0);
    let floats = |array: ndarray::Array3<f32>| {
        let bytes: Vec<u8> = array.iter().flat_map(|value| value.to_le_bytes()).collect();
        npy("<f4", &format!("{:?}", array.dim()), &bytes)
    };
    let contacts = npy("|u1", &format!("({}, 4)", clip.frames()), &contact_labels(clip.frames()));
    zip(&[
        ("positions.npy", &floats(clip.positions())),
        ("rotations.npy", &floats(clip.rotations())),
        ("contacts.npy", &contacts),
        ("metadata.npy", &npy("|S11", "()", br#"{"fps": 30}"#)),
    ])
}

pub fn npy(dtype: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}}}");
    let header = format!("{header:117}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

/// The `skeleton.json` of the studio's first subject, with `root` as the name of its root.
pub fn skeleton_json(root: &str) -> String {
    let folder = Project::new();
    posemill::save(&posemill::load_all(sample_path(WALK)).unwrap()[0], folder.path("a.npz"))
        .unwrap();
    folder.read("skeleton.json").replace("Hips", root)
}
