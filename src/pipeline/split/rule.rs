//! `[split]`: which groups of clips are held out.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use twox_hash::XxHash3_64;

use crate::base::spelling::{folded, normal_path, tails};
use crate::base::{Code, Error, Result, private_start};
use crate::dataset::Split;
use crate::formats::settings::Settings;
use crate::formats::stem;
use crate::motion::{Clip, take_of};
use crate::pipeline::measures::check_label;
use crate::source::Input;
use crate::source::table::{Entry, values_of};

pub(super) const HELD_OUT: [Split; 2] = [Split::Validation, Split::Test];

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SplitRule {
    /// A label. Without one, each source file is a group.
    pub(super) by: Option<String>,
    validation: Choice,
    test: Choice,
    seed: u64,
    /// A dataset whose takes keep their splits.
    pub(crate) from: Option<PathBuf>,
    /// Follow labels and tables even where they put one take in two splits.
    pub(in crate::pipeline) allow_leaks: bool,
    /// The labels by which the input datasets hold clips out. New clips join those groups.
    #[serde(skip)]
    pub(in crate::pipeline) inherited_by: BTreeSet<String>,
    /// The split of each listed group, by the spelling in which it is looked up.
    #[serde(skip)]
    listed: OnceLock<HashMap<String, Split>>,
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

impl SplitRule {
    pub(crate) fn by(&self) -> Option<&str> {
        self.by.as_deref()
    }

    pub(crate) fn check(&self, settings: &Settings, labels: &[&str]) -> Result<()> {
        if let Some(by) = &self.by {
            check_label(settings, "split.by", by, labels)?;
        }
        if self.share(Split::Validation) + self.share(Split::Test) > 1.0 {
            return Err(settings.bad_value(
                "split.test",
                "the shares of `validation` and `test` add up to more than 1",
            ));
        }
        let is_in_test = |group: &&String| self.listed()[&self.spelling(group)] == Split::Test;
        match self.list(Split::Validation).iter().find(is_in_test) {
            Some(group) => Err(settings
                .bad_value("split.test", format!("`{group}` is in both `validation` and `test`"))),
            None => Ok(()),
        }
    }

    fn choice(&self, split: Split) -> Option<&Choice> {
        match split {
            Split::Train => None,
            Split::Validation => Some(&self.validation),
            Split::Test => Some(&self.test),
        }
    }

    /// The groups that the recipe names for `split`.
    pub(super) fn list(&self, split: Split) -> &[String] {
        match self.choice(split) {
            Some(Choice::Groups(groups)) => groups,
            _ => &[],
        }
    }

    pub(super) fn share(&self, split: Split) -> f64 {
        match self.choice(split) {
            Some(&Choice::Share(share)) => share,
            _ => 0.0,
        }
    }

    /// Whether a take may stay in `split` for having been there. Otherwise only the table can have
    /// put it there, and the table's word is taken anew on each run.
    pub(super) fn may_keep(&self, split: Split) -> bool {
        let is_used = self.share(split) > 0.0 || !self.list(split).is_empty();
        split == Split::Train || is_used || self.from.is_some()
    }

    /// Whether it picks the same groups as the `[split]` table of a manifest's recipe.
    pub(super) fn picks_as(&self, stored: &Value) -> bool {
        let picks = |rule: &Self, split| {
            // A manifest holds an absolute path from its last name on.
            let names = rule.list(split).iter().map(|name| &name[private_start(name).len()..]);
            (rule.share(split), BTreeSet::from_iter(names.map(|name| rule.spelling(name))))
        };
        Self::deserialize(stored).is_ok_and(|stored| {
            (&stored.by, stored.seed) == (&self.by, self.seed)
                && HELD_OUT.iter().all(|&split| picks(&stored, split) == picks(self, split))
        })
    }

    /// A listed name as it is looked up: a label's value, or else a file's path.
    pub(super) fn spelling(&self, name: &str) -> String {
        match self.by {
            Some(_) => folded(name),
            None => normal_path(name).trim_start_matches("./").to_lowercase(),
        }
    }

    fn listed(&self) -> &HashMap<String, Split> {
        let names = |split| self.list(split).iter().map(move |name| (self.spelling(name), split));
        self.listed.get_or_init(|| HELD_OUT.into_iter().flat_map(names).collect())
    }

    /// The clip's values of the `by` label. Without one it is refused, unless the table places it.
    pub(super) fn labels_of(
        &self,
        clip: &Clip,
        rows: &[&Entry],
        has_official_split: bool,
    ) -> Result<Vec<String>> {
        let Some(by) = &self.by else { return Ok(Vec::new()) };
        let values = label_values(clip, rows, by);
        if !has_official_split {
            let Some(first) = values.first() else {
                let message = format!(
                    "the clip has no `{by}` label, so its split is not known; label it by a \
                     pattern, a rule or the table"
                );
                return Err(Error::new(Code::SplitNoLabel, message));
            };
            let split = self.split_of_label(first);
            if let Some(other) = values.iter().find(|other| self.split_of_label(other) != split) {
                let message = format!(
                    "its rows put it in the groups `{first}` and `{other}`, which are in different \
                     splits; split by a label that has one value for each clip"
                );
                return Err(Error::new(Code::SplitConflict, message));
            }
        }
        Ok(values.into_iter().map(str::to_owned).collect())
    }

    pub(super) fn inherited_labels_of(&self, clip: &Clip, rows: &[&Entry]) -> Vec<String> {
        let values = self.inherited_by.iter().flat_map(|by| label_values(clip, rows, by));
        values.map(str::to_owned).collect()
    }

    /// The split whose list has this value of the `by` label.
    pub(super) fn listing_label(&self, value: &str) -> Option<Split> {
        self.listed().get(&folded(value)).copied()
    }

    /// Without `by`, the split whose list has this file's id or any tail of its path.
    pub(super) fn listing_file(&self, input: &Input) -> Option<Split> {
        if self.by.is_some() || self.listed().is_empty() {
            return None;
        }
        self.names_of_file(input).iter().find_map(|name| self.listed().get(name)).copied()
    }

    /// Every name by which a list can name the file, the most exact first.
    pub(super) fn names_of_file(&self, input: &Input) -> Vec<String> {
        // A stored piece or mirror image also goes by the name of its take.
        let take = input.stored().map(|(_, row)| PathBuf::from(take_of(&row.clip_id)));
        let paths = [input.path().to_owned(), stem(input.path())].into_iter().chain(take);
        let paths: Vec<_> = paths.map(|path| self.spelling(&path.to_string_lossy())).collect();
        let tails = paths.iter().flat_map(|path| tails(path)).map(str::to_owned);
        [self.spelling(&input.id)].into_iter().chain(tails).collect()
    }

    pub(super) fn split_of_label(&self, value: &str) -> Split {
        self.listing_label(value).unwrap_or_else(|| self.split_by_share(folded(value).as_bytes()))
    }

    pub(super) fn split_of_key(&self, key: u64) -> Split {
        self.split_by_share(&key.to_le_bytes())
    }

    /// Follows from the group's name alone, so adding files moves no clip.
    fn split_by_share(&self, name: &[u8]) -> Split {
        // The two shares are taken from opposite ends, so that changing one leaves the other be.
        let place =
            (XxHash3_64::oneshot_with_seed(self.seed, name) >> 11) as f64 / (1u64 << 53) as f64;
        match () {
            () if place < self.share(Split::Test) => Split::Test,
            () if place >= 1.0 - self.share(Split::Validation) => Split::Validation,
            () => Split::Train,
        }
    }
}

/// Those that the table gives, or else the clip's own.
fn label_values<'a>(clip: &'a Clip, rows: &'a [&'a Entry], name: &str) -> Vec<&'a str> {
    let mut values = values_of(rows, name);
    if values.is_empty() {
        values.extend(clip.labels.get(name).map(String::as_str));
    }
    values.retain(|value| !value.trim().is_empty());
    values.dedup();
    values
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
        let members = |rule: SplitRule, split| -> Vec<u64> {
            (0..10_000).filter(|&key| rule.split_of_key(key) == split).collect()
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
