//! `input.table`: labels, time ranges and official splits, joined on clip id.

mod join;
mod pieces;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::StageFiles;
use crate::dataset::Split;
use crate::formats::settings::{Settings, choices};
use crate::formats::table::{self, Row, Sheet};
use crate::motion::{Error, Result};
use crate::stages::Files;
pub(super) use pieces::{cut, values_of};

const PLACE: &str = "input.table";

/// The names that each column goes by unless the recipe gives one, the likeliest first.
const ID: &[&str] = &["clip_id", "clip", "file", "filename", "file_name", "path", "id", "name"];
const START: &[&str] = &["start", "start_s", "start_time", "start_time_s", "start_frame"];
const END: &[&str] = &["end", "end_s", "end_time", "end_time_s", "end_frame"];
const SPLIT: &[&str] = &["split"];

/// A column that is `None` is looked for by its usual names, and one that is `""` is not used.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Options {
    path: PathBuf,
    id: Option<String>,
    start: Option<String>,
    end: Option<String>,
    split: Option<String>,
    times: Option<Times>,
    #[serde(default)]
    swap_sides: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Times {
    Seconds,
    Frames,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Time {
    value: f64,
    unit: Times,
}

pub(crate) struct Table {
    pub(crate) options: Options,
    /// The columns that are labels.
    pub(crate) labels: Vec<String>,
    has_splits: bool,
    guessed_encoding: bool,
    rows: Vec<Listed>,
}

struct Listed {
    line: usize,
    id: String,
    entry: Entry,
}

/// What a row says. It lacks the line, so that a row that only moves makes nothing stale.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// One of the clips of a file that has several. `None` is all of them.
    animation: Option<String>,
    start: Option<Time>,
    end: Option<Time>,
    pub(crate) split: Option<Split>,
    labels: Vec<(String, String)>,
}

impl Entry {
    /// The id of the one clip of a file that the row is about, if it names one.
    pub(crate) fn clip_in(&self, file_id: &str) -> Option<String> {
        self.animation.as_ref().map(|name| format!("{file_id}#{name}"))
    }
}

impl Table {
    /// The columns whose left and right change places on mirrored clips.
    pub(crate) fn swap_sides(&self) -> &[String] {
        &self.options.swap_sides
    }

    /// `value` is a path, or a table of [`Options`].
    pub(crate) fn new(settings: &Settings, value: Value, files: &StageFiles) -> Result<Self> {
        let value = if value.is_string() { json!({ "path": value }) } else { value };
        let options: Options = settings.parse(PLACE, value)?;
        let file = files.bytes(&options.path).map_err(|fault| settings.blame(PLACE, fault))?;
        let table = Self::read(&file.bytes, options).map_err(|fault| fault.in_file(&file.name))?;
        let labels: Vec<&str> = table.labels.iter().map(String::as_str).collect();
        if let Some(name) =
            table.options.swap_sides.iter().find(|name| !table.labels.contains(name))
        {
            let message = format!("the table has no label `{name}`{}", choices(name, &labels));
            return Err(settings.bad_value(&format!("{PLACE}.swap_sides"), message));
        }
        Ok(table)
    }

    fn read(bytes: &[u8], options: Options) -> Result<Self> {
        let id_names = options.id.as_deref().map_or(ID.to_vec(), |name| vec![name]);
        let sheet = table::read(bytes, &id_names)?;
        let columns = Columns {
            sheet: &sheet,
            id: sheet.column(&id_names).ok_or_else(|| table::no_id_column(&id_names))?,
            start: column(&sheet, options.start.as_deref(), START)?,
            end: column(&sheet, options.end.as_deref(), END)?,
            split: column(&sheet, options.split.as_deref(), SPLIT)?,
            times: options.times,
        };
        let labels = (0..sheet.columns.len()).filter(|&column| columns.is_label(column));
        let listed = |row: &Row| columns.listed(row).map_err(|fault| fault.at_line(row.line));
        Ok(Self {
            labels: labels.map(|column| sheet.columns[column].clone()).collect(),
            has_splits: columns.split.is_some(),
            guessed_encoding: sheet.guessed_encoding,
            rows: sheet.rows.iter().map(listed).collect::<Result<_>>()?,
            options,
        })
    }
}

