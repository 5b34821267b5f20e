//! How each joint of the rig is driven, decided once for a clip.

use super::{JointMap, Rig};
use crate::math::{Vec3, direction};
use crate::motion::{Clip, Role};
use crate::rig::axes::LimbAxes;

/// Bone lengths. A joint beside the chain is a twist joint if it lies this near the bone's line.
pub(super) const ON_THE_BONE: f32 = 0.1;

#[derive(Clone, Copy)]
pub(super) enum Drive {
    /// Keeps its neutral local rotation.
    Neutral,
    /// Takes the anatomical frame of a source joint.
    Follow(usize),
    /// Takes a frame `share` of the way from one source joint's to another's.
    Blend { from: usize, to: usize, share: f32 },
    /// Turns about its own `axis` by `share` of the twist about `along` between two source joints.
    Twist { from: usize, to: usize, along: Vec3, axis: Vec3, share: f32 },
}

/// A drive for each of the rig's joints.
pub(super) fn drives(source: &Clip, rig: &Rig, map: &JointMap) -> Vec<Drive> {
    let mut drives = vec![Drive::Neutral; rig.clip.skeleton().len()];
    for &(from, to) in &map.pairs {
        drives[to] = Drive::Follow(from);
    }
    if source.body.is_humanoid() && rig.clip.body.is_humanoid() {
        spread_spine(source, rig, &mut drives);
        for limb in LimbAxes::all() {
            share_twist(rig, &limb, &mut drives);
        }
    }
    map.held.iter().for_each(|&joint| drives[joint] = Drive::Neutral);
    drives
}

fn followed(drives: &[Drive], joint: usize) -> Option<usize> {
    match drives[joint] {
        Drive::Follow(source) => Some(source),
        _ => None,
    }
}

/// Drives each spine and neck bone from the same normalised position along the source's chain.
fn spread_spine(source: &Clip, rig: &Rig, drives: &mut [Drive]) {
    let body = &rig.clip.body;
    let ends = [Some(body.hips), body.joint(Role::Chest), body.joint(Role::Head)];
    let ends: Vec<(usize, usize)> =
        ends.into_iter().flatten().filter_map(|to| Some((followed(drives, to)?, to))).collect();
    for pair in ends.windows(2) {
        let source_chain =
            source.skeleton().chain(pair[0].0, pair[1].0).filter(|chain| chain.len() > 1);
        let (Some(source_chain), Some(target_chain)) =
            (source_chain, rig.clip.skeleton().chain(pair[0].1, pair[1].1))
        else {
            continue;
        };
        let knots =
            places(&source_chain, |j| source.poses().translation(source.skeleton(), 0, j).norm());
        let places = places(&target_chain, |joint| rig.offsets[joint].norm());
        for (i, &joint) in target_chain.iter().enumerate().take(target_chain.len() - 1).skip(1) {
            // Necks paired only by role may differ in their bone count, so redistribute them too.
            let by_role = Some(joint) == body.joint(Role::Neck)
                && followed(drives, joint) == source.body.joint(Role::Neck);
            if followed(drives, joint).is_some() && !by_role {
                continue;
            }
            drives[joint] = if target_chain.len() == source_chain.len() {
                Drive::Follow(source_chain[i])
            } else {
                let next =
                    knots.partition_point(|&knot| knot < places[i]).clamp(1, knots.len() - 1);
                let gap = (knots[next] - knots[next - 1]).max(f32::EPSILON);
                let share = ((places[i] - knots[next - 1]) / gap).clamp(0.0, 1.0);
                Drive::Blend { from: source_chain[next - 1], to: source_chain[next], share }
            };
        }
    }
}

/// Normalised positions along a chain: 0 for the first joint, 1 for the last, and its bone's
/// midpoint for each of the others.
fn places(chain: &[usize], distance_from_parent: impl Fn(usize) -> f32) -> Vec<f32> {
    let bones: Vec<f32> = chain[1..].iter().map(|&joint| distance_from_parent(joint)).collect();
    let total = bones.iter().sum::<f32>().max(f32::EPSILON);
    let (mut places, mut start) = (Vec::new(), 0.0);
    for (i, bone) in bones.iter().enumerate() {
        places.push(if i == 0 { 0.0 } else { (start + 0.5 * bone) / total });
        start += bone;
    }
    places.push(1.0);
    places
}

/// Distributes a hand's or foot's twist over the lower bone's twist joints, by distance.
fn share_twist(rig: &Rig, limb: &LimbAxes, drives: &mut [Drive]) {
    let skeleton = rig.clip.skeleton();
    let [_, lower, end] = limb.roles.map(|role| rig.clip.body.roles[&role]);
    let (Some(from), Some(to)) = (followed(drives, lower), followed(drives, end)) else { return };
    let pose = rig.neutral_pose();
    let bone = pose.positions[end] - pose.positions[lower];
    let mut taken = vec![None; skeleton.len()];
    taken[lower] = Some(0.0);
    for joint in lower + 1..skeleton.len() {
        let above = skeleton[joint].parent.and_then(|parent| taken[parent]);
        let (Some(above), Drive::Neutral) = (above, drives[joint]) else { continue };
        let at = pose.positions[joint] - pose.positions[lower];
        let place = (at.dot(&bone) / bone.norm_squared().max(f32::EPSILON)).clamp(0.0, 1.0);
        let in_chain = skeleton.ancestors(end).any(|above| above == joint);
        if in_chain || (at - place * bone).norm() < ON_THE_BONE * bone.norm() {
            // Turning about the line to the end leaves the end where it is.
            let line = if in_chain { bone - at } else { bone };
            let axis = direction(pose.to_local(joint, line));
            drives[joint] =
                Drive::Twist { from, to, along: limb.along, axis, share: place - above };
            taken[joint] = Some(place);
        }
    }
}
