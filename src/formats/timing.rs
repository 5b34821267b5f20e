//! Chooses the frame rate and sample times of a keyed animation, whose file states only key times.

use super::rate;
use crate::base::{Code, Error, Note, Result};

/// Keys a second. Sparser keys are hand-set poses to interpolate, not baked frames.
pub(crate) const SLOWEST_BAKE: f64 = 9.5;
/// Keys a second. Denser keys mark a discontinuity, not a capture rate.
const FASTEST_BAKE: f64 = 2000.0;
/// The share of a baked channel's steps that are one frame long; exporters drop or add a few keys.
const EVEN_SHARE: f64 = 0.8;
/// Frames. A time rounded to a millisecond is up to 0.03 frames off at 60 fps.
const ON_FRAME: f64 = 0.05;
/// Seconds by which a round rate may part from the keys over their whole span...
const ROUNDED_TIME: f64 = 1e-3;
/// ...or as a share, for long clips whose times were summed in float32.
const SUMMED_TIME: f64 = 1e-4;
/// From this many on, evenly spaced keys count as frames even if their rate is implausible.
const FEWEST_FRAMES: usize = 20;
/// Seconds. A longer gap between two keys suggests a wrong time unit.
const LONGEST_PAUSE: f64 = 600.0;
/// Common authoring rates, tried in order for unevenly spaced keys. The first is the default.
pub(super) const USUAL_RATES: [f64; 7] = [30.0, 24.0, 25.0, 60.0, 48.0, 50.0, 120.0];

/// Keys a second. Straight lines between sparser keys cut the corners of a spline through them.
const SPARSE_SPLINE: f64 = 23.5;

/// A format's codes for notes and errors about its frame rate.
pub(super) struct RateCodes {
    pub(super) rate_chosen: Code,
    pub(super) between: Code,
    pub(super) odd_times: Code,
    pub(super) retimed: Code,
}

pub(super) struct Timing {
    pub(super) start_s: f64,
    pub(super) fps: f64,
    /// Frames in a second of the keys' own time: `fps`, unless that time is wrong.
    pub(super) sample_rate: f64,
    pub(super) frames: u64,
    /// Of all channels, ascending.
    keys: Vec<f32>,
}

impl Timing {
    /// Frames from `start_s` to `end_s`, at a `stated` rate or else at that of the keys.
    /// Each channel is its keys' times. Uneven keys were most likely set at the `scene`'s rate.
    pub(super) fn of(
        channels: &[&[f32]],
        has_splines: bool,
        [start_s, end_s]: [f64; 2],
        stated: Option<f64>,
        scene: Option<f64>,
        codes: RateCodes,
    ) -> Result<(Self, Option<Note>)> {
        let mut keys: Vec<f32> = channels.iter().copied().flatten().copied().collect();
        keys.sort_unstable_by(f32::total_cmp);
        keys.dedup();
        let densest = channels.iter().max_by_key(|channel| channel.len());
        if let Some(odd) = densest.and_then(|times| odd_rate(times)) {
            let what = format!("a key every {} s", rate::shown(1.0 / odd));
            let Some(fps) = stated else { return Err(odd_times(&what, odd, codes.odd_times)) };
            let frames = (((end_s - start_s) * odd).round() as u64).saturating_add(1);
            let message = format!("took {what} to mean one a frame at {} fps", rate::shown(fps));
            let timing = Self { start_s, fps, sample_rate: odd, frames, keys };
            return Ok((timing, Some(Note::new(codes.retimed, message))));
        }
        if stated.is_none() {
            check_pauses(&keys, codes.odd_times)?;
        }
        let Guess { fps, is_baked } = match stated {
            Some(fps) => Guess { fps, is_baked: true },
            None => guess_rate(channels, &keys, [start_s, end_s], scene),
        };
        let is_sparse = has_splines && is_baked && stated.is_none() && fps < SPARSE_SPLINE;
        let (key_rate, fps) = (fps, if is_sparse { spline_rate(fps, scene) } else { fps });
        let frames = (((end_s - start_s) * fps + ON_FRAME) as u64).saturating_add(1);

        let (missed, shown) = (off_frame(&keys, start_s, fps).count(), (fps * 1e3).round() / 1e3);
        let advice = "`fps` in a rule samples at another rate";
        let note = if stated.is_some() || keys.len() < 2 {
            None
        } else if !is_baked {
            let message = format!("the keys have no frame rate, so took {shown} fps; {advice}");
            Some(Note::new(codes.rate_chosen, message))
        } else if fps > key_rate {
            let keys = rate::shown(key_rate);
            let message =
                format!("splines have {keys} keys a second, so took {shown} fps; {advice}");
            Some(Note::new(codes.rate_chosen, message))
        } else {
            let all = keys.len();
            let message =
                format!("{missed} of {all} keys lie between frames at {shown} fps; {advice}");
            (missed > 0).then(|| Note::new(codes.between, message))
        };
        Ok((Self { start_s, fps, sample_rate: fps, frames, keys }, note))
    }

    /// A frame that falls on a key takes that key's exact time, or rounding could delay a step by a
    /// frame.
    pub(super) fn time(&self, frame: usize) -> f32 {
        let rate = self.sample_rate;
        let (time, reach) = (self.start_s + frame as f64 / rate, ON_FRAME / rate);
        let reached = self.keys.partition_point(|&key| f64::from(key) <= time + reach);
        let key = self.keys[..reached].last().filter(|&&key| f64::from(key) >= time - reach);
        key.copied().unwrap_or(time as f32)
    }
}

