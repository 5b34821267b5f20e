//! Times each step of a run on one core: `cargo bench --features bench --bench steps [WORD]`.

mod sample;

use std::env;
use std::error::Error;
use std::time::{Duration, Instant};

use posemill::bench::{AREAS, Sample, Step};

/// A step is repeated for this long, and at least [`LEAST_PASSES`] times.
const TIME_A_STEP: Duration = Duration::from_millis(500);
const LEAST_PASSES: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let word = env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let (folder, scratch) = (sample::folder(), tempfile::tempdir()?);
    let (files, clips) = sample::load(&folder)?;
    let sample = Sample { files, clips, scratch: scratch.path().to_owned() };
    let frames = sample.frames() as f64;
    let megabytes = sample.files.iter().map(Vec::len).sum::<usize>() as f64 / 1e6;
    let (folder, files) = (folder.display(), sample.files.len());
    println!("{folder}: {files} files, {megabytes:.1} MB, {frames} frames\n");

    let peer = Step::new(
        "peer/bvh_anim, parsing only",
        || &sample.files,
        |file| bvh_anim::from_bytes(file).expect("bvh_anim reads the sample"),
    );
    let steps = AREAS.iter().flat_map(|area| area(&sample)).chain([peer]);
    println!("{:36}{:>12}{:>18}{:>14}", "step", "ns a frame", "ns a joint-frame", "MB/s of BVH");
    for step in steps.filter(|step| step.name.contains(&word)) {
        let seconds = quickest(&step).as_secs_f64();
        println!(
            "{:36}{:>12.0}{:>18.1}{:>14.0}",
            step.name,
            seconds * 1e9 / frames,
            seconds * 1e9 / sample.joint_frames() as f64,
            megabytes / seconds
        );
    }
    Ok(())
}

/// Other programs can only slow a pass down, so the quickest says the most about the code.
fn quickest(step: &Step) -> Duration {
    let started = Instant::now();
    let passes = (0..).take_while(|&pass| pass < LEAST_PASSES || started.elapsed() < TIME_A_STEP);
    passes.map(|_| (step.time)()).min().unwrap_or_default()
}
