//! Leg IK: a two-bone solve for each ankle, after a bounded vertical shift of the pelvis.

use super::{Limb, TwoBone};
use crate::math::filter::{sliding_min, smooth};
use crate::math::{Vec3, smoothstep};
use crate::motion::Clip;

/// L. An ankle further than this from its goal has missed it: about a centimetre.
pub(crate) const MISS_TOLERANCE: f32 = 0.012;
/// Cut-off for the pelvis shift. It passes the rhythm of steps, but not jolts within one.
pub(crate) const PELVIS_HZ: f64 = 3.0;
/// Cut-off for the change in knee bend. Anything faster is seen as a pop.
const KNEE_HZ: f64 = 6.0;
/// The same where the pelvis takes up what the knees leave, so that calm knees cost no slide.
const CALM_KNEE_HZ: f64 = 3.5;
/// L. The most that the pelvis takes up in that way: about 2 cm. More would be a jolt.
const MAX_TAKE_UP: f32 = 0.025;
/// The largest vertical shift of the pelvis, in L. A goal that needs more is missed.
pub(crate) const MAX_PELVIS_SHIFT: f32 = 0.2;
/// Seconds either side of an overextended frame for which the pelvis stays lowered, so that
/// smoothing preserves the dip.
pub(crate) const DIP_REACH_S: f32 = 0.07;
/// The least weight of a leg in the pelvis solve. A planted leg has 1.
const FREE_LEG_WEIGHT: f32 = 0.05;
/// Regularisation weight toward zero pelvis shift. It dominates when the legs are horizontal.
const REST_WEIGHT: f32 = 0.02;
/// The slack, as a share of reach, at which a leg has half the weight of a straight one. A bent
/// knee absorbs a change of length with far less rotation.
const HALF_WEIGHT_SLACK: f32 = 0.03;
/// The slack, as a share of reach, from which a knee changes the leg's span without a pop.
const BENT_SLACK: f32 = 0.04;
/// Reweighting iterations: the shift changes the knee bends that weight it.
const LIFT_ROUNDS: usize = 4;

/// The IK goal of an ankle in one frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    /// In world space.
    pub(crate) ankle: Vec3,
    /// From 0 to 1: the goal's influence on the pelvis. The leg is solved at any weight.
    pub(crate) weight: f32,
}

/// Moves each leg's ankle to its goals, one for each frame, and keeps the foot's world rotation.
///
/// Returns for each leg and frame the metres by which the ankle fell short.
pub(crate) fn place_ankles(clip: &mut Clip, legs: &[(Limb, Vec<Goal>)]) -> Vec<Vec<f32>> {
    let gaps = solve(clip, legs, KNEE_HZ);
    gaps.iter().map(|gaps| gaps.iter().map(Vec3::norm).collect()).collect()
}

/// As [`place_ankles`], for goals that are far from the motion. Knees change their bend more
/// slowly, and the whole body is then moved by what the weighted ankles still lack.
pub(crate) fn plant_ankles(clip: &mut Clip, legs: &[(Limb, Vec<Goal>)]) -> Vec<Vec<f32>> {
    let gaps = solve(clip, legs, CALM_KNEE_HZ);
    let most = MAX_TAKE_UP * clip.body.leg_length;
    let take_up = |frame: usize| {
        // The fourth power keeps a foot that is lifting or landing from dragging the planted one.
        let squares = legs.iter().map(|(_, goals)| goals[frame].weight * goals[frame].weight);
        let weights = squares.map(|square| square * square);
        let sum: Vec3 = weights.clone().zip(&gaps).map(|(weight, gaps)| weight * gaps[frame]).sum();
        (sum / weights.sum::<f32>().max(1.0)).cap_magnitude(most)
    };
    let shifts: Vec<Vec3> = (0..clip.frames()).map(take_up).collect();
    shift_pelvis(clip, legs, shifts.iter().copied());
    let left =
        |gaps: &Vec<Vec3>| gaps.iter().zip(&shifts).map(|(gap, by)| (gap - by).norm()).collect();
    gaps.iter().map(left).collect()
}

/// Returns for each leg and frame the way from the ankle to its goal.
fn solve(clip: &mut Clip, legs: &[(Limb, Vec<Goal>)], knee_hz: f64) -> Vec<Vec<Vec3>> {
    let limbs: Vec<Vec<TwoBone>> = legs.iter().map(|(leg, _)| leg.poses(clip)).collect();
    let lifts = pelvis_lifts(clip, legs, &limbs);
    lift_pelvis(clip, legs, &lifts);
    let mut gaps = Vec::new();
    for ((leg, goals), poses) in legs.iter().zip(&limbs) {
        // `poses` predate the lift, and lowering the goal is equivalent to raising the hip.
        let goal = |frame: usize| goals[frame].ankle - Vec3::y() * lifts[frame];
        let frames = 0..goals.len();
        let mut bends: Vec<f32> =
            frames.clone().map(|f| poses[f].bend_for((goal(f) - poses[f].root).norm())).collect();
        let mut quick = bends.clone();
        smooth(&mut quick, KNEE_HZ, clip.fps());
        smooth(&mut bends, knee_hz, clip.fps());
        // The pelvis cannot serve two planted legs at once, so there a bent knee stays quick.
        for f in frames.clone() {
            let shared: f32 = legs.iter().map(|(_, goals)| goals[f].weight).product();
            let slack = 1.0 - (goal(f) - poses[f].root).norm() / poses[f].reach();
            if slack > 0.0 {
                bends[f] +=
                    shared * shared * smoothstep(slack / BENT_SLACK) * (quick[f] - bends[f]);
            }
        }
        let gap = |f: usize| goal(f) - leg.apply(clip, f, poses[f].aim(bends[f], goal(f)));
        gaps.push(frames.map(gap).collect());
    }
    clip.poses_mut().make_continuous();
    gaps
}

