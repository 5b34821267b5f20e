//! Windows of equal length from a dataset's clips, read from the shards when asked for.
//!
//! Data loaders fork, so nothing here keeps a file open, uses a thread pool or waits for a lock.

mod align;
mod layout;
mod page_index;
mod select;
mod shards;

use std::collections::BTreeSet;
use std::ops::Range;

use serde::Deserialize;

use super::columns::{ROOT_POSITION, TRANSLATIONS};
use super::{Dataset, SkeletonEntry, Stats};
use crate::base::{Checksum, Code, Error, Result};
use crate::features::{Facing, Placement};
use crate::math::{Moments, Quat, Vec3};
use align::{Align, Aligner};
use layout::Layout;
use select::{Rate, Selection, Span, Splits};
use shards::{OpenShard, Shards};

/// Statistics that are not stored come from at most this many windows, spread evenly.
const MEASURED_WINDOWS: u64 = 4096;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Options {
    length: usize,
    stride: usize,
    split: Option<Splits>,
    columns: Option<Vec<String>>,
    skeleton: Option<String>,
    fps: Option<Rate>,
    align: Option<Align>,
    facing: Option<Facing>,
    anchor: Option<usize>,
    /// Whether a clip that is shorter than `length` gives one short window.
    #[serde(default)]
    whole: bool,
    /// The ids of the only clips to take.
    clips: Option<BTreeSet<String>>,
    /// Whether the caller will ask for turns.
    turned: bool,
}

pub(crate) struct Windows {
    dataset: Dataset,
    length: usize,
    stride: usize,
    pub(crate) selection: Selection,
    pub(crate) layouts: Vec<Layout>,
    shards: Shards,
    aligner: Option<Aligner>,
}

impl Windows {
    pub(crate) fn new(dataset: Dataset, options: &Options) -> Result<Self> {
        if options.length == 0 || options.stride == 0 {
            return Err(bad_option("`length` and `stride` must be at least 1"));
        }
        let selection = Selection::of(&dataset, options)?;
        let entry = dataset.skeleton(&selection.skeleton)?;
        let aligner = Aligner::of(entry, options)?;
        let layouts = Layout::all(entry, options)?;
        let shards = Shards::new(&dataset, &selection.shards)?;
        let (length, stride) = (options.length, options.stride);
        let windows = Self { dataset, length, stride, selection, layouts, shards, aligner };
        if options.align == Some(Align::Lafan1) && options.facing.is_none() {
            windows.check_root_axis()?;
        }
        Ok(windows)
    }

    /// Differs if the dataset was rebuilt or one of the shards in use was written to.
    pub(crate) fn fingerprint(&self) -> Checksum {
        Checksum::of_value(&(&self.dataset.manifest.files, self.shards.fingerprints()))
    }

    /// Compares one of the selection's shards with its checksum.
    pub(crate) fn verify_shard(&self, shard: usize) -> Result<()> {
        let entry = self.dataset.listed(&self.selection.shards[shard])?;
        self.dataset.check(entry, true).map(drop).map_err(|error| self.dataset.or_changed(error))
    }

    /// A window's clip and its first frame there. `index` must be below the selection's count.
    pub(crate) fn locate(&self, index: u64) -> (&Span, u64) {
        let spans = &self.selection.spans;
        let span = &spans[spans.partition_point(|span| span.first_window <= index) - 1];
        (span, (index - span.first_window) * self.stride as u64)
    }

    /// The values of each layout, aligned and then turned by `turn` radians about the vertical.
    pub(crate) fn read(&self, index: u64, turn: f64) -> Result<Vec<Vec<f32>>> {
        let read = || {
            let mut window = self.open(index)?;
            let mut placement = match &self.aligner {
                Some(aligner) => Some(aligner.place(&mut window)?),
                None => None,
            };
            if turn != 0.0 {
                let unmoved = Placement::new(Vec3::zeros(), Quat::identity());
                placement = Some(placement.unwrap_or(unmoved).turned(turn));
            }
            let column = |layout: &Layout| {
                let mut values = window.values(&layout.name, layout.width(), 0..window.length)?;
                placement.inspect(|placement| layout.place(&mut values, placement));
                Ok(values)
            };
            self.layouts.iter().map(column).collect::<Result<_>>()
        };
        read().map_err(|error| self.dataset.or_changed(error))
    }

    /// The mean and deviation of each column, after alignment.
    pub(crate) fn stats(&self) -> Result<Stats> {
        let (count, mut stats) = (self.selection.count, Stats::default());
        let taken = count.min(MEASURED_WINDOWS);
        for sample in 0..taken {
            let window = self.read(sample.saturating_mul(count) / taken, 0.0)?;
            for (layout, values) in self.layouts.iter().zip(window) {
                stats.add(&layout.name, &Moments::of(&values, layout.width()))?;
            }
        }
        Ok(stats)
    }

    fn open(&self, index: u64) -> Result<Window<'_>> {
        let (span, start) = self.locate(index);
        Ok(Window {
            shard: self.shards.open(&self.dataset, span.shard)?,
            entry: self.dataset.skeleton(&self.selection.skeleton)?,
            span,
            row: span.row + start,
            length: self.length.min(span.frames as usize),
        })
    }
}

/// One window while it is read.
struct Window<'a> {
    shard: OpenShard<'a>,
    entry: &'a SkeletonEntry,
    span: &'a Span,
    row: u64,
    length: usize,
}

impl Window<'_> {
    /// `width` values for each of `frames`, which count from the window's first.
    fn values(&mut self, name: &str, width: usize, frames: Range<usize>) -> Result<Vec<f32>> {
        let rows = self.row + frames.start as u64..self.row + frames.end as u64;
        let stored = self.shard.read(name, width, rows)?;
        if !stored.is_empty() {
            return Ok(stored);
        }
        if name != TRANSLATIONS || self.span.offsets.len() != width {
            return Err(self.shard.damaged(format!("{} has no `{name}`", self.span.clip_id)));
        }
        // Null means that every joint but the root stays at its offset.
        let mut values = self.span.offsets.repeat(frames.len());
        let roots = self.values(ROOT_POSITION, 3, frames)?;
        for (frame, root) in values.chunks_exact_mut(width).zip(roots.chunks_exact(3)) {
            frame[..3].copy_from_slice(root);
        }
        Ok(values)
    }
}

fn bad_option(message: impl Into<String>) -> Error {
    Error::new(Code::WindowsOption, message)
}
