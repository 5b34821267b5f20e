//! Times the search for near duplicates: `cargo bench --features bench --bench twins [COUNT]`.

mod sample;

use std::error::Error;
use std::time::Instant;
use std::{env, fs};

use posemill::bench::Library;

fn main() -> Result<(), Box<dyn Error>> {
    let asked = env::args().skip(1).find(|arg| !arg.starts_with('-'));
    // Any other word is meant for another benchmark.
    let Ok(most) = asked.map_or(Ok(1_000_000), |word| word.parse::<usize>()) else { return Ok(()) };
    let (_, clips) = sample::load(&sample::folder())?;
    for count in [most / 10, most] {
        let library = Library::mixed(&clips, count);
        let started = Instant::now();
        let (found, others) = library.search();
        let (seconds, planted) = (started.elapsed().as_secs_f64(), library.planted());
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown");
        println!(
            "{count} signatures: {seconds:.1} s, peak {}, {found} of {planted} copies, {others} other pairs",
            peak.trim()
        );
    }
    Ok(())
}
