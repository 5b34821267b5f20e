//! CSV with any of the usual separators, below any title rows.

use std::cmp::Reverse;

use csv::{ReaderBuilder, StringRecord};
use regex::bytes::Regex;

use super::{Row, Sheet, is_named, no_id_column};
use crate::base::{Code, Error, Result};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// Rows in which the header is looked for: more than any title takes.
const HEADER_ROWS: usize = 30;

struct Record {
    line: usize,
    cells: Vec<String>,
    /// It runs over a line's end with an odd number of quotes, so it has swallowed other rows.
    unclosed: bool,
    /// A cell goes on after its closing quote, so its quotes were part of the text and are lost.
    half_quoted: bool,
}

impl Record {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn fault(&self, code: Code, message: impl Into<String>) -> Error {
        Error::new(code, message).at_line(self.line)
    }
}

#[derive(Clone)]
struct Dialect {
    separator: u8,
    /// Whether quotes enclose cells. If not, they are text.
    quoting: bool,
    /// Finds a cell that starts with a quote: what is within the quotes, and what follows them.
    quoted_cell: Regex,
}

impl Dialect {
    fn of(text: &str, separator: u8, id_names: &[&str]) -> Self {
        let ends = format!(r"\x{separator:02x}\n");
        let pattern = format!(r#"(?-u)(?:^|[{ends}])"((?:[^"]|"")*)"([^{ends}]*)"#);
        let quoted_cell = Regex::new(&pattern).expect("it is well formed for any byte");
        let mut dialect = Self { separator, quoting: true, quoted_cell };
        dialect.quoting = separator != b'\t' || dialect.shows_quoting(text, id_names);
        dialect
    }

    /// Plain TSV has no quoting. Spreadsheets quote the cells that need it, and R quotes all text,
    /// the header included.
    fn shows_quoting(&self, text: &str, id_names: &[&str]) -> bool {
        let (mut any, mut all_needed, mut has_header) = (false, true, false);
        for cell in self.quoted_cell.captures_iter(text.as_bytes()) {
            let (inner, after) = (&cell[1], &cell[2]);
            let spans_rows = inner.contains(&b'\n') && inner.contains(&b'\t');
            if spans_rows || !after.trim_ascii().is_empty() {
                return false;
            }
            any = true;
            all_needed &= inner.iter().any(|byte| b"\"\t\n,;".contains(byte));
            has_header = has_header || is_id(&String::from_utf8_lossy(inner), id_names);
        }
        any && (all_needed || has_header)
    }

    fn is_half_quoted(&self, record: &[u8]) -> bool {
        let mut cells = self.quoted_cell.captures_iter(record);
        cells.any(|cell| !cell[2].trim_ascii().is_empty())
    }
}

fn is_id(cell: &str, id_names: &[&str]) -> bool {
    id_names.iter().any(|name| is_named(cell, name))
}

pub(super) fn read(text: &str, id_names: &[&str]) -> Result<Sheet> {
    let (dialect, header) = find_header(text, id_names).ok_or_else(|| no_id_column(id_names))?;
    let mut sheet = Sheet::default();
    let mut places = Vec::new();
    for name in &header.cells {
        if sheet.columns.contains(name) {
            let message = format!("two columns are named `{name}`; rename one");
            return Err(header.fault(Code::TableSyntax, message));
        }
        places.push((!name.is_empty()).then_some(sheet.columns.len()));
        sheet.columns.extend((!name.is_empty()).then(|| name.clone()));
    }
    for record in records(text, dialect).filter(|record| record.line >= header.line) {
        if record.unclosed {
            return Err(record.fault(Code::TableSyntax, "a quote opens here and is not closed"));
        }
        if record.half_quoted {
            let message = "a cell goes on after its closing quote; put quotes round the whole \
                           cell, and double those within it";
            return Err(record.fault(Code::TableSyntax, message));
        }
        // Tables that were joined end to end repeat their header.
        if record.filled() > 0 && record.cells != header.cells {
            sheet.rows.push(row(&record, &places)?);
        }
    }
    Ok(sheet)
}

/// The fullest early row that names an id column, under the separator that makes it so.
fn find_header(text: &str, id_names: &[&str]) -> Option<(Dialect, Record)> {
    let first_line = text.lines().next().unwrap_or_default().trim_matches('"');
    let separators = match first_line.as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', stated, ..] => vec![*stated],
        _ => SEPARATORS.to_vec(),
    };
    let early = |separator| {
        let dialect = Dialect::of(text, separator, id_names);
        let filled = records(text, dialect.clone()).filter(|record| record.filled() > 0);
        filled.take(HEADER_ROWS).map(move |record| (dialect.clone(), record))
    };
    (separators.into_iter().flat_map(early))
        .filter(|(_, record)| record.cells.iter().any(|cell| is_id(cell, id_names)))
        .min_by_key(|(_, record)| (Reverse(record.filled()), record.line))
}

fn records(text: &str, dialect: Dialect) -> impl Iterator<Item = Record> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(dialect.separator).quoting(dialect.quoting);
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
            half_quoted: dialect.quoting && quotes > 0 && dialect.is_half_quoted(raw),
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
                return Err(record.fault(Code::TableSyntax, message));
            }
        }
    }
    Ok(Row { line: record.line, cells })
}
