//! IK that matches the source's hand positions, and the tips of chains in the map file.

#[cfg(test)]
mod tests;

use super::map::MappedChain;
use super::{JointMap, Options, Rig};
use crate::base::Code;
use crate::ik::{ARM, Limb, Miss, chain};
use crate::math::{Quat, Vec3, midpoint, slerp, smoothstep};
use crate::motion::{Clip, Role, Side};

/// Leg lengths. A tip this near its goal has reached it: under 2 cm on a person.
const NEAR_ENOUGH: f32 = 0.02;
/// Leg lengths between the wrists. Up to the first the hands touch; from the second they are apart.
const TOGETHER: [f32; 2] = [0.2, 0.5];
/// Each iteration at least halves the overreach of touching hands.
const DRAW_IN_ROUNDS: usize = 8;
/// The decay time of the previous frame's correction, in seconds. This warm start keeps a nearly
/// straight chain bending to the same side.
const MEMORY: f32 = 0.25;

pub(super) fn reach(
    source: &Clip,
    clip: &mut Clip,
    rig: &Rig,
    map: &JointMap,
    options: &Options,
) -> Vec<Miss> {
    let mut misses = Vec::new();
    if !options.match_hands && map.chains.is_empty() {
        return misses;
    }
    if options.match_hands {
        misses.extend(match_hands(source, clip, rig, map));
    }
    for chain in &map.chains {
        misses.extend(follow_chain(source, clip, chain));
    }
    clip.poses_mut().make_continuous();
    misses
}

fn match_hands(source: &Clip, clip: &mut Clip, rig: &Rig, map: &JointMap) -> Vec<Miss> {
    let arm = |side| {
        let arm = Limb::of(clip, ARM, side, rig.hinge(Role::Shoulder(side)))?;
        let &(wrist, _) = map.pairs.iter().find(|&&(_, to)| to == arm.tip)?;
        Some((arm, scaled_path(source, wrist, clip)))
    };
    let mut arms: Vec<_> = Side::BOTH.into_iter().filter_map(arm).collect();
    let wanted: Vec<_> = arms.iter().map(|(_, goals)| goals.clone()).collect();
    match &mut arms[..] {
        [(left, lefts), (right, rights)] => {
            for (frame, goals) in lefts.iter_mut().zip(rights).enumerate() {
                draw_in_together(clip, frame, [left, right], goals.into());
            }
        }
        _ => clip
            .note(Code::RetargetHandsUnmatched, "`match_hands` skipped an arm that is not paired"),
    }
    for (arm, goals) in &arms {
        arm.solve_arm(clip, goals, |_| Some(1.0));
    }
    arms.iter().zip(wanted).flat_map(|((arm, _), goals)| misses(clip, arm.tip, &goals)).collect()
}

/// Moves the goals of touching hands as one until both arms reach, so that short arms still clap.
fn draw_in_together(clip: &Clip, frame: usize, arms: [&Limb; 2], [left, right]: [&mut Vec3; 2]) {
    let [touching, apart] = TOGETHER.map(|legs| legs * clip.body.leg_length);
    let closeness = smoothstep((apart - (*left - *right).norm()) / (apart - touching));
    let at = clip.positions_at(frame);
    let mut shift = Vec3::zeros();
    for _ in 0..DRAW_IN_ROUNDS {
        shift -=
            (arms[0].overreach(at, *left + shift) + arms[1].overreach(at, *right + shift)) * 0.5;
    }
    shift *= closeness;
    *left += shift;
    *right += shift;
}

/// A source joint's path at the result's size: around the hips, and at its height above the floor.
fn scaled_path(source: &Clip, joint: usize, clip: &Clip) -> Vec<Vec3> {
    let scale = clip.body.leg_length / source.body.leg_length;
    let goal = |(frame, at): (usize, Vec3)| {
        let around = pelvis(clip, frame) + (at - pelvis(source, frame)) * scale;
        Vec3::new(around.x, at.y * scale, around.z)
    };
    source.path(joint).enumerate().map(goal).collect()
}

/// The midpoint of the hip joints, since rigs put the pelvis joint at any height.
fn pelvis(clip: &Clip, frame: usize) -> Vec3 {
    let hips = Side::BOTH.map(|side| clip.body.joint(Role::Hip(side)).unwrap_or(clip.body.hips));
    midpoint(clip.positions_at(frame), hips)
}

fn follow_chain(source: &Clip, clip: &mut Clip, chain: &MappedChain) -> Vec<Miss> {
    let MappedChain { links, tip, .. } = chain;
    let mut goals = chain_goals(source, clip, chain);
    for (goal, at) in goals.iter_mut().zip(clip.path(*tip)) {
        *goal = at.lerp(goal, chain.weight);
    }
    let local = chain::local_goals(clip, links[0].joint, &goals);
    let keep = libm::expf(-1.0 / (MEMORY * clip.fps() as f32));
    let mut corrections = vec![Quat::identity(); links.len()];
    let skeleton = clip.skeleton().clone();
    let poses = clip.poses_mut();
    for (frame, goal) in local.into_iter().enumerate() {
        let bones = chain::bones(&skeleton, poses, frame, links, *tip);
        let pose = &mut poses.rotations[frame * skeleton.len()..][..skeleton.len()];
        let before: Vec<Quat> = links.iter().map(|link| pose[link.joint]).collect();
        for (link, correction) in links.iter().zip(&corrections) {
            pose[link.joint] = slerp(&Quat::identity(), correction, keep) * pose[link.joint];
        }
        chain::solve(links, &bones, pose, goal);
        for ((link, correction), before) in links.iter().zip(&mut corrections).zip(before) {
            *correction = pose[link.joint] * before.inverse();
        }
    }
    misses(clip, *tip, &goals)
}

fn chain_goals(source: &Clip, clip: &Clip, chain: &MappedChain) -> Vec<Vec3> {
    let Some(source_base) = chain.source_base else {
        return scaled_path(source, chain.source_tip, clip);
    };
    let base = chain.links[0].joint;
    let scale = length(clip, base, chain.tip) / length(source, source_base, chain.source_tip);
    let scale = if scale.is_finite() { scale } else { 0.0 };
    let spans = source.path(chain.source_tip).zip(source.path(source_base));
    spans.zip(clip.path(base)).map(|((tip, from), base)| base + (tip - from) * scale).collect()
}

/// The length of the bones from `base` down to `tip`.
fn length(clip: &Clip, base: usize, tip: usize) -> f32 {
    let below = clip.skeleton().ancestors(tip).take_while(|&joint| joint != base);
    below.map(|joint| clip.poses().translation(clip.skeleton(), 0, joint).norm()).sum()
}

fn misses(clip: &Clip, tip: usize, goals: &[Vec3]) -> Vec<Miss> {
    let gaps: Vec<f32> = clip.path(tip).zip(goals).map(|(at, goal)| (at - goal).norm()).collect();
    Miss::find(clip, tip, &gaps, NEAR_ENOUGH)
}
