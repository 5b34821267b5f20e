//! Checking a dataset.

use std::path::Path;

use serde_json::{Value, json};

use crate::dataset::Dataset;
use crate::motion::{Error, Result};

/// Checks a dataset's checksums and invariants, and returns one problem for each bad file.
///
/// Fails only if there is no manifest to check against.
pub fn verify(dataset: impl AsRef<Path>) -> Result<Vec<Error>> {
    Ok(Dataset::open(dataset.as_ref())?.verify(|| Ok(())))
}

/// What [`verify`] found, as plain data.
pub(crate) fn verdict(problems: &[Error]) -> Value {
    json!({ "ok": problems.is_empty(), "problems": problems.iter().map(Error::to_json).collect::<Vec<_>>() })
}
