//! Forward kinematics.

use super::{Poses, Skeleton};
use crate::math::{Quat, Vec3};

/// Every joint's world position, frame-major.
pub(crate) fn world_positions(skeleton: &Skeleton, poses: &Poses) -> Vec<Vec3> {
    let joints = skeleton.len();
    let slots: Vec<Option<usize>> = (0..joints).map(|joint| poses.slot(joint)).collect();
    let mut positions = vec![Vec3::zeros(); poses.rotations.len()];
    let mut world = vec![Quat::identity(); joints];
    for (frame, positions) in positions.chunks_exact_mut(joints).enumerate() {
        let (local, moved) = (poses.rotations_at(frame), poses.translations_at(frame));
        for (index, joint) in skeleton.iter().enumerate() {
            let translation = slots[index].map_or(joint.offset, |slot| moved[slot]);
            (positions[index], world[index]) = match joint.parent {
                Some(parent) => {
                    (positions[parent] + world[parent] * translation, world[parent] * local[index])
                }
                None => (translation, local[index]),
            };
        }
    }
    positions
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
