//! Windows of a clip, centred and turned. A window borrows its clip and copies frames on demand.

use std::ops::Range;

use super::Protocol;
use crate::features::{Facing, Placement, heading_of};
use crate::math::Vec3;
use crate::motion::{Clip, Isometry, Poses};
use crate::rig;

/// Known by its clip's id and its first frame. Its methods count frames from that one.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a> {
    pub(crate) clip: &'a Clip,
    pub(crate) start: usize,
    pub(crate) length: usize,
    placement: Placement,
    /// False if the facing rule gives no direction, so that the window is centred but not turned.
    has_heading: bool,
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
        let frame = start + protocol.context - 1;
        let forward = match protocol.facing {
            Facing::Auto | Facing::RootAxis => heading_of(root_axis(clip, frame)),
            Facing::Anatomical => rig::facing(clip, frame),
            Facing::None => Some(Vec3::x()),
        };
        let placement = Placement::aligning((start..start + length).map(hips), forward);
        Self { clip, start, length, placement, has_heading: forward.is_some() }
    }

    pub(super) fn has_heading(&self) -> bool {
        self.has_heading
    }

    /// Local rotations and translations, with joint 0 in the window's space.
    pub(crate) fn poses(&self, frames: Range<usize>) -> Poses {
        let mut poses = self.clip.poses().slice(self.start + frames.start..self.start + frames.end);
        let (joints, translated) = (poses.joints(), poses.translated_joints().len());
        for root in poses.rotations.iter_mut().step_by(joints) {
            *root = self.placement.rotation(root);
        }
        for root in poses.translations.iter_mut().step_by(translated) {
            *root = self.placement.point(*root);
        }
        poses
    }

    /// Every joint's position in one frame, in the window's space.
    pub(crate) fn positions_at(&self, frame: usize) -> impl Iterator<Item = Vec3> {
        self.clip.positions_at(self.start + frame).iter().map(|&at| self.placement.point(at))
    }
}

/// The hips' own +Y axis.
pub(super) fn root_axis(clip: &Clip, frame: usize) -> Vec3 {
    clip.world_rotation(frame, clip.body.hips) * Vec3::y()
}
