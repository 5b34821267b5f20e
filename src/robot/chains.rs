//! Finds the legs and the arms: the two longest pairs of like chains that hang from one part each.

use super::corrections::Stated;
use super::tree::{Part, Tree};
use crate::base::{Code, Error, Result};
use crate::motion::{Role, Side};

/// The share by which the lengths of twin limbs may differ, as one may hold a tool.
const UNEVEN: f32 = 0.3;
/// Joints. A hip or a shoulder has at least two, and then comes the hinge.
const FEWEST_JOINTS: usize = 3;
/// The share of the legs' length under which a pair of chains are no arms.
const SHORTEST_ARM: f32 = 0.25;

/// Two chains of degrees of freedom, from the trunk outwards. Which is left is not known yet.
pub(super) type Pair = [Vec<usize>; 2];

/// The legs, and then the arms.
pub(super) fn find(tree: &Tree, stated: &Stated) -> Result<[Pair; 2]> {
    let lengths = lengths(tree);
    let [legs, arms] =
        [Role::Knee, Role::Elbow].map(|role| stated_pair(tree, &lengths, stated, role));
    let mut found = pairs(tree, &lengths);
    let is_stated =
        |pair: &Pair| [&legs, &arms].into_iter().flatten().any(|own| overlap(own, pair));
    found.retain(|pair| !is_stated(pair));
    let mut found = found.into_iter();
    let is_open = legs.is_none() && arms.is_none();
    let (Some(mut legs), Some(mut arms)) =
        (legs.or_else(|| found.next()), arms.or_else(|| found.next()))
    else {
        return Err(not_humanoid("it does not have two pairs of limbs with three joints or more"));
    };
    if is_open && legginess(tree, &lengths, &arms, &legs) > 0.0 {
        std::mem::swap(&mut legs, &mut arms);
    }
    if legs[0].len().min(legs[1].len()) <= FEWEST_JOINTS {
        return Err(not_humanoid("its legs have three joints, as those of a four-legged robot do"));
    }
    if lengths[arms[0][0]] < SHORTEST_ARM * lengths[legs[0][0]] || overlap(&legs, &arms) {
        return Err(not_humanoid("it has no arms beside its legs"));
    }
    Ok([legs, arms])
}

pub(super) fn not_humanoid(cause: &str) -> Error {
    let message = format!(
        "this is no humanoid robot: {cause}; if it is one, name both knees and elbows under \
         `[rig_roles]` in a map file"
    );
    Error::new(Code::RobotNotHumanoid, message)
}

fn overlap(a: &Pair, b: &Pair) -> bool {
    a.iter().flatten().any(|dof| b.iter().flatten().any(|other| dof == other))
}

/// For each degree of freedom, the length of the longest chain from it, out to the last part's mass.
fn lengths(tree: &Tree) -> Vec<f32> {
    let mut lengths = vec![0.0; tree.order.len()];
    for &dof in tree.order.iter().rev() {
        let own = || (tree.mass_below(dof).1 - tree.origin(dof)).norm();
        let next = next(tree, &lengths, dof);
        lengths[dof] = next.map_or_else(own, |next| through(tree, &lengths, dof, next));
    }
    lengths
}

fn through(tree: &Tree, lengths: &[f32], dof: usize, child: usize) -> f32 {
    (tree.origin(child) - tree.origin(dof)).norm() + lengths[child]
}

/// The child that reaches furthest. This passes over the rods of a linkage.
fn next(tree: &Tree, lengths: &[f32], dof: usize) -> Option<usize> {
    let reach = |child: &usize| through(tree, lengths, dof, *child);
    tree.children(Some(dof)).max_by(|a, b| reach(a).total_cmp(&reach(b)))
}

fn chain(tree: &Tree, lengths: &[f32], top: usize) -> Vec<usize> {
    std::iter::successors(Some(top), |&dof| next(tree, lengths, dof)).collect()
}

/// The longest first. None lies within another, as fingers would.
fn pairs(tree: &Tree, lengths: &[f32]) -> Vec<Pair> {
    let mut pairs: Vec<Pair> = Vec::new();
    for fork in std::iter::once(None).chain(tree.order.iter().copied().map(Some)) {
        let is_within = |part: Part| pairs.iter().flatten().any(|own| tree.moves(own[0], part));
        if is_within(fork) {
            continue;
        }
        let chains = tree.children(fork).map(|top| chain(tree, lengths, top));
        let mut chains = Vec::from_iter(chains.filter(|own| own.len() >= FEWEST_JOINTS));
        let unlikeness = |a: &[usize], b: &[usize]| {
            let (one, other) = (lengths[a[0]], lengths[b[0]]);
            let uneven = (one - other).abs() / one.max(other);
            // Twins differ in their hands at most, so their first bones are alike.
            let bone =
                |own: &[usize], at: usize| (tree.origin(own[at]) - tree.origin(own[at - 1])).norm();
            let bones: f32 = (1..FEWEST_JOINTS).map(|at| (bone(a, at) - bone(b, at)).abs()).sum();
            let cost = uneven + bones / one.max(other);
            (cost < UNEVEN).then_some(cost + a.len().abs_diff(b.len()) as f32)
        };
        loop {
            let choices = (0..chains.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
            let costs =
                choices.filter_map(|(a, b)| Some((unlikeness(&chains[a], &chains[b])?, a, b)));
            let Some((_, a, b)) = costs.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            let second = chains.remove(b);
            pairs.push([chains.remove(a), second]);
        }
    }
    pairs.sort_by(|a, b| lengths[b[0][0]].total_cmp(&lengths[a[0][0]]));
    pairs
}

/// The chains through the two joints that a map gives this role.
fn stated_pair(
    tree: &Tree,
    lengths: &[f32],
    stated: &Stated,
    role: fn(Side) -> Role,
) -> Option<Pair> {
    let [left, right] = Side::BOTH.map(|side| stated.anchor(tree, role(side))?.part);
    let through = |own: usize, other: usize| {
        let above = tree.movers(tree.mounts[own]).take_while(|&dof| !tree.moves(dof, Some(other)));
        let mut all = Vec::from_iter(above);
        all.reverse();
        all.extend(chain(tree, lengths, own));
        (all.len() >= FEWEST_JOINTS).then_some(all)
    };
    Some([through(left?, right?)?, through(right?, left?)?])
}

/// Above 0 if `pair` is more like legs than `other` is: longer, heavier and lower in the file.
fn legginess(tree: &Tree, lengths: &[f32], pair: &Pair, other: &Pair) -> f32 {
    let (own, other) = (pair[0][0], other[0][0]);
    let more = |of: &dyn Fn(usize) -> f32| {
        let ratio = of(own) / of(other);
        if ratio.is_normal() { (2.0 * libm::logf(ratio)).clamp(-1.0, 1.0) } else { 0.0 }
    };
    let lower = (tree.origin(other) - tree.origin(own)).try_normalize(0.0).unwrap_or_default().z;
    more(&|dof| lengths[dof]) + more(&|dof| tree.mass_below(dof).0) + 1.2 * lower
}
