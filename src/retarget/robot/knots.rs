//! What the source asks of a robot, at about 30 knots a second. Lengths are in L, and Y is up.

use super::footing::{self, FootGoal};
use crate::math::{Quat, Vec3, aligning, direction, midpoint};
use crate::motion::{Clip, Contacts, Role, Side};
use crate::rig::Anatomy;
use crate::rig::axes::LimbAxes;
use crate::robot::Robot;

/// Knots a second. A faster clip is solved on every few frames, and interpolated.
pub(super) const KNOT_RATE: f64 = 30.0;
/// How much more a plainly bent limb's own plane counts than its calibrated hinge.
const BEND_WEIGHT: f32 = 6.0;
/// A joint may turn this many times as fast as the fastest bone of its limb, and this many radians a
/// second more. Near a gimbal lock it would otherwise spin to hold a direction.
const JOINT_PACE: [f32; 2] = [1.6, 3.6];

/// The frames that are knots: every `stride`, and the last.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub(super) stride: usize,
    pub(super) frames: usize,
    pub(super) fps: f64,
}

impl Grid {
    pub(super) fn of(clip: &Clip) -> Self {
        let stride = ((clip.fps() / KNOT_RATE).round() as usize).clamp(1, clip.frames());
        Self { stride, frames: clip.frames(), fps: clip.fps() }
    }

    pub(super) fn knots(&self) -> usize {
        (self.frames - 1).div_ceil(self.stride) + 1
    }

    pub(super) fn frame(&self, knot: usize) -> usize {
        (knot * self.stride).min(self.frames - 1)
    }

    /// From one knot to the next.
    pub(super) fn seconds(&self) -> f32 {
        (self.stride as f64 / self.fps) as f32
    }
}

/// Directions are of unit length, and rotations are anatomical frames.
#[derive(Clone, Default)]
pub(super) struct Knot {
    /// The middle of the hips. The robot's points are held relative to it, so that they stay precise.
    pub(super) origin: Vec3,
    /// From right to left.
    pub(super) hip_line: Vec3,
    pub(super) shoulder_line: Vec3,
    /// From hips to shoulders.
    pub(super) trunk: Vec3,
    pub(super) pelvis_up: Vec3,
    pub(super) head: Quat,
    /// As [`LimbAxes::all`].
    pub(super) limbs: [LimbGoal; 4],
    pub(super) feet: [FootGoal; 2],
}

#[derive(Clone, Copy, Default)]
pub(super) struct LimbGoal {
    pub(super) bones: [Vec3; 2],
    pub(super) hinge: Vec3,
    /// Of the foot or the hand.
    pub(super) end: Quat,
    /// Radians that a joint may turn since the knot before.
    pub(super) longest_step: f32,
}

impl Knot {
    /// High in the air, with knees and elbows bent and the arms clear of the body.
    pub(super) fn neutral() -> Self {
        let limb = |axes: LimbAxes| {
            let out = axes.along.x;
            let bones = if out == 0.0 {
                [[0.0, -1.0, 0.25], [0.0, -1.0, -0.25]]
            } else {
                [[0.6 * out, -1.0, 0.0], [0.4 * out, -0.7, 0.9]]
            };
            let bones = bones.map(|bone| direction(bone.into()));
            LimbGoal { bones, hinge: direction(bones[0].cross(&bones[1])), ..LimbGoal::default() }
        };
        let limbs = Vec::from_iter(LimbAxes::all().map(limb));
        let (left, up) = (Vec3::x(), Vec3::y());
        Self {
            origin: up * 10.0,
            hip_line: left,
            shoulder_line: left,
            trunk: up,
            pelvis_up: up,
            limbs: std::array::from_fn(|limb| limbs[limb]),
            feet: [FootGoal { up, forward: Vec3::z(), ..FootGoal::default() }; 2],
            ..Self::default()
        }
    }

    /// The turn from the neutral pose's trunk to this one's.
    pub(super) fn attitude(&self) -> Quat {
        aligning([Vec3::x(), Vec3::y()], [self.hip_line, self.trunk]).unwrap_or_default()
    }
}

/// `source` is a humanoid on a proper tree. Without `contacts` no foot is planted.
pub(super) fn knots(
    source: &Clip,
    anatomy: &Anatomy,
    contacts: Option<&Contacts>,
    robot: &Robot,
    grid: Grid,
) -> Vec<Knot> {
    let (body, skeleton) = (&source.body, source.skeleton());
    let pair = |role: fn(Side) -> Role| Side::BOTH.map(|side| body.roles[&role(side)]);
    let (hips, shoulders) = (pair(Role::Hip), pair(Role::Shoulder));
    let limbs = Vec::from_iter(
        LimbAxes::all().map(|axes| (axes, axes.roles.map(|role| body.roles[&role]))),
    );
    let head = body.joint(Role::Head).or(body.joint(Role::Chest)).unwrap_or(body.hips);
    // Actors in one take keep their distance, so their paths over the ground share one scale.
    let shared = source.provenance.cast_leg_m.unwrap_or(body.leg_length);
    let scale = Vec3::new(shared, body.leg_length, shared).map(f32::recip);

    let (mut world, mut knots) =
        (vec![Quat::identity(); skeleton.len()], Vec::with_capacity(grid.knots()));
    let mut before = world.clone();
    for frame in (0..grid.knots()).map(|knot| grid.frame(knot)) {
        let (local, at) = (source.poses().rotations_at(frame), source.positions_at(frame));
        std::mem::swap(&mut world, &mut before);
        for (index, joint) in skeleton.iter().enumerate() {
            world[index] = joint.parent.map_or(local[index], |parent| world[parent] * local[index]);
        }
        let frame_of = |joint: usize| world[joint] * anatomy.frames[joint];
        let limb = |limb: usize| {
            let (axes, joints @ [upper, middle, end]) = limbs[limb];
            let bones = [at[middle] - at[upper], at[end] - at[middle]].map(direction);
            // Of a thigh's or upper arm's joints, only the last has all of the bone's roll.
            let known = frame_of(skeleton[middle].parent.unwrap_or(upper)) * axes.hinge;
            let normal = bones[0].cross(&bones[1]);
            let hinge = known + normal * BEND_WEIGHT * normal.dot(&known).max(0.0);
            let turn = |joint: usize| 2.0 * (before[joint].inverse() * world[joint]).imag().norm();
            let fastest =
                if frame == 0 { 0.0 } else { joints.map(turn).into_iter().fold(0.0, f32::max) };
            let longest_step = JOINT_PACE[0] * fastest + JOINT_PACE[1] * grid.seconds();
            LimbGoal {
                bones,
                hinge: direction(hinge - bones[0] * bones[0].dot(&hinge)),
                end: frame_of(end),
                longest_step,
            }
        };
        knots.push(Knot {
            origin: midpoint(at, hips).component_mul(&scale),
            hip_line: direction(at[hips[0]] - at[hips[1]]),
            shoulder_line: direction(at[shoulders[0]] - at[shoulders[1]]),
            trunk: direction(midpoint(at, shoulders) - midpoint(at, hips)),
            pelvis_up: frame_of(body.hips) * Vec3::y(),
            head: frame_of(head),
            limbs: std::array::from_fn(limb),
            feet: Default::default(),
        });
    }
    footing::add(&mut knots, source, anatomy, contacts, robot, (grid, scale));
    knots
}
