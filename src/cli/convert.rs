//! `posemill convert`.

use std::path::PathBuf;

use clap::Args;

use super::keying::KeyingFlags;
use super::output::Output;
use super::reading::Reading;
use crate::base::{Result, counted};
use crate::jobs::{Assess, Conversion, ConvertOptions, Converted, Motion, convert};

#[derive(Args)]
pub(super) struct Arguments {
    /// The motion file to read; for a GLB, any number
    #[arg(required = true, value_name = "IN")]
    from: Vec<PathBuf>,
    /// The file to write; several clips go to one GLB, or else to OUT_1, OUT_2 and so on
    #[arg(value_name = "OUT")]
    to: PathBuf,
    /// For a GLB: the character whose bones the clips are on. A .glb gets its meshes too
    #[arg(long, value_name = "FILE.glb")]
    model: Option<PathBuf>,
    /// Replace OUT even if it holds something else. An input is never replaced
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    keying: KeyingFlags,
    #[command(flatten)]
    reading: Reading,
}

pub(super) fn main(flags: Arguments, output: Output) -> Result<bool> {
    let files = convert(&ConvertOptions {
        inputs: flags.from.into_iter().map(Motion::File).collect(),
        output: flags.to,
        overrides: flags.reading.into(),
        model: flags.model,
        keying: flags.keying.into(),
        overwrite: flags.force,
    })?;
    let result = Conversion { files };
    let line = |file: &Converted| {
        let animation = file.animation.as_ref().map_or(String::new(), |name| format!("#{name}"));
        let frames = counted(file.frames as u64, "frame");
        format!("{}{animation}: {frames} of {}", file.path.display(), file.clip_id)
    };
    output.summary(result.assess(), |actions| {
        actions.into_iter().chain(result.files.iter().map(line)).collect()
    })
}
