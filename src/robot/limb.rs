//! The joint centres of an arm or a leg, from the axes of its chain.
//!
//! A link's origin may lie anywhere along its axis, so only axes and their crossings are trusted.

use super::tree::{Anchor, Tree};
use crate::math::{Vec3, direction, unwrapped, within_degrees};

/// The share of the best candidate's leverage from which the first such joint is the knee or elbow.
/// A wrist before a long hand can have more.
const HINGE_LEVERAGE: f32 = 0.6;
/// The least length of an upper bone, as a share of all that follows it.
const SHORTEST_UPPER: f32 = 0.5;
/// The share of a bone's length by which an axis passes its far end if it swings that, and does not
/// merely twist it.
const SWINGS: f32 = 0.55;
/// The cosine of 45 degrees. An axis that is nearer to the body's left pitches its limb.
const PITCHES: f32 = 0.7;
/// Joints in an ankle or a wrist, at most.
const END_JOINTS: usize = 3;
/// Limb lengths from the ankle or wrist beyond which an axis is that of a toe or a finger.
const END_SIZE: f32 = 0.16;
/// Limb lengths within which two origins, or two parallel axes, are one.
const BESIDE: f32 = 0.04;
/// The sine of the angle to both bones from which an axis bends a limb.
const BENDS: f32 = 0.7;
/// Joints in a hip or a shoulder, at most. Two or more before those are a clavicle's.
const BALL_JOINTS: usize = 3;
/// A forearm's length over the distance to the centre of its mass, with that of the hand.
const LENGTH_PER_MASS: f32 = 1.5;
/// Degrees from the upper bone's line within which that mass is off it only by its motors.
const STRAIGHT_ON: f32 = 9.0;
/// Radians by which a hinge must go further to one side of straight for that to be its flexion.
const ONE_SIDED: f32 = 0.4;

#[derive(Clone, Debug)]
pub(crate) struct Limb {
    /// Its degrees of freedom from the trunk to the foot or hand, which the last one moves.
    pub(crate) dofs: Vec<usize>,
    /// Hip, knee and ankle, or shoulder, elbow and wrist.
    pub(crate) centres: [Anchor; 3],
    /// The knee or elbow.
    pub(crate) hinge: usize,
    /// Radians from its rest at which the limb is straight.
    pub(crate) straight: f32,
    /// 1 if a positive turn of the hinge bends the limb its natural way, or else -1.
    pub(crate) flexion: f32,
}

