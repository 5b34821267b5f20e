//! Checking a dataset.

use std::num::NonZeroUsize;
use std::path::Path;

use serde_json::{Value, json};

use crate::base::{Error, Monitor, Result, with_threads};
use crate::dataset::{Dataset, read_consistently};

/// Checks a dataset's checksums and invariants, and returns one problem for each bad file.
///
/// Fails only if there is no manifest to check against.
pub fn verify(dataset: impl AsRef<Path>) -> Result<Vec<Error>> {
    verify_monitored(dataset.as_ref(), None, &())
}

pub(crate) fn verify_monitored(
    root: &Path,
    jobs: Option<NonZeroUsize>,
    monitor: &dyn Monitor,
) -> Result<Vec<Error>> {
    let read = || Ok(Dataset::open(root)?.verify(|| monitor.proceed()));
    with_threads(jobs, || read_consistently(&[root], Vec::is_empty, read))
}

/// What [`verify`] found, as plain data.
pub(crate) fn verdict(problems: &[Error]) -> Value {
    json!({ "ok": problems.is_empty(), "problems": problems.iter().map(Error::to_json).collect::<Vec<_>>() })
}
