//! From files, folders, globs and archives to a sorted list of motion files.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::Read;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use walkdir::{DirEntry, WalkDir};

use super::archive::Archive;
use super::{Input, Place, ids};
use crate::base::{Code, Error, Monitor, Result, for_each_in_order, pool, resolve, threads};
use crate::formats::{self, Format};
use crate::pipeline::privacy::private_start;

const NOT_FOUND: &str = "there is no such file or folder";
const DANGLING: &str = "this link leads nowhere; mount its drive, or remove the link";

/// Files that a thread looks up at a time.
const BATCH_FILES: usize = 1024;

#[derive(Default)]
pub(crate) struct Found {
    /// In order of id.
    pub(crate) inputs: Vec<Input>,
    /// How many files were not taken for motion, by extension.
    pub(crate) passed_over: BTreeMap<String, u64>,
    /// How many were left out on request.
    pub(crate) left_out: usize,
    /// Those of the named paths that hold no motion file.
    pub(crate) empty_paths: Vec<String>,
    seen: HashSet<PathBuf>,
    /// Motion files met so far, including those that an earlier path led to.
    met: usize,
}

/// `paths` start from `folder`. Nothing below `output` is an input.
pub(crate) fn discover(paths: &[String], folder: &Path, output: &Path) -> Result<Found> {
    discover_except(paths, folder, output, |_| false, Some(NonZeroUsize::MIN), &())
}

/// As [`discover`], but a file whose absolute path `is_left_out` has no bearing on the result.
pub(crate) fn discover_except(
    paths: &[String],
    folder: &Path,
    output: &Path,
    is_left_out: impl Fn(&Path) -> bool,
    jobs: Option<NonZeroUsize>,
    monitor: &dyn Monitor,
) -> Result<Found> {
    let mut found = Found::default();
    let output = output.canonicalize().ok();
    for spelled in paths {
        monitor.proceed()?;
        let path = resolve(folder, spelled.as_ref());
        let (prefix, pattern) = split_glob(spelled);
        let (first, met) = (found.inputs.len(), found.met);
        if path.is_dir() {
            found.walk(spelled, &path, None, output.as_deref(), monitor)?;
        } else if is_dangling(&path) {
            return Err(Error::new(Code::InputNotFound, DANGLING).in_file(path.display()));
        } else if path.symlink_metadata().is_ok() {
            let name = path.file_name().unwrap_or_default();
            let absolute = real_folder(path.parent().unwrap_or(&path))?.join(name);
            found.add_file(spelled.clone(), name.to_string_lossy().into_owned(), absolute);
        } else if !pattern.is_empty() {
            let start = resolve(folder, prefix.as_ref());
            if found.walk(prefix, &start, Some(pattern), output.as_deref(), monitor)? == 0 {
                return Err(Error::new(Code::InputNotFound, "no file matches this pattern")
                    .in_file(path.display()));
            }
        } else {
            let error = || Error::new(Code::InputNotFound, NOT_FOUND).in_file(path.display());
            return Err(if folder.as_os_str().is_empty() { error() } else { not_found(&path) });
        }
        let private_bytes = private_start(spelled).len();
        found.inputs[first..].iter_mut().for_each(|input| input.private_bytes = private_bytes);
        found.empty_paths.extend((found.met == met).then(|| spelled.clone()));
    }
    found.left_out = found.inputs.extract_if(.., |input| is_left_out(&input.path)).count();
    find_sizes(&mut found.inputs, jobs, monitor)?;
    ids::make_distinct(&mut found.inputs);
    found.inputs.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(found)
}

/// With many small files, this is the largest part of a rerun that finds nothing changed.
fn find_sizes(
    inputs: &mut [Input],
    jobs: Option<NonZeroUsize>,
    monitor: &dyn Monitor,
) -> Result<()> {
    let batches = inputs.chunks_mut(BATCH_FILES);
    let threads = threads(jobs, batches.len());
    let look_up = |batch: &mut [Input]| {
        for input in batch.iter_mut().filter(|input| matches!(input.place, Place::Disk)) {
            input.bytes = fs::metadata(&input.path).map_or(0, |metadata| metadata.len());
        }
    };
    for_each_in_order(batches, pool(threads)?.as_ref(), 2 * threads, look_up, |()| {
        monitor.proceed()
    })
}

/// `*` stays within a folder and `**` crosses any number.
pub(crate) fn glob(pattern: &str) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    Ok(glob.map_err(|cause| Error::new(Code::InputBadGlob, cause.to_string()))?.compile_matcher())
}