impl Limb {
    /// `lateral` runs across the body, and `hinge_way` is a person's knee or elbow axis for a bone. `stated` has any centres that a map gives. The way that it
    /// bends is left to the caller. `None` if no joint bends the chain.
    pub(super) fn of(
        tree: &Tree,
        chain: &[usize],
        lateral: Vec3,
        hinge_way: &dyn Fn(Vec3) -> Vec3,
        stated: [Option<Anchor>; 3],
    ) -> Option<Self> {
        let place = |anchor: Anchor| chain.iter().position(|&dof| Some(dof) == anchor.part);
        let stated_at = stated[1].and_then(place).filter(|&at| at > 0);
        let at = stated_at.or_else(|| hinge_place(tree, chain))?;
        let (chain, at) = without_spare_joints(tree, chain, at, hinge_way);
        let (upper, hinge) = (&chain[..at], chain[at]);
        // Fingers fork, and a gripper slides or mimics.
        let goes_on = |&(index, &dof): &(usize, &usize)| {
            tree.is_free_hinge(dof) && (index == 0 || tree.children(tree.mounts[dof]).count() == 1)
        };
        let lower = Vec::from_iter(
            chain[at + 1..]
                .iter()
                .enumerate()
                .take_while(goes_on)
                .map(|(_, &dof)| dof)
                .take(END_JOINTS),
        );

        let rough_length = (tree.origin(hinge) - tree.origin(upper[upper.len().min(2) - 1])).norm();
        let swings =
            |dof: usize, far: Vec3, length: f32| tree.distance_to(dof, far) > SWINGS * length;
        let swing = upper
            .iter()
            .rposition(|&dof| swings(dof, tree.origin(hinge), rough_length))
            .unwrap_or(0);
        // A twist before the hinge runs down the middle of the limb, and so does a roll after it.
        let in_plane = upper[swing + 1..]
            .iter()
            .rev()
            .chain(&lower)
            .find_map(|&dof| tree.crossing(hinge, dof));
        let middle = stated[1].map(|own| own.at).or(in_plane).unwrap_or(tree.origin(hinge));

        let (top, pitches) = (upper[swing], tree.axis(upper[swing]).dot(&lateral).abs() > PITCHES);
        let before = upper[..swing]
            .iter()
            .rev()
            .filter(|_| !pitches)
            .find_map(|&dof| tree.crossing(top, dof));
        let root =
            Anchor { part: Some(top), at: before.unwrap_or_else(|| tree.nearest_to(top, middle)) };
        let root = stated[0].unwrap_or(root);

        let upper_length = (middle - root.at).norm();
        let end_swing = lower.iter().find(|&&dof| {
            swings(dof, middle, (tree.origin(dof) - middle).norm().max(0.5 * upper_length))
        });
        let end = match end_swing {
            Some(&dof) => Anchor { part: Some(dof), at: tree.nearest_to(dof, middle) },
            None => unjointed_end(tree, hinge, &lower, [root.at, middle]),
        };
        let end = stated[2].unwrap_or(end);
        let length = upper_length + (end.at - middle).norm();
        // A toe's hinge may be as near, but repeats the ankle's beside it.
        let is_of_end = |&&dof: &&usize| {
            let repeats = |&other: &usize| {
                tree.crossing(dof, other).is_none()
                    && tree.distance_to(other, tree.origin(dof)) > BESIDE * length
            };
            tree.distance_to(dof, end.at) < END_SIZE * length
                && !lower.iter().take_while(|&&own| own != dof).any(repeats)
        };
        let dofs = chain[..=at].iter().chain(lower.iter().take_while(is_of_end)).copied().collect();

        let centres = [root, Anchor { part: Some(hinge), at: middle }, end];
        let is_sound = [middle - root.at, end.at - middle]
            .iter()
            .all(|bone| bone.norm() > 0.1 * length && direction(*bone) != Vec3::zeros());
        is_sound.then(|| Self {
            dofs,
            centres,
            hinge,
            straight: straight(tree, hinge, centres),
            flexion: 1.0,
        })
    }

    /// The upper and the lower bone.
    pub(crate) fn bones(&self) -> [Vec3; 2] {
        [1, 2].map(|end| self.centres[end].at - self.centres[end - 1].at)
    }

    pub(crate) fn length(&self) -> f32 {
        self.bones().iter().map(Vec3::norm).sum()
    }

    /// The degree of freedom that moves the foot or hand last.
    pub(crate) fn last(&self) -> usize {
        self.dofs[self.dofs.len() - 1]
    }

    /// Those of its ankle or wrist.
    pub(crate) fn end_dofs(&self) -> &[usize] {
        &self.dofs[self.dofs.iter().position(|&dof| dof == self.hinge).map_or(0, |at| at + 1)..]
    }

    /// Whether it can roll its upper bone, and so point its hinge any way.
    pub(crate) fn can_roll(&self) -> bool {
        self.dofs.len() - self.end_dofs().len() > BALL_JOINTS
    }

    /// The sign of the side of straight on which the hinge has clearly more range.
    pub(super) fn roomier_side(&self, tree: &Tree) -> Option<f32> {
        let [low, high] = tree.travel(self.hinge)?;
        let more = (high - self.straight) - (self.straight - low);
        (more.abs() > ONE_SIDED).then(|| more.signum())
    }
}

/// The place in the chain of the axis that passes far from both its ends.
fn hinge_place(tree: &Tree, chain: &[usize]) -> Option<usize> {
    let leverage = |at: usize| {
        let distance = |point: Vec3| tree.distance_to(chain[at], point);
        let start =
            chain[..2].iter().map(|&dof| distance(tree.origin(dof))).fold(f32::MAX, f32::min);
        let later = chain[at + 1..].iter().map(|&dof| tree.origin(dof));
        let end = later
            .chain([LENGTH_PER_MASS * (tree.mass_below(chain[at]).1 - tree.origin(chain[at]))
                + tree.origin(chain[at])]);
        // An axis so near the start of a long chain is a shoulder's, beyond a clavicle.
        let end = end.map(distance).fold(0.0, f32::max);
        start.min(end) * if start < SHORTEST_UPPER * end { HINGE_LEVERAGE } else { 1.0 }
    };
    let hinges = (2..chain.len()).filter(|&at| tree.is_free_hinge(chain[at]));
    let leverages = Vec::from_iter(hinges.map(|at| (at, leverage(at))));
    let best = leverages.iter().map(|own| own.1).fold(0.0, f32::max);
    leverages.into_iter().find(|own| own.1 > HINGE_LEVERAGE * best).map(|own| own.0)
}

