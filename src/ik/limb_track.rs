//! A limb through a whole clip, posed and turned eight frames at a time.

use super::Limb;
use super::two_bones::{Solutions, TwoBones};
use crate::math::Quat;
use crate::math::lanes::{Block, Lanes3, LanesQuat, for_blocks};
use crate::motion::{Clip, Lineage, Placement, Poses};

/// A limb in world space, in one block of frames.
pub(crate) struct LimbBlock {
    pub(crate) bones: TwoBones,
    /// Of the root, the middle joint and the tip.
    rotations: [LanesQuat; 3],
}

impl Limb {
    /// The limb in each block. Only the joints that lead to it are posed.
    pub(crate) fn track(&self, clip: &Clip) -> Vec<LimbBlock> {
        let parts =
            [(None, self.root), (Some(self.root), self.middle), (Some(self.middle), self.tip)]
                .map(|(top, joint)| Lineage::below(clip, top, joint));
        let mut track = Vec::with_capacity(Block::count(clip.frames()));
        for_blocks(
            clip.frames(),
            #[inline(always)]
            |block| {
                let mut joints = [Placement::default(); 3];
                let mut above = Placement::default();
                for (joint, part) in joints.iter_mut().zip(&parts) {
                    above = part.placement(clip.poses(), block, above);
                    *joint = above;
                }
                let [root, middle, tip] = joints;
                let hinge = root.rotation * Lanes3::splat(self.hinge);
                track.push(LimbBlock {
                    bones: TwoBones::new([root.position, middle.position, tip.position], hinge),
                    rotations: [root.rotation, middle.rotation, tip.rotation],
                });
            },
        );
        track
    }

    /// Turns the joints as `solved` from `now`. The tip's world rotation changes by `tip_turn` alone.
    #[inline(always)]
    pub(crate) fn apply_to_block(
        &self,
        poses: &mut Poses,
        block: Block,
        now: &LimbBlock,
        solved: &Solutions,
        tip_turn: LanesQuat,
    ) {
        let turns = [solved.swing, solved.bend, (solved.swing * solved.bend).inverse() * tip_turn];
        for (place, joint) in [self.root, self.middle, self.tip].into_iter().enumerate() {
            turn_block(poses, block, joint, now.rotations[place], turns[place]);
        }
    }
}

/// Applies a world-space rotation to a joint and its descendants, in every frame.
pub(crate) fn rotate_track(clip: &mut Clip, joint: usize, by: &[Quat]) {
    let (lineage, poses) = (Lineage::of(clip, joint), clip.poses_mut());
    for_blocks(
        by.len(),
        #[inline(always)]
        |block| {
            let world = lineage.rotation(poses, block);
            turn_block(poses, block, joint, world, block.rotations(|frame| by[frame]));
        },
    );
}

/// The same in one block, for a joint whose `world` rotation is known.
#[inline(always)]
pub(crate) fn turn_block(
    poses: &mut Poses,
    block: Block,
    joint: usize,
    world: LanesQuat,
    by: LanesQuat,
) {
    let own = LanesQuat { w: by.w, axis: world.inverse() * by.axis };
    let turned = (poses.rotations_in(block, joint) * own).normalized();
    poses.set_rotations_in(block, joint, turned);
}
