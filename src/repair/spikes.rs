//! One-frame spikes: a joint that jumps away and is back in the next frame.

use crate::math::{Quat, Vec3, angle_between, make_continuous, slerp};
use crate::motion::Clip;

/// Radians, about 10 degrees. Smaller jumps are jitter, which is a matter for a filter.
const LEAST_TURN: f32 = 0.17;
/// Radians per second squared that no limb reaches in going out and back: 19 degrees at 30 fps.
const IMPOSSIBLE_TURNING: f32 = 600.0;
/// L. The like of [`LEAST_TURN`] for translations.
const LEAST_MOVE: f32 = 0.05;
/// L per second squared, about 13 g: 0.08 L at 30 fps.
const IMPOSSIBLE_ACCELERATION: f32 = 150.0;
/// How many times larger than the steps around it a spike is. A real blow has a fast approach.
const ISOLATION: f32 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Spike {
    pub(crate) frame: usize,
    pub(crate) joint: usize,
}

/// Puts each spike halfway between its neighbours, and returns them in order of frame.
pub(crate) fn repair_spikes(clip: &mut Clip) -> Vec<Spike> {
    // Going out by d and back within two frames takes an acceleration of 2 d fps².
    let excursion = |acceleration: f32| acceleration * (0.5 / (clip.fps() * clip.fps())) as f32;
    let least_turn = LEAST_TURN.max(excursion(IMPOSSIBLE_TURNING));
    let least_move = LEAST_MOVE.max(excursion(IMPOSSIBLE_ACCELERATION)) * clip.body.leg_length;

    let (poses, joints) = (clip.poses(), clip.skeleton().len());
    let translated_joints = poses.translated_joints().to_vec();
    let turns = find(&poses.rotations, joints, least_turn);
    let moves = find(&poses.translations, translated_joints.len(), least_move);
    let mut spikes = Vec::new();
    for &(index, value) in &turns {
        clip.poses_mut().rotations[index] = value;
        spikes.push(Spike { frame: index / joints, joint: index % joints });
    }
    for &(index, value) in &moves {
        clip.poses_mut().translations[index] = value;
        spikes.push(Spike {
            frame: index / translated_joints.len(),
            joint: translated_joints[index % translated_joints.len()],
        });
    }
    if !turns.is_empty() {
        // The way to a spike and back can go once round, which flips every later sign.
        make_continuous(&mut clip.poses_mut().rotations, joints);
    }
    spikes.sort_unstable();
    spikes.dedup();
    spikes
}

/// A rotation or a translation.
trait Sample: Copy {
    /// A quick test that holds wherever two samples are `distance` apart or more.
    fn screen(distance: f32) -> impl Fn(&Self, &Self) -> bool;
    fn distance(&self, other: &Self) -> f32;
    fn halfway(&self, other: &Self) -> Self;
}

impl Sample for Quat {
    fn screen(distance: f32) -> impl Fn(&Self, &Self) -> bool {
        let cosine = libm::cosf(0.5 * distance.min(std::f32::consts::PI));
        move |a, b| a.coords.dot(&b.coords) <= cosine
    }

    fn distance(&self, other: &Self) -> f32 {
        angle_between(self, other)
    }

    fn halfway(&self, other: &Self) -> Self {
        slerp(self, other, 0.5)
    }
}

impl Sample for Vec3 {
    fn screen(distance: f32) -> impl Fn(&Self, &Self) -> bool {
        move |a, b| (a - b).norm_squared() >= distance * distance
    }

    fn distance(&self, other: &Self) -> f32 {
        (self - other).norm()
    }

    fn halfway(&self, other: &Self) -> Self {
        self * 0.5 + other * 0.5
    }
}

/// The index and right value of each spike in a frame-major array of `width` tracks.
fn find<T: Sample>(values: &[T], width: usize, least: f32) -> Vec<(usize, T)> {
    let is_far = T::screen(least);
    let mut spikes = Vec::new();
    let inner = values.get(width..values.len() - width).unwrap_or_default();
    for (index, (before, value)) in (width..).zip(values.iter().zip(inner)) {
        if is_far(before, value) && is_far(value, &values[index + width]) {
            spikes.extend(right_value(values, width, index).map(|right| (index, right)));
        }
    }
    spikes
}

/// What the value at `index` should be, if the motion around it is too calm to explain it.
#[cold]
fn right_value<T: Sample>(values: &[T], width: usize, index: usize) -> Option<T> {
    let (before, after) = (&values[index - width], &values[index + width]);
    let lead_in = index.checked_sub(2 * width).map(|earlier| values[earlier].distance(before));
    let lead_out = values.get(index + 2 * width).map(|later| later.distance(after));
    let pace = lead_in.into_iter().chain(lead_out).reduce(f32::max)?;
    let pace = pace.max(0.5 * before.distance(after));
    let expected = before.halfway(after);
    (values[index].distance(&expected) > ISOLATION * pace).then_some(expected)
}
