//! Writing a page where the user asked for it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::Result;
use crate::output::{Policy, Replace, Signature};

/// Pages are easy to make again, so replacing an earlier one needs no `--force`.
const EARLIER_PAGE: Replace = Replace::Signed(Signature::Page);

/// Lets a command refuse the name before it does its work.
pub(super) fn check_page(path: &Path) -> Result<()> {
    Policy::new(EARLIER_PAGE).check(path, None)
}

pub(crate) fn save_page(path: &Path, page: &str) -> Result<()> {
    Policy::new(EARLIER_PAGE).save(path, page.as_bytes())
}

/// Merges `tables` into one. A table that cannot be serialised, because a path in it is not
/// Unicode, is left out.
pub(super) fn settings<const N: usize>(tables: [serde_json::Result<Value>; N]) -> Value {
    let tables = tables.into_iter().flatten();
    tables.filter_map(|table| table.as_object().cloned()).flatten().collect()
}

pub(super) fn as_given(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}
