//! A skeleton measured on a bounded sample of its frames.
//!
//! Nothing here looks at joint axes, and the rest pose only when asked: on many rigs they mean
//! nothing.

use std::sync::OnceLock;

use super::names::{self, Name};
use crate::math::{Quat, Vec3, stats};
use crate::motion::{Poses, Skeleton, Skin, world_positions, world_rotations};

/// Frames. Enough for a steady mean, and few enough to cost microseconds.
const SAMPLE: usize = 64;

/// Joints in two arms and two legs. With fewer beside its controls, the controls are the body.
const FEWEST_IN_A_BODY: usize = 12;

/// One pose of a surveyed skeleton.
#[derive(Clone, Copy)]
pub(super) enum Posed {
    /// Counted within the sample.
    Frame(usize),
    Rest,
}

/// Lengths are in the unit of the skeleton and poses that it was made from.
pub(super) struct Survey<'a> {
    pub(super) skeleton: &'a Skeleton,
    pub(super) skin: Option<&'a Skin>,
    poses: Poses,
    positions: Vec<Vec3>,
    /// World rotations. Plain rigs never need these or `rest`, so both are made on first use.
    rotations: OnceLock<Vec<Quat>>,
    rest: OnceLock<(Vec<Vec3>, Vec<Quat>)>,
    named_as_controls: OnceLock<Vec<bool>>,
    named_as_props: Vec<OnceLock<bool>>,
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
        let (rotations, rest, named_as_controls) = Default::default();
        Self {
            skeleton,
            skin: None,
            poses,
            positions,
            rotations,
            rest,
            named_as_controls,
            named_as_props: vec![OnceLock::new(); skeleton.len()],
            bone,
            reach,
            children,
        }
    }

    pub(super) fn with_skin(self, skin: Option<&'a Skin>) -> Self {
        Self { skin, ..self }
    }

    pub(super) fn name(&self, joint: usize) -> &str {
        &self.skeleton[joint].name
    }

    /// Whether a joint is named as an animator's control, and is not known to move the mesh.
    pub(super) fn is_control(&self, joint: usize) -> bool {
        let by_name = self.named_as_controls.get_or_init(|| {
            let mut named =
                Vec::from_iter(self.skeleton.iter().map(|own| names::is_control(&own.name)));
            if named.iter().filter(|&&named| !named).count() < FEWEST_IN_A_BODY {
                named.fill(false);
            }
            named
        });
        by_name[joint] && self.deforms(joint) != Some(true)
    }

    pub(super) fn is_prop(&self, joint: usize) -> bool {
        *self.named_as_props[joint].get_or_init(|| Name::new(self.name(joint)).has(names::PROP))
    }

    /// Whether a joint moves any vertex, if the file has a skin that tells.
    pub(super) fn deforms(&self, joint: usize) -> Option<bool> {
        self.skin?.joints.get(self.name(joint)).map_or(Some(false), |joint| joint.deforms)
    }

    /// The sampled frames, as poses.
    pub(super) fn poses(&self) -> &Poses {
        &self.poses
    }

    pub(super) fn sampled(&self) -> impl ExactSizeIterator<Item = Posed> + Clone + use<> {
        (0..self.poses.frames()).map(Posed::Frame)
    }

    /// The sampled frames, then the rest pose.
    pub(super) fn every_pose(&self) -> impl Iterator<Item = Posed> + Clone + use<> {
        self.sampled().chain([Posed::Rest])
    }

    /// The world positions of all joints.
    pub(super) fn at(&self, pose: Posed) -> &[Vec3] {
        let joints = self.skeleton.len();
        match pose {
            Posed::Frame(frame) => &self.positions[frame * joints..][..joints],
            Posed::Rest => &self.rest().0,
        }
    }

    /// A joint's world rotation.
    pub(super) fn turn(&self, pose: Posed, joint: usize) -> Quat {
        let all = || self.rotations.get_or_init(|| world_rotations(self.skeleton, &self.poses));
        match pose {
            Posed::Frame(frame) => all()[frame * self.skeleton.len() + joint],
            Posed::Rest => self.rest().1[joint],
        }
    }

    /// The world position of a point that is given in a joint's space.
    pub(super) fn point(&self, pose: Posed, joint: usize, offset: Vec3) -> Vec3 {
        let origin = self.at(pose)[joint];
        if offset == Vec3::zeros() { origin } else { origin + self.turn(pose, joint) * offset }
    }

    /// Where `joint` is in the space of `other`.
    pub(super) fn seen_from(&self, pose: Posed, other: usize, joint: usize) -> Vec3 {
        self.turn(pose, other).inverse() * (self.at(pose)[joint] - self.at(pose)[other])
    }

    /// The median over the sample of a measure of a pose.
    pub(super) fn median(&self, measure: impl Fn(Posed) -> f32) -> f32 {
        stats::median(&mut self.sampled().map(measure).collect::<Vec<_>>()).unwrap_or_default()
    }

    fn rest(&self) -> &(Vec<Vec3>, Vec<Quat>) {
        self.rest.get_or_init(|| {
            let skeleton = self.skeleton;
            let rotations = skeleton.iter().map(|joint| joint.rest_rotation).collect();
            let pose = Poses::new(skeleton.len(), rotations, vec![0], vec![skeleton[0].offset]);
            (world_positions(skeleton, &pose), world_rotations(skeleton, &pose))
        })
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
