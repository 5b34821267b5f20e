//! Bringing ankles to goals, with the legs and a little give in the pelvis.

use crate::ik::TwoBone;
use crate::math::filter::{LowPass, sliding_min};
use crate::math::{Quat, Vec3, make_continuous};
use crate::motion::{Clip, Role, Side};

/// Hz. The pelvis may follow each step, but no jolt within one.
const PELVIS_HZ: f64 = 3.0;
/// Hz. A change to a knee's bend that is any quicker is seen as a pop.
const KNEE_HZ: f64 = 6.0;
/// L that the pelvis may rise or sink. A goal that asks for more is better missed.
const PELVIS_GIVE: f32 = 0.2;
/// Seconds either side of an overstretched frame for which the pelvis stays down, so that smoothing
/// does not take the dip away.
const DIP_REACH_S: f32 = 0.07;
/// The say in the pelvis' height of a leg whose goal has no weight, where a full weight has 1.
const FREE_LEG_SAY: f32 = 0.05;
/// The say of staying put, which prevails when the legs lie level and height does them no good.
const REST_SAY: f32 = 0.02;
/// The share of its reach by which a leg is short when it has half the say of a straight one. A
/// bent knee takes up a change of length with far less turning.
const HALF_SAY_SLACK: f32 = 0.03;
/// Times that the pelvis' height is refined, since it changes the bends that decide it.
const LIFT_ROUNDS: usize = 4;

/// The joints of one leg. There may be others between them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leg {
    hip: usize,
    knee: usize,
    pub(crate) ankle: usize,
    /// The unit axis of the knee in the hip joint's space: thigh × shin when it is bent.
    hinge: Vec3,
}

/// What is asked of an ankle in one frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    /// In world space.
    pub(crate) ankle: Vec3,
    /// From 0 to 1: how far the pelvis gives way for this goal. The leg itself always tries.
    pub(crate) weight: f32,
}

impl Leg {
    /// `None` unless hip, knee and ankle are known and hang from one another. Without a `hinge` the
    /// clip must show one, by bending the knee.
    pub(crate) fn of(clip: &Clip, side: Side, hinge: Option<Vec3>) -> Option<Self> {
        let joint = |role: fn(Side) -> Role| clip.body.joint(role(side));
        let (hip, knee, ankle) = (joint(Role::Hip)?, joint(Role::Knee)?, joint(Role::Ankle)?);
        let hangs = |joint, from| clip.skeleton().ancestors(joint).skip(1).any(|j| j == from);
        let normal = |frame| {
            let at = clip.positions_at(frame);
            let normal = (at[knee] - at[hip]).cross(&(at[ankle] - at[knee]));
            clip.world_rotation(frame, hip).inverse() * normal
        };
        let shown = || (0..clip.frames()).map(normal).sum::<Vec3>().try_normalize(f32::EPSILON);
        let hinge = hinge.or_else(shown)?;
        (hangs(ankle, knee) && hangs(knee, hip)).then_some(Self { hip, knee, ankle, hinge })
    }

    /// As it is posed in each frame.
    pub(super) fn through(&self, clip: &Clip) -> Vec<TwoBone> {
        (0..clip.frames()).map(|frame| self.posed(clip, frame)).collect()
    }

    fn posed(&self, clip: &Clip, frame: usize) -> TwoBone {
        let at = clip.positions_at(frame);
        let hinge = clip.world_rotation(frame, self.hip) * self.hinge;
        TwoBone { root: at[self.hip], middle: at[self.knee], tip: at[self.ankle], hinge }
    }

    /// Bends the knee of `limb`, which is this leg as it is posed, and points it at `goal`. The foot
    /// keeps its world rotation. Returns the distance that is left.
    pub(super) fn turn(
        &self,
        clip: &mut Clip,
        frame: usize,
        limb: &TwoBone,
        bend: f32,
        goal: Vec3,
    ) -> f32 {
        let turns = limb.aim(bend, goal);
        let undo = (turns.swing * turns.bend).inverse();
        // From the foot up, so that each joint's world rotation is still that of the old pose.
        for (joint, turn) in [(self.ankle, undo), (self.knee, turns.bend), (self.hip, turns.swing)]
        {
            turn_in_world(clip, frame, joint, turn);
        }
        (turns.tip - goal).norm()
    }
}

/// Moves each leg's ankle to its goals, one for each frame, and keeps the foot's world rotation.
///
/// Returns for each leg and frame the metres by which the ankle fell short.
pub(crate) fn place_ankles(clip: &mut Clip, legs: &[(Leg, Vec<Goal>)]) -> Vec<Vec<f32>> {
    let limbs: Vec<Vec<TwoBone>> = legs.iter().map(|(leg, _)| leg.through(clip)).collect();
    let lifts = pelvis_lifts(clip, legs, &limbs);
    lift_pelvis(clip, legs, &lifts);
    let turn = |((leg, goals), limbs): (&(Leg, Vec<Goal>), &Vec<TwoBone>)| {
        // Lowering the goal is the same to a leg as lifting its hip.
        let lowered = goals.iter().zip(&lifts).map(|(goal, &lift)| goal.ankle - Vec3::y() * lift);
        turn_leg(clip, leg, limbs, &lowered.collect::<Vec<_>>())
    };
    let misses = legs.iter().zip(&limbs).map(turn).collect();
    let joints = clip.skeleton().len();
    make_continuous(&mut clip.poses_mut().rotations, joints);
    misses
}

