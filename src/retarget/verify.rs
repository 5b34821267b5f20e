//! Checks a result on a sample of its frames, so that its stated confidence is earned.
//!
//! A gross fault refuses the clip, and a lesser one is returned as a weakness of its map.

mod floor;
mod limbs;
mod skin;

#[cfg(test)]
mod tests;

use super::{JointMap, Options, animal};
use crate::base::Result;
use crate::motion::Clip;

/// Frames. A fault that matters shows in most of them, and so few cost microseconds.
const SAMPLE: usize = 32;

/// A result beside what it was made from.
struct Trial<'a> {
    source: &'a Clip,
    /// The rig's own motion, or its rest pose.
    rig: &'a Clip,
    result: &'a Clip,
    map: &'a JointMap,
}

/// The weaknesses of `result`, each a clause without figures, so that clips with the same fault
/// share their map.
pub(super) fn verify(
    source: &Clip,
    rig: &Clip,
    result: &Clip,
    map: &JointMap,
    options: &Options,
) -> Result<Vec<String>> {
    let trial = Trial { source, rig, result, map };
    let mut weaknesses = Vec::new();
    if source.body.is_humanoid() && rig.body.is_humanoid() {
        weaknesses.extend(floor::check(&trial)?);
        weaknesses.extend(limbs::check_directions(&trial, options)?);
        weaknesses.extend(limbs::check_bends(&trial));
    } else if !animal::are_both(source, rig) {
        // Nothing is known of such bodies but what the user has stated.
        return Ok(weaknesses);
    }
    weaknesses.extend(skin::check(&trial)?);
    Ok(weaknesses)
}

/// The middle frames of equal stretches, which leaves out a long clip's calibration frame.
fn sample(clip: &Clip) -> impl Iterator<Item = usize> + Clone + use<> {
    let (frames, count) = (clip.frames(), clip.frames().min(SAMPLE));
    (0..count).map(move |i| (2 * i + 1) * frames / (2 * count))
}

/// The joints that are known to move the mesh.
fn deforming(rig: &Clip) -> Vec<usize> {
    let Some(skin) = &rig.skin else { return Vec::new() };
    let deforms = |name: &str| skin.joints.get(name).is_some_and(|own| own.deforms == Some(true));
    rig.names().enumerate().filter(|(_, name)| deforms(name)).map(|(joint, _)| joint).collect()
}
