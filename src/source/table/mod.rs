//! `input.table`: labels, time ranges and official splits, joined on clip id.

mod humanml3d;
mod join;
mod merge;
mod pieces;
mod times;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::StageFiles;
use crate::base::spelling::composed;
use crate::base::{Code, Error, Result, resolve};
use crate::dataset::Split;
use crate::formats::settings::{Settings, choices};
use crate::formats::table::{self, Row, Sheet};
use crate::stages::Files;
pub(crate) use humanml3d::{CAPTION_RANGE, OFFICIAL_SPLIT};
pub(crate) use pieces::{cut, values_of};
use times::{Time, TimeColumn, Times};

const PLACE: &str = "input.table";

/// The names that each column goes by unless the recipe gives one, the likeliest first.
const ID: &[&str] = &["clip_id", "clip", "file", "filename", "file_name", "path", "id", "name"];
const SPLIT: &[&str] = &["split"];

/// A column that is `None` is looked for by its usual names, and one that is `""` is not used.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Options {
    path: PathBuf,
    id: Option<String>,
    start: Option<String>,
    end: Option<String>,
    split: Option<String>,
    times: Option<Times>,
    swap_sides: Option<Vec<String>>,
}

impl Options {
    fn of(path: PathBuf) -> Self {
        Self { path, id: None, start: None, end: None, split: None, times: None, swap_sides: None }
    }
}

pub(crate) struct Table {
    pub(crate) options: Options,
    /// The columns that are labels.
    pub(crate) labels: Vec<String>,
    has_splits: bool,
    guessed_encoding: Option<&'static str>,
    rows: Vec<Listed>,
    /// The table of the HumanML3D folders among the inputs, which this one adds to and overrules.
    under: Option<Box<Self>>,
}

struct Listed {
    line: usize,
    id: String,
    entry: Entry,
}

/// What a row says. It lacks the line, so that a row that only moves makes nothing stale.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// One of the clips of a file that has several. `None` is all of them.
    animation: Option<String>,
    start: Option<Time>,
    end: Option<Time>,
    pub(crate) split: Option<Split>,
    labels: Vec<(String, String)>,
    /// Whether its range counts the frames that HumanML3D keeps of an AMASS take.
    is_official: bool,
    /// If the clip and its mirror image are both among the inputs, whether it is the image.
    pub(crate) is_image: Option<bool>,
}

impl Entry {
    /// The id of the one clip of a file that the row is about, if it names one. It is composed.
    pub(crate) fn clip_in(&self, file_id: &str) -> Option<String> {
        self.animation.as_ref().map(|name| composed(&format!("{file_id}#{name}")).into_owned())
    }
}

impl Table {
    /// The columns whose left and right change places on mirrored clips, if the recipe lists them.
    pub(crate) fn swap_sides(&self) -> Option<&[String]> {
        self.options.swap_sides.as_deref()
    }

    /// `value` is a path, or a table of [`Options`]. `under` is the inputs' own table.
    pub(crate) fn new(
        settings: &Settings,
        value: Value,
        files: &StageFiles,
        under: Option<Self>,
    ) -> Result<Self> {
        let value = if value.is_string() { json!({ "path": value }) } else { value };
        let options: Options = settings.parse(PLACE, value)?;
        let file = files.bytes(&options.path).map_err(|fault| settings.blame(PLACE, fault))?;
        let is_index = |sheet: &Sheet| options.id.is_none() && sheet.columns == humanml3d::INDEX;
        // HumanML3D's index has none of the usual id columns, so it fails at its header.
        let table = Self::read(&file.bytes, options.clone()).or_else(|fault| {
            let sheet = table::read(&file.bytes, &humanml3d::INDEX).ok().filter(is_index);
            let folder = resolve(files.folder(), options.path.parent().unwrap_or(&options.path));
            Self::of_index(&sheet.ok_or(fault)?, options.clone(), &folder)
        });
        let mut table = table.map_err(|fault| fault.in_file(&file.name))?;
        if let Some(under) = under {
            table.lay_over(under);
        }
        let labels: Vec<&str> = table.labels.iter().map(String::as_str).collect();
        if let Some(name) =
            table.options.swap_sides.iter().flatten().find(|name| !table.labels.contains(name))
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
            start: TimeColumn::find(&sheet, "start", options.start.as_deref(), options.times)?,
            end: TimeColumn::find(&sheet, "end", options.end.as_deref(), options.times)?,
            split: column(&sheet, options.split.as_deref(), SPLIT)?,
        };
        let labels = (0..sheet.columns.len()).filter(|&column| columns.is_label(column));
        let listed = |row: &Row| columns.listed(row).map_err(|fault| fault.at_line(row.line));
        Ok(Self {
            labels: labels.map(|column| sheet.columns[column].clone()).collect(),
            has_splits: columns.split.is_some(),
            guessed_encoding: sheet.guessed_encoding,
            rows: sheet.rows.iter().map(listed).collect::<Result<_>>()?,
            options,
            under: None,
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
            Error::new(Code::TableNoColumn, message)
        }),
    }
}

/// What each column of a sheet is for.
struct Columns<'a> {
    sheet: &'a Sheet,
    id: usize,
    start: Option<TimeColumn>,
    end: Option<TimeColumn>,
    split: Option<usize>,
}

impl Columns<'_> {
    fn is_label(&self, column: usize) -> bool {
        let [start, end] = [self.start, self.end].map(|time| Some(time?.index));
        ![Some(self.id), start, end, self.split].contains(&Some(column))
    }

    fn listed(&self, row: &Row) -> Result<Listed> {
        let names = &self.sheet.columns;
        let mut special = row.cells.iter().map(|cell| cell.0).filter(|&at| !self.is_label(at));
        if let Some(at) = special.find(|&at| row.cells.iter().filter(|c| c.0 == at).count() > 1) {
            return Err(bad_cell(format!("`{}` must be one value, not a list", names[at])));
        }
        let id = row.get(self.id);
        let id = id.ok_or_else(|| bad_cell(format!("this row has no `{}`", names[self.id])))?;
        let time = |column: Option<TimeColumn>| column.and_then(|own| own.read(self.sheet, row));
        let (start, end) = (time(self.start).transpose()?, time(self.end).transpose()?);
        if start.zip(end).is_some_and(|(start, end)| end.is_not_after(start)) {
            let cell = |column: Option<TimeColumn>| row.get(column?.index);
            let [start, end] = [self.start, self.end].map(|own| cell(own).unwrap_or_default());
            return Err(bad_cell(format!("the end, {end}, is not after the start, {start}")));
        }
        let split = self.split.and_then(|column| row.get(column)).map(split_named).transpose()?;
        let labels = row.cells.iter().filter(|(column, _)| self.is_label(*column));
        let labels = labels.map(|(column, text)| (names[*column].clone(), text.clone())).collect();
        let entry = Entry { start, end, split, labels, ..Entry::default() };
        Ok(Listed { line: row.line, id: id.to_owned(), entry })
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
    Error::new(Code::TableBadCell, message)
}
