use super::super::{Breakage, Gaps};
use super::*;
use crate::formats::npz::archive::ArchiveWriter;
use crate::formats::{Context, Format, NoSideFiles};
use crate::motion::Limits;
use crate::rig::tests::figure::parse;

type Entry<'a> = (&'a str, &'a [usize], &'a [f64]);

const POSITIONS: Entry = ("positions", &[1, 2, 3], &[0.0, 0.0, 0.0, 100.0, 200.0, 300.0]);
const FPS: Entry = ("fps", &[], &[50.0]);

fn read(name: &str, bytes: &[u8], rule: &str, gaps: Gaps) -> Result<Track> {
    let (overrides, limits) = (parse(rule), Limits::default());
    let context = Context { overrides: &overrides, limits: &limits, side_files: &NoSideFiles };
    Track::read("take", Format::of(name).unwrap(), bytes, &context, gaps)?.remove(0).1
}

fn npz(entries: &[Entry], rule: &str) -> Result<Track> {
    let mut writer = ArchiveWriter::new();
    for &(key, shape, values) in entries {
        writer.numbers(key, shape, values).unwrap();
    }
    read("a.npz", &writer.finish().unwrap(), rule, Gaps::Fail)
}

/// Twenty frames, with `odd` in place of one.
fn bvh(frame: usize, odd: &str, gaps: Gaps) -> Track {
    let mut text = "HIERARCHY\nROOT a\n{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition \
        Zrotation Xrotation Yrotation\nEnd Site\n{\nOFFSET 0 1 0\n}\n}\nMOTION\nFrames: 20\n\
        Frame Time: 0.05\n"
        .to_owned();
    text.extend((0..20).flat_map(|at| [if at == frame { odd } else { "0 1 0 0 0 0" }, "\n"]));
    read("a.bvh", text.as_bytes(), "unit = 'm'\nup = 'y'", gaps).unwrap()
}

#[test]
fn a_gap_is_mended_in_a_reference_and_fatal_in_a_candidate() {
    let reference = bvh(7, "nan 1 0 0 0 0", Gaps::Mend);
    for odd in ["nan 1 0 0 0 0", "0 1 0 0 nan 0", "1e30 1 0 0 0 0"] {
        for frame in [0, 1, 7, 19] {
            let candidate = bvh(frame, odd, Gaps::Fail);
            let pair = pair(&reference, &candidate, &PairOptions::default()).unwrap();
            assert_eq!(pair.broken_at, Some((frame, Breakage::NotFinite)));
            assert_eq!(curve(&pair, Measure::PositionRmse).map_or(0, <[f32]>::len), frame);
            assert_eq!(codes(&pair).contains(&"clip.gaps_filled"), frame > 0);
        }
    }
}

#[test]
fn a_lost_position_is_not_taken_from_the_rotations() {
    let mut positions = [0.0, 0.0, 0.0, 0.0, 1.0, 0.0].repeat(4);
    positions[2 * 6 + 4] = f64::NAN;
    let rotations = [1.0, 0.0, 0.0, 0.0].repeat(8);
    let entries: [Entry; 4] = [
        ("positions", &[4, 2, 3], &positions),
        ("quaternions", &[4, 2, 4], &rotations),
        ("parents", &[2], &[-1.0, 0.0]),
        FPS,
    ];
    let track = npz(&entries, "quaternion_order = 'wxyz'\nrotation_space = 'local'").unwrap();
    assert!(matches!(track, Track::Broken(Some(before)) if before.frames() == 2));
}

#[test]
fn points_are_read_with_their_keys_and_a_rules_space() {
    let entries: [Entry; 7] = [
        POSITIONS,
        FPS,
        ("masses", &[2], &[1.0, 2.0]),
        ("fixed", &[2], &[1.0, 0.0]),
        ("edges", &[1, 2], &[1.0, 0.0]),
        ("contacts", &[1, 2], &[0.2, 0.9]),
        ("faces", &[0], &[]),
    ];
    let Track::Points(points) = npz(&entries, "unit = 'cm'\nup = 'z'").unwrap() else { panic!() };
    assert_eq!((points.fps, points.at(0)[1]), (50.0, Vec3::new(1.0, 3.0, -2.0)));
    assert_eq!((points.masses, points.fixed), (Some(vec![1.0, 2.0]), Some(vec![true, false])));
    assert_eq!((points.edges, points.contacts.unwrap().values), (Some(vec![[1, 0]]), vec![0, 1]));
    assert!(points.notes[0].message().starts_with("passed over `faces`"));

    let cloth = npz(&[("positions", &[1, 5000, 3], &vec![0.0; 15000]), FPS], "");
    assert!(matches!(cloth, Ok(Track::Points(_))));
    assert!(matches!(
        npz(&[POSITIONS, FPS, ("parents", &[2], &[-1.0, 0.0])], ""),
        Ok(Track::Clip(_))
    ));
}

#[test]
fn bad_arrays_are_refused_by_name() {
    let cases: [(Entry, &str); 9] = [
        (("masses", &[1], &[1.0]), "npz.shape"),
        (("masses", &[2], &[1.0, -1.0]), "points.bad_value"),
        (("masses", &[2], &[1.0, f64::NAN]), "points.bad_value"),
        (("fixed", &[2], &[0.0, 2.0]), "points.bad_value"),
        (("edges", &[1, 2], &[0.0, 2.0]), "points.bad_value"),
        (("edges", &[1, 2], &[0.0, 0.5]), "npz.type"),
        (("triangles", &[1, 2], &[0.0, 1.0]), "npz.shape"),
        (("energy", &[2], &[0.0, 1.0]), "npz.shape"),
        (("contacts", &[2], &[0.0, 1.0]), "npz.shape"),
    ];
    for (entry, code) in cases {
        let error = npz(&[POSITIONS, FPS, entry], "").unwrap_err();
        assert!(error.code() == code && error.message().contains(entry.0), "{error}");
    }
    assert_eq!(npz(&[POSITIONS], "").unwrap_err().code(), "npz.no_rate");
}
