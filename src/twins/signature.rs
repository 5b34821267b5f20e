//! Six joint angles over real time, which do not depend on the rig, the rate or the side.

use std::borrow::Cow;

use multiversion::multiversion;

use crate::math::Vec3;
use crate::math::lanes::{LANES, Lanes, Lanes3};
use crate::motion::{Clip, Role, Side, world_positions};

/// Samples a second. After smoothing, little is left above 5 Hz.
pub(super) const RATE_HZ: f64 = 15.0;
/// Samples at each end whose smoothing kernel reaches past the clip, so that they differ between a
/// cut and its take.
pub(super) const MARGIN: usize = 2;
/// Stored units in a degree.
const PER_DEGREE: f32 = 100.0;
/// Frames are skipped down to this rate, which still gives two to a sample.
const ENOUGH_FPS: f64 = 29.0;
/// About a day. A longer clip has a rate that no capture has.
const MAX_SAMPLES: f64 = 1.5e6;

/// For the arms and then the legs: the mean bend of both elbows or knees, the angle between the two
/// upper bones, and that between the two lower bones.
///
/// An angle is measured by its chord, which is cheap and is close to the angle where that is small.
pub(crate) type Sample = [i16; 6];

/// The three channels of the arms, or of the legs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Limbs {
    Arms,
    Legs,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Signature {
    pub(crate) samples: Vec<Sample>,
}

impl Signature {
    pub(crate) const RATE_HZ: f64 = RATE_HZ;

    /// `speed` is the number of seconds of the take that pass in one second of the clip.
    pub(crate) fn of(clip: &Clip, speed: f64) -> Self {
        let fps = clip.fps() / speed;
        let last_sample = (clip.frames() - 1) as f64 / fps * RATE_HZ + 1e-6;
        if !(0.0..MAX_SAMPLES).contains(&last_sample) {
            return Self::default();
        }
        let stride = ((fps / ENOUGH_FPS) as usize).max(1);
        let positions = match stride {
            1 => Cow::Borrowed(clip.world_positions()),
            _ => {
                let frames = (0..clip.frames()).step_by(stride).map(|frame| frame as f64);
                Cow::Owned(world_positions(clip.skeleton(), &clip.poses().sample(frames)))
            }
        };
        let mut smoother = Smoother::new(last_sample as usize + 1, stride as f64 / fps * RATE_HZ);
        add_frames(&mut smoother, &positions, clip.skeleton().len(), &Angles::of(clip));
        Self { samples: smoother.finish() }
    }

    /// Whether it moves enough, for long enough, to be told from other clips.
    pub(crate) fn is_distinctive(&self) -> bool {
        super::landmarks(self).next().is_some()
    }

    /// In degrees.
    pub(super) fn at(&self, sample: usize, limbs: Limbs) -> Vec3 {
        let [x, y, z] = self.samples[sample].as_chunks::<3>().0[limbs as usize];
        Vec3::new(x.into(), y.into(), z.into()) * (1.0 / PER_DEGREE)
    }

    /// The Catmull-Rom value at `time`, which counts in samples.
    pub(super) fn between(&self, time: f32, limbs: Limbs) -> Vec3 {
        let [value] = self.every(time, 0, limbs);
        value
    }

    /// As [`Signature::between`], at `N` times that are `step` samples apart.
    pub(super) fn every<const N: usize>(&self, time: f32, step: usize, limbs: Limbs) -> [Vec3; N] {
        let (first, t) = (time as usize, time - (time as usize) as f32);
        let (s, last) = (1.0 - t, self.samples.len() - 1);
        let inner = |t: f32| 1.0 + t * t * (1.5 * t - 2.5);
        let weights = [-0.5 * t * s * s, inner(t), inner(s), -0.5 * s * t * t];
        let mut values = [Vec3::zeros(); N];
        for (k, value) in values.iter_mut().enumerate() {
            for (near, weight) in weights.into_iter().enumerate() {
                let sample = (first + k * step + near).saturating_sub(1).min(last);
                *value += self.at(sample, limbs) * weight;
            }
        }
        values
    }
}

/// The angles between bones that make up the channels. Each is the two joints of one bone, those of
/// the other, the channel, and the angle's weight in it.
struct Angles(Vec<([usize; 2], [usize; 2], usize, f32)>);

impl Angles {
    fn of(clip: &Clip) -> Self {
        if clip.body.is_humanoid() { Self::of_limbs(clip) } else { Self::of_bends(clip) }
    }

