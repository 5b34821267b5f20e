//! Without a scene: separating a floor that drifts and jumps from stairs and obstacles.

use std::collections::VecDeque;

use super::jumps::LevelChange;
use super::options::Options;
use super::sole::Sole;
use super::support::{GroundPlan, Support, in_order, in_stance, interpolate, smoothed};
use crate::math::stats::median;
use crate::math::{Vec3, smoothstep};
use crate::motion::Clip;
use crate::repair::envelope;
use crate::repair::floor::{LIMB_ERROR, lowest_level};
use crate::repair::underside::Underside;

/// Cut-off for the floor's height. It passes drift, but not the difference between steps.
const DRIFT_HZ: f64 = 0.4;
/// Seconds over which the floor's speed is limited. From one step to the next, uneven stances would
/// use up the limit, and a steady drift would be lost.
const DRIFT_SPAN_S: f32 = 1.0;
/// Seconds either side of a frame within which a body comes down, unless it leaps.
const LOW_POINT_S: f32 = 0.4;
/// Seconds from a stance within which it shows the floor better than a low point does.
const NEAR_STANCE_S: f32 = 0.3;
/// L/s up or down from which a body is in the air.
const RESTING_SPEED: f32 = 0.15;
/// L by which knees, hands or a back may be off the floor before the floor is taken to have drifted.
const LIMB_SLACK: f32 = 0.06;

/// A moment at which something bears the body: a stance, or else a low point of its underside.
pub(super) struct Rest {
    pub(super) frame: usize,
    /// The height of what bears it.
    pub(super) level: f32,
    /// The position of the part that is borne.
    pub(super) place: Vec3,
    /// The indices of the foot and its stance.
    stance: Option<(usize, usize)>,
}

/// A rest that is on the floor.
struct Sighting<'a> {
    rest: &'a Rest,
    /// The floor's height there.
    level: f32,
    /// Metres: the sum of the floor's jumps from the lowest rest to this one.
    jumped: f32,
}

/// Puts the rests that are on the floor at height 0. The others only lose the floor's own changes.
pub(super) fn plan(clip: &Clip, body: &Underside, feet: &[Sole], options: &Options) -> GroundPlan {
    let lowest = lowest_level(body, clip.body.leg_length);
    let (rests, crawling) = rests(clip, body, feet, lowest);
    let seen = on_floor(clip, body, feet, [&rests, &crawling], lowest, options);

    let mut supports: Vec<_> = feet.iter().map(|foot| vec![None; foot.stances.len()]).collect();
    for (foot, at) in seen.iter().filter_map(|seen| seen.rest.stance) {
        supports[foot][at] = Some(Support::level(0.0));
    }
    let drift = seen.iter().map(|seen| (seen.rest.frame, seen.level - seen.jumped));
    let drift = smoothed(interpolate(drift, clip.frames()), DRIFT_HZ, clip);
    // A low-pass would spread a jump over the steps either side of it.
    let mut jumped = vec![seen.first().map_or(0.0, |first| first.jumped); clip.frames()];
    let mut jumps = Vec::new();
    for pair in seen.windows(2).filter(|pair| pair[0].jumped != pair[1].jumped) {
        let (start, end) = (pair[0].rest.frame, pair[1].rest.frame);
        for (since, height) in jumped[start..].iter_mut().enumerate() {
            let share = smoothstep(since as f32 / (end - start).max(1) as f32);
            *height += (pair[1].jumped - pair[0].jumped) * share;
        }
        jumps.push(start..end + 1);
    }
    let rises = drift.iter().zip(jumped).map(|(drift, jumped)| -drift - jumped).collect();
    GroundPlan { supports, rises, missed: Vec::new(), jumps }
}

