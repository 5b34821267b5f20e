//! Contacts and gait.
//!
//! Thresholds are in seconds and leg lengths (L), so they hold at any frame rate and body size.

mod detect;
mod foot;
mod footfall;
mod gait;
mod hands;
mod keyed;
mod labels;
mod preset;
mod slip;
pub(crate) mod stance;
mod support;
mod track;
mod velocity;
mod wrap;

pub(crate) use detect::{Thresholds, detect, stored_or_detected};
pub(crate) use foot::{FootTrack, HEEL, TOE};
pub(crate) use gait::gait;
pub(crate) use hands::{hands_near, hands_near_channel};
pub(crate) use labels::from_labels;
pub(crate) use preset::{Preset, foot};
pub(crate) use slip::{Slip, slips};
#[cfg(test)]
pub(crate) use support::lowest_heights;
