//! `posemill verify`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::output::{Output, Verdict, message};
use crate::base::{Error, Result, counted};
use crate::dataset::Journal;
use crate::jobs::{verdict, verify_monitored};

#[derive(Args)]
pub(super) struct Arguments {
    /// The dataset's folder
    dataset: PathBuf,
    /// The most threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub(super) fn main(Arguments { dataset, jobs }: Arguments, output: Output) -> Result<Verdict> {
    let problems = verify_monitored(&dataset, jobs, &())?;
    output.result(&verdict(&problems), || {
        let verdict = match problems.len() {
            0 => format!("{} is whole: every checksum and invariant holds", dataset.display()),
            count => format!("{} has {}", dataset.display(), counted(count as u64, "bad file")),
        };
        problems.iter().map(Error::to_string).chain([verdict]).collect()
    })?;
    if Journal::read(&dataset).is_some() {
        let advice = "a run has not finished publishing this dataset; if none is under way, run \
                      the recipe again before you copy the folder or read it with other programs";
        message("warning", advice);
    }
    Ok(if problems.is_empty() { Verdict::Success } else { Verdict::Failure })
}
