//! Listing the ready recipes, or giving one to edit.

use serde::Serialize;
use serde_json::Value;

use crate::base::Result;
use crate::pipeline::ReadyRecipe;

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Recipes {
    All { recipes: Vec<ReadyRecipe> },
    One { toml: String, recipe: Value },
}

pub(crate) fn recipes(name: Option<&str>) -> Result<Recipes> {
    let Some(name) = name else { return Ok(Recipes::All { recipes: ReadyRecipe::ALL.into() }) };
    let ready = ReadyRecipe::named(name)?;
    Ok(Recipes::One { toml: ready.text(), recipe: ready.settings()?.value })
}
