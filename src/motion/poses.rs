//! Local rotations and translations, frame by frame, in flat arrays.

use std::ops::Range;

use super::Skeleton;
use crate::math::lanes::{Block, LanesQuat};
use crate::math::{Quat, Vec3};

/// Frame-major arrays. Most joints stay at their offset, so only `translated_joints` have
/// translations.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Poses {
    joints: usize,
    translated_joints: Vec<usize>,
    /// One for each joint and frame, local to the parent.
    pub(crate) rotations: Vec<Quat>,
    /// One for each translated joint and frame, in the parent's space. They replace the joint's
    /// offset.
    pub(crate) translations: Vec<Vec3>,
}

impl Poses {
    /// `translated_joints` ascends and starts with joint 0.
    pub(crate) fn new(
        joints: usize,
        rotations: Vec<Quat>,
        translated_joints: Vec<usize>,
        translations: Vec<Vec3>,
    ) -> Self {
        debug_assert!(
            translated_joints.first() == Some(&0) && translated_joints.is_sorted_by(|a, b| a < b)
        );
        debug_assert_eq!(rotations.len() * translated_joints.len(), translations.len() * joints);
        Self { joints, translated_joints, rotations, translations }
    }

    pub(crate) fn frames(&self) -> usize {
        self.rotations.len() / self.joints
    }

    pub(crate) fn joints(&self) -> usize {
        self.joints
    }

    /// The joints that have translations, in the order that a frame holds them. The first is 0.
    pub(crate) fn translated_joints(&self) -> &[usize] {
        &self.translated_joints
    }

    /// The place of `joint` among the movers.
    pub(crate) fn slot(&self, joint: usize) -> Option<usize> {
        self.translated_joints.binary_search(&joint).ok()
    }

    pub(crate) fn rotations_at(&self, frame: usize) -> &[Quat] {
        &self.rotations[frame * self.joints..][..self.joints]
    }

    #[inline(always)]
    pub(crate) fn rotations_in(&self, block: Block, joint: usize) -> LanesQuat {
        block.rotations(|frame| self.rotations[frame * self.joints + joint])
    }

    #[inline(always)]
    pub(crate) fn set_rotations_in(&mut self, block: Block, joint: usize, rotations: LanesQuat) {
        block.store(&mut self.rotations[joint..], self.joints, rotations.each());
    }

    /// One for each mover.
    pub(crate) fn translations_at(&self, frame: usize) -> &[Vec3] {
        &self.translations[frame * self.translated_joints.len()..][..self.translated_joints.len()]
    }

    /// Where any joint sits in its parent's space, whether it moves or not.
    pub(crate) fn translation(&self, skeleton: &Skeleton, frame: usize, joint: usize) -> Vec3 {
        self.slot(joint).map_or(skeleton[joint].offset, |slot| self.translations_at(frame)[slot])
    }

    /// Restores each joint's sign continuity from frame to frame, after an edit.
    pub(crate) fn make_continuous(&mut self) {
        crate::math::make_continuous(&mut self.rotations, self.joints);
    }

    pub(crate) fn slice(&self, frames: Range<usize>) -> Self {
        Self {
            joints: self.joints,
            translated_joints: self.translated_joints.clone(),
            rotations: rows(&self.rotations, self.joints, &frames).to_vec(),
            translations: rows(&self.translations, self.translated_joints.len(), &frames).to_vec(),
        }
    }

    /// Makes `translated_joints` the joints with translations. A new one starts at its offset.
    pub(crate) fn set_translated_joints(
        &mut self,
        skeleton: &Skeleton,
        translated_joints: Vec<usize>,
    ) {
        if translated_joints == self.translated_joints {
            return;
        }
        let mut translations = Vec::with_capacity(self.frames() * translated_joints.len());
        for frame in 0..self.frames() {
            translations.extend(
                translated_joints.iter().map(|&joint| self.translation(skeleton, frame, joint)),
            );
        }
        *self = Self::new(
            self.joints,
            std::mem::take(&mut self.rotations),
            translated_joints,
            translations,
        );
    }
}

/// Some frames of a frame-major array that holds `width` entries a frame.
pub(super) fn rows<'a, T>(values: &'a [T], width: usize, frames: &Range<usize>) -> &'a [T] {
    &values[frames.start * width..frames.end * width]
}
