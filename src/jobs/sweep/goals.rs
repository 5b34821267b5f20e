//! A plan's `[score]`, held to the scores that its cells can have.

use serde::Deserialize;

use super::levels::repeated;
use super::measures::WORST_CLIP;
use super::plan::Plan;
use crate::base::{Code, Result};
use crate::eval::sweep::{Goal, TIME};
use crate::formats::settings::{Settings, choices};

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

impl Plan {
    /// The goals' scores, and the cost.
    pub(super) fn named_scores(&self) -> impl Iterator<Item = &str> {
        self.goals.iter().map(|goal| goal.score.as_str()).chain([self.cost.as_str()])
    }

    /// `measures` are those of one cell's recipe.
    pub(super) fn check_scores(&self, settings: &Settings, measures: Vec<String>) -> Result<()> {
        let worst = Vec::from_iter(measures.iter().map(|name| format!("{name}{WORST_CLIP}")));
        let compared = self.reference.iter().flat_map(|reference| &reference.score_names);
        let known = measures.iter().chain(compared).chain(&worst).map(String::as_str);
        let known: Vec<&str> = known.chain([TIME]).collect();
        let mut parameters = self.grid.parameters.iter().map(|parameter| parameter.name.as_str());
        if let Some(name) = parameters.find(|name| known.contains(name)) {
            let message = format!("`{name}` is the name of a score; choose another");
            return Err(settings.bad_value(&format!("grid.{name}"), message));
        }
        let Some(name) = self.named_scores().find(|name| !known.contains(name)) else {
            return Ok(());
        };
        // There are too many to list with all their statistics and horizons.
        let is_main = |name: &&str| {
            !name
                .rsplit_once(['.', '@'])
                .is_some_and(|(stem, _)| name.contains('@') || known.contains(&stem))
        };
        let hint = choices(name, &Vec::from_iter(known.iter().copied().filter(is_main)));
        let message = format!(
            "`{name}` is neither a measure that the recipe takes nor a score of [compare]{hint}"
        );
        Err(settings.bad_value("score", message))
    }
}
