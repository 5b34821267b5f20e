//! Pitching a foot about its toe, where a nearly straight knee would have to snap.

use std::ops::Range;

use crate::ik::TwoBone;
use crate::math::{Quat, Vec3, about, direction, ease};
use crate::motion::Clip;
use crate::repair::legs::{Leg, smooth, turn_in_world};

/// Hz. A knee's change is slow, as near straight a millimetre of length is degrees of bend.
const KNEE_HZ: f64 = 3.0;
/// Radians that a knee may leave that course, from straight to bent. Such a flick is not seen.
const KNEE_PLAY: Range<f32> = 0.01..0.04;
/// The share of its reach by which a leg is short when its knee counts as bent: at about 30 degrees.
const BENT_SLACK: f32 = 0.03;
/// Hz. A heel that rises to lengthen a leg may follow a push-off, but no jolt within one.
const PUSH_OFF_HZ: f64 = 4.0;
/// Radians by which a heel may rise. It may hardly sink while it is down, as the ground is there.
const PITCH: Range<f32> = -0.03..0.25;
/// Radians by which a heel that is up may sink beyond that.
const RAISED_HEEL_SINK: f32 = 0.1;
/// The share of the foot's length under which a lever is too short to be worth turning it.
const SHORT_LEVER: f32 = 0.25;
/// Newton steps. Each gains about a digit.
const ROUNDS: usize = 3;

/// Where a foot belongs in one frame, in world space.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stand {
    pub(super) ankle: Vec3,
    pub(super) toe: Vec3,
    /// From 0 to 1: how much the place matters, and how surely toe and heel are down.
    pub(super) weight: f32,
    pub(super) on_toe: f32,
    pub(super) on_heel: f32,
}

/// Raises further a heel that is already up, where the leg would otherwise have to straighten or
/// pull the pelvis down. `stands` follow the change.
pub(super) fn push_off(clip: &mut Clip, leg: &Leg, toe_joint: Option<usize>, stands: &mut [Stand]) {
    let limbs = leg.through(clip);
    let needed = |(limb, stand): (&TwoBone, &Stand)| {
        let span = (limb.tip - limb.root).norm();
        pitch_for(stand, limb.root, span).max(0.0)
            * straightness(limb, (stand.ankle - limb.root).norm())
    };
    let mut pitches: Vec<f32> = limbs.iter().zip(&*stands).map(needed).collect();
    smooth(&mut pitches, PUSH_OFF_HZ, clip);
    for (frame, stand) in stands.iter_mut().enumerate() {
        let radians = pitches[frame].max(0.0) * stand.on_toe * (1.0 - stand.on_heel);
        let turn = pitching(stand, limbs[frame].root, radians);
        stand.ankle = pitch_foot(clip, frame, (leg, toe_joint), stand, turn);
    }
}

/// Turns the leg to its `stands`, and returns the metres left to each. The knee keeps close to a smooth
/// course, the closer the straighter it is, and the foot makes up the rest.
pub(super) fn finish(
    clip: &mut Clip,
    leg: &Leg,
    toe_joint: Option<usize>,
    stands: &[Stand],
) -> Vec<f32> {
    let limbs = leg.through(clip);
    let distance = |frame: usize| (stands[frame].ankle - limbs[frame].root).norm();
    let exact = |frame: usize| limbs[frame].bend_for(distance(frame));
    let mut bends: Vec<f32> = (0..limbs.len()).map(exact).collect();
    smooth(&mut bends, KNEE_HZ, clip);
    let mut bent: Vec<f32> =
        (0..limbs.len()).map(|frame| 1.0 - straightness(&limbs[frame], distance(frame))).collect();
    smooth(&mut bent, KNEE_HZ, clip);

    let finish = |(frame, (limb, stand)): (usize, (&TwoBone, &Stand))| {
        let play =
            KNEE_PLAY.start + (KNEE_PLAY.end - KNEE_PLAY.start) * bent[frame].clamp(0.0, 1.0);
        let bend = bends[frame] + play * libm::tanhf((exact(frame) - bends[frame]) / play);
        let span = (limb.aim(bend, stand.ankle).tip - limb.root).norm();
        let turn = pitching(stand, limb.root, stand.on_toe * pitch_for(stand, limb.root, span));
        let ankle = pitch_foot(clip, frame, (leg, toe_joint), stand, turn);
        leg.turn(clip, frame, limb, bend, ankle)
    };
    limbs.iter().zip(stands).enumerate().map(finish).collect()
}

/// From 0 for a leg that is well bent when it spans `distance`, to 1 for one that is straight.
fn straightness(limb: &TwoBone, distance: f32) -> f32 {
    1.0 - ease((1.0 - distance / limb.reach().max(f32::EPSILON)) / BENT_SLACK)
}

/// Turns a foot, but not its toes, and returns where its ankle must go for the toe to stay.
fn pitch_foot(
    clip: &mut Clip,
    frame: usize,
    (leg, toe_joint): (&Leg, Option<usize>),
    stand: &Stand,
    turn: Quat,
) -> Vec3 {
    if let Some(toe) = toe_joint {
        turn_in_world(clip, frame, toe, turn.inverse());
    }
    turn_in_world(clip, frame, leg.ankle, turn);
    stand.toe + turn * (stand.ankle - stand.toe)
}

/// Radians of [`pitching`] that put the ankle `span` from the hip.
fn pitch_for(stand: &Stand, hip: Vec3, span: f32) -> f32 {
    let lever = stand.ankle - stand.toe;
    let gain = lever.cross(&direction(hip - stand.toe)).norm();
    let damping = (SHORT_LEVER * lever.norm()).max(f32::EPSILON);
    let lowest = PITCH.start - RAISED_HEEL_SINK * (1.0 - stand.on_heel);
    let refine = |radians: f32, _| {
        let excess = (stand.toe + pitching(stand, hip, radians) * lever - hip).norm() - span;
        (radians + excess * gain / (gain * gain + damping * damping)).clamp(lowest, PITCH.end)
    };
    (0..ROUNDS).fold(0.0, refine)
}

/// A turn in the plane of foot and leg that brings the ankle towards the hip.
fn pitching(stand: &Stand, hip: Vec3, radians: f32) -> Quat {
    about(direction((stand.ankle - stand.toe).cross(&(hip - stand.toe))), radians)
}
