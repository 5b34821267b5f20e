//! A dataset's clips, listed at once and read on demand from any thread.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::{ClipRow, Dataset, GaitRows, Shard, Split, load};
use crate::base::{Checksum, Result};
use crate::motion::{Calibration, Clip, speed_changes, take_of};
use crate::rig::Profiles;

pub(crate) struct ClipReader {
    pub(crate) dataset: Dataset,
    pub(crate) rows: Vec<ClipRow>,
    /// Whether any clip is held out.
    pub(crate) has_splits: bool,
    /// The takes, by id, of which it has a mirror image.
    mirrored_takes: HashSet<String>,
    /// The most changes of speed that any of its clips has had.
    speed_changes: usize,
    /// Empty if the clips are no longer on the rigs that they were read on.
    profiles: Profiles,
    /// Each is checked and opened once. A damaged one costs only its own clips.
    shards: BTreeMap<String, OnceLock<Result<Shard>>>,
    gaits: OnceLock<Result<BTreeMap<String, GaitRows>>>,
}

impl ClipReader {
    pub(crate) fn new(dataset: Dataset) -> Result<Self> {
        let mut rows = Vec::new();
        dataset.for_each_clip(|row| rows.push(row))?;
        let shards = rows.iter().map(|row| (row.shard.clone(), OnceLock::new())).collect();
        let has_splits = rows.iter().any(|row| row.split != Split::Train);
        let mirrored = rows.iter().filter(|row| row.mirrored);
        let stages = dataset.manifest.recipe["stage"].as_array();
        let is_retargeted = stages.into_iter().flatten().any(|stage| stage["op"] == "retarget");
        let profiles = if is_retargeted { None } else { dataset.profiles()? };
        Ok(Self {
            profiles: profiles.unwrap_or_default(),
            mirrored_takes: mirrored.map(|row| take_of(&row.clip_id)).collect(),
            speed_changes: rows.iter().map(|row| speed_changes(&row.clip_id)).max().unwrap_or(0),
            dataset,
            rows,
            has_splits,
            shards,
            gaits: OnceLock::new(),
        })
    }

    /// Tells a stored clip what was derived from its take, so that no stage derives that again.
    pub(crate) fn resume_tags(&self, clip: &mut Clip, row: &ClipRow) {
        clip.resume_tags(self.speed_changes, self.mirrored_takes.contains(&take_of(&row.clip_id)));
    }

    /// The clip of one of its rows, as it was when the last stage had run.
    pub(crate) fn clip(&self, row: &ClipRow) -> Result<Clip> {
        let shard = self.shards[&row.shard].get_or_init(|| self.dataset.checked_shard(&row.shard));
        let shard = shard.as_ref().map_err(Clone::clone)?;
        let gaits = self.gaits.get_or_init(|| self.dataset.gait_rows(&self.rows));
        let gait = gaits.as_ref().map_err(Clone::clone)?.get(&row.clip_id).cloned();
        let (frames, entry) =
            (shard.frames(row)?, self.dataset.manifest.skeletons.get(&row.skeleton));
        let clip =
            entry.and_then(|entry| load::clip(&frames, row, entry, gait.unwrap_or_default()));
        let mut clip = clip.ok_or_else(|| load::misfit(shard, row))?;
        (clip.provenance.rig, clip.calibration) = self.calibration(row).unzip();
        Ok(clip)
    }

    pub(crate) fn calibration(&self, row: &ClipRow) -> Option<(Checksum, Arc<Calibration>)> {
        row.calibration(&self.profiles)
    }
}

impl ClipRow {
    /// The key and the calibration of its rig, as they were found before any stage ran.
    pub(crate) fn calibration(&self, profiles: &Profiles) -> Option<(Checksum, Arc<Calibration>)> {
        let key = self.rig.clone().try_into().ok()?;
        Some((key, profiles.0.get(&key)?.calibration.clone()?))
    }
}
