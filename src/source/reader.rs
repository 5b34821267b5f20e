//! Reading one input and its side files, with a record of every file that was asked for.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::FileFingerprint;
use super::Input;
use super::input::Place;
use super::large;
use crate::base::{Checksum, Code, Error, Result, guarded, resolve};
use crate::dataset::ClipReader;
use crate::formats::npz::BodyModel;
use crate::formats::{Context, Format, SideFile, SideFiles};
use crate::motion::{Clip, Limits, Overrides, RawClip};
use crate::rig::{Conformed, Frameless, Profiler, Profiles};
use crate::robot::Robot;

/// Files on disk that a result depends on, by absolute path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dependencies(BTreeMap<String, Seen>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Seen {
    Absent,
    Content(FileFingerprint),
    /// It could not be read, or changed under way: the next run must try again.
    Unsettled,
}

impl Dependencies {
    fn record(&mut self, path: String, seen: Seen) {
        let known = self.0.entry(path).or_insert_with(|| seen.clone());
        if *known != seen {
            *known = Seen::Unsettled;
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(path, seen)| self.record(path, seen));
    }

    /// Each file that was there, and its checksum.
    pub(crate) fn contents(&self) -> impl Iterator<Item = (&Path, Checksum)> {
        self.0.iter().filter_map(|(path, seen)| match seen {
            Seen::Content(fingerprint) => Some((path.as_ref(), fingerprint.checksum)),
            _ => None,
        })
    }

    /// Whether reading again would find the same.
    pub(crate) fn are_unchanged(&mut self) -> bool {
        self.0.iter_mut().all(|(path, seen)| match seen {
            Seen::Absent => Path::new(path).try_exists().is_ok_and(|exists| !exists),
            Seen::Content(fingerprint) => fingerprint.is_unchanged(path.as_ref()),
            Seen::Unsettled => false,
        })
    }
}

pub(crate) struct InputReader<'a> {
    input: &'a Input,
    pub(super) limits: &'a Limits,
    /// What the paths in overrides start from.
    pub(super) folder: &'a Path,
    dependencies: RefCell<Dependencies>,
}

impl Input {
    /// Every clip of the input, as a run of one; an error in any of them is an error.
    pub(crate) fn load(&self, overrides: &Overrides, limits: &Limits) -> Result<Vec<Clip>> {
        self.load_with(&Profiles::default(), Frameless::Refused, overrides, limits)
    }

    /// As [`Input::load`], with the profiles that a run has decided.
    pub(crate) fn load_with(
        &self,
        profiles: &Profiles,
        frameless: Frameless,
        overrides: &Overrides,
        limits: &Limits,
    ) -> Result<Vec<Clip>> {
        let load = |limits: &Limits| {
            let reader = InputReader::new(self, limits, Path::new(""));
            let read = reader.clips(&Profiler::new(profiles), frameless, overrides)?;
            read.clips.into_iter().map(|(_, clip)| clip).collect::<Result<Vec<_>>>()
        };
        let met_limit = |clips: &Result<_>| {
            clips.as_ref().is_err_and(|error| large::is_about_size(error.code()))
        };
        large::within(limits, load, met_limit).map_err(|error| error.in_file(&self.source))
    }

    /// What `parse` makes of a file's own bytes, for a command that must see them unrepaired.
    pub(crate) fn parse<T>(
        &self,
        overrides: &Overrides,
        limits: &Limits,
        parse: impl FnOnce(&'static Format, &[u8], &Context) -> Result<T>,
    ) -> Result<T> {
        InputReader::new(self, limits, Path::new("")).parse(overrides, parse)
    }
}

impl<'a> InputReader<'a> {
    pub(crate) fn new(input: &'a Input, limits: &'a Limits, folder: &'a Path) -> Self {
        Self { input, limits, folder, dependencies: RefCell::default() }
    }

    pub(crate) fn into_dependencies(self) -> Dependencies {
        self.dependencies.into_inner()
    }

