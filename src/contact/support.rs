//! Whether a still point can be resting on something.
//!
//! A clip has no scene, so the evidence comes from the body. A point is supported if no joint is
//! much lower, as on the floor or on the lower of two stairs. A higher point is supported only if
//! it stays pinned while the body moves, which a limb in the air never does.

use std::ops::Range;

use super::detect::Thresholds;
use super::track::{Part, PointTrack, Tracks};
use crate::math::filter::lesser;
use crate::math::stats::median;
use crate::math::{Vec3, runs};
use crate::motion::{Clip, Role, Side};

/// L above the body's lowest joint within which a sole is level with it.
const SOLE_LEVEL: f32 = 0.06;
/// The same for a wrist or an unknown joint, which has flesh or fingers between it and the ground.
const JOINT_LEVEL: f32 = 0.14;
/// L. One end of a foot is off the ground when it is this far above the other: over 15 degrees.
const RAISED_END: f32 = 0.045;
/// L. No ankle is higher than this over the toe of a flat foot; more is standing on tiptoe.
const MAX_ANKLE: f32 = 0.13;
/// L from ankle up to hips above which a body is on its feet, not kneeling or lying.
const UPRIGHT: f32 = 0.7;
/// Frames sampled for the median height of an ankle.
const ANKLE_SAMPLES: usize = 256;

/// Seconds for which a point must stay pinned: longer than a swinging arm seems to pause.
const PINNED_S: f32 = 0.3;
/// L/s. A pinned point's mean speed is that of marker noise.
const PINNED_SPEED: f32 = 0.1;
/// L that the hips must move meanwhile: well beyond the sway of standing.
const PINNED_TRAVEL: f32 = 0.1;

pub(super) struct SupportTest<'a> {
    clip: &'a Clip,
    tracks: &'a Tracks,
    lowest: Vec<f32>,
    /// Metres from the toe up to the heel point, an ankle joint, when the foot is flat.
    ankle_height: f32,
}

impl<'a> SupportTest<'a> {
    pub(super) fn new(clip: &'a Clip, tracks: &'a Tracks, thresholds: &Thresholds) -> Self {
        let leg = clip.body.leg_length;
        let measured = || ankle_height(clip, &tracks.points, thresholds.planted_speed * leg);
        let known = thresholds.ankle_height.map(|own| own.clamp(0.0, MAX_ANKLE) * leg);
        let ankle_height = known.unwrap_or_else(measured);
        Self { clip, tracks, lowest: lowest_heights(clip), ankle_height }
    }

    /// Clears the frames of `still` in which the point is not supported.
    pub(super) fn keep_supported(&self, track: &PointTrack, still: &mut [bool]) {
        let leg = self.clip.body.leg_length;
        let (level, other_end) = match track.part {
            Part::Heel(side) => (SOLE_LEVEL, Some((Part::Toe(side), self.ankle_height))),
            Part::Toe(side) => (SOLE_LEVEL, Some((Part::Heel(side), -self.ankle_height))),
            Part::Hand(_) | Part::Other => (JOINT_LEVEL, None),
        };
        let mut level = level * leg;
        if let Some((other, when_flat)) = other_end {
            level += when_flat.max(0.0);
            if let Some(other) = other.find(&self.clip.body) {
                let limit = when_flat + RAISED_END * leg;
                keep_within(still, &track.heights, &self.tracks.points[other].heights, limit);
            }
        }

        let mut is_level = still.to_vec();
        keep_within(&mut is_level, &track.heights, &self.lowest, level);
        for run in runs(still) {
            if is_level[run.clone()].contains(&false) {
                self.mark_pinned(track, run, &mut is_level);
            }
        }
        still.copy_from_slice(&is_level);
    }

