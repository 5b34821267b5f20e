//! A robot's degrees of freedom, and the way between its joint angles and a clip's poses.
//!
//! Rotations stay the one truth. The `joint_angles` column follows from them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Channel, Clip, Column, Mirror, Poses, Quantity, Skeleton, Space};
use crate::math::{Quat, Vec3, from_axis_angle, make_continuous, unwrapped};

const JOINT_ANGLES: &str = "joint_angles";

/// What makes a skeleton a robot's. Joint 0 floats, and a joint with no [`Dof`] is fixed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mechanism {
    /// In the order of the model's file. There is at least one.
    pub(crate) dofs: Vec<Dof>,
    /// The joints that are the model's links, in its order. The root is the first.
    pub(crate) links: Vec<RigidLink>,
    /// The robot's plane of symmetry in the root's space: its unit normal, and its distance along that.
    pub(crate) midplane: ([f32; 3], f32),
}

/// A hinge or a slide. Its values are in radians or metres.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dof {
    pub(crate) name: String,
    /// The joint of the skeleton that it moves, which no other does.
    pub(crate) joint: usize,
    pub(crate) kind: DofKind,
    /// Of unit length, in that joint's space.
    pub(crate) axis: [f32; 3],
    /// Its value in the rest pose.
    pub(crate) rest: f32,
    pub(crate) range: Option<[f32; 2]>,
    /// In a second.
    pub(crate) max_speed: Option<f32>,
    /// The leader that it mimics, which mimics none.
    pub(crate) mimics: Option<Coupling>,
    /// What gives its value in a mirror image.
    pub(crate) mirror: Option<Coupling>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DofKind {
    Hinge,
    Slide,
}

/// A value that is `factor` times that of another degree of freedom, plus `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Coupling {
    pub(crate) dof: usize,
    pub(crate) factor: f32,
    pub(crate) offset: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RigidLink {
    pub(crate) joint: usize,
    /// In the joint's space.
    pub(crate) centre_of_mass: [f32; 3],
}

impl Coupling {
    pub(crate) fn value(&self, angles: &[f32]) -> f32 {
        self.factor * angles[self.dof] + self.offset
    }
}

impl Dof {
    /// How far `value` is outside the range.
    pub(crate) fn excess(&self, value: f32) -> f32 {
        self.range.map_or(0.0, |[low, high]| (low - value).max(value - high).max(0.0))
    }
}

impl Mechanism {
    /// Whether every index is one of this mechanism or of a skeleton with so many joints.
    pub(crate) fn fits(&self, joints: usize) -> bool {
        let couplings = self.dofs.iter().flat_map(|dof| [dof.mimics, dof.mirror]).flatten();
        !self.dofs.is_empty()
            && self.links.first().is_some_and(|root| root.joint == 0)
            && self.links.iter().all(|link| link.joint < joints)
            && self.dofs.iter().all(|dof| (1..joints).contains(&dof.joint))
            && couplings.into_iter().all(|coupling| coupling.dof < self.dofs.len())
    }

    /// Gives each mimic in one frame's `angles` its value.
    pub(crate) fn follow_leaders(&self, angles: &mut [f32]) {
        for (index, dof) in self.dofs.iter().enumerate() {
            angles[index] = dof.mimics.map_or(angles[index], |leader| leader.value(angles));
        }
    }

