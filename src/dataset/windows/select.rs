//! Which clips give windows. Only clips are listed, so the stride has no bearing on memory.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::{Align, Options};
use crate::base::{Code, Error, Result, counted};
use crate::dataset::columns::{POSITIONS, TRANSLATIONS};
use crate::dataset::{ClipRow, Dataset, Split};

/// Rates within this share of each other count as one, as do 29.97 and 30.
const SAME_RATE: f64 = 2e-3;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Rate {
    Any,
    #[serde(untagged)]
    Only(f64),
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Splits {
    Train,
    Validation,
    Test,
    All,
}

impl Splits {
    fn only(self) -> Option<Split> {
        match self {
            Self::Train => Some(Split::Train),
            Self::Validation => Some(Split::Validation),
            Self::Test => Some(Split::Test),
            Self::All => None,
        }
    }
}

/// A clip that holds at least one window.
pub(crate) struct Span {
    pub(crate) clip_id: Box<str>,
    pub(crate) first_window: u64,
    pub(super) frames: u64,
    pub(super) shard: usize,
    pub(super) row: u64,
    /// Empty unless translations may be read.
    pub(super) offsets: Box<[f32]>,
}

#[derive(Default)]
pub(crate) struct Selection {
    pub(crate) skeleton: String,
    pub(crate) count: u64,
    /// The clips that were chosen, but hold no window.
    pub(crate) short_clips: u64,
    pub(crate) shards: Vec<String>,
    pub(crate) spans: Vec<Span>,
    /// The distinct rates of `spans`.
    pub(crate) rates: Vec<f64>,
}

impl Selection {
    pub(super) fn of(dataset: &Dataset, options: &Options) -> Result<Self> {
        if options.split.is_none() {
            refuse_several_splits(dataset)?;
        }
        let skeleton = skeleton(dataset, options)?;
        let has_positions = dataset.skeleton(&skeleton)?.has(POSITIONS);
        let keep_offsets = options.columns.iter().flatten().any(|name| name == TRANSLATIONS)
            || (options.align.is_some() && !has_positions);
        // The reference code leaves out a window that would end on a clip's last frame.
        let spare = u64::from(options.align == Some(Align::Lafan1));
        let needed = (options.length as u64).saturating_add(spare);

        let mut chosen = Self { skeleton, ..Self::default() };
        let (mut shards, mut longest) = (BTreeMap::new(), 0);
        dataset.for_each_clip(|clip| {
            if clip.skeleton != chosen.skeleton || !wanted(&clip, options) {
                return;
            }
            longest = longest.max(clip.frames);
            let Some(room) = clip.frames.checked_sub(needed).or(options.whole.then_some(0)) else {
                chosen.short_clips += 1;
                return;
            };
            if !chosen.rates.iter().any(|&rate| same_rate(rate, clip.fps)) {
                chosen.rates.push(clip.fps);
            }
            let shard = *shards.entry(clip.shard).or_insert_with_key(|name| {
                chosen.shards.push(name.clone());
                chosen.shards.len() - 1
            });
            chosen.spans.push(Span {
                clip_id: clip.clip_id.into(),
                first_window: chosen.count,
                frames: clip.frames,
                shard,
                row: clip.row,
                offsets: if keep_offsets { clip.offsets.into() } else { Box::default() },
            });
            chosen.count = chosen.count.saturating_add(room / options.stride as u64 + 1);
        })?;

        if chosen.count == 0 {
            return Err(match chosen.short_clips {
                0 => no_clips(options),
                _ => none(format!(
                    "a window needs {needed} frames, but the longest clip has {longest}; lower `length`"
                )),
            });
        }
        if chosen.rates.len() > 1 && options.fps.is_none() {
            let message = format!(
                "the clips have the rates {:.2?}, so windows would differ in duration; choose one \
                 with `fps=`, pass `fps=\"any\"`, or add a `resample` stage",
                chosen.rates
            );
            return Err(Error::new(Code::WindowsMixedRates, message));
        }
        Ok(chosen)
    }
}

/// Windows go to training, so held-out clips join them only on request.
fn refuse_several_splits(dataset: &Dataset) -> Result<()> {
    let mut names = BTreeSet::new();
    dataset.for_each_clip(|clip| {
        names.insert(clip.split.name());
    })?;
    if names.len() < 2 {
        return Ok(());
    }
    let message = format!(
        "the dataset has the splits {:?}; choose one with `split=`, or mix them with `split=\"all\"`",
        Vec::from_iter(names)
    );
    Err(Error::new(Code::WindowsMixedSplits, message))
}

fn skeleton(dataset: &Dataset, options: &Options) -> Result<String> {
    let known = &dataset.manifest.skeletons;
    match &options.skeleton {
        Some(id) if known.contains_key(id) => return Ok(id.clone()),
        Some(id) => {
            let ids: Vec<_> = known.keys().collect();
            let message = format!("there is no skeleton {id:?}; `skeleton=` takes one of {ids:?}");
            return Err(Error::new(Code::WindowsSkeleton, message));
        }
        None => {}
    }
    let mut clips = BTreeMap::<String, u64>::new();
    dataset.for_each_clip(|clip| {
        if wanted(&clip, options) {
            *clips.entry(clip.skeleton).or_default() += 1;
        }
    })?;
    if clips.len() > 1 {
        let list: Vec<_> = clips
            .iter()
            .map(|(id, &count)| format!("{id:?} ({})", counted(count, "clip")))
            .collect();
        let message = format!(
            "the clips have several skeletons; choose one with `skeleton=`, or add a `retarget` stage: {}",
            list.join(", ")
        );
        return Err(Error::new(Code::WindowsSkeleton, message));
    }
    clips.into_keys().next().ok_or_else(|| no_clips(options))
}

fn wanted(clip: &ClipRow, options: &Options) -> bool {
    options.split.and_then(Splits::only).is_none_or(|split| split == clip.split)
        && options.clips.as_ref().is_none_or(|ids| ids.contains(&clip.clip_id))
        && !matches!(options.fps, Some(Rate::Only(fps)) if !same_rate(fps, clip.fps))
}

fn same_rate(a: f64, b: f64) -> bool {
    (a - b).abs() <= SAME_RATE * b
}

fn no_clips(options: &Options) -> Error {
    let mut message = "the dataset has no clips".to_owned();
    if let Some(split) = options.split.and_then(Splits::only) {
        message += &format!(" in the split {:?}", split.name());
    }
    if let Some(skeleton) = &options.skeleton {
        message += &format!(" on the skeleton {skeleton:?}");
    }
    if let Some(Rate::Only(fps)) = options.fps {
        message += &format!(" at {fps} fps");
    }
    none(message + if options.clips.is_some() { " that `where` takes" } else { "" })
}

fn none(message: String) -> Error {
    Error::new(Code::WindowsNone, message)
}
