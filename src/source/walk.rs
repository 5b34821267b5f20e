//! Finding the inputs that one path leads to: in a folder, a glob, a zip archive or a dataset.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use walkdir::{DirEntry, WalkDir};

use super::archive::Archive;
use super::input::Place;
use super::{Input, OpenOptions, Source};
use crate::base::spelling::composed;
use crate::base::{Code, Error, Result, resolve, split_glob};
use crate::dataset::{ClipReader, Dataset, is_dataset};
use crate::formats::pickle::{self, is_pickle};
use crate::formats::{self, Format};

const NOT_FOUND: &str = "there is no such file or folder";
const DANGLING: &str = "this link leads nowhere; mount its drive, or remove the link";

/// `*` stays within a folder and `**` crosses any number. Match it with [`glob_fits`].
pub(crate) fn glob(pattern: &str) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(&composed(pattern)).literal_separator(true).build();
    Ok(glob.map_err(|cause| Error::new(Code::InputBadGlob, cause.to_string()))?.compile_matcher())
}

/// Whether `glob` matches `path`, whatever Unicode form that has.
pub(super) fn glob_fits(glob: &GlobMatcher, path: &str) -> bool {
    glob.is_match(&*composed(path))
}

impl Source {
    pub(super) fn add_path(
        &mut self,
        as_given: &str,
        path: &Path,
        options: &OpenOptions,
    ) -> Result<()> {
        let OpenOptions { folder, monitor, .. } = *options;
        monitor.proceed()?;
        let output = options.output.canonicalize().ok();
        let missing = |message| Error::new(Code::InputNotFound, message).in_file(path.display());
        let (prefix, pattern) = split_glob(as_given);
        if is_dataset(path) && path.canonicalize().ok() != output {
            let (reader, root) =
                (Arc::new(Dataset::read(path, ClipReader::new)?), real_folder(path)?);
            (0..reader.rows.len())
                .for_each(|at| self.add(Input::stored_in(as_given, &root, &reader, at)));
        } else if path.is_dir() {
            let met = self.met;
            self.walk(as_given, path, None, output.as_deref(), options)?;
            if self.met == met && is_dataset(path) {
                let message = "a dataset cannot be its own input; choose another output";
                return Err(Error::new(Code::InputNoMotion, message).in_file(as_given));
            }
        } else if is_dangling(path) {
            return Err(missing(DANGLING));
        } else if path.symlink_metadata().is_ok() {
            let name = path.file_name().unwrap_or_default();
            let absolute = real_folder(path.parent().unwrap_or(path))?.join(name);
            self.add_file(
                as_given.to_owned(),
                name.to_string_lossy().into_owned(),
                absolute,
                options,
            );
        } else if pattern.is_empty() {
            return Err(if folder.as_os_str().is_empty() {
                missing(NOT_FOUND)
            } else {
                not_found(path)
            });
        } else {
            let start = resolve(folder, prefix.as_ref());
            if self.walk(prefix, &start, Some(pattern), output.as_deref(), options)? == 0 {
                return Err(missing("no file matches this pattern"));
            }
        }
        Ok(())
    }

