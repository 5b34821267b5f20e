//! The analysis of variance of a full grid, up to pairs of parameters.

use serde::Serialize;
use serde_json::Value;

use super::{Cell, Goal, Grid, Status};
use crate::eval::summary::{Interval, Tally, interval};

/// A score whose cells deviate by less than this share of their mean differs by rounding alone.
const ROUNDING: f64 = 1e-12;

#[derive(Debug, Serialize)]
pub(crate) struct MainEffect {
    pub(crate) parameter: String,
    /// Of the variance over all cells, what this parameter explains alone.
    pub(crate) share: f64,
    pub(crate) levels: Vec<Level>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Level {
    pub(crate) value: Value,
    #[serde(flatten)]
    pub(crate) group: Group,
    /// Of the mean, from resampling the seeds: the grid itself is chosen, and no sample.
    pub(crate) interval: Option<Interval>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Interaction {
    pub(crate) parameters: [String; 2],
    /// Of the variance, what the two explain together beyond their main effects.
    pub(crate) share: f64,
    /// By the first parameter's level, and then the second's.
    pub(crate) levels: Vec<Vec<Group>>,
}

/// The cells that share a level, or a pair of levels.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Group {
    pub(crate) mean: f64,
    /// The mean less that of all cells and, for a pair, less both main effects.
    pub(crate) effect: f64,
    pub(crate) cells: usize,
    /// Those that are not `ok`.
    pub(crate) failed: usize,
}

/// One score in every cell. Cells that are not `ok` take the worst value seen.
pub(super) struct Observed<'a> {
    grid: &'a Grid,
    cells: &'a [Cell],
    values: Vec<f64>,
    pub(super) mean: f64,
    pub(super) worst: f64,
    variance: f64,
}

impl<'a> Observed<'a> {
    /// `None` if no cell is `ok`.
    pub(super) fn new(grid: &'a Grid, cells: &'a [Cell], goal: &Goal) -> Option<Self> {
        let earned = |cell: &Cell| cell.score(&goal.score).filter(|_| cell.status == Status::Ok);
        cells.iter().find_map(earned)?;
        let seen = cells.iter().filter_map(|cell| cell.score(&goal.score));
        let worst = seen.max_by(|&a, &b| goal.loss(a).total_cmp(&goal.loss(b)))?;
        let values: Vec<f64> = cells.iter().map(|cell| earned(cell).unwrap_or(worst)).collect();
        let mean = average(values.iter().copied());
        let variance = average(values.iter().map(|value| (value - mean) * (value - mean)));
        Some(Self { grid, cells, values, mean, worst, variance })
    }

    pub(super) fn main_effects(&self) -> Vec<MainEffect> {
        let effect = |index: usize| {
            let (parameter, repeats) = (&self.grid.parameters[index], self.grid.repeats());
            let by_seed = self.groups(parameter.levels.len() * repeats, |cell| {
                self.grid.level(cell, index) * repeats + cell % repeats
            });
            let groups = self.alone(index);
            let level = |((value, &group), seeds): ((&Value, &Group), &[Group])| {
                let seeds: Vec<Tally> = seeds.iter().map(|seed| Tally::one(seed.mean)).collect();
                Level { value: value.clone(), group, interval: interval(&seeds, 0) }
            };
            let levels = parameter.levels.iter().zip(&groups).zip(by_seed.chunks(repeats));
            MainEffect {
                parameter: parameter.name.clone(),
                share: self.share(&groups),
                levels: levels.map(level).collect(),
            }
        };
        let mut effects: Vec<_> = self.varied().map(effect).collect();
        effects.sort_by(|a, b| b.share.total_cmp(&a.share));
        effects
    }

    pub(super) fn interactions(&self) -> Vec<Interaction> {
        let pairs =
            self.varied().flat_map(|a| self.varied().filter(move |&b| b > a).map(move |b| [a, b]));
        let mut all: Vec<_> = pairs.map(|pair| self.interaction(pair)).collect();
        all.sort_by(|a, b| b.share.total_cmp(&a.share));
        all
    }

    fn interaction(&self, pair: [usize; 2]) -> Interaction {
        let [rows, columns] = pair.map(|parameter| self.alone(parameter));
        let width = columns.len();
        let mut groups = self.groups(rows.len() * width, |cell| {
            self.grid.level(cell, pair[0]) * width + self.grid.level(cell, pair[1])
        });
        for (index, group) in groups.iter_mut().enumerate() {
            group.effect -= rows[index / width].effect + columns[index % width].effect;
        }
        Interaction {
            parameters: pair.map(|parameter| self.grid.parameters[parameter].name.clone()),
            share: self.share(&groups),
            levels: groups.chunks(width).map(<[Group]>::to_vec).collect(),
        }
    }

    fn varied(&self) -> impl Iterator<Item = usize> {
        let parameters = &self.grid.parameters;
        (0..parameters.len()).filter(move |&index| parameters[index].levels.len() > 1)
    }

    fn alone(&self, parameter: usize) -> Vec<Group> {
        let levels = self.grid.parameters[parameter].levels.len();
        self.groups(levels, |cell| self.grid.level(cell, parameter))
    }

    /// `count` groups of one size.
    fn groups(&self, count: usize, group_of: impl Fn(usize) -> usize) -> Vec<Group> {
        let (mut sums, cells) = (vec![(0.0, 0); count], self.cells.len() / count);
        for (index, (cell, value)) in self.cells.iter().zip(&self.values).enumerate() {
            let (sum, failed) = &mut sums[group_of(index)];
            *sum += value;
            *failed += usize::from(cell.status != Status::Ok);
        }
        let group = |(sum, failed): (f64, usize)| {
            let mean = sum / cells as f64;
            Group { mean, effect: mean - self.mean, cells, failed }
        };
        sums.into_iter().map(group).collect()
    }

    fn share(&self, groups: &[Group]) -> f64 {
        if self.variance.sqrt() <= ROUNDING * self.mean.abs() {
            return 0.0;
        }
        average(groups.iter().map(|group| group.effect * group.effect)) / self.variance
    }
}

pub(super) fn average(values: impl Iterator<Item = f64>) -> f64 {
    values.map(Tally::one).sum::<Tally>().mean().unwrap_or_default()
}