    fn of_limbs(clip: &Clip) -> Self {
        let arm = |side| [Role::Shoulder(side), Role::Elbow(side), Role::Wrist(side)];
        let leg = |side| [Role::Hip(side), Role::Knee(side), Role::Ankle(side)];
        let mut angles = Vec::new();
        for (first, roles) in [(0, Side::BOTH.map(arm)), (3, Side::BOTH.map(leg))] {
            let joints = roles.map(|limb| limb.map(|role| clip.body.roles[&role]));
            let [left, right] = joints.map(|[top, middle, end]| ([top, middle], [middle, end]));
            angles.extend([
                (left.0, left.1, first, 0.5),
                (right.0, right.1, first, 0.5),
                (left.0, right.0, first + 1, 1.0),
                (left.1, right.1, first + 2, 1.0),
            ]);
        }
        Self(angles)
    }

    /// For a body that is not humanoid: every bend between two bones, pooled into the arms' channels
    /// by how far the joint is from the tip of its chain. Both sides fall into the same channel.
    fn of_bends(clip: &Clip) -> Self {
        let skeleton = clip.skeleton();
        let (mut heights, mut angles) = (vec![0; skeleton.len()], Vec::new());
        for child in (1..skeleton.len()).rev() {
            let Some(joint) = skeleton[child].parent else { continue };
            heights[joint] = heights[joint].max(heights[child] + 1);
            // The bone from a dummy root to the hips is not part of the body.
            if let Some(parent) = skeleton[joint].parent.filter(|_| joint > clip.body.hips) {
                let length = skeleton[joint].offset.norm().min(skeleton[child].offset.norm());
                angles.push(([parent, joint], [joint, child], heights[child] % 3, length));
            }
        }
        let mut totals = [f32::MIN_POSITIVE; 3];
        angles.iter().for_each(|&(.., channel, length)| totals[channel] += length);
        angles.iter_mut().for_each(|(.., channel, length)| *length /= totals[*channel]);
        Self(angles)
    }
}

/// `positions` has `joints` entries a frame.
#[multiversion(targets("x86_64+avx+avx2"))]
fn add_frames(smoother: &mut Smoother, positions: &[Vec3], joints: usize, angles: &Angles) {
    let frames = positions.len() / joints;
    // The first frame is often a T-pose that other copies of the take have lost.
    for first in (usize::from(frames > 1)..frames).step_by(LANES) {
        let rows = Lanes::row_starts(first, frames, joints);
        let mut channels = [Lanes::default(); 6];
        for &(one, other, channel, weight) in &angles.0 {
            let chord = chord(bone(positions, rows, one), bone(positions, rows, other));
            channels[channel] += chord * Lanes::splat(weight);
        }
        for lane in 0..LANES.min(frames - first) {
            let [a, b, c, d, e, f] = &channels;
            let values =
                [a.0[lane], b.0[lane], c.0[lane], d.0[lane], e.0[lane], f.0[lane], 1.0, 0.0];
            smoother.add(first + lane, Lanes(values));
        }
    }
}

#[inline(always)]
fn bone(positions: &[Vec3], rows: [usize; LANES], [from, to]: [usize; 2]) -> Lanes3 {
    Lanes3::from_fn(|lane| positions[rows[lane] + to] - positions[rows[lane] + from])
}

/// The distance between two directions on the unit sphere.
#[inline(always)]
fn chord(a: Lanes3, b: Lanes3) -> Lanes {
    let (along, squares) = (a.dot(b), a.norm_squared() * b.norm_squared());
    (2.0 - 2.0 * (along / (squares + 1e-20).sqrt())).abs().sqrt()
}

/// Resamples to [`RATE_HZ`] through a cubic B-spline and then a 1-2-1 filter. Together they are
/// close to a Gaussian of 0.06 s, so the source's own rate leaves almost no trace.
struct Smoother {
    /// Weighted sums of the six channels and of 1, from one sample before the first.
    sums: Vec<Lanes>,
    samples_per_frame: f64,
}

impl Smoother {
    fn new(samples: usize, samples_per_frame: f64) -> Self {
        Self { sums: vec![Lanes::default(); samples + 4], samples_per_frame }
    }

    #[inline(always)]
    fn add(&mut self, frame: usize, values: Lanes) {
        let time = frame as f64 * self.samples_per_frame;
        let sample = time as i32;
        let t = (time - f64::from(sample)) as f32;
        let (s, inner) = (1.0 - t, |t: f32| 4.0 + t * t * (3.0 * t - 6.0));
        let weights = [s * s * s, inner(t), inner(s), t * t * t];
        for (sums, weight) in self.sums[sample as usize..][..4].iter_mut().zip(weights) {
            *sums += values * Lanes::splat(weight);
        }
    }

    fn finish(self) -> Vec<Sample> {
        let sample = |near: &[Lanes]| {
            let sums = near[0] + near[1] + near[1] + near[2];
            let scaled =
                sums * Lanes::splat(PER_DEGREE.to_degrees() / sums.0[6]) + Lanes::splat(0.5);
            std::array::from_fn(|channel| scaled.0[channel] as i16)
        };
        self.sums.windows(3).take(self.sums.len() - 4).map(sample).collect()
    }
}
