//! One decision for each rig: its roles, unit, up axis and calibration, from all its clips.
//!
//! Each clip is observed by itself, the observations are summed as [`Evidence`], and that gives a
//! [`RigProfile`]. Sums and maxima of whole numbers make the result independent of their order.

mod evidence;
mod key;
mod observation;
mod profiler;
mod up_votes;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::{Checksum, Note};
use crate::motion::{Calibration, Role, Sides, Unit, Up};
pub(crate) use evidence::Evidence;
pub(crate) use profiler::{Conformed, Frameless, Profiler};

/// What holds for all clips of a rig.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RigProfile {
    pub(crate) roles: BTreeMap<Role, String>,
    pub(crate) sides: Sides,
    #[serde(rename = "metres_per_unit")]
    pub(crate) unit: Unit,
    /// A clip that plainly stands along another axis keeps its own, with a doubt.
    pub(crate) up: Up,
    /// The guesses and doubts, which each clip gets.
    pub(crate) notes: Vec<Note>,
    pub(crate) evidence: Grounds,
    /// A humanoid has one, and so has an animal whose stance comes from its motion.
    pub(crate) calibration: Option<Arc<Calibration>>,
    /// The checksum of the roles that it was made for.
    pub(crate) calibrated_for: Option<Checksum>,
}

/// What a profile rests on. No result depends on it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Grounds {
    pub(crate) clips: u64,
    /// How many of them gave these roles by themselves, and this up axis.
    pub(crate) same_roles: u64,
    pub(crate) same_up: u64,
    /// The clip that gave the reference pose, and the one that gave the limbs' hinges.
    pub(crate) pose_from: Option<String>,
    pub(crate) hinges_from: Option<String>,
}

impl RigProfile {
    /// The checksum of all that decides a clip, for stages that use its calibration or for others.
    fn digest(&self, calibrates: bool) -> Checksum {
        let Self { roles, sides, unit, up, notes, calibration, evidence: _, calibrated_for: _ } =
            self;
        let calibration = calibration.as_ref().filter(|_| calibrates);
        Checksum::of_value(&(roles, sides, unit, up, notes, calibration))
    }
}

/// By the rig's key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profiles(pub(crate) BTreeMap<Checksum, Arc<RigProfile>>);

impl Profiles {
    /// Drops each calibration whose roles have been edited since, as it does not hold for others.
    pub(crate) fn without_stale_calibrations(mut self) -> Self {
        for profile in self.0.values_mut() {
            if profile.calibrated_for != Some(Checksum::of_value(&profile.roles)) {
                Arc::make_mut(profile).calibration = None;
            }
        }
        self
    }

    /// A line for each rig.
    pub(crate) fn to_json(&self) -> String {
        let line = |(key, profile)| {
            let json = serde_json::to_string(profile).expect("plain data has a JSON form");
            format!("\"{key}\": {json}")
        };
        format!("{{\n{}\n}}\n", Vec::from_iter(self.0.iter().map(line)).join(",\n"))
    }
}

/// The profiles that some results were made with: each rig's key, and a digest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ProfilesUsed(BTreeSet<(Checksum, Checksum)>);

impl ProfilesUsed {
    pub(crate) fn merge(&mut self, mut other: Self) {
        self.0.append(&mut other.0);
    }

    /// Whether `profiles` would give the same results.
    pub(crate) fn agree_with(&self, profiles: &Profiles, calibrates: bool) -> bool {
        self.0.iter().all(|(rig, used)| {
            profiles.0.get(rig).is_none_or(|profile| profile.digest(calibrates) == *used)
        })
    }
}
