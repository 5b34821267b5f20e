//! Velocities by forward difference, so that integrating them reproduces the motion.

use crate::math::{Quat, Vec3, to_axis_angle};

/// Of frame-major values, `width` a frame.
pub(super) fn linear(values: &[Vec3], width: usize, fps: f64) -> Vec<Vec3> {
    rates(values, width, fps, |now, next| next - now)
}

/// In the space that the rotations are in.
pub(super) fn angular(rotations: &[Quat], width: usize, fps: f64) -> Vec<Vec3> {
    rates(rotations, width, fps, |now, next| to_axis_angle(&(next * now.inverse())))
}

/// The last frame repeats the one before it, and a lone frame is at rest.
fn rates<T>(values: &[T], width: usize, fps: f64, step: impl Fn(&T, &T) -> Vec3) -> Vec<Vec3> {
    let mut rates = Vec::with_capacity(values.len());
    let pairs = values.iter().zip(&values[width..]);
    rates.extend(pairs.map(|(now, next)| step(now, next) * fps as f32));
    match rates.len().checked_sub(width) {
        Some(last) => rates.extend_from_within(last..),
        None => rates.resize(width, Vec3::zeros()),
    }
    rates
}