    /// Marks the frames of `run` from which the point holds its place while the hips move on.
    fn mark_pinned(&self, track: &PointTrack, run: Range<usize>, supported: &mut [bool]) {
        let (clip, leg) = (self.clip, self.clip.body.leg_length);
        let span = clip.frames_in(PINNED_S).max(1);
        if run.len() <= span {
            return;
        }
        let carried =
            |frame| self.tracks.slip_at(frame + span / 2) * (span as f64 / clip.fps()) as f32;
        let hips = |frame: usize| clip.positions_at(frame)[clip.body.hips];
        let speed = |frame: usize| f64::from(track.speeds[frame]);
        let limit = f64::from(PINNED_SPEED * leg) * span as f64;
        let mut speed_sum: f64 = (run.start..run.start + span).map(speed).sum();
        for (frame, supported) in run.clone().zip(&mut supported[run.start..run.end - span]) {
            if speed_sum < limit {
                let travel = hips(frame + span) - hips(frame) - carried(frame);
                *supported |= travel.norm() > PINNED_TRAVEL * leg;
            }
            speed_sum += speed(frame + span) - speed(frame);
        }
    }
}

/// Clears the frames in which `heights` is more than `limit` above `base`.
pub(super) fn keep_within(flags: &mut [bool], heights: &[f32], base: &[f32], limit: f32) {
    for ((flag, height), base) in flags.iter_mut().zip(heights).zip(base) {
        *flag &= height - base <= limit;
    }
}

/// The ankle's height over the toe, measured while standing: a rig's zero pose need not stand.
fn ankle_height(clip: &Clip, tracks: &[PointTrack], still_speed: f32) -> f32 {
    let (body, leg) = (&clip.body, clip.body.leg_length);
    let mut rises = Vec::new();
    for side in Side::BOTH {
        let Some((heel, toe)) = Part::Heel(side).find(body).zip(Part::Toe(side).find(body)) else {
            continue;
        };
        let (heel, toe) = (&tracks[heel], &tracks[toe]);
        let stands = |&frame: &usize| {
            heel.speeds[frame].max(toe.speeds[frame]) < still_speed
                && clip.positions_at(frame)[body.hips].y - heel.heights[frame] > UPRIGHT * leg
        };
        let frames = (0..clip.frames()).step_by(clip.frames().div_ceil(ANKLE_SAMPLES));
        rises.extend(frames.filter(stands).map(|frame| heel.heights[frame] - toe.heights[frame]));
    }
    median(&mut rises).unwrap_or(f32::MAX).clamp(0.0, MAX_ANKLE * leg)
}

/// The height of the body's lowest joint or contact point in each frame.
pub(crate) fn lowest_heights(clip: &Clip) -> Vec<f32> {
    let joints = body_joints(clip);
    let least = |frame: &[Vec3]| joints.iter().map(|&j| frame[j].y).fold(f32::INFINITY, lesser);
    let mut lowest: Vec<f32> =
        clip.world_positions().chunks_exact(clip.skeleton().len()).map(least).collect();
    for point in clip.body.contact_points.iter().filter(|point| point.offset != Vec3::zeros()) {
        for (lowest, at) in lowest.iter_mut().zip(clip.point_path(point)) {
            *lowest = lesser(*lowest, at.y);
        }
    }
    lowest
}

/// The joints that a body can rest on, without the dummy roots and props that lie about the floor.
fn body_joints(clip: &Clip) -> Vec<usize> {
    let (body, skeleton) = (&clip.body, clip.skeleton());
    let mut joints = vec![body.hips];
    joints.extend(body.contact_points.iter().map(|point| point.joint));
    if Part::Heel(Side::Left).find(body).is_some() {
        let limbs = Side::BOTH.into_iter().flat_map(|side| [Role::Knee(side), Role::Elbow(side)]);
        joints.extend(limbs.chain([Role::Chest, Role::Head]).filter_map(|role| body.joint(role)));
    } else if body.is_quadruped() {
        // A tail bears no weight, and often hangs through the floor.
        joints.extend(body.roles.iter().filter(|(role, _)| **role != Role::Tail).map(|(_, &j)| j));
    } else {
        let hangs_from_hips = |&joint: &usize| skeleton.ancestors(joint).any(|j| j == body.hips);
        joints.extend((0..skeleton.len()).filter(hangs_from_hips));
    }
    joints
}
