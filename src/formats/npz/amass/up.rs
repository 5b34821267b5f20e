//! Which of the six axes is up in SMPL parameters, and where the floor is. No file states either.
//!
//! Posture alone would mistake lying along an axis for standing, so flat feet and a floor count too.

use crate::base::{Code, Note};
use crate::formats::npz::smpl;
use crate::math::stats::quantile;
use crate::math::{Quat, Vec3, direction, midpoint};
use crate::motion::{Joint, Poses, Up};

const ANKLES: [usize; 2] = [7, 8];
const SHOULDERS: [usize; 2] = [16, 17];
/// Frames that are looked at, so that a long take costs no more than a short one.
const SAMPLE: usize = 128;
/// The cosine (16°) within which the line from ankles to shoulders is upright.
const UPRIGHT: f32 = 0.96;
/// The cosine (45°) within which a body that is not on its feet lies along an axis.
const LYING_ALONG: f32 = 0.7;
/// The cosine (18°) within which a foot is flat. Those of someone lying down point or flop.
const FLAT: f32 = 0.95;
/// Metres from zero within which the lowest joint is on the floor. An estimator's floor is rough.
const NEAR_FLOOR: f32 = 0.2;
/// Metres that the pelvis stays above the floor even lying down, unlike that of a centred pose.
const MIN_PELVIS: f32 = 0.03;
/// Metres. A lowest point that ranges this far along an axis is travelling along it.
const TRAVEL: f32 = 0.45;
/// The share of frames on flat feet on the floor that shows that the body can stand there.
const STANDS: f32 = 0.2;
/// Metres along Z from which a camera at the origin can see a whole body.
const NEAREST_TO_CAMERA: f32 = 1.5;

// Weights of the signs, where standing straight on flat feet counts 1.
const STEADY_WEIGHT: f32 = 0.5;
const FLOOR_WEIGHT: f32 = 0.8;
const STANDS_WEIGHT: f32 = 0.8;
const IN_VIEW_WEIGHT: f32 = 0.6;
/// How usual each axis is, in any program's files.
const AXES: [(Up, f32); 6] = [
    (Up::Y, 0.3),
    (Up::Z, 0.25),
    (Up::NegativeY, 0.1),
    (Up::NegativeZ, -0.2),
    (Up::X, -0.2),
    (Up::NegativeX, -0.2),
];
/// The weight of an axis that nearly all files with some keys have.
const STRONG: f32 = 0.8;
/// A lead smaller than this is reported as a doubt.
const CLOSE_CALL: f32 = 0.25;
/// The same for a lead over the axis that the keys suggest, where no floor bears it out.
const CLEAR_OF_PRIOR: f32 = 1.0;

/// The axis that a file's keys suggest, and its weight.
#[derive(Clone, Copy)]
pub(super) struct Prior(pub(super) Up, f32);

impl Prior {
    pub(super) const fn weak(up: Up) -> Self {
        Self(up, 0.5)
    }

    pub(super) const fn strong(up: Up) -> Self {
        Self(up, STRONG)
    }

    /// More than standing on flat feet counts, unless they are on a floor.
    pub(super) const fn firm(up: Up) -> Self {
        Self(up, 1.5)
    }

    pub(super) const fn certain(up: Up) -> Self {
        Self(up, f32::INFINITY)
    }
}

/// The body in some frames that have no gaps.
pub(super) struct Sample(Vec<Frame>);

struct Frame {
    at: [Vec3; smpl::BODY],
    /// What would be up if each foot were flat.
    sole_normals: [Vec3; 2],
}

impl Sample {
    /// The root's translations are the pelvis's positions.
    pub(super) fn of(joints: &[Joint], poses: &Poses) -> Self {
        let posed = |frame: usize| {
            let local = poses.rotations_at(frame);
            let mut world: [Quat; smpl::BODY] = [local[0]; smpl::BODY];
            let mut at = [poses.translations_at(frame)[0]; smpl::BODY];
            for (index, joint) in joints.iter().enumerate().take(smpl::BODY).skip(1) {
                let parent = joint.parent.unwrap_or_default();
                at[index] = at[parent] + world[parent] * joint.offset;
                world[index] = world[parent] * local[index];
            }
            Frame { at, sole_normals: ANKLES.map(|ankle| world[ankle] * Vec3::y()) }
        };
        let frames = (0..poses.frames()).step_by(poses.frames().div_ceil(SAMPLE).max(1));
        let is_whole = |frame: &Frame| frame.at.iter().all(|at| at.norm_squared().is_finite());
        Self(frames.map(posed).filter(is_whole).collect())
    }

