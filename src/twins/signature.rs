//! Six joint angles over real time, which do not depend on the rig, the rate or the side.

use std::borrow::Cow;

use crate::math::Vec3;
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
        let frames = positions.chunks_exact(clip.skeleton().len());
        let mut smoother = Smoother::new(last_sample as usize + 1, stride as f64 / fps * RATE_HZ);
        // The first frame is often a T-pose that other copies of the take have lost.
        let frames = frames.enumerate().skip(usize::from(clip.frames() > stride));
        match limb_joints(clip) {
            Some(limbs) => frames.for_each(|(k, at)| smoother.add(k, limb_angles(at, &limbs))),
            None => {
                let bends = Bends::of(clip);
                frames.for_each(|(k, at)| smoother.add(k, bends.angles(at)));
            }
        }
        Self { samples: smoother.finish() }
    }

    /// Whether it moves enough, for long enough, to be told from other clips.
    pub(crate) fn is_distinctive(&self) -> bool {
        !super::landmarks(self).is_empty()
    }

    /// In degrees.
    pub(super) fn at(&self, sample: usize, limbs: Limbs) -> Vec3 {
        let [x, y, z] = self.samples[sample].as_chunks::<3>().0[limbs as usize];
        Vec3::new(x.into(), y.into(), z.into()) * (1.0 / PER_DEGREE)
    }

    /// The Catmull-Rom value at `time`, which counts in samples.
    pub(super) fn between(&self, time: f32, limbs: Limbs) -> Vec3 {
        let (sample, t) = (time as usize, time - (time as usize) as f32);
        let last = self.samples.len() - 1;
        let [a, b, c, d] = [sample.saturating_sub(1), sample, sample + 1, sample + 2]
            .map(|sample| self.at(sample.min(last), limbs));
        let cubic = (b - c) * 3.0 + d - a;
        b + ((c - a) + (a * 2.0 - b * 5.0 + c * 4.0 - d + cubic * t) * t) * (0.5 * t)
    }
}

/// The three joints of the left arm, the right arm, the left leg and the right leg.
fn limb_joints(clip: &Clip) -> Option<[[usize; 3]; 4]> {
    let arm = |side| [Role::Shoulder(side), Role::Elbow(side), Role::Wrist(side)];
    let leg = |side| [Role::Hip(side), Role::Knee(side), Role::Ankle(side)];
    let roles = [arm(Side::Left), arm(Side::Right), leg(Side::Left), leg(Side::Right)];
    clip.body.is_humanoid().then(|| roles.map(|limb| limb.map(|role| clip.body.roles[&role])))
}

fn limb_angles(at: &[Vec3], limbs: &[[usize; 3]; 4]) -> [f32; 6] {
    let upper = limbs.map(|[top, middle, _]| at[middle] - at[top]);
    let lower = limbs.map(|[_, middle, end]| at[end] - at[middle]);
    let bends = chords(upper, lower);
    let spreads =
        chords([upper[0], lower[0], upper[2], lower[2]], [upper[1], lower[1], upper[3], lower[3]]);
    let [elbows, knees] = [0, 2].map(|left| 0.5 * (bends[left] + bends[left + 1]));
    [elbows, spreads[0], spreads[1], knees, spreads[2], spreads[3]]
}

/// The distance between each pair of directions on the unit sphere. Pairs come together so that the
/// square roots are taken in one vector instruction.
fn chords<const N: usize>(a: [Vec3; N], b: [Vec3; N]) -> [f32; N] {
    let dots: [f32; N] = std::array::from_fn(|i| a[i].dot(&b[i]));
    let squares: [f32; N] = std::array::from_fn(|i| a[i].norm_squared() * b[i].norm_squared());
    std::array::from_fn(|i| (2.0 - 2.0 * dots[i] / (squares[i] + 1e-20).sqrt()).max(0.0).sqrt())
}

/// For a body that is not humanoid: every bend between two bones, pooled into the arms' channels by
/// how far the joint is from the tip of its chain. Both sides fall into the same channel.
struct Bends {
    /// A joint's parent, the joint and its child; then the channel and the weight.
    bends: Vec<([usize; 3], usize, f32)>,
}

impl Bends {
    fn of(clip: &Clip) -> Self {
        let skeleton = clip.skeleton();
        let mut heights = vec![0; skeleton.len()];
        let mut bends = Vec::new();
        for child in (1..skeleton.len()).rev() {
            let Some(joint) = skeleton[child].parent else { continue };
            heights[joint] = heights[joint].max(heights[child] + 1);
            // The bone from a dummy root to the hips is not part of the body.
            if let Some(parent) = skeleton[joint].parent.filter(|_| joint > clip.body.hips) {
                let length = skeleton[joint].offset.norm().min(skeleton[child].offset.norm());
                bends.push(([parent, joint, child], heights[child] % 3, length));
            }
        }
        let mut totals = [f32::MIN_POSITIVE; 3];
        bends.iter().for_each(|&(_, channel, length)| totals[channel] += length);
        bends.iter_mut().for_each(|(_, channel, length)| *length /= totals[*channel]);
        Self { bends }
    }

    fn angles(&self, at: &[Vec3]) -> [f32; 6] {
        let mut angles = [0.0; 6];
        for &([parent, joint, child], channel, weight) in &self.bends {
            angles[channel] +=
                weight * chords([at[joint] - at[parent]], [at[child] - at[joint]])[0];
        }
        angles
    }
}

/// Resamples to [`RATE_HZ`] through a cubic B-spline and then a 1-2-1 filter. Together they are
/// close to a Gaussian of 0.06 s, so the source's own rate leaves almost no trace.
struct Smoother {
    /// Weighted sums of the six channels and of 1, from one sample before the first.
    sums: Vec<[f32; 8]>,
    samples_per_frame: f64,
}

impl Smoother {
    fn new(samples: usize, samples_per_frame: f64) -> Self {
        Self { sums: vec![[0.0; 8]; samples + 4], samples_per_frame }
    }

    fn add(&mut self, frame: usize, [a, b, c, d, e, f]: [f32; 6]) {
        let time = frame as f64 * self.samples_per_frame;
        let (sample, t) = (time as usize, (time - (time as usize) as f64) as f32);
        let (s, values) = (1.0 - t, [a, b, c, d, e, f, 1.0, 0.0]);
        let inner = |t: f32| 4.0 + t * t * (3.0 * t - 6.0);
        let weights = [s * s * s, inner(t), inner(s), t * t * t];
        for (sums, weight) in self.sums[sample..].iter_mut().zip(weights) {
            *sums = std::array::from_fn(|i| sums[i] + weight * values[i]);
        }
    }

    fn finish(self) -> Vec<Sample> {
        let sample = |near: &[[f32; 8]]| {
            let sums: [f32; 8] =
                std::array::from_fn(|i| near[0][i] + 2.0 * near[1][i] + near[2][i]);
            let scale = PER_DEGREE.to_degrees() / sums[6];
            std::array::from_fn(|i| (sums[i] * scale + 0.5) as i16)
        };
        self.sums.windows(3).take(self.sums.len() - 4).map(sample).collect()
    }
}
