//! A skeleton measured on a bounded sample of its frames.
//!
//! Nothing here looks at the zero pose or at joint axes, which mean nothing on many rigs.

use crate::math::{Quat, Vec3, stats};
use crate::motion::{Poses, Skeleton, Skin, world_positions};

/// Frames. Enough for a steady mean, and few enough to cost microseconds.
const SAMPLE: usize = 64;

/// Lengths are in the unit of the skeleton and poses that it was made from.
pub(super) struct Survey<'a> {
    pub(super) skeleton: &'a Skeleton,
    pub(super) skin: Option<&'a Skin>,
    poses: Poses,
    positions: Vec<Vec3>,
    /// Each joint's usual distance from its parent; 0 for the root.
    pub(super) bone: Vec<f32>,
    /// The length of the longest chain below each joint.
    pub(super) reach: Vec<f32>,
    /// Each joint's children, the one that reaches furthest first.
    pub(super) children: Vec<Vec<usize>>,
}

impl<'a> Survey<'a> {
    pub(super) fn of(skeleton: &'a Skeleton, poses: &Poses) -> Self {
        let poses = sample(poses);
        let mut bone: Vec<f32> = skeleton.iter().map(|joint| joint.offset.norm()).collect();
        for (slot, &joint) in poses.translated_joints().iter().enumerate() {
            let lengths =
                (0..poses.frames()).map(|frame| poses.translations_at(frame)[slot].norm());
            bone[joint] = stats::median(&mut lengths.collect::<Vec<_>>()).unwrap_or_default();
        }
        bone[0] = 0.0;

        let mut reach = vec![0.0; skeleton.len()];
        let mut children: Vec<Vec<usize>> = vec![Vec::new(); skeleton.len()];
        for (index, joint) in skeleton.iter().enumerate().rev() {
            let extent = |child: usize| bone[child] + reach[child];
            children[index].sort_by(|&a, &b| extent(b).total_cmp(&extent(a)).then(a.cmp(&b)));
            // Exporters make End Sites up, so one counts for half, and never outgrows its bone.
            let tip = joint.end_site.map_or(0.0, |tip| 0.5 * tip.norm().min(bone[index]));
            reach[index] = children[index].first().map_or(tip, |&child| extent(child));
            if let Some(parent) = joint.parent {
                children[parent].push(index);
            }
        }
        let positions = world_positions(skeleton, &poses);
        Self { skeleton, skin: None, poses, positions, bone, reach, children }
    }

    pub(super) fn with_skin(self, skin: Option<&'a Skin>) -> Self {
        Self { skin, ..self }
    }

    pub(super) fn name(&self, joint: usize) -> &str {
        &self.skeleton[joint].name
    }

    /// The world positions of all joints, for each sampled frame.
    pub(super) fn frames(&self) -> impl ExactSizeIterator<Item = &[Vec3]> {
        self.positions.chunks_exact(self.skeleton.len())
    }

    /// The mean over the sample of a measure of world positions.
    pub(super) fn mean(&self, measure: impl Fn(&[Vec3]) -> f32) -> f32 {
        self.frames().map(measure).sum::<f32>() / self.frames().len() as f32
    }

    pub(super) fn distance(&self, a: usize, b: usize) -> f32 {
        self.mean(|at| (at[a] - at[b]).norm())
    }

    /// A vector of a joint's space in world space, in one frame of the sample.
    pub(super) fn in_world(&self, frame: usize, joint: usize, vector: Vec3) -> Vec3 {
        let local: &[Quat] = self.poses.rotations_at(frame);
        self.skeleton.ancestors(joint).fold(vector, |vector, joint| local[joint] * vector)
    }

    /// `start`, then the child that reaches furthest, and so on. This skips helper joints.
    pub(super) fn chain(&self, start: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(start), |&joint| self.children[joint].first().copied())
    }

    /// `top` and all below it, parents first.
    pub(super) fn subtree(&self, top: usize) -> Vec<usize> {
        let mut joints = vec![top];
        let mut next = 0;
        while let Some(&joint) = joints.get(next) {
            joints.extend(&self.children[joint]);
            next += 1;
        }
        joints
    }

    /// Whether `joint` is `top` or lies below it.
    pub(super) fn is_ancestor(&self, top: usize, joint: usize) -> bool {
        self.skeleton.ancestors(joint).any(|above| above == top)
    }

    /// The lowest common ancestor.
    pub(super) fn common_ancestor(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            (a, b) = (a.min(b), self.skeleton[a.max(b)].parent.unwrap_or(0));
        }
        a
    }

    /// The length of the bones between two joints, which no pose changes.
    pub(super) fn path_length(&self, a: usize, b: usize) -> f32 {
        let top = self.common_ancestor(a, b);
        let up_from = |joint| self.skeleton.ancestors(joint).take_while(move |&above| above != top);
        up_from(a).chain(up_from(b)).map(|joint| self.bone[joint]).sum()
    }
}

/// The middle frames of equal stretches, which leaves out a long clip's calibration frame.
fn sample(poses: &Poses) -> Poses {
    let count = poses.frames().min(SAMPLE);
    let mut rotations = Vec::with_capacity(count * poses.joints());
    let mut translations = Vec::with_capacity(count * poses.translated_joints().len());
    for frame in (0..count).map(|i| (2 * i + 1) * poses.frames() / (2 * count)) {
        rotations.extend_from_slice(poses.rotations_at(frame));
        translations.extend_from_slice(poses.translations_at(frame));
    }
    Poses::new(poses.joints(), rotations, poses.translated_joints().to_vec(), translations)
}
