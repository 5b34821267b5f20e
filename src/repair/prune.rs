//! Taking joints out of a skeleton while the others stay where they are in the world.

use std::cmp::Reverse;

use crate::base::{Code, Error, Result};
use crate::math::{Quat, Vec3, make_continuous};
use crate::motion::{Clip, Joint, Limits, Poses, Skeleton};

/// Metres. A shorter bone has no direction, so it makes no End Site.
const MIN_TIP: f32 = 1e-6;

type Placement = (Vec3, Quat);

/// `keep` has a flag for each joint. Roles, contact points and End Sites follow.
pub(crate) fn keep_joints(clip: &mut Clip, keep: &[bool], limits: &Limits) -> Result<()> {
    let (old, poses) = (clip.skeleton(), clip.poses());
    let kept: Vec<usize> = (0..old.len()).filter(|&joint| keep[joint]).collect();
    let renumbered = |joint: usize| kept.binary_search(&joint).ok();
    // The new number of the joint itself, or of the nearest above it that is kept.
    let anchor = |joint: usize| old.ancestors(joint).find_map(renumbered);
    let rest = fold_dropped(old, keep, |joint| (old[joint].offset, old[joint].rest_rotation));

    let joints: Vec<Joint> = (kept.iter())
        .map(|&joint| Joint {
            parent: old[joint].parent.and_then(anchor),
            offset: rest[joint].0,
            rest_rotation: rest[joint].1,
            end_site: old[joint].end_site.or_else(|| tip(old, keep, &rest, joint)),
            ..old[joint].clone()
        })
        .collect();
    refuse_forest(&joints)?;
    let skeleton = Skeleton::new(joints, limits, &mut Vec::new())?;
    let poses = kept_poses(old, poses, keep, &kept);

    let mut body = clip.body.clone();
    body.roles.retain(|_, joint| renumbered(*joint).map(|new| *joint = new).is_some());
    body.hips = anchor(body.hips).unwrap_or(0);
    for point in &mut body.contact_points {
        let new = anchor(point.joint);
        if !keep[point.joint] {
            let (offset, rotation) = rest[point.joint];
            point.offset = new.map_or(Vec3::zeros(), |_| offset + rotation * point.offset);
        }
        point.joint = new.unwrap_or(0);
    }
    clip.set_skeleton(skeleton, poses, body);
    Ok(())
}

/// Each joint's transform relative to its nearest kept ancestor.
fn fold_dropped(
    skeleton: &Skeleton,
    keep: &[bool],
    local: impl Fn(usize) -> Placement,
) -> Vec<Placement> {
    let mut placed: Vec<Placement> = Vec::with_capacity(skeleton.len());
    for (index, joint) in skeleton.iter().enumerate() {
        let (translation, rotation) = local(index);
        placed.push(match joint.parent.filter(|&parent| !keep[parent]).map(|at| placed[at]) {
            Some((origin, turn)) => {
                (origin + turn * translation, Quat::new_normalize(*(turn * rotation)))
            }
            None => (translation, rotation),
        });
    }
    placed
}

/// A joint whose parent is dropped gets translations, which carry the swing of that parent.
fn kept_poses(skeleton: &Skeleton, poses: &Poses, keep: &[bool], kept: &[usize]) -> Poses {
    let moves = |joint: usize| {
        poses.slot(joint).is_some() || skeleton[joint].parent.is_some_and(|parent| !keep[parent])
    };
    let translated_joints: Vec<usize> = (0..kept.len()).filter(|&new| moves(kept[new])).collect();
    let mut rotations = Vec::with_capacity(poses.frames() * kept.len());
    let mut translations = Vec::with_capacity(poses.frames() * translated_joints.len());
    for frame in 0..poses.frames() {
        let placed = fold_dropped(skeleton, keep, |joint| {
            (poses.translation(skeleton, frame, joint), poses.rotations_at(frame)[joint])
        });
        rotations.extend(kept.iter().map(|&joint| placed[joint].1));
        translations.extend(translated_joints.iter().map(|&new| placed[kept[new]].0));
    }
    make_continuous(&mut rotations, kept.len());
    Poses::new(kept.len(), rotations, translated_joints, translations)
}

/// The End Site of a joint that loses all descendants: the longest of its nearest dropped bones.
fn tip(skeleton: &Skeleton, keep: &[bool], rest: &[Placement], joint: usize) -> Option<Vec3> {
    if skeleton.children(joint).any(|child| keep[child]) {
        return None;
    }
    let below: Vec<(usize, usize)> = (joint + 1..skeleton.len())
        .filter_map(|other| Some((other, skeleton.ancestors(other).position(|up| up == joint)?)))
        .collect();
    if below.iter().any(|&(other, _)| keep[other]) {
        return None;
    }
    let ends = below.iter().flat_map(|&(other, depth)| {
        let (offset, rotation) = rest[other];
        let end_site = skeleton[other].end_site.map(|end| (depth + 1, offset + rotation * end));
        end_site.into_iter().chain([(depth, offset)])
    });
    // Positive floats are in the order of their bits.
    (ends.filter(|(_, end)| end.norm() > MIN_TIP))
        .min_by_key(|(depth, end)| (*depth, Reverse(end.norm().to_bits())))
        .map(|(_, end)| end)
}

fn refuse_forest(joints: &[Joint]) -> Result<()> {
    let mut roots = joints.iter().filter(|joint| joint.parent.is_none());
    match (roots.next(), roots.next()) {
        (Some(_), None) => Ok(()),
        (Some(one), Some(other)) => {
            let (one, other) = (&one.name, &other.name);
            let message =
                format!("nothing would join {one:?} to {other:?}; keep a joint above both");
            Err(Error::new(Code::JointsSeveralRoots, message))
        }
        (None, _) => {
            Err(Error::new(Code::JointsNoneLeft, "no joint is left; check `keep` and `drop`"))
        }
    }
}
