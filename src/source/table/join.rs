//! Finding the input that each row is about.

use std::collections::HashMap;

use super::merge::merged;
use super::{Entry, Listed, Table};
use crate::base::spelling::{is_slip_for, normal_path};
use crate::base::{Code, Error, Note, Result, counted};
use crate::dataset::Split;
use crate::formats::{Format, stem};
use crate::source::Input;

/// A table may have been written for the same takes in a format that posemill does not read.
const OTHER_EXTENSIONS: [&str; 4] = ["c3d", "amc", "pkl", "txt"];
/// How many rows or inputs a warning names.
const EXAMPLES: usize = 3;

impl Table {
    /// Gives each input its rows, and returns warnings.
    pub(crate) fn join(&self, inputs: &mut [Input]) -> Result<Vec<Note>> {
        let index = Index::new(inputs);
        let under = self.under.as_ref().map(|under| under.rows_of(inputs, &index)).transpose()?;
        let (joined, strays) = self.rows_of(inputs, &index)?;
        inputs.iter_mut().zip(joined).for_each(|(input, rows)| input.rows = rows);
        refuse_slips(&strays, inputs)
            .map_err(|fault| fault.in_file(self.options.path.display()))?;
        let unlisted = ids(inputs, |rows| rows.is_empty());
        for (input, rows) in inputs.iter_mut().zip(under.unwrap_or_default().0) {
            input.rows = merged(std::mem::take(&mut input.rows), rows);
        }
        let strays = strays.iter().map(|row| format!("`{}` on line {}", row.id, row.line));
        Ok(self.warnings(&Vec::from_iter(strays), &unlisted, inputs))
    }

    /// The rows of each input, and the rows that are about none.
    fn rows_of(&self, inputs: &[Input], index: &Index) -> Result<(Vec<Vec<Entry>>, Vec<&Listed>)> {
        let name = self.options.path.display();
        let mut joined: Vec<Vec<(usize, Entry)>> = vec![Vec::new(); inputs.len()];
        let mut strays = Vec::new();
        for row in &self.rows {
            let blame = |fault: Error| fault.at_line(row.line).in_file(&name);
            let (found, animation) = index.find(&row.id);
            refuse_ambiguity(row, found, inputs).map_err(blame)?;
            if found.is_empty() {
                strays.push(row);
            }
            for &input in found {
                let entry = Entry { animation: animation.map(str::to_owned), ..row.entry.clone() };
                refuse_second_split(&entry, &joined[input], &inputs[input]).map_err(blame)?;
                joined[input].push((row.line, entry));
            }
        }
        let entries =
            |rows: Vec<(usize, Entry)>| rows.into_iter().map(|(_, entry)| entry).collect();
        Ok((joined.into_iter().map(entries).collect(), strays))
    }

    fn warnings(&self, strays: &[String], unlisted: &[String], inputs: &[Input]) -> Vec<Note> {
        let name = self.options.path.display();
        let unplaced = ids(inputs, |rows| {
            self.has_splits && !rows.is_empty() && rows.iter().all(|row| row.split.is_none())
        });
        let lacks = [
            (Code::TableRowUnused, "found no clip for", "row", strays),
            (Code::TableNoRow, "has no row for", "input", unlisted),
            (Code::TableNoSplit, "leaves to [split] the split of", "input", &unplaced),
        ];
        let lacks =
            lacks.iter().filter(|(.., all)| !all.is_empty()).map(|(code, lack, noun, all)| {
                let examples = all[..all.len().min(EXAMPLES)].join(", ");
                let count = counted(all.len() as u64, noun);
                Note::new(*code, format!("{name} {lack} {count}, such as {examples}"))
            });
        let encoding = self.guessed_encoding.map(|encoding| {
            format!(
                "{name} was read as {encoding}; if its letters come out wrong, save it as UTF-8"
            )
        });
        lacks.chain(encoding.map(|text| Note::new(Code::TextEncodingGuessed, text))).collect()
    }
}

fn ids(inputs: &[Input], lacks: impl Fn(&[Entry]) -> bool) -> Vec<String> {
    let lacking = inputs.iter().filter(|input| lacks(&input.rows));
    lacking.map(|input| format!("`{}`", input.id)).collect()
}

/// Inputs by every name that a row may use.
struct Index {
    ids: HashMap<String, Vec<usize>>,
    /// Each tail of an input's path, with and without the extension.
    tails: HashMap<String, Vec<usize>>,
}

