//! `posemill convert`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::keying::KeyingFlags;
use super::output::Output;
use super::reading::RuleFlags;
use crate::base::{Result, counted, progress_bar};
use crate::formats::npz::vectors::Layout;
use crate::jobs::{Assess, ConvertOptions, Converted, convert};
use crate::source::Spec;

#[derive(Args)]
pub(super) struct Arguments {
    /// Files, folders, globs, zip archives or datasets; one file, unless OUT is a GLB, an FBX or a folder
    #[arg(required = true, value_name = "IN")]
    from: Vec<PathBuf>,
    /// The file to write, or the folder with --format. Several clips go into one GLB or FBX; other formats give OUT_1, OUT_2 and so on
    #[arg(value_name = "OUT")]
    to: PathBuf,
    /// Write a file of this extension for each clip, in the folder OUT
    #[arg(long, value_name = "EXT", conflicts_with = "force")]
    format: Option<String>,
    /// Write the feature vectors of text-to-motion models, to OUT.npy or into the folder OUT
    #[arg(long, value_name = "humanml3d|motion272", value_parser = layout)]
    layout: Option<Layout>,
    /// The most threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// For a GLB or FBX: the character whose bones the clips are on. A .glb gets its meshes too
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Replace OUT even if it holds something else. An input is never replaced
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    keying: KeyingFlags,
    #[command(flatten)]
    reading: RuleFlags,
}

fn layout(name: &str) -> Result<Layout, &'static str> {
    Layout::ALL.into_iter().find(|own| own.name() == name).ok_or("it is humanml3d or motion272")
}

pub(super) fn main(flags: Arguments, output: Output) -> Result<bool> {
    let options = ConvertOptions {
        inputs: Spec::paths(flags.from),
        format: flags.format,
        layout: flags.layout,
        jobs: flags.jobs,
        output: flags.to,
        overrides: flags.reading.into(),
        model: flags.model,
        keying: flags.keying.into(),
        overwrite: flags.force,
    };
    let bar = progress_bar();
    let result = convert(options, &bar);
    bar.finish_and_clear();
    let result = result?;
    let line = |file: &Converted| {
        let animation = file.animation.as_ref().map_or(String::new(), |name| format!("#{name}"));
        let frames = counted(file.frames, "frame");
        format!("{}{animation}: {frames} of {}", file.path.display(), file.clip_id)
    };
    output.summary(result.assess(), |actions| {
        actions.into_iter().chain(result.files.iter().map(line)).collect()
    })
}
