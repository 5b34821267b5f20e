//! How far a joint map can be trusted, and when it is refused.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::stated::StatedMap;
use crate::base::Code;
use crate::motion::{Body, Clip, Role, Sides};

/// How far a map can be trusted unchecked. A map of low confidence is refused.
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
pub(super) struct Doubt {
    pub(super) code: Code,
    pub(super) cause: String,
    pub(super) remedy: String,
}

/// Whether two skeletons have the same names and parents.
pub(in crate::retarget) fn same_hierarchy(a: &Clip, b: &Clip) -> bool {
    a.names().eq(b.names()) && a.parents().eq(b.parents())
}

pub(super) fn doubt(source: &Clip, rig: &Clip, stated: &StatedMap) -> Option<Doubt> {
    if same_hierarchy(source, rig) {
        return None;
    }
    let bodies = [("source", &source.body), ("rig", &rig.body)];
    let has_map = stated.joints.values().any(|from| !from.is_empty()) || !stated.chains.is_empty();
    let animals = bodies.map(|(_, body)| body.is_quadruped());
    if !has_map && animals[0] != animals[1] {
        let [animal, other] = if animals[0] { [0, 1] } else { [1, 0] }.map(|i| bodies[i]);
        let kind = if other.1.is_humanoid() { "is a person" } else { "is not" };
        let cause = format!("the {} is a four-legged animal, and the {} {kind}", animal.0, other.0);
        let remedy = "use a rig of the source's kind, or pair the joints in a map file".to_owned();
        return Some(Doubt { code: Code::MapNotHumanoid, cause, remedy });
    }
    let is_unknown = |body: &Body| !has_map && !body.is_humanoid() && !body.is_quadruped();
    if let Some((whose, body)) = bodies.iter().find(|(_, body)| is_unknown(body)) {
        let lacks = Role::limbs().filter(|&role| body.joint(role).is_none()).map(String::from);
        let cause = if body.roles.is_empty() {
            format!("the {whose} is not humanoid")
        } else {
            format!("the {whose} has no {}", lacks.collect::<Vec<_>>().join(", "))
        };
        let remedy = "pair the joints in a map file, under `[joints]` or `[[chain]]`".to_owned();
        return Some(Doubt { code: Code::MapNotHumanoid, cause, remedy });
    }
    // A limb joint in the map file decides the sides, whatever the joints are called.
    let is_stated =
        |role| rig.body.joint(role).and_then(|to| stated.joints.get(&rig.skeleton()[to].name));
    let limbs = || Role::limbs().chain(Role::animal_limbs());
    if limbs().filter_map(is_stated).any(|from| !from.is_empty()) {
        return None;
    }
    let pairs_limbs = limbs().any(|role| bodies.iter().all(|(_, b)| b.joint(role).is_some()));
    bodies.into_iter().filter(|_| pairs_limbs).find_map(|(whose, body)| {
        let cause = match body.sides {
            Sides::Unsure => format!("nothing tells the {whose}'s left from its right"),
            Sides::Disputed if body.is_quadruped() => {
                format!("the {whose}'s head and belly contradict its names for left and right")
            }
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

/// High confidence needs both names and geometry to give each body's sides, and a source joint for
/// the rig's hips, chest and head.
pub(super) fn confidence(source: &Clip, rig: &Clip) -> (Confidence, String) {
    if same_hierarchy(source, rig) {
        return (Confidence::High, "the skeletons have the same names and parents".to_owned());
    }
    let are_animals = source.body.is_quadruped() && rig.body.is_quadruped();
    if !(are_animals || source.body.is_humanoid() && rig.body.is_humanoid()) {
        return (Confidence::High, "the map file states the pairs".to_owned());
    }
    let mut weaknesses = Vec::new();
    for (whose, clip) in [("source", source), ("rig", rig)] {
        let sign = match clip.body.sides {
            Sides::Names => "names",
            Sides::Geometry if are_animals => "head and belly",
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