impl Found {
    /// Returns how many files `pattern` matched. A folder that it matches stands for all below it.
    fn walk(
        &mut self,
        spelled: &str,
        folder: &Path,
        pattern: Option<&str>,
        output: Option<&Path>,
        monitor: &dyn Monitor,
    ) -> Result<usize> {
        let root = real_folder(folder)?;
        let pattern = pattern.map(|pattern| pattern.trim_end_matches('/'));
        let matcher = pattern.map(glob).transpose()?;
        let fits = |below: &str| matcher.as_ref().is_none_or(|matcher| matcher.is_match(below));
        let below = |path: &Path| with_slashes(path.strip_prefix(&root).unwrap_or(path));
        let depth = pattern
            .filter(|pattern| !pattern.contains("**"))
            .map_or(usize::MAX, |pattern| pattern.split('/').count());
        let is_wanted = |entry: &DirEntry| {
            entry.depth() == 0
                || !(is_clutter(&entry.file_name().to_string_lossy())
                    || Some(entry.path()) == output
                    || (entry.depth() == depth && !fits(&below(entry.path()))))
        };
        let mut matched = 0;
        let walk = WalkDir::new(&root).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(is_wanted) {
            monitor.proceed()?;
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
            let below = below(&path);
            let source = join(spelled, &below);
            if let Some(fault) = fault {
                self.add(Input::new(source, below, path, 0, Place::Unreachable(fault)));
            } else if fits(&below) || below.match_indices('/').any(|(end, _)| fits(&below[..end])) {
                matched += 1;
                if (matcher.is_some() && fits(&below) && is_zip(&below)) || self.is_motion(&below) {
                    self.add_file(source, below, path);
                }
            }
        }
        Ok(matched)
    }

    /// Counts the file as passed over if it is not.
    fn is_motion(&mut self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_motion = Format::of(name).is_some() && !formats::npz::is_companion(name);
        if !is_motion {
            let extension = name.rfind('.').map_or("", |dot| &name[dot..]);
            *self.passed_over.entry(extension.to_lowercase()).or_default() += 1;
        }
        is_motion
    }

    fn add_file(&mut self, source: String, below: String, path: PathBuf) {
        if !is_zip(&below) {
            return self.add(Input::new(source, below, path, 0, Place::Disk));
        }
        let archive = match refuse_impostor(&path).and_then(|()| Archive::open(&path)) {
            Ok(archive) => Arc::new(archive),
            Err(error) => {
                return self.add(Input::new(source, below, path, 0, Place::Unreachable(error)));
            }
        };
        for (name, bytes) in archive.files() {
            if !name.split('/').any(is_clutter) && self.is_motion(name) {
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
    fn add(&mut self, input: Input) {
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
    let is_other_file = Format::of(&name).is_none()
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
    let read = super::reading::open(path)
        .and_then(|file| file.take(TELLING_BYTES).read_to_end(&mut start));
    read.map_err(|cause| Error::new(Code::IoRead, format!("cannot read it: {cause}")))?;
    formats::refuse_impostor(&start)
}

/// The folder before a glob's first wildcard, and the rest, which is empty if there is none.
pub(crate) fn split_glob(spelled: &str) -> (&str, &str) {
    let Some(wildcard) = spelled.find(['*', '?', '[', '{']) else { return (spelled, "") };
    spelled
        .split_at(spelled[..wildcard].rfind(std::path::is_separator).map_or(0, |slash| slash + 1))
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

fn is_zip(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".zip")
}

fn with_slashes(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

fn join(folder: &str, below: &str) -> String {
    let slash =
        if folder.is_empty() || folder.ends_with(std::path::is_separator) { "" } else { "/" };
    format!("{folder}{slash}{below}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_has_its_size_on_any_number_of_threads() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, output) = (folder.path(), Path::new("out"));
        let sizes: Vec<_> = (0..BATCH_FILES as u64 + 2).collect();
        for &size in &sizes {
            fs::write(folder.join(format!("{size:04}.bvh")), " ".repeat(size as usize)).unwrap();
        }
        for jobs in [1, 2].map(NonZeroUsize::new) {
            let found = discover_except(&[".".to_owned()], folder, output, |_| false, jobs, &());
            let inputs = found.unwrap().inputs;
            assert_eq!(inputs.iter().map(|input| input.bytes).collect::<Vec<_>>(), sizes);
        }
    }
}
