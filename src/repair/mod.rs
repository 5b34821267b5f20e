//! Repairs of capture faults, and edits that fit a clip to its surroundings.

pub(crate) mod cut;
pub(crate) mod cycle;
pub(crate) mod envelope;
mod floor;
pub(crate) mod foot_lock;
pub(crate) mod ground;
mod harm;
mod leading_pose;
pub(crate) mod look;
mod path;
mod prune;
pub(crate) mod reach;
mod repeats;
mod smooth;
mod spikes;
mod travel;
mod underside;

pub(crate) use floor::floor_height;
pub(crate) use leading_pose::{blended_start, leading_t_pose, starts_with_calibration};
pub(crate) use path::{mend_path, mendable};
pub(crate) use prune::keep_joints;
pub(crate) use repeats::{ClosingFrame, closing_frame, frozen_stretches};
pub(crate) use smooth::{anti_alias, low_pass};
pub(crate) use spikes::repair_spikes;
pub(crate) use travel::{mean_position, move_travel_to_root};
pub(crate) use underside::penetration;
