//! Finds the joint of the body that each IK target, pole or other loose joint goes with.

use super::plan::{self, Plan};
use super::tree::{FIXED, fixed_place, leg_length};
use crate::math::{Vec3, direction, midpoint, within_degrees};
use crate::motion::{Role, Roles, Side, Skeleton, is_humanoid};
use crate::rig::names::{self, Name};
use crate::rig::survey::{Posed, Survey};

/// Leg lengths within which two joints are in one place.
const SAME_PLACE: f32 = 0.03;
/// Leg lengths from a bone within which a joint at rest belongs to it.
const NEAR: f32 = 0.5;
/// What a distance forward or back counts for. Poles and foot rolls stand off in that direction.
const DEPTH_WEIGHT: f32 = 0.25;
/// Leg lengths from a knee or an elbow beyond which a joint that belongs to it is its pole.
const POLE_DISTANCE: f32 = 0.3;
/// Leg lengths from the head joint to the crown.
const SKULL: f32 = 0.25;
/// Leg lengths below the hips beyond which a joint on the midline marks the floor.
const BELOW_HIPS: f32 = 0.3;
/// Degrees from the trunk's line within which the legs of a rest pose stand.
const STANDING: f32 = 35.0;

/// Which loose joints are hung from the body.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Following {
    /// Those that stay with it in the clip at hand.
    InThisClip,
    /// Also those that rest at it, though the clip leaves them behind.
    AsTheyRest,
}

/// The joints that the hips do not carry, and the controls that hang from the trunk, parents first.
pub(super) fn loose(skeleton: &Skeleton, roles: &Roles, plan: &Plan) -> Vec<usize> {
    let Some(&hips) = roles.get(&Role::Hips).filter(|_| is_humanoid(roles)) else {
        return Vec::new();
    };
    let in_body = carriers(roles, plan);
    let chest = roles.get(&Role::Chest).copied().unwrap_or(hips);
    let mut is_loose = vec![false; skeleton.len()];
    for joint in (0..skeleton.len()).filter(|&joint| !in_body[joint]) {
        is_loose[joint] = plan.parents[joint].is_some_and(|parent| {
            is_loose[parent]
                || (in_body[parent] && plan.carries(parent, chest))
                    && (!plan.carries(hips, parent) || names::is_control(&skeleton[joint].name))
        });
    }
    (0..skeleton.len()).filter(|&joint| is_loose[joint]).collect()
}

/// For each joint, whether it has a role or is above one that has.
fn carriers(roles: &Roles, plan: &Plan) -> Vec<bool> {
    let mut carries = vec![false; plan.parents.len()];
    for &joint in roles.values() {
        for above in plan.ancestors(joint) {
            if std::mem::replace(&mut carries[above], true) {
                break;
            }
        }
    }
    carries
}

/// Hangs each of the `loose` joints that goes with a joint of the body from that one.
pub(super) fn hang(
    survey: &Survey,
    roles: &Roles,
    loose: &[usize],
    following: Following,
    plan: &mut Plan,
) {
    if loose.is_empty() {
        return;
    }
    let body = Anchors::new(survey, roles, plan);
    // The joints from which a control of the body can hang without being part of something else.
    let mut is_base = vec![true; plan.parents.len()];
    for &joint in loose {
        let Some(parent) = plan.parents[joint] else { continue };
        let is_carried = plan.carries(body.hips, parent);
        let is_keyed = !body.is_fixed(parent, joint);
        let is_control = survey.is_control(joint);
        // Such as `ik_foot_root`, which only groups others.
        let is_group = !is_carried && !is_keyed && survey.bone[joint] < SAME_PLACE * body.leg;
        is_base[joint] = is_base[parent] && (is_group || is_control);
        if is_group {
            continue;
        }
        let by_motion = || {
            let may_be_pole = is_control && !body.is_on_midline(joint);
            let leader = || body.leader(joint, |anchor| !may_be_pole || body.is_in_limb(anchor));
            body.coinciding(joint, survey.sampled()).or_else(|| is_keyed.then(leader).flatten())
        };
        let by_rest = || {
            let is_free = is_base[parent] && if is_keyed { is_control } else { !is_carried };
            let marked = body.coinciding(joint, [body.rest].into_iter());
            marked.or_else(|| is_free.then(|| body.nearest(joint)).flatten())
        };
        if let Some(anchor) = by_motion() {
            plan.hang(joint, anchor);
        } else if let Some(anchor) = by_rest()
            && (following == Following::AsTheyRest || body.is_fixed(anchor, joint))
        {
            plan.hang(joint, anchor);
            plan.placed.insert(joint, body.rest);
        }
    }
}

/// The joints of a body that others can follow.
struct Anchors<'a> {
    survey: &'a Survey<'a>,
    roles: &'a Roles,
    hips: usize,
    leg: f32,
    /// The rest pose, or the first frame where that is a heap.
    rest: Posed,
    /// Each with where its bone ends at rest. Those with roles come first.
    bones: Vec<(usize, Vec3)>,
    /// The body's axes at rest.
    left: Vec3,
    up: Vec3,
}

