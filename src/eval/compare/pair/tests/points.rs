use super::*;
use crate::testing::scene;

#[test]
fn only_the_references_masses_and_mask_weigh_the_error() {
    let reference = Points {
        masses: Some(vec![1.0, 3.0, 50.0]),
        fixed: Some(vec![false, false, true]),
        ..moving(3, 2.0, |_| [[0.0, 0.0, 0.0], [3.0, 0.0, 0.0], [0.0, 4.0, 0.0]])
    };
    let candidate = Points {
        masses: Some(vec![0.0, 1.0, 0.0]),
        fixed: Some(vec![true, false, true]),
        ..moving(3, 2.0, |t| [[0.0, 0.0, 4.0 * t], [3.0, 0.0, 0.0], [99.0 * t, 4.0, 0.0]])
    };
    let pair = compared(&reference, &candidate);
    assert_curve(&pair, Measure::PositionRmse, &[0.0, 1.0, 2.0]);
    assert_curve(&pair, Measure::RelativePositionRmse, &[0.0, 0.2, 0.4]);
    assert_curve(&pair, Measure::VelocityRmse, &[2.0; 3]);
    assert_eq!((pair.curves.len(), codes(&pair)), (3, vec!["compare.candidate_keys"]));

    let length = |m| PairOptions { reference_length_m: Some(m), ..PairOptions::default() };
    let pair = with(&reference, &candidate, &length(2.0)).unwrap();
    assert_curve(&pair, Measure::RelativePositionRmse, &[0.0, 0.5, 1.0]);
    for bad in [0.0, -1.0, f32::NAN] {
        let error = with(&reference, &candidate, &length(bad)).unwrap_err();
        assert_eq!(error.code(), "compare.bad_length");
    }
}

#[test]
fn a_shake_from_frame_to_frame_shows_in_the_velocity() {
    let mut candidate = line(6, 10.0);
    candidate.positions.iter_mut().step_by(2).for_each(|at| at.y = 0.01);
    assert_curve(&compared(&line(6, 10.0), &candidate), Measure::VelocityRmse, &[0.1; 6]);
}

#[test]
fn stretch_and_compression_do_not_cancel() {
    let chain = |middle: f32| [[0.0, 0.0, 0.0], [middle, 0.0, 0.0], [3.0, 0.0, 0.0]];
    let edges = Some(vec![[0, 1], [1, 2], [2, 2]]);
    let reference = Points { edges, ..moving(2, 1.0, |_| chain(1.0)) };
    let pair = compared(&reference, &moving(2, 1.0, |t| chain(1.0 + 0.5 * t)));
    assert_curve(&pair, Measure::Stretch, &[0.0, 0.5]);
    assert_curve(&pair, Measure::Compression, &[0.0, 0.25]);
}

/// Two triangles on the X axis, folded from flat by an angle in degrees in each frame.
fn book(angles: &[f32], triangles: [[usize; 3]; 2]) -> Points {
    let at = |t: f32| {
        let (sine, cosine) = libm::sincosf(angles[t as usize].to_radians());
        [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, sine, cosine]]
    };
    Points { triangles: Some(triangles.to_vec()), ..moving(angles.len(), 1.0, at) }
}

#[test]
fn dihedral_error_is_signed_and_wraps_at_half_a_turn() {
    for triangles in [[[0, 1, 2], [1, 0, 3]], [[2, 0, 1], [0, 1, 3]]] {
        let reference = book(&[179.0, -179.0, 30.0, 0.0, 100.0], triangles);
        let candidate = book(&[-179.0, 179.0, -30.0, 45.0, -100.0], [[3, 1, 0], [0, 1, 2]]);
        let pair = compared(&reference, &candidate);
        assert_curve(&pair, Measure::DihedralError, &[2.0, 2.0, 60.0, 45.0, 160.0]);
        assert_curve(&pair, Measure::Stretch, &[0.0; 5]);
    }
}

#[test]
fn a_collapsed_mesh_is_not_flat() {
    let reference = book(&[0.0], [[0, 1, 2], [1, 0, 3]]);
    let pair = compared(&reference, &moving(1, 1.0, |_| [[0.0; 3]; 4]));
    assert_curve(&pair, Measure::DihedralError, &[180.0]);
    assert_curve(&pair, Measure::Compression, &[1.0]);
    assert_eq!(curve(&pair, Measure::VelocityRmse), None);
}

#[test]
fn penetration_and_contact_follow_the_scene_and_pass_over_fixed_points() {
    let floor = scene("[[plane]]\npoint = [0, 0, 0]\nnormal = [0, 1, 0]");
    let at =
        |heights: [f32; 5]| moving(5, 1.0, |t| [[0.0, heights[t as usize], 0.0], [0.0, -9.0, 0.0]]);
    let reference = Points { fixed: Some(vec![false, true]), ..at([0.0, 0.0, 1.0, 1.0, 1.0]) };
    let options =
        PairOptions { scene: Some(&floor), contact_tolerance_frames: 0, ..Default::default() };
    let pair = with(&reference, &at([1.0, -0.1, -0.3, -0.005, -0.2]), &options).unwrap();
    assert_curve(&pair, Measure::Penetration, &[0.0, 0.1, 0.3, 0.005, 0.2]);
    let sunk = pair.penetration.unwrap();
    assert_eq!((sunk.share, sunk.longest_s, sunk.frame), (0.6, 2.0, 2));
    assert!((sunk.p50_m - 0.2).abs() < 1e-6 && (sunk.p95_m - 0.29).abs() < 1e-6);
    let score = pair.contacts.unwrap();
    assert_eq!((score.consistency, score.precision), (Some(0.5), Some(0.25)));
}

#[test]
fn the_energy_balance_is_what_work_and_dissipation_leave_unexplained() {
    let reference = Points { energy: Some(vec![0.0, 1.0, 2.0]), ..line(3, 1.0) };
    let mut candidate = Points {
        energy: Some(vec![100.0, 103.0, 101.0]),
        work: Some(vec![7.0, 11.0, 12.0]),
        dissipation: Some(vec![0.0, 1.0, 2.5]),
        ..line(3, 1.0)
    };
    let pair = compared(&reference, &candidate);
    assert_curve(&pair, Measure::EnergyBalance, &[0.0, 0.0, 1.5]);
    assert_curve(&pair, Measure::EnergyError, &[0.0, 2.0, 1.0]);

    candidate.work = None;
    let pair = compared(&reference, &candidate);
    assert_eq!(curve(&pair, Measure::EnergyBalance), None);
    assert_eq!(codes(&pair), ["compare.no_energy"]);

    candidate.energy = Some(vec![0.0, 0.0, f64::NAN]);
    assert_eq!(compared(&reference, &candidate).broken_at.unwrap().0, 2);
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let reference = book(&[0.0], [[0, 1, 2], [1, 0, 3]]);
    assert_eq!(refusal(&reference, &line(1, 1.0)), "compare.point_mismatch");
    let flipped = book(&[0.0], [[0, 3, 2], [1, 2, 3]]);
    assert_eq!(refusal(&reference, &flipped), "compare.topology_mismatch");
    let pinned = Points { fixed: Some(vec![true; 4]), ..reference.clone() };
    assert_eq!(refusal(&pinned, &reference), "compare.no_free_points");
    let lost = book(&[0.0, f32::NAN], [[0, 1, 2], [1, 0, 3]]);
    assert_eq!(refusal(&lost, &reference), "compare.broken_reference");
    assert_eq!(refusal(&line(0, 1.0), &line(1, 1.0)), "compare.broken_reference");
}
