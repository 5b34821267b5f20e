//! Which joints of the source turn each joint of an animal's rig.

use super::Animal;
use crate::math::Vec3;
use crate::motion::{Girdle, LegJoint, Role};
use crate::retarget::JointMap;
use crate::retarget::map::same_hierarchy;

/// Takes the turn that is `share` of the way from one source joint's to another's.
#[derive(Clone, Copy)]
pub(super) struct Drive {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) share: f32,
    /// The leg, for a toe that the source lacks: it lies flat while that paw is down.
    pub(super) flat_with: Option<usize>,
}

impl Drive {
    fn follow(joint: usize) -> Self {
        Self { from: joint, to: joint, share: 0.0, flat_with: None }
    }
}

/// `None` for a joint that goes with its parent. So does a shoulder blade, which rigs build in
/// too many ways to pair.
pub(super) fn drives(animals: &[Animal; 2], map: &JointMap) -> Vec<Option<Drive>> {
    let [source, target] = animals;
    let mut drives = vec![None; target.at.len()];
    for chain in [Animal::spine, Animal::neck, Animal::tail] {
        spread(animals, [chain(source), chain(target)], &mut drives);
    }
    for (leg, (girdle, side)) in Girdle::legs().enumerate() {
        let joint = |animal: &Animal, part| animal.clip.body.joint(Role::Leg(girdle, side, part));
        let mut last = source.legs.tops[leg];
        for part in [LegJoint::Upper, LegJoint::Middle, LegJoint::Lower] {
            last = joint(source, part).unwrap_or(last);
            if let Some(to) = joint(target, part) {
                drives[to] = Some(Drive::follow(last));
            }
        }
        let toes = animals.each_ref().map(|animal| {
            let lower = joint(animal, LegJoint::Lower);
            let chain = lower
                .and_then(|top| animal.clip.skeleton().chain(top, animal.legs.paws[leg].joint));
            chain.unwrap_or_default().into_iter().skip(1).collect::<Vec<_>>()
        });
        // A single joint there may only mark the end of the leg.
        if toes[0].len() > 1 {
            spread(animals, toes, &mut drives);
        } else {
            let flat = Drive { flat_with: Some(leg), ..Drive::follow(source.legs.paws[leg].joint) };
            toes[1].iter().for_each(|&toe| drives[toe] = Some(flat));
        }
    }
    let by_name = same_hierarchy(source.clip, target.clip);
    let is_by_role = |from: usize, to: usize| {
        let mut roles = target.clip.body.roles.iter();
        roles.any(|(&role, &joint)| joint == to && source.clip.body.joint(role) == Some(from))
    };
    for &(from, to) in map.pairs.iter().filter(|&&(from, to)| by_name || !is_by_role(from, to)) {
        drives[to] = Some(Drive::follow(from));
    }
    map.held.iter().for_each(|&joint| drives[joint] = None);
    drives
}

/// Drives each bone of the rig's chain from the same share of the way along the source's.
fn spread(animals: &[Animal; 2], chains: [Vec<usize>; 2], drives: &mut [Option<Drive>]) {
    let [knots, places] = [0, 1].map(|i| animals[i].places(&chains[i]));
    let Some(last) = knots.len().checked_sub(1) else { return };
    for (&joint, place) in chains[1].iter().zip(places) {
        let next = knots.partition_point(|&knot| knot < place).min(last);
        let before = next.saturating_sub(1);
        let share = (place - knots[before]) / (knots[next] - knots[before]).max(f32::EPSILON);
        let (from, to) = (chains[0][before], chains[0][next]);
        drives[joint] = Some(Drive { from, to, share: share.clamp(0.0, 1.0), flat_with: None });
    }
}

impl Animal<'_> {
    /// The lowest joint that carries all of `joints`.
    pub(super) fn fork(&self, joints: &[usize]) -> usize {
        let skeleton = self.clip.skeleton();
        let carries =
            |&top: &usize| joints.iter().all(|&j| skeleton.ancestors(j).any(|a| a == top));
        skeleton.ancestors(joints[0]).find(carries).unwrap_or(0)
    }

    /// From the fork of the hind legs to that of the forelegs, wherever the root is between them.
    fn spine(&self) -> Vec<usize> {
        let (tops, skeleton) = (&self.legs.tops, self.clip.skeleton());
        let [fore, hind] = [&tops[..2], &tops[2..]]
            .map(|pair| skeleton.chain(self.fork(tops), self.fork(pair)).unwrap_or_default());
        hind.into_iter().skip(1).rev().chain(fore).collect()
    }

    /// Up to and with the head.
    pub(super) fn neck(&self) -> Vec<usize> {
        let Some(head) = self.clip.body.joint(Role::Head) else { return Vec::new() };
        let neck = self.clip.body.joint(Role::Neck);
        neck.and_then(|neck| self.clip.skeleton().chain(neck, head)).unwrap_or(vec![head])
    }

    pub(super) fn tail(&self) -> Vec<usize> {
        self.clip.body.joint(Role::Tail).map(|top| self.longest_chain(top)).unwrap_or_default()
    }

    /// Each joint of the tail with its bone in the stance. The last continues the one before it.
    pub(super) fn tail_bones(&self) -> Vec<(usize, Vec3)> {
        let tail = self.tail();
        let bones = tail.windows(2).map(|ends| self.at[ends[1]] - self.at[ends[0]]);
        let all = bones.clone().chain(bones.rev().take(1));
        tail.iter().copied().zip(all).filter(|(_, bone)| *bone != Vec3::zeros()).collect()
    }

    /// From `top` to the joint below it that is furthest away along the bones.
    fn longest_chain(&self, top: usize) -> Vec<usize> {
        let skeleton = self.clip.skeleton();
        let mut lengths = vec![None; skeleton.len()];
        lengths[top] = Some(0.0);
        let mut end = top;
        for joint in top + 1..skeleton.len() {
            let above = skeleton[joint].parent.and_then(|parent| lengths[parent]);
            lengths[joint] = above.map(|length: f32| length + skeleton[joint].offset.norm());
            end = if lengths[joint] > lengths[end] { joint } else { end };
        }
        skeleton.chain(top, end).unwrap_or_default()
    }

    /// The middle of each joint's bone as a share of the chain. The last joint is at 1.
    fn places(&self, chain: &[usize]) -> Vec<f32> {
        let bones = || chain.windows(2).map(|ends| (self.at[ends[1]] - self.at[ends[0]]).norm());
        let total = bones().sum::<f32>().max(f32::EPSILON);
        let middles = bones().scan(0.0, |start, bone| {
            *start += bone;
            Some((*start - 0.5 * bone) / total)
        });
        middles.chain([1.0]).take(chain.len()).collect()
    }
}
