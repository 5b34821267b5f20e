//! Quaternions, filters, statistics and the vector kernels.
//!
//! Results must not depend on the machine, so transcendental functions come from `libm`.

mod disjoint_sets;
mod euler;
pub(crate) mod filter;
pub(crate) mod lanes;
mod matrix;
mod moments;
mod quat;
mod runs;
mod sample;
pub(crate) mod stats;
mod vector;

pub(crate) use disjoint_sets::DisjointSets;
pub(crate) use euler::{Axis, RotationOrder, Turn, from_euler, to_euler};
pub(crate) use matrix::{SixD, from_matrix, from_six_d, to_matrix, to_six_d};
pub(crate) use moments::Moments;
pub(crate) use quat::{angle_between, from_wxyz, make_continuous, slerp, to_axis_angle, to_wxyz};
pub(crate) use runs::{joined_runs, runs, runs_above};
pub(crate) use sample::Sample;
pub(crate) use vector::{
    aligning, direction, from_axis_angle, horizontal, midpoint, normalized, rotation_between,
    within_degrees,
};

pub(crate) type Vec3 = nalgebra::Vector3<f32>;
pub(crate) type Quat = nalgebra::UnitQuaternion<f32>;

/// Cubic Hermite ease from 0 to 1, with `t` clamped to that range.
pub(crate) fn smoothstep(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The same angle, within half a turn of `near`.
pub(crate) fn unwrapped(radians: f32, near: f32) -> f32 {
    radians - std::f32::consts::TAU * ((radians - near) / std::f32::consts::TAU).round()
}