/// The rests that show the floor, and those on knees, hands and back, which show only how it drifts.
/// These are among the first if the feet are never near the `lowest` level. Both are in order of time.
fn rests(clip: &Clip, body: &Underside, feet: &[Sole], lowest: f32) -> (Vec<Rest>, Vec<Rest>) {
    let of_stance = |(foot, at): (usize, usize)| stance_rests(clip, feet, foot, at);
    let mut rests: Vec<Rest> = in_order(feet).into_iter().flat_map(of_stance).collect();

    let (frames, heights) = (clip.frames(), &body.heights);
    let near_stance = envelope::around(&in_stance(feet, frames), clip.frames_in(NEAR_STANCE_S));
    let reach = clip.frames_in(LOW_POINT_S).clamp(1, frames);
    let low_point = |middle: usize| {
        (middle.saturating_sub(reach)..frames.min(middle + reach + 1))
            .min_by(|&a, &b| heights[a].total_cmp(&heights[b]))
    };
    let mut lows: Vec<usize> = (0..frames).step_by(reach).filter_map(low_point).collect();
    lows.dedup();
    // The lowest frame of a window may be one in which the body is only on its way down.
    lows.retain(|&frame| {
        let beside = [frame.saturating_sub(1), (frame + 1).min(frames - 1)];
        let slope = (heights[beside[1]] - heights[beside[0]]).abs() * clip.fps() as f32;
        let turns = beside.iter().all(|&other| heights[other] > heights[frame]);
        turns || slope < RESTING_SPEED * clip.body.leg_length * 2.0
    });
    let of_low = |frame: usize| {
        let place = body.lowest_part(frame).path[frame];
        Rest { frame, level: heights[frame], place, stance: None }
    };
    let lows = lows.into_iter().filter(|&frame| near_stance[frame] == 0.0).map(of_low);
    let (of_feet, mut others): (Vec<_>, Vec<_>) = lows.partition(|rest| body.on_feet[rest.frame]);
    rests.extend(of_feet);
    if rests.iter().all(|rest| rest.level - lowest > LIMB_ERROR * clip.body.leg_length) {
        rests.append(&mut others);
    }
    if rests.is_empty() {
        rests.extend((0..frames).min_by(|&a, &b| heights[a].total_cmp(&heights[b])).map(of_low));
    }
    rests.sort_by_key(|rest| rest.frame);
    (rests, others)
}

/// One rest for a step. A long stand has one every [`DRIFT_SPAN_S`], as the floor may drift under it.
fn stance_rests(clip: &Clip, feet: &[Sole], foot: usize, at: usize) -> Vec<Rest> {
    let (sole, span) = (&feet[foot], clip.frames_in(DRIFT_SPAN_S).max(1));
    let stance = &sole.stances[at];
    let rest = |frame: usize, level: f32, is_middle: bool| {
        let place = sole.points[1].path[frame];
        Rest { frame, level, place, stance: is_middle.then_some((foot, at)) }
    };
    let still: Vec<usize> = stance.frames.clone().filter(|&frame| sole.planted[frame]).collect();
    let pieces = still.len() / span;
    if pieces < 2 {
        return vec![rest(stance.middle, stance.level, true)];
    }
    let of_piece = |piece: usize| {
        let frames = &still[piece * still.len() / pieces..(piece + 1) * still.len() / pieces];
        let level = median(&mut Vec::from_iter(frames.iter().map(|&frame| sole.height(frame))))?;
        Some(rest(frames[frames.len() / 2], level, piece == pieces / 2))
    };
    (0..pieces).filter_map(of_piece).collect()
}

