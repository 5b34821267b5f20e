use super::*;
use crate::formats::bvh::tests::real_files::{assert_close, second_opinion};
use crate::formats::bvh::tests::{ARM, chain, clip, codes, names, positions};
use crate::math::Quat;
use crate::motion::{Overrides, Poses, RawClip, Unit, Up};
use crate::testing::corpus;

/// Takes a clip as it stands to be in metres and Y up.
fn checked(raw: RawClip) -> Clip {
    let stated = Overrides { unit: Some(Unit::METRE), up: Some(Up::Y), ..Overrides::default() };
    crate::rig::conform(raw, &stated).unwrap()
}

/// One frame of joints at their offsets, which differ.
fn still(joints: &[(&str, Option<usize>)]) -> Clip {
    let joint = |(n, &(name, parent))| Joint::new(name, parent, Vec3::x() * n as f32);
    let joints: Vec<Joint> = joints.iter().enumerate().map(joint).collect();
    let poses =
        Poses::new(joints.len(), vec![Quat::identity(); joints.len()], vec![0], vec![Vec3::y()]);
    let skeleton = Skeleton::new(joints, &Limits::default(), &mut Vec::new()).unwrap();
    checked(RawClip::new(skeleton, poses, 30.0))
}

fn text(clip: &Clip) -> String {
    String::from_utf8(write(clip).unwrap().bytes).unwrap()
}

#[test]
fn the_skeleton_and_the_motion_survive() {
    let source = checked(clip(ARM));
    let written = write(&source).unwrap();
    let back = clip(&written.bytes);
    assert_eq!((&back.skeleton, back.fps), (source.skeleton(), 30.0));
    assert!(written.notes.is_empty() && back.notes.is_empty());
    assert_close(&second_opinion(&written.bytes), source.world_positions());
}

#[test]
fn the_unit_and_up_axis_are_those_of_the_source() {
    let mut source = checked(clip(ARM.replace("OFFSET 0 0 0", "OFFSET 1 2 3")));
    source.provenance.unit = Unit::new(0.01).unwrap();
    source.provenance.up = Up::Z;
    let text = text(&source);
    let z_up = |at: &Vec3| 100.0 * Vec3::new(at.x, -at.z, at.y);
    let want: Vec<Vec3> = source.world_positions().iter().map(z_up).collect();
    assert_close(&second_opinion(text.as_bytes()), &want);
    let back = clip(text).skeleton;
    assert_eq!(back[0].offset, Vec3::new(100.0, -300.0, 200.0));
    assert_eq!((back[1].offset, back[2].end_site), (200.0 * Vec3::x(), Some(50.0 * Vec3::x())));
}

#[test]
fn a_spin_is_written_without_jumps() {
    let rows = ["0 100 0", "0 170 0", "0 -120 0", "0 -50 0", "0 20 0"];
    let text =
        text(&checked(clip(chain(&[("0 0 0", "Zr Yr Xr")], &[&["0 30 0"], &rows[..]].concat()))));
    let middle = |line: &str| line.split(' ').nth(4).unwrap().parse::<f32>().unwrap().round();
    let got: Vec<f32> = text.lines().rev().take(6).map(middle).collect();
    assert_eq!(got, [380.0, 310.0, 240.0, 170.0, 100.0, 30.0]);
}

#[test]
fn any_rate_reads_back() {
    let mut source = still(&[("a", None)]);
    for fps in [30.0, 120.0, 30_000.0 / 1001.0, 29.97, 29.99, 100.0 / 3.0, 1234.5, 1.25, 5000.0] {
        source.set_motion(source.poses().clone(), fps);
        let back = clip(text(&source));
        // 29.97 is 30000/1001 to within float32 rounding, and may be read as that.
        let allowed = if fps == 29.97 { 1.1e-6 } else { 1e-15 };
        assert!(
            (back.fps / fps - 1.0).abs() < allowed && back.notes.is_empty(),
            "{fps} {}",
            back.fps
        );
    }
    assert_eq!(frame_time(30.0), "0.0333333");
}

#[test]
fn joints_are_put_in_depth_first_order() {
    let source = still(&[("a", None), ("b", Some(0)), ("c", Some(0)), ("d", Some(1))]);
    let written = write(&source).unwrap();
    let back = clip(&written.bytes);
    assert_eq!(
        (names(&back), codes(&written.notes)),
        (vec!["a", "b", "d", "c"], vec!["bvh.joints_reordered"])
    );
    assert_close(&positions(&back), &[0, 1, 3, 2].map(|joint| source.positions_at(0)[joint]));
}

#[test]
fn no_name_can_break_the_file() {
    let source = still(&[("a\n}", None), ("a {", Some(0)), ("a__", Some(1)), (" é ", Some(2))]);
    let written = write(&source).unwrap();
    assert_eq!(names(&clip(&written.bytes)), ["a__", "a _", "a___2", "_é_"]);
    assert_eq!(codes(&written.notes)[0], "bvh.joints_renamed");
}

#[test]
fn channels_that_really_are_zero_are_not_read_back_as_additions() {
    let joints = [("0 9 0", "Xp Yp Zp"), ("0 2 0", "Xp Yp Zp")];
    for text in [chain(&joints[..1], &["1 1 1"]), chain(&joints, &["1 1 1 1 1 1"])] {
        let mut source = checked(clip(text));
        source.poses_mut().translations.fill(Vec3::new(0.001, 0.0, 0.0));
        let written = write(&source).unwrap();
        assert_close(&positions(&clip(&written.bytes)), source.world_positions());
        assert_eq!(codes(&written.notes), ["bvh.offsets_moved"]);
    }
}

#[test]
fn decimals_are_those_of_the_standard_formatter() {
    let written = |value: f64| {
        let mut bytes = Vec::new();
        push_decimal(&mut bytes, value);
        String::from_utf8(bytes).unwrap()
    };
    for value in [0.0, 1e-6, -0.25, 0.9999996, -171.350895, 123_456_789.5, 1e12, -3e38] {
        assert_eq!(written(value), format!("{value:.6}"));
    }
    assert_eq!(written(-1e-9), "0.000000");
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn real_files_read_back_the_same() {
    for file in [
        "lafan1/fallAndGetUp3_subject1.bvh",
        "blender/tpose.bvh",
        "blender/walk1.bvh",
        "bandai_namco/dataset-1_walk_normal_001.bvh",
        "mixed_orders/bvh_test3.bvh",
        "vicon_motionbuilder/zombie.bvh",
    ] {
        let path = corpus(file);
        let source = &crate::load_all(path).unwrap()[0];
        let back = clip(text(source));
        let (metres, up) = (source.provenance.unit.metres() as f32, source.provenance.up);
        let got: Vec<Vec3> = positions(&back).iter().map(|at| up.turn(at * metres)).collect();
        assert_close(&got, source.world_positions());
        assert!(back.fps == source.fps() && back.notes.is_empty(), "{file}");
    }
}
