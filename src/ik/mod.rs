//! Inverse kinematics. A goal that cannot be reached is a distance in the result, not an error.

pub(crate) mod chain;

mod two_bone;

pub(crate) use two_bone::TwoBone;
