//! A map as text: to read, and to edit.

use std::fmt::Write;

use super::JointMap;
use super::stated::StatedMap;
use crate::motion::Role;

/// A joint of the rig, by name.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Row {
    pub(super) joint: String,
    pub(super) role: Option<Role>,
    pub(super) follows: Option<String>,
}

impl JointMap {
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
