//! Telling a jump of the floor's level, as suits and video estimators make, from a real climb.

use std::ops::Range;

use super::level::Rest;
use crate::math::stats::quantile;
use crate::motion::{Clip, Role};
use crate::repair::underside::{Part, Underside};

/// Metres a second squared.
const GRAVITY: f32 = 9.81;
/// Seconds that a sudden shift may take, from the shortest.
const SHIFT_S: [f32; 3] = [0.033, 0.067, 0.133];
/// Multiples of gravity with which a sudden shift starts and stops. Real hips never drop so hard.
const SUDDEN: f32 = 2.0;
/// The share of the hips' shift by which that of the feet may differ, as a suit's solver holds them.
const FEET_SPREAD: f32 = 0.6;
/// The same for the change of level, and the share by which the hips may move just before and after.
const SHIFT_SPREAD: f32 = 0.4;
/// Seconds either side of a shift in which the level must show it.
const LEVEL_S: f32 = 1.0;
/// Seconds for which a new level must hold to be a floor.
const PLATEAU_S: f32 = 1.5;
/// Seconds from the last rest on the floor within which a new level must begin.
const CHANGE_S: f32 = 3.0;
/// L. Nobody leaps onto a box as low as this, but an estimator lands that far off.
const LOWEST_BOX: f32 = 0.15;
/// L. Two rests this close are on the same spot, which has one height.
const SAME_SPOT: f32 = 0.12;
/// L up to which that holds. A clip whose travel was removed climbs higher things on the spot.
const SAME_SPOT_RISE: f32 = 0.25;
/// L from the underside up to the hips of a body that stands, and does not sit or climb.
const STANDING: f32 = 0.7;
/// Seconds either side of a frame over which free fall is measured.
const FALL_S: f32 = 0.1;
/// The share of gravity from which the hips are falling freely.
const FREE_FALL: f32 = 0.6;

/// The sum in each frame of the sudden shifts so far, in metres. In those the whole body rises or
/// drops by over `least` metres, faster than it could fall, and stays there.
pub(super) fn sudden_shifts(clip: &Clip, body: &Underside, least: f32) -> Vec<f32> {
    let hips: Vec<f32> = clip.path(clip.body.hips).map(|at| at.y).collect();
    let (last, around) = (hips.len() - 1, clip.frames_in(LEVEL_S).min(hips.len()));
    let level = |from: usize, to: usize| {
        quantile(&mut body.heights[from..=to.min(last)].to_vec(), 0.25).unwrap_or_default()
    };
    let mut steps = vec![0.0; hips.len()];
    // The longest first, so that a shift over several frames is taken whole.
    for span in
        SHIFT_S.map(|seconds| clip.frames_in(seconds).clamp(1, hips.len())).into_iter().rev()
    {
        let seconds = (span as f64 / clip.fps()) as f32;
        let least = least.max(SUDDEN * GRAVITY * seconds * seconds);
        let rise = |start: usize| hips[start + span] - hips[start];
        let mut starts: Vec<usize> =
            (0..hips.len() - span).filter(|&start| rise(start).abs() > least).collect();
        starts.sort_by(|&a, &b| rise(b).abs().total_cmp(&rise(a).abs()));
        for start in starts {
            let (end, shift) = (start + span, rise(start));
            let is_small = |metres: f32| metres.abs() < SHIFT_SPREAD * shift.abs();
            let beside = [
                hips[start] - hips[start.saturating_sub(span)],
                hips[last.min(end + span)] - hips[end],
            ];
            let goes_along = |frame: usize| {
                let path = &body.lowest_part(frame).path;
                (path[end].y - path[start].y - shift).abs() < FEET_SPREAD * shift.abs()
            };
            if beside.into_iter().all(is_small)
                && [start, end].into_iter().all(goes_along)
                && steps[start + 1..=end].iter().all(|&step| step == 0.0)
                && is_small(
                    level(end, end + around) - level(start.saturating_sub(around), start) - shift,
                )
            {
                let own = 0.5 * (beside[0] + beside[1]) / span as f32;
                (start + 1..=end)
                    .for_each(|frame| steps[frame] = hips[frame] - hips[frame - 1] - own);
            }
        }
    }
    let mut sum = 0.0;
    for step in &mut steps {
        sum += *step;
        *step = sum;
    }
    steps
}

