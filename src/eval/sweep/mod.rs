//! What a full grid of settings shows: effects, interactions, times and Pareto fronts.
//!
//! A cell that is not `ok` counts as the worst value seen, so failing never helps a level.

mod effects;
mod front;
mod grid;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value};

pub(crate) use effects::{Group, Interaction, MainEffect};
pub(crate) use front::Setting;
pub(crate) use grid::{Grid, Parameter, level_text, levels_text};

use crate::base::{Code, Error};
use crate::math::stats::quantile;
use effects::Observed;

/// The score that every cell has.
pub(crate) const TIME: &str = "time_s";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    #[default]
    Ok,
    /// It has scores, but not all of them, or not of all the motion.
    Incomplete,
    Failed,
    TimedOut,
}

impl Status {
    pub(crate) const ALL: [Self; 4] = [Self::Ok, Self::Incomplete, Self::Failed, Self::TimedOut];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Incomplete => "incomplete",
            Self::Failed => "failed",
            Self::TimedOut => "timed_out",
        }
    }
}

/// One level of each parameter with one seed, and its result.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Cell {
    pub(crate) parameters: Map<String, Value>,
    pub(crate) seed: Option<u32>,
    pub(crate) status: Status,
    /// With `message`, why the status is not `ok`.
    pub(crate) code: Option<Code>,
    pub(crate) message: Option<String>,
    pub(crate) time_s: f64,
    /// How many were scored.
    pub(crate) clips: u64,
    /// All finite.
    pub(crate) scores: BTreeMap<String, f64>,
    /// Below the sweep's output.
    pub(crate) folder: String,
    pub(crate) reused: bool,
}

impl Cell {
    pub(crate) fn score(&self, name: &str) -> Option<f64> {
        if name == TIME { Some(self.time_s) } else { self.scores.get(name).copied() }
    }

    /// The first fault is the one that is kept.
    pub(crate) fn mark(&mut self, status: Status, fault: &Error) {
        if self.status == Status::Ok {
            self.status = status;
            self.code = Some(fault.kind());
            self.message = Some(fault.sentence());
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Goal {
    pub(crate) score: String,
    pub(crate) maximize: bool,
}

impl Goal {
    /// `value` with the sign that makes lower better.
    pub(crate) fn loss(&self, value: f64) -> f64 {
        if self.maximize { -value } else { value }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Analysis {
    /// The name of the score on the cost axis of each Pareto front.
    pub(crate) cost: String,
    /// Each goal, and then the cost. Empty if no cell is `ok`.
    pub(crate) scores: Vec<Score>,
    pub(crate) time: Option<Times>,
}

/// What the grid shows of one score.
#[derive(Debug, Serialize)]
pub(crate) struct Score {
    #[serde(flatten)]
    pub(crate) goal: Goal,
    pub(crate) mean: f64,
    /// What a cell that is not `ok` counts as.
    pub(crate) worst: f64,
    /// Of the parameters with several levels. Here and in `interactions`, the largest is first.
    pub(crate) effects: Vec<MainEffect>,
    pub(crate) interactions: Vec<Interaction>,
    /// The cheapest first. Empty for the cost itself.
    pub(crate) front: Vec<Setting>,
    /// All that could have been on the front.
    #[serde(skip)]
    pub(crate) settings: Vec<Setting>,
}

/// Of the cells that did not fail, since a crash is quick. One that timed out counts as its limit.
#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct Times {
    pub(crate) cells: usize,
    pub(crate) total_s: f64,
    pub(crate) p50_s: f32,
    pub(crate) p90_s: f32,
    pub(crate) p99_s: f32,
    pub(crate) max_s: f32,
}

/// `cells` are in the grid's order, and those that are `ok` have every score that is named.
pub(crate) fn analyse(grid: &Grid, cells: &[Cell], goals: &[Goal], cost: &str) -> Analysis {
    let cost_goal = Goal { score: cost.to_owned(), maximize: false };
    let score = |goal: &Goal| {
        let observed = Observed::new(grid, cells, goal)?;
        let settings =
            if *goal == cost_goal { Vec::new() } else { front::settings(grid, cells, goal, cost) };
        Some(Score {
            goal: goal.clone(),
            mean: observed.mean,
            worst: observed.worst,
            effects: observed.main_effects(),
            interactions: observed.interactions(),
            front: front::undominated(&settings, goal),
            settings,
        })
    };
    let scores = goals.iter().chain([&cost_goal]).filter_map(score).collect();
    Analysis { cost: cost.to_owned(), scores, time: times(cells) }
}

fn times(cells: &[Cell]) -> Option<Times> {
    let all = cells.iter().filter(|cell| cell.status != Status::Failed).map(|cell| cell.time_s);
    let mut seconds: Vec<f32> = all.clone().map(|time| time as f32).collect();
    Some(Times {
        cells: seconds.len(),
        total_s: all.sum(),
        p50_s: quantile(&mut seconds, 0.5)?,
        p90_s: quantile(&mut seconds, 0.9)?,
        p99_s: quantile(&mut seconds, 0.99)?,
        max_s: quantile(&mut seconds, 1.0)?,
    })
}
