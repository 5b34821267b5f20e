//! Contacts and gait.
//!
//! Every threshold is in seconds and leg lengths (L), so neither the frame rate nor the size of the
//! body changes a result.

mod detect;
mod gait;
mod ground;
mod hands;
mod labels;
mod preset;
mod runs;
mod support;
mod track;

pub(crate) use detect::{Thresholds, detect};
pub(crate) use gait::gait;
pub(crate) use hands::{hands_near, hands_near_channel};
pub(crate) use labels::from_labels;
pub(crate) use preset::{Preset, foot};
pub(crate) use runs::runs;
pub(crate) use support::lowest_heights;
