//! The frame of the head: level in the reference pose, unless the motion plainly contradicts that.

use super::pose::Pose;
use super::reference::{NeutralStance, Trust, most_upright};
use super::trunk;
use crate::math::stats::median;
use crate::math::{Quat, Vec3, from_axis_angle, horizontal, smoothstep, within_degrees};
use crate::motion::{Clip, Role, Side};
use crate::rig::axes::{LimbAxes, mean};

/// Degrees of pitch that are left to the actor's own bearing.
const BEARING: f32 = 2.5;
/// Degrees over which a steady upward pitch goes from a fault of the T-pose to a deliberate look.
const LOOKS_UP: [f32; 2] = [30.0, 35.0];
/// The same downwards, where people look far more often.
const LOOKS_DOWN: [f32; 2] = [22.0, 27.0];
/// Seconds of motion that it takes to contradict a stated pose.
const ENOUGH_S: f32 = 1.0;
/// Seconds either side of a frame over which the hips' velocity is taken: about a step in all.
const HALF_STEP_S: f32 = 0.25;
/// Leg lengths per second, from a stroll to a march.
const WALKING: std::ops::Range<f32> = 0.5..2.6;
/// Degrees from straight ahead within which a walk travels. It also rules out stairs.
const AHEAD: f32 = 20.0;
/// Degrees from straight down within which a forearm swings freely, and carries nothing.
const HANGING: f32 = 65.0;

pub(super) fn calibrate(clip: &Clip, sample: &[Pose], stance: &NeutralStance, frames: &mut [Quat]) {
    let Some(head) = clip.body.joint(Role::Head) else { return };
    let stated = level_in(head, &stance.poses);
    frames[head] = match stance.trust {
        Trust::Habit | Trust::Modelled => stated,
        // An actor may look anywhere in a T-pose, so the rest of the take counts as much.
        Trust::Glimpsed | Trust::Acted if !stance.is_exact => {
            mean([stated, level_in(head, &most_upright(sample))]).unwrap_or(stated)
        }
        _ => {
            let excess = Bearing::of(clip, sample, stance).map_or(0.0, |own| own.excess_deg());
            stated * from_axis_angle(Vec3::x(), excess.to_radians())
        }
    };
}

/// People hold their heads level, however they lean.
fn level_in(head: usize, poses: &[Pose]) -> Quat {
    trunk::frame(head, poses, |pose| [pose.up(), pose.across(Role::Shoulder)])
}

/// How the head is held in the motion, if the reference pose has it level.
pub(super) struct Bearing {
    /// The median, positive upwards.
    pub(super) pitch_deg: f32,
    /// Whether it was seen in plain walking, and not only upright.
    pub(super) in_walk: bool,
}

impl Bearing {
    /// `None` without a head, or without enough upright motion.
    pub(super) fn of(clip: &Clip, sample: &[Pose], stance: &NeutralStance) -> Option<Self> {
        let head = clip.body.joint(Role::Head)?;
        let gaze = level_in(head, &stance.poses) * Vec3::z();
        let pitch = |pose: &&Pose| libm::asinf((pose.rotations[head] * gaze).y.clamp(-1.0, 1.0));
        let seconds_each = (clip.frames() as f64 / clip.fps()) as f32 / sample.len() as f32;
        let is_enough = |poses: &[&Pose]| poses.len() as f32 * seconds_each >= ENOUGH_S;

        let upright: Vec<&Pose> = sample.iter().filter(|pose| pose.is_upright()).collect();
        let walking: Vec<&Pose> =
            upright.iter().copied().filter(|pose| walks_plainly(clip, pose)).collect();
        let in_walk = is_enough(&walking);
        let poses = if in_walk { walking } else { Some(upright).filter(|own| is_enough(own))? };
        let pitch_deg = median(&mut poses.iter().map(pitch).collect::<Vec<_>>())?.to_degrees();
        Some(Self { pitch_deg, in_walk })
    }

    /// The part of the pitch that is the reference pose's fault. Nobody looks upward all the time,
    /// but a lowered head is a fault only in a plain walk: elsewhere it may watch a ball or a task.
    fn excess_deg(&self) -> f32 {
        let [fault, deliberate] = match self.pitch_deg > 0.0 {
            true => LOOKS_UP,
            false if self.in_walk => LOOKS_DOWN,
            false => return 0.0,
        };
        let share = smoothstep((deliberate - self.pitch_deg.abs()) / (deliberate - fault));
        share * (self.pitch_deg - self.pitch_deg.clamp(-BEARING, BEARING))
    }
}

/// Whether the body goes straight ahead at a walk, on the level, with its arms free.
fn walks_plainly(clip: &Clip, pose: &Pose) -> bool {
    let hangs = |side| within_degrees(pose.bones(&LimbAxes::arm(side))[1], -Vec3::y(), HANGING);
    let Some(frame) = pose.frame.filter(|_| Side::BOTH.into_iter().all(hangs)) else {
        return false;
    };
    let reach = clip.frames_in(HALF_STEP_S).clamp(1, clip.frames());
    let [from, to] = [frame.saturating_sub(reach), (frame + reach).min(clip.frames() - 1)];
    let travel = hips_at(clip, to) - hips_at(clip, from);
    let speed = horizontal(travel).norm() * clip.fps() as f32 / (to - from) as f32;
    WALKING.contains(&(speed / clip.body.leg_length)) && within_degrees(travel, pose.ahead(), AHEAD)
}

/// Without the forward kinematics of the whole clip.
fn hips_at(clip: &Clip, frame: usize) -> Vec3 {
    let (skeleton, poses) = (clip.skeleton(), clip.poses());
    skeleton.ancestors(clip.body.hips).fold(Vec3::zeros(), |at, joint| {
        poses.translation(skeleton, frame, joint) + poses.rotations_at(frame)[joint] * at
    })
}
