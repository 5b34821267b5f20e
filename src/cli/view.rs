//! `posemill view`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::{Args, value_parser};

use super::output::{Output, message};
use super::reading::RuleFlags;
use crate::base::Result;
use crate::jobs::{Assess, ViewOptions, view};
use crate::report::Strip;

#[derive(Args)]
pub(super) struct Arguments {
    /// Motion files, folders, globs, zip archives or datasets
    #[arg(value_name = "IN", required = true)]
    paths: Vec<PathBuf>,
    /// The page to write, or with .svg a strip of poses
    #[arg(long, short, value_name = "OUT", default_value = "view.html")]
    output: PathBuf,
    /// Only clips whose id matches; may be repeated
    #[arg(long = "clip", value_name = "GLOB")]
    clips: Vec<String>,
    /// Begin this far into each clip
    #[arg(long, value_name = "SECONDS")]
    start: Option<f64>,
    /// End this far into each clip
    #[arg(long, value_name = "SECONDS")]
    end: Option<f64>,
    /// Put the clips in one space rather than side by side
    #[arg(long)]
    overlay: bool,
    /// Draw this scene file around the clips
    #[arg(long, value_name = "FILE")]
    scene: Option<PathBuf>,
    /// Poses in each row of a strip
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u8).range(1..=100))]
    poses: u8,
    /// Draw a strip from half-way between the side and the front
    #[arg(long)]
    three_quarter: bool,
    /// Open the result in the browser
    #[arg(long)]
    open: bool,
    /// The most threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    reading: RuleFlags,
}

pub(super) fn main(arguments: Arguments, output: Output) -> Result<bool> {
    let Arguments { paths, output: path, clips, start, end, overlay, open, reading, .. } =
        arguments;
    let strip =
        Strip { poses: arguments.poses.into(), overlay, three_quarter: arguments.three_quarter };
    let options = ViewOptions {
        clips,
        start,
        end,
        overlay,
        scene: arguments.scene.into(),
        jobs: arguments.jobs,
    };
    let viewed = view(paths, &path, options, strip, &reading.into())?;
    let ok = output.tables(viewed.assess(), || vec![path.display().to_string()])?;
    if open && let Err(cause) = open_in_browser(&path) {
        message("warning", format!("cannot start a browser ({cause}); open the file yourself"));
    }
    Ok(ok)
}

fn open_in_browser(path: &Path) -> std::io::Result<()> {
    let opener = match std::env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ => "xdg-open",
    };
    // An absolute path cannot be taken for a flag or an address.
    let path = std::path::absolute(path)?;
    Command::new(opener).arg(path).stdin(Stdio::null()).stdout(Stdio::null()).spawn().map(drop)
}
