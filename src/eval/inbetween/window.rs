//! Stretches of a clip, centred and turned. A window holds no frames until it is asked for them.

use std::ops::Range;

use super::{Facing, Protocol};
use crate::math::{Quat, Vec3, from_wxyz, horizontal};
use crate::motion::{Clip, Poses};
use crate::rig;

/// The level part of a unit axis under which its heading is rounding error.
const LEAST_LEVEL: f32 = 1e-5;

/// Known by its clip's id and its first frame. Its methods count frames from that one.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a> {
    pub(crate) clip: &'a Clip,
    pub(crate) start: usize,
    pub(crate) length: usize,
    /// On the ground, in the clip's space.
    centre: Vec3,
    /// `None` if the facing rule gives no direction.
    turn: Option<Quat>,
}

impl<'a> Window<'a> {
    /// A window that would end on the clip's last frame is left out, as in the reference.
    pub(crate) fn all(
        clip: &'a Clip,
        length: usize,
        stride: usize,
        protocol: &'a Protocol,
    ) -> impl Iterator<Item = Self> + 'a {
        let starts = (0..clip.frames().saturating_sub(length)).step_by(stride);
        starts.map(move |start| Self::new(clip, start, length, protocol))
    }

    /// The window must lie within the clip and hold the protocol's context.
    pub(crate) fn new(clip: &'a Clip, start: usize, length: usize, protocol: &Protocol) -> Self {
        let hips = |frame| clip.positions_at(frame)[clip.body.hips];
        let centre = mean_on_ground((start..start + length).map(hips));
        let frame = start + protocol.context - 1;
        let forward = match protocol.facing {
            Facing::Auto | Facing::RootAxis => level(root_axis(clip, frame)),
            Facing::Anatomical => rig::facing(clip, frame),
            Facing::None => Some(Vec3::x()),
        };
        Self { clip, start, length, centre, turn: forward.map(turn_to_x) }
    }

    pub(super) fn has_heading(&self) -> bool {
        self.turn.is_some()
    }

    /// Local rotations and translations, with joint 0 in the window's space.
    pub(crate) fn poses(&self, frames: Range<usize>) -> Poses {
        let mut poses = self.clip.poses().slice(self.start + frames.start..self.start + frames.end);
        let (turn, joints, translated_joints) =
            (self.turn(), poses.joints(), poses.translated_joints().len());
        poses.rotations.iter_mut().step_by(joints).for_each(|root| *root = turn * *root);
        poses
            .translations
            .iter_mut()
            .step_by(translated_joints)
            .for_each(|root| *root = self.place(root));
        poses
    }

    /// Every joint's position in one frame, in the window's space.
    pub(crate) fn positions_at(&self, frame: usize) -> impl Iterator<Item = Vec3> {
        self.clip.positions_at(self.start + frame).iter().map(|at| self.place(at))
    }

    fn turn(&self) -> Quat {
        self.turn.unwrap_or_else(Quat::identity)
    }

    fn place(&self, point: &Vec3) -> Vec3 {
        self.turn() * (point - self.centre)
    }
}

/// The hips' own +Y axis.
pub(super) fn root_axis(clip: &Clip, frame: usize) -> Vec3 {
    clip.world_rotation(frame, clip.body.hips) * Vec3::y()
}

pub(crate) fn mean_on_ground(points: impl ExactSizeIterator<Item = Vec3>) -> Vec3 {
    let count = points.len() as f64;
    let mean = points.map(|point| point.cast::<f64>()).sum::<nalgebra::Vector3<f64>>() / count;
    Vec3::new(mean.x as f32, 0.0, mean.z as f32)
}

pub(crate) fn level(axis: Vec3) -> Option<Vec3> {
    horizontal(axis).try_normalize(LEAST_LEVEL)
}

pub(crate) fn turn_to_x(forward: Vec3) -> Quat {
    let half = 0.5 * libm::atan2(forward.z.into(), forward.x.into());
    from_wxyz([libm::cos(half) as f32, 0.0, libm::sin(half) as f32, 0.0])
}
