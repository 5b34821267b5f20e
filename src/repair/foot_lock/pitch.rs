//! Pitching a foot about its toe, where a nearly straight knee would have to snap.

use std::ops::Range;

use crate::ik::{Limb, TwoBone, rotate_in_world};
use crate::math::filter::smooth;
use crate::math::{Quat, Vec3, direction, from_axis_angle, smoothstep};
use crate::motion::Clip;

/// Cut-off for the change in knee bend. Near full extension, a millimetre is degrees of bend.
const KNEE_HZ: f64 = 3.0;
/// Radians by which a knee may deviate from its smoothed bend: when straight, and when bent.
const KNEE_SLACK: Range<f32> = 0.01..0.04;
/// The slack, as a share of reach, at which a knee counts as bent: about 30 degrees.
const BENT_SLACK: f32 = 0.03;
/// Cut-off for the heel's rise. It passes a push-off, but not jolts within one.
const PUSH_OFF_HZ: f64 = 4.0;
/// The range of added pitch, in radians. A heel on the ground has almost no room to sink.
const PITCH: Range<f32> = -0.03..0.25;
/// Radians by which a heel that is up may sink beyond that.
const RAISED_HEEL_SINK: f32 = 0.1;
/// Damping of the pitch solve, in foot lengths. A shorter lever hardly changes the leg's span.
const SHORT_LEVER: f32 = 0.25;
/// Newton steps. Each gains about a digit.
const ROUNDS: usize = 3;

/// A foot's target in one frame, in world space.
#[derive(Clone, Copy, Debug)]
pub(super) struct FootTarget {
    pub(super) ankle: Vec3,
    pub(super) toe: Vec3,
    /// From 0 to 1: the weight of the target, and the contact weights of toe and heel.
    pub(super) weight: f32,
    pub(super) on_toe: f32,
    pub(super) on_heel: f32,
}

/// Raises a lifted heel further, where the leg would otherwise have to straighten or pull the
/// pelvis down. Updates `targets` to match.
pub(super) fn push_off(
    clip: &mut Clip,
    leg: &Limb,
    toe_joint: Option<usize>,
    targets: &mut [FootTarget],
) {
    let limbs = leg.poses(clip);
    let needed = |(limb, target): (&TwoBone, &FootTarget)| {
        let span = limb.span();
        pitch_for(target, limb.root, span).max(0.0)
            * straightness(limb, (target.ankle - limb.root).norm())
    };
    let mut pitches: Vec<f32> = limbs.iter().zip(&*targets).map(needed).collect();
    smooth(&mut pitches, PUSH_OFF_HZ, clip.fps());
    for (frame, target) in targets.iter_mut().enumerate() {
        let radians = pitches[frame].max(0.0) * target.on_toe * (1.0 - target.on_heel);
        let turn = pitching(target, limbs[frame].root, radians);
        target.ankle = pitch_foot(clip, frame, (leg, toe_joint), target, turn);
    }
}

/// Solves the leg for `targets`, and returns the remaining distances. The knee stays near its
/// smoothed bend, the more so the straighter it is, and the foot's pitch makes up the rest.
pub(super) fn finish(
    clip: &mut Clip,
    leg: &Limb,
    toe_joint: Option<usize>,
    targets: &[FootTarget],
) -> Vec<f32> {
    let limbs = leg.poses(clip);
    let distance = |frame: usize| (targets[frame].ankle - limbs[frame].root).norm();
    let exact = |frame: usize| limbs[frame].bend_for(distance(frame));
    let mut bends: Vec<f32> = (0..limbs.len()).map(exact).collect();
    smooth(&mut bends, KNEE_HZ, clip.fps());
    let mut bent: Vec<f32> =
        (0..limbs.len()).map(|frame| 1.0 - straightness(&limbs[frame], distance(frame))).collect();
    smooth(&mut bent, KNEE_HZ, clip.fps());

    let finish = |(frame, (limb, target)): (usize, (&TwoBone, &FootTarget))| {
        let slack =
            KNEE_SLACK.start + (KNEE_SLACK.end - KNEE_SLACK.start) * bent[frame].clamp(0.0, 1.0);
        let bend = bends[frame] + slack * libm::tanhf((exact(frame) - bends[frame]) / slack);
        let span = (limb.aim(bend, target.ankle).tip - limb.root).norm();
        let turn = pitching(target, limb.root, target.on_toe * pitch_for(target, limb.root, span));
        let ankle = pitch_foot(clip, frame, (leg, toe_joint), target, turn);
        leg.aim(clip, frame, limb, bend, ankle)
    };
    limbs.iter().zip(targets).enumerate().map(finish).collect()
}

/// From 0 for a leg that is well bent when it spans `distance`, to 1 for one that is straight.
fn straightness(limb: &TwoBone, distance: f32) -> f32 {
    1.0 - smoothstep((1.0 - distance / limb.reach().max(f32::EPSILON)) / BENT_SLACK)
}

/// Turns a foot, but not its toes, and returns where its ankle must go for the toe to stay.
fn pitch_foot(
    clip: &mut Clip,
    frame: usize,
    (leg, toe_joint): (&Limb, Option<usize>),
    target: &FootTarget,
    turn: Quat,
) -> Vec3 {
    if let Some(toe) = toe_joint {
        rotate_in_world(clip, frame, toe, turn.inverse());
    }
    rotate_in_world(clip, frame, leg.tip, turn);
    target.toe + turn * (target.ankle - target.toe)
}

/// Radians of [`pitching`] that put the ankle `span` from the hip.
fn pitch_for(target: &FootTarget, hip: Vec3, span: f32) -> f32 {
    let lever = target.ankle - target.toe;
    let gain = lever.cross(&direction(hip - target.toe)).norm();
    let damping = (SHORT_LEVER * lever.norm()).max(f32::EPSILON);
    let lowest = PITCH.start - RAISED_HEEL_SINK * (1.0 - target.on_heel);
    let refine = |radians: f32, _| {
        let excess = (target.toe + pitching(target, hip, radians) * lever - hip).norm() - span;
        (radians + excess * gain / (gain * gain + damping * damping)).clamp(lowest, PITCH.end)
    };
    (0..ROUNDS).fold(0.0, refine)
}

/// A turn in the plane of foot and leg that brings the ankle towards the hip.
fn pitching(target: &FootTarget, hip: Vec3, radians: f32) -> Quat {
    from_axis_angle(direction((target.ankle - target.toe).cross(&(hip - target.toe))), radians)
}
