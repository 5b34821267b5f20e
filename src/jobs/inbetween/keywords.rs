//! The options as one flat table, with the names of the command's flags.

use serde::Serialize;
use serde_json::{Map, Value};

use super::InbetweenOptions;
use crate::base::Result;
use crate::eval::inbetween::Protocol;
use crate::formats::settings::Settings;
use crate::motion::Overrides;

impl InbetweenOptions {
    /// One value stands for a list of one, and null for the default.
    pub(crate) fn from_keywords(given: Map<String, Value>) -> Result<Self> {
        let settings = Settings::from_data(Value::Null);
        let mut own = fields(Self::default());
        own.retain(|_, default| !default.is_object());
        let defaults = [own, fields(Protocol::default()), fields(Overrides::default())];
        let mut groups = [Map::new(), Map::new(), Map::new()];
        for (key, value) in given {
            let Some(group) = defaults.iter().position(|group| group.contains_key(&key)) else {
                let known = defaults.iter().flat_map(Map::keys).map(String::as_str);
                return Err(settings.unknown_key(&key, &key, &Vec::from_iter(known)));
            };
            if !value.is_null() {
                let is_single = defaults[group][&key].is_array() && !value.is_array();
                groups[group].insert(key, if is_single { vec![value].into() } else { value });
            }
        }
        let [own, protocol, reading] = groups.map(Value::Object);
        let reading: Overrides = settings.parse("", reading)?;
        if reading.fps.is_some_and(|fps| fps <= 0.0) {
            return Err(settings.bad_value("fps", "`fps` must be above 0"));
        }
        Ok(Self { protocol: settings.parse("", protocol)?, reading, ..settings.parse("", own)? })
    }
}

fn fields(options: impl Serialize) -> Map<String, Value> {
    serde_json::to_value(options).and_then(serde_json::from_value).expect("options are a table")
}
