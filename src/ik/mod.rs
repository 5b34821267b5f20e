//! Inverse kinematics. A goal that cannot be reached is a distance in the result, not an error.

mod arm;
pub(crate) mod chain;
mod from_positions;
pub(crate) mod legs;
mod limb;
mod limb_track;
mod miss;
mod two_bone;
mod two_bones;

pub(crate) use from_positions::{fit_positions, rotations_from_positions};
pub(crate) use limb::{ARM, LEG, Limb, LimbRoles, bend_normals, rotate_in_world};
pub(crate) use limb_track::{LimbBlock, rotate_track, turn_block};
pub(crate) use miss::Miss;
pub(crate) use two_bone::{TwoBone, soften};
pub(crate) use two_bones::TwoBones;
