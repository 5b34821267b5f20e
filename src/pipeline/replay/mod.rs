//! Making again, on demand, what a dataset does not store: a clip's source, the clip around its
//! repairs, and clips that were set aside. Nothing here writes, but the run's own [`write_record`].
//!
//! Every error is a reason that can be shown in place of the clip. `replay.no_record` means that the
//! dataset lacks its hidden folder or is from an earlier release; a rerun mends that.

mod record;
#[cfg(test)]
mod tests;
mod trace;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

pub(super) use record::write as write_record;
use record::{Header, InputRecord, Key, Record};
use serde::{Deserialize, Serialize};
use trace::{Traced, trace};

use super::{Recipe, Sink};
use crate::base::{Checksum, Code, Error, Result, guarded};
use crate::dataset::{ClipRow, Dataset, Rejected};
use crate::formats::settings::Settings;
use crate::motion::Clip;
use crate::rig::{Frameless, Profiler, Profiles};
use crate::source::marks::{FILE_NAME, MarksFile};
use crate::source::{Containers, Dependencies, Input, InputReader, Spec, overrides_for};

/// The clip to replay. It is made from a `&ClipRow`, a `&Rejected` or a `&Twin`, or field by field.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subject<'a> {
    /// As in the `source` column.
    pub(crate) source: &'a str,
    pub(crate) clip_id: &'a str,
}

impl<'a> From<&'a ClipRow> for Subject<'a> {
    fn from(row: &'a ClipRow) -> Self {
        Self { source: &row.source, clip_id: &row.clip_id }
    }
}

impl<'a> From<&'a Rejected> for Subject<'a> {
    fn from(line: &'a Rejected) -> Self {
        Self { source: &line.source, clip_id: &line.clip_id }
    }
}

impl<'a> From<&'a Twin> for Subject<'a> {
    fn from(twin: &'a Twin) -> Self {
        Self { source: &twin.source, clip_id: &twin.source_clip_id }
    }
}

impl Subject<'_> {
    /// Whether it is the input or source clip with this id, or is made from it.
    fn comes_from(self, id: &str) -> bool {
        let tags = self.clip_id.strip_prefix(id);
        tags.is_some_and(|tags| tags.is_empty() || tags.starts_with(['@', '#']))
    }
}

/// Another take that shares motion. The dataset's rows with this `source_clip_id` are made from it.
/// If there are none it was set aside, and [`Replay::source`] still gives it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Twin {
    pub(crate) source: String,
    pub(crate) source_clip_id: String,
}

/// Both show the same seconds of the source as the subject does. Stages that come later, such as
/// `mirror` or `speed`, have not been applied, and those between two repairs only to `after`.
pub(crate) struct Repairs {
    /// As it went into the first of `clean`, `smooth`, `foot_lock` and `ground`.
    pub(crate) before: Clip,
    /// As it came out of the last.
    pub(crate) after: Clip,
}

/// Any thread may call it. It reads nothing until it is asked, and then keeps 16 bytes for each file.
pub(crate) struct Replay {
    dataset: Dataset,
    record: OnceLock<Result<Record>>,
    method: OnceLock<Result<(Recipe, Profiles)>>,
    containers: Mutex<Containers>,
}

impl Replay {
    /// It holds for this version of the dataset. After a rerun, make another.
    pub(crate) fn new(dataset: Dataset) -> Self {
        let (record, method) = (OnceLock::new(), OnceLock::new());
        Self { dataset, record, method, containers: Mutex::default() }
    }

    /// The table that the next run takes: the one that the last was given, or else the folder's own.
    pub(crate) fn marks_file(&self) -> MarksFile {
        let named = self.header().ok().and_then(|(header, _)| header.marks);
        MarksFile::at(named.map_or_else(|| self.dataset.root.join(FILE_NAME), PathBuf::from))
    }

    /// The last run's working folder, and its recipe and inputs as `posemill run` takes them. `None`
    /// if the recipe was not a file.
    pub(crate) fn invocation(&self) -> Option<(PathBuf, Vec<String>)> {
        let (folder, arguments) = self.header().ok()?.0.started;
        (!arguments.is_empty()).then(|| (folder.into(), arguments))
    }

