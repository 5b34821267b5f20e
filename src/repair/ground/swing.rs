//! Swing trajectories from one support to the next, clearing obstacles in between.

use std::ops::Range;

use super::options::Options;
use super::sole::{Sole, SolePoint, WEIGHT_BEARING};
use super::support::FootOffset;
use crate::math::{Vec3, direction, horizontal, smoothstep};
use crate::motion::Clip;

/// Seconds from a stance over which the clearance grows to its full size.
const CLEARING_S: f32 = 0.1;
/// L. A foot that must be lifted by more has met a step.
pub(super) const MIN_STEP_HEIGHT: f32 = 0.03;
/// Candidate detours in L: backwards to rise before a riser, or forwards to come down past an edge.
const DETOURS: [f32; 7] = [0.03, 0.06, 0.09, 0.12, 0.16, 0.2, 0.24];
/// Seconds. A longer time in the air is not a single step, and gets no detour.
const MAX_SWING_S: f32 = 1.0;
/// How much further from the stance a lift peaks than the edge that it clears, as a share. A foot
/// that is still rising as it passes needs half the acceleration of one that stops there.
const LEAD: f32 = 0.7;
/// L by which a foot stays off a riser, since the leg may leave it a little off its goal.
const RISER_MARGIN: f32 = 0.01;
/// Metres of penetration that are ignored.
const GRAZE_M: f32 = 1e-4;

/// The frames between two stances of a foot, or between one and an end of the clip.
pub(super) struct Swing<'a> {
    pub(super) clip: &'a Clip,
    pub(super) foot: &'a Sole,
    pub(super) options: &'a Options,
    pub(super) frames: Range<usize>,
    /// The heights at which the sole was last and is next planted, before any change.
    pub(super) levels: [f32; 2],
    /// The height of the ground at a point.
    pub(super) ground: &'a dyn Fn(Vec3) -> Option<f32>,
}

