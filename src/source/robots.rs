//! Robots' models, with the files that they name. One serves thousands of clips, so it is read once.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::{Dependencies, Input, InputReader};
use crate::base::{Code, Error, Result, guarded, resolve};
use crate::formats::robot::{self, Wanted};
use crate::formats::{SideFile, SideFiles};
use crate::motion::Limits;
use crate::robot::{Corrections, Robot};

/// By the model's absolute path and its name as given, which notes quote.
type Known = ([PathBuf; 2], Dependencies, Arc<Robot>);
static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());

impl InputReader<'_> {
    /// The model that the user named as `path`.
    pub(super) fn read_robot(&self, path: &Path, corrections: &Corrections) -> Result<Robot> {
        let (model, folder) = (self.named(path)?, path.parent().unwrap_or(Path::new("")));
        let real =
            |path: &Path| Path::new(".").join(resolve(self.folder, path)).canonicalize().ok();
        let fetch = |name: &str, wanted: Wanted| -> Result<Option<SideFile>> {
            let path = folder.join(name);
            let is_outside = |(file, folder): (PathBuf, PathBuf)| !file.starts_with(folder);
            if wanted == Wanted::Include && real(&path).zip(real(folder)).is_some_and(is_outside) {
                return Err(Error::new(
                    Code::RobotInclude,
                    "a link leads out of the model's folder",
                ));
            }
            self.named_if_there(&path)
        };
        guarded(|| robot::read(&model, &fetch, corrections, self.limits))
    }
}

/// The same as it is found, read again only if one of its files has changed.
pub(super) fn get(
    input: &Input,
    path: &Path,
    folder: &Path,
    limits: &Limits,
) -> (Result<Arc<Robot>>, Dependencies) {
    let key = [std::path::absolute(resolve(folder, path)).unwrap_or_default(), path.to_owned()];
    // Held while reading, so that workers wait for one copy instead of each loading its own.
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.retain_mut(|(other, files, _)| *other != key || files.are_unchanged());
    if let Some((_, files, robot)) = known.iter().find(|(other, ..)| *other == key) {
        return (Ok(robot.clone()), files.clone());
    }
    let reader = InputReader::new(input, limits, folder);
    let robot = reader.read_robot(path, &Corrections::default()).map(Arc::new);
    let files = reader.into_dependencies();
    known.extend(robot.iter().map(|robot| (key.clone(), files.clone(), robot.clone())));
    (robot, files)
}
