//! `posemill answers`.

use std::path::PathBuf;

use clap::Args;

use super::output::Output;
use crate::base::Result;
use crate::jobs::{Assess, answers, text};

#[derive(Args)]
pub(super) struct Arguments {
    /// The key that `compare --blind` wrote beside its page
    key: PathBuf,
    /// The files that the viewers saved, or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub(super) fn main(arguments: Arguments, output: Output) -> Result<bool> {
    let result = answers(&arguments.key, &arguments.files)?;
    output.tables(result.assess(), || text::blind::answer_lines(&result))
}
