//! Forward kinematics.

use super::{Poses, Skeleton};
use crate::math::lanes::{Block, LANES, Lanes, Lanes3, LanesQuat, for_blocks};
use crate::math::{Quat, Vec3};

/// Every joint's world position, frame-major.
pub(crate) fn world_positions(skeleton: &Skeleton, poses: &Poses) -> Vec<Vec3> {
    let (joints, frames) = (skeleton.len(), poses.frames());
    let slots: Vec<Option<usize>> = (0..joints).map(|joint| poses.slot(joint)).collect();
    let mut positions = Vec::with_capacity(frames * joints);
    let mut world = vec![Placement::default(); joints];
    // Each position is stored as four numbers, of which the next position overwrites the last.
    let (mut rows, width) = (vec![0.0; LANES * (3 * joints + 1)], 3 * joints + 1);
    for_blocks(
        frames,
        #[inline(always)]
        |block| {
            for (index, joint) in skeleton.iter().enumerate() {
                let local = Placement::local(poses, block, index, slots[index], joint.offset);
                let placed = match joint.parent {
                    Some(parent) => world[parent].carrying(&local),
                    None => local,
                };
                world[index] = placed;
                let [x, y, z] = placed.position.0;
                for (lane, position) in Lanes::scatter([x, y, z, z]).iter().enumerate() {
                    rows[lane * width + 3 * index..][..4].copy_from_slice(position);
                }
            }
            for row in rows.chunks_exact(width).take(block.filled()) {
                positions.extend_from_slice(bytemuck::cast_slice(&row[..3 * joints]));
            }
        },
    );
    positions
}

/// A joint's position and rotation in eight frames.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    pub(crate) position: Lanes3,
    pub(crate) rotation: LanesQuat,
}

impl Placement {
    /// In its parent's space. `slot` is the joint's place among the translated ones.
    #[inline(always)]
    pub(super) fn local(
        poses: &Poses,
        block: Block,
        joint: usize,
        slot: Option<usize>,
        offset: Vec3,
    ) -> Self {
        let width = poses.translated_joints().len();
        let position = match slot {
            Some(slot) => block.vectors(|frame| poses.translations[frame * width + slot]),
            None => Lanes3::splat(offset),
        };
        Self { position, rotation: poses.rotations_in(block, joint) }
    }

    /// Takes `child` from this joint's space to the space that this joint is in.
    #[inline(always)]
    pub(super) fn carrying(&self, child: &Self) -> Self {
        Self {
            position: self.position + self.rotation * child.position,
            rotation: self.rotation * child.rotation,
        }
    }
}

/// Every joint's world rotation, frame-major: plain products down each chain, with no sign fixing.
pub(crate) fn world_rotations(skeleton: &Skeleton, poses: &Poses) -> Vec<Quat> {
    let mut world = poses.rotations.clone();
    for frame in world.chunks_exact_mut(skeleton.len()) {
        for (index, joint) in skeleton.iter().enumerate() {
            if let Some(parent) = joint.parent {
                frame[index] = frame[parent] * frame[index];
            }
        }
    }
    world
}

/// The plain twin of [`world_positions`].
#[cfg(any(test, feature = "bench"))]
pub(crate) fn one_frame_at_a_time(skeleton: &Skeleton, poses: &Poses) -> Vec<Vec3> {
    let rotations = world_rotations(skeleton, poses);
    let mut positions: Vec<Vec3> = Vec::new();
    for frame in 0..poses.frames() {
        let row = frame * skeleton.len();
        for (index, joint) in skeleton.iter().enumerate() {
            let local = poses.translation(skeleton, frame, index);
            let carried = |parent| positions[row + parent] + rotations[row + parent] * local;
            positions.push(joint.parent.map_or(local, carried));
        }
    }
    positions
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::lanes::plainly;
    use crate::motion::{Joint, Limits};

    #[test]
    fn any_number_of_frames_matches_the_plain_twin_with_any_instruction_set() {
        let scattered = |n: usize| Vec3::from_fn(|axis, _| libm::sinf((7 * n + axis * n) as f32));
        let parents = [None, Some(0), Some(1), Some(0), Some(2), Some(3), Some(4)];
        let joints = (0..7).map(|n| Joint::new(n.to_string(), parents[n], scattered(n))).collect();
        let skeleton = Skeleton::new(joints, &Limits::default(), &mut Vec::new()).unwrap();
        for frames in [0, 1, 7, 8, 9, 30] {
            let rotations = (0..7 * frames).map(|n| Quat::new(3.0 * scattered(n))).collect();
            let poses =
                Poses::new(7, rotations, vec![0, 2], (0..2 * frames).map(scattered).collect());
            let (got, want) =
                (world_positions(&skeleton, &poses), one_frame_at_a_time(&skeleton, &poses));
            assert_eq!(got.len(), want.len());
            assert!(got.iter().zip(&want).all(|(a, b)| (a - b).norm() < 2e-6), "{frames}");
            assert_eq!(got, plainly(|| world_positions(&skeleton, &poses)));
        }
    }
}
