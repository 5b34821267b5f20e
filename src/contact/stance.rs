//! Corrections that hold a foot still during its stances, for foot locking and retargeting.

use std::ops::Range;

use crate::math::stats::median;
use crate::math::{Vec3, joined_runs, runs, smoothstep};
use crate::motion::Clip;

/// Metres of correction that decay for each metre that the foot really moves. Without this,
/// corrections would accumulate through a long shuffle.
const RELEASE: f32 = 0.2;
/// Seconds. A shorter swing leaves no time to blend two corrections, so it does not end a stance.
pub(crate) const MIN_SWING_S: f32 = 0.15;

/// A point's movement from one frame of a stance to the next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CreepStep {
    /// The unwanted part of the movement.
    pub(crate) creep: Vec3,
    /// The length of the real movement.
    pub(crate) kept: f32,
}

/// Where a stance ends up on the ground once its creep is cancelled.
#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    /// At the median position of its longest rest. Corrections spread from the middle of that.
    LongestRest,
    /// At its mean position, which changes the leg least. Corrections spread from its first frame.
    Mean,
}

/// The shift that cancels the creep in each frame of a stance: one more than there are `steps`.
///
/// Away from the anchor a shift decays during real movement. None is longer than `limit`.
pub(crate) fn cancel_creep(steps: &[CreepStep], anchor: Anchor, limit: f32) -> Vec<Vec3> {
    let mut shifts = vec![Vec3::zeros(); steps.len() + 1];
    for (index, step) in steps.iter().enumerate() {
        shifts[index + 1] = shifts[index] - step.creep;
    }
    let (start, centre) = match anchor {
        Anchor::Mean => (0, shifts.iter().sum::<Vec3>() / shifts.len() as f32),
        Anchor::LongestRest => {
            let at_rest: Vec<bool> = steps.iter().map(|step| step.kept == 0.0).collect();
            let rest = runs(&at_rest).max_by_key(Range::len).unwrap_or(0..steps.len());
            let values = |axis| shifts[rest.start..=rest.end].iter().map(move |at| at[axis]);
            let centre = |axis, _| median(&mut values(axis).collect::<Vec<_>>()).unwrap_or(0.0);
            (rest.start + rest.len() / 2, Vec3::from_fn(centre))
        }
    };
    let decayed = |shift: Vec3, step: &CreepStep| {
        // Each frame waits for the one before, so square roots are taken only where they matter.
        let release = RELEASE * step.kept;
        let left = if release == 0.0 { shift } else { shift - shift.cap_magnitude(release) };
        if left.norm_squared() > limit * limit { left.cap_magnitude(limit) } else { left }
    };
    shifts[start] = (shifts[start] - centre).cap_magnitude(limit);
    for (index, step) in steps.iter().enumerate().skip(start) {
        shifts[index + 1] = decayed(shifts[index] - step.creep, step);
    }
    for (index, step) in steps.iter().enumerate().take(start).rev() {
        shifts[index] = decayed(shifts[index + 1] + step.creep, step);
    }
    shifts
}

/// What is added to a path in one frame.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Correction {
    /// Already multiplied by `weight`.
    pub(crate) shift: Vec3,
    /// 1 in a stance, fading to 0 in a swing.
    pub(crate) weight: f32,
}

/// A correction for each frame. Stances are the runs of `down`, and `shifts` gives a shift for each
/// frame of one. Its first and last shift fade over `fade_s` before and after it.
pub(crate) fn blend_stances(
    clip: &Clip,
    down: &[bool],
    fade_s: f32,
    shifts: impl Fn(Range<usize>) -> Vec<Vec3>,
) -> Vec<Correction> {
    let mut corrections = vec![Correction::default(); down.len()];
    let mut add = |frame: usize, by: Vec3, weight: f32| {
        corrections[frame].shift += by * weight;
        corrections[frame].weight += weight;
    };
    let (stances, fade) = (joined_runs(down, clip.frames_in(MIN_SWING_S)), clip.frames_in(fade_s));
    for (index, stance) in stances.iter().enumerate() {
        let shifts = shifts(stance.clone());
        stance.clone().zip(&shifts).for_each(|(frame, &by)| add(frame, by, 1.0));

        // Over a short swing, the two corrections cross-fade.
        let since = index.checked_sub(1).map_or(fade, |last| stance.start - stances[last].end);
        let until = stances.get(index + 1).map_or(fade, |next| next.start - stance.end);
        for (frame, weight) in (0..stance.start).rev().zip(fading(since.min(fade))) {
            add(frame, shifts[0], weight);
        }
        for (frame, weight) in (stance.end..down.len()).zip(fading(until.min(fade))) {
            add(frame, shifts[shifts.len() - 1], weight);
        }
    }
    corrections
}

/// Weights for `frames` frames that lead from 1 before the first to 0 after the last.
fn fading(frames: usize) -> impl Iterator<Item = f32> {
    (0..frames).map(move |frame| 1.0 - smoothstep((frame as f32 + 1.0) / (frames as f32 + 1.0)))
}