/// The pelvis shift in each frame, in metres: the one that changes the knees least, lowered where a
/// goal would be out of reach.
pub(crate) fn pelvis_lifts(
    clip: &Clip,
    legs: &[(Limb, Vec<Goal>)],
    limbs: &[Vec<TwoBone>],
) -> Vec<f32> {
    let targets = |frame: usize| {
        legs.iter().zip(limbs).map(move |((_, goals), limbs)| (&limbs[frame], &goals[frame]))
    };
    let max_shift = MAX_PELVIS_SHIFT * clip.body.leg_length;
    let mut pulls = Vec::new();
    let best = |frame| {
        pulls.clear();
        pulls.extend(targets(frame).filter_map(|(limb, goal)| Pull::of(limb, goal)));
        (0..LIFT_ROUNDS).fold(0.0, |lift, _| best_lift(&pulls, lift).clamp(-max_shift, max_shift))
    };
    let mut lifts: Vec<f32> = (0..clip.frames()).map(best).collect();
    smooth(&mut lifts, PELVIS_HZ, clip.fps());

    let dip = |(frame, &lift): (usize, &f32)| {
        let dips = targets(frame).map(|(limb, goal)| dip_to_reach(limb, goal, lift));
        dips.fold(0.0, f32::min).max(-max_shift - lift)
    };
    let dips: Vec<f32> = lifts.iter().enumerate().map(dip).collect();
    let mut dips = sliding_min(&dips, clip.frames_in(DIP_REACH_S));
    smooth(&mut dips, PELVIS_HZ, clip.fps());
    lifts.iter().zip(dips).map(|(lift, dip)| lift + dip).collect()
}

/// What one leg asks of the pelvis in one frame.
struct Pull {
    to_goal: Vec3,
    reach: f32,
    weight: f32,
    /// The change of the distance to the goal for each metre of lift, and the change that is wanted.
    slope: f32,
    excess: f32,
}

impl Pull {
    fn of(limb: &TwoBone, goal: &Goal) -> Option<Self> {
        let (to_goal, weight) = (goal.ankle - limb.root, goal.weight.max(FREE_LEG_WEIGHT));
        let distance = Some(to_goal.norm()).filter(|distance| distance.is_normal())?;
        let (slope, excess) = (to_goal.y / distance, distance - limb.span());
        Some(Self { to_goal, reach: limb.reach(), weight, slope, excess })
    }
}

/// The lift that best preserves each leg's span, by weighted least squares. The weights come from
/// the slack that each leg would have after a lift of `guess`.
fn best_lift(pulls: &[Pull], guess: f32) -> f32 {
    let (mut numerator, mut denominator) = (0.0, REST_WEIGHT);
    for &Pull { to_goal, reach, weight, slope, excess } in pulls {
        let slack = 1.0 - (to_goal - Vec3::y() * guess).norm() / reach;
        if slack.is_finite() {
            let weight = weight / (1.0 + slack.max(0.0) / HALF_WEIGHT_SLACK);
            numerator += weight * slope * excess;
            denominator += weight * slope * slope;
        }
    }
    numerator / denominator
}

/// Metres, 0 or less, by which a hip that has risen by `lift` must sink to have its goal in reach.
fn dip_to_reach(limb: &TwoBone, goal: &Goal, lift: f32) -> f32 {
    let to_goal = goal.ankle - limb.root - Vec3::y() * lift;
    // Halfway to full extension, to stay out of the soft zone.
    let comfortable = 0.5 * (limb.reach() + limb.span());
    let excess = to_goal.norm() - comfortable;
    if excess > 0.0 { goal.weight * excess * to_goal.y / to_goal.norm() } else { 0.0 }
}

pub(crate) fn lift_pelvis(clip: &mut Clip, legs: &[(Limb, Vec<Goal>)], lifts: &[f32]) {
    shift_pelvis(clip, legs, lifts.iter().map(|&lift| Vec3::y() * lift));
}

/// Applies `shifts` to the deepest translated joint that is an ancestor of the hips and every leg.
fn shift_pelvis(clip: &mut Clip, legs: &[(Limb, Vec<Goal>)], shifts: impl Iterator<Item = Vec3>) {
    let (skeleton, poses) = (clip.skeleton(), clip.poses());
    let carries_legs = |&joint: &usize| {
        legs.iter().all(|(leg, _)| skeleton.ancestors(leg.root).any(|above| above == joint))
    };
    let with_slot = |joint| Some((joint, poses.slot(joint)?));
    let carrier = skeleton.ancestors(clip.body.hips).filter(carries_legs).find_map(with_slot);
    let (joint, slot) = carrier.unwrap_or_default();
    let width = poses.translated_joints().len();
    for (frame, shift) in shifts.enumerate() {
        let above = clip.parent_rotation(frame, joint);
        clip.poses_mut().translations[frame * width + slot] += above.inverse() * shift;
    }
}

#[cfg(test)]
mod tests;
