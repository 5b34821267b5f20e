//! One-frame spikes: a joint that jumps away and is back in the next frame.

use crate::math::Sample;
use crate::math::lanes::vectorised;
use crate::motion::Clip;

/// Radians, about 10 degrees. Smaller jumps are jitter, which is a matter for a filter.
const MIN_TURN: f32 = 0.17;
/// An angular acceleration that no limb reaches, in rad/s²: 19 degrees out and back at 30 fps.
const IMPOSSIBLE_TURNING: f32 = 600.0;
/// L. The same as [`MIN_TURN`], for translations.
const MIN_MOVE: f32 = 0.05;
/// L per second squared, about 13 g: 0.08 L at 30 fps.
const IMPOSSIBLE_ACCELERATION: f32 = 150.0;
/// How many times larger than the steps around it a spike is. A real blow has a fast approach.
const ISOLATION: f32 = 4.0;
/// Values that are passed over together if none of them jumps.
const SCREENED: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Spike {
    pub(crate) frame: usize,
    pub(crate) joint: usize,
}

/// Puts each spike halfway between its neighbours, and returns them in order of frame.
pub(crate) fn repair_spikes(clip: &mut Clip) -> Vec<Spike> {
    // Going out by d and back within two frames takes an acceleration of 2 d fps².
    let excursion = |acceleration: f32| acceleration * (0.5 / (clip.fps() * clip.fps())) as f32;
    let least_turn = MIN_TURN.max(excursion(IMPOSSIBLE_TURNING));
    let least_move = MIN_MOVE.max(excursion(IMPOSSIBLE_ACCELERATION)) * clip.body.leg_length;

    let (poses, joints) = (clip.poses(), clip.skeleton().len());
    let translated_joints = poses.translated_joints().to_vec();
    let width = translated_joints.len();
    let turns = find(&poses.rotations, joints, least_turn);
    let moves = find(&poses.translations, width, least_move);
    let mut spikes = Vec::new();
    for &(index, value) in &turns {
        clip.poses_mut().rotations[index] = value;
        spikes.push(Spike { frame: index / joints, joint: index % joints });
    }
    for &(index, value) in &moves {
        clip.poses_mut().translations[index] = value;
        spikes.push(Spike { frame: index / width, joint: translated_joints[index % width] });
    }
    if !turns.is_empty() {
        // The way to a spike and back can go once round, which flips every later sign.
        clip.poses_mut().make_continuous();
    }
    spikes.sort_unstable();
    spikes.dedup();
    spikes
}

/// The index and replacement of each spike in a frame-major array of `width` tracks.
fn find<T: Sample>(values: &[T], width: usize, least: f32) -> Vec<(usize, T)> {
    let is_far = T::screen(least);
    let mut spikes = Vec::new();
    let inner = values.get(width..values.len() - width).unwrap_or_default();
    vectorised(
        #[inline(always)]
        || {
            for (first, inner) in (width..).step_by(SCREENED).zip(inner.chunks(SCREENED)) {
                let pairs = || values[first - width..].iter().zip(inner);
                if !pairs().fold(false, |any, (before, value)| any | is_far(before, value)) {
                    continue;
                }
                for (index, (before, value)) in (first..).zip(pairs()) {
                    if is_far(before, value) && is_far(value, &values[index + width]) {
                        spikes
                            .extend(replacement(values, width, index).map(|right| (index, right)));
                    }
                }
            }
        },
    );
    spikes
}

/// The replacement for the value at `index`, if the motion around it is too slow to explain it.
#[cold]
fn replacement<T: Sample>(values: &[T], width: usize, index: usize) -> Option<T> {
    let (before, after) = (&values[index - width], &values[index + width]);
    let lead_in = index.checked_sub(2 * width).map(|earlier| values[earlier].distance(before));
    let lead_out = values.get(index + 2 * width).map(|later| later.distance(after));
    let pace = lead_in.into_iter().chain(lead_out).reduce(f32::max)?;
    let pace = pace.max(0.5 * before.distance(after));
    let expected = before.interpolate(after, 0.5);
    (values[index].distance(&expected) > ISOLATION * pace).then_some(expected)
}
