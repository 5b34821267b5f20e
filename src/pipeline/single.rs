//! One rule or one stage outside a recipe, with the checks that it would get in one.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::measures::{check_asked, every_measure};
use super::step::Step;
use crate::augment::SideLabels;
use crate::base::Result;
use crate::formats::settings::Settings;
use crate::motion::{Clip, Limits, Overrides};
use crate::quality::PREFIX;
use crate::source::{Rule, overrides_for};
use crate::stages::{Annotation, Files};

/// The overrides and labels in the keys of an `[[input.rule]]` that is about one file.
pub(crate) fn parse_rule(
    table: Map<String, Value>,
) -> Result<(Overrides, BTreeMap<String, String>)> {
    let settings = Settings::from_data(Value::Null);
    if table.contains_key("match") {
        return Err(settings.unknown_key("match", "match", &[]));
    }
    Ok(overrides_for("", &[Rule::new(&settings, "", table)?]))
}

/// Runs a `[[stage]]` table on a clip that has the annotations in `present`, and adds to those.
pub(crate) fn apply(
    clip: Clip,
    table: Map<String, Value>,
    files: &dyn Files,
    present: &mut Vec<Annotation>,
) -> Result<Vec<Clip>> {
    let settings = Settings::from_data(Value::Null);
    let step = Step::new(&settings, "", table, files, present)?;
    // A clip does not know which stages it has met, but `quality` leaves some measure on each.
    let is_measured = clip.measures.keys().any(|name| name.starts_with(PREFIX));
    check_asked(&settings, "", &step, |name| {
        every_measure().iter().any(|own| own == name) && (is_measured || !name.starts_with(PREFIX))
    })?;
    let was_mirrored = clip.provenance.mirrored;
    let mut clips = step.apply(clip, &Limits::default())?;
    for clip in clips.iter_mut().filter(|clip| clip.provenance.mirrored != was_mirrored) {
        SideLabels::default().swap(clip);
    }
    Ok(clips)
}
