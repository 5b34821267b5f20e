//! Forward kinematics.

use multiversion::multiversion;

use super::{Poses, Skeleton};
use crate::math::lanes::{LANES, Lanes, Lanes3};
use crate::math::{Quat, Vec3};

/// Every joint's world position, frame-major.
#[multiversion(targets("x86_64+avx+avx2"))]
pub(crate) fn world_positions(skeleton: &Skeleton, poses: &Poses) -> Vec<Vec3> {
    world_positions_in_lanes(skeleton, poses)
}

#[inline(always)]
fn world_positions_in_lanes(skeleton: &Skeleton, poses: &Poses) -> Vec<Vec3> {
    let (joints, frames) = (skeleton.len(), poses.frames());
    let slots: Vec<Option<usize>> = (0..joints).map(|joint| poses.slot(joint)).collect();
    let mut positions = Vec::with_capacity(frames * joints);
    let mut world = vec![Placement::default(); joints];
    for first in (0..frames).step_by(LANES) {
        let rotations = Lanes::row_starts(first, frames, joints);
        let translations = Lanes::row_starts(first, frames, poses.translated_joints().len());
        for (index, joint) in skeleton.iter().enumerate() {
            let [x, y, z, w] =
                Lanes::gather(|lane| poses.rotations[rotations[lane] + index].coords.into());
            let position = match slots[index] {
                Some(slot) => {
                    Lanes::gather(|lane| poses.translations[translations[lane] + slot].into())
                }
                None => Lanes::gather(|_| joint.offset.into()),
            };
            let local = Placement { position: Lanes3(position), w, axis: Lanes3([x, y, z]) };
            world[index] = match joint.parent {
                Some(parent) => world[parent].carrying(&local),
                None => local,
            };
        }
        for lane in 0..LANES.min(frames - first) {
            positions.extend(world.iter().map(|joint| joint.position.lane(lane)));
        }
    }
    positions
}

/// A joint's position and rotation in eight frames.
#[derive(Clone, Copy, Default)]
struct Placement {
    position: Lanes3,
    /// The scalar part of the quaternion.
    w: Lanes,
    /// Its vector part.
    axis: Lanes3,
}

impl Placement {
    /// Takes `child` from this joint's space to the space that this joint is in.
    #[inline(always)]
    fn carrying(&self, child: &Self) -> Self {
        let (a, b) = (self.axis, child.axis);
        let across = a.cross(child.position);
        let across = across + across;
        Self {
            position: self.position + (across * self.w + a.cross(across) + child.position),
            w: self.w * child.w - a.0[0] * b.0[0] - a.0[1] * b.0[1] - a.0[2] * b.0[2],
            axis: b * self.w + a * child.w + a.cross(b),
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
            assert_eq!(got, world_positions_in_lanes(&skeleton, &poses));
        }
    }
}