    /// The whole source clip as it was read, whose id is the `source_clip_id`. `Timeline::frames_of`
    /// gives the frames of it that a piece shows. For a file that was refused, the error is why.
    pub(crate) fn source<'a>(&self, subject: impl Into<Subject<'a>>) -> Result<Clip> {
        self.read(subject.into()).map(|(clip, _)| clip)
    }

    /// `None` if the clip met no repair stage.
    pub(crate) fn repairs<'a>(&self, subject: impl Into<Subject<'a>>) -> Result<Option<Repairs>> {
        self.trace(subject.into()).map(|traced| traced.repairs())
    }

    /// The clip of a line of `rejected.jsonl`, as it met the stage or mark that set it aside. A
    /// duplicate, or a take that is marked bad as a whole, went before any stage.
    pub(crate) fn set_aside(&self, line: &Rejected) -> Result<Clip> {
        if line.code == Code::FilterDuplicate.name() {
            return self.source(line);
        }
        self.trace(line.into()).map(|traced| traced.clip)
    }

    /// Up to 16 other takes that share motion with the subject's. It reads no source file.
    pub(crate) fn twins<'a>(&self, subject: impl Into<Subject<'a>>) -> Result<Vec<Twin>> {
        let subject = subject.into();
        let mut takes = self.input_record(subject)?.twins.into_iter();
        Ok(takes.rfind(|(id, _)| subject.comes_from(id)).map(|own| own.1).unwrap_or_default())
    }

    fn trace(&self, subject: Subject) -> Result<Traced> {
        let ((clip, input), (recipe, _)) = (self.read(subject)?, self.method()?);
        let traced = guarded(|| Ok(trace(clip, &input, recipe, subject.clip_id)))?;
        traced.ok_or_else(|| not_made(subject))
    }

    fn read(&self, subject: Subject) -> Result<(Clip, Input)> {
        let (InputRecord { input, identity, .. }, (recipe, profiles)) =
            (self.input_record(subject)?, self.method()?);
        let opened =
            input.open_in(&mut self.containers.lock().unwrap_or_else(PoisonError::into_inner));
        let input = opened.ok().and_then(|mut inputs| inputs.pop());
        let input = input.filter(|input| Checksum::of_value(&input.identity()) == identity);
        let input = input.ok_or_else(|| changed(subject.source.as_ref()))?;
        let reader = InputReader::new(&input, &recipe.limits, &recipe.folder);
        let profiler = Profiler::new(profiles).calibrating(recipe.calibrates());
        let overrides = overrides_for(&input.relative_path, &recipe.rules).0;
        let read = reader.clips(&profiler, Frameless::Refused, &overrides);
        self.check_unchanged(&reader.into_dependencies())?;
        let clips = read.map_err(|error| error.in_file(&input.source))?.clips.into_iter();
        let own = clips.filter(|(id, _)| subject.comes_from(id)).max_by_key(|(id, _)| id.len());
        let clip = own.ok_or_else(|| not_made(subject))?.1;
        Ok((clip.map_err(|error| error.in_file(&input.source))?, input))
    }

    fn check_unchanged(&self, read: &Dependencies) -> Result<()> {
        let record = self.record()?;
        let differs = |&(path, content): &(&Path, Checksum)| {
            record.get::<Checksum>(Key::File(path)).next() != Some(content)
        };
        read.contents().find(differs).map_or(Ok(()), |(path, _)| Err(changed(path)))
    }

    fn input_record(&self, subject: Subject) -> Result<InputRecord> {
        let records = self.record()?.get::<InputRecord>(Key::Input(subject.source));
        let own = records.filter(|own| subject.comes_from(&own.id)).max_by_key(|own| own.id.len());
        own.ok_or_else(|| self.no_record())
    }

    fn header(&self) -> Result<(Header, std::io::BufReader<std::fs::File>)> {
        let dataset = Checksum::of_value(&self.dataset.manifest.files);
        let header = Record::header(&self.dataset.root);
        header.filter(|(header, _)| header.dataset == dataset).ok_or_else(|| self.no_record())
    }

    fn record(&self) -> Result<&Record> {
        let open = || Record::index(self.header()?.1).ok_or_else(|| self.no_record());
        self.record.get_or_init(open).as_ref().map_err(Error::clone)
    }

    fn method(&self) -> Result<&(Recipe, Profiles)> {
        let open = || {
            let Header { recipe, folder, paths, .. } = self.header()?.0;
            let (settings, folder) = (Settings::from_data(recipe), PathBuf::from(folder));
            let (paths, output) = (Spec::paths(paths), Some(&*self.dataset.root));
            let mut recipe = Recipe::for_sink(&settings, &folder, paths, output, Sink::Dataset)?;
            self.check_unchanged(&recipe.stage_files)?;
            // Each input's record has its own rows.
            recipe.table = None;
            Ok((recipe, self.dataset.profiles()?.unwrap_or_default()))
        };
        self.method.get_or_init(open).as_ref().map_err(Error::clone)
    }

    fn no_record(&self) -> Error {
        let message = "it has no record of where its sources are; run its recipe again to make one";
        Error::new(Code::ReplayNoRecord, message).in_file(self.dataset.root.display())
    }
}

fn changed(path: &Path) -> Error {
    let message = "the file has been changed, moved or removed since the dataset was built";
    Error::new(Code::ReplayChanged, message).in_file(path.display())
}

fn not_made(subject: Subject) -> Error {
    let message = format!("reading it again gives no clip `{}`", subject.clip_id);
    Error::new(Code::ReplayChanged, message).in_file(subject.source)
}
