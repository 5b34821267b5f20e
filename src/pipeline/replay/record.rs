//! What a run leaves in the hidden folder, so that one input can be found without a search.
//!
//! The file is a [`Header`] and then a line for each input and each file that was read. Such a line
//! starts with the hash of its key, so the index is made without parsing any.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use twox_hash::XxHash3_64;

use super::Twin;
use crate::base::{Checksum, Error, Result};
use crate::dataset::{HIDDEN, Manifest};
use crate::motion::take_of;
use crate::output::{Durability, TempFile};
use crate::pipeline::plan::Task;
use crate::pipeline::receipt::Receipt;
use crate::pipeline::remote::{absolute, absolute_name};
use crate::pipeline::split::Located;
use crate::pipeline::{Recipe, Workspace};
use crate::source::{PathText, SerializedInputs};
use crate::twins::Twins;

const FILE: &str = "replay.jsonl";
/// The hexadecimal digits that a line starts with.
const HASH_DIGITS: usize = 16;
/// Twins that are recorded for a take: more than anyone would watch side by side.
const MOST_TWINS: usize = 16;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    /// The checksum of the manifest's list of files.
    pub(super) dataset: Checksum,
    /// The checksum of all that the other lines are made from.
    lines: Checksum,
    pub(super) recipe: Value,
    pub(super) folder: PathText,
    pub(super) paths: Vec<String>,
    /// The table of marks, if the run was given one by name.
    pub(super) marks: Option<PathText>,
    /// The run's working folder, and [`Recipe::arguments`].
    pub(super) started: (PathText, Vec<String>),
}

