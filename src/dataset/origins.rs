//! Where each clip came from and which split it is in: the little that a rerun needs of a dataset.

use arrow_array::types::{Float64Type, Int64Type};

use super::{CLIPS, Dataset, Split};
use crate::base::Result;

const COLUMNS: [&str; 7] =
    ["clip_id", "source", "source_clip_id", "split", "take", "frames", "fps"];

pub(crate) struct StoredClip {
    pub(crate) clip_id: String,
    pub(crate) source: String,
    pub(crate) source_clip_id: String,
    pub(crate) split: Split,
    pub(crate) seconds: f64,
    /// `None` in a dataset that has no keys.
    pub(crate) take: Option<u64>,
    /// Its value of the label that was asked for.
    pub(crate) label: Option<String>,
}

impl Dataset {
    pub(crate) fn stored_clips(&self, label: Option<&str>) -> Result<Vec<StoredClip>> {
        let is_wanted =
            |name: &str| COLUMNS.contains(&name) || (name == "labels" && label.is_some());
        let mut clips = Vec::new();
        self.for_each_part_row(CLIPS, is_wanted, |cells| {
            let mut labels = cells.pairs("labels").into_iter().flatten();
            clips.push(StoredClip {
                clip_id: cells.text("clip_id")?,
                source: cells.text("source")?,
                source_clip_id: cells.text("source_clip_id")?,
                split: cells.split()?,
                seconds: cells.number::<Int64Type>("frames")? as f64
                    / cells.number::<Float64Type>("fps")?,
                take: cells.text("take").and_then(|key| u64::from_str_radix(&key, 16).ok()),
                label: labels.find(|(key, _)| Some(&**key) == label).map(|(_, value)| value),
            });
            Some(())
        })?;
        Ok(clips)
    }
}
