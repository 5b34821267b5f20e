//! The table of marks on disk, which the user may edit too.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use regex::Regex;

use super::{Mark, Verdict};
use crate::base::{Code, Error, Result};
use crate::formats::encoding::decode;
use crate::formats::table::{self, Row, Sheet};
use crate::motion::Limits;
use crate::output::TempFile;
use crate::source::reader::read_fingerprinted;

/// In a dataset's folder: the table that a run takes unless it is given another.
pub(crate) const FILE_NAME: &str = "marks.csv";

/// The names of each column. The first is the one that is written.
const ID: &[&str] = &["source_clip_id", "clip_id"];
const START: &[&str] = &["start_s", "start"];
const END: &[&str] = &["end_s", "end"];
const VERDICT: &[&str] = &["mark"];
const NOTE: &[&str] = &["note"];

/// Without it, Excel reads UTF-8 in the system's old encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Text that a spreadsheet would take for a number, a formula, a truth value or a date, or that the
/// table's reader would trim.
static NOT_PLAIN: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ .,\d]*\d";
    Regex::new(&format!(r"(?i)^\P{{L}}|\s$|^(true|false|{date})$")).expect("it is well formed")
});

/// Every call reads the file anew, so it sees and keeps what the user has changed meanwhile. Errors
/// name the line at fault, and an edit that fails leaves the file as it was.
#[derive(Clone, Debug)]
pub(crate) struct MarksFile(PathBuf);

impl MarksFile {
    pub(crate) fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// In the table's order. There are none if there is no file. A row with no verdict is no mark.
    pub(crate) fn read(&self) -> Result<Vec<Mark>> {
        let marks = || marks_in(&sheet(&self.bytes()?)?);
        Ok(marks().map_err(|fault| self.blame(fault))?.into_iter().flatten().collect())
    }

    /// Adds the mark, or replaces any in the same place, whose other cells stay. So does its note,
    /// unless `mark` has one. Returns all marks.
    pub(crate) fn set(&self, mark: &Mark) -> Result<Vec<Mark>> {
        self.edit(mark, |sheet, mut rows| {
            let time = |time_s: Option<f64>| time_s.map_or(String::new(), |own| own.to_string());
            let verdict = if mark.verdict == Verdict::Good { "good" } else { "bad" };
            let cells = [
                (ID, as_text(&mark.source_clip_id)),
                (START, time(mark.start_s)),
                (END, time(mark.end_s)),
                (VERDICT, verdict.to_owned()),
                (NOTE, as_text(&mark.note)),
            ];
            if rows.is_empty() {
                rows.push(sheet.rows.len());
                sheet.rows.push(Row { line: 0, cells: Vec::new() });
            }
            for (names, text) in cells.into_iter().filter(|(_, text)| !text.is_empty()) {
                let column = sheet.column(names).unwrap_or_else(|| {
                    sheet.columns.push(names[0].to_owned());
                    sheet.columns.len() - 1
                });
                for &row in &rows {
                    sheet.rows[row].cells.retain(|cell| cell.0 != column);
                    sheet.rows[row].cells.push((column, text.clone()));
                }
            }
        })
    }

    /// Removes any mark in the same place as `mark`, whatever its verdict. Returns all that remain.
    pub(crate) fn remove(&self, mark: &Mark) -> Result<Vec<Mark>> {
        self.edit(mark, |sheet, rows| rows.iter().rev().for_each(|&row| _ = sheet.rows.remove(row)))
    }

    /// `change` gets the indices of the rows that have the place of `mark`.
    fn edit(&self, mark: &Mark, change: impl Fn(&mut Sheet, Vec<usize>)) -> Result<Vec<Mark>> {
        static THREADS: Mutex<()> = Mutex::new(());
        let _one_thread = THREADS.lock();
        // A link stays a link.
        let path = self.0.canonicalize().unwrap_or_else(|_| Path::new(".").join(&self.0));
        let folder = path.parent().and_then(|folder| File::open(folder).ok());
        let _one_process = folder.filter(|folder| folder.lock().is_ok());
        let attempt = || {
            let before = self.bytes()?;
            let mut edited = sheet(&before)?;
            let marks = marks_in(&edited)?;
            let is_there = |own: &Mark| own.has_place_of(mark);
            let rows = (0..marks.len()).filter(|&row| marks[row].as_ref().is_some_and(is_there));
            change(&mut edited, rows.collect());
            let after = to_csv(&edited, &before)?;
            let marks = marks_in(&sheet(&after)?)?;
            let file = TempFile::beside(&path, |file| {
                _ = fs::metadata(&path).map(|old| file.set_permissions(old.permissions()));
                file.write_all(&after)
            })?;
            // A spreadsheet takes no lock.
            if self.bytes()? != before {
                return Err(Error::new(Code::InputChanged, "it was saved meanwhile; mark again"));
            }
            file.rename_to(&path).map(|()| marks.into_iter().flatten().collect())
        };
        attempt().map_err(|fault| self.blame(fault))
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        let read = read_fingerprinted(&self.0, &Limits::default())?;
        Ok(read.map(|(bytes, _)| bytes).unwrap_or_default())
    }

