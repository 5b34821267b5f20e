//! A JSON object on each line.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::{Row, Sheet};
use crate::base::{Code, Error, Result};

pub(super) fn read(text: &str) -> Result<Sheet> {
    let (mut sheet, mut places) = (Sheet::default(), HashMap::new());
    for (line, text) in (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()) {
        let object: Map<String, Value> = serde_json::from_str(text).map_err(|cause| {
            let message =
                format!("each line must be one JSON object; see character {}", cause.column());
            Error::new(Code::TableSyntax, message).at_line(line)
        })?;
        let mut cells = Vec::new();
        for (key, value) in object.into_iter().filter(|(key, _)| !key.is_empty()) {
            let column = *places.entry(key).or_insert_with_key(|key| {
                sheet.columns.push(key.clone());
                sheet.columns.len() - 1
            });
            let items = match value {
                Value::Array(items) => items,
                single => vec![single],
            };
            cells.extend(items.into_iter().filter_map(as_text).map(|text| (column, text)));
        }
        sheet.rows.push(Row { line, cells });
    }
    Ok(sheet)
}

fn as_text(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}
