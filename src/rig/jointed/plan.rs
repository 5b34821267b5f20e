//! Which joint hangs from which on a proper tree.

use std::collections::HashMap;

use crate::math::Vec3;
use crate::motion::{Role, Roles, Side, Skeleton, is_humanoid};
use crate::rig::ends;
use crate::rig::survey::Posed;

/// The roles of each of a person's four limbs, from the trunk outward.
pub(super) fn limbs() -> impl Iterator<Item = [Role; 3]> {
    let leg = |side| [Role::Hip(side), Role::Knee(side), Role::Ankle(side)];
    let arm = |side| [Role::Shoulder(side), Role::Elbow(side), Role::Wrist(side)];
    Side::BOTH.map(leg).into_iter().chain(Side::BOTH.map(arm))
}

/// Whether a body is humanoid, or becomes so once the tips of its limbs are joints.
pub(in crate::rig) fn is_person(skeleton: &Skeleton, roles: &Roles) -> bool {
    is_humanoid(roles)
        || limbs().all(|[upper, hinge, end]| {
            roles.contains_key(&upper)
                && roles.contains_key(&hinge)
                && limb_end(skeleton, roles, end).is_some()
        })
}

/// Where a wrist or an ankle is, as a joint and a point in its space: its own, or its limb's tip.
pub(in crate::rig) fn limb_end(
    skeleton: &Skeleton,
    roles: &Roles,
    end: Role,
) -> Option<(usize, Vec3)> {
    roles.get(&end).map(|&joint| (joint, Vec3::zeros())).or_else(|| {
        let hinge = *roles.get(&limbs().find(|limb| limb[2] == end)?[1])?;
        Some((hinge, ends::tip(skeleton, hinge)?))
    })
}

/// A parent for each joint of a skeleton. They always form one tree.
pub(super) struct Plan {
    pub(super) parents: Vec<Option<usize>>,
    /// Joints whose place below their new parent is to come from one pose, not from the motion.
    pub(super) placed: HashMap<usize, Posed>,
}

impl Plan {
    fn as_it_is(skeleton: &Skeleton) -> Self {
        Self {
            parents: skeleton.iter().map(|joint| joint.parent).collect(),
            placed: HashMap::new(),
        }
    }

    /// Hangs each joint with a role below the one that carries it in a person.
    pub(super) fn of_body(skeleton: &Skeleton, roles: &Roles) -> Self {
        let mut plan = Self::as_it_is(skeleton);
        let joint = |role| roles.get(&role).copied();
        let Some(hips) = joint(Role::Hips).filter(|_| is_humanoid(roles)) else { return plan };
        let chest = joint(Role::Chest).unwrap_or(hips);
        plan.lift(hips, chest);

        let mut top = hips;
        for next in [Role::Chest, Role::Neck, Role::Head].into_iter().filter_map(joint) {
            // The whole branch moves, so that the joints between two roles stay in the spine.
            let branch = plan.ancestors(next).take_while(|&above| !plan.carries(above, top)).last();
            if let Some(branch) = branch.filter(|_| !plan.carries(top, next)) {
                plan.parents[branch] = Some(top);
            }
            top = next;
        }
        for side in Side::BOTH {
            let leg = [Role::Hip, Role::Knee, Role::Ankle, Role::Toe].map(|role| role(side));
            let arm = [Role::Clavicle, Role::Shoulder, Role::Elbow, Role::Wrist].map(|r| r(side));
            // A 3ds Max biped's thighs hang from the first spine joint, which is as good.
            let thigh = roles[&leg[0]];
            let carrier = plan.ancestors(thigh).find(|&above| plan.carries(above, chest));
            if carrier.is_some_and(|j| j != hips && (j == chest || plan.parents[j] != Some(hips))) {
                plan.hang(thigh, hips);
            }
            plan.link(hips, leg.into_iter().filter_map(joint));
            plan.link(chest, arm.into_iter().filter_map(joint));
        }
        for (&role, &knuckle) in roles {
            if let Role::Finger(side, finger, n) = role {
                let before = joint(Role::Finger(side, finger, n.saturating_sub(1)));
                plan.link(before.unwrap_or(roles[&Role::Wrist(side)]), [knuckle]);
            }
        }
        plan
    }

    /// Hangs the digits on a forearm or shin from the joint that `ended` adds at its tip.
    pub(super) fn of_digits(skeleton: &Skeleton, ended: &Skeleton) -> Self {
        let mut plan = Self::as_it_is(ended);
        for end in skeleton.len()..ended.len() {
            let digits = ended[end].parent.map(|hinge| ends::digits(skeleton, hinge));
            digits.into_iter().flatten().for_each(|digit| plan.hang(digit, end));
        }
        plan
    }

    /// The parents that joints have in `model`, if it has the same names.
    pub(super) fn like(skeleton: &Skeleton, model: &Skeleton) -> Option<Self> {
        let (own, theirs) = (by_name(skeleton), by_name(model));
        let parent = |name: &str| match model[*theirs.get(name)?].parent {
            Some(parent) => own.get(&*model[parent].name).copied().map(Some),
            None => Some(None),
        };
        let parents = skeleton.iter().map(|joint| parent(&joint.name)).collect::<Option<_>>()?;
        Some(Self { parents, placed: HashMap::new() })
    }

    pub(super) fn changes(&self, skeleton: &Skeleton) -> bool {
        !skeleton.iter().map(|joint| joint.parent).eq(self.parents.iter().copied())
    }

    /// `joint`, its parent, and so on up to the root.
    pub(super) fn ancestors(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&joint| self.parents[joint])
    }

    /// Whether `joint` is `top` or lies below it.
    pub(super) fn carries(&self, top: usize, joint: usize) -> bool {
        self.ancestors(joint).any(|above| above == top)
    }

    /// Does nothing where it would close a loop, as roles from a rule can ask for.
    pub(super) fn hang(&mut self, joint: usize, parent: usize) {
        if !self.carries(joint, parent) {
            self.parents[joint] = Some(parent);
        }
    }

    /// Puts each joint somewhere below the one before it.
    fn link(&mut self, mut above: usize, joints: impl IntoIterator<Item = usize>) {
        for joint in joints {
            if !self.carries(above, joint) {
                self.hang(joint, above);
            }
            above = joint;
        }
    }

    /// Reverses a spine that runs down from the chest to the hips.
    fn lift(&mut self, hips: usize, chest: usize) {
        if hips == chest || !self.carries(chest, hips) {
            return;
        }
        let mut spine: Vec<usize> = self.ancestors(hips).take_while(|&j| j != chest).collect();
        spine.push(chest);
        self.parents[hips] = self.parents[chest];
        spine.windows(2).for_each(|pair| self.parents[pair[1]] = Some(pair[0]));
    }
}

pub(super) fn by_name(skeleton: &Skeleton) -> HashMap<&str, usize> {
    skeleton.iter().enumerate().map(|(index, joint)| (&*joint.name, index)).collect()
}
