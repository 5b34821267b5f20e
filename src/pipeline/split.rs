//! `[split]`: which groups of clips are held out.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::measures::check_label;
use super::table::{Entry, values_of};
use crate::dataset::{Split, counted};
use crate::formats::settings::Settings;
use crate::motion::{Clip, Error, Result};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SplitRule {
    /// A label. Without one, each source file is a group.
    by: Option<String>,
    validation: Choice,
    test: Choice,
    seed: u64,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged, try_from = "Value")]
enum Choice {
    Groups(Vec<String>),
    Share(f64),
}

impl Default for Choice {
    fn default() -> Self {
        Self::Groups(Vec::new())
    }
}

impl TryFrom<Value> for Choice {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let group = |value: &Value| {
            value.as_str().map(str::to_owned).or_else(|| Some(value.as_i64()?.to_string()))
        };
        let choice = match &value {
            Value::Array(groups) => {
                groups.iter().map(group).collect::<Option<_>>().map(Self::Groups)
            }
            other => other.as_f64().filter(|share| (0.0..=1.0).contains(share)).map(Self::Share),
        };
        choice.ok_or("expected a list of groups such as [\"subject5\"], or a share from 0 to 1")
    }
}

impl Choice {
    fn groups(&self) -> &[String] {
        match self {
            Self::Groups(groups) => groups,
            Self::Share(_) => &[],
        }
    }

    fn share(&self) -> f64 {
        match self {
            Self::Groups(_) => 0.0,
            Self::Share(share) => *share,
        }
    }
}

impl SplitRule {
    pub(crate) fn by(&self) -> Option<&str> {
        self.by.as_deref()
    }

    pub(crate) fn check(&self, settings: &Settings, labels: &[&str]) -> Result<()> {
        if let Some(by) = &self.by {
            check_label(settings, "split.by", by, labels)?;
        }
        if self.validation.share() + self.test.share() > 1.0 {
            return Err(settings.bad_value(
                "split.test",
                "the shares of `validation` and `test` add up to more than 1",
            ));
        }
        match self.test.groups().iter().find(|group| self.validation.groups().contains(group)) {
            Some(group) => Err(settings
                .bad_value("split.test", format!("`{group}` is in both `validation` and `test`"))),
            None => Ok(()),
        }
    }

    /// The group and split of a clip from the file with id `file_id`, and so of all made from it.
    ///
    /// A split in the clip's table `rows` wins. A clip that has neither that nor the label gets a note.
    pub(crate) fn place(
        &self,
        clip: &mut Clip,
        file_id: &str,
        rows: &[&Entry],
    ) -> Result<(Option<String>, Split)> {
        let mut groups = self.by.as_ref().map_or(vec![file_id], |by| values_of(rows, by));
        if groups.is_empty() {
            groups.extend(self.by.as_ref().and_then(|by| clip.labels.get(by)).map(String::as_str));
        }
        let group = groups.first().map(|&group| group.to_owned());
        if let Some(official) = rows.iter().find_map(|row| row.split) {
            return Ok((group, official));
        }
        let Some(group) = group else {
            let by = self.by.as_deref().unwrap_or_default();
            clip.note("split.no_label", format!("the clip has no `{by}` label, so it is in train"));
            return Ok((None, Split::Train));
        };
        let split = self.split_of(&group);
        if let Some(other) = groups.iter().find(|other| self.split_of(other) != split) {
            let message = format!(
                "its rows put it in the groups `{group}` and `{other}`, which are in different \
                 splits; split by a label that has one value for each clip"
            );
            return Err(Error::new("split.conflict", message));
        }
        Ok((Some(group), split))
    }

    /// Follows from the group's name alone, so adding files moves no clip.
    fn split_of(&self, group: &str) -> Split {
        // The two shares are taken from opposite ends, so that changing one leaves the other be.
        let place =
            (xxh3_64_with_seed(group.as_bytes(), self.seed) >> 11) as f64 / (1u64 << 53) as f64;
        let names = |choice: &Choice| choice.groups().iter().any(|named| named == group);
        match () {
            () if names(&self.test) => Split::Test,
            () if names(&self.validation) => Split::Validation,
            () if place < self.test.share() => Split::Test,
            () if place >= 1.0 - self.validation.share() => Split::Validation,
            () => Split::Train,
        }
    }

    /// Where the rule did not do what it was meant to, given each clip's group and split.
    pub(crate) fn warnings(&self, clips: &[(&str, Split)]) -> Vec<String> {
        let mut groups = BTreeMap::<&str, BTreeSet<Split>>::new();
        for &(group, split) in clips {
            groups.entry(group).or_default().insert(split);
        }
        let mut warnings = Vec::new();
        let crossing: Vec<_> = groups.iter().filter(|(_, splits)| splits.len() > 1).collect();
        if let Some((example, _)) = crossing.first() {
            warnings.push(format!(
                "the table leaves {} in more than one split, such as `{example}`, which leaks",
                counted(crossing.len() as u64, "group")
            ));
        }
        for (split, choice) in [(Split::Validation, &self.validation), (Split::Test, &self.test)] {
            let name = split.name();
            for named in choice.groups() {
                let problem = match groups.get(named.as_str()) {
                    None => "no clip is in that group",
                    Some(splits) if !splits.contains(&split) => "the table puts it elsewhere",
                    Some(_) => continue,
                };
                warnings.push(format!("[split] puts `{named}` in {name}, but {problem}"));
            }
            if choice.share() > 0.0 && groups.values().all(|splits| !splits.contains(&split)) {
                warnings.push(format!(
                    "no group fell into {name}; name some, or change the share or `seed`"
                ));
            }
        }
        warnings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_met_and_do_not_disturb_each_other() {
        let rule = |validation| SplitRule {
            test: Choice::Share(0.1),
            validation: Choice::Share(validation),
            ..Default::default()
        };
        let members = |rule: SplitRule, split| -> Vec<u32> {
            (0..10_000).filter(|n| rule.split_of(&format!("take{n}")) == split).collect()
        };
        assert!((900..1100).contains(&members(rule(0.2), Split::Test).len()));
        assert!((1850..2150).contains(&members(rule(0.2), Split::Validation).len()));
        assert_eq!(members(rule(0.2), Split::Test), members(rule(0.5), Split::Test));
        assert_ne!(
            members(rule(0.2), Split::Test),
            members(SplitRule { seed: 1, ..rule(0.2) }, Split::Test)
        );
    }
}