/// Tracks the floor forwards and backwards in time from the rest nearest the `lowest` level. The
/// estimate moves toward each rest within tolerance, at a rate too low to follow a ramp.
fn on_floor<'a>(
    clip: &Clip,
    body: &Underside,
    feet: &[Sole],
    [rests, crawling]: [&'a [Rest]; 2],
    lowest: f32,
    options: &Options,
) -> Vec<Sighting<'a>> {
    let leg = clip.body.leg_length;
    let off = |index: &usize| (rests[*index].level - lowest).abs();
    let Some(seed) = (0..rests.len()).min_by(|a, b| off(a).total_cmp(&off(b))) else {
        return Vec::new();
    };
    // A foot that dips to height 0, well below every rest, shows that none is on the floor. The
    // first frame shows nothing, as it is often a calibration pose.
    let (start, tolerance) = (&rests[seed], options.tolerance * leg);
    let soles = feet.iter().flat_map(|foot| (1..clip.frames()).map(|frame| foot.height(frame)));
    let deepest = soles.chain(body.heights[1..].iter().copied()).fold(f32::INFINITY, f32::min);
    let is_above = |rest: &Rest| rest.level - deepest > 2.0 * tolerance;
    if deepest.abs() <= tolerance && rests.iter().all(is_above) {
        return Vec::new();
    }
    let change = LevelChange { clip, body, tolerance };
    let follow = |ahead: Vec<&'a Rest>, crawling: Vec<&'a Rest>| {
        let (mut floor, mut jumped) = (start.level, 0.0);
        let mut earlier = VecDeque::from([(start.frame, floor)]);
        let (mut seen, mut last) = (Vec::new(), start);
        let mut crawl = Crawl { clip, options, frame: start.frame, level: floor };
        let mut crawling = crawling.into_iter().peekable();
        let since = |rest: &Rest| rest.frame.abs_diff(start.frame);
        for index in 0..=ahead.len() {
            let until = ahead.get(index).map_or(usize::MAX, |rest| since(rest));
            while let Some(rest) = crawling.next_if(|rest| since(rest) < until) {
                let level = crawl.follow(rest).map(|level| toward(level, floor, LIMB_SLACK * leg));
                seen.extend(level.filter(|&own| own != floor).map(|level| Sighting {
                    rest,
                    level,
                    jumped,
                }));
            }
            let Some(&rest) = ahead.get(index) else { break };
            // The feet come back to the floor that they left, or to where it has drifted since.
            if (rest.level - floor).abs() > tolerance
                && (rest.level - crawl.level).abs() <= 2.0 * tolerance
                && (crawl.level - floor).abs() > tolerance
            {
                floor = rest.level;
                earlier = VecDeque::from([(rest.frame, floor)]);
            }
            let (rise, sighting) =
                (rest.level - floor, |jumped| Sighting { rest, level: rest.level, jumped });
            // Nothing to stand on is under the floor, so a floor that had jumped up is back.
            let is_back = jumped > 0.0 && rise < 0.0;
            let count = seen.len();
            if rise.abs() <= tolerance {
                let seconds =
                    |frame: usize| (rest.frame.abs_diff(frame) as f64 / clip.fps()) as f32;
                while earlier.get(1).is_some_and(|&(frame, _)| seconds(frame) > DRIFT_SPAN_S) {
                    earlier.pop_front();
                }
                let (frame, was) = earlier[0];
                floor = toward(was, rest.level, options.drift_speed * leg * seconds(frame));
                seen.push(sighting(jumped));
            } else if is_back || change.is_of_floor(last, &ahead[index..]) {
                (floor, jumped) = (rest.level, jumped + rest.level - last.level);
                earlier.clear();
                seen.push(sighting(jumped));
            }
            if seen.len() > count {
                (last, crawl.frame, crawl.level) = (rest, rest.frame, floor);
            }
            earlier.push_back((rest.frame, floor));
        }
        seen
    };
    let (before, after) =
        crawling.split_at(crawling.partition_point(|own| own.frame < start.frame));
    let mut seen = follow(rests[..seed].iter().rev().collect(), before.iter().rev().collect());
    seen.reverse();
    seen.extend(follow(rests[seed..].iter().collect(), after.iter().collect()));
    seen
}

/// The level of knees, hands or back, since the feet last showed the floor.
struct Crawl<'a> {
    clip: &'a Clip,
    options: &'a Options,
    frame: usize,
    level: f32,
}

impl Crawl<'_> {
    /// The level at the next rest, unless that is on something else.
    fn follow(&mut self, rest: &Rest) -> Option<f32> {
        let (leg, frames) = (self.clip.body.leg_length, rest.frame.abs_diff(self.frame));
        let seconds = ((frames as f64 / self.clip.fps()) as f32).min(DRIFT_SPAN_S);
        ((rest.level - self.level).abs() <= (self.options.tolerance + LIMB_SLACK) * leg).then(
            || {
                self.frame = rest.frame;
                self.level =
                    toward(self.level, rest.level, self.options.drift_speed * leg * seconds);
                self.level
            },
        )
    }
}

/// `from`, moved by at most `most` in the direction of `to`.
fn toward(from: f32, to: f32, most: f32) -> f32 {
    if (to - from).abs() <= most { to } else { from + most.copysign(to - from) }
}
