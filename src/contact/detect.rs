//! Contacts from motion alone.

use std::ops::Range;

use super::runs::{fill_gaps, runs};
use super::support::{Bearing, keep_within};
use super::track::{Track, tracks};
use crate::math::filter::{lesser, sliding_min};
use crate::motion::{Clip, Contacts, Flags};

/// Seconds before, or else after, in which a resting point is never much lower. The top of a jump
/// has lower points on both sides; a stair, or a glitch through the floor, on one.
const LOW_POINT_REACH_S: f32 = 0.25;
/// Seconds for which a landing or leaving point can touch while it moves too fast for a stance.
const ROLL_S: f32 = 0.1;
/// The share of `height` within which a point that is coming down has landed. It is under 1 because
/// a foot skims in low and unloaded, but rolls off while it still pushes.
const LANDING_SHARE: f32 = 0.4;
/// Times `touching_speed`. A toe that leaves this fast is swinging, however low it stays.
const SWINGING: f32 = 4.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Thresholds {
    /// L/s under which a point is planted. Each contact needs one such frame.
    pub(crate) planted_speed: f32,
    /// L/s under which a contact goes on.
    pub(crate) touching_speed: f32,
    /// L above its support at which a point has left it.
    pub(crate) height: f32,
}

impl Thresholds {
    /// In the order of the fields, and as exact as a recipe would give them. A running foot never
    /// quite stops, so the speeds are well above marker noise.
    pub(crate) const USUAL: [f64; 3] = [0.3, 0.5, 0.05];
}

impl Default for Thresholds {
    fn default() -> Self {
        let [planted_speed, touching_speed, height] = Self::USUAL.map(|value| value as f32);
        Self { planted_speed, touching_speed, height }
    }
}

/// Finds when each contact point, of which there must be one, rests on something.
pub(crate) fn detect(clip: &Clip, thresholds: &Thresholds) -> Contacts {
    let leg = clip.body.leg_length;
    let (tracks, ground_velocity) = tracks(clip);
    let bearing = Bearing::new(clip, &tracks, ground_velocity, thresholds.planted_speed * leg);
    let touching = tracks.iter().map(|track| {
        let mut resting = slower_than(track, thresholds.planted_speed * leg);
        let low_points = low_points(&track.heights, clip.frames_in(0.5 * LOW_POINT_REACH_S));
        keep_within(&mut resting, &track.heights, &low_points, thresholds.height * leg);
        bearing.keep_borne(track, &mut resting);
        touching(clip, track, &resting, thresholds)
    });
    let (touching, planted) = with_planted(clip, &tracks, touching, thresholds);
    Contacts { touching, planted, ground_velocity }
}

/// For each frame, the higher of two lows: that of the `2 * half` frames before, and that after.
fn low_points(heights: &[f32], half: usize) -> Vec<f32> {
    let (lows, half) = (sliding_min(heights, half), half.min(heights.len() - 1));
    // Near an end the cut-off side reaches across the frame, so it is never empty.
    let before = std::iter::repeat_n(&lows[0], half).chain(&lows);
    let after = lows[half..].iter().chain(std::iter::repeat_n(&lows[lows.len() - 1], half));
    before.zip(after).map(|(before, after)| before.max(*after)).collect()
}

/// Grows the frames in which a point surely rests into whole contacts.
fn touching(clip: &Clip, track: &Track, resting: &[bool], thresholds: &Thresholds) -> Vec<bool> {
    let (leg, heights) = (clip.body.leg_length, &track.heights);
    let (leaving, roll) = (thresholds.height * leg, clip.frames_in(ROLL_S));
    let swinging = SWINGING * thresholds.touching_speed * leg;
    let mut touching = vec![false; resting.len()];
    // No frame is marked twice, which keeps the work linear at any frame rate.
    let mut marked = 0;
    for slow in runs(&slower_than(track, thresholds.touching_speed * leg)) {
        for (stance, support) in stances(slow, resting, heights, leaving) {
            let rise = |frame: usize| (heights[frame] - support).abs();
            let has_landed = |&frame: &usize| rise(frame) <= LANDING_SHARE * leaving;
            let rolls_off =
                |&frame: &usize| rise(frame) <= leaving && track.speeds[frame] < swinging;
            let before = (marked..stance.start).rev().take(roll).take_while(has_landed).count();
            let end = stance.end.max(marked);
            let after = (end..stance.end.saturating_add(roll).min(heights.len()))
                .take_while(rolls_off)
                .count();
            touching[marked.max(stance.start - before)..end + after].fill(true);
            marked = end + after;
        }
    }
    fill_gaps(&mut touching, clip.fps());
    touching
}

/// The parts of a slow run that stay at the height of a resting frame, each with that height.
///
/// Most runs are one stance, but a foot that is lifted slowly leaves the ground amid its run.
fn stances<'a>(
    slow: Range<usize>,
    resting: &'a [bool],
    heights: &'a [f32],
    tolerance: f32,
) -> impl Iterator<Item = (Range<usize>, f32)> + 'a {
    let mut done = slow.start;
    std::iter::from_fn(move || {
        let first = (done..slow.end).find(|&frame| resting[frame])?;
        let is_near = |frame: usize, support: f32| (heights[frame] - support).abs() <= tolerance;
        let (mut end, mut support) = (first + 1, heights[first]);
        while end < slow.end && (resting[end] || is_near(end, support)) {
            if resting[end] {
                support = lesser(support, heights[end]);
            }
            end += 1;
        }
        let start = first - (done..first).rev().take_while(|&f| is_near(f, support)).count();
        done = end;
        Some((start..end, support))
    })
}

fn slower_than(track: &Track, limit: f32) -> Vec<bool> {
    track.speeds.iter().map(|&speed| speed < limit).collect()
}

/// The table of `touching`, which has a column for each track, and the table of its still core.
pub(super) fn with_planted(
    clip: &Clip,
    tracks: &[Track],
    touching: impl Iterator<Item = Vec<bool>>,
    thresholds: &Thresholds,
) -> (Flags, Flags) {
    let empty = Flags::zeros(clip.frames(), tracks.len());
    let mut tables = (empty.clone(), empty);
    for (column, (track, touching)) in tracks.iter().zip(touching).enumerate() {
        let mut planted = slower_than(track, thresholds.planted_speed * clip.body.leg_length);
        fill_gaps(&mut planted, clip.fps());
        planted.iter_mut().zip(&touching).for_each(|(planted, touching)| *planted &= touching);
        tables.0.set_column(column, &touching);
        tables.1.set_column(column, &planted);
    }
    tables
}
