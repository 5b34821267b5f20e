//! Carries motion from one tree of joints to another, with every joint where it was in the world.

use super::plan::{self, Plan, by_name, is_person, limb_end};
use crate::math::{Quat, Vec3, angle_between, make_continuous, normalized};
use crate::motion::{Joint, Limits, Poses, Role, Roles, Side, Skeleton, is_humanoid};
use crate::rig::survey::{Posed, Survey};

/// Leg lengths within which a joint stays, in most frames, when it is fixed to another.
pub(super) const FIXED: f32 = 0.01;
/// Radians, likewise.
const FIXED_TURN: f32 = 0.02;
/// Leg lengths. A joint that stays this near its offset differs from it only by rounding.
const ROUNDING: f32 = 2e-5;

/// A position and a rotation.
type Placement = (Vec3, Quat);

/// Motion on a skeleton that was made for it.
pub(in crate::rig) struct Tree {
    pub(in crate::rig) skeleton: Skeleton,
    pub(in crate::rig) poses: Poses,
    pub(in crate::rig) roles: Roles,
}

impl Tree {
    /// Appends a joint for each limb of a person that ends in a tip. `None` if there is none.
    pub(super) fn with_tips(skeleton: &Skeleton, poses: &Poses, roles: &Roles) -> Option<Self> {
        if is_humanoid(roles) || !is_person(skeleton, roles) {
            return None;
        }
        let (mut joints, mut all) = (skeleton.to_vec(), roles.clone());
        for [.., end] in plan::limbs().filter(|limb| !roles.contains_key(&limb[2])) {
            let (hinge, tip) = limb_end(skeleton, roles, end)?;
            joints[hinge].end_site = None;
            all.insert(end, joints.len());
            joints.push(Joint::new(format!("{}_tip", skeleton[hinge].name), Some(hinge), tip));
        }
        let ended = checked(joints)?;
        let poses = carried(skeleton, poses, &ended, 0.0);
        Some(Self { skeleton: ended, poses, roles: all })
    }

    /// `poses` are on the skeleton of `survey`. `None` if the plan changes nothing.
    pub(super) fn planned(
        survey: &Survey,
        poses: &Poses,
        roles: &Roles,
        plan: &Plan,
    ) -> Option<Self> {
        let from = survey.skeleton;
        if !plan.changes(from) {
            return None;
        }
        let is_moved = |joint: usize| plan.parents[joint] != from[joint].parent;
        // Parents come first, and a joint's own children stay before those that it gains.
        let moves_above = |joint: usize| {
            plan.ancestors(joint).filter(|&j| is_moved(j) && plan.parents[j].is_some()).count()
        };
        let mut order: Vec<usize> = (0..from.len()).collect();
        order.sort_by_cached_key(|&joint| moves_above(joint));
        let mut place = vec![0; from.len()];
        order.iter().enumerate().for_each(|(new, &old)| place[old] = new);

        let leg = leg_length(survey, roles);
        let joint = |&old: &usize| {
            let mut joint = from[old].clone();
            joint.parent = plan.parents[old].map(|parent| place[parent]);
            if is_moved(old) {
                (joint.offset, joint.rest_rotation) = rest_below(survey, roles, plan, old, leg);
            }
            joint
        };
        let skeleton = checked(order.iter().map(joint).collect())?;
        let roles = roles.iter().map(|(&role, &joint)| (role, place[joint])).collect();
        Some(Self { poses: carried(from, poses, &skeleton, leg), skeleton, roles })
    }
}

/// The joints have passed the user's limits on the file's tree.
fn checked(joints: Vec<Joint>) -> Option<Skeleton> {
    let limits = Limits { file_mb: 0, joints: usize::MAX, depth: usize::MAX, joint_frames: 0 };
    Skeleton::new(joints, &limits, &mut Vec::new()).ok()
}

/// The left thigh and shin, or 0 without them.
pub(super) fn leg_length(survey: &Survey, roles: &Roles) -> f32 {
    let leg = [Role::Hip, Role::Knee, Role::Ankle].map(|role| roles.get(&role(Side::Left)));
    let [Some(&hip), Some(&knee), Some(&ankle)] = leg else { return 0.0 };
    survey.distance(hip, knee) + survey.distance(knee, ankle)
}

/// Where `joint` is in the space of `other`, if in most frames it stays within `tolerance` of that.
pub(super) fn fixed_place(
    survey: &Survey,
    other: usize,
    joint: usize,
    tolerance: f32,
) -> Option<Vec3> {
    let seen = |pose| survey.seen_from(pose, other, joint);
    let usual = Vec3::from_fn(|axis, _| survey.median(|pose| seen(pose)[axis]));
    let strays = survey.sampled().filter(|&pose| (seen(pose) - usual).norm() > tolerance).count();
    (4 * strays <= survey.frames().len()).then_some(usual)
}

