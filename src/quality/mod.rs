//! Measures of one clip: how large each kind of fault is, and where it is worst.

mod bends;
mod body;
mod finding;
mod penetration;
mod smoothness;
mod support;

use std::collections::BTreeMap;

pub(crate) use body::bones;
pub(crate) use penetration::Penetration;

use crate::ik::{ARM, LEG};
use crate::math::Vec3;
use crate::motion::Clip;
use finding::Finding;

/// The prefix of these measures' names in `Clip::measures`.
pub(crate) const PREFIX: &str = "quality.";

/// A kind of fault, by the names of its main measure and of the frame where it is worst.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub(crate) size: &'static str,
    frame: &'static str,
}

impl Fault {
    /// Its size and its frame among a clip's measures, if the clip has this fault at all.
    pub(crate) fn in_measures(self, measures: &BTreeMap<String, f32>) -> Option<(f32, u64)> {
        let get = |name: &str| measures.get(&format!("{PREFIX}{name}")).copied();
        Some((get(self.size)?, get(self.frame)? as u64))
    }
}

const SKATE: Fault = Fault { size: "skate_m_per_s", frame: "skate_frame" };
const FLOATING: Fault = Fault { size: "floating_m", frame: "floating_frame" };
const PENETRATION: Fault = Fault { size: "penetration_max_m", frame: "penetration_frame" };
const JITTER: Fault = Fault { size: "jitter_m", frame: "jitter_frame" };
const POP: Fault = Fault { size: "pop_m", frame: "pop_frame" };
const STRETCH: Fault = Fault { size: "bone_stretch_m", frame: "bone_stretch_frame" };
const KNEE: Fault = Fault { size: "knee_backward_deg", frame: "knee_backward_frame" };
const ELBOW: Fault = Fault { size: "elbow_backward_deg", frame: "elbow_backward_frame" };
const ROOT_DRIFT: Fault = Fault { size: "root_drift_m_per_s", frame: "root_drift_frame" };
const HEIGHT_DRIFT: Fault = Fault { size: "height_drift_m", frame: "height_drift_frame" };

pub(crate) const FAULTS: [Fault; 10] =
    [SKATE, FLOATING, PENETRATION, JITTER, POP, STRETCH, KNEE, ELBOW, ROOT_DRIFT, HEIGHT_DRIFT];
const PENETRATION_DETAILS: [&str; 4] =
    ["penetration_share", "penetration_p50_m", "penetration_p95_m", "penetration_longest_s"];
const POP_RATE: &str = "pops_per_s";

/// Every measure that a threshold makes sense for, without [`PREFIX`].
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    FAULTS.iter().map(|fault| fault.size).chain(PENETRATION_DETAILS).chain([POP_RATE])
}

/// Whether a measure, given its full name, is a frame index.
pub(crate) fn is_frame(measure: &str) -> bool {
    measure.strip_prefix(PREFIX).is_some_and(|name| FAULTS.iter().any(|fault| fault.frame == name))
}

/// Every measure that the clip's skeleton, length and rate allow, by its full name.
///
/// `clearance` is the distance in metres from a point in the world to the nearest surface, and
/// below 0 inside it. A joint penetrates when it is deeper than `tolerance` metres.
pub(crate) fn measure(
    clip: &Clip,
    clearance: impl Fn(Vec3) -> f32,
    tolerance: f32,
) -> BTreeMap<String, f32> {
    let paths = body::landmark_paths(clip);
    let lowest = body::least_clearances(&paths, &clearance);
    let depths: Vec<f32> = lowest.iter().map(|height| -height).collect();
    let sunk = Penetration::of(&depths, clip.fps(), tolerance);
    let levels = support::levels(clip, &lowest);
    let slips = support::Slips::of(clip, &clearance, &lowest);
    let pops = smoothness::pops(clip);

    let findings = [
        (SKATE, slips.as_ref().map(support::Slips::skate)),
        (FLOATING, Some(support::floating(&levels))),
        (PENETRATION, Some(Finding { size: sunk.max_m, frame: sunk.frame })),
        (JITTER, smoothness::jitter(clip, &paths)),
        (POP, pops.map(|pops| pops.largest)),
        (STRETCH, Some(body::stretch(clip))),
        (KNEE, bends::backward(clip, LEG)),
        (ELBOW, bends::backward(clip, ARM)),
        (ROOT_DRIFT, slips.as_ref().map(support::Slips::drift)),
        (HEIGHT_DRIFT, Some(support::height_drift(&levels))),
    ];
    let mut values: Vec<(&str, f32)> = Vec::new();
    for (fault, finding) in findings {
        if let Some(Finding { size, frame }) = finding.filter(|found| found.size.is_finite()) {
            values.push((fault.size, size));
            values.extend((size > 0.0).then_some((fault.frame, frame as f32)));
        }
    }
    let details = [sunk.share, sunk.p50_m, sunk.p95_m, sunk.longest_s];
    values.extend(PENETRATION_DETAILS.into_iter().zip(details));
    values.extend(pops.map(|pops| (POP_RATE, pops.per_s)));
    values.retain(|(_, value)| value.is_finite());
    values.into_iter().map(|(name, value)| (format!("{PREFIX}{name}"), value)).collect()
}

/// In each frame, the least `clearance` of the joints that [`measure`] looks at.
pub(crate) fn clearances(clip: &Clip, clearance: impl Fn(Vec3) -> f32) -> Vec<f32> {
    body::least_clearances(&body::landmark_paths(clip), clearance)
}

/// Removes these measures, after the clip's motion has changed.
pub(crate) fn forget(clip: &mut Clip) {
    clip.measures.retain(|name, _| !name.starts_with(PREFIX));
}