impl Index {
    fn new(inputs: &[Input]) -> Self {
        let mut index = Self { ids: HashMap::new(), tails: HashMap::new() };
        for (number, input) in inputs.iter().enumerate() {
            index.ids.entry(normal_path(&input.id)).or_default().push(number);
            let paths = [input.path(), input.source.as_ref()];
            for path in paths.into_iter().flat_map(|path| [path.into(), stem(path)]) {
                let path = normal_path(&path.to_string_lossy());
                for start in path.match_indices('/').map(|(slash, _)| slash + 1).chain([0]) {
                    let sharing = index.tails.entry(path[start..].to_owned()).or_default();
                    if sharing.last() != Some(&number) {
                        sharing.push(number);
                    }
                }
            }
        }
        index
    }

    /// The inputs that `id` may mean, and the name after its `#` if that is no part of a file's.
    fn find<'a>(&self, id: &'a str) -> (&[usize], Option<&'a str>) {
        let whole = self.files(id).map(|found| (found, None));
        let part = || {
            let (file, animation) = id.split_once('#')?;
            Some((self.files(file)?, Some(animation)))
        };
        whole.or_else(part).unwrap_or_default()
    }

    fn files(&self, name: &str) -> Option<&[usize]> {
        let name = normal_path(name);
        let name = name.trim_start_matches("./");
        let is_other = |(_, ending): (_, &str)| OTHER_EXTENSIONS.contains(&&*ending.to_lowercase());
        let has_extension =
            Format::of(name).is_some() || name.rsplit_once('.').is_some_and(is_other);
        let stem = if has_extension { stem(name.as_ref()) } else { name.into() };
        let stem = &*stem.to_string_lossy();
        let by_id = self.ids.get(name).or_else(|| self.ids.get(stem));
        by_id.or_else(|| self.tails.get(name)).or_else(|| self.tails.get(stem)).map(Vec::as_slice)
    }
}

/// A held-out row with a misspelt id would leave its clip to be trained on.
fn refuse_slips(strays: &[&Listed], inputs: &[Input]) -> Result<()> {
    /// More strays or unlisted inputs than this are no slip, but a table of other takes.
    const MOST: usize = 200;
    let name = |path: &str| {
        let path = stem(path.replace('\\', "/").as_ref());
        path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    };
    let unlisted = inputs.iter().filter(|input| input.rows.is_empty()).take(MOST);
    let unlisted: Vec<_> = unlisted.map(|input| (name(&input.relative_path), &input.id)).collect();
    let is_held_out = |row: &&&Listed| row.entry.split.is_some_and(|split| split != Split::Train);
    for row in strays.iter().filter(is_held_out).take(MOST) {
        if let Some((_, id)) = unlisted.iter().find(|(own, _)| is_slip_for(&name(&row.id), own)) {
            let message = format!(
                "the held-out `{}` is no input, and `{id}` has no row; mend the id, or add a row",
                row.id
            );
            return Err(Error::new(Code::SplitUnknownGroup, message).at_line(row.line));
        }
    }
    Ok(())
}

/// One take in two formats is no ambiguity.
fn refuse_ambiguity(row: &Listed, found: &[usize], inputs: &[Input]) -> Result<()> {
    let take = |input: usize| stem(inputs[input].path());
    let Some(&[one, other]) = found.windows(2).find(|pair| take(pair[0]) != take(pair[1])) else {
        return Ok(());
    };
    let (one, other) = (&inputs[one].id, &inputs[other].id);
    let message = format!("`{}` may be `{one}` or `{other}`; write the whole id", row.id);
    Err(Error::new(Code::TableAmbiguousId, message))
}

fn refuse_second_split(entry: &Entry, earlier: &[(usize, Entry)], input: &Input) -> Result<()> {
    let Some(split) = entry.split else { return Ok(()) };
    let last = earlier.iter().rev().find_map(|(line, entry)| Some((line, entry.split?)));
    let Some((line, other)) = last.filter(|&(_, other)| other != split) else { return Ok(()) };
    let message = format!(
        "`{}` is in {} here but in {} on line {line}; all of one file must be in one split",
        input.id,
        split.name(),
        other.name()
    );
    Err(Error::new(Code::TableSplitConflict, message))
}
