//! Forward kinematics of one joint, eight frames at a time.

use super::kinematics::Placement;
use super::{Clip, Poses};
use crate::math::Vec3;
use crate::math::lanes::{Block, LanesQuat};

/// The joints that lead down to one joint, the topmost first. It holds for as long as the clip
/// keeps its skeleton and its translated joints.
pub(crate) struct Lineage(Vec<Link>);

struct Link {
    joint: usize,
    slot: Option<usize>,
    offset: Vec3,
}

impl Lineage {
    /// From the root to `joint`.
    pub(crate) fn of(clip: &Clip, joint: usize) -> Self {
        Self::below(clip, None, joint)
    }

    /// From the child of `top` to `joint`.
    pub(crate) fn below(clip: &Clip, top: Option<usize>, joint: usize) -> Self {
        let (skeleton, poses) = (clip.skeleton(), clip.poses());
        let joints = skeleton.ancestors(joint).take_while(|&above| Some(above) != top);
        let link = |joint| Link { joint, slot: poses.slot(joint), offset: skeleton[joint].offset };
        let mut links: Vec<Link> = joints.map(link).collect();
        links.reverse();
        Self(links)
    }

    /// The last joint's rotation, in the space of the joint above the first.
    #[inline(always)]
    pub(crate) fn rotation(&self, poses: &Poses, block: Block) -> LanesQuat {
        let mut rotation = LanesQuat::default();
        for link in &self.0 {
            rotation = rotation * poses.rotations_in(block, link.joint);
        }
        rotation
    }

    /// The last joint's placement, when the joint above the first is at `top`.
    #[inline(always)]
    pub(crate) fn placement(&self, poses: &Poses, block: Block, mut top: Placement) -> Placement {
        for &Link { joint, slot, offset } in &self.0 {
            top = top.carrying(&Placement::local(poses, block, joint, slot, offset));
        }
        top
    }
}
