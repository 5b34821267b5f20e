//! From the solution at the knots to every frame, with the limits that may never be crossed.

use super::kinematics::Trajectory;
use super::knots::Grid;
use super::pass::Bounds;
use crate::math::{Vec3, normalized};

/// The share of its speed limit that a joint may reach, which leaves room for a file's rounding.
const SPEED_SHARE: f32 = 0.999;

/// Catmull-Rom curves through the knots. Roots are then from the world's origin.
pub(super) fn at_every_frame(knots: &Trajectory, origins: &[Vec3], grid: Grid) -> Trajectory {
    let mut roots = Vec::from_iter(
        knots.roots.iter().zip(origins).map(|((at, turn), origin)| (at + origin, *turn)),
    );
    if grid.stride == 1 {
        return Trajectory { roots, angles: knots.angles.clone() };
    }
    let (last, width) = (roots.len() - 1, knots.angles.len() / roots.len());
    let mut angles = Vec::with_capacity(grid.frames * width);
    let at_frame = |frame: usize| {
        let knot = (frame / grid.stride).min(last.saturating_sub(1));
        let around = [knot.saturating_sub(1), knot, (knot + 1).min(last), (knot + 2).min(last)];
        let times = around.map(|knot| grid.frame(knot) as f32);
        let span = (times[2] - times[1]).max(1.0);
        let t = (frame - grid.frame(knot)) as f32 / span;
        let (leaving, arriving) = (
            t * (1.0 - t) * (1.0 - t) * span / (times[2] - times[0]).max(1.0),
            t * t * (t - 1.0) * span / (times[3] - times[1]).max(1.0),
        );
        let eased = t * t * (3.0 - 2.0 * t);
        let shares = || {
            around.into_iter().zip([-leaving, 1.0 - eased - arriving, eased + leaving, arriving])
        };
        angles.extend((0..width).map(|dof| {
            shares().map(|(knot, share)| share * knots.angles[knot * width + dof]).sum::<f32>()
        }));
        let near = roots[knot].1.coords;
        let turn = shares()
            .map(|(own, share)| {
                roots[own].1.coords * share * roots[own].1.coords.dot(&near).signum()
            })
            .sum();
        (
            roots[knot].0
                + shares().map(|(own, share)| (roots[own].0 - roots[knot].0) * share).sum::<Vec3>(),
            normalized(turn),
        )
    };
    roots = (0..grid.frames).map(at_frame).collect();
    Trajectory { roots, angles }
}

/// Holds each joint within its range and its speed. A move that is too fast starts early and ends late.
pub(super) fn hold_to_limits(angles: &mut [f32], bounds: &[Bounds], fps: f64) {
    for (dof, Bounds { range: [low, high], speed }) in bounds.iter().enumerate() {
        let mut own = Vec::from_iter(
            angles.iter().skip(dof).step_by(bounds.len()).map(|angle| angle.max(*low).min(*high)),
        );
        if *speed < f32::MAX {
            let most = SPEED_SHARE * speed / fps as f32;
            let follow = |last: &mut Option<f32>, &angle: &f32| {
                Some(
                    *last
                        .insert(last.map_or(angle, |last| angle.max(last - most).min(last + most))),
                )
            };
            let late = Vec::from_iter(own.iter().scan(None, follow));
            let early = Vec::from_iter(own.iter().rev().scan(None, follow));
            own = late
                .iter()
                .zip(early.iter().rev())
                .map(|(late, early)| 0.5 * (late + early))
                .collect();
        }
        angles
            .iter_mut()
            .skip(dof)
            .step_by(bounds.len())
            .zip(own)
            .for_each(|(angle, own)| *angle = own);
    }
}

#[test]
fn a_jump_becomes_a_ramp_about_its_middle() {
    let mut angles = [0.0, 0.0, 0.0, 0.0, 9.0, 9.0, 9.0, 9.0];
    hold_to_limits(&mut angles, &[Bounds { range: [-1.0, 2.0], speed: 10.0 / SPEED_SHARE }], 10.0);
    let want = [0.0, 0.0, 0.0, 0.5, 1.5, 2.0, 2.0, 2.0];
    assert!(angles.iter().zip(want).all(|(got, want)| (got - want).abs() < 1e-5), "{angles:?}");
}