fn column(sheet: &Sheet, stated: Option<&str>, usual: &[&str]) -> Result<Option<usize>> {
    match stated {
        None => Ok(sheet.column(usual)),
        Some("") => Ok(None),
        Some(name) => sheet.column(&[name]).map(Some).ok_or_else(|| {
            let known: Vec<&str> = sheet.columns.iter().map(String::as_str).collect();
            let message = format!("no column is named `{name}`{}", choices(name, &known));
            Error::new("table.no_column", message)
        }),
    }
}

/// What each column of a sheet is for.
struct Columns<'a> {
    sheet: &'a Sheet,
    id: usize,
    start: Option<usize>,
    end: Option<usize>,
    split: Option<usize>,
    times: Option<Times>,
}

impl Columns<'_> {
    fn is_label(&self, column: usize) -> bool {
        ![Some(self.id), self.start, self.end, self.split].contains(&Some(column))
    }

    fn listed(&self, row: &Row) -> Result<Listed> {
        let names = &self.sheet.columns;
        let mut special = row.cells.iter().map(|cell| cell.0).filter(|&at| !self.is_label(at));
        if let Some(at) = special.find(|&at| row.cells.iter().filter(|c| c.0 == at).count() > 1) {
            return Err(bad_cell(format!("`{}` must be one value, not a list", names[at])));
        }
        let id = row.get(self.id);
        let id = id.ok_or_else(|| bad_cell(format!("this row has no `{}`", names[self.id])))?;
        let (start, end) = (self.time(row, self.start)?, self.time(row, self.end)?);
        if let Some((start, end)) = start.zip(end)
            && start.unit == end.unit
            && end.value <= start.value
        {
            let (start, end) = (start.value, end.value);
            return Err(bad_cell(format!("the end, {end}, is not after the start, {start}")));
        }
        let split = self.split.and_then(|column| row.get(column)).map(split_named).transpose()?;
        let labels = row.cells.iter().filter(|(column, _)| self.is_label(*column));
        let labels = labels.map(|(column, text)| (names[*column].clone(), text.clone())).collect();
        let entry = Entry { animation: None, start, end, split, labels };
        Ok(Listed { line: row.line, id: id.to_owned(), entry })
    }

    fn time(&self, row: &Row, column: Option<usize>) -> Result<Option<Time>> {
        let Some((column, text)) = column.and_then(|at| Some((at, row.get(at)?))) else {
            return Ok(None);
        };
        let name = &self.sheet.columns[column];
        let by_name =
            if name.to_lowercase().contains("frame") { Times::Frames } else { Times::Seconds };
        let unit = self.times.unwrap_or(by_name);
        let (value, expected) = match unit {
            Times::Seconds => (table::time(text), "a time such as 2.5 or 1:02.5"),
            Times::Frames => (table::frame(text), "a frame such as 1200, with no separator"),
        };
        let fault = || bad_cell(format!("`{name}` must be {expected}, or empty, not `{text}`"));
        Ok(Some(Time { value: value.ok_or_else(fault)?, unit }))
    }
}

fn split_named(text: &str) -> Result<Split> {
    match text.to_lowercase().as_str() {
        "train" | "training" => Ok(Split::Train),
        "val" | "valid" | "validation" | "dev" => Ok(Split::Validation),
        "test" | "testing" => Ok(Split::Test),
        _ => Err(bad_cell(format!("`{text}` is not a split; use train, validation or test"))),
    }
}

fn bad_cell(message: String) -> Error {
    Error::new("table.bad_cell", message)
}
