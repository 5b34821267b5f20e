//! The joint map: which source joint drives each joint of the rig.

mod chains;
mod confidence;
mod restate;
mod stated;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt::Write;

pub(crate) use chains::MappedChain;
pub(crate) use confidence::Confidence;
pub(crate) use stated::StatedMap;

use super::Rig;
use crate::base::{Error, Result};
use crate::motion::{Clip, Role};
pub(super) use confidence::same_hierarchy;
use confidence::{Doubt, confidence, doubt};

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
    is_to_robot: bool,
}

/// A joint of the rig, by name.
#[derive(Clone, Debug, PartialEq)]
struct Row {
    joint: String,
    role: Option<Role>,
    follows: Option<String>,
}

impl JointMap {
    /// Pairs joints of the same role, then applies the overrides in `stated`.
    ///
    /// Both clips have been through `stated`'s `restate_source` and `restate_rig`.
    pub(crate) fn between(source: &Clip, rig: &Rig, stated: &StatedMap) -> Result<Self> {
        let (is_to_robot, rig) = (rig.robot.is_some(), &rig.clip);
        let mut follows = found_pairs(source, rig);
        let overrides = stated.pairs(source.skeleton(), rig.skeleton())?;
        let held = overrides.iter().filter(|(_, from)| from.is_none()).map(|(&to, _)| to).collect();
        follows.extend(overrides);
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
            is_to_robot,
        };
        let Some(Doubt { code, cause, remedy }) = doubt else { return Ok(map) };
        let mut lines = map.lines();
        lines[0] = format!("{cause}; {remedy}");
        Err(Error::new(code, lines.join("\n")))
    }

    /// The pairs by name, source first.
    pub(crate) fn named_pairs(&self) -> Vec<[String; 2]> {
        self.rows.iter().filter_map(|row| Some([row.follows.clone()?, row.joint.clone()])).collect()
    }

    /// Lowers the confidence for the `weaknesses` that a result showed, if there are any.
    pub(super) fn weaken(&mut self, weaknesses: &[String]) {
        if weaknesses.is_empty() {
            return;
        }
        let earlier = Some(&self.grounds).filter(|_| self.confidence != Confidence::High);
        let all: Vec<&str> = earlier.into_iter().chain(weaknesses).map(String::as_str).collect();
        (self.confidence, self.grounds) = (Confidence::Medium, all.join(", and "));
    }

    /// The confidence, then a line for each pair and each chain, source first.
    pub(crate) fn lines(&self) -> Vec<String> {
        let paired = || self.rows.iter().filter_map(|row| Some((row.follows.as_ref()?, row)));
        let left = paired().map(|(from, _)| from.chars().count()).max().unwrap_or_default();
        let right = paired().map(|(_, row)| row.joint.chars().count()).max().unwrap_or_default();
        let pairs = paired().map(|(from, row)| {
            let role = row.role.map(String::from).unwrap_or_default();
            format!("  {from:left$} -> {:right$}  {role}", row.joint).trim_end().to_owned()
        });
        let chains = self.stated.chains.iter().map(|chain| {
            format!("  {:left$} -> {}, by turning from {}", chain.source_tip, chain.tip, chain.base)
        });
        std::iter::once(self.summary()).chain(pairs).chain(chains).collect()
    }

    /// One line with the confidence and its grounds.
    pub(crate) fn summary(&self) -> String {
        let (paired, joints) = (self.pairs.len(), self.rows.len());
        let Self { confidence, grounds, .. } = self;
        format!("{paired} of the rig's {joints} joints paired; {confidence} confidence: {grounds}")
    }

    /// A map file that gives this map again.
    pub(crate) fn to_toml(&self) -> String {
        let mut rest: StatedMap = self.stated.clone();
        let stated = std::mem::take(&mut rest.joints);
        let rest = toml::to_string(&rest).expect("a map has a TOML form");
        let mut text = format!("# {}\nversion = 1\n{rest}\n", self.summary());
        if self.is_to_robot {
            text +=
                "# A role = the link or joint at whose origin it has its centre.\n# [rig_roles]\n";
            let roles = self.rows.iter().filter_map(|row| Some((row.role?, quoted(&row.joint))));
            let of_limbs = roles.filter(|(role, _)| Role::limbs().any(|own| own == *role));
            text.extend(of_limbs.map(|(role, link)| format!("# {role} = {link}\n")));
            return text;
        }
        text +=
            "# A joint of the rig = the joint of the source that it follows, or \"\" for none.\n";
        text += "[joints]\n";
        for Row { joint, role, follows } in &self.rows {
            let is_said = follows.is_some() || stated.contains_key(joint);
            let start = if is_said { "" } else { "# " };
            let (to, from) = (quoted(joint), quoted(follows.as_deref().unwrap_or_default()));
            let role = role.map(|role| format!("  # {role}")).unwrap_or_default();
            writeln!(text, "{start}{to} = {from}{role}").expect("a string takes any text");
        }
        text
    }
}

/// On one line, which a key must be. JSON's escapes are TOML's too, but it leaves DEL bare.
fn quoted(name: &str) -> String {
    serde_json::Value::from(name).to_string().replace('\u{7f}', "\\u007F")
}

/// The automatic pairs: a source joint, or none, for joints of the rig.
fn found_pairs(source: &Clip, rig: &Clip) -> BTreeMap<usize, Option<usize>> {
    let mut follows = BTreeMap::new();
    let is_same = same_hierarchy(source, rig);
    if is_same {
        follows.extend((0..rig.skeleton().len()).map(|joint| (joint, Some(joint))));
    }
    if is_same && rig.body.is_humanoid() {
        // Root bones and the inner joints of a spine or limb are left to the transfer.
        for joint in rig.body.roles.values().flat_map(|&joint| rig.skeleton().ancestors(joint)) {
            follows.remove(&joint);
        }
    }
    // A person's head and an animal's have the same role, but their poses have nothing in common.
    let is_same_kind = source.body.is_quadruped() == rig.body.is_quadruped();
    if is_same_kind && (!is_same || rig.body.is_humanoid()) {
        follows.extend(rig.body.roles.iter().map(|(&role, &to)| (to, source.body.joint(role))));
    }
    follows
}
