//! Checking a dataset.

use std::num::NonZeroUsize;
use std::path::Path;

use serde::{Serialize, Serializer};

use crate::base::{Code, Error, Monitor, Note, Result, with_threads};
use crate::dataset::{Dataset, Journal, read_consistently};

/// Checks a dataset's checksums and invariants, and returns one problem for each bad file.
///
/// Fails only if there is no manifest to check against.
pub fn verify(dataset: impl AsRef<Path>) -> Result<Vec<Error>> {
    verify_monitored(dataset.as_ref(), None, &())
}

fn verify_monitored(
    root: &Path,
    jobs: Option<NonZeroUsize>,
    monitor: &dyn Monitor,
) -> Result<Vec<Error>> {
    let read = || Ok(Dataset::open(root)?.verify(|| monitor.proceed()));
    with_threads(jobs, || read_consistently(&[root], Vec::is_empty, read))
}

#[derive(Serialize)]
pub(crate) struct Verification {
    #[serde(serialize_with = "as_json")]
    pub(crate) problems: Vec<Error>,
    /// A warning, if a commit was interrupted or is under way.
    #[serde(skip)]
    pub(crate) unpublished: Option<Note>,
}

impl Verification {
    pub(crate) fn of(
        root: &Path,
        jobs: Option<NonZeroUsize>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let problems = verify_monitored(root, jobs, monitor)?;
        let message = "a run has not finished publishing this dataset; if none is under way, run \
                       the recipe again before you copy the folder or read it with other programs";
        let unpublished = Journal::read(root).map(|_| Note::new(Code::DatasetUnpublished, message));
        Ok(Self { problems, unpublished })
    }
}

fn as_json<S: Serializer>(problems: &[Error], to: S) -> std::result::Result<S::Ok, S::Error> {
    to.collect_seq(problems.iter().map(Error::to_json))
}
