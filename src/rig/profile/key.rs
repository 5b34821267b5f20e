//! The keys by which clips are known to share a rig.

use serde::{Deserialize, Serialize};

use crate::base::Checksum;
use crate::motion::Skeleton;

/// Offsets are rounded to about this share of the longest: half a centimetre on a person.
const STEP: f32 = 1.0 / 64.0;
/// Puts the edges between rounded values off the round numbers that rigs are built from.
const PHASE: f32 = 0.471_3;

/// A dataset stores the first, and a later run may be pinned to it, so the method must not change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Keys {
    /// Names, parents, rounded offsets, and what is stated about the clip.
    pub(super) rig: Checksum,
    /// Names and parents alone, as the actors of one studio share them.
    pub(super) family: Checksum,
}

impl Keys {
    pub(super) fn of(skeleton: &Skeleton, stated: &impl Serialize) -> Self {
        let mut bytes = Vec::new();
        for joint in skeleton.iter() {
            bytes.extend(joint.parent.map_or(0, |parent| parent as u64 + 1).to_le_bytes());
            bytes.extend((joint.name.len() as u64).to_le_bytes());
            bytes.extend(joint.name.as_bytes());
        }
        let family = Checksum::of(&bytes);

        let bones = fixed_bones(skeleton);
        let longest = bones.iter().map(|&joint| skeleton[joint].offset.amax()).fold(0.0, f32::max);
        let (_, exponent) = libm::frexpf(longest * (1.0 + PHASE));
        let step = libm::ldexpf(0.5 * STEP, exponent);
        bytes.extend(exponent.to_le_bytes());
        for length in bones.iter().flat_map(|&joint| skeleton[joint].offset.iter()) {
            bytes.extend(((length / step + PHASE).floor() as i32).to_le_bytes());
        }
        serde_json::to_writer(&mut bytes, stated).expect("plain data has a JSON form");
        Self { rig: Checksum::of(&bytes), family }
    }
}

/// The joints below the children of the first fork. Exporters often give the root, the hips and
/// loose controls their place in frame 0 as an offset.
fn fixed_bones(skeleton: &Skeleton) -> Vec<usize> {
    let mut depths: Vec<usize> = Vec::with_capacity(skeleton.len());
    let mut at_depth = vec![0; skeleton.len()];
    for joint in skeleton.iter() {
        let depth = joint.parent.map_or(0, |parent| depths[parent] + 1);
        depths.push(depth);
        at_depth[depth] += 1;
    }
    let loose = at_depth.iter().position(|&joints| joints > 1).unwrap_or(0);
    (0..skeleton.len()).filter(|&joint| depths[joint] > loose).collect()
}
