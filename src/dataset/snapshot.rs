//! Reading one version of a dataset, though a run may replace it meanwhile.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use super::journal::{Journal, staged_path};
use super::{Dataset, MANIFEST};
use crate::base::{Checksum, Code, Error, Result};

/// Each further attempt takes another commit during the read.
const ATTEMPTS: usize = 20;

/// The manifest that is in force.
pub(super) struct CurrentManifest {
    pub(super) bytes: Vec<u8>,
    written: Option<SystemTime>,
}

impl CurrentManifest {
    /// The one that `journal` stages, until it is published.
    pub(super) fn read(root: &Path, journal: Option<&Journal>) -> io::Result<Self> {
        let staged = journal.and_then(|journal| {
            let (_, content) = journal.files.iter().find(|(name, _)| name == MANIFEST)?;
            let staged = Self::at(&staged_path(root, MANIFEST, content.checksum)).ok()?;
            // By now the file may be a later run's, which is not committed.
            (Checksum::of(&staged.bytes) == content.checksum).then_some(staged)
        });
        staged.map_or_else(|| Self::at(&root.join(MANIFEST)), Ok)
    }

    fn at(path: &Path) -> io::Result<Self> {
        // Opening a named pipe would wait for ever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        file.read_to_end(&mut bytes)?;
        Ok(Self { bytes, written: file.metadata()?.modified().ok() })
    }
}

/// Differs after each commit, even one that brings an earlier dataset back.
fn version(root: &Path) -> Option<(Checksum, Option<SystemTime>)> {
    let manifest = CurrentManifest::read(root, Journal::read(root).as_ref()).ok()?;
    Some((Checksum::of(&manifest.bytes), manifest.written))
}

/// Calls `read`, and again if a run replaced a dataset among `paths` meanwhile.
///
/// Every file is checked against its manifest, so a result that `is_whole` stands regardless.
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
    /// What `read` makes of the dataset in `root`, of the old one or the new if a run commits.
    pub(crate) fn read<T>(root: &Path, mut read: impl FnMut(Self) -> Result<T>) -> Result<T> {
        read_consistently(&[root], |_| true, || read(Self::open(root)?))
    }
}
