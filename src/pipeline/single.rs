//! One rule or one stage outside a recipe, with the checks that it would get in one.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::recipe::Step;
use super::rules::{Rule, stated_about};
use super::sides::mirror_labels;
use crate::formats::settings::Settings;
use crate::motion::{Clip, Limits, Overrides, Result};
use crate::stages::{Annotation, Files};

/// The overrides and labels in the keys of an `[[input.rule]]` that is about one file.
pub(crate) fn stated(table: Map<String, Value>) -> Result<(Overrides, BTreeMap<String, String>)> {
    let settings = Settings::from_data(Value::Null);
    if table.contains_key("match") {
        return Err(settings.unknown_key("match", "match", &[]));
    }
    Ok(stated_about("", &[Rule::new(&settings, "", table)?]))
}

/// Runs a `[[stage]]` table on a clip that has the annotations in `present`, and adds to those.
pub(crate) fn apply(
    clip: Clip,
    table: Map<String, Value>,
    files: &dyn Files,
    present: &mut Vec<Annotation>,
) -> Result<Vec<Clip>> {
    let step = Step::new(&Settings::from_data(Value::Null), "", table, files, present)?;
    let was_mirrored = clip.provenance.mirrored;
    let mut clips = step.stage.apply(clip, &Limits::default())?;
    for clip in clips.iter_mut().filter(|clip| clip.provenance.mirrored && !was_mirrored) {
        mirror_labels(clip, &[]);
    }
    Ok(clips)
}
