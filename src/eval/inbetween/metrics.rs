//! The errors of one prediction.

use super::spectrum::{Spectrum, Transform};
use super::{Prediction, Window};
use crate::eval::summary::Tally;
use crate::math::{Quat, Vec3};
use crate::motion::{Poses, Role, Side, Skeleton, world_positions, world_rotations};

/// Leg lengths a second. A true foot that is slower than this is taken to be planted.
const PLANTED_SPEED: f32 = 0.15;

/// One window's errors at one gap.
#[derive(Clone, Debug)]
pub(super) struct Errors {
    pub(super) l2q: Tally,
    pub(super) l2p: Tally,
    pub(super) npss: Tally,
    /// Metres a second.
    pub(super) foot_skate: Tally,
    /// Metres. Empty unless the prediction has its own positions.
    pub(super) bone_length: Tally,
    /// For each hidden frame.
    pub(super) l2q_along: Vec<f64>,
    pub(super) l2p_along: Vec<f64>,
}

/// The hidden frames of a window in world space.
struct World {
    rotations: Vec<Quat>,
    positions: Vec<Vec3>,
    spectrum: Spectrum,
}

impl World {
    fn of(skeleton: &Skeleton, poses: &Poses, transform: &Transform) -> Self {
        let rotations = world_rotations(skeleton, poses);
        let spectrum = transform.spectrum(&rotations);
        Self { rotations, positions: world_positions(skeleton, poses), spectrum }
    }
}

/// The ground truth for one window and gap.
pub(super) struct Truth<'a> {
    window: Window<'a>,
    transform: &'a Transform,
    hidden: World,
    /// Positions in the frames on either side of the gap.
    ends: [Vec<Vec3>; 2],
}

impl<'a> Truth<'a> {
    pub(super) fn new(
        window: Window<'a>,
        context: usize,
        gap: usize,
        transform: &'a Transform,
    ) -> Self {
        let poses = window.poses(context..context + gap);
        let hidden = World::of(window.clip.skeleton(), &poses, transform);
        let ends = [context - 1, context + gap].map(|frame| window.positions_at(frame).collect());
        Self { window, transform, hidden, ends }
    }

    /// `prediction` is of the right size. `weights` scale the coordinates in L2P.
    pub(super) fn errors(&self, prediction: &Prediction, weights: &[f64]) -> Errors {
        let (skeleton, truth) = (self.window.clip.skeleton(), &self.hidden);
        let world = World::of(skeleton, &prediction.poses, self.transform);
        let own = prediction.positions.as_ref();
        let positions = own.unwrap_or(&world.positions);
        let l2q_along = norms(&world.rotations, &truth.rotations, &vec![1.0; 4 * skeleton.len()]);
        let l2p_along = norms(positions, &truth.positions, weights);
        let mean = |along: &[f64]| along.iter().copied().map(Tally::one).sum();
        Errors {
            l2q: mean(&l2q_along),
            l2p: mean(&l2p_along),
            npss: world.spectrum.distance(&truth.spectrum),
            foot_skate: self.foot_skate(positions),
            bone_length: own.map(|positions| self.bone_length(positions)).unwrap_or_default(),
            l2q_along,
            l2p_along,
        }
    }

    /// The level speed of ankles and toes while the true ones are planted. The steps into and out
    /// of the gap count, or standing still and then jumping to the target would be perfect.
    fn foot_skate(&self, positions: &[Vec3]) -> Tally {
        let clip = self.window.clip;
        let (fps, planted) = (clip.fps() as f32, PLANTED_SPEED * clip.body.leg_length);
        let velocities = |hidden: &[Vec3], joint: usize| {
            let inside = hidden[joint..].iter().step_by(clip.skeleton().len());
            let [before, after] = self.ends.each_ref().map(|end| [&end[joint]]);
            let path: Vec<&Vec3> = before.into_iter().chain(inside).chain(after).collect();
            path.windows(2).map(|step| (step[1] - step[0]) * fps).collect::<Vec<_>>()
        };
        let feet = Side::BOTH.into_iter().flat_map(|side| [Role::Ankle(side), Role::Toe(side)]);
        feet.filter_map(|role| clip.body.joint(role))
            .flat_map(|joint| {
                velocities(positions, joint)
                    .into_iter()
                    .zip(velocities(&self.hidden.positions, joint))
            })
            .filter(|(_, truly)| truly.norm() < planted)
            .map(|(velocity, _)| Tally::one(velocity.xz().cast::<f64>().norm()))
            .sum()
    }

    fn bone_length(&self, positions: &[Vec3]) -> Tally {
        let skeleton = self.window.clip.skeleton();
        let joints = skeleton.len();
        let of_bone = |index: usize| {
            let parent = index - index % joints + skeleton[index % joints].parent?;
            let length = |at: &[Vec3]| (at[index].cast::<f64>() - at[parent].cast()).norm();
            Some(Tally::one((length(positions) - length(&self.hidden.positions)).abs()))
        };
        (0..positions.len()).filter_map(of_bone).sum()
    }
}

/// For each frame, the length of the weighted difference. A frame has one value for each weight.
fn norms<T: bytemuck::Pod>(a: &[T], b: &[T], weights: &[f64]) -> Vec<f64> {
    let [a, b] = [a, b].map(|all| bytemuck::cast_slice::<T, f32>(all).chunks_exact(weights.len()));
    let norm = |(a, b): (&[f32], &[f32])| {
        let errors = a.iter().zip(b).map(|(&a, &b)| f64::from(a) - f64::from(b));
        let scaled = errors.zip(weights).map(|(error, weight)| error * weight);
        scaled.map(|error| error * error).sum::<f64>().sqrt()
    };
    a.zip(b).map(norm).collect()
}
