//! `posemill verify`.

use std::path::PathBuf;

use clap::Args;

use super::output::{Output, Verdict};
use crate::dataset::counted;
use crate::jobs::{verdict, verify};
use crate::motion::{Error, Result};

#[derive(Args)]
pub(super) struct Arguments {
    /// The dataset's folder
    dataset: PathBuf,
}

pub(super) fn main(Arguments { dataset }: Arguments, output: Output) -> Result<Verdict> {
    let problems = verify(&dataset)?;
    output.result(&verdict(&problems), || {
        let verdict = match problems.len() {
            0 => format!("{} is whole: every checksum and invariant holds", dataset.display()),
            count => format!("{} has {}", dataset.display(), counted(count as u64, "bad file")),
        };
        problems.iter().map(Error::to_string).chain([verdict]).collect()
    })?;
    Ok(if problems.is_empty() { Verdict::Success } else { Verdict::Failure })
}
