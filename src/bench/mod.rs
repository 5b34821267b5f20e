//! Single steps, set up for `benches/steps.rs` to time. One file for each area.

mod dataset;
mod kernels;
mod reading;
mod retarget;
mod stages;
mod twins;
mod vectors;

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use twins::Library;

use crate::motion::Clip;

/// Every area. Adding one is a file and a line here.
pub const AREAS: &[fn(&Sample) -> Vec<Step>] = &[
    reading::steps,
    kernels::steps,
    stages::steps,
    retarget::steps,
    vectors::steps,
    dataset::steps,
];

/// The files that every step works on.
pub struct Sample {
    /// The bytes of each BVH file.
    pub files: Vec<Vec<u8>>,
    /// The same motion, as it is read.
    pub clips: Vec<Clip>,
    /// A folder to write in.
    pub scratch: PathBuf,
}

impl Sample {
    /// Of all clips together.
    pub fn frames(&self) -> usize {
        self.clips.iter().map(Clip::frames).sum()
    }

    /// Frames times joints, of all clips together.
    pub fn joint_frames(&self) -> usize {
        self.clips.iter().map(|clip| clip.frames() * clip.skeleton().len()).sum()
    }
}

/// Some work on a whole [`Sample`].
pub struct Step<'a> {
    /// The area, a slash, and what is done.
    pub name: String,
    /// Does the work once, and says how long it took.
    pub time: Box<dyn Fn() -> Duration + 'a>,
}

impl<'a> Step<'a> {
    /// Times `work` on each item, one after another as in a run. Making an item is not timed.
    pub fn new<Items: IntoIterator, Output>(
        name: impl Into<String>,
        items: impl Fn() -> Items + 'a,
        work: impl Fn(Items::Item) -> Output + 'a,
    ) -> Self {
        let time_one = move |item| {
            let started = Instant::now();
            let _output = black_box(work(black_box(item)));
            started.elapsed()
        };
        Self { name: name.into(), time: Box::new(move || items().into_iter().map(&time_one).sum()) }
    }
}
