//! Random access to the clips of an open dataset.

use std::collections::BTreeMap;

use super::columns::TRANSLATIONS;
use super::frames::{Frames, Shard};
use super::{ClipRow, Dataset, GaitRows, SkeletonEntry, load};
use crate::base::Result;
use crate::motion::Clip;

/// A column's name, its shape with the frames first, and its values.
pub(crate) type Array = (String, Vec<usize>, Vec<f32>);

/// Every clip's row and gait. It uses no thread pool, so a forked process can go on with it.
pub(crate) struct Catalogue {
    dataset: Dataset,
    pub(crate) rows: Vec<ClipRow>,
    gaits: BTreeMap<String, GaitRows>,
}

impl Catalogue {
    pub(crate) fn new(dataset: Dataset) -> Result<Self> {
        let mut rows = Vec::new();
        dataset.for_each_clip(|row| rows.push(row))?;
        Ok(Self { gaits: dataset.gait_rows(&rows)?, dataset, rows })
    }

    /// `thoroughly` compares the clip's whole shard with its checksum first.
    pub(crate) fn clip(&self, row: &ClipRow, thoroughly: bool) -> Result<Clip> {
        let gait = self.gaits.get(&row.clip_id).cloned().unwrap_or_default();
        self.read(row, thoroughly, |frames, entry| load::clip(frames, row, entry, gait))
    }

    /// Every column that is not null for the clip.
    pub(crate) fn arrays(&self, row: &ClipRow, thoroughly: bool) -> Result<Vec<Array>> {
        self.read(row, thoroughly, |frames, entry| {
            let (mut arrays, count) = (Vec::new(), row.frames as usize);
            for column in &entry.columns {
                let values = frames.floats(column)?;
                let shape = match &column.shape {
                    Some(shape) => [&[count], &shape[..]].concat(),
                    None if values.is_empty() => continue,
                    None if column.name == TRANSLATIONS => vec![count, entry.names.len(), 3],
                    None => vec![count, values.len() / count],
                };
                arrays.push((column.name.to_string(), shape, values));
            }
            Some(arrays)
        })
    }

    fn read<T>(
        &self,
        row: &ClipRow,
        thoroughly: bool,
        make: impl FnOnce(&Frames, &SkeletonEntry) -> Option<T>,
    ) -> Result<T> {
        let dataset = &self.dataset;
        let read = || {
            let shard = Shard::open(dataset.check(dataset.listed(&row.shard)?, thoroughly)?)?;
            make(&shard.frames(row)?, dataset.skeleton(&row.skeleton)?)
                .ok_or_else(|| load::misfit(&shard, row))
        };
        read().map_err(|error| dataset.or_changed(error))
    }
}
