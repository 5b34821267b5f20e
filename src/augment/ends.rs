//! Detects a T-pose or idling at either end of a take.
//!
//! Each function counts frames along `inward`, which runs from one end of the clip to the other.

use crate::math::{Vec3, direction, within_degrees};
use crate::motion::{Clip, Role, Side};

/// Degrees from straight out to the side, and from upright, within which a body is in a T-pose.
const T_POSE_SLACK: f32 = 30.0;
/// Seconds that an actor may take to lower the arms out of a T-pose.
const LONGEST_LOWERING_S: f32 = 1.0;
/// Leg lengths that a joint may drift while the actor idles.
const SWAY: f32 = 0.08;
/// Seconds. Shorter stillness is not idling: any motion from rest stays within `SWAY` briefly.
const SHORTEST_IDLE_S: f32 = 0.5;
/// Seconds kept at the end of an idle stretch, since motion starts before it exceeds `SWAY`.
const ONSET_S: f32 = 0.25;

/// The frames of a T-pose and of lowering the arms out of it. None unless the body is humanoid.
pub(crate) fn t_pose_frames(clip: &Clip, inward: impl Iterator<Item = usize> + Clone) -> usize {
    if !clip.body.is_humanoid() {
        return 0;
    }
    let held = inward.clone().take_while(|&frame| is_t_pose(clip, frame)).count();
    if held == 0 {
        return 0;
    }
    let height = |frame| Side::BOTH.map(|side| arm(clip, frame, side).y).iter().sum::<f32>();
    let heights = inward.skip(held).map(height);
    let steps = heights.clone().zip(heights.skip(1)).take(clip.frames_in(LONGEST_LOWERING_S));
    // A T-pose inserted by an exporter ends in a one-frame jump, with no lowering to cut.
    let lowering = if held > 1 { steps.take_while(|(now, next)| next < now).count() } else { 0 };
    held + lowering
}

fn is_t_pose(clip: &Clip, frame: usize) -> bool {
    let line = |from, to| line(clip, frame, from, to);
    let left = line(Role::Shoulder(Side::Right), Role::Shoulder(Side::Left));
    Side::BOTH.into_iter().zip([left, -left]).all(|(side, out)| {
        let [hip, shoulder, elbow] = [Role::Hip, Role::Shoulder, Role::Elbow].map(|r| r(side));
        within_degrees(arm(clip, frame, side), out, T_POSE_SLACK)
            && within_degrees(line(shoulder, elbow), out, T_POSE_SLACK)
            && within_degrees(line(Role::Ankle(side), hip), Vec3::y(), T_POSE_SLACK)
            && within_degrees(line(hip, shoulder), Vec3::y(), T_POSE_SLACK)
    })
}

fn arm(clip: &Clip, frame: usize, side: Side) -> Vec3 {
    line(clip, frame, Role::Shoulder(side), Role::Wrist(side))
}

fn line(clip: &Clip, frame: usize, from: Role, to: Role) -> Vec3 {
    let at = |role| clip.positions_at(frame)[clip.body.roles[&role]];
    direction(at(to) - at(from))
}

/// The frames in which no joint has yet left its place; all of them if none ever does.
pub(crate) fn idle_frames(clip: &Clip, inward: impl Iterator<Item = usize> + Clone) -> usize {
    let Some(first) = inward.clone().next() else { return 0 };
    let has_left = |frame| {
        let mut pairs = clip.positions_at(first).iter().zip(clip.positions_at(frame));
        pairs.any(|(start, now)| (now - start).norm() > SWAY * clip.body.leg_length)
    };
    match inward.clone().position(has_left) {
        None => inward.count(),
        Some(still) if still < clip.frames_in(SHORTEST_IDLE_S).max(2) => 0,
        Some(still) => still - clip.frames_in(ONSET_S),
    }
}
