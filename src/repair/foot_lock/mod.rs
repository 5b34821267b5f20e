//! Foot locking: removes the creep of planted feet.
//!
//! Creep is removed from each foot's direction and then from its position. Heel, pelvis and knee
//! then share the resulting change in the leg's span.

mod pitch;
mod weights;

use std::ops::Range;

use self::pitch::FootTarget;
use self::weights::LockWeights;
pub(crate) use self::weights::Options;
use super::floor::lowest_level;
use super::harm::take_back;
use super::underside::{Underside, least};
use crate::contact::stance::{Anchor, Correction, CreepStep, blend_stances, cancel_creep};
use crate::contact::{FootTrack, HEEL, TOE};
use crate::ik::legs::{Goal, MISS_TOLERANCE, lift_pelvis, pelvis_lifts};
use crate::ik::{Limb, Miss, rotate_track};
use crate::math::filter::sliding_min;
use crate::math::lanes::{LANES, Lanes, LanesQuat, for_blocks};
use crate::math::stats::mean;
use crate::math::{Quat, Vec3, rotation_between, smoothstep};
use crate::motion::{Clip, Contacts, Role, Side};

/// Radians, about 8 degrees. A foot that has crept further round than this is really turning.
const MAX_TURN: f32 = 0.14;
/// Seconds over which a foot starts and stops pitching about its toe.
const PITCH_FADE_S: f32 = 0.1;
/// The largest vertical shift of the pelvis, in L.
const MAX_PELVIS_SHIFT: f32 = 0.08;
/// L from ankle up to hip over which a body goes from sitting or lying to standing.
const UPRIGHT: Range<f32> = 0.4..0.7;
/// Seconds either side of a frame within which the body touches what it is on.
const SUPPORT_S: f32 = 0.5;
/// L by which a foot may go under that, as its stance is held at its middle height.
const FOOT_SLACK: f32 = 0.025;

/// The result for one foot.
#[derive(Debug)]
pub(crate) struct Locked {
    /// Metres: its largest correction, and its largest miss during a stance.
    pub(crate) shift: f32,
    pub(crate) miss: f32,
    /// The runs in which it missed visibly.
    pub(crate) missed: Vec<Miss>,
}

/// Locks each foot that has a heel point and a leg to move it with.
///
/// Also returns the stretches that were left alone, as the lock would have pushed the body down.
pub(crate) fn lock_feet(
    clip: &mut Clip,
    contacts: &Contacts,
    options: &Options,
) -> (Vec<Locked>, Vec<Range<usize>>) {
    let plan = |side| LockPlan::of(clip, side, contacts, options);
    let mut plans: Vec<LockPlan> = Side::BOTH.into_iter().filter_map(plan).collect();
    if options.weight == 0.0 || plans.iter().all(|plan| plan.shift == 0.0) {
        return (plans.iter().map(|plan| plan.outcome(clip, &[])).collect(), Vec::new());
    }
    // The clip may float or be on stairs, so the ground is where the body itself shows it.
    let (before, body, leg) =
        (clip.poses().clone(), Underside::of(clip, 0.0), clip.body.leg_length);
    let floor = lowest_level(&body, leg);
    let ground = sliding_min(&body.heights, clip.frames_in(SUPPORT_S));
    let over_ground = |clip: &Clip| -> Vec<f32> {
        let heights = least(clip, 0.0, |sphere, at| {
            at.y - if sphere.is_foot { -FOOT_SLACK * leg } else { sphere.flesh }
        });
        heights.iter().zip(&ground).map(|(height, ground)| height - ground.max(floor)).collect()
    };
    let was = over_ground(clip);

    for plan in &mut plans {
        rotate_track(clip, plan.leg.tip, &plan.turns);
        pitch::push_off(clip, &plan.leg, plan.toe_joint, &mut plan.targets);
    }
    shift_pelvis(clip, &plans);

    let finish = |plan: &LockPlan| {
        let shortfalls = pitch::finish(clip, &plan.leg, plan.toe_joint, &plan.targets);
        plan.outcome(clip, &shortfalls)
    };
    let locked = plans.iter().map(finish).collect();
    clip.poses_mut().make_continuous();
    let is = over_ground(clip);
    (locked, take_back(clip, &before, &was, &is))
}

