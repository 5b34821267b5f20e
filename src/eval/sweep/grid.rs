//! Every combination of some parameters' levels, each with every seed.

use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    /// At least one, and all distinct.
    pub(crate) levels: Vec<Value>,
}

/// Cells are numbered with the seed changing fastest, and then the last parameter.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Grid {
    pub(crate) parameters: Vec<Parameter>,
    /// With none, each setting has one cell.
    pub(crate) seeds: Vec<u32>,
}

impl Grid {
    /// Cells to a setting.
    pub(crate) fn repeats(&self) -> usize {
        self.seeds.len().max(1)
    }

    pub(crate) fn cells(&self) -> usize {
        self.stride(0)
    }

    /// How many cells in a row share their levels of the first `parameters`.
    fn stride(&self, parameters: usize) -> usize {
        let rest = self.parameters[parameters..].iter().map(|parameter| parameter.levels.len());
        rest.fold(self.repeats(), usize::saturating_mul)
    }

    pub(crate) fn level(&self, cell: usize, parameter: usize) -> usize {
        cell / self.stride(parameter + 1) % self.parameters[parameter].levels.len()
    }

    pub(crate) fn seed(&self, cell: usize) -> Option<u32> {
        self.seeds.get(cell % self.repeats()).copied()
    }

    pub(crate) fn values(&self, cell: usize) -> Map<String, Value> {
        let value = |(index, Parameter { name, levels }): (usize, &Parameter)| {
            (name.clone(), levels[self.level(cell, index)].clone())
        };
        self.parameters.iter().enumerate().map(value).collect()
    }

    pub(crate) fn level_texts(&self, parameter: &str) -> Vec<String> {
        let named = self.parameters.iter().filter(|own| own.name == parameter);
        named.flat_map(|own| &own.levels).map(level_text).collect()
    }
}

/// A level as a program is given it: text as it is, and anything else as JSON.
pub(crate) fn level_text(level: &Value) -> String {
    level.as_str().map_or_else(|| level.to_string(), str::to_owned)
}

/// Such as `friction = 0.4, mass = 2`.
pub(crate) fn levels_text(values: &Map<String, Value>) -> String {
    let pairs = values.iter().map(|(name, level)| format!("{name} = {}", level_text(level)));
    pairs.collect::<Vec<_>>().join(", ")
}
