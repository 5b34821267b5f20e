//! From the movement that a stance should lose to the shifts that take it away.

use crate::contact::runs;
use crate::math::Vec3;
use crate::math::stats::median;
use crate::repair::holds::RELEASE;

/// One step of a point that is being held.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Step {
    /// What must be taken from the step.
    pub(super) creep: Vec3,
    /// The length of the real movement that is left.
    pub(super) kept: f32,
}

impl Step {
    /// `grip` is the share of `moved` that is creep.
    pub(super) fn of(moved: Vec3, grip: f32) -> Self {
        Self { creep: moved * grip, kept: moved.norm() * (1.0 - grip) }
    }
}

/// A shift for the frame before the first step, and for the frame after each.
///
/// The longest rest goes to the middle of where it was. From there outwards, the shift shrinks under
/// cover of real movement, and a point that would be shifted beyond `limit` is dragged along.
pub(super) fn cancel_creep(steps: &[Step], limit: f32) -> Vec<Vec3> {
    let mut shifts = vec![Vec3::zeros(); steps.len() + 1];
    for (index, step) in steps.iter().enumerate() {
        shifts[index + 1] = shifts[index] - step.creep;
    }
    let at_rest: Vec<bool> = steps.iter().map(|step| step.kept == 0.0).collect();
    let rest = runs(&at_rest).max_by_key(|run| run.len()).unwrap_or(0..steps.len());
    let centre = Vec3::from_fn(|axis, _| {
        let mut values: Vec<f32> = shifts[rest.start..=rest.end].iter().map(|v| v[axis]).collect();
        median(&mut values).unwrap_or(0.0)
    });

    let next = |shift: Vec3, step: &Step| {
        (shift - shift.cap_magnitude(RELEASE * step.kept)).cap_magnitude(limit)
    };
    let middle = rest.start + rest.len() / 2;
    shifts[middle] = (shifts[middle] - centre).cap_magnitude(limit);
    for (index, step) in steps.iter().enumerate().skip(middle) {
        shifts[index + 1] = next(shifts[index] - step.creep, step);
    }
    for (index, step) in steps.iter().enumerate().take(middle).rev() {
        shifts[index] = next(shifts[index + 1] + step.creep, step);
    }
    shifts
}
