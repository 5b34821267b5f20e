//! Reading the files that stages name, with a record of each.

use std::cell::RefCell;
use std::path::Path;

use super::{Dependencies, Input, InputReader};
use crate::base::{Code, Result, resolve};
use crate::formats::{SideFile, SideFiles};
use crate::motion::{Clip, Limits, Overrides};
use crate::rig::{Frameless, Profiler, Profiles};
use crate::robot::{Corrections, Robot};
use crate::stages::Files;

/// For a rig whose file states no rate. Retargeted motion keeps the rate of its source.
const RIG_FPS: f64 = 30.0;

pub(crate) struct StageFiles<'a> {
    /// What paths start from.
    folder: &'a Path,
    limits: &'a Limits,
    dependencies: RefCell<Dependencies>,
}

impl<'a> StageFiles<'a> {
    pub(crate) fn new(folder: &'a Path, limits: &'a Limits) -> Self {
        Self { folder, limits, dependencies: RefCell::default() }
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder
    }

    pub(crate) fn into_dependencies(self) -> Dependencies {
        self.dependencies.into_inner()
    }

    fn read<T>(&self, path: &Path, read: impl FnOnce(&InputReader) -> Result<T>) -> Result<T> {
        let mut input = Input::file(&resolve(self.folder, path));
        // Notes may quote the name, so it must not depend on the working folder.
        input.source = path.display().to_string();
        let reader = InputReader::new(&input, self.limits, self.folder);
        let result = read(&reader).map_err(|error| error.in_file(&input.source));
        self.dependencies.borrow_mut().merge(reader.into_dependencies());
        result
    }
}

impl Files for StageFiles<'_> {
    fn bytes(&self, path: &Path) -> Result<SideFile> {
        self.read(path, |reader| reader.named(path))
    }

    fn robot(&self, path: &Path, corrections: &Corrections) -> Result<Robot> {
        self.read(path, |reader| reader.read_robot(path, corrections))
    }

    fn rig(&self, path: &Path, overrides: &Overrides) -> Result<Clip> {
        self.read(path, |reader| {
            let clips = reader.raw_clips(overrides).or_else(|error| match error.kind() {
                Code::NpzNoRate => {
                    reader.raw_clips(&Overrides { fps: Some(RIG_FPS), ..overrides.clone() })
                }
                _ => Err(error),
            });
            let (raws, none) = (reader.with_ids(clips?), Profiles::default());
            Profiler::new(&none).conform(raws, overrides, Frameless::AtRest).clips.swap_remove(0).1
        })
    }
}
