//! Leg IK: a two-bone solve for each ankle, after a bounded vertical shift of the pelvis.

use super::{Limb, LimbBlock, TwoBones};
use crate::math::Vec3;
use crate::math::filter::{sliding_min, smooth};
use crate::math::lanes::{Block, Lanes, Lanes3, LanesQuat, map_blocks};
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

impl Goal {
    /// The ankles and the weights of a block of `goals`.
    #[inline(always)]
    pub(crate) fn in_block(goals: &[Self], block: Block) -> (Lanes3, Lanes) {
        let [x, y, z, weight] = Lanes::gather(|lane| {
            let Self { ankle, weight } = goals[block.frame(lane)];
            [ankle.x, ankle.y, ankle.z, weight]
        });
        (Lanes3([x, y, z]), weight)
    }
}

/// Moves each leg's ankle to its goals, one for each frame, and keeps the foot's world rotation.
/// Each of the `rounds` smooths pelvis and knees, which leaves a residual for the next. The caller
/// restores the continuity of signs.
pub(crate) fn place_ankles(clip: &mut Clip, legs: &[(Limb, Vec<Goal>)], rounds: usize) {
    for _ in 0..rounds {
        solve(clip, legs, KNEE_HZ);
    }
}

/// As [`place_ankles`], for goals that are far from the motion. Knees change their bend more
/// slowly, and the whole body is then moved by what the weighted ankles still lack.
///
/// Returns for each leg and frame the metres by which the ankle fell short.
pub(crate) fn plant_ankles(clip: &mut Clip, legs: &[(Limb, Vec<Goal>)]) -> Vec<Vec<f32>> {
    let gaps = solve(clip, legs, CALM_KNEE_HZ);
    clip.poses_mut().make_continuous();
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
    let tracks: Vec<Vec<LimbBlock>> = legs.iter().map(|(leg, _)| leg.track(clip)).collect();
    let lifts = pelvis_lifts(clip, legs, &tracks);
    lift_pelvis(clip, legs, &lifts);
    let (frames, fps, poses) = (clip.frames(), clip.fps(), clip.poses_mut());
    let mut all_gaps = Vec::new();
    for ((leg, goals), track) in legs.iter().zip(&tracks) {
        let mut lowered = Vec::with_capacity(track.len());
        let mut bends = map_blocks(
            frames,
            #[inline(always)]
            |block| {
                // `track` predates the lift, and lowering the goal is equivalent to raising the hip.
                let goal = Goal::in_block(goals, block).0 - Lanes3::up(block.values(&lifts));
                let limb = &track[block.index].bones;
                lowered.push(goal);
                limb.bend_for((goal - limb.root).norm()).0
            },
        );
        let mut quick = (knee_hz != KNEE_HZ).then(|| bends.clone());
        quick.iter_mut().for_each(|quick| smooth(quick, KNEE_HZ, fps));
        smooth(&mut bends, knee_hz, fps);

        let gaps = map_blocks(
            frames,
            #[inline(always)]
            |block| {
                let (now, goal) = (&track[block.index], lowered[block.index]);
                let mut bend = block.values(&bends);
                // The pelvis cannot serve two planted legs at once, so there a bent knee stays quick.
                if let Some(quick) = &quick {
                    let mut shared = Lanes::splat(1.0);
                    for (_, goals) in legs {
                        shared = shared * Goal::in_block(goals, block).1;
                    }
                    let slack = 1.0 - (goal - now.bones.root).norm() / now.bones.reach;
                    let share = shared * shared * (slack / BENT_SLACK).smoothstep();
                    bend += share * (block.values(quick) - bend);
                }
                let solved = now.bones.aim(bend, goal);
                leg.apply_to_block(poses, block, now, &solved, LanesQuat::default());
                (goal - solved.tip).each()
            },
        );
        all_gaps.push(gaps);
    }
    all_gaps
}

