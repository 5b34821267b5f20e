//! Tables of text with a row for each clip: CSV as spreadsheets save it, and JSON Lines.

mod delimited;
mod json_lines;
#[cfg(test)]
mod tests;

use super::encoding;
use crate::base::{Code, Error, Result};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Sheet {
    /// Distinct, and none empty.
    pub(crate) columns: Vec<String>,
    pub(crate) rows: Vec<Row>,
    /// The encoding that was guessed, if the text was not Unicode.
    pub(crate) guessed_encoding: Option<&'static str>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Row {
    /// Where the row starts, counted from 1.
    pub(crate) line: usize,
    /// A column's index and a value that is not empty. A JSON list gives one for each item.
    pub(crate) cells: Vec<(usize, String)>,
}

impl Sheet {
    /// The first of `names` that is a column.
    pub(crate) fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.columns.iter().position(|column| is_named(column, name)))
    }
}

impl Row {
    pub(crate) fn get(&self, column: usize) -> Option<&str> {
        self.cells.iter().find(|(index, _)| *index == column).map(|(_, value)| value.as_str())
    }
}

/// The header of a CSV file is told from titles above it by having one of `id_names`.
pub(crate) fn read(bytes: &[u8], id_names: &[&str]) -> Result<Sheet> {
    let (text, guessed) = encoding::decode(bytes);
    if text.contains('\0') {
        return Err(Error::new(Code::TableNotText, "it is not text; save the sheet as CSV"));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let sheet = if text.trim_start().starts_with('{') {
        json_lines::read(&text)?
    } else {
        delimited::read(&text, id_names)?
    };
    Ok(Sheet { guessed_encoding: guessed, ..sheet })
}

/// `Clip ID` is `clip_id`, and `Start (s)` is `start_s`.
fn is_named(column: &str, name: &str) -> bool {
    let plain = |text: &str| {
        let text = text.replace(['(', '['], " ").replace([')', ']'], "").to_lowercase();
        text.split_whitespace().collect::<Vec<_>>().join("_").replace('-', "_")
    };
    plain(column) == plain(name)
}

pub(crate) fn no_id_column(id_names: &[&str]) -> Error {
    let message = format!(
        "no column is named `{}`; name the one with the clips' ids, as in \
         table = {{ path = \"...\", id = \"take\" }}",
        id_names.join("`, `")
    );
    Error::new(Code::TableNoColumn, message)
}

/// As [`time`], but no clock time, and nothing like `1,200`, which may be 1200 or 1.2.
pub(crate) fn frame(text: &str) -> Option<f64> {
    let is_grouped = text.split_once([',', '.']).is_some_and(|(before, after)| {
        (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3
    });
    time(text).filter(|_| !is_grouped && !text.contains(':'))
}

/// A number from 0 up, with a decimal point or comma, or a time such as `1:02.5` in seconds.
pub(crate) fn time(text: &str) -> Option<f64> {
    let total = text.replace(',', ".").split(':').try_fold(0.0, |total, part| {
        let part: f64 = part.trim().parse().ok()?;
        part.is_sign_positive().then_some(total * 60.0 + part)
    })?;
    // A fourth part would be the frames of a timecode.
    (total.is_finite() && text.matches(':').count() <= 2).then_some(total)
}
