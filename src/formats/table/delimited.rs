//! CSV with any of the usual separators, below any title rows.

use std::cmp::Reverse;

use csv::{ReaderBuilder, StringRecord};

use super::{Row, Sheet, is_named, no_id_column};
use crate::motion::{Error, Result};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// Rows in which the header is looked for: more than any title takes.
const HEADER_ROWS: usize = 30;

struct Record {
    line: usize,
    cells: Vec<String>,
    /// It runs over a line's end with an odd number of quotes, so it has swallowed other rows.
    unclosed: bool,
}

impl Record {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn fault(&self, code: &'static str, message: impl Into<String>) -> Error {
        Error::new(code, message).at_line(self.line)
    }
}

pub(super) fn read(text: &str, id_names: &[&str]) -> Result<Sheet> {
    let (separator, header) = find_header(text, id_names).ok_or_else(|| no_id_column(id_names))?;
    let mut sheet = Sheet::default();
    let mut places = Vec::new();
    for name in &header.cells {
        if sheet.columns.contains(name) {
            let message = format!("two columns are named `{name}`; rename one");
            return Err(header.fault("table.syntax", message));
        }
        places.push((!name.is_empty()).then_some(sheet.columns.len()));
        sheet.columns.extend((!name.is_empty()).then(|| name.clone()));
    }
    for record in records(text, separator).filter(|record| record.line >= header.line) {
        if record.unclosed {
            return Err(record.fault("table.syntax", "a quote opens here and is not closed"));
        }
        // Tables that were joined end to end repeat their header.
        if record.filled() > 0 && record.cells != header.cells {
            sheet.rows.push(row(&record, &places)?);
        }
    }
    Ok(sheet)
}

/// The fullest early row that names an id column, under the separator that makes it so.
fn find_header(text: &str, id_names: &[&str]) -> Option<(u8, Record)> {
    let first_line = text.lines().next().unwrap_or_default().trim_matches('"');
    let separators = match first_line.as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', stated, ..] => vec![*stated],
        _ => SEPARATORS.to_vec(),
    };
    let is_id = |cell: &String| id_names.iter().any(|name| is_named(cell, name));
    let early = |separator| {
        let filled = records(text, separator).filter(|record| record.filled() > 0);
        filled.take(HEADER_ROWS).map(move |record| (separator, record))
    };
    (separators.into_iter().flat_map(early))
        .filter(|(_, record)| record.cells.iter().any(is_id))
        .min_by_key(|(_, record)| (Reverse(record.filled()), record.line))
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator);
    let (mut reader, mut record) = (builder.from_reader(text.as_bytes()), StringRecord::new());
    std::iter::from_fn(move || {
        let start = reader.position().clone();
        // Text in memory, with rows of any length, leaves the reader nothing to fail on.
        reader.read_record(&mut record).ok().filter(|&more| more)?;
        let raw = &text.as_bytes()[start.byte() as usize..reader.position().byte() as usize];
        let blank_lines = raw.iter().take_while(|&&byte| byte == b'\n').count();
        let quotes = raw.iter().filter(|&&byte| byte == b'"').count();
        Some(Record {
            line: start.line() as usize + blank_lines,
            cells: record.iter().map(|cell| cell.trim().to_owned()).collect(),
            unclosed: quotes % 2 == 1 && record.iter().any(|cell| cell.contains('\n')),
        })
    })
}

/// `places` gives the column of each cell that has a name in the header.
fn row(record: &Record, places: &[Option<usize>]) -> Result<Row> {
    let mut cells = Vec::new();
    for (index, cell) in record.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        match places.get(index).copied().flatten() {
            Some(column) => cells.push((column, cell.clone())),
            // pandas writes its row numbers in a first column without a name.
            None if index == 0 => {}
            None => {
                let message = format!(
                    "`{cell}` is under no column's name; put quotes round text that has the separator in it"
                );
                return Err(record.fault("table.syntax", message));
            }
        }
    }
    Ok(Row { line: record.line, cells })
}