/// The pelvis shift in each frame, in metres: the one that changes the knees least, lowered where a
/// goal would be out of reach.
pub(crate) fn pelvis_lifts(
    clip: &Clip,
    legs: &[(Limb, Vec<Goal>)],
    tracks: &[Vec<LimbBlock>],
) -> Vec<f32> {
    let (frames, max_shift) = (clip.frames(), MAX_PELVIS_SHIFT * clip.body.leg_length);
    let mut pulls = Vec::new();
    let mut lifts = map_blocks(
        frames,
        #[inline(always)]
        |block| {
            pulls.clear();
            for ((_, goals), track) in legs.iter().zip(tracks) {
                pulls.push(Pull::of(&track[block.index].bones, Goal::in_block(goals, block)));
            }
            let mut lift = Lanes::default();
            for _ in 0..LIFT_ROUNDS {
                lift = best_lift(&pulls, lift).clamp(-max_shift, max_shift);
            }
            lift.0
        },
    );
    smooth(&mut lifts, PELVIS_HZ, clip.fps());

    let dips = map_blocks(
        frames,
        #[inline(always)]
        |block| {
            let (lift, mut dip) = (block.values(&lifts), Lanes::default());
            for ((_, goals), track) in legs.iter().zip(tracks) {
                let goal = Goal::in_block(goals, block);
                dip = dip_to_reach(&track[block.index].bones, goal, lift).min(dip);
            }
            dip.max(-max_shift - lift).0
        },
    );
    let mut dips = sliding_min(&dips, clip.frames_in(DIP_REACH_S));
    smooth(&mut dips, PELVIS_HZ, clip.fps());
    lifts.iter().zip(dips).map(|(lift, dip)| lift + dip).collect()
}

/// What one leg asks of the pelvis.
struct Pull {
    to_goal: Lanes3,
    reach: Lanes,
    /// 0 for a leg that has no length, or whose goal is at its hip.
    weight: Lanes,
    /// The change of the distance to the goal for each metre of lift, and the change that is wanted.
    slope: Lanes,
    excess: Lanes,
}

impl Pull {
    #[inline(always)]
    fn of(limb: &TwoBones, (ankle, weight): (Lanes3, Lanes)) -> Self {
        let to_goal = ankle - limb.root;
        let distance = to_goal.norm();
        let counts = distance.is_between(f32::MIN_POSITIVE, f32::INFINITY)
            & limb.reach.is_over(Lanes::default());
        Self {
            to_goal,
            reach: limb.reach,
            weight: weight.max(Lanes::splat(FREE_LEG_WEIGHT)).within(counts),
            slope: (to_goal.y() / distance).within(counts),
            excess: (distance - limb.span).within(counts),
        }
    }
}

/// The lift that best preserves each leg's span, by weighted least squares. The weights come from
/// the slack that each leg would have after a lift of `guess`.
#[inline(always)]
fn best_lift(pulls: &[Pull], guess: Lanes) -> Lanes {
    let (mut numerator, mut denominator) = (Lanes::default(), Lanes::splat(REST_WEIGHT));
    for &Pull { to_goal, reach, weight, slope, excess } in pulls {
        let slack = 1.0 - (to_goal - Lanes3::up(guess)).norm() / reach;
        let weight = weight / (1.0 + slack.max(Lanes::default()) * (1.0 / HALF_WEIGHT_SLACK));
        numerator += weight * slope * excess;
        denominator += weight * slope * slope;
    }
    numerator / denominator
}

/// Metres, 0 or less, by which a hip that has risen by `lift` must sink to have its goal in reach.
#[inline(always)]
fn dip_to_reach(limb: &TwoBones, (ankle, weight): (Lanes3, Lanes), lift: Lanes) -> Lanes {
    let to_goal = ankle - limb.root - Lanes3::up(lift);
    // Halfway to full extension, to stay out of the soft zone.
    let comfortable = (limb.reach + limb.span) * 0.5;
    let excess = to_goal.norm() - comfortable;
    (weight * excess * to_goal.y() / to_goal.norm()).within(excess.is_over(Lanes::default()))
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
    let above = skeleton[joint].parent.map(|parent| clip.rotation_path(parent));
    let width = poses.translated_joints().len();
    let track = clip.poses_mut().translations[slot..].iter_mut().step_by(width);
    for (frame, (translation, shift)) in track.zip(shifts).enumerate() {
        *translation += above.as_ref().map_or(shift, |above| above[frame].inverse() * shift);
    }
}

#[cfg(test)]
mod tests;