    /// The up axis, with a note unless it is plainly that of `prior`. The floor may be as much as
    /// `rest_pelvis` metres up Y, if the model's rest pelvis is not yet in the poses.
    pub(super) fn up(&self, prior: Option<Prior>, rest_pelvis: f32) -> (Up, Option<Note>) {
        let mut scores = AXES.map(|(up, usual)| {
            let expected = prior.filter(|prior| prior.0 == up).map_or(usual, |prior| prior.1);
            (up, expected + self.evidence(up, if up == Up::Y { rest_pelvis } else { 0.0 }))
        });
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        let [(up, best), (_, next), ..] = scores;
        // Lying on the floor that the keys suggest can look just like standing on another.
        let overruled = prior.filter(|prior| prior.0 != up && prior.1 >= STRONG);
        let may_lie = overruled.is_some_and(|prior| self.lies_on_floor(prior.0));
        let is_near = |&(own, score): &(Up, f32)| {
            prior.is_some_and(|prior| prior.0 == own) && best - score < CLEAR_OF_PRIOR
        };
        let is_against_keys = prior.is_some_and(|prior| prior.0 != up)
            && up == Up::Y
            && self.floor(up).abs() > NEAR_FLOOR + rest_pelvis
            && scores.iter().any(is_near);
        let note = if best - next < CLOSE_CALL || may_lie || is_against_keys {
            let message = format!("took {up} as up, on little evidence; set `up` in a rule");
            Some(Note::new(Code::RigUpDoubt, message))
        } else {
            let message = format!("took {up} as up, from the motion");
            prior.is_none_or(|prior| prior.0 != up).then(|| Note::new(Code::RigUp, message))
        };
        (up, note)
    }

    /// The height along `up` at which the lowest joint usually is. Jumps do not raise it.
    pub(super) fn floor(&self, up: Up) -> f32 {
        quantile(&mut self.lows(axis(up)), 0.25).unwrap_or_default()
    }

    fn lies_on_floor(&self, up: Up) -> bool {
        self.lows(axis(up)).iter().all(|low| low.abs() < NEAR_FLOOR)
    }

    fn lows(&self, axis: Vec3) -> Vec<f32> {
        let low = |frame: &Frame| frame.at.iter().map(|at| at.dot(&axis)).fold(f32::MAX, f32::min);
        self.0.iter().map(low).collect()
    }

    fn evidence(&self, up: Up, floor_slack: f32) -> f32 {
        let (axis, share) = (axis(up), 1.0 / self.0.len().max(1) as f32);
        let mut lows = self.lows(axis);
        let (mut posture, mut on_floor, mut standing, mut in_view) = (0.0, 0.0, 0.0, 0.0);
        for (Frame { at, sole_normals }, low) in self.0.iter().zip(&lows) {
            let rise = direction(midpoint(at, SHOULDERS) - midpoint(at, ANKLES)).dot(&axis);
            let lower = usize::from(at[ANKLES[1]].dot(&axis) < at[ANKLES[0]].dot(&axis));
            let stands = rise > UPRIGHT && sole_normals[lower].dot(&axis) > FLAT;
            posture += share * if stands { 1.0 } else { 0.5 * rise };
            let is_near = (-NEAR_FLOOR..NEAR_FLOOR + floor_slack).contains(low);
            // Other spaces than these two have no floor at zero.
            if matches!(up, Up::Y | Up::Z) && is_near && at[0].dot(&axis) > MIN_PELVIS {
                // Someone who lies along the axis may have their feet near its plane by chance.
                on_floor += if rise < LYING_ALONG || stands { share } else { 0.0 };
                standing += if stands { share } else { 0.0 };
            }
            let is_in_view = at[0].z > NEAREST_TO_CAMERA.max(at[0].xy().amax());
            in_view += if up == Up::NegativeY && is_in_view { share } else { 0.0 };
        }
        let [bottom, top] = [0.1, 0.9].map(|it| quantile(&mut lows, it).unwrap_or_default());
        let steady = (1.0 - (top - bottom) / TRAVEL).max(0.0);
        posture
            + steady * (STEADY_WEIGHT + FLOOR_WEIGHT * on_floor)
            + STANDS_WEIGHT * (standing / STANDS).min(1.0)
            + IN_VIEW_WEIGHT * in_view
    }
}

/// The unit vector that points up, in the file's space.
pub(super) fn axis(up: Up) -> Vec3 {
    up.turn_back(Vec3::y())
}
