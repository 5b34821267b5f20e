//! The keys of a rules file.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use super::patterns::{Pattern, Patterns};
use crate::base::Result;
use crate::formats::settings::Settings;
use crate::lint::CODES;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Rules {
    pub(super) fps: Option<f64>,
    pub(super) required: Patterns,
    pub(super) states: BTreeMap<String, Patterns>,
    #[serde(deserialize_with = "by_pattern")]
    pub(super) clips: Vec<(Pattern, ClipRule)>,
    pub(super) tolerance: Tolerance,
    pub(super) severity: BTreeMap<String, Level>,
    /// Where findings about the rules themselves are placed.
    #[serde(skip)]
    pub(super) file: String,
}

/// What each clip that a pattern matches must keep to.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ClipRule {
    pub(super) fps: Option<f64>,
    pub(super) only_keys: Option<Patterns>,
    pub(super) never_keys: Patterns,
    pub(super) must_key: Patterns,
    #[serde(rename = "loop")]
    pub(super) loops: bool,
    pub(super) travels: Patterns,
    pub(super) starts_from: Patterns,
    pub(super) ends_on: Patterns,
    pub(super) frames: Option<usize>,
    pub(super) ms: Option<f64>,
    pub(super) seconds: Option<f64>,
    pub(super) events: Vec<Event>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Tolerance {
    pub(super) mm: f64,
    pub(super) deg: f64,
    pub(super) scale_percent: f64,
    pub(super) mm_per_s: f64,
    pub(super) deg_per_s: f64,
    pub(super) scale_percent_per_s: f64,
    pub(super) ms: f64,
}

impl Default for Tolerance {
    /// Poses: about a pixel for a hand half a metre from the camera. Speeds: that much in each
    /// frame at 30 fps. Time: whole milliseconds, rounded either way.
    fn default() -> Self {
        Self {
            mm: 0.5,
            deg: 0.1,
            scale_percent: 0.1,
            mm_per_s: 15.0,
            deg_per_s: 3.0,
            scale_percent_per_s: 3.0,
            ms: 1.0,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Level {
    Error,
    Warning,
    Off,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Event {
    pub(super) name: String,
    pub(super) frame: Option<f64>,
    pub(super) ms: Option<f64>,
}

impl Rules {
    pub(crate) fn read(settings: Settings) -> Result<Self> {
        // Without quotes, TOML reads the dot in a code as a table.
        let mut levels = settings.value["severity"].as_object().into_iter().flatten();
        if let Some((start, _)) = levels.find(|(_, level)| level.is_object()) {
            let message = format!("put the code in quotes: \"{start}.…\" = \"off\"");
            return Err(settings.bad_value(&format!("severity.{start}"), message));
        }
        let mut rules: Self = settings.parse("", settings.value.clone())?;
        rules.file = settings.name().unwrap_or("rules").to_owned();
        let codes = Vec::from_iter(CODES.iter().map(|code| code.name()));
        if let Some(code) = rules.severity.keys().find(|code| !codes.contains(&code.as_str())) {
            return Err(settings.unknown_key(&format!("severity.{code}"), code, &codes));
        }
        let mut tolerances = settings.value["tolerance"].as_object().into_iter().flatten();
        if let Some((key, _)) = tolerances.find(|(_, value)| value.as_f64() < Some(0.0)) {
            let message = format!("`{key}` cannot be negative");
            return Err(settings.bad_value(&format!("tolerance.{key}"), message));
        }
        let check_rate = |table: &str, fps: Option<f64>| match fps {
            Some(..=0.0) => {
                Err(settings.bad_value(&format!("{table}fps"), "`fps` must be above 0"))
            }
            _ => Ok(()),
        };
        check_rate("", rules.fps)?;
        for (pattern, rule) in &rules.clips {
            let table = format!("clips.{}.", pattern.text);
            check_rate(&table, rule.fps)?;
            if let Some(index) =
                rule.events.iter().position(|event| event.frame.or(event.ms).is_none())
            {
                let place = format!("{table}events.{index}");
                return Err(settings.bad_value(&place, "an event needs `frame` or `ms`"));
            }
        }
        Ok(rules)
    }
}

fn by_pattern<'de, D: Deserializer<'de>>(table: D) -> Result<Vec<(Pattern, ClipRule)>, D::Error> {
    let table = BTreeMap::<String, ClipRule>::deserialize(table)?;
    Ok(table.into_iter().map(|(text, rule)| (text.into(), rule)).collect())
}