/// Shifts the pelvis vertically to reduce the change at the knees, while the body is upright.
fn shift_pelvis(clip: &mut Clip, plans: &[LockPlan]) {
    let goal = |target: &FootTarget| Goal { ankle: target.ankle, weight: target.weight };
    let legs: Vec<_> =
        plans.iter().map(|plan| (plan.leg, plan.targets.iter().map(goal).collect())).collect();
    let tracks: Vec<_> = plans.iter().map(|plan| plan.leg.track(clip)).collect();
    let mut lifts = pelvis_lifts(clip, &legs, &tracks);
    let (leg, max_shift) = (clip.body.leg_length, MAX_PELVIS_SHIFT * clip.body.leg_length);
    for (frame, lift) in lifts.iter_mut().enumerate() {
        let limbs = tracks.iter().map(|track| &track[frame / LANES].bones);
        let heights = limbs
            .map(|limb| -(limb.upper.y().0[frame % LANES] + limb.lower.y().0[frame % LANES]) / leg);
        let upright = (heights.fold(0.0, f32::max) - UPRIGHT.start) / (UPRIGHT.end - UPRIGHT.start);
        *lift = smoothstep(upright) * max_shift * libm::tanhf(*lift / max_shift);
    }
    lift_pelvis(clip, &legs, &lifts);
}

/// The mean speed of each foot's slower planted end, in m/s. `None` if no foot is ever planted.
pub(crate) fn planted_speed(clip: &Clip, contacts: &Contacts) -> Option<f32> {
    let feet: Vec<_> =
        Side::BOTH.iter().filter_map(|&s| FootTrack::of(clip, s, contacts)).collect();
    Some(mean(feet.iter().flat_map(|foot| weights::slips(clip, foot)))? * clip.fps() as f32)
}

/// One foot's rotation and target in each frame.
struct LockPlan {
    leg: Limb,
    toe_joint: Option<usize>,
    /// In world space.
    turns: Vec<Quat>,
    targets: Vec<FootTarget>,
    /// Metres: the farthest that its ankle or toe moves.
    shift: f32,
}

impl LockPlan {
    fn of(clip: &Clip, side: Side, contacts: &Contacts, options: &Options) -> Option<Self> {
        let (leg, foot) = (Limb::leg(clip, side, None)?, FootTrack::of(clip, side, contacts)?);
        let weights = LockWeights::of(clip, &foot, options);
        let lock = Lock { clip, foot: &foot, weights, options };

        let aims = lock.direction_corrections();
        let places = lock.position_corrections(&aims);
        let on_toe = lock.faded(|step| step.toe_rests);
        let on_heel = lock.faded(|s| s.direction == 1.0 || s.position > 0.0 && s.on_toe < 0.5);
        let frames = clip.frames();
        let (mut turns, mut targets) = (Vec::with_capacity(frames), Vec::with_capacity(frames));
        let mut most = Lanes::default();
        for_blocks(
            frames,
            #[inline(always)]
            |block| {
                let [heel, toe] =
                    [block.vectors(|f| foot.paths[HEEL][f]), block.vectors(|f| foot.paths[TOE][f])];
                let (ankle, bone) = (clip.positions_in(block, leg.tip), toe - heel);
                let turn = LanesQuat::between(
                    bone,
                    bone + block.vectors(|f| aims[f].shift) * options.weight,
                );
                let (shift, lever) =
                    (block.vectors(|f| places[f].shift) * options.weight, ankle - heel);
                let ankle_shift = shift + (turn * lever - lever);
                let toe_shift = shift + (turn * bone - bone);
                most = ankle_shift.norm().max(toe_shift.norm().max(most));
                block.push(&mut turns, turn.each());
                let (ankles, toes) = ((ankle + ankle_shift).each(), (toe + toe_shift).each());
                targets.extend((0..block.filled()).map(|lane| FootTarget {
                    ankle: ankles[lane],
                    toe: toes[lane],
                    weight: places[block.frame(lane)].weight,
                    on_toe: on_toe[block.frame(lane)].weight,
                    on_heel: on_heel[block.frame(lane)].weight,
                }));
            },
        );
        let shift = most.largest();
        Some(Self { leg, toe_joint: clip.body.joint(Role::Toe(side)), turns, targets, shift })
    }

