//! `posemill recipe`.

use clap::Args;

use super::output::Output;
use crate::base::Result;
use crate::jobs::{Assess, Recipes, recipes};
use crate::pipeline::ReadyRecipe;

const USAGE: &str = "\nRun one:  posemill run train --input path/to/motion\n\
                     Edit one: posemill recipe train > train.toml";

#[derive(Args)]
pub(super) struct Arguments {
    /// The recipe to print, such as train [default: list them all]
    name: Option<String>,
}

pub(super) fn main(Arguments { name }: Arguments, output: Output) -> Result<bool> {
    let result = recipes(name.as_deref())?;
    output.summary(result.assess(), |_| match &result {
        Recipes::All { recipes } => recipes.iter().map(line).chain([USAGE.to_owned()]).collect(),
        Recipes::One { toml, .. } => toml.lines().map(str::to_owned).collect(),
    })
}

fn line(recipe: &ReadyRecipe) -> String {
    let remark = if recipe.needs_editing { " (edit its paths first)" } else { "" };
    format!("{:<10} {}{remark}", recipe.name, recipe.purpose)
}
