//! The candidate's motion in the reference's order of joints, and at its times.

use std::collections::HashMap;

use super::clock::Clock;
use crate::base::{Code, Error, Result};
use crate::motion::{Clip, Poses, Skeleton};

/// For each joint of the reference, the candidate's of that name. The two trees must be the same.
pub(super) fn matching(reference: &Skeleton, candidate: &Skeleton) -> Result<Vec<usize>> {
    let mismatch = |cause: String| {
        let message = format!("{cause}; retarget the candidate to the reference's skeleton first");
        Error::new(Code::CompareSkeletonMismatch, message)
    };
    let counts = format!("it has {} joints and the reference {}", candidate.len(), reference.len());
    let by_name: HashMap<&str, usize> =
        candidate.iter().map(|j| j.name.as_str()).zip(0..).collect();
    let mut joints: Vec<usize> = Vec::with_capacity(reference.len());
    for name in reference.iter().map(|joint| joint.name.as_str()) {
        let missing = || mismatch(format!("the candidate has no joint {name:?} ({counts})"));
        joints.push(*by_name.get(name).ok_or_else(missing)?);
    }
    if let Some(extra) = candidate.iter().find(|joint| reference.find(&joint.name).is_none()) {
        return Err(mismatch(format!(
            "only the candidate has a joint {:?} ({counts})",
            extra.name
        )));
    }
    for (own, &other) in reference.iter().zip(&joints) {
        if own.parent.map(|parent| joints[parent]) != candidate[other].parent {
            let name = &own.name;
            return Err(mismatch(format!("joint {name:?} has another parent in the candidate")));
        }
    }
    Ok(joints)
}

/// The candidate's bones and poses, at one or more common times. Roles, contact points and leg
/// length are the reference's. `joints` is from [`matching`].
pub(super) fn aligned(reference: &Clip, candidate: &Clip, joints: &[usize], clock: &Clock) -> Clip {
    let mut skeleton = reference.skeleton().clone();
    for (joint, &other) in skeleton.rest_pose_mut().iter_mut().zip(joints) {
        joint.offset = candidate.skeleton()[other].offset;
    }
    let sampled = candidate.poses().sample(clock.places());
    let (translated_joints, slots): (Vec<usize>, Vec<usize>) =
        (0..).zip(joints).filter_map(|(own, &other)| Some((own, sampled.slot(other)?))).unzip();
    let rotations = reordered(&sampled.rotations, joints);
    let poses = Poses::new(
        joints.len(),
        rotations,
        translated_joints,
        reordered(&sampled.translations, &slots),
    );
    Clip::new(skeleton, poses, clock.fps, reference.body.clone())
}

fn reordered<T: Copy>(table: &[T], columns: &[usize]) -> Vec<T> {
    let rows = table.chunks_exact(columns.len());
    rows.flat_map(|row| columns.iter().map(move |&column| row[column])).collect()
}