    fn blame(&self, fault: Error) -> Error {
        fault.in_file(self.0.display())
    }
}

fn sheet(bytes: &[u8]) -> Result<Sheet> {
    if decode(bytes).0.trim().is_empty() {
        let columns = [ID, START, END, VERDICT, NOTE].map(|names| names[0].to_owned()).into();
        return Ok(Sheet { columns, ..Sheet::default() });
    }
    table::read(bytes, ID).map_err(|fault| match fault.kind() {
        Code::TableNoColumn => no_column(ID),
        _ => fault,
    })
}

fn no_column(names: &[&str]) -> Error {
    Error::new(Code::TableNoColumn, format!("a table of marks needs a column `{}`", names[0]))
}

/// One for each row.
fn marks_in(sheet: &Sheet) -> Result<Vec<Option<Mark>>> {
    let [id, start, end, verdict, note] =
        [ID, START, END, VERDICT, NOTE].map(|names| sheet.column(names));
    let (id, verdict) =
        (id.ok_or_else(|| no_column(ID))?, verdict.ok_or_else(|| no_column(VERDICT))?);
    let mark = |row: &Row| {
        let bad_cell = |message: String| Error::new(Code::TableBadCell, message).at_line(row.line);
        let verdict = match row.get(verdict).map(str::to_lowercase).as_deref() {
            None => return Ok(None),
            Some("good") => Verdict::Good,
            Some("bad") => Verdict::Bad,
            Some(other) => {
                return Err(bad_cell(format!("`{other}` is not a mark; use good or bad")));
            }
        };
        let id = row.get(id).ok_or_else(|| bad_cell("this row names no clip".to_owned()))?;
        let time = |column: Option<usize>| {
            let seconds = |text| {
                table::time(text)
                    .ok_or_else(|| bad_cell(format!("`{text}` is not a time in seconds")))
            };
            column.and_then(|column| row.get(column)).map(seconds).transpose()
        };
        let (start_s, end_s) = (time(start)?, time(end)?);
        if let Some(end_s) = end_s.filter(|&end_s| end_s <= start_s.unwrap_or(0.0)) {
            return Err(bad_cell(format!("the end, {end_s}, is not after the start")));
        }
        let note = from_text(note.and_then(|column| row.get(column)).unwrap_or_default());
        Ok(Some(Mark { source_clip_id: from_text(id), start_s, end_s, verdict, note }))
    };
    sheet.rows.iter().map(mark).collect()
}

/// The table with commas, below any titles that the `earlier` file had.
fn to_csv(sheet: &Sheet, earlier: &[u8]) -> Result<Vec<u8>> {
    let earlier = decode(earlier).0;
    if earlier.trim_start().starts_with('{') {
        return Err(Error::new(Code::TableSyntax, "marks are added only to CSV; save it as that"));
    }
    let id = sheet.column(ID).map_or("", |column| &sheet.columns[column]);
    let lines = earlier.split(['\r', '\n']).take_while(|line| !line.contains(id));
    let is_title = |line: &&str| {
        !line.trim().is_empty() && !line.trim_matches('"').to_lowercase().starts_with("sep=")
    };
    let titles = lines.filter(is_title).flat_map(|line| [line, "\n"]);
    let start = String::from_iter([BYTE_ORDER_MARK].into_iter().chain(titles));
    let mut writer = csv::Writer::from_writer(start.into_bytes());
    let unfailing = "rows of one length can be written to memory";
    writer.write_record(&sheet.columns).expect(unfailing);
    for row in &sheet.rows {
        let cells = (0..sheet.columns.len()).map(|column| row.get(column).unwrap_or_default());
        writer.write_record(cells).expect(unfailing);
    }
    Ok(writer.into_inner().expect(unfailing))
}

/// A leading apostrophe keeps a cell as text in a spreadsheet. A closing one guards the end.
fn as_text(text: &str) -> String {
    match NOT_PLAIN.is_match(text) {
        true if text.ends_with(|last: char| last == '\'' || last.is_whitespace()) => {
            format!("'{text}'")
        }
        true => format!("'{text}"),
        false => text.to_owned(),
    }
}

fn from_text(cell: &str) -> String {
    cell.strip_prefix('\'').map_or(cell, |text| text.strip_suffix('\'').unwrap_or(text)).to_owned()
}
