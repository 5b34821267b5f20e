//! Checking a dataset.

use std::path::Path;

use serde_json::{Value, json};

use crate::base::{Error, Monitor, Result};
use crate::dataset::{Dataset, read_consistently};

/// Checks a dataset's checksums and invariants, and returns one problem for each bad file.
///
/// Fails only if there is no manifest to check against.
pub fn verify(dataset: impl AsRef<Path>) -> Result<Vec<Error>> {
    verify_monitored(dataset.as_ref(), &())
}

pub(crate) fn verify_monitored(root: &Path, monitor: &dyn Monitor) -> Result<Vec<Error>> {
    let read = || Ok(Dataset::open(root)?.verify(|| monitor.proceed()));
    read_consistently(&[root], Vec::is_empty, read)
}

/// What [`verify`] found, as plain data.
pub(crate) fn verdict(problems: &[Error]) -> Value {
    json!({ "ok": problems.is_empty(), "problems": problems.iter().map(Error::to_json).collect::<Vec<_>>() })
}