    /// Returns how many files `pattern` matched. A folder that it matches stands for all below it.
    fn walk(
        &mut self,
        as_given: &str,
        folder: &Path,
        pattern: Option<&str>,
        output: Option<&Path>,
        options: &OpenOptions,
    ) -> Result<usize> {
        let root = real_folder(folder)?;
        let pattern = pattern.map(|pattern| pattern.trim_end_matches(std::path::is_separator));
        let matcher = pattern.map(glob).transpose()?;
        let fits = |relative_path: &str| {
            matcher.as_ref().is_none_or(|matcher| glob_fits(matcher, relative_path))
        };
        let relative_path = |path: &Path| with_slashes(path.strip_prefix(&root).unwrap_or(path));
        let depth = pattern
            .filter(|pattern| !pattern.contains("**"))
            .map_or(usize::MAX, |pattern| pattern.split(std::path::is_separator).count());
        let is_wanted = |entry: &DirEntry| {
            entry.depth() == 0
                || !(is_clutter(&entry.file_name().to_string_lossy())
                    || Some(entry.path()) == output
                    || (entry.depth() == depth && !fits(&relative_path(entry.path()))))
        };
        let mut matched = 0;
        let walk = WalkDir::new(&root).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(is_wanted) {
            options.monitor.proceed()?;
            let (path, fault) = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) => (entry.into_path(), None),
                // What a loop of links leads back to is being walked already.
                Err(cause) if cause.loop_ancestor().is_some() => continue,
                Err(cause) => {
                    let path = cause.path().unwrap_or(&root).to_owned();
                    let fault = walk_fault(&path, cause);
                    (path, fault)
                }
            };
            let relative_path = relative_path(&path);
            let source = join(as_given, &relative_path);
            if let Some(fault) = fault {
                self.add(Input::new(source, relative_path, path, 0, Place::Unreachable(fault)));
            } else if fits(&relative_path)
                || relative_path.match_indices('/').any(|(end, _)| fits(&relative_path[..end]))
            {
                matched += 1;
                let is_named = fits(&relative_path)
                    && pattern.is_some_and(|own| is_zip(&relative_path) || is_pickle(own));
                let shows_motion = || super::reader::open(&path).is_ok_and(pickle::shows_motion);
                if is_named || self.is_motion(&relative_path, shows_motion, options) {
                    self.add_file(source, relative_path, path, options);
                }
            }
        }
        Ok(matched)
    }

    /// Whether the file is motion. If not, it is counted as passed over. Of a pickle the name tells
    /// too little, so `shows_motion` looks into it.
    fn is_motion(
        &mut self,
        path: &str,
        shows_motion: impl FnOnce() -> bool,
        options: &OpenOptions,
    ) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let format = Format::of(name)
            .or_else(|| Format::with_tables(name).filter(|_| (options.has_robot)(path)));
        let is_motion = format.is_some()
            && !formats::npz::is_companion(name)
            && (!is_pickle(name) || shows_motion());
        if !is_motion {
            let extension = name.rfind('.').map_or("", |dot| &name[dot..]);
            *self.passed_over.entry(extension.to_lowercase()).or_default() += 1;
        }
        is_motion
    }

    fn add_file(
        &mut self,
        source: String,
        relative_path: String,
        path: PathBuf,
        options: &OpenOptions,
    ) {
        if !is_zip(&relative_path) {
            return self.add(Input::new(source, relative_path, path, 0, Place::Disk));
        }
        let archive = match refuse_impostor(&path).and_then(|()| Archive::open(&path)) {
            Ok(archive) => Arc::new(archive),
            Err(error) => {
                return self.add(Input::new(
                    source,
                    relative_path,
                    path,
                    0,
                    Place::Unreachable(error),
                ));
            }
        };
        for (name, bytes) in archive.files() {
            let shows_motion = || archive.peek(name, |file| pickle::shows_motion(file));
            if !name.split('/').any(is_clutter) && self.is_motion(name, shows_motion, options) {
                let place = Place::Zipped(archive.clone(), name.to_owned());
                self.add(Input::new(
                    join(&source, name),
                    name.to_owned(),
                    path.join(name),
                    bytes,
                    place,
                ));
            }
        }
    }

    /// A file that two paths lead to is one input.
    pub(super) fn add(&mut self, input: Input) {
        self.met += 1;
        if self.seen.insert(input.path.clone()) {
            self.inputs.push(input);
        }
    }
}

fn is_dangling(path: &Path) -> bool {
    path.is_symlink() && path.try_exists().is_ok_and(|exists| !exists)
}

/// Why a folder could not be walked, or a link that may have led to motion be followed. Any other
/// file's fault shows when it is read.
fn walk_fault(path: &Path, cause: walkdir::Error) -> Option<Error> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // A folder may be named like `v1.2`, so only an extension of letters rules one out.
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    let is_other_file = (Format::of(&name).is_none() || is_pickle(&name))
        && !is_zip(&name)
        && extension.is_some_and(|own| own.starts_with(char::is_alphabetic) && own.len() <= 4);
    if is_dangling(path) && !is_other_file && !is_clutter(&name) {
        return Some(Error::new(Code::InputNotFound, DANGLING));
    }
    let cause = cause.into_io_error().filter(|_| path.is_dir())?;
    Some(Error::new(Code::IoRead, format!("cannot read it: {cause}")))
}

/// An archive that was never fetched is a pointer or a web page, like any other file.
fn refuse_impostor(path: &Path) -> Result<()> {
    const TELLING_BYTES: u64 = 256;
    let mut start = Vec::new();
    let read =
        super::reader::open(path).and_then(|file| file.take(TELLING_BYTES).read_to_end(&mut start));
    read.map_err(|cause| Error::new(Code::IoRead, format!("cannot read it: {cause}")))?;
    formats::refuse_impostor(&start)
}

fn real_folder(folder: &Path) -> Result<PathBuf> {
    Path::new(".").join(folder).canonicalize().map_err(|_| not_found(folder))
}

fn not_found(path: &Path) -> Error {
    let message = format!("{NOT_FOUND}; a recipe's paths start from the recipe's own folder");
    Error::new(Code::InputNotFound, message).in_file(path.display())
}

/// Hidden files and folders, and what macOS leaves in archives and on foreign disks.
fn is_clutter(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX"
}

pub(super) fn is_zip(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".zip")
}

fn with_slashes(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

fn join(folder: &str, relative_path: &str) -> String {
    let slash =
        if folder.is_empty() || folder.ends_with(std::path::is_separator) { "" } else { "/" };
    format!("{folder}{slash}{relative_path}")
}
