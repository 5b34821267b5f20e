//! BVH and the npz layouts, as far as a checked clip.

use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;

use super::bundle::Bundle;
use super::{LIMITS, shipped};
use crate::base::Result;
use crate::formats::npz::archive::ArchiveWriter;
use crate::formats::{Context, Format};
use crate::motion::{Clip, Overrides};
use crate::rig;
use crate::testing::assert_invariants;

pub(super) fn bvh(bytes: &[u8]) -> bool {
    read(".bvh", bytes, &Bundle(Vec::new())).is_ok()
}

/// A whole npz, one npy array, or a bundle of an npz's arrays and the files beside it.
pub(super) fn npz(bytes: &[u8]) -> bool {
    let bundle = Bundle::split(bytes);
    match bytes {
        [b'P', b'K', ..] => read(".npz", bytes, &bundle).is_ok(),
        [0x93, ..] => read(".npy", bytes, &bundle).is_ok(),
        _ => zipped(&bundle).is_some_and(|npz| read(".npz", &npz, &bundle).is_ok()),
    }
}

fn read(name: &str, bytes: &[u8], side_files: &Bundle) -> Result<Clip> {
    read_with(name, bytes, &Overrides::default(), side_files)
}

pub(super) fn read_with(
    name: &str,
    bytes: &[u8],
    overrides: &Overrides,
    side_files: &Bundle,
) -> Result<Clip> {
    let context = Context { overrides, limits: &LIMITS, side_files };
    let raw = Format::require(name)?.read(bytes, &context)?.swap_remove(0);
    rig::conform(raw, overrides).inspect(assert_invariants)
}

pub(super) fn zipped(bundle: &Bundle) -> Option<Vec<u8>> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Stored);
    for (name, bytes) in bundle.0.iter().filter(|(name, _)| name.len() < 256) {
        zip.start_file(name, stored).ok()?;
        zip.write_all(bytes).ok()?;
    }
    Some(zip.finish().ok()?.into_inner())
}

/// A sample clip with all its frames.
pub(super) fn walk() -> Clip {
    let bytes = shipped("data/samples/studio/walk1_subject1.bvh");
    read(".bvh", &bytes, &Bundle(Vec::new())).expect("the sample is sound")
}

pub(super) fn bvh_seeds() -> Vec<Vec<u8>> {
    let first_frames = |sample: &str| {
        let text = String::from_utf8(shipped(&format!("data/samples/{sample}.bvh"))).unwrap();
        let (hierarchy, motion) = text.split_once("Frames:").unwrap();
        let lines: Vec<&str> = motion.lines().skip(1).take(4).collect();
        format!("{hierarchy}Frames: 3\n{}\n", lines.join("\n")).into_bytes()
    };
    let least = "HIERARCHY\r\nROOT a b\r\n{\r\nOFFSET 0 0 0\r\nCHANNELS 5 Xposition Zrotation \
        Xscale Yscale Zscale\r\nJOINT c {\r\nOFFSET 0 1e1 0\r\nCHANNELS 1 Xrotation\r\nEnd Site\r\n\
        {\r\nOFFSET 0 .5 0\r\n}\r\n}\r\n}\r\nMOTION\r\nFrames: 2\r\nFrame Time: .04\r\n\
        1\t2 1 1 1 3\r\n-1.5 2e0 1 1 1 +3\r\n";
    vec![first_frames("studio/walk1_subject1"), first_frames("game/run1_subject4"), least.into()]
}

pub(super) fn npz_seeds() -> Vec<Vec<u8>> {
    let clip = walk().slice(0..2);
    let own = Format::require(".npz").and_then(|npz| npz.write(&clip)).unwrap();
    let names: Vec<&str> = clip.names().collect();
    let parents: Vec<i32> = clip.parents().map(|at| at.map_or(-1, |at| at as i32)).collect();
    let (positions, rotations) = (clip.positions(), clip.rotations());
    let made = |fill: &dyn Fn(&mut ArchiveWriter) -> Result<()>| {
        let mut npz = ArchiveWriter::new();
        fill(&mut npz).and_then(|()| npz.finish()).unwrap()
    };
    let points = |npz: &mut ArchiveWriter| {
        npz.numbers("positions", positions.shape(), positions.as_slice().unwrap())?;
        npz.numbers("parents", &[names.len()], &parents)?;
        npz.texts("joint_names", &[names.len()], &names)?;
        npz.numbers("fps", &[], &[30.0])
    };
    let named = made(&|npz| {
        points(npz)?;
        npz.numbers("quaternions", rotations.shape(), rotations.as_slice().unwrap())
    });
    let amass = made(&|npz| {
        npz.numbers("poses", &[2, 72], &[0.1_f32; 144])?;
        npz.numbers("trans", &[2, 3], &[1.0_f64; 6])?;
        npz.numbers("betas", &[2], &[0.0_f32; 2])?;
        npz.texts("gender", &[], &["neutral"])?;
        npz.numbers("mocap_framerate", &[], &[120])
    });
    let mut seeds = vec![npz_bundle(&own.bytes, &own.side_files)];
    seeds.extend([&named, &amass, &made(&points)].map(|npz| npz_bundle(npz, &[])));
    seeds.push(amass);
    seeds
}

/// The arrays of an npz, and the files beside it.
pub(super) fn npz_bundle(npz: &[u8], side_files: &[crate::formats::SideFile]) -> Vec<u8> {
    let mut zip = zip::ZipArchive::new(Cursor::new(npz)).unwrap();
    let entry = |index| {
        let (mut entry, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().unwrap().to_string(), bytes)
    };
    let count = zip::ZipArchive::new(Cursor::new(npz)).unwrap().len();
    let arrays: Vec<_> = (0..count).map(entry).collect();
    let files = (arrays.iter().map(|(name, bytes)| (name, bytes)))
        .chain(side_files.iter().map(|file| (&file.name, &file.bytes)));
    Bundle(files.map(|(name, bytes)| (name.as_str(), bytes.as_slice())).collect()).join()
}
