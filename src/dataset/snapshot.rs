//! Reading one version of a dataset, though a run may replace it meanwhile.

use std::path::Path;
use std::time::SystemTime;

use super::manifest::CurrentManifest;
use super::{Dataset, Journal};
use crate::base::{Checksum, Code, Error, Result};

/// A retry happens only if another commit lands during the read.
const ATTEMPTS: usize = 20;

pub(crate) type Version = Option<(Checksum, Option<SystemTime>)>;

/// Differs after each commit, even one that brings an earlier dataset back.
pub(crate) fn version(root: &Path) -> Version {
    let manifest = CurrentManifest::read(root, Journal::read(root).as_ref()).ok()?;
    Some((Checksum::of(&manifest.bytes), manifest.written))
}

/// Calls `read`, and retries if a run replaced a dataset among `paths` meanwhile.
///
/// Every file is checked against its manifest, so a result that `is_whole` needs no retry.
pub(crate) fn read_consistently<T>(
    paths: &[impl AsRef<Path>],
    is_whole: impl Fn(&T) -> bool,
    mut read: impl FnMut() -> Result<T>,
) -> Result<T> {
    let mut attempts = 0;
    loop {
        let before = Vec::from_iter(paths.iter().map(|path| version(path.as_ref())));
        let result = read();
        if result.as_ref().is_ok_and(&is_whole) {
            return result;
        }
        let mut versions = paths.iter().map(AsRef::as_ref).zip(before);
        let Some((replaced, _)) = versions.find(|(path, before)| version(path) != *before) else {
            return result;
        };
        attempts += 1;
        if attempts == ATTEMPTS {
            let message = "runs keep replacing the dataset while it is read; wait for them to end";
            return Err(Error::new(Code::DatasetChanged, message).in_file(replaced.display()));
        }
    }
}

impl Dataset {
    /// Calls `read` on one consistent version of the dataset in `root`, even if a run commits
    /// meanwhile.
    pub(crate) fn read<T>(root: &Path, mut read: impl FnMut(Self) -> Result<T>) -> Result<T> {
        read_consistently(&[root], |_| true, || read(Self::open(root)?))
    }
}
