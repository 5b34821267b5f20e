//! Root motion: a joint's mean position, and moving the hips' travel to the root.

use nalgebra::Vector3;

use crate::math::{Quat, Vec3};
use crate::motion::{Clip, Skeleton};

/// L. A root that never strays farther than this is a dummy.
const STILL_ROOT: f32 = 1e-3;

/// The mean world position of a joint.
pub(crate) fn mean_position(clip: &Clip, joint: usize) -> Vec3 {
    let sum: Vector3<f64> = clip.path(joint).map(|at| at.cast::<f64>()).sum();
    (sum / clip.frames() as f64).cast()
}

/// If the root is a still dummy above hips that travel, puts it and any joints between the two at
/// the hips, so that the root alone travels. Every other joint stays where it is in the world, and
/// no rotation changes. Returns whether there was such a root.
pub(crate) fn move_travel_to_root(clip: &mut Clip) -> bool {
    let skeleton = clip.skeleton().clone();
    let chain: Vec<usize> = skeleton.ancestors(clip.body.hips).collect();
    let (below_root, poses) = (&chain[..chain.len() - 1], clip.poses());
    let mut root_path = poses.translations.iter().step_by(poses.translated_joints().len());
    let reach = STILL_ROOT * clip.body.leg_length;
    if below_root.iter().all(|&joint| poses.slot(joint).is_none())
        || root_path.any(|at| (at - poses.translations[0]).norm() > reach)
    {
        return false;
    }

    let is_branch = |joint: usize| skeleton[joint].parent.is_some_and(|p| chain[1..].contains(&p));
    let moves = |&joint: &usize| {
        !below_root.contains(&joint) && (poses.slot(joint).is_some() || is_branch(joint))
    };
    let translated_joints: Vec<usize> = (0..skeleton.len()).filter(moves).collect();
    let links = ChainJoint::along(&skeleton, &chain);
    let mut translations = Vec::with_capacity(clip.frames() * translated_joints.len());
    let mut local = Vec::new();
    for frame in 0..clip.frames() {
        local.clear();
        local.extend((0..skeleton.len()).map(|joint| poses.translation(&skeleton, frame, joint)));
        collapse(&links, poses.rotations_at(frame), &mut local);
        translations.extend(translated_joints.iter().map(|&joint| local[joint]));
    }
    let (rest, mut offsets): (Vec<_>, Vec<_>) =
        skeleton.iter().map(|joint| (joint.rest_rotation, joint.offset)).unzip();
    collapse(&links, &rest, &mut offsets);

    let poses = clip.poses_mut();
    poses.set_translated_joints(&skeleton, translated_joints);
    poses.translations = translations;
    clip.rest_pose_mut().iter_mut().zip(offsets).for_each(|(joint, offset)| joint.offset = offset);
    true
}

/// A joint on the way from the hips up to the root.
struct ChainJoint {
    joint: usize,
    /// The other children of its parent.
    siblings: Vec<usize>,
}

impl ChainJoint {
    fn along(skeleton: &Skeleton, chain: &[usize]) -> Vec<Self> {
        let link = |pair: &[usize]| Self {
            joint: pair[0],
            siblings: skeleton.children(pair[1]).filter(|&child| child != pair[0]).collect(),
        };
        chain.windows(2).map(link).collect()
    }
}

/// Moves each chain joint's translation up to the root, in one pose.
fn collapse(links: &[ChainJoint], rotations: &[Quat], translations: &mut [Vec3]) {
    // Where the hips are in the space of the joint reached so far.
    let mut hips = Vec3::zeros();
    for link in links {
        hips = std::mem::take(&mut translations[link.joint]) + rotations[link.joint] * hips;
        link.siblings.iter().for_each(|&sibling| translations[sibling] -= hips);
    }
    translations[0] += rotations[0] * hips;
}
