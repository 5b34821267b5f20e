//! The calibration and the map, saved for the user to edit and pass back.

use std::path::Path;

use super::{MapResult, RetargetOptions};
use crate::base::{Code, Error, Result};
use crate::output::{Policy, Replace};
use crate::pipeline::Recipe;
use crate::source::{OpenOptions, Source, StageFiles};
use crate::stages::Stage;

/// The inputs again, for the few that are looked at outside the run.
pub(super) fn open(recipe: &Recipe) -> Result<Source> {
    Source::open(
        &recipe.inputs,
        &OpenOptions {
            output: &recipe.output.path,
            has_robot: &|path| recipe.has_robot(path),
            ..OpenOptions::default()
        },
    )
}

/// Of the first clip of the one input.
pub(super) fn calibration(options: &mut RetargetOptions, recipe: &Recipe) -> Result<String> {
    let found = open(recipe)?;
    let [input] = &found.inputs[..] else {
        let count = found.inputs.len();
        let message =
            format!("a calibration is saved from one input, not {count}; name the whole take");
        return Err(Error::new(Code::RetargetSeveralSources, message));
    };
    options
        .stage
        .load(&StageFiles::new(&recipe.folder, &recipe.limits))
        .map_err(|bad| bad.fault)?;
    options.stage.calibration_of(&input.load(&options.overrides, &recipe.limits)?[0])
}

pub(super) fn save_map(path: &Path, maps: &[MapResult]) -> Result<()> {
    let Some(first) = maps.first() else { return Ok(()) };
    if let Some(other) = maps.iter().find(|other| other.map.pairs != first.map.pairs) {
        let message = format!(
            "the clips were written but no map was saved, since {} and {} need different ones; name inputs on one skeleton",
            first.example, other.example
        );
        return Err(Error::new(Code::RetargetSeveralSources, message));
    }
    save_text(path, &first.map.toml)
}

/// These files are made to be edited, so one that holds anything else is the user's.
pub(super) fn save_text(path: &Path, text: &str) -> Result<()> {
    Policy::new(Replace::Recorded(&[])).save(path, text.as_bytes())
}
