//! From the paths that a user names to a list of inputs.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::input::Place;
use super::walk::is_zip;
use super::{Input, ids};
use crate::base::{
    Code, Error, Monitor, Result, for_each_in_order, pool, private_start, resolve, split_glob,
    threads,
};
use crate::formats::pickle::is_pickle;
use crate::motion::Clip;

/// Files that a thread looks up at a time.
const BATCH_FILES: usize = 1024;

/// What a user names.
#[derive(Clone)]
pub(crate) enum Spec {
    /// A file, a folder, a glob, a zip archive or a dataset.
    Path(PathBuf),
    #[cfg_attr(not(feature = "python"), expect(dead_code))]
    Clip(Arc<Clip>),
}

impl Spec {
    pub(crate) fn paths(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Vec<Self> {
        paths.into_iter().map(|path| Self::Path(path.into())).collect()
    }

    /// Whether it names a single file, which may be missing.
    pub(crate) fn is_one_file(&self) -> bool {
        let (Self::Path(path), name) = (self, self.name()) else { return false };
        !path.is_dir() && !is_zip(&name) && (path.exists() || split_glob(&name).1.is_empty())
    }

    /// For messages and records.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::Clip(clip) => clip.id.clone(),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct OpenOptions<'a> {
    /// What relative paths start from.
    pub(crate) folder: &'a Path,
    /// Nothing below it is an input.
    pub(crate) output: &'a Path,
    /// A file whose absolute path this accepts has no bearing on the result.
    pub(crate) is_left_out: &'a dyn Fn(&Path) -> bool,
    /// Whether a CSV at this path in a folder or an archive is a robot's motion.
    pub(crate) has_robot: &'a dyn Fn(&str) -> bool,
    pub(crate) jobs: Option<NonZeroUsize>,
    pub(crate) monitor: &'a dyn Monitor,
}

impl Default for OpenOptions<'_> {
    fn default() -> Self {
        let here = Path::new("");
        Self {
            folder: here,
            output: here,
            is_left_out: &|_| false,
            has_robot: &|_| false,
            jobs: None,
            monitor: &(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Source {
    pub(crate) inputs: Vec<Input>,
    /// How many files were not taken for motion, by extension.
    pub(crate) passed_over: BTreeMap<String, u64>,
    /// How many were left out on request.
    pub(crate) left_out: usize,
    /// Those of the named paths that hold no motion file.
    pub(crate) empty_paths: Vec<String>,
    pub(super) seen: HashSet<PathBuf>,
    /// Motion files met so far, including those that an earlier path led to.
    pub(super) met: usize,
}

impl Source {
    /// The inputs in order of id. Ids are distinct, and a file that two paths lead to is one input.
    pub(crate) fn open(specs: &[Spec], options: &OpenOptions) -> Result<Self> {
        Self::open_or_else(specs, options, |_, error| Err(error))
    }

    /// As [`Source::open`], but `on_error` decides whether a spec that cannot be opened is fatal.
    pub(crate) fn open_or_else(
        specs: &[Spec],
        options: &OpenOptions,
        mut on_error: impl FnMut(&Spec, Error) -> Result<()>,
    ) -> Result<Self> {
        let mut source = Self::default();
        for spec in specs {
            source.add_spec(spec, options).or_else(|error| on_error(spec, error))?;
        }
        let inputs = &mut source.inputs;
        source.left_out = inputs.extract_if(.., |input| (options.is_left_out)(&input.path)).count();
        find_sizes(inputs, options.jobs, options.monitor)?;
        ids::make_distinct(inputs);
        inputs.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(source)
    }

    /// The inputs in the order of `specs`, each opened by itself, so ids may repeat. A missing file
    /// is an input that fails when it is read. A dataset's clips keep the order of its table.
    pub(crate) fn open_in_order(specs: &[Spec], options: &OpenOptions) -> Result<Self> {
        let mut all = Self::default();
        for spec in specs {
            if let Spec::Path(path) = spec
                && spec.is_one_file()
            {
                all.inputs.push(Input::file(path));
                continue;
            }
            let mut one = Self::open(std::slice::from_ref(spec), options)?;
            one.inputs.sort_by_key(|input| match input.place {
                Place::Stored(_, row) => row,
                _ => 0,
            });
            all.inputs.extend(one.inputs);
            all.empty_paths.extend(one.empty_paths);
            for (extension, count) in one.passed_over {
                *all.passed_over.entry(extension).or_default() += count;
            }
        }
        Ok(all)
    }

    /// Fails if a path led to no motion, as the folder of an unmounted drive does.
    pub(crate) fn check_found(&self) -> Result<()> {
        let hint = match &self.empty_paths[..] {
            [] if self.inputs.is_empty() => {
                let message = "there are no motion files but results in the output folder, which \
                               are not inputs; choose another output";
                return Err(Error::new(Code::InputNoMotion, message));
            }
            [] => return Ok(()),
            _ if self.passed_over.contains_key(".zip") => {
                "a zip archive is read only if a path names it"
            }
            _ if self.passed_over.keys().any(|extension| is_pickle(extension)) => {
                "no pickle there starts as motion does; name one to have it read all the same"
            }
            _ => "if that is a drive, mount it, and if it is no longer needed, leave it out",
        };
        let message =
            format!("there are no motion files in {}; {hint}", self.empty_paths.join(", "));
        Err(Error::new(Code::InputNoMotion, message))
    }

    /// Does `work` on several threads, and calls `take` with each result in the inputs' order.
    pub(crate) fn for_each_in_order<'a, T: Send>(
        &'a self,
        jobs: Option<NonZeroUsize>,
        monitor: &dyn Monitor,
        work: impl Fn(&'a Input) -> T + Sync,
        mut take: impl FnMut(&'a Input, T) -> Result<()>,
    ) -> Result<()> {
        let threads = threads(jobs, self.inputs.len());
        let work = |input| monitor.proceed().map(|()| (input, work(input)));
        for_each_in_order(&self.inputs, pool(threads)?.as_ref(), 2 * threads, work, |done| {
            done.and_then(|(input, result)| take(input, result))
        })
    }

    fn add_spec(&mut self, spec: &Spec, options: &OpenOptions) -> Result<()> {
        let (first, met, as_given) = (self.inputs.len(), self.met, spec.name());
        match spec {
            Spec::Path(path) => {
                self.add_path(&as_given, &resolve(options.folder, path), options)?
            }
            Spec::Clip(clip) => self.add(Input::in_memory(clip)),
        }
        let private_bytes = private_start(&as_given).len();
        self.inputs[first..].iter_mut().for_each(|input| input.private_bytes = private_bytes);
        self.empty_paths.extend((self.met == met).then_some(as_given));
        Ok(())
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_has_its_size_on_any_number_of_threads() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let sizes: Vec<_> = (0..BATCH_FILES as u64 + 2).collect();
        for &size in &sizes {
            fs::write(folder.join(format!("{size:04}.bvh")), " ".repeat(size as usize)).unwrap();
        }
        for jobs in [1, 2].map(NonZeroUsize::new) {
            let found = Source::open(
                &Spec::paths(["."]),
                &OpenOptions { folder, jobs, ..OpenOptions::default() },
            );
            let inputs = found.unwrap().inputs;
            assert_eq!(inputs.iter().map(|input| input.bytes).collect::<Vec<_>>(), sizes);
        }
    }
}