/// A model of a person may have a clavicle, and a ball of hinges for the knee or elbow near `at`. Gives
/// the chain without those that are to stay at rest, and the place in it of the hinge.
fn without_spare_joints(
    tree: &Tree,
    chain: &[usize],
    at: usize,
    hinge_way: &dyn Fn(Vec3) -> Vec3,
) -> (Vec<usize>, usize) {
    let (centre, reach) =
        (tree.origin(chain[at]), (tree.origin(chain[at]) - tree.origin(chain[0])).norm());
    let is_apart = |dof: &usize| (tree.origin(*dof) - centre).norm() > BESIDE * reach;
    let start = chain[..at].iter().rposition(is_apart).map_or(at, |before| before + 1);
    let end = chain[at..].iter().position(is_apart).map_or(chain.len(), |after| at + after);
    let far = chain.get(end).map_or_else(|| tree.mass_below(chain[at]).1, |&dof| tree.origin(dof));
    let bones = [centre - tree.origin(chain[start - 1]), far - centre].map(direction);
    let bends = |dof: &usize| {
        tree.is_free_hinge(*dof)
            && bones.iter().all(|bone| tree.axis(*dof).cross(bone).norm() > BENDS)
    };
    let benders = Vec::from_iter(chain[start..end].iter().copied().filter(bends));
    let fitness = |dof: &usize| {
        let span = tree.travel(*dof).map_or(1.0, |[low, high]| (high - low).min(1.0));
        span * (1.0 + tree.axis(*dof).dot(&direction(hinge_way(bones[0]))).abs())
    };
    let (upper, hinge, lower) =
        match benders.iter().max_by(|a, b| fitness(a).total_cmp(&fitness(b))) {
            Some(&hinge) if benders.len() > 1 => (&chain[..start], hinge, &chain[end..]),
            _ => (&chain[..at], chain[at], &chain[at + 1..]),
        };
    let swings = |dof: &&usize| {
        tree.is_free_hinge(**dof) && tree.distance_to(**dof, centre) > 0.5 * SWINGS * reach
    };
    let is_ball = |first: &usize| upper[*first..].iter().filter(swings).count() >= 2;
    let first = (2..=upper.len().saturating_sub(BALL_JOINTS)).rfind(is_ball);
    let upper = &upper[first.unwrap_or(0)..];
    ([upper, &[hinge], lower].concat(), upper.len())
}

/// The end of a lower bone that no joint swings: on its twist axis if it has one, and else where its
/// mass lies.
fn unjointed_end(tree: &Tree, hinge: usize, twists: &[usize], [root, middle]: [Vec3; 2]) -> Anchor {
    let upper = (middle - root).norm();
    let mut bone = LENGTH_PER_MASS * (tree.mass_below(hinge).1 - middle);
    bone -= tree.axis(hinge) * tree.axis(hinge).dot(&bone);
    if within_degrees(bone, middle - root, STRAIGHT_ON) {
        bone = (middle - root) * bone.norm() / upper;
    }
    let at = middle + direction(bone) * bone.norm().clamp(0.6 * upper, 1.2 * upper);
    let at = twists.first().map_or(at, |&twist| tree.nearest_to(twist, at));
    Anchor { part: Some(twists.first().copied().unwrap_or(hinge)), at }
}

fn straight(tree: &Tree, hinge: usize, [root, middle, end]: [Anchor; 3]) -> f32 {
    let axis = tree.axis(hinge);
    let [upper, lower] = [middle.at - root.at, end.at - middle.at].map(|bone| axis.cross(&bone));
    let angle = libm::atan2f(axis.dot(&lower.cross(&upper)), lower.dot(&upper));
    let centre = tree.travel(hinge).map_or(0.0, |[low, high]| 0.5 * (low + high));
    unwrapped(angle, centre)
}
