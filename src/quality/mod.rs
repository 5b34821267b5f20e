//! Measures of one clip: how large each kind of fault is, and where it is worst.

mod bends;
mod body;
mod breaks;
mod finding;
mod hampel;
mod noise;
mod pace;
mod paths;
mod penetration;
mod smoothness;
mod support;

use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) use body::bones;
pub(crate) use noise::noise_and_cutoff;
pub(crate) use penetration::Penetration;

use crate::ik::{ARM, LEG};
use crate::math::{Vec3, runs, runs_above};
use crate::motion::{Clip, Side};
use finding::Finding;
use noise::Noise;
use paths::Paths;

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
/// Measures that mean the same for a body of any size, and that size.
const RELATIVE: [&str; 6] =
    ["skate_ratio", "noise_ratio", "pop_ratio", "pace_l_per_s", "range_l", "leg_length_m"];

/// L/s. The skate that good capture of slow motion stays under.
const CLEAN_SKATE: f32 = 0.25;
/// The share of the pace that is added to it, since a running foot never quite stops.
const CLEAN_SKATE_PER_PACE: f32 = 0.5;
/// L. A main bone that changes its length by more has come off. Cartoons stretch by less.
const DETACHED: f32 = 0.5;

/// Every measure that a threshold makes sense for, without [`PREFIX`].
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    FAULTS
        .iter()
        .map(|fault| fault.size)
        .chain(PENETRATION_DETAILS)
        .chain([POP_RATE])
        .chain(RELATIVE)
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
    let lowest = paths.least(&clearance);
    let depths: Vec<f32> = lowest.iter().map(|height| -height).collect();
    let sunk = Penetration::of(&depths, clip.fps(), tolerance);
    let levels = support::levels(clip, &lowest);
    let slips = support::Slips::of(clip, &clearance, &lowest);
    let pops = smoothness::pops(clip);
    let skate = slips.as_ref().map(support::Slips::skate);

    let findings = [
        (SKATE, skate),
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
    values.extend(RELATIVE.into_iter().zip(relative(clip, &paths, skate)));
    values.retain(|(_, value)| value.is_finite());
    values.into_iter().map(|(name, value)| (format!("{PREFIX}{name}"), value)).collect()
}

/// The values of [`RELATIVE`].
fn relative(clip: &Clip, paths: &Paths, skate: Option<Finding>) -> [f32; 6] {
    let (leg, pace) = (clip.body.leg_length, pace::pace(clip, paths));
    let noise = Noise::of(clip, paths, pace);
    let skate = skate.map_or(0.0, |skate| skate.size / leg);
    let pop = Finding::largest(breaks::pop_ratios(clip, paths, noise.size)).size;
    let skate = skate / (CLEAN_SKATE + CLEAN_SKATE_PER_PACE * pace);
    [skate, noise.ratio, pop, pace, pace::range(clip, paths), leg]
}

/// The runs of frames that a joint jumps into with a `pop_ratio` over `most`. None holds frame 0.
pub(crate) fn pops_over(clip: &Clip, most: f32) -> Vec<Range<usize>> {
    let paths = body::landmark_paths(clip);
    let noise = Noise::of(clip, &paths, pace::pace(clip, &paths));
    runs_above(&breaks::pop_ratios(clip, &paths, noise.size), most)
}

/// The runs of frames in which a knee or an elbow is more than `most_deg` past straight, or a joint
/// with a role has come off its bone.
pub(crate) fn broken_limbs(clip: &Clip, most_deg: f32) -> Vec<Range<usize>> {
    let mut is_broken = vec![false; clip.frames()];
    let mut mark = |values: Vec<f32>, most: f32| {
        is_broken.iter_mut().zip(values).for_each(|(is, value)| *is |= value > most);
    };
    for (limb, side) in [LEG, ARM].into_iter().flat_map(|limb| Side::BOTH.map(|side| (limb, side)))
    {
        let sines = bends::backward_sines(clip, limb, side).unwrap_or_default();
        mark(
            sines.into_iter().map(|sine| sine.min(1.0)).collect(),
            libm::sinf(most_deg.to_radians()),
        );
    }
    for (joint, changes) in body::stretches(clip) {
        if clip.body.roles.values().any(|&own| own == joint) {
            mark(changes, DETACHED * clip.body.leg_length);
        }
    }
    runs(&is_broken).collect()
}

/// In each frame, the least `clearance` of the joints that [`measure`] looks at.
pub(crate) fn clearances(clip: &Clip, clearance: impl Fn(Vec3) -> f32) -> Vec<f32> {
    body::landmark_paths(clip).least(clearance)
}

/// Removes these measures, after the clip's motion has changed.
pub(crate) fn forget(clip: &mut Clip) {
    clip.measures.retain(|name, _| !name.starts_with(PREFIX));
}
