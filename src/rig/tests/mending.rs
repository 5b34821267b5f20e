//! Gaps, lengths, signs and absurd values.

use super::figure::{FRAMES, Figure, conformed, parse};
use crate::base::Error;
use crate::math::{Quat, Vec3, angle_between, from_wxyz, to_wxyz};
use crate::motion::{Clip, Joint, RawClip};
use crate::rig::{conform, revalidate};

/// One joint that turns and travels at a steady rate, so that interpolation is exact.
fn steady() -> RawClip {
    let mut raw = Figure(vec![Joint::new("only", None, Vec3::zeros())]).still();
    for frame in 0..FRAMES {
        raw.poses.rotations[frame] = Quat::new(Vec3::y() * 0.1 * frame as f32);
        raw.poses.translations[frame] = Vec3::x() * frame as f32;
    }
    raw
}

fn times(q: &mut Quat, factor: f32) {
    *q = from_wxyz(to_wxyz(q).map(|part| part * factor));
}

fn repairs(clip: &Clip) -> Vec<&str> {
    let notes = clip.notes().iter().filter(|note| note.code().starts_with("clip."));
    notes.map(|note| note.message()).collect()
}

fn refusal(raw: RawClip, rule: &str) -> Error {
    conform(raw, &parse(rule)).unwrap_err()
}

#[test]
fn clean_motion_keeps_its_bits() {
    let clip = conformed(steady());
    assert_eq!((clip.poses(), repairs(&clip)), (&steady().poses, vec![]));
}

#[test]
fn lengths_and_signs_are_fixed_and_counted() {
    let mut raw = steady();
    for (frame, factor) in [(3, 1.001), (4, 1e30), (9, -1.0), (10, -0.5)] {
        times(&mut raw.poses.rotations[frame], factor);
    }
    let (clip, want) = (conformed(raw), steady().poses.rotations);
    let mut pairs = clip.poses().rotations.iter().zip(&want);
    assert!(pairs.all(|(a, b)| (a.coords - b.coords).norm() < 1e-6));
    let [lengths, signs] = repairs(&clip)[..] else { panic!("{:?}", clip.notes()) };
    assert!(lengths.starts_with("scaled 3 ") && signs.starts_with("undid 2 "));
}

#[test]
fn short_gaps_are_interpolated_inside_and_held_at_the_ends() {
    let (mut raw, want) = (steady(), steady().poses);
    raw.poses.rotations[10..16].iter_mut().for_each(|q| times(q, 0.0));
    times(&mut raw.poses.rotations[0], f32::INFINITY);
    raw.poses.translations[5..8].fill(Vec3::new(0.0, f32::NAN, 0.0));
    raw.poses.translations[FRAMES - 1].x = f32::INFINITY;
    let clip = conformed(raw);
    for frame in 0..FRAMES {
        let (rotation, at) =
            (want.rotations[frame.max(1)], want.translations[frame.min(FRAMES - 2)]);
        assert!(angle_between(&clip.poses().rotations[frame], &rotation) < 1e-5);
        assert!((clip.poses().translations[frame] - at).norm() < 1e-5);
    }
    assert_eq!(repairs(&clip), ["interpolated 4 short gap(s), the first at frame 0 of \"only\""]);
}

#[test]
fn a_long_gap_is_refused_with_its_joint_and_frames() {
    let mut raw = steady();
    raw.poses.rotations[10..17].iter_mut().for_each(|q| times(q, f32::NAN));
    let error = refusal(raw.clone(), "");
    assert_eq!(error.code(), "clip.long_gap");
    assert!(error.message().starts_with("joint \"only\" has no valid rotation in frames 10 to 16"));
    raw.poses = raw.poses.slice(10..12);
    assert_eq!(refusal(raw, "").code(), "clip.long_gap");
}

#[test]
fn no_frames_and_absurd_lengths_are_refused() {
    let mut raw = steady();
    raw.poses.translations[7].z = 1e10;
    assert_eq!(refusal(raw.clone(), "unit = 1e9").code(), "clip.out_of_range");
    raw.poses.translations[7].z = 1e38;
    assert!(refusal(raw.clone(), "").message().contains("in frame 7"));
    raw.poses = raw.poses.slice(0..0);
    assert_eq!(refusal(raw, "").code(), "clip.no_frames");
    let far =
        Figure(vec![Joint { end_site: Some(Vec3::x() * 1e38), ..steady().skeleton[0].clone() }]);
    assert_eq!(refusal(far.still(), "").code(), "clip.out_of_range");
}

#[test]
fn stored_motion_is_let_back_in_with_rounding_but_no_other_fault() {
    let readmitted = |change: fn(&mut RawClip)| {
        let mut raw = steady();
        change(&mut raw);
        revalidate(&raw.skeleton, &mut raw.poses).then(|| raw.poses.rotations[1].coords.norm())
    };
    let length = readmitted(|raw| times(&mut raw.poses.rotations[1], 1.00005)).unwrap();
    assert!((length - 1.0).abs() < 1e-6);
    assert_eq!(readmitted(|raw| times(&mut raw.poses.rotations[1], 1.01)), None);
    assert_eq!(readmitted(|raw| times(&mut raw.poses.rotations[1], -1.0)), None);
    assert_eq!(readmitted(|raw| times(&mut raw.poses.rotations[1], f32::NAN)), None);
    assert_eq!(readmitted(|raw| raw.poses.translations[1].x = 1e30), None);
    assert_eq!(readmitted(|raw| raw.poses.translations[1].x = f32::NAN), None);
}
