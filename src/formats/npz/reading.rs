//! Whether quaternions are `wxyz` or `xyzw`, and local or world, told from the positions.

use std::fmt;

use crate::base::{Code, Error, Result};
use crate::math::{Quat, Vec3, angle_between, from_wxyz};
use crate::motion::QuaternionOrder::{self, Wxyz, Xyzw};
use crate::motion::RotationSpace::{self, Local, World};
use crate::motion::Skeleton;

/// Frames compared, spread over the clip. Wrong readings show in nearly every frame.
pub(super) const SAMPLED_FRAMES: usize = 64;
/// The mean chord between unit vectors (about radians) up to which a bone points where it should.
/// Estimated motion, whose positions and rotations were fitted apart, stays within it.
const FITTING_BONE: f32 = 0.2;
/// How many times worse than the best a reading must fit to be ruled out.
const CLEARLY_WORSE: f32 = 3.0;
/// Radians that rounding alone can explain, even that of float16.
const ROUNDING: f32 = 2e-3;

const ADVICE: &str = "set `quaternion_order` (\"wxyz\" or \"xyzw\") and `rotation_space` \
                      (\"local\" or \"world\") in an [[input.rule]]";

/// Frame-major arrays with a column for each joint of the skeleton.
pub(super) struct Tracks {
    /// In world space.
    pub(super) positions: Vec<Vec3>,
    /// As stored: of any length and sign, and perhaps zero or not finite.
    pub(super) quaternions: Vec<[f32; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Convention {
    pub(super) order: QuaternionOrder,
    pub(super) space: RotationSpace,
}

impl Convention {
    pub(super) const USUAL: Self = Self { order: Wxyz, space: Local };

    /// The readings that agree with whatever is stated.
    pub(super) fn all(order: Option<QuaternionOrder>, space: Option<RotationSpace>) -> Vec<Self> {
        let all = [(Wxyz, Local), (Xyzw, Local), (Wxyz, World), (Xyzw, World)];
        (all.into_iter().map(|(order, space)| Self { order, space }))
            .filter(|it| order.is_none_or(|o| o == it.order) && space.is_none_or(|s| s == it.space))
            .collect()
    }

    fn ordered(self, [a, b, c, d]: [f32; 4]) -> Quat {
        from_wxyz(if self.order == Wxyz { [a, b, c, d] } else { [d, a, b, c] })
    }

    /// One stored quaternion at unit length, or NaN for a gap.
    pub(super) fn unit(self, stored: [f32; 4]) -> Quat {
        let rotation = self.ordered(stored);
        let length = rotation.coords.norm();
        let length = if length.is_normal() { length } else { f32::NAN };
        Quat::new_unchecked(rotation.into_inner() / length)
    }

    /// One frame's local rotations, which keep their stored lengths for `rig` to count and repair,
    /// and its world rotations, which are of unit length, or NaN at and below a gap.
    pub(super) fn apply(self, skeleton: &Skeleton, stored: &[[f32; 4]], pose: &mut Rotations) {
        let Rotations { local, world } = pose;
        local.clear();
        world.clear();
        for (joint, &stored) in skeleton.iter().zip(stored) {
            let (rotation, unit) = (self.ordered(stored), self.unit(stored));
            let (in_parent, in_world) = match (joint.parent, self.space) {
                (None, _) => (rotation, unit),
                (Some(parent), Local) => (rotation, world[parent] * unit),
                (Some(parent), World) => (world[parent].inverse() * rotation, unit),
            };
            local.push(in_parent);
            world.push(in_world);
        }
    }
}

impl fmt::Display for Convention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{:?} {:?}", self.space, self.order).to_lowercase())
    }
}

/// Room for [`Convention::apply`] to work in, from frame to frame.
#[derive(Default)]
pub(super) struct Rotations {
    pub(super) local: Vec<Quat>,
    pub(super) world: Vec<Quat>,
}