impl Swing<'_> {
    /// `moves` covers the whole clip. On entry it is final in the stances, and the body's rise in
    /// the swing. `weights` receives each frame's IK weight, which fades away from the stances.
    pub(super) fn fill(&self, moves: &mut [FootOffset], weights: &mut [f32]) {
        let Range { start, end } = self.frames;
        let fade = self.fade().min((end - start + 1) as f32);
        let [last, next] = [start.checked_sub(1), Some(end)].map(|f| moves.get(f?).copied());
        for frame in self.frames.clone() {
            let [since, until] = self.edges(frame).map(|frames| 1.0 - smoothstep(frames / fade));
            if let Some(last) = last.filter(|_| since > 0.0) {
                moves[frame] = moves[frame].toward(&last, (since / (1.0 - until)).min(1.0));
            }
            if let Some(next) = next {
                moves[frame] = moves[frame].toward(&next, until);
            }
            let quick = self.fade().min(CLEARING_S * self.clip.fps() as f32);
            let [since, until] = self.edges(frame);
            weights[frame] = 1.0 - smoothstep(since.min(until) / quick);
        }

        let plain = moves[start..end].to_vec();
        let lift = self.clear(&mut moves[start..end]);
        let is_step = lift > MIN_STEP_HEIGHT * self.clip.body.leg_length;
        if is_step && end - start <= self.clip.frames_in(MAX_SWING_S) {
            self.take_smoothest_detour(&plain, moves);
        }
    }

    /// The horizontal direction of the swing, or zero.
    fn ahead(&self) -> Vec3 {
        let travel = self.foot.ankle[self.frames.end - 1] - self.foot.ankle[self.frames.start];
        direction(horizontal(travel))
    }

    /// In frames.
    fn fade(&self) -> f32 {
        (self.options.fade_s * self.clip.fps() as f32).max(1.0)
    }

    /// Frames since the stance before and until the one after, or infinity if there is none.
    fn edges(&self, frame: usize) -> [f32; 2] {
        let Range { start, end } = self.frames;
        [(start > 0, frame + 1 - start), (end < self.clip.frames(), end - frame)]
            .map(|(is_there, frames)| if is_there { frames as f32 } else { f32::INFINITY })
    }

    /// Lifts the swing out of the ground by a sum of smooth bumps. Returns the largest deficit.
    fn clear(&self, moves: &mut [FootOffset]) -> f32 {
        let deficit = |(frame, change)| self.deficit(frame, change);
        let mut deficits: Vec<f32> = self.frames.clone().zip(&*moves).map(deficit).collect();
        let mut order: Vec<usize> = (0..deficits.len()).collect();
        order.sort_by(|&a, &b| deficits[b].total_cmp(&deficits[a]));
        let highest = order.first().map_or(0.0, |&worst| deficits[worst]);
        for worst in order {
            if deficits[worst] <= GRAZE_M {
                continue;
            }
            let [since, until] = self.edges(self.frames.start + worst).map(|e| e.min(self.fade()));
            let later = (LEAD * since.min(until)).min(0.5 * (since - until).abs());
            let later = later.copysign(until - since);
            let hump = |index: usize| {
                let past = index as f32 - worst as f32 - later;
                smoothstep(
                    1.0 - past.abs() / if past < 0.0 { since + later } else { until - later },
                )
            };
            let height = deficits[worst] / hump(worst);
            let end = worst.saturating_add(until as usize).min(deficits.len() - 1);
            for index in worst.saturating_sub(since as usize)..=end {
                moves[index].shift.y += height * hump(index);
                deficits[index] -= height * hump(index);
            }
        }
        highest
    }

    /// Metres by which the foot is too low. No point needs more clearance than it had originally.
    fn deficit(&self, frame: usize, change: &FootOffset) -> f32 {
        let [since, until] = self.edges(frame);
        let share = smoothstep(since.min(until) / (CLEARING_S * self.clip.fps() as f32));
        let near = self.levels[usize::from(until < since)];
        let level = near + (self.levels[0].min(self.levels[1]) - near) * share;
        let leg = self.clip.body.leg_length;
        let margin = self.ahead() * (RISER_MARGIN * leg);
        let deficit = |(index, point): (usize, &SolePoint)| {
            let at = change.carry(self.foot, index, frame);
            let room = (point.height(frame) - level).min(self.options.clearance_m * share);
            // The tips of captured toes dip into the floor even as they stand.
            let room = if index < WEIGHT_BEARING { room.max(0.0) } else { room };
            let under = (self.ground)(at)?;
            let beside = [at + margin, at - margin].into_iter().filter_map(self.ground);
            let top =
                beside.filter(|top| top - under > MIN_STEP_HEIGHT * leg).fold(under, f32::max);
            Some(top + room + point.radius - at.y)
        };
        self.foot.points.iter().enumerate().filter_map(deficit).fold(0.0, f32::max)
    }

    /// Picks the detour of least acceleration. A foot near a riser needs one to have time to rise.
    fn take_smoothest_detour(&self, plain: &[FootOffset], moves: &mut [FootOffset]) {
        let (Range { start, end }, ankle) = (self.frames.clone(), &self.foot.ankle);
        let ahead = self.ahead();
        let roughness = |moves: &[FootOffset]| -> f32 {
            let at = |frame: usize| ankle[frame] + moves[frame].shift;
            let frames = start.saturating_sub(1).max(1)..(end + 1).min(moves.len() - 1);
            frames.map(|f| (at(f - 1) - at(f) * 2.0 + at(f + 1)).norm_squared()).sum()
        };
        let (mut least, mut best) = (roughness(moves), moves[start..end].to_vec());
        for detour in DETOURS.into_iter().flat_map(|size| [-size, size]) {
            for (frame, plain) in self.frames.clone().zip(plain) {
                let [since, until] = self.edges(frame);
                let whole = Some(since + until).filter(|whole| whole.is_finite());
                let done = if detour < 0.0 { since } else { until };
                let share = (done / whole.unwrap_or(self.fade())).min(1.0);
                // From rest up to 1 at a third of the way, and back to rest.
                let root = 6.75 * share * (1.0 - share) * (1.0 - share);
                let aside = ahead * (detour * self.clip.body.leg_length * root * root);
                moves[frame] = FootOffset { shift: plain.shift + aside, ..*plain };
            }
            self.clear(&mut moves[start..end]);
            let rough = roughness(moves);
            if rough < least {
                (least, best) = (rough, moves[start..end].to_vec());
            }
        }
        moves[start..end].copy_from_slice(&best);
    }
}
