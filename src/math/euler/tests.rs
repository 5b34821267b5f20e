use nalgebra::{UnitQuaternion, Vector3};

use super::*;
use crate::math::angle_between;
use crate::math::from_wxyz;
use crate::math::lanes::plainly;

fn orders() -> [RotationOrder; 6] {
    ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"].map(|order| order.parse().unwrap())
}

/// The kernel's plain twin, in float64.
fn product(turns: impl IntoIterator<Item = (Axis, f64)>) -> Quat {
    let about = |(axis, degrees): (Axis, f64)| {
        UnitQuaternion::from_axis_angle(
            &Vector3::ith_axis(axis as usize),
            (degrees % 720.0).to_radians(),
        )
    };
    let q = turns.into_iter().map(about).fold(UnitQuaternion::identity(), |q, turn| q * turn);
    Quat::new_unchecked(q.into_inner().cast())
}

fn rotation(order: RotationOrder, angles: [f64; 3]) -> Quat {
    product(order.axes().into_iter().zip(angles))
}

fn joints() -> Vec<Vec<Turn>> {
    let odd = [vec![], vec![Axis::Y], vec![Axis::Z, Axis::X], vec![Axis::Z, Axis::X, Axis::Z]];
    let axes = orders().map(|order| order.axes().to_vec()).into_iter().chain(odd);
    let turn = |(column, axis)| Turn { axis, column };
    axes.map(|axes| axes.into_iter().enumerate().map(turn).collect()).collect()
}

#[test]
fn the_kernel_matches_its_plain_twin_in_sign_too_with_any_instruction_set() {
    let edges = [0.0, 90.0, -90.0, 180.0, 270.0, 360.0, -540.0, 1e-40, 36_000.5, 3.9e6, 1e9, -3e38];
    let table: Vec<f32> = (0..3003).map(|n| 800.0 * libm::sinf(n as f32)).chain(edges).collect();
    let joints = joints();
    let (mut got, mut baseline) = (Vec::new(), Vec::new());
    from_euler(&table, 3, &joints, &mut got);
    for (row, got) in table.chunks(3).zip(got.chunks(joints.len())) {
        for (turns, got) in joints.iter().zip(got) {
            let want = product(turns.iter().map(|turn| (turn.axis, row[turn.column].into())));
            assert!((got.coords - want.coords).norm() < 3e-7, "{row:?} {turns:?}");
        }
    }
    plainly(|| from_euler(&table, 3, &joints, &mut baseline));
    assert_eq!([got.len(), baseline.len()], [table.len() / 3 * joints.len(); 2]);
    assert!(
        got.iter()
            .zip(&baseline)
            .all(|(a, b)| a.coords.map(f32::to_bits) == b.coords.map(f32::to_bits))
    );
}

#[test]
fn an_angle_that_is_not_finite_spoils_only_its_own_rotation() {
    let mut got = Vec::new();
    let joint = vec![Turn { axis: Axis::X, column: 0 }];
    from_euler(&[f32::NAN, 180.0, f32::INFINITY], 1, &[joint], &mut got);
    assert!(got[0].w.is_nan() && got[2].w.is_nan());
    assert_eq!(got[1].coords, from_wxyz([0.0, 1.0, 0.0, 0.0]).coords);
}

#[test]
fn first_angles_are_the_usual_ones() {
    for order in orders() {
        for want in [[10.0, 20.0, 30.0], [-171.0, 0.1, -174.0], [100.0, -89.0, -5.0]] {
            let got = to_euler(&rotation(order, want), order, None);
            assert!((0..3).all(|n| (got[n] - want[n]).abs() < 1e-3), "{order} {got:?}");
        }
    }
}

#[test]
fn curves_are_followed_through_gimbal_lock_and_whole_turns() {
    for order in orders() {
        let mut previous = None;
        for step in 0..400 {
            let t = f64::from(step);
            let want = [20.0 + 3.0 * t, 2.5 * t, -40.0 - 2.0 * t];
            let q = rotation(order, want);
            let got = *previous.insert(to_euler(&q, order, previous));
            assert!(angle_between(&rotation(order, got), &q) < 1e-6, "{order} {step}");
            // At the lock itself, how the outer angles share the turn lags by a frame.
            let allowed = if want[1] % 180.0 == 90.0 { 3.0 } else { 1e-3 };
            assert!((0..3).all(|n| (got[n] - want[n]).abs() < allowed), "{order} {got:?} {want:?}");
        }
    }
}

#[test]
fn a_joint_that_rests_at_gimbal_lock_keeps_its_angles() {
    for order in orders() {
        for want in [[130.0, 90.0, 75.0], [-400.0, -90.0, 170.0]] {
            let got = to_euler(&rotation(order, want), order, Some(want));
            assert!((0..3).all(|n| (got[n] - want[n]).abs() < 1e-3), "{order} {got:?}");
        }
    }
}