    /// At least one clip, as the format's reader leaves it.
    pub(super) fn raw_clips(&self, overrides: &Overrides) -> Result<Vec<RawClip>> {
        self.parse(overrides, |format, bytes, context| format.read(bytes, context))
    }

    pub(crate) fn parse<T>(
        &self,
        overrides: &Overrides,
        parse: impl FnOnce(&'static Format, &[u8], &Context) -> Result<T>,
    ) -> Result<T> {
        let (format, bytes) = self.contents()?;
        guarded(|| {
            parse(format, &bytes, &Context { overrides, limits: self.limits, side_files: self })
        })
    }

    /// The format that the file's name promises, and its bytes.
    pub(crate) fn contents(&self) -> Result<(&'static Format, Vec<u8>)> {
        let input = self.input;
        if let Place::Unreachable(error) = &input.place {
            return Err(error.clone());
        }
        if matches!(input.place, Place::Disk) && input.path.is_dir() {
            let advice = "name a motion file in it";
            return Err(Error::new(Code::FileIsFolder, format!("this is a folder; {advice}")));
        }
        let format = Format::require(&input.source)?;
        let bytes = match &input.place {
            Place::Zipped(archive, name) => archive
                .read(name, self.limits)
                .inspect_err(|_| self.record(&input.path, Seen::Unsettled))?,
            _ => self.read_from_disk(&input.path)?,
        };
        Ok((format, bytes.ok_or_else(|| Error::new(Code::IoRead, "there is no such file"))?))
    }

    pub(crate) fn clips(
        &self,
        profiler: &Profiler,
        frameless: Frameless,
        overrides: &Overrides,
    ) -> Result<Conformed> {
        let input = self.input;
        let adopt = |mut clip: Clip| {
            clip.id.clone_from(&input.id);
            guarded(|| Ok(profiler.adopt(clip)))
        };
        let mut read = match &input.place {
            Place::Stored(reader, index) => adopt(self.stored_clip(reader, *index)?)?,
            Place::Memory(clip) => adopt(Clip::clone(clip))?,
            _ => profiler.conform(self.with_ids(self.raw_clips(overrides)?), overrides, frameless),
        };
        for clip in read.clips.iter_mut().flat_map(|(_, clip)| clip) {
            clip.notes.extend(input.id_note.clone());
        }
        Ok(read)
    }

    pub(super) fn with_ids(&self, raws: Vec<RawClip>) -> Vec<(String, RawClip)> {
        let own = &self.input.id;
        let id = |name: Option<&String>| name.map_or(own.clone(), |name| format!("{own}#{name}"));
        raws.into_iter().map(|raw| (id(raw.animation.as_ref()), raw)).collect()
    }

    fn stored_clip(&self, reader: &ClipReader, index: usize) -> Result<Clip> {
        let row = &reader.rows[index];
        self.limits.check_clip(row.rotation_orders.len(), row.frames)?;
        // A damaged shard may be rebuilt under the same name, so the next run must try again.
        reader.clip(row).inspect_err(|_| self.record(&self.input.path, Seen::Unsettled))
    }

    fn record(&self, path: &Path, seen: Seen) {
        self.dependencies.borrow_mut().record(path.to_string_lossy().into_owned(), seen);
    }

    /// `None` if there is no such file.
    fn read_from_disk(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let (seen, bytes) = match read_fingerprinted(path, self.limits) {
            Ok(Some((bytes, fingerprint))) => (Seen::Content(fingerprint), Ok(Some(bytes))),
            Ok(None) => (Seen::Absent, Ok(None)),
            Err(error) => (Seen::Unsettled, Err(error)),
        };
        self.record(path, seen);
        bytes
    }

    /// `path` starts from the folder that overrides do.
    pub(super) fn named_if_there(&self, path: &Path) -> Result<Option<SideFile>> {
        // Notes may quote the name, so it must not depend on the working folder.
        let name = path.display().to_string();
        let absolute = std::path::absolute(resolve(self.folder, path))
            .map_err(|cause| Error::reading(path, &cause))?;
        let bytes = self.read_from_disk(&absolute).map_err(|error| error.in_file(&name))?;
        Ok(bytes.map(|bytes| SideFile { name, bytes }))
    }

    /// `path` below the folder that is `levels` above the input's own.
    fn side_file(&self, levels: usize, path: &str) -> Result<Option<SideFile>> {
        let name = Path::new(&self.input.source)
            .with_file_name("../".repeat(levels) + path)
            .display()
            .to_string();
        let bytes = match &self.input.place {
            Place::Zipped(archive, entry) => {
                let mut parts: Vec<&str> = entry.split('/').collect();
                parts.truncate(parts.len().saturating_sub(levels + 1));
                parts.push(path);
                archive.read(&parts.join("/"), self.limits)
            }
            _ => match self.input.path.ancestors().nth(levels + 1) {
                Some(folder) => self.read_from_disk(&folder.join(path)),
                None => Ok(None),
            },
        };
        Ok(bytes.map_err(|error| error.in_file(&name))?.map(|bytes| SideFile { name, bytes }))
    }
}

impl SideFiles for InputReader<'_> {
    fn folder_name(&self) -> Option<String> {
        Some(self.input.path.parent()?.file_name()?.to_string_lossy().into_owned())
    }

