//! A sweep's table: a row for each cell, and a column for each parameter and score.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, StringArray};
use serde_json::Value;

use crate::base::{Code, Result};
use crate::dataset::cells;
use crate::eval::sweep::{Cell, Grid, TIME, level_text};

/// The columns that are neither parameters nor scores.
pub(super) const OWN_COLUMNS: [&str; 7] =
    ["seed", "status", "code", "message", TIME, "clips", "folder"];

/// The bytes of the file that is to be `path`.
pub(super) fn encode(path: &Path, grid: &Grid, cells: &[Cell]) -> Result<Vec<u8>> {
    let text = |get: fn(&Cell) -> Option<&str>| -> ArrayRef {
        Arc::new(StringArray::from_iter(cells.iter().map(get)))
    };
    let whole = |get: fn(&Cell) -> Option<i64>| -> ArrayRef {
        Arc::new(Int64Array::from_iter(cells.iter().map(get)))
    };
    let score = |name: &str| -> ArrayRef {
        Arc::new(Float64Array::from_iter(cells.iter().map(|cell| cell.score(name))))
    };
    let own = [
        whole(|cell| cell.seed.map(i64::from)),
        text(|cell| Some(cell.status.name())),
        text(|cell| cell.code.map(Code::name)),
        text(|cell| cell.message.as_deref()),
        score(TIME),
        whole(|cell| Some(cell.clips as i64)),
        text(|cell| Some(&cell.folder)),
    ];
    let names = grid.parameters.iter().map(|parameter| parameter.name.as_str());
    let scores: BTreeSet<&String> = cells.iter().flat_map(|cell| cell.scores.keys()).collect();
    let columns = names
        .map(|name| (name, levels(cells.iter().map(|cell| &cell.parameters[name]))))
        .chain(OWN_COLUMNS.into_iter().zip(own))
        .chain(scores.into_iter().map(|name| (name.as_str(), score(name))));
    cells::encode(path, columns.collect())
}

/// In the narrowest type that holds them all.
fn levels<'a>(values: impl Iterator<Item = &'a Value> + Clone) -> ArrayRef {
    if values.clone().all(Value::is_i64) {
        Arc::new(Int64Array::from_iter(values.map(Value::as_i64)))
    } else if values.clone().all(Value::is_number) {
        Arc::new(Float64Array::from_iter(values.map(Value::as_f64)))
    } else if values.clone().all(Value::is_boolean) {
        Arc::new(BooleanArray::from_iter(values.map(Value::as_bool)))
    } else {
        Arc::new(StringArray::from_iter_values(values.map(level_text)))
    }
}
