//! Reading a plan's `[grid]` and `seeds`.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::table::OWN_COLUMNS;
use crate::base::{Code, Result, counted};
use crate::eval::sweep::{Grid, Parameter, level_text};
use crate::formats::settings::Settings;

/// The placeholder for the folder that the program is to fill.
pub(super) const OUTPUT: &str = "output";
/// The placeholder for a cell's seed, as a name and as it is written.
pub(super) const SEED: &str = "seed";
pub(super) const SEED_MARK: &str = "{seed}";

/// Each cell has a folder, and a row on the page.
const MOST_CELLS: usize = 10_000;

pub(super) fn grid(
    settings: &Settings,
    table: Map<String, Value>,
    seeds: Vec<u32>,
) -> Result<Grid> {
    let mut parameters = Vec::new();
    gather(settings, "", table, &mut parameters)?;
    // The order of the cells must not depend on how the plan was spelled.
    parameters.sort_by(|a, b| a.name.cmp(&b.name));
    if let Some(pair) = parameters.windows(2).find(|pair| pair[0].name == pair[1].name) {
        return Err(settings.bad_value("grid", format!("`{}` is given twice", pair[0].name)));
    }
    if parameters.is_empty() && seeds.is_empty() {
        let message = "the plan needs [grid], with a list of levels for each parameter";
        return Err(settings.error("grid", Code::SettingsMissingKey, message));
    }
    if let Some(seed) = repeated(seeds.iter().map(u32::to_string)) {
        return Err(settings.bad_value("seeds", format!("`seeds` has {seed} twice")));
    }
    let grid = Grid { parameters, seeds };
    if grid.cells() > MOST_CELLS {
        let [found, most] = [grid.cells(), MOST_CELLS].map(|cells| counted(cells as u64, "cell"));
        let message = format!("the grid has {found}, and a sweep at most {most}; use fewer levels");
        return Err(settings.error("grid", Code::SweepTooLarge, message));
    }
    Ok(grid)
}

/// TOML makes tables of dotted keys, so their names are joined again.
fn gather(
    settings: &Settings,
    prefix: &str,
    table: Map<String, Value>,
    parameters: &mut Vec<Parameter>,
) -> Result<()> {
    for (key, value) in table {
        let name = format!("{prefix}{key}");
        let fault =
            |why: &str| Err(settings.bad_value(&format!("grid.{name}"), format!("`{name}` {why}")));
        match value {
            Value::Object(table) => gather(settings, &format!("{name}."), table, parameters)?,
            _ if name == OUTPUT || OWN_COLUMNS.contains(&name.as_str()) => {
                return fault("is a name that the sweep uses itself; choose another");
            }
            Value::Array(levels) if !levels.is_empty() => {
                // 1 and 1.0 are one level.
                let plain = |level: &Value| match level.as_f64() {
                    Some(number) if level.is_f64() => number.to_string(),
                    _ => level_text(level),
                };
                if let Some(level) = repeated(levels.iter().map(plain)) {
                    return fault(&format!("has the level {level} twice"));
                }
                parameters.push(Parameter { name, levels });
            }
            _ => return fault("needs a list of one or more levels, such as [0.5, 1.0]"),
        }
    }
    Ok(())
}

pub(super) fn repeated(mut texts: impl Iterator<Item = String>) -> Option<String> {
    let mut seen = BTreeSet::new();
    texts.find(|text| !seen.insert(text.clone()))
}
