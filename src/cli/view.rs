//! `posemill view`.

use std::ffi::OsStr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::{Args, value_parser};

use super::output::{Output, message};
use super::reading::RuleFlags;
use crate::base::Result;
use crate::jobs::{Assess, ExploreOptions, Explorer, ViewOptions, view};
use crate::report::Strip;

/// Between looks for Ctrl-C: too short to notice.
const SIGNAL_PATIENCE: Duration = Duration::from_millis(50);

#[derive(Args)]
pub(super) struct Arguments {
    /// Motion files, folders, globs, zip archives or datasets
    #[arg(value_name = "IN", required = true)]
    paths: Vec<PathBuf>,
    /// The page to write; a name that ends in .svg gives a strip of poses
    #[arg(long, short, value_name = "OUT", default_value = "view.html")]
    output: PathBuf,
    /// Show only clips whose id matches; repeatable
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
    /// Explore all the clips in a browser: search, watch and mark them. Ctrl-C ends it
    #[arg(long, conflicts_with_all = ["output", "clips", "start", "end", "overlay", "scene", "poses", "three_quarter"])]
    serve: bool,
    /// The port that --serve listens on, for this machine only [default: any free one]
    #[arg(long, value_name = "N", requires = "serve")]
    port: Option<u16>,
    /// The table that --serve saves marks in [default: the one that the dataset's next run reads]
    #[arg(long, value_name = "FILE", requires = "serve")]
    marks: Option<PathBuf>,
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
    if arguments.serve {
        return serve(arguments, output);
    }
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
    // An absolute path cannot be taken for a flag or an address.
    if open && let Err(cause) = std::path::absolute(&path).and_then(open_in_browser) {
        message("warning", format!("cannot start a browser ({cause}); open the file yourself"));
    }
    Ok(ok)
}

fn serve(arguments: Arguments, output: Output) -> Result<bool> {
    let Arguments { paths, port, marks, open, jobs, reading, .. } = arguments;
    let options = ExploreOptions { port, marks, jobs };
    let explorer = Explorer::start(paths, options, reading.into(), &())?;
    let is_ended = Arc::new(AtomicBool::new(false));
    // Without a handler the signal ends the process at once, which loses no saved mark either.
    #[cfg(unix)]
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        _ = signal_hook::flag::register(signal, Arc::clone(&is_ended));
    }
    let ok = output.tables(explorer.assess(), || vec![explorer.url.clone()])?;
    let marks = explorer.marks.display();
    message("serving", format!("open that address. Marks are saved in {marks}. Ctrl-C ends it"));
    if open && let Err(cause) = open_in_browser(&explorer.url) {
        message("warning", format!("cannot start a browser ({cause}); open the address yourself"));
    }
    while !is_ended.load(Ordering::Relaxed) {
        std::thread::sleep(SIGNAL_PATIENCE);
    }
    Ok(ok)
}

fn open_in_browser(place: impl AsRef<OsStr>) -> std::io::Result<()> {
    let opener = match std::env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ => "xdg-open",
    };
    Command::new(opener).arg(place).stdin(Stdio::null()).stdout(Stdio::null()).spawn().map(drop)
}
