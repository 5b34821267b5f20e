//! `posemill verify`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::output::{Output, message};
use crate::base::{Error, Result, counted};
use crate::jobs::{Assess, Verification};

#[derive(Args)]
pub(super) struct Arguments {
    /// The dataset's folder
    dataset: PathBuf,
    /// The most threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub(super) fn main(Arguments { dataset, jobs }: Arguments, output: Output) -> Result<bool> {
    let result = Verification::of(&dataset, jobs, &())?;
    output.summary(result.assess(), |_| {
        result.unpublished.iter().for_each(|warning| message("warning", warning));
        let verdict = match result.problems.len() {
            0 => format!("{} is whole: every checksum and invariant holds", dataset.display()),
            count => format!("{} has {}", dataset.display(), counted(count as u64, "bad file")),
        };
        result.problems.iter().map(Error::to_string).chain([verdict]).collect()
    })
}