impl<'a> Anchors<'a> {
    fn new(survey: &'a Survey, roles: &'a Roles, plan: &Plan) -> Self {
        let pair = |role: fn(Side) -> Role| Side::BOTH.map(|side| roles[&role(side)]);
        let [ankles, hips, shoulders] = [Role::Ankle, Role::Hip, Role::Shoulder]
            .map(|role| midpoint(survey.at(Posed::Rest), pair(role)));
        let stands = within_degrees(hips - ankles, shoulders - hips, STANDING);
        let rest = if stands { Posed::Rest } else { Posed::Frame(0) };
        let (at, leg) = (survey.at(rest), leg_length(survey, roles));
        let (hips, thighs) = (roles[&Role::Hips], pair(Role::Hip));
        let left = direction(at[thighs[0]] - at[thighs[1]]);
        let up = direction(midpoint(at, pair(Role::Shoulder)) - midpoint(at, thighs));

        let main = roles.iter().filter(|(role, _)| !matches!(role, Role::Finger(..)));
        let mut joints: Vec<usize> = main.map(|(_, &joint)| joint).collect();
        let spine = roles.get(&Role::Chest).into_iter().flat_map(|&chest| plan.ancestors(chest));
        joints.extend(spine.take_while(|&joint| joint != hips).skip(1));
        let bone = |&joint: &usize| {
            let above = |&j: &usize| plan.ancestors(j).skip(1).find(|above| joints.contains(above));
            let below = joints.iter().filter(|next| above(next) == Some(joint));
            // A trunk joint's bone runs up the middle.
            let off_line = |&&j: &&usize| (at[j] - at[joint]).dot(&left).abs();
            let next = below.min_by(|a, b| off_line(a).total_cmp(&off_line(b)));
            let is_head = roles.get(&Role::Head) == Some(&joint);
            let crown = at[joint] + up * SKULL * leg * f32::from(is_head);
            (joint, next.map_or(crown, |&next| at[next]))
        };
        Self { survey, roles, hips, leg, rest, bones: joints.iter().map(bone).collect(), left, up }
    }

    fn joints(&self) -> impl Iterator<Item = usize> + '_ {
        self.bones.iter().map(|&(joint, _)| joint)
    }

    fn role(&self, joint: usize) -> Option<Role> {
        self.roles.iter().find(|&(_, &held)| held == joint).map(|(&role, _)| role)
    }

    fn is_in_limb(&self, anchor: usize) -> bool {
        self.role(anchor).is_some_and(|role| role.mirrored() != role)
    }

    fn is_fixed(&self, anchor: usize, joint: usize) -> bool {
        fixed_place(self.survey, anchor, joint, FIXED * self.leg).is_some()
    }

    fn is_on_midline(&self, joint: usize) -> bool {
        let at = self.survey.at(self.rest);
        (at[joint] - at[self.hips]).dot(&self.left).abs() < SAME_PLACE * self.leg
    }

    /// The anchor that is where `joint` is, in most of `poses`.
    fn coinciding(
        &self,
        joint: usize,
        poses: impl ExactSizeIterator<Item = Posed> + Clone,
    ) -> Option<usize> {
        let gap = |at: &[Vec3], anchor: usize| (at[joint] - at[anchor]).norm();
        self.joints().find(|&anchor| {
            let is_near = |&pose: &Posed| gap(self.survey.at(pose), anchor) < SAME_PLACE * self.leg;
            2 * poses.clone().filter(is_near).count() > poses.len()
        })
    }

    /// The nearest of the anchors to which `joint` is fixed throughout the motion.
    fn leader(&self, joint: usize, is_allowed: impl Fn(usize) -> bool) -> Option<usize> {
        let allowed = self.joints().filter(|&anchor| is_allowed(anchor));
        let mut by_distance: Vec<_> =
            allowed.map(|j| (self.survey.distance(j, joint), j)).collect();
        by_distance.sort_by(|a, b| a.0.total_cmp(&b.0));
        by_distance.into_iter().map(|(_, j)| j).find(|&anchor| self.is_fixed(anchor, joint))
    }

    /// The anchor whose bone `joint` rests at. A pole goes with the bone above its hinge, where it
    /// stays in the limb's plane and on the right side of it.
    fn nearest(&self, joint: usize) -> Option<usize> {
        let (survey, at) = (self.survey, self.survey.at(self.rest));
        let forward = self.left.cross(&self.up);
        let flat = |v: Vec3| v - (1.0 - DEPTH_WEIGHT) * v.dot(&forward) * forward;
        let name = survey.name(joint);
        let is_pole = survey.is_control(joint) && names::has_word(name, names::POLE);
        let upper = |role| plan::limbs().find(|limb| Some(limb[1]) == role).map(|limb| limb[0]);
        let gap = |&(anchor, end): &(usize, Vec3)| {
            let (bone, to) = (end - at[anchor], at[joint] - at[anchor]);
            let share =
                (to.dot(&bone) / bone.norm_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
            let beside = if is_pole { to } else { to - share * bone };
            // Beyond a bone's end, the next joint is as near and is the better one.
            (flat(beside).norm() + SAME_PLACE * to.norm(), anchor)
        };
        let bones = self.bones.iter().filter(|bone| !is_pole || upper(self.role(bone.0)).is_some());
        let (gap, anchor) = bones.map(gap).min_by(|a, b| a.0.total_cmp(&b.0))?;

        let role = self.role(anchor);
        let is_low = (at[joint] - at[self.hips]).dot(&self.up) < -BELOW_HIPS * self.leg;
        let is_unheld = Name::new(name).has(names::PROP) && !matches!(role, Some(Role::Wrist(_)));
        if !is_pole && (gap > NEAR * self.leg || is_unheld || is_low && self.is_on_midline(joint)) {
            return None;
        }
        let stands_off = (at[joint] - at[anchor]).dot(&forward).abs() > POLE_DISTANCE * self.leg;
        let instead = match role {
            Some(Role::Toe(side)) => Some(Role::Ankle(side)),
            Some(Role::Neck) => Some(Role::Head),
            _ => upper(role).filter(|_| is_pole || stands_off),
        };
        Some(instead.and_then(|role| self.roles.get(&role).copied()).unwrap_or(anchor))
    }
}
