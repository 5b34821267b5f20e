//! Reads a plan's `[score]` table.

use serde::Deserialize;

use super::levels::repeated;
use crate::base::{Code, Result};
use crate::eval::sweep::{Goal, TIME};
use crate::formats::settings::Settings;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ScoreTable {
    minimize: Vec<String>,
    maximize: Vec<String>,
    cost: Option<String>,
}

/// With the name of the cost.
pub(super) fn goals(settings: &Settings, table: ScoreTable) -> Result<(Vec<Goal>, String)> {
    let toward = |maximize| move |score| Goal { score, maximize };
    let lower = table.minimize.into_iter().map(toward(false));
    let goals: Vec<Goal> = lower.chain(table.maximize.into_iter().map(toward(true))).collect();
    let cost = table.cost.unwrap_or_else(|| TIME.to_owned());
    if goals.is_empty() {
        let message =
            "[score] needs `minimize` or `maximize`, a list of measures or of scores of [compare]";
        return Err(settings.error("score", Code::SettingsMissingKey, message));
    }
    if let Some(name) = repeated(goals.iter().map(|goal| goal.score.clone()).chain([cost.clone()]))
    {
        let message = format!("`{name}` is given twice, counting the `cost`, which is `{cost}`");
        return Err(settings.bad_value("score", message));
    }
    Ok((goals, cost))
}