    /// `roots` has the root's position and rotation in each frame, and `angles` is frame-major.
    pub(crate) fn poses(
        &self,
        skeleton: &Skeleton,
        roots: &[(Vec3, Quat)],
        angles: &[f32],
    ) -> Poses {
        let slides = self.dofs.iter().filter(|dof| dof.kind == DofKind::Slide);
        let mut translated: Vec<usize> = slides.map(|dof| dof.joint).chain([0]).collect();
        translated.sort_unstable();
        translated.dedup();
        let turns = Vec::from_iter(skeleton.iter().map(|joint| joint.rest_rotation));
        let shifts = Vec::from_iter(translated.iter().map(|&joint| skeleton[joint].offset));
        let (mut rotations, mut translations) =
            (turns.repeat(roots.len()), shifts.repeat(roots.len()));
        let frames = rotations
            .chunks_exact_mut(turns.len())
            .zip(translations.chunks_exact_mut(shifts.len()));
        for ((turns, shifts), (root, angles)) in
            frames.zip(roots.iter().zip(angles.chunks_exact(self.dofs.len())))
        {
            (shifts[0], turns[0]) = *root;
            for (dof, angle) in self.dofs.iter().zip(angles) {
                let (axis, by) = (Vec3::from(dof.axis), angle - dof.rest);
                match translated.binary_search(&dof.joint) {
                    Ok(slot) => shifts[slot] += turns[dof.joint] * axis * by,
                    Err(_) => turns[dof.joint] *= from_axis_angle(axis, by),
                }
            }
        }
        make_continuous(&mut rotations, skeleton.len());
        Poses::new(skeleton.len(), rotations, translated, translations)
    }

    /// The column that holds these `angles`.
    pub(crate) fn column(&self, angles: Vec<f32>) -> Column {
        let meaning = "radians or metres of each of the skeleton's `mechanism.dofs`";
        let kind = (Quantity::Scalar, Space::Body, Mirror::Dofs);
        Column {
            channel: Channel::floats(JOINT_ANGLES, &[self.dofs.len()], kind, meaning),
            values: angles,
        }
    }
}

impl Clip {
    /// A robot's mechanism and its joint angles, frame-major.
    pub(crate) fn joint_angles(&self) -> Option<(&Arc<Mechanism>, &[f32])> {
        let mechanism = self.mechanism.as_ref()?;
        let column =
            self.annotations.columns.iter().find(|own| own.channel.name == JOINT_ANGLES)?;
        (column.values.len() == self.frames() * mechanism.dofs.len())
            .then_some((mechanism, &column.values))
    }

    /// The root's position and rotation in each frame.
    pub(crate) fn root_poses(&self) -> Vec<(Vec3, Quat)> {
        let root =
            |frame| (self.poses().translations_at(frame)[0], self.poses().rotations_at(frame)[0]);
        (0..self.frames()).map(root).collect()
    }

    /// Poses a robot. There are as many `roots` as it has frames.
    pub(crate) fn set_joint_angles(&mut self, roots: &[(Vec3, Quat)], angles: Vec<f32>) {
        let Some(mechanism) = self.mechanism.clone() else { return };
        *self.poses_mut() = mechanism.poses(self.skeleton(), roots, &angles);
        self.annotations.set_column(mechanism.column(angles));
    }

    /// Reads a robot's angles from its poses again, after those were filtered or blended. A filter
    /// overshoots, so each angle is held to the span that it had.
    pub(crate) fn refresh_joint_angles(&mut self) {
        let Some((mechanism, before)) = self.joint_angles() else { return };
        let (width, skeleton, mut angles) =
            (mechanism.dofs.len(), self.skeleton(), before.to_vec());
        for (index, dof) in mechanism.dofs.iter().enumerate() {
            let (joint, axis) = (&skeleton[dof.joint], Vec3::from(dof.axis));
            let own = || before.iter().copied().skip(index).step_by(width);
            let (least, most) = (own().fold(f32::MAX, f32::min), own().fold(f32::MIN, f32::max));
            for (frame, angle) in angles.iter_mut().skip(index).step_by(width).enumerate() {
                let value = match dof.kind {
                    DofKind::Slide => {
                        let shift =
                            self.poses().translation(skeleton, frame, dof.joint) - joint.offset;
                        dof.rest + shift.dot(&(joint.rest_rotation * axis))
                    }
                    DofKind::Hinge => {
                        let turn = joint.rest_rotation.inverse()
                            * self.poses().rotations_at(frame)[dof.joint];
                        let value = dof.rest + 2.0 * libm::atan2f(turn.imag().dot(&axis), turn.w);
                        unwrapped(value, *angle)
                    }
                };
                *angle = value.max(least).min(most);
            }
        }
        angles.chunks_exact_mut(width).for_each(|frame| mechanism.follow_leaders(frame));
        self.set_joint_angles(&self.root_poses(), angles);
    }
}
