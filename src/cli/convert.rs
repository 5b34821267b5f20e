//! `posemill convert`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::output::{Output, Verdict};
use super::reading::Reading;
use crate::dataset::counted;
use crate::jobs::{Converted, convert};
use crate::motion::Result;

#[derive(Args)]
pub(super) struct Arguments {
    /// The motion file to read
    #[arg(value_name = "IN")]
    from: PathBuf,
    /// The file to write; several clips go to OUT_1, OUT_2 and so on
    #[arg(value_name = "OUT")]
    to: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

pub(super) fn main(Arguments { from, to, reading }: Arguments, output: Output) -> Result<Verdict> {
    let files = convert(&from, &to, &reading.into())?;
    let lines = |file: &Converted| {
        let heading = format!(
            "{}: {} of {}",
            file.path.display(),
            counted(file.frames as u64, "frame"),
            file.clip_id
        );
        [heading]
            .into_iter()
            .chain(file.notes.iter().map(|note| format!("  {note}")))
            .collect::<Vec<_>>()
    };
    output.result(&json!({ "files": files }), || files.iter().flat_map(lines).collect())?;
    Ok(Verdict::Success)
}