/// The one of `candidates` under which the bones point where the positions say. Ties are narrowed
/// by `claimed`, the conventions that the file's metadata allows.
pub(super) fn choose(
    skeleton: &Skeleton,
    tracks: &Tracks,
    candidates: &[Convention],
    claimed: &[Convention],
) -> Result<Convention> {
    if candidates.len() == 1 || tracks.positions.is_empty() {
        return Ok(candidates[0]);
    }
    let mut left = fitting(skeleton, tracks, candidates);
    if left.iter().any(|reading| claimed.contains(reading)) {
        left.retain(|reading| claimed.contains(reading));
    }
    let Some(&first) = left.first() else {
        let message = format!(
            "under no reading of `rotations` do the skeleton's bones point along `positions`; \
             check that the skeleton is this file's, or {ADVICE}"
        );
        return Err(Error::new(Code::NpzNoReadingFits, message));
    };
    if let Some(rival) = left[1..].iter().find(|&&it| differ(skeleton, tracks, [first, it])) {
        let message =
            format!("`positions` fit `rotations` both as {first} and as {rival}; {ADVICE}");
        return Err(Error::new(Code::NpzAmbiguousRotations, message));
    }
    Ok(first)
}

/// Whether the skeleton is only a tree, as that of a file with parents and no rest pose is.
pub(super) fn lacks_offsets(skeleton: &Skeleton) -> bool {
    skeleton[1..].iter().all(|joint| joint.offset == Vec3::zeros())
}

/// The candidates that the positions do not rule out.
fn fitting(skeleton: &Skeleton, tracks: &Tracks, candidates: &[Convention]) -> Vec<Convention> {
    let misses: Vec<_> = candidates.iter().map(|&it| bone_misses(skeleton, tracks, it)).collect();
    let least = |bone: usize| misses.iter().map(|misses| misses[bone]).fold(f32::NAN, f32::min);
    let measured: Vec<_> = (1..skeleton.len()).filter(|&bone| !least(bone).is_nan()).collect();
    if measured.is_empty() {
        return candidates.to_vec();
    }
    // A joint that slides, as hips do under a still root, fits no reading and must not vote.
    let rigid: Vec<_> = measured.iter().filter(|&&bone| least(bone) < FITTING_BONE).collect();
    if rigid.len() * 2 < measured.len() {
        return Vec::new();
    }
    let mean = |misses: &Vec<f32>| {
        let known: Vec<_> =
            rigid.iter().map(|&&bone| misses[bone]).filter(|m| !m.is_nan()).collect();
        known.iter().sum::<f32>() / known.len() as f32
    };
    let means: Vec<f32> = misses.iter().map(mean).collect();
    let best = means.iter().copied().fold(FITTING_BONE, f32::min);
    let kept = candidates.iter().zip(means);
    kept.filter(|&(_, mean)| best < FITTING_BONE && mean <= best * CLEARLY_WORSE + ROUNDING)
        .map(|(&reading, _)| reading)
        .collect()
}

/// For each joint, the mean chord between its bone's direction as posed and as in the positions;
/// NaN where it has none. Lengths are left out, since a skeleton often serves several bodies.
/// Without offsets, a bone is posed in the direction that it first has in its parent's space.
fn bone_misses(skeleton: &Skeleton, tracks: &Tracks, reading: Convention) -> Vec<f32> {
    let joints = skeleton.len();
    let frames = tracks.quaternions.chunks_exact(joints).zip(tracks.positions.chunks_exact(joints));
    let step = frames.len().div_ceil(SAMPLED_FRAMES);
    let mut totals = vec![(0.0, 0.0); joints];
    let mut pose = Rotations::default();
    let mut bones: Vec<Vec3> = skeleton.iter().map(|joint| joint.offset.normalize()).collect();
    let learns = lacks_offsets(skeleton);
    for (stored, positions) in frames.step_by(step) {
        reading.apply(skeleton, stored, &mut pose);
        for (index, (sum, count)) in totals.iter_mut().enumerate() {
            let Some(parent) = skeleton[index].parent else { continue };
            let seen = (positions[index] - positions[parent]).normalize();
            if learns && bones[index].x.is_nan() {
                bones[index] = pose.world[parent].inverse() * seen;
            }
            let miss = (pose.world[parent] * bones[index] - seen).norm();
            if miss.is_finite() {
                *sum += miss;
                *count += 1.0;
            }
        }
    }
    totals.into_iter().map(|(sum, count)| sum / count).collect()
}

/// Whether the choice between two readings changes the motion at all.
fn differ(skeleton: &Skeleton, tracks: &Tracks, readings: [Convention; 2]) -> bool {
    let (mut one, mut other) = (Rotations::default(), Rotations::default());
    tracks.quaternions.chunks_exact(skeleton.len()).any(|stored| {
        readings[0].apply(skeleton, stored, &mut one);
        readings[1].apply(skeleton, stored, &mut other);
        one.world.iter().zip(&other.world).any(|(a, b)| angle_between(a, b) > ROUNDING)
    })
}
