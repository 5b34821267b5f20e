//! Which joints are the body, how near it comes to a surface, and whether its bones keep their length.

use super::finding::Finding;
use super::paths::Paths;
use crate::math::Vec3;
use crate::math::stats::median;
use crate::motion::{Clip, Role};

/// L. The variation in bone length that a file's rounding explains.
const ROUNDING: f32 = 1e-4;

/// For each joint, whether it is or hangs from the hips or a role. Dummy roots and IK handles do not.
pub(super) fn members(clip: &Clip) -> Vec<bool> {
    let mut is_member = vec![false; clip.skeleton().len()];
    for &joint in clip.body.roles.values().chain([&clip.body.hips]) {
        is_member[joint] = true;
    }
    for (joint, parent) in clip.parents().enumerate() {
        is_member[joint] |= parent.is_some_and(|parent| is_member[parent]);
    }
    is_member
}

/// For each joint, whether it ends a bone. The offset from a dummy root to the hips is not a bone.
pub(crate) fn bones(clip: &Clip) -> Vec<bool> {
    let is_member = members(clip);
    clip.parents().map(|parent| parent.is_some_and(|parent| is_member[parent])).collect()
}

/// The world paths of the contact points and the main joints; at least one.
///
/// A humanoid's main joints are those with a role, except fingers, so that measures do not depend
/// on how detailed a rig is.
pub(super) fn landmark_paths(clip: &Clip) -> Paths {
    let body = &clip.body;
    let mut joints: Vec<usize> = if body.is_humanoid() {
        let main = body.roles.iter().filter(|(role, _)| !matches!(role, Role::Finger(..)));
        main.map(|(_, &joint)| joint).collect()
    } else {
        (0..).zip(members(clip)).filter_map(|(joint, is)| is.then_some(joint)).collect()
    };
    let (on_joints, beside): (Vec<_>, Vec<_>) =
        body.contact_points.iter().partition(|point| point.offset == Vec3::zeros());
    joints.extend(on_joints.iter().map(|point| point.joint));
    joints.sort_unstable();
    joints.dedup();
    Paths::of(clip, &joints, &Vec::from_iter(beside.into_iter().map(|at| clip.point_path(at))))
}

/// The most that a bone differs from its median length, in metres.
pub(super) fn stretch(clip: &Clip) -> Finding {
    let findings = stretches(clip).map(|(_, by_frame)| Finding::largest(by_frame));
    findings.fold(Finding::largest([]), Finding::worse).beyond(ROUNDING * clip.body.leg_length)
}

/// Each joint that ends a translated bone, with that bone's difference from its median length in
/// each frame.
pub(super) fn stretches(clip: &Clip) -> impl Iterator<Item = (usize, Vec<f32>)> {
    let (poses, is_bone) = (clip.poses(), bones(clip));
    let slots = poses.translated_joints().iter().enumerate();
    slots.filter(move |&(_, &joint)| is_bone[joint]).map(move |(slot, &joint)| {
        let lengths = (0..clip.frames()).map(|frame| poses.translations_at(frame)[slot].norm());
        let usual = median(&mut lengths.clone().collect::<Vec<_>>()).unwrap_or_default();
        (joint, lengths.map(|length| (length - usual).abs()).collect())
    })
}
