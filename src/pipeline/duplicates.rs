//! Equal motion under different names.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::dataset::{Checksum, Split};
use crate::motion::{Clip, Note};

/// A clip as it was read, before any stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Motion {
    pub(crate) clip_id: String,
    pub(crate) group: Option<String>,
    pub(crate) split: Split,
    poses: Checksum,
}

impl Motion {
    pub(crate) fn of(clip: &Clip, group: Option<String>, split: Split) -> Self {
        let poses = clip.poses();
        // Equal angles on other bones are other motion. The root's offset moves nothing.
        let bones: Vec<_> = clip.skeleton().iter().skip(1).map(|joint| joint.offset).collect();
        let parts = [
            bytemuck::cast_slice(&poses.rotations),
            bytemuck::cast_slice(&poses.translations),
            bytemuck::cast_slice(&bones),
        ];
        Self { clip_id: clip.id.clone(), group, split, poses: Checksum::of_parts(&parts) }
    }
}

/// The id of each clip to leave out, and that of the copy that is kept.
pub(crate) type Dropped = BTreeMap<String, String>;

/// Each set of two or more clips with equal motion, in the order given.
fn sets<'a>(motions: impl Iterator<Item = &'a Motion>) -> impl Iterator<Item = Vec<&'a Motion>> {
    let mut sets = BTreeMap::<Checksum, Vec<&Motion>>::new();
    motions.for_each(|motion| sets.entry(motion.poses).or_default().push(motion));
    sets.into_values().filter(|set| set.len() > 1)
}

/// All but the first of each set.
pub(crate) fn to_drop<'a>(motions: impl Iterator<Item = &'a Motion>) -> Dropped {
    let later = |set: Vec<&'a Motion>| {
        (1..set.len()).map(move |index| (set[index].clip_id.clone(), set[0].clip_id.clone()))
    };
    sets(motions).flat_map(later).collect()
}

/// A note for each clip that has a copy, by its id.
pub(crate) fn notes<'a>(motions: impl Iterator<Item = &'a Motion>) -> BTreeMap<&'a str, Note> {
    let mut notes = BTreeMap::new();
    for set in sets(motions) {
        let firsts = Split::ALL.map(|split| set.iter().find(|motion| motion.split == split));
        for (index, motion) in set.iter().enumerate() {
            let note = match firsts.iter().flatten().find(|other| other.split != motion.split) {
                Some(other) => {
                    let message = format!(
                        "the same motion as {}, which is in {}",
                        other.clip_id,
                        other.split.name()
                    );
                    Note::new("duplicate.across_splits", message)
                }
                None => Note::new(
                    "duplicate.motion",
                    format!("the same motion as {}", set[usize::from(index == 0)].clip_id),
                ),
            };
            notes.insert(motion.clip_id.as_str(), note);
        }
    }
    notes
}