pub(crate) struct Guess {
    pub(crate) fps: f64,
    /// Whether the rate was measured from evenly spaced keys, and not chosen among usual ones.
    is_baked: bool,
}

/// The rate of the densest channel if it is baked. Otherwise the first of the `scene`'s rate and
/// the usual ones that all `keys` lie on or, failing that, that is as dense as that channel.
pub(crate) fn guess_rate(
    channels: &[&[f32]],
    keys: &[f32],
    [start_s, end_s]: [f64; 2],
    scene: Option<f64>,
) -> Guess {
    let densest = channels.iter().copied().max_by_key(|times| times.len()).unwrap_or_default();
    if let Some(fps) = baked_rate(densest) {
        return Guess { fps, is_baked: true };
    }
    let scene = scene.filter(|fps| (SLOWEST_BAKE..=FASTEST_BAKE).contains(fps));
    let rates = || scene.into_iter().chain(USUAL_RATES);
    let fitting = rates().find(|&fps| off_frame(keys, start_s, fps).next().is_none());
    let steps = densest.len().saturating_sub(1) as f64;
    let dense_enough = rates().find(|fps| fps * (end_s - start_s) >= steps);
    Guess { fps: fitting.or(dense_enough).unwrap_or(USUAL_RATES[6]), is_baked: false }
}

/// A multiple of `key_rate`, so that each key is a frame: the `scene`'s rate if that is one, or
/// else one of at least the default rate, and a usual one where possible.
fn spline_rate(key_rate: f64, scene: Option<f64>) -> f64 {
    let times = |fps: f64| (fps / key_rate).round();
    // Loose enough to take 29.97 for 30.
    let is_multiple = |&fps: &f64| (fps / (times(fps) * key_rate) - 1.0).abs() < 2e-3;
    let usual = USUAL_RATES.into_iter().filter(|&fps| fps >= USUAL_RATES[0]);
    let scene = scene.filter(|&fps| fps <= FASTEST_BAKE);
    let fitting = scene.into_iter().chain(usual).find(is_multiple);
    key_rate * fitting.map_or((USUAL_RATES[0] / key_rate).ceil(), times)
}

/// The keys that lie between two frames at `fps`.
pub(crate) fn off_frame(keys: &[f32], start_s: f64, fps: f64) -> impl Iterator<Item = f32> {
    keys.iter().copied().filter(move |&key| {
        let frame = (f64::from(key) - start_s) * fps;
        (frame - frame.round()).abs() > ON_FRAME
    })
}

/// The rate of evenly spaced keys, if it is implausible for a capture.
fn odd_rate(times: &[f32]) -> Option<f64> {
    let steps = times.len().checked_sub(1).filter(|_| times.len() >= FEWEST_FRAMES)?;
    let step = (f64::from(times[steps]) - f64::from(times[0])) / steps as f64;
    if !step.is_normal() || rate::is_plausible(1.0 / step) {
        return None;
    }
    // Whole milliseconds put steps of 8 and 9 side by side at 120 fps.
    let is_even = |pair: &[f32]| (f64::from(pair[1] - pair[0]) / step - 1.0).abs() <= 0.25;
    times.windows(2).all(is_even).then_some(1.0 / step)
}

fn odd_times(what: &str, fps: f64, code: Code) -> Error {
    let counts_frames = (fps - 1.0).abs() < ROUNDED_TIME;
    let complaint = if counts_frames {
        rate::complaint(what, fps, &[]) + "; the times may be frame numbers"
    } else {
        let slips = [(fps * 1e3, "in milliseconds"), (fps / 1e3, "divided by 1000 once too often")];
        rate::complaint(what, fps, &slips)
    };
    Error::new(code, format!("{complaint}; {}", rate::ADVICE))
}

/// `keys` ascend.
fn check_pauses(keys: &[f32], code: Code) -> Result<()> {
    let mut pauses = keys.windows(2).map(|pair| f64::from(pair[1]) - f64::from(pair[0]));
    let Some(pause) = pauses.find(|&pause| pause > LONGEST_PAUSE) else { return Ok(()) };
    let message = format!(
        "two keys are {} s apart with none between; the times may be in milliseconds, or a key may \
         be astray; correct the file or, if the pause is meant, set `fps` in an [[input.rule]] or \
         give --fps",
        rate::shown(pause)
    );
    Err(Error::new(code, message))
}

/// The rate of keys that were written one to a frame.
fn baked_rate(times: &[f32]) -> Option<f64> {
    let mut steps: Vec<f64> = times.windows(2).map(|t| f64::from(t[1]) - f64::from(t[0])).collect();
    steps.sort_unstable_by(f64::total_cmp);
    let (median, all) = (*steps.get(steps.len() / 2)?, steps.len() as f64);
    let slack = (ON_FRAME * median).max(ROUNDED_TIME.min(median / 4.0) * 1.1);
    steps.retain(|step| (step - median).abs() <= slack);
    let (even, span) = (steps.len() as f64, steps.iter().sum::<f64>());
    let measured = even / span;
    if even < EVEN_SHARE * all || !(SLOWEST_BAKE..=FASTEST_BAKE).contains(&measured) {
        return None;
    }
    let (whole, miss) = (measured.round(), |fps: f64| (fps / measured - 1.0).abs());
    let video = whole * 1000.0 / 1001.0;
    let round = if whole % 6.0 == 0.0 && miss(video) < miss(whole) { video } else { whole };
    Some(if miss(round) <= (ROUNDED_TIME / span).max(SUMMED_TIME) { round } else { measured })
}