/// The kinds of line.
#[derive(Clone, Copy)]
pub(super) enum Key<'a> {
    /// An [`InputRecord`], by the input's `source`.
    Input(&'a str),
    /// A file's checksum, by its absolute path.
    File(&'a Path),
}

impl Key<'_> {
    fn hash(self) -> u64 {
        match self {
            Self::Input(source) => XxHash3_64::oneshot_with_seed(0, source.as_bytes()),
            Self::File(path) => XxHash3_64::oneshot_with_seed(1, path.to_string_lossy().as_bytes()),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct InputRecord {
    pub(super) id: String,
    pub(super) input: SerializedInputs,
    /// The checksum of the input's identity.
    pub(super) identity: Checksum,
    /// By the id of each of its takes that has any.
    pub(super) twins: BTreeMap<String, Vec<Twin>>,
}

/// Records the published dataset's inputs, unless the record is current. `takes` are in the order
/// of `tasks`.
pub(in crate::pipeline) fn write(
    recipe: &Recipe,
    workspace: &Workspace,
    (tasks, receipts): (&[Task], &[Receipt]),
    (takes, pairs): (&[Located], &[Twins]),
) -> Result<()> {
    let files = || {
        let read = receipts.iter().map(|receipt| &receipt.dependencies);
        read.chain([&recipe.stage_files]).flat_map(|own| own.contents())
    };
    let keys = Vec::from_iter(tasks.iter().map(|task| task.key));
    let paths = recipe.inputs.iter().map(|input| absolute_name(input, recipe));
    let header = Header {
        dataset: Checksum::of_value(&Manifest::read(&workspace.root)?.files),
        lines: Checksum::of_value(&(keys, Vec::from_iter(files().map(|(_, content)| content)))),
        recipe: recipe.written.clone(),
        folder: absolute(&recipe.folder)?.as_path().into(),
        paths: paths.collect::<Result<_>>()?,
        marks: recipe.marks.as_deref().map(absolute).transpose()?.map(|own| own.as_path().into()),
        started: (absolute(Path::new("."))?.as_path().into(), recipe.arguments.clone()),
    };
    let header = serde_json::to_string(&header).expect("plain data has a JSON form");
    let path = workspace.hidden(FILE);
    let earlier = File::open(&path).ok().and_then(|file| BufReader::new(file).lines().next()?.ok());
    if earlier.as_ref() == Some(&header) {
        return Ok(());
    }
    let mut twins = twins_by_input(takes, pairs);
    let fill = |file: &mut File| {
        let mut file = BufWriter::new(file);
        writeln!(file, "{header}")?;
        for input in tasks.iter().flat_map(|task| task.inputs) {
            let record = InputRecord {
                id: input.id.clone(),
                input: SerializedInputs::of(std::slice::from_ref(input)),
                identity: Checksum::of_value(&input.identity()),
                twins: twins.remove(&*input.id).unwrap_or_default(),
            };
            write_line(&mut file, Key::Input(&input.source), &record)?;
        }
        files().try_for_each(|(path, content)| write_line(&mut file, Key::File(path), &content))?;
        file.flush()
    };
    let scratch = workspace.scratch();
    TempFile::in_folder(scratch.parent().unwrap_or(&scratch), Durability::Synced, fill)
        .map_err(|cause| Error::writing(&path, &cause))?
        .rename_to(&path)
}

fn write_line(file: &mut impl Write, key: Key, value: &impl Serialize) -> io::Result<()> {
    write!(file, "{:0HASH_DIGITS$x}", key.hash())?;
    serde_json::to_writer(&mut *file, value)?;
    writeln!(file)
}

/// By input id and then by take id. A copy is paired only with its original, so it also gets the
/// original's other copies.
fn twins_by_input<'a>(
    takes: &[Located<'a>],
    pairs: &[Twins],
) -> BTreeMap<&'a str, BTreeMap<String, Vec<Twin>>> {
    let (mut linked, mut copies) =
        (BTreeMap::<_, BTreeSet<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for pair in pairs {
        linked.entry(pair.longer).or_default().insert(pair.shorter);
        linked.entry(pair.shorter).or_default().insert(pair.longer);
        copies.entry(pair.longer).or_default().extend(pair.is_copy.then_some(pair.shorter));
    }
    for siblings in copies.values() {
        for &copy in siblings {
            linked.entry(copy).or_default().extend(siblings.iter().take(MOST_TWINS));
        }
    }
    let mut all = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (take, others) in linked {
        let Located { take, input } = takes[take];
        let is_other = |other: &Located| take_of(&other.take.clip_id) != take_of(&take.clip_id);
        let twin = |other: Located| Twin {
            source: other.input.source.clone(),
            source_clip_id: other.take.clip_id.clone(),
        };
        let others = others.into_iter().map(|other| takes[other]).filter(is_other);
        let twins = Vec::from_iter(others.take(MOST_TWINS).map(twin));
        all.entry(&*input.id).or_default().insert(take.clip_id.clone(), twins);
    }
    all
}

/// The file, held open so that a later run cannot swap it.
pub(super) struct Record {
    file: Mutex<BufReader<File>>,
    /// The hash and the offset of each line, sorted.
    index: Vec<(u64, u64)>,
}

impl Record {
    pub(super) fn path(root: &Path) -> PathBuf {
        root.join(HIDDEN).join(FILE)
    }

    /// The header, and the file just after it.
    pub(super) fn header(root: &Path) -> Option<(Header, BufReader<File>)> {
        let path = Some(Self::path(root)).filter(|path| path.is_file())?;
        let (mut file, mut line) = (BufReader::new(File::open(path).ok()?), String::new());
        file.read_line(&mut line).ok()?;
        Some((serde_json::from_str(&line).ok()?, file))
    }

    pub(super) fn index(mut file: BufReader<File>) -> Option<Self> {
        let (mut offset, mut index) = (file.stream_position().ok()?, Vec::new());
        let mut line = String::new();
        while file.read_line(&mut line).ok()? > 0 {
            index.push((u64::from_str_radix(line.get(..HASH_DIGITS)?, 16).ok()?, offset));
            offset += line.len() as u64;
            line.clear();
        }
        index.sort_unstable();
        Some(Self { file: Mutex::new(file), index })
    }

    /// The values of the lines with this key.
    pub(super) fn get<T: DeserializeOwned>(&self, key: Key) -> impl Iterator<Item = T> {
        let hash = key.hash();
        let from = &self.index[self.index.partition_point(|line| line.0 < hash)..];
        from.iter().take_while(move |line| line.0 == hash).filter_map(|&(_, offset)| {
            let (mut file, mut line) = (self.file.lock().ok()?, String::new());
            file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_line(&mut line)).ok()?;
            serde_json::from_str(line.get(HASH_DIGITS..)?).ok()
        })
    }
}