/// A joint's rest pose below its new parent. The motion is believed first, since the rest pose of a
/// BVH file need not have a loose joint anywhere near the one that it goes with.
fn rest_below(survey: &Survey, roles: &Roles, plan: &Plan, joint: usize, leg: f32) -> Placement {
    let Some(parent) = plan.parents[joint] else {
        return (survey.at(Posed::Rest)[joint], survey.turn(Posed::Rest, joint));
    };
    let turn =
        |pose| normalized((survey.turn(pose, parent).inverse() * survey.turn(pose, joint)).coords);
    let posed = |pose| (survey.seen_from(pose, parent, joint), turn(pose));
    if let Some(&pose) = plan.placed.get(&joint) {
        return posed(pose);
    }
    let rest = posed(Posed::Rest);
    let Some(offset) = fixed_place(survey, parent, joint, FIXED * leg) else { return rest };
    let first = turn(Posed::Frame(0));
    let is_rigid = !roles.values().any(|&part| plan.carries(joint, part))
        && survey.sampled().all(|pose| angle_between(&first, &turn(pose)) < FIXED_TURN);
    (offset, if is_rigid { first } else { rest.1 })
}

/// The roles of joints of `from` that `skeleton` has too.
pub(super) fn roles_on(skeleton: &Skeleton, from: &Skeleton, roles: &Roles) -> Roles {
    roles.iter().filter_map(|(&role, &j)| Some((role, skeleton.find(&from[j].name)?))).collect()
}

/// The same world motion on `to`, whose joints are matched by name. One that `from` lacks rests.
pub(super) fn carried(from: &Skeleton, poses: &Poses, to: &Skeleton, leg: f32) -> Poses {
    let known = by_name(from);
    let sources: Vec<Option<usize>> = to.iter().map(|j| known.get(&*j.name).copied()).collect();
    let keeps_parent = |joint: usize| {
        let parent = to[joint].parent.map(|parent| sources[parent]);
        sources[joint].is_none_or(|source| from[source].parent.map(Some) == parent)
    };
    let kept: Vec<bool> = (0..to.len()).map(keeps_parent).collect();
    let may_move = |&j: &usize| {
        j == 0 || !kept[j] || sources[j].is_some_and(|source| poses.slot(source).is_some())
    };
    let translated: Vec<usize> = (0..to.len()).filter(may_move).collect();
    let slots: Vec<Option<usize>> = (0..from.len()).map(|joint| poses.slot(joint)).collect();

    let mut rotations = Vec::with_capacity(poses.frames() * to.len());
    let mut translations = Vec::with_capacity(poses.frames() * translated.len());
    let mut world = vec![Placement::default(); from.len()];
    let mut local = vec![Placement::default(); to.len()];
    for frame in 0..poses.frames() {
        let (turns, shifts) = (poses.rotations_at(frame), poses.translations_at(frame));
        let own = |j: usize| (slots[j].map_or(from[j].offset, |slot| shifts[slot]), turns[j]);
        for (index, joint) in from.iter().enumerate() {
            let (offset, turn) = own(index);
            let (origin, above) = joint.parent.map(|parent| world[parent]).unwrap_or_default();
            world[index] = (origin + above * offset, above * turn);
        }
        for (index, joint) in to.iter().enumerate() {
            local[index] = match sources[index] {
                None => (joint.offset, joint.rest_rotation),
                Some(source) if kept[index] => own(source),
                Some(source) => {
                    let parent = joint.parent.and_then(|parent| sources[parent]);
                    let (origin, above) = parent.map(|parent| world[parent]).unwrap_or_default();
                    let ((at, turn), back) = (world[source], normalized(above.coords).inverse());
                    (back * (at - origin), normalized((back * turn).coords))
                }
            };
        }
        rotations.extend(local.iter().map(|placement| placement.1));
        translations.extend(translated.iter().map(|&joint| local[joint].0));
    }
    make_continuous(&mut rotations, to.len());

    let strays = |&(slot, &joint): &(usize, &usize)| {
        let mut track = translations.iter().skip(slot).step_by(translated.len());
        joint == 0 || kept[joint] || track.any(|at| (at - to[joint].offset).amax() > ROUNDING * leg)
    };
    let moving = translated.iter().enumerate().filter(strays).map(|(_, &joint)| joint).collect();
    let mut poses = Poses::new(to.len(), rotations, translated, translations);
    poses.set_translated_joints(to, moving);
    poses
}
