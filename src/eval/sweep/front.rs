//! The Pareto front of a score against the cost.

use serde::Serialize;
use serde_json::{Map, Value};

use super::effects::average;
use super::{Cell, Goal, Grid, Status};

/// One level of each parameter, with its means over the seeds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Setting {
    pub(crate) parameters: Map<String, Value>,
    pub(crate) value: f64,
    pub(crate) cost: f64,
}

/// Those that are `ok` with every seed.
pub(super) fn settings(grid: &Grid, cells: &[Cell], goal: &Goal, cost: &str) -> Vec<Setting> {
    let setting = |seeds: &[Cell]| {
        let mean = |name: &str| average(seeds.iter().filter_map(|cell| cell.score(name)));
        let parameters = seeds[0].parameters.clone();
        Setting { parameters, value: mean(&goal.score), cost: mean(cost) }
    };
    let is_sound = |seeds: &&[Cell]| seeds.iter().all(|cell| cell.status == Status::Ok);
    cells.chunks(grid.repeats()).filter(is_sound).map(setting).collect()
}

/// The cheapest first. Settings that tie in both are all kept.
pub(super) fn undominated(settings: &[Setting], goal: &Goal) -> Vec<Setting> {
    let place = |setting: &Setting| (setting.cost, goal.loss(setting.value));
    let mut sorted: Vec<&Setting> = settings.iter().collect();
    sorted.sort_by(|a, b| a.cost.total_cmp(&b.cost).then(place(a).1.total_cmp(&place(b).1)));
    let mut front: Vec<Setting> = Vec::new();
    for setting in sorted {
        let own = place(setting);
        if front.last().map(place).is_none_or(|last| own.1 < last.1 || own == last) {
            front.push(setting.clone());
        }
    }
    front
}
