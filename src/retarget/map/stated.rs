//! The map file: the user's overrides of the joint map.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::{Code, Error, Result, did_you_mean};
use crate::formats::settings::Settings;
use crate::motion::{Role, Skeleton};
use crate::robot::{Corrections, SoleSize};

/// Degrees. No turn is larger.
const HALF_TURN: f32 = 180.0;
const LARGEST_SOLE_M: f32 = 2.0;

/// A parsed map file. The default overrides nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StatedMap {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) source_sides: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) rig_sides: Option<Verdict>,
    /// Joints of the rig, laid over the roles that were found.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) rig_roles: BTreeMap<Role, String>,
    /// For a joint of the rig, the source's joint that it follows; none if that is empty.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) joints: BTreeMap<String, String>,
    #[serde(rename = "chain", skip_serializing_if = "Vec::is_empty")]
    pub(super) chains: Vec<StatedChain>,
    /// A robot's, in place of the one found.
    #[serde(skip_serializing_if = "Option::is_none")]
    sole: Option<SoleSize>,
    /// The file's name and text, to give the line of a joint that a skeleton lacks.
    #[serde(skip)]
    file: Option<(String, Vec<u8>)>,
}

/// Whether to keep or swap the detected sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verdict {
    Confirm,
    Swap,
}

/// Joints of the rig that turn to bring `tip` to where the source has `source_tip`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StatedChain {
    pub(super) source_tip: String,
    /// With it, the goal is taken from the chain's base and scaled by the chain's length.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) source_base: Option<String>,
    pub(super) base: String,
    pub(super) tip: String,
    /// The share of the way to the goal.
    #[serde(default = "whole_way")]
    pub(super) weight: f64,
    /// Each joint's share in the solve, from 0 to the default of 1.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) joint_weights: BTreeMap<String, f64>,
    /// The most that each joint may be turned from its rest pose.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) limits_deg: BTreeMap<String, f64>,
}

fn whole_way() -> f64 {
    1.0
}

impl StatedMap {
    /// `name` is the file's, for errors.
    pub(crate) fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let settings = Settings::from_toml(name, bytes)?;
        let map: Self = settings.parse("", settings.value.clone())?;
        for (index, chain) in map.chains.iter().enumerate() {
            let check = |key: &str, value: f64, most: f32| {
                if (0.0..=f64::from(most)).contains(&value) {
                    return Ok(());
                }
                let message = format!("`{key}` is {value}, but must be from 0 to {most}");
                Err(settings.bad_value(&format!("chain.{index}.{key}"), message))
            };
            check("weight", chain.weight, 1.0)?;
            for (joint, &weight) in &chain.joint_weights {
                check(&format!("joint_weights.{joint}"), weight, 1.0)?;
            }
            for (joint, &limit) in &chain.limits_deg {
                check(&format!("limits_deg.{joint}"), limit, HALF_TURN)?;
            }
        }
        if let Some(SoleSize { depth_m, front_m, back_m, half_width_m }) = map.sole {
            let is_size = |metres: &f32| (0.0..=LARGEST_SOLE_M).contains(metres);
            if ![depth_m, front_m, back_m, half_width_m].iter().all(is_size) {
                return Err(settings.bad_value(
                    "sole",
                    format!("each size of the sole must be from 0 to {LARGEST_SOLE_M} m"),
                ));
            }
        }
        Ok(Self { file: Some((name.to_owned(), bytes.to_vec())), ..map })
    }

    /// What it states about a rig that is a robot.
    pub(crate) fn corrections(&self) -> Result<Corrections> {
        let unusable = [("chain", !self.chains.is_empty()), ("joints", !self.joints.is_empty())];
        if let Some((key, _)) = unusable.into_iter().find(|(_, is_stated)| *is_stated) {
            let message = format!(
                "a robot follows roles in one whole-body solve, and takes no `{key}`; state `[rig_roles]`, or the source's `roles` in a rule"
            );
            return Err(self.error(key, Code::RobotStage, message));
        }
        let swaps_sides = self.rig_sides.map(|verdict| verdict == Verdict::Swap);
        Ok(Corrections { roles: self.rig_roles.clone(), swaps_sides, sole: self.sole })
    }

    /// Finds a joint that the file names at `place`. `whose` is "rig" or "source".
    pub(super) fn joint(
        &self,
        skeleton: &Skeleton,
        whose: &str,
        name: &str,
        place: &str,
    ) -> Result<usize> {
        skeleton.find(name).ok_or_else(|| {
            let hint = did_you_mean(name, skeleton.iter().map(|joint| &joint.name));
            self.error(
                place,
                Code::MapUnknownJoint,
                format!("the {whose} has no joint {name:?}{hint}"),
            )
        })
    }

    pub(super) fn error(&self, place: &str, code: Code, message: String) -> Error {
        match self.file.as_ref().and_then(|(name, bytes)| Settings::from_toml(name, bytes).ok()) {
            Some(settings) => settings.error(place, code, message),
            None => Error::new(code, message),
        }
    }

    /// The stated source joint, or none, for joints of the rig.
    pub(super) fn pairs(
        &self,
        source: &Skeleton,
        rig: &Skeleton,
    ) -> Result<BTreeMap<usize, Option<usize>>> {
        let pair = |(to, from): (&String, &String)| {
            let place = format!("joints.{to}");
            let to = self.joint(rig, "rig", to, &place)?;
            let from = (!from.is_empty()).then(|| self.joint(source, "source", from, &place));
            Ok((to, from.transpose()?))
        };
        self.joints.iter().map(pair).collect()
    }
}
