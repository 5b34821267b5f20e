//! The recipe of a plan, with the options of one cell.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::levels::SEED_MARK;
use crate::base::{Error, Result, resolve};
use crate::eval::sweep::{Grid, levels_text};
use crate::formats::settings::{Settings, choices};
use crate::pipeline::Recipe;

/// A parameter that starts with one of these is a place in the recipe, and no stage's `op`.
const TABLES: [&str; 5] = ["input", "stage", "split", "output", "limits"];

pub(super) struct Varied {
    settings: Settings,
    folder: PathBuf,
    /// Each parameter that is an option, and its place in the recipe.
    places: Vec<(String, String)>,
}

impl Varied {
    /// `recipe` is the plan's value: a path from `folder`, or the recipe as a table.
    pub(super) fn new(
        plan: &Settings,
        recipe: Value,
        folder: &Path,
        grid: &Grid,
        inputs_replaced: bool,
    ) -> Result<Self> {
        let (settings, folder) = match recipe {
            Value::String(path) => {
                let path = resolve(folder, path.as_ref());
                let settings = read_settings(&path).map_err(|fault| plan.blame("recipe", fault))?;
                (settings, path.parent().unwrap_or(folder).to_owned())
            }
            Value::Object(_) => (Settings::from_data(recipe), folder.to_owned()),
            _ => return Err(plan.bad_value("recipe", "`recipe` must be a path or a table")),
        };
        let mut places: Vec<(String, String)> = Vec::new();
        for name in grid.parameters.iter().map(|parameter| &parameter.name) {
            let Some((start, rest)) = name.split_once('.') else { continue };
            let place = match (start, rest) {
                ("output", "path" | "report") => Err("is the sweep's to set".to_owned()),
                ("input", "paths") if inputs_replaced => {
                    Err("is replaced in every cell".to_owned())
                }
                _ if TABLES.contains(&start) => Ok(name.clone()),
                _ => stage_of(&settings.value, start).map(|index| format!("stage.{index}.{rest}")),
            };
            let place = place.and_then(|place| match slot(&mut settings.value.clone(), &place) {
                Some(_) => Ok(place),
                None => Err("is no place in the recipe; lists count from 0".to_owned()),
            });
            let fault = |why| plan.bad_value(&format!("grid.{name}"), format!("`{name}` {why}"));
            let place = place.map_err(fault)?;
            let overlaps =
                |other: &str| place.split('.').zip(other.split('.')).all(|(a, b)| a == b);
            if let Some((other, _)) = places.iter().find(|(_, other)| overlaps(other)) {
                return Err(fault(format!("is the same option as `{other}`")));
            }
            places.push((name.clone(), place));
        }
        Ok(Self { settings, folder, places })
    }

    pub(super) fn uses_seed(&self) -> bool {
        self.settings.value.to_string().contains(SEED_MARK)
    }

    pub(super) fn written(&self) -> &Value {
        &self.settings.value
    }

    /// `inputs`, if there are any, replace the recipe's own.
    pub(super) fn recipe(
        &self,
        (grid, cell): (&Grid, usize),
        inputs: &[String],
        output: &Path,
    ) -> Result<Recipe> {
        let (mut settings, values) = (self.settings.clone(), grid.values(cell));
        for (name, place) in &self.places {
            if let Some(slot) = slot(&mut settings.value, place) {
                *slot = values[name].clone();
            }
        }
        if let Some(seed) = grid.seed(cell) {
            fill_seed(&mut settings.value, seed);
        }
        let mut recipe = Recipe::new(&settings, &self.folder, inputs, Some(output))
            .map_err(|fault| in_cell(&fault, &values))?;
        recipe.output.report = false;
        Ok(recipe)
    }
}

fn in_cell(fault: &Error, values: &Map<String, Value>) -> Error {
    if values.is_empty() {
        return fault.clone();
    }
    let message = format!("{} (in the cell {})", fault.sentence(), levels_text(values));
    Error::new(fault.kind(), message)
}

/// The index of the one stage with this `op`, or the end of a sentence on why there is none.
fn stage_of(recipe: &Value, op: &str) -> Result<usize, String> {
    let stages = recipe["stage"].as_array().into_iter().flatten();
    let ops: Vec<&str> = stages.map(|stage| stage["op"].as_str().unwrap_or_default()).collect();
    match Vec::from_iter((0..ops.len()).filter(|&index| ops[index] == op))[..] {
        [index] => Ok(index),
        [] => Err(format!("needs a `{op}` stage in the recipe{}", choices(op, &ops))),
        [first, second, ..] => {
            Err(format!("fits several stages; start it with `stage.{first}` or `stage.{second}`"))
        }
    }
}

/// The value at `place`, which is made if only keys of tables are missing.
fn slot<'a>(value: &'a mut Value, place: &str) -> Option<&'a mut Value> {
    place.split('.').try_fold(value, |value, step| match value {
        Value::Array(list) => list.get_mut(step.parse::<usize>().ok()?),
        Value::Object(table) => Some(table.entry(step).or_insert_with(|| Map::new().into())),
        _ => None,
    })
}

/// Fills in the seed: as a number where the mark stands alone, and else as text.
fn fill_seed(value: &mut Value, seed: u32) {
    match value {
        Value::String(text) if text == SEED_MARK => *value = seed.into(),
        Value::String(text) => *text = text.replace(SEED_MARK, &seed.to_string()),
        Value::Array(list) => list.iter_mut().for_each(|value| fill_seed(value, seed)),
        Value::Object(table) => table.values_mut().for_each(|value| fill_seed(value, seed)),
        _ => {}
    }
}

pub(crate) fn read_settings(path: &Path) -> Result<Settings> {
    let bytes = std::fs::read(path).map_err(|cause| Error::reading(path, &cause))?;
    Settings::from_toml(&path.display().to_string(), &bytes)
}
