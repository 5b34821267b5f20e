use std::f32::consts::TAU;

use super::super::Breakage::{EndedEarly, NotFinite};
use super::*;

#[test]
fn a_faster_candidate_is_sampled_at_the_references_times() {
    for (frames, fps) in [(121, 120.0), (51, 50.0), (31, 29.97)] {
        let pair = compared(&line(31, 30.0), &line(frames, fps));
        assert_curve(&pair, Measure::PositionRmse, &[0.0; 31]);
        assert_eq!((pair.fps, pair.broken_at), (30.0, None));
        assert_eq!(codes(&pair), ["compare.resampled"]);
    }
}

#[test]
fn a_rounded_rate_is_the_same_and_a_slower_one_is_refused() {
    let reference = line(9000, 120.0);
    let pair = compared(&reference, &Points { fps: 1.0 / 0.00833, ..reference.clone() });
    assert_curve(&pair, Measure::PositionRmse, &[0.0; 9000]);
    assert!(pair.notes.is_empty());
    assert_eq!(refusal(&line(31, 30.0), &line(26, 25.0)), "compare.rate_mismatch");
}

#[test]
fn an_early_end_is_a_failure_unless_it_is_within_a_frame_of_another_rate() {
    let end = |frames, fps| {
        let pair = compared(&line(11, 30.0), &line(frames, fps));
        let values = curve(&pair, Measure::PositionRmse).map_or(0, <[f32]>::len);
        (pair.reference_frames, values, pair.broken_at)
    };
    assert_eq!(end(10, 30.0), (11, 10, Some((10, EndedEarly))));
    assert_eq!(end(20, 60.0), (11, 10, Some((10, EndedEarly))));
    assert_eq!(end(0, 30.0), (11, 0, Some((0, EndedEarly))));
    assert_eq!(end(17, 50.0), (10, 10, None));
    assert_eq!(end(12, 30.0), (11, 11, None));
    assert_eq!(codes(&compared(&line(11, 30.0), &line(12, 30.0))), ["compare.longer"]);
}

#[test]
fn a_lost_value_is_a_failure_even_between_the_common_times() {
    for (frame, value, wanted) in [
        (0, f32::NAN, Some(0)),
        (8, f32::INFINITY, Some(2)),
        (9, -1e20, Some(3)),
        (41, f32::NAN, None),
    ] {
        let mut candidate = line(50, 120.0);
        candidate.positions[frame].z = value;
        let pair = compared(&line(11, 30.0), &candidate);
        assert_eq!(pair.broken_at, wanted.map(|frame| (frame, NotFinite)));
        assert!(pair.curves.iter().all(|curve| curve.values == vec![0.0; wanted.unwrap_or(11)]));
    }
}

#[test]
fn a_seam_is_doubled_only_if_the_first_pose_comes_twice_running() {
    let is_doubled = |frames: &[f32], swing: f32| {
        let track = moving(frames.len(), 1.0, |t| {
            let (sine, cosine) = libm::sincosf(TAU * frames[t as usize] / 8.0);
            [[cosine, swing * sine, 0.0]]
        });
        compared(&track, &track).doubled_seam
    };
    let turn = |frames: usize| (0..frames).map(|frame| frame as f32).collect::<Vec<_>>();
    for swing in [1.0, 0.0] {
        assert!(!is_doubled(&turn(8), swing));
        assert!(is_doubled(&turn(9), swing));
        assert!(is_doubled(&[turn(9), turn(5)].concat(), swing));
        assert!(!is_doubled(&[turn(8), turn(5)].concat(), swing));
    }
    assert!(!is_doubled(&[0.0; 9], 1.0));
    // At rest at both ends, but for a ripple.
    assert!(!is_doubled(&[0.0, 0.01, 1.0, 2.0, 1.0, 0.01, 0.0], 1.0));
    assert!(!is_doubled(&[0.0, 0.0, 1.0, 2.0, 1.0, 0.0, 0.0], 1.0));
}