/// Judges the slower changes of level.
pub(super) struct LevelChange<'a> {
    pub(super) clip: &'a Clip,
    pub(super) body: &'a Underside,
    /// Metres within which rests are on one level.
    pub(super) tolerance: f32,
}

impl LevelChange<'_> {
    /// Whether the first of the rests `ahead` is on the floor, though far from the level of the rest
    /// `from`, which is. `ahead` leads away from it, forwards or backwards in time.
    pub(super) fn is_of_floor(&self, from: &Rest, ahead: &[&Rest]) -> bool {
        let (clip, leg, to) = (self.clip, self.clip.body.leg_length, ahead[0]);
        let (rise, apart) = (to.level - from.level, |rest: &Rest| rest.frame.abs_diff(to.frame));
        if apart(from) > clip.frames_in(CHANGE_S) {
            return false;
        }
        let is_level = |rest: &&&Rest| (rest.level - to.level).abs() <= self.tolerance;
        let plateau = &ahead[..ahead.iter().take_while(is_level).count()];
        let long_enough = clip.frames_in(PLATEAU_S).min(clip.frames() / 3);
        let standing = plateau.iter().filter(|rest| self.stands(rest.frame)).count();
        if plateau.iter().all(|rest| apart(rest) < long_enough) || 2 * standing <= plateau.len() {
            return false;
        }
        let is_on_spot = |rest: &&Rest| (rest.place - from.place).xz().norm() < SAME_SPOT * leg;
        if rise.abs() < SAME_SPOT_RISE * leg && plateau.iter().any(is_on_spot) {
            return true;
        }
        let frames = from.frame.min(to.frame)..from.frame.max(to.frame);
        let forwards = if to.frame > from.frame { rise } else { -rise };
        let is_plain = |frame| self.stands(frame) && !self.falls(frame);
        self.carried(frames.clone()) / forwards > 0.5
            && (rise.abs() < LOWEST_BOX * leg || frames.into_iter().all(is_plain))
    }

    /// Metres that all feet rise at once. On stairs and ramps that is nothing, as one is always still.
    fn carried(&self, frames: Range<usize>) -> f32 {
        let stillest = |frame: usize| {
            let feet = self.body.parts.iter().filter(|part| part.is_foot);
            let step = |part: &Part| part.path[frame + 1] - part.path[frame];
            Some(feet.map(step).min_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()))?.y)
        };
        frames.filter_map(stillest).sum()
    }

    /// Whether the body is upright, and does not hang by its hands.
    fn stands(&self, frame: usize) -> bool {
        let (body, at) = (&self.clip.body, self.clip.positions_at(frame));
        let hangs = (body.pair(Role::Wrist).zip(body.joint(Role::Head)))
            .is_some_and(|(wrists, head)| wrists.iter().all(|&wrist| at[wrist].y > at[head].y));
        !hangs && at[body.hips].y - self.body.heights[frame] > STANDING * body.leg_length
    }

    fn falls(&self, frame: usize) -> bool {
        let (clip, span) = (self.clip, self.clip.frames_in(FALL_S).max(1));
        if frame < span || span >= clip.frames() - frame {
            return false;
        }
        let [before, now, after] =
            [frame - span, frame, frame + span].map(|at| clip.positions_at(at)[clip.body.hips].y);
        let seconds = (span as f64 / clip.fps()) as f32;
        2.0 * now - before - after > FREE_FALL * GRAVITY * seconds * seconds
    }
}