/// Metres in each frame: the rise that changes the knees least, less any dip that a goal needs.
pub(super) fn pelvis_lifts(
    clip: &Clip,
    legs: &[(Leg, Vec<Goal>)],
    limbs: &[Vec<TwoBone>],
) -> Vec<f32> {
    let asked = |frame: usize| {
        legs.iter().zip(limbs).map(move |((_, goals), limbs)| (&limbs[frame], &goals[frame]))
    };
    let give = PELVIS_GIVE * clip.body.leg_length;
    let easiest = |frame| {
        (0..LIFT_ROUNDS).fold(0.0, |lift, _| easier_lift(asked(frame), lift).clamp(-give, give))
    };
    let mut lifts: Vec<f32> = (0..clip.frames()).map(easiest).collect();
    smooth(&mut lifts, PELVIS_HZ, clip);

    let dip = |(frame, &lift): (usize, &f32)| {
        let dips = asked(frame).map(|(limb, goal)| dip_to_reach(limb, goal, lift));
        dips.fold(0.0, f32::min).max(-give - lift)
    };
    let dips: Vec<f32> = lifts.iter().enumerate().map(dip).collect();
    let mut dips = sliding_min(&dips, clip.frames_in(DIP_REACH_S));
    smooth(&mut dips, PELVIS_HZ, clip);
    lifts.iter().zip(dips).map(|(lift, dip)| lift + dip).collect()
}

/// The lift that best keeps each leg at the length that it has, by weighted least squares. Each
/// leg's say is that of the knee which it would have after a lift of `guess`.
fn easier_lift<'a>(asked: impl Iterator<Item = (&'a TwoBone, &'a Goal)>, guess: f32) -> f32 {
    let (mut pull, mut resistance) = (0.0, REST_SAY);
    for (limb, goal) in asked {
        let (span, to_goal) = ((limb.tip - limb.root).norm(), goal.ankle - limb.root);
        let distance = to_goal.norm();
        let slack = 1.0 - (to_goal - Vec3::y() * guess).norm() / limb.reach();
        if distance.is_normal() && slack.is_finite() {
            let say = goal.weight.max(FREE_LEG_SAY) / (1.0 + slack.max(0.0) / HALF_SAY_SLACK);
            let slope = to_goal.y / distance;
            pull += say * slope * (distance - span);
            resistance += say * slope * slope;
        }
    }
    pull / resistance
}

/// Metres, 0 or less, by which a hip that has risen by `lift` must sink to have its goal in reach.
fn dip_to_reach(limb: &TwoBone, goal: &Goal, lift: f32) -> f32 {
    let to_goal = goal.ankle - limb.root - Vec3::y() * lift;
    // Halfway to straight, since the last of a leg's reach is soft.
    let comfortable = 0.5 * (limb.reach() + (limb.tip - limb.root).norm());
    let excess = to_goal.norm() - comfortable;
    if excess > 0.0 { goal.weight * excess * to_goal.y / to_goal.norm() } else { 0.0 }
}

/// Moves the lowest joint that has translations and carries the hips and every leg.
pub(super) fn lift_pelvis(clip: &mut Clip, legs: &[(Leg, Vec<Goal>)], lifts: &[f32]) {
    let (skeleton, poses) = (clip.skeleton(), clip.poses());
    let carries_legs = |&joint: &usize| {
        legs.iter().all(|(leg, _)| skeleton.ancestors(leg.hip).any(|above| above == joint))
    };
    let with_slot = |joint| Some((joint, poses.slot(joint)?));
    let carrier = skeleton.ancestors(clip.body.hips).filter(carries_legs).find_map(with_slot);
    let (joint, slot) = carrier.unwrap_or_default();
    let (parent, translated_joints) = (skeleton[joint].parent, poses.translated_joints().len());
    for (frame, &lift) in lifts.iter().enumerate() {
        let above = parent.map_or(Quat::identity(), |parent| clip.world_rotation(frame, parent));
        clip.poses_mut().translations[frame * translated_joints + slot] +=
            above.inverse() * Vec3::y() * lift;
    }
}

/// Returns the distance left to each goal.
fn turn_leg(clip: &mut Clip, leg: &Leg, limbs: &[TwoBone], goals: &[Vec3]) -> Vec<f32> {
    let bend = |(limb, goal): (&TwoBone, &Vec3)| limb.bend_for((goal - limb.root).norm());
    let mut bends: Vec<f32> = limbs.iter().zip(goals).map(bend).collect();
    smooth(&mut bends, KNEE_HZ, clip);

    let turn = |frame: usize| leg.turn(clip, frame, &limbs[frame], bends[frame], goals[frame]);
    (0..goals.len()).map(turn).collect()
}

/// Turns a joint and all that hangs from it by `turn`, which is in world space.
pub(crate) fn turn_in_world(clip: &mut Clip, frame: usize, joint: usize, turn: Quat) {
    let (world, joints) = (clip.world_rotation(frame, joint), clip.skeleton().len());
    let local = &mut clip.poses_mut().rotations[frame * joints + joint];
    *local = Quat::new_normalize((*local * world.inverse() * turn * world).into_inner());
}

pub(super) fn smooth(values: &mut [f32], cutoff_hz: f64, clip: &Clip) {
    if let Some(filter) = LowPass::new(cutoff_hz, clip.fps()) {
        filter.smooth_scalars(values);
    }
}

#[cfg(test)]
mod tests;
