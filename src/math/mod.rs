//! Quaternions, filters, statistics and the vector kernels.
//!
//! Results must not depend on the machine, so transcendental functions come from `libm`.

mod disjoint_sets;
mod ease;
mod euler;
pub(crate) mod filter;
pub(crate) mod lanes;
mod matrix;
mod moments;
mod quat;
pub(crate) mod stats;
mod turn;

pub(crate) use disjoint_sets::DisjointSets;
pub(crate) use ease::ease;
pub(crate) use euler::{Axis, RotationOrder, Turn, from_euler, to_euler};
pub(crate) use matrix::{SixD, from_matrix, from_six_d, to_matrix, to_six_d};
pub(crate) use moments::Moments;
pub(crate) use quat::{angle_between, from_wxyz, make_continuous, slerp, to_axis_angle, to_wxyz};
pub(crate) use turn::{about, arc, direction, horizontal, middle, unit};

pub(crate) type Vec3 = nalgebra::Vector3<f32>;
pub(crate) type Quat = nalgebra::UnitQuaternion<f32>;
