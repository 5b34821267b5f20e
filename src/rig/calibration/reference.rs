//! Choosing the reference poses for calibration.

use super::Pose;
use crate::math::{Vec3, angle_between, within_degrees};
use crate::motion::{Clip, Reference, Role, Side};
use crate::rig::axes::LimbAxes;

/// Degrees. Knees and elbows this straight were set by a program, not held by a person.
const RULER_STRAIGHT: f32 = 3.0;
/// Degrees that a standing knee may bend, and a thigh lean from the trunk's line.
const STANDING_LEG: f32 = 35.0;
/// Degrees that an elbow may bend in a T- or A-pose: actors hold theirs loosely.
const LOOSE_ELBOW: f32 = 60.0;
/// Degrees by which one side may differ from the mirror image of the other.
const SYMMETRY: f32 = 25.0;
/// Degrees from straight out to the side within which an upper arm is in a T- or A-pose.
const ARM_OUT: f32 = 55.0;
/// The same for a rest pose, whose arms may hang straight down.
const ARM_NOT_CROSSED: f32 = 100.0;
/// Degrees from the trunk's line within which a head is on top of it.
const HEAD_ON_TOP: f32 = 45.0;
/// Seconds at the start of a take in which an actor's T-pose is looked for.
const OPENING: f32 = 0.5;
/// How many frames of the opening are tried.
const OPENING_FRAMES: usize = 8;
/// Leg lengths that a hand may stray during the opening, in a pose that is held.
const HELD: f32 = 0.15;
/// Degrees from the vertical for a leg, and leg lengths between the hands' heights, in such a pose.
const SQUARE_LEG: f32 = 18.0;
const LEVEL_HANDS: f32 = 0.25;
/// Seconds over which an exporter's smoothing may spread the leap out of an inserted pose.
const LEAP_S: f32 = 0.05;
/// Radians, about 10 degrees, that some joint turns in that leap, and how many times further that is
/// than any turns in as long a time after it.
const LEAP: f32 = 0.17;
const ABRUPTNESS: f32 = 3.0;
/// The share of the sample, most upright first, that stands in for a reference pose.
const UPRIGHT_SHARE: f32 = 0.5;

/// How far a reference pose can be trusted, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    /// The mean of upright frames, which takes a habit for neutral.
    Habit,
    /// The clip opens in it, but it may be a move and not meant as a reference.
    Glimpsed,
    /// Held by an actor, so it differs from take to take.
    Acted,
    /// A rest pose, or the bind pose of a skin with no body.
    Stated,
    /// An exporter adds a T-pose as frame 0 where the rest pose is not quite one.
    Inserted,
    /// The pose in which the body's mesh was made.
    Modelled,
}

pub(super) struct NeutralStance<'a> {
    pub(super) reference: Reference,
    pub(super) trust: Trust,
    /// At least one.
    pub(super) poses: Vec<Pose<'a>>,
    pub(super) rest_stands: bool,
    /// Whether the rig has a pose that a program set.
    pub(super) is_exact: bool,
}

impl<'a> NeutralStance<'a> {
    pub(super) fn find(clip: &'a Clip, sample: &[Pose<'a>]) -> Self {
        let (rest, first) = (Pose::at_rest(clip), &sample[0]);
        let rest_stands = stands(clip, &rest, ARM_NOT_CROSSED);
        let is_posed = |pose: &Pose| pose.is_upright() && stands(clip, pose, ARM_OUT);
        let ruled = LimbAxes::all().all(|limb| is_straight(first, &limb, RULER_STRAIGHT));
        let is_inserted = ruled && is_posed(first) && leaps_from_start(clip);
        let mut skin = clip.skin.iter().flat_map(|skin| skin.joints.values());
        let has_body = skin.any(|joint| joint.capsule.is_some());
        let bind = Pose::bound(clip).filter(|pose| stands(clip, pose, ARM_NOT_CROSSED));

        let (reference, trust, poses) = match bind {
            Some(bind) if has_body => (Reference::BindPose, Trust::Modelled, vec![bind]),
            _ if is_inserted => (Reference::FirstFrames, Trust::Inserted, vec![first.clone()]),
            Some(bind) => (Reference::BindPose, Trust::Stated, vec![bind]),
            None if rest_stands => (Reference::RestPose, Trust::Stated, vec![rest]),
            None if is_posed(first) => {
                let span = clip.frames_in(OPENING).clamp(1, clip.frames());
                let frames = (0..span).step_by(span.div_ceil(OPENING_FRAMES));
                let opening = frames.map(|frame| Pose::in_frame(clip, frame));
                let opening: Vec<_> = opening.collect();
                let trust = if is_held(clip, &opening) { Trust::Acted } else { Trust::Glimpsed };
                (Reference::FirstFrames, trust, opening.into_iter().take_while(is_posed).collect())
            }
            None => (Reference::Statistics, Trust::Habit, most_upright(sample)),
        };
        let is_exact = trust >= Trust::Stated || ruled && reference == Reference::FirstFrames;
        Self { reference, trust, poses, rest_stands, is_exact }
    }
}

