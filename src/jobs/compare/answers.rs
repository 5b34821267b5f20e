//! Combining the answer files of a blind study.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::options::fetch;
use crate::base::{Code, Error, Note, Result, counted};
use crate::eval::blind::{Answers, FEWEST_VIEWERS, Key, Question};
use crate::eval::summary::FEWEST_CLIPS;
use crate::formats::encoding::decode;

#[derive(Serialize)]
pub(crate) struct Combined {
    pub(crate) study: String,
    pub(crate) candidates: [String; 2],
    pub(crate) pairs: usize,
    /// Those who answered anything.
    pub(crate) viewers: usize,
    pub(crate) questions: Vec<Question>,
    pub(crate) notes: Vec<Note>,
}

/// Each of `paths` is an answer file, or a folder of them.
pub(crate) fn answers(key_path: &Path, paths: &[PathBuf]) -> Result<Combined> {
    let key: Key = read(key_path, "the key of a blind study, whose name ends in `.key.json`")?;
    let (mut latest, mut repeats) = (BTreeMap::<String, (Answers, PathBuf)>::new(), Vec::new());
    for path in files(paths)? {
        let file: Answers = read(&path, "a file of answers from a blind study's page")?;
        if file.study != key.study || !key.fits(&file) {
            let message = format!("these answers are not to the study of {}", key_path.display());
            return Err(Error::new(Code::BlindOtherStudy, message).in_file(path.display()));
        }
        let mut saves = Vec::from_iter(latest.remove(&file.viewer));
        saves.push((file, path));
        saves.sort_by_key(|(file, _)| std::cmp::Reverse(file.revision));
        repeats.extend(saves.drain(1..).map(|(_, path)| path));
        latest.extend(saves.into_iter().map(|save| (save.0.viewer.clone(), save)));
    }
    let has_answer = |file: &Answers| file.answers.iter().flatten().any(Option::is_some);
    let viewers = Vec::from_iter(latest.into_values().map(|(file, _)| file).filter(has_answer));
    if viewers.is_empty() {
        return Err(Error::new(Code::BlindBadFile, "there are no answers in what was given"));
    }
    let questions = key.tally(&viewers);
    let notes = notes(&viewers, &repeats, &questions);
    let Key { study, candidates, pairs, .. } = key;
    Ok(Combined { study, candidates, pairs: pairs.len(), viewers: viewers.len(), questions, notes })
}

fn notes(viewers: &[Answers], repeats: &[PathBuf], questions: &[Question]) -> Vec<Note> {
    let repeated = repeats.first().map(|first| {
        let (count, first) = (counted(repeats.len() as u64, "file"), first.display());
        let message =
            format!("passed over {count} of viewers who are counted already, such as {first}");
        Note::new(Code::BlindRepeated, message)
    });
    let unfinished = viewers.iter().filter(|own| own.answers.iter().flatten().any(Option::is_none));
    let unfinished = Some(unfinished.count() as u64).filter(|&count| count > 0).map(|count| {
        Note::new(
            Code::BlindUnfinished,
            format!("{} left questions open", counted(count, "viewer")),
        )
    });
    let is_bare = |own: &Question| own.preference.is_none_or(|share| share.interval.is_none());
    let too_few = questions.iter().any(is_bare).then(|| {
        let message =
            format!("an interval needs {FEWEST_VIEWERS} viewers and {FEWEST_CLIPS} takes");
        Note::new(Code::BlindTooFew, message)
    });
    [repeated, unfinished, too_few].into_iter().flatten().collect()
}

/// Of a folder, the JSON files that are neither hidden nor keys.
fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for path in paths {
        if !path.is_dir() {
            all.push(path.clone());
            continue;
        }
        let entries = path.read_dir().and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let mut entries = entries.map_err(|cause| Error::reading(path, &cause))?;
        entries.retain(|entry| {
            let name = entry.file_name().to_string_lossy().to_lowercase();
            name.ends_with(".json") && !name.ends_with(".key.json") && !name.starts_with('.')
        });
        entries.sort_by_key(std::fs::DirEntry::file_name);
        all.extend(entries.iter().map(std::fs::DirEntry::path));
    }
    Ok(all)
}

fn read<T: DeserializeOwned>(path: &Path, what: &str) -> Result<T> {
    serde_json::from_str(&decode(&fetch(path)?.bytes).0).map_err(|cause| {
        Error::new(Code::BlindBadFile, format!("this is not {what}: {cause}"))
            .in_file(path.display())
    })
}