    fn outcome(&self, clip: &Clip, shortfalls: &[f32]) -> Locked {
        let in_stance = |(target, &short): (&FootTarget, &f32)| short * target.weight.floor();
        let misses: Vec<f32> = self.targets.iter().zip(shortfalls).map(in_stance).collect();
        let missed = Miss::find(clip, self.leg.tip, &misses, MISS_TOLERANCE);
        Locked { shift: self.shift, miss: misses.into_iter().fold(0.0, f32::max), missed }
    }
}

/// One foot with its weights for each step.
struct Lock<'a> {
    clip: &'a Clip,
    foot: &'a FootTrack,
    weights: Vec<LockWeights>,
    options: &'a Options,
}

impl Lock<'_> {
    /// Shifts of the toe, relative to the heel, that cancel the foot's rotational creep.
    fn direction_corrections(&self) -> Vec<Correction> {
        let foot = self.foot;
        self.corrections(MAX_TURN * foot.bone(0).norm(), |step| {
            split(foot.bone(step) - foot.bone(step - 1), self.weights[step].direction)
        })
    }

    /// Shifts of the whole foot that cancel its pivot's creep, once `aims` have rotated it.
    fn position_corrections(&self, aims: &[Correction]) -> Vec<Correction> {
        let foot = self.foot;
        let toe_shift = |frame: usize| {
            let bone = foot.bone(frame);
            rotation_between(bone, bone + aims[frame].shift) * bone - bone
        };
        self.corrections(self.options.max_shift * self.clip.body.leg_length, |step| {
            let LockWeights { position, on_toe, rocking, .. } = self.weights[step];
            let turning = foot.bone(step) - foot.bone(step - 1);
            let moved = foot.travel(HEEL, step - 1, step) + turning * on_toe;
            let unexplained = 1.0 - rocking / moved.norm().max(f32::MIN_POSITIVE);
            let own = split(moved, position * unexplained.max(0.0));
            // The rotation is about the heel, so it moves any other pivot.
            CreepStep { creep: own.creep + (toe_shift(step) - toe_shift(step - 1)) * on_toe, ..own }
        })
    }

    fn corrections(&self, limit: f32, step: impl Fn(usize) -> CreepStep) -> Vec<Correction> {
        let down = self.frames_where(|step| step.position > 0.0);
        blend_stances(self.clip, &down, self.options.fade_s, |stance| {
            cancel_creep(&stance.skip(1).map(&step).collect::<Vec<_>>(), Anchor::LongestRest, limit)
        })
    }

    /// Weights that are 1 where `test` holds, and fade out around that.
    fn faded(&self, test: fn(&LockWeights) -> bool) -> Vec<Correction> {
        let unshifted = |stance: Range<usize>| vec![Vec3::zeros(); stance.len()];
        blend_stances(self.clip, &self.frames_where(test), PITCH_FADE_S, unshifted)
    }

    /// For each frame, whether `test` holds for the step into it or the step out of it.
    fn frames_where(&self, test: fn(&LockWeights) -> bool) -> Vec<bool> {
        (0..self.weights.len())
            .map(|frame| self.weights[frame..].iter().take(2).any(test))
            .collect()
    }
}

/// Takes the share `weight` of a movement as creep.
fn split(moved: Vec3, weight: f32) -> CreepStep {
    CreepStep { creep: moved * weight, kept: moved.norm() * (1.0 - weight) }
}