/// Whether frame 0 is no part of the motion. A dancer's straight limbs pass through a T-pose too.
fn leaps_from_start(clip: &Clip) -> bool {
    let (poses, span) = (clip.poses(), clip.frames_in(LEAP_S).max(1));
    let turn = |from: usize, to: usize| {
        let [from, to] = [from, to].map(|frame| poses.rotations_at(frame.min(clip.frames() - 1)));
        from.iter().zip(to).map(|(a, b)| angle_between(a, b)).fold(0.0, f32::max)
    };
    let is_leap =
        |span: usize| turn(0, span) > LEAP.max(ABRUPTNESS * turn(span, span.saturating_mul(2)));
    is_leap(1) || is_leap(span)
}

fn is_held(clip: &Clip, opening: &[Pose]) -> bool {
    let strays = |pose: &Pose, wrist| (pose.at(wrist) - opening[0].at(wrist)).norm();
    let stays = |pose| {
        Side::BOTH.iter().all(|&side| strays(pose, Role::Wrist(side)) < HELD * clip.body.leg_length)
    };
    opening.iter().all(stays) && stands_square(clip, &opening[0])
}

/// Whether both feet are under the body and both hands at one height, unlike a dancer's pose.
fn stands_square(clip: &Clip, pose: &Pose) -> bool {
    let uneven =
        |role: fn(Side) -> Role| (pose.at(role(Side::Left)) - pose.at(role(Side::Right))).y.abs();
    let is_under = |&side: &Side| {
        within_degrees(pose.at(Role::Hip(side)) - pose.at(Role::Ankle(side)), Vec3::y(), SQUARE_LEG)
    };
    uneven(Role::Wrist) < LEVEL_HANDS * clip.body.leg_length && Side::BOTH.iter().all(is_under)
}

fn is_straight(pose: &Pose, limb: &LimbAxes, degrees: f32) -> bool {
    let [upper, lower] = pose.bones(limb);
    within_degrees(upper, lower, degrees)
}

/// Whether the body is stretched out evenly, with its arms within `arm_out` degrees of sideways.
fn stands(clip: &Clip, pose: &Pose, arm_out: f32) -> bool {
    let (trunk, left) = (pose.trunk(), pose.across(Role::Hip));
    let legs_stand = Side::BOTH.map(LimbAxes::leg).iter().all(|leg| {
        is_straight(pose, leg, STANDING_LEG)
            && within_degrees(pose.bones(leg)[0], -trunk, STANDING_LEG)
    });
    let arms = Side::BOTH.map(LimbAxes::arm);
    let [left_arm, right_arm] = arms.map(|arm| pose.bones(&arm)[0]);
    let mirrored = right_arm - 2.0 * right_arm.dot(&left) * left;
    let head_on_top = clip.body.joint(Role::Head).is_none_or(|head| {
        within_degrees(pose.positions[head] - pose.middle(Role::Hip), trunk, HEAD_ON_TOP)
    });
    legs_stand
        && head_on_top
        && arms.iter().all(|arm| is_straight(pose, arm, LOOSE_ELBOW))
        && within_degrees(left_arm, left, arm_out)
        && within_degrees(left_arm, mirrored, SYMMETRY)
        && within_degrees(pose.across(Role::Shoulder), left, SYMMETRY)
}

pub(super) fn most_upright<'a>(sample: &[Pose<'a>]) -> Vec<Pose<'a>> {
    let uprightness = |pose: &Pose| {
        let thighs: f32 =
            Side::BOTH.map(|side| -pose.bones(&LimbAxes::leg(side))[0].y).iter().sum();
        pose.trunk().y + 0.5 * thighs
    };
    let mut ranked: Vec<_> = sample.iter().map(|pose| (uprightness(pose), pose)).collect();
    if sample.iter().any(Pose::is_upright) {
        ranked.retain(|(_, pose)| pose.is_upright());
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.truncate((ranked.len() as f32 * UPRIGHT_SHARE).ceil() as usize);
    ranked.into_iter().map(|(_, pose)| pose.clone()).collect()
}
