//! Which joint follows which.

mod chains;
mod restate;
mod stated;
mod text;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use chains::MappedChain;
pub(crate) use stated::StatedMap;

use super::Rig;
use crate::base::{Code, Error, Result};
use crate::motion::{Clip, Role, Sides};
use text::Row;

#[derive(Clone, Debug)]
pub(crate) struct JointMap {
    /// Source and target joint, in the order of the target's joints.
    pub(crate) pairs: Vec<(usize, usize)>,
    /// Target joints that are stated to follow nothing, not even as part of a spine.
    pub(crate) held: Vec<usize>,
    pub(crate) chains: Vec<MappedChain>,
    pub(crate) confidence: Confidence,
    grounds: String,
    rows: Vec<Row>,
    stated: StatedMap,
}

/// How far a map can be trusted without a look. One that cannot be is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Confidence {
    Low,
    Medium,
    High,
}

impl fmt::Display for Confidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["low", "medium", "high"][*self as usize])
    }
}

/// Why a map is refused.
struct Doubt {
    code: Code,
    cause: String,
    remedy: String,
}

impl JointMap {
    /// Pairs joints of the same role, then does as `stated` says.
    ///
    /// Both clips have been through `stated`'s `restate_source` and `restate_rig`.
    pub(crate) fn between(source: &Clip, rig: &Rig, stated: &StatedMap) -> Result<Self> {
        let rig = &rig.clip;
        let mut follows = found_pairs(source, rig);
        let said = stated.pairs(source.skeleton(), rig.skeleton())?;
        let held = said.iter().filter(|(_, from)| from.is_none()).map(|(&to, _)| to).collect();
        follows.extend(said);
        let pairs = follows.iter().filter_map(|(&to, &from)| Some((from?, to))).collect();
        let row = |(to, joint): (usize, &str)| Row {
            joint: joint.to_owned(),
            role: rig.body.roles.iter().find(|(_, held)| **held == to).map(|(&role, _)| role),
            follows: follows.get(&to).and_then(|&from| Some(source.skeleton()[from?].name.clone())),
        };
        let doubt = doubt(source, rig, stated);
        let (confidence, grounds) = match &doubt {
            Some(doubt) => (Confidence::Low, doubt.cause.clone()),
            None => confidence(source, rig),
        };
        let map = Self {
            pairs,
            held,
            chains: chains::find(stated, source.skeleton(), rig.skeleton())?,
            confidence,
            grounds,
            rows: rig.names().enumerate().map(row).collect(),
            stated: stated.clone(),
        };
        let Some(Doubt { code, cause, remedy }) = doubt else { return Ok(map) };
        let mut lines = map.lines();
        lines[0] = format!("{cause}; {remedy}");
        Err(Error::new(code, lines.join("\n")))
    }
}

/// Whether two skeletons have the same names and parents.
fn are_twins(a: &Clip, b: &Clip) -> bool {
    a.names().eq(b.names()) && a.parents().eq(b.parents())
}

/// The source's joint for joints of the rig.
fn found_pairs(source: &Clip, rig: &Clip) -> BTreeMap<usize, Option<usize>> {
    let mut follows = BTreeMap::new();
    let twins = are_twins(source, rig);
    if twins {
        follows.extend((0..rig.skeleton().len()).map(|joint| (joint, Some(joint))));
    }
    if twins && rig.body.is_humanoid() {
        // Root bones and the joints within a spine or limb are the transfer's to drive.
        for joint in rig.body.roles.values().flat_map(|&joint| rig.skeleton().ancestors(joint)) {
            follows.remove(&joint);
        }
    }
    if !twins || rig.body.is_humanoid() {
        follows.extend(rig.body.roles.iter().map(|(&role, &to)| (to, source.body.joint(role))));
    }
    follows
}

fn doubt(source: &Clip, rig: &Clip, stated: &StatedMap) -> Option<Doubt> {
    if are_twins(source, rig) {
        return None;
    }
    let bodies = [("source", &source.body), ("rig", &rig.body)];
    let has_map = stated.joints.values().any(|from| !from.is_empty()) || !stated.chains.is_empty();
    if let Some((whose, body)) = bodies.iter().find(|(_, body)| !has_map && !body.is_humanoid()) {
        let lacks = Role::limbs().filter(|&role| body.joint(role).is_none()).map(String::from);
        let cause = if body.roles.is_empty() {
            format!("the {whose} is not humanoid")
        } else {
            format!("the {whose} has no {}", lacks.collect::<Vec<_>>().join(", "))
        };
        let remedy = "pair the joints in a map file, under `[joints]` or `[[chain]]`".to_owned();
        return Some(Doubt { code: Code::MapNotHumanoid, cause, remedy });
    }
    // A stated limb says which side follows which, whatever the two are called.
    let is_stated =
        |role| rig.body.joint(role).and_then(|to| stated.joints.get(&rig.skeleton()[to].name));
    if Role::limbs().filter_map(is_stated).any(|from| !from.is_empty()) {
        return None;
    }
    let pairs_limbs = Role::limbs().any(|role| bodies.iter().all(|(_, b)| b.joint(role).is_some()));
    bodies.into_iter().filter(|_| pairs_limbs).find_map(|(whose, body)| {
        let cause = match body.sides {
            Sides::Unsure => format!("nothing tells the {whose}'s left from its right"),
            Sides::Disputed => {
                format!("the {whose}'s knees and feet bend against its names for left and right")
            }
            _ => return None,
        };
        let remedy = format!(
            "check the pairs below, then give a map file with `{whose}_sides = \"confirm\"` or \
             `{whose}_sides = \"swap\"`"
        );
        Some(Doubt { code: Code::MapSidesDoubt, cause, remedy })
    })
}

/// High takes two signs of left and right on each body, and a source for the rig's whole trunk.
fn confidence(source: &Clip, rig: &Clip) -> (Confidence, String) {
    if are_twins(source, rig) {
        return (Confidence::High, "the skeletons have the same names and parents".to_owned());
    }
    if !(source.body.is_humanoid() && rig.body.is_humanoid()) {
        return (Confidence::High, "the map file states the pairs".to_owned());
    }
    let mut weaknesses = Vec::new();
    for (whose, clip) in [("source", source), ("rig", rig)] {
        let sign = match clip.body.sides {
            Sides::Names => "names",
            Sides::Geometry => "knees and feet",
            _ => continue,
        };
        weaknesses.push(format!("only the {whose}'s {sign} tell its left from its right"));
    }
    for role in [Role::Hips, Role::Chest, Role::Head] {
        if rig.body.joint(role).is_some() && source.body.joint(role).is_none() {
            weaknesses.push(format!("the source has no {role}"));
        }
    }
    if weaknesses.is_empty() {
        return (Confidence::High, "all limbs are found, and their sides are clear".to_owned());
    }
    (Confidence::Medium, weaknesses.join(", and "))
}
