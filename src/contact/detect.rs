//! Contact detection from heights and speeds.

use std::borrow::Cow;
use std::ops::Range;

use super::keyed;
use super::support::{SupportTest, keep_within};
use super::track::{PointTrack, Tracks};
use super::wrap::Unrolled;
use crate::math::filter::{lesser, sliding_min};
use crate::math::{joined_runs, runs};
use crate::motion::{Clip, Contacts, Flags};

/// Seconds. A resting point is near the minimum height of this window before it, or of the one
/// after it. That rejects the apex of a jump, and accepts a stair or a glitch through the floor.
const LOW_POINT_REACH_S: f32 = 0.25;
/// Seconds by which a contact extends past its stance, for heel strike and roll-off.
const ROLL_S: f32 = 0.1;
/// The share of `height` within which a descending point has landed. It is under 1 because a foot
/// skims the ground before it lands, but still pushes while it rolls off.
const LANDING_SHARE: f32 = 0.4;
/// A multiple of `touching_speed`. A toe that leaves this fast is swinging, however low it stays.
const SWINGING: f32 = 4.0;
/// Seconds. No foot leaves the ground and comes back sooner than this.
const MIN_GAP_S: f64 = 0.06;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Thresholds {
    /// L/s under which a point is planted. Each contact needs one such frame.
    pub(crate) planted_speed: f32,
    /// L/s under which a contact goes on.
    pub(crate) touching_speed: f32,
    /// L above its support at which a point has left it.
    pub(crate) height: f32,
    /// L from the toe up to the ankle of a flat foot, if that is known. Otherwise it is measured.
    pub(crate) ankle_height: Option<f32>,
}

impl Thresholds {
    /// The defaults in field order, in float64 as a recipe gives them. A running foot never quite
    /// stops, so the speeds are well above marker noise.
    pub(crate) const USUAL: [f64; 3] = [0.3, 0.5, 0.05];
}

impl Default for Thresholds {
    fn default() -> Self {
        let [planted_speed, touching_speed, height] = Self::USUAL.map(|value| value as f32);
        Self { planted_speed, touching_speed, height, ankle_height: None }
    }
}

/// Finds when each contact point rests on something. The body must have at least one.
pub(crate) fn detect(clip: &Clip, thresholds: &Thresholds) -> Contacts {
    let unrolled = Unrolled::of(clip);
    let played = unrolled.as_ref().map_or(clip, |unrolled| &unrolled.clip);
    let mut contacts = detect_in(played, thresholds);
    keyed::add_steps(played, &mut contacts, unrolled.as_ref().map(Unrolled::lap));
    match unrolled {
        Some(unrolled) => unrolled.middle(contacts),
        None => contacts,
    }
}

fn detect_in(clip: &Clip, thresholds: &Thresholds) -> Contacts {
    let (leg, all) = (clip.body.leg_length, Tracks::of(clip));
    let (tracks, ground_velocity) = (&all.points, all.ground_velocity);
    let support_test = SupportTest::new(clip, &all, thresholds);
    let touching = tracks.iter().map(|track| {
        let mut resting = slower_than(track, thresholds.planted_speed * leg);
        let low_points = low_points(&track.heights, clip.frames_in(0.5 * LOW_POINT_REACH_S));
        keep_within(&mut resting, &track.heights, &low_points, thresholds.height * leg);
        support_test.keep_supported(track, &mut resting);
        touching(clip, track, &resting, thresholds)
    });
    let (touching, planted) = with_planted(clip, tracks, touching, thresholds);
    Contacts { touching, planted, ground_velocity }
}

/// The clip's contacts, or else those of the default thresholds. `None` without contact points.
pub(crate) fn stored_or_detected(clip: &Clip) -> Option<Cow<'_, Contacts>> {
    let stored = clip.annotations.contacts.as_ref().map(Cow::Borrowed);
    (!clip.body.contact_points.is_empty())
        .then(|| stored.unwrap_or_else(|| Cow::Owned(detect(clip, &Thresholds::default()))))
}

/// For each frame, the greater of the minima over the `2 * half` frames before it and after it.
fn low_points(heights: &[f32], half: usize) -> Vec<f32> {
    let (lows, half) = (sliding_min(heights, half), half.min(heights.len() - 1));
    // Near an end of the clip the window is clamped, so it is never empty.
    let before = std::iter::repeat_n(&lows[0], half).chain(&lows);
    let after = lows[half..].iter().chain(std::iter::repeat_n(&lows[lows.len() - 1], half));
    before.zip(after).map(|(before, after)| before.max(*after)).collect()
}

/// Extends the `resting` frames into whole contacts, by hysteresis on speed and height.
fn touching(
    clip: &Clip,
    track: &PointTrack,
    resting: &[bool],
    thresholds: &Thresholds,
) -> Vec<bool> {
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

pub(super) fn fill_gaps(flags: &mut [bool], fps: f64) {
    for run in joined_runs(flags, (MIN_GAP_S * fps).ceil() as usize) {
        flags[run].fill(true);
    }
}

fn slower_than(track: &PointTrack, limit: f32) -> Vec<bool> {
    track.speeds.iter().map(|&speed| speed < limit).collect()
}

/// The `touching` table, with a column for each track, and the `planted` table: its slow frames.
pub(super) fn with_planted(
    clip: &Clip,
    tracks: &[PointTrack],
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