    fn beside(&self, path: &str) -> Result<Option<SideFile>> {
        self.side_file(0, path)
    }

    fn above(&self, path: &str) -> Result<Option<SideFile>> {
        let folders = self.input.path.ancestors().count() - 1;
        (0..folders).find_map(|levels| self.side_file(levels, path).transpose()).transpose()
    }

    fn named(&self, path: &Path) -> Result<SideFile> {
        let missing = || Error::new(Code::IoRead, "there is no such file").in_file(path.display());
        self.named_if_there(path)?.ok_or_else(missing)
    }

    fn robot(&self, path: &Path, limits: &Limits) -> Result<Arc<Robot>> {
        let (robot, files) = super::robots::get(self.input, path, self.folder, limits);
        self.dependencies.borrow_mut().merge(files);
        robot
    }

    fn body_model(&self, path: &Path, limits: &Limits) -> Result<Option<Arc<BodyModel>>> {
        let absolute = std::path::absolute(resolve(self.folder, path))
            .map_err(|cause| Error::reading(path, &cause))?;
        let found = super::body_models::get(&absolute, limits);
        let seen = match &found {
            Ok(Some((_, fingerprint))) => Seen::Content(*fingerprint),
            Ok(None) => Seen::Absent,
            Err(_) => Seen::Unsettled,
        };
        self.record(&absolute, seen);
        Ok(found.map_err(|error| error.in_file(path.display()))?.map(|(model, _)| model))
    }
}

/// Opens only a plain file: a pipe or a device could block or never end.
pub(super) fn open(path: &Path) -> io::Result<File> {
    if fs::metadata(path)?.is_file() {
        File::open(path)
    } else {
        Err(io::Error::other("it is not a plain file"))
    }
}

pub(super) fn read_fingerprinted(
    path: &Path,
    limits: &Limits,
) -> Result<Option<(Vec<u8>, FileFingerprint)>> {
    let unreadable =
        |cause: io::Error| Error::new(Code::IoRead, format!("cannot read it: {cause}"));
    let file = match open(path) {
        Err(cause)
            if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            return Ok(None);
        }
        file => file.map_err(unreadable)?,
    };
    let before = file.metadata().map_err(unreadable)?;
    limits.check_file(before.len())?;
    let mut bytes = Vec::with_capacity(before.len() as usize + 1);
    (&file).take(before.len() + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    let fingerprint = FileFingerprint::new(&before, Checksum::of(&bytes));
    if fingerprint.is_modified(&file.metadata().map_err(unreadable)?) {
        return Err(Error::new(
            Code::InputChanged,
            "the file changed while it was being read; run again",
        ));
    }
    Ok(Some((bytes, fingerprint)))
}
