//! Reading the files that stages name, with a record of each.

use std::cell::RefCell;
use std::path::Path;

use super::{Dependencies, Input, Reading};
use crate::base::{Code, Result, resolve};
use crate::formats::{SideFile, SideFiles};
use crate::motion::{Clip, Limits, Overrides};
use crate::rig;
use crate::stages::Files;

/// For a rig whose file states no rate. Retargeted motion keeps the rate of its source.
const RIG_FPS: f64 = 30.0;

pub(crate) struct StageFiles<'a> {
    /// What paths start from.
    folder: &'a Path,
    limits: &'a Limits,
    reads: RefCell<Dependencies>,
}

impl<'a> StageFiles<'a> {
    pub(crate) fn new(folder: &'a Path, limits: &'a Limits) -> Self {
        Self { folder, limits, reads: RefCell::default() }
    }

    pub(crate) fn into_dependencies(self) -> Dependencies {
        self.reads.into_inner()
    }

    fn read<T>(&self, path: &Path, read: impl FnOnce(&Reading) -> Result<T>) -> Result<T> {
        let mut input = Input::file(&resolve(self.folder, path));
        // Notes may quote the name, so it must not depend on the working folder.
        input.source = path.display().to_string();
        let reading = Reading::new(&input, self.limits, self.folder);
        let result = read(&reading).map_err(|error| error.in_file(&input.source));
        self.reads.borrow_mut().merge(reading.into_dependencies());
        result
    }
}

impl Files for StageFiles<'_> {
    fn bytes(&self, path: &Path) -> Result<SideFile> {
        self.read(path, |reading| reading.named(path))
    }

    fn rig(&self, path: &Path, overrides: &Overrides) -> Result<Clip> {
        self.read(path, |reading| {
            let clips = reading.raw_clips(overrides).or_else(|error| match error.kind() {
                Code::NpzNoRate => {
                    reading.raw_clips(&Overrides { fps: Some(RIG_FPS), ..overrides.clone() })
                }
                _ => Err(error),
            });
            rig::conform_rig(clips?.swap_remove(0), overrides)
        })
    }
}
