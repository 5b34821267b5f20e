//! A take's key: a hash of its motion that no file name or path has a part in.

use twox_hash::XxHash3_64;

use super::Signature;
use crate::math::Quat;
use crate::motion::Clip;

/// The clip is summarised in this many spans, each from this many steps between frames.
const SPANS: usize = 8;
const STEPS: usize = 4;
/// Steps of rounding in a factor of e. They are about 10,000 times the error of a re-export.
const LEVELS: f32 = 64.0;

/// A hash of the number of frames and of how far the joints turn in each span of the clip.
///
/// Those do not depend on the unit, the up axis, the rest pose, the roles or the side, and they are
/// rounded coarsely. So a re-export or a mirror image nearly always has its original's key.
pub(crate) fn take_key(clip: &Clip, signature: &Signature) -> u64 {
    let poses = clip.poses();
    let frame = |step: usize| step * (clip.frames() - 1) / (SPANS * STEPS);
    let turn = |step: usize| -> f32 {
        let [from, to] = [step, step + 1].map(|step| poses.rotations_at(frame(step)));
        from.iter().zip(to).map(|(a, b)| chord(a, b)).sum()
    };
    let level = |amount: f32| (LEVELS * libm::log1pf(amount)).round() as i64;
    let span = |span: usize| level((span * STEPS..(span + 1) * STEPS).map(turn).sum());
    let mut parts: Vec<i64> = (0..SPANS).map(span).collect();
    if parts.iter().all(|&part| part == 0) {
        // Nothing turns, so the pose and the root's travel have to tell such clips apart.
        let pose = signature.samples.first().into_iter().flatten();
        parts.extend(pose.map(|&angle| (i64::from(angle) + 50) / 100));
        let [first, last] = [0, clip.frames() - 1].map(|frame| poses.translations_at(frame)[0]);
        parts.push(level((last - first).norm()));
    }
    parts.push(clip.frames() as i64);
    XxHash3_64::oneshot(&Vec::from_iter(parts.into_iter().flat_map(i64::to_le_bytes)))
}

/// About half the angle between two rotations.
fn chord(a: &Quat, b: &Quat) -> f32 {
    (a.coords - b.coords).norm().min((a.coords + b.coords).norm())
}
