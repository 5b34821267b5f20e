//! `[[input.rule]]`: what the user states about some of the files.

use std::collections::BTreeMap;
use std::path::Path;

use globset::GlobMatcher;
use serde_json::{Map, Value};

use super::{glob, matches_id};
use crate::base::Result;
use crate::formats::settings::Settings;
use crate::motion::Overrides;

pub(crate) struct Rule {
    /// `None` matches every file.
    pub(crate) pattern: Option<GlobMatcher>,
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) overrides: Overrides,
    /// As it was written.
    pub(crate) table: Map<String, Value>,
}

impl Rule {
    /// The keys that say how files are read, such as `unit`.
    pub(crate) fn reading_keys() -> Vec<String> {
        let rule = serde_json::to_value(Overrides::default()).expect("plain data has a JSON form");
        rule.as_object().into_iter().flat_map(Map::keys).cloned().collect()
    }

    pub(crate) fn new(settings: &Settings, place: &str, table: Map<String, Value>) -> Result<Self> {
        let place = |key: &str| format!("{place}.{key}");
        let mut keys = vec!["match", "labels"];
        let others = Self::reading_keys();
        keys.extend(others.iter().map(String::as_str));
        if let Some(key) = table.keys().find(|key| !keys.contains(&key.as_str())) {
            return Err(settings.unknown_key(&place(key), key, &keys));
        }
        let mut rest = table.clone();
        let pattern: Option<String> =
            settings.parse(&place("match"), rest.shift_remove("match").into())?;
        let labels: Option<Map<String, Value>> =
            settings.parse(&place("labels"), rest.shift_remove("labels").into())?;
        let overrides: Overrides = settings.parse(&place(""), rest.into())?;
        if overrides.fps.is_some_and(|fps| fps <= 0.0) {
            return Err(settings.bad_value(&place("fps"), "`fps` must be above 0"));
        }
        let pattern = pattern.as_deref().map(glob).transpose();
        let as_text = |(key, value): (String, Value)| match value {
            Value::String(text) => Ok((key, text)),
            Value::Number(_) | Value::Bool(_) => Ok((key, value.to_string())),
            _ => Err(settings.bad_value(
                &place(&format!("labels.{key}")),
                format!("the label `{key}` must be text or a number; put it in quotes"),
            )),
        };
        Ok(Self {
            pattern: pattern
                .map_err(|error| settings.bad_value(&place("match"), error.message()))?,
            labels: labels.unwrap_or_default().into_iter().map(as_text).collect::<Result<_>>()?,
            overrides,
            table,
        })
    }

    /// The files that the rule names, as it spells them.
    pub(crate) fn side_files(&self) -> impl Iterator<Item = &Path> {
        [
            &self.overrides.skeleton,
            &self.overrides.body_model,
            &self.overrides.robot,
            &self.overrides.mean,
            &self.overrides.std,
        ]
        .into_iter()
        .filter_map(Option::as_deref)
    }

    /// `path` starts below the input folder. A pattern with no slash also fits a name at any depth.
    pub(crate) fn matches(&self, path: &str) -> bool {
        self.pattern.as_ref().is_none_or(|pattern| matches_id(pattern, path))
    }
}

/// What all the rules that match a file say. Later rules win, key by key.
pub(crate) fn overrides_for(path: &str, rules: &[Rule]) -> (Overrides, BTreeMap<String, String>) {
    let (mut all, mut labels) = (Overrides::default(), BTreeMap::new());
    for rule in rules.iter().filter(|rule| rule.matches(path)) {
        let later = rule.overrides.clone();
        all = Overrides {
            fps: later.fps.or(all.fps),
            unit: later.unit.or(all.unit),
            up: later.up.or(all.up),
            quaternion_order: later.quaternion_order.or(all.quaternion_order),
            rotation_space: later.rotation_space.or(all.rotation_space),
            position_channels: later.position_channels.or(all.position_channels),
            skeleton: later.skeleton.or(all.skeleton),
            body_model: later.body_model.or(all.body_model),
            robot: later.robot.or(all.robot),
            mean: later.mean.or(all.mean),
            std: later.std.or(all.std),
            roles: all.roles.into_iter().chain(later.roles).collect(),
            contact_points: later.contact_points.or(all.contact_points),
        };
        labels.extend(rule.labels.clone());
    }
    (all, labels)
}
