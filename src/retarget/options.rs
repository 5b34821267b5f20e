//! The choices in retargeting.

use serde::{Deserialize, Serialize};

use crate::rig::Calibration;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Options {
    pub(crate) root_motion: RootMotion,
    /// Keep planted feet planted.
    pub(crate) foot_ik: bool,
    /// Keep where the hands are, at the cost of the arms' directions.
    pub(crate) match_hands: bool,
    /// On a rig with a mesh, keep the hands out of the body.
    pub(crate) avoid_body: bool,
    /// On a rig with a mesh, spread each forearm's roll over its joints.
    pub(crate) share_roll: bool,
    /// Used instead of calibrating each source clip, so that cuts of a take agree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) source_calibration: Option<Calibration>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            root_motion: RootMotion::default(),
            foot_ik: true,
            match_hands: false,
            avoid_body: true,
            share_roll: true,
            source_calibration: None,
        }
    }
}

/// Where the travel over the ground goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RootMotion {
    #[default]
    Hips,
    /// Onto the rig's root bone.
    Extract,
    /// The hips stay over the origin, and still turn.
    Remove,
}
