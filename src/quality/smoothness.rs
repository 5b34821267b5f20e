//! Jitter, which goes on and on, and pops, which happen between two frames.

use super::Finding;
use super::body::members;
use crate::contact::runs;
use crate::math::Vec3;
use crate::math::filter::LowPass;
use crate::motion::Clip;

/// Little that a body does on purpose is faster, and a clip at 20 fps still has room above it.
const JITTER_HZ: f64 = 8.0;
/// Steps from frame to frame among which one is judged. A spike spoils two, which leaves most sound.
const WINDOW: usize = 5;
/// L. A smaller jump is a matter of jitter.
const LEAST_POP: f32 = 0.05;
/// L. The same in the two steps at either end, where only one side shows and a foot may just be leaving.
const LEAST_POP_AT_END: f32 = 0.25;
/// How many times further a pop is from the usual step than the steps about it are.
const ISOLATION: f32 = 6.0;

/// The mean, over frames, of the joints' root mean square distance from their smoothed paths.
pub(super) fn jitter(clip: &Clip, paths: &[Vec<Vec3>]) -> Option<Finding> {
    let filter = LowPass::new(JITTER_HZ, clip.fps()).filter(|_| clip.frames() > WINDOW)?;
    let mut squares = vec![0.0; clip.frames()];
    for path in paths {
        let mut smooth = path.clone();
        filter.smooth_vectors(&mut smooth, 1);
        for (square, (at, smooth)) in squares.iter_mut().zip(path.iter().zip(smooth)) {
            *square += (at - smooth).norm_squared();
        }
    }
    let sum: f64 = squares.iter().map(|&sum| (f64::from(sum) / paths.len() as f64).sqrt()).sum();
    Some(Finding { size: (sum / clip.frames() as f64) as f32, ..Finding::largest(squares) })
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pops {
    /// In metres, at the frame that the joint jumps to.
    pub(super) largest: Finding,
    /// Jumps in frames that follow each other, as out to a spike and back, count once.
    pub(super) per_s: f32,
}

pub(super) fn pops(clip: &Clip) -> Option<Pops> {
    if clip.frames() <= WINDOW {
        return None;
    }
    let mut sizes = vec![0.0_f32; clip.frames()];
    for (joint, _) in members(clip).into_iter().enumerate().filter(|&(_, is_member)| is_member) {
        let path = clip.path(joint);
        let steps: Vec<Vec3> = path.clone().zip(path.skip(1)).map(|(from, to)| to - from).collect();
        for (index, size) in sizes[1..].iter_mut().enumerate() {
            let first = index.saturating_sub(WINDOW / 2).min(steps.len() - WINDOW);
            let least = if index == first + WINDOW / 2 { LEAST_POP } else { LEAST_POP_AT_END };
            let least = least * clip.body.leg_length;
            *size = size.max(jump(steps[index], &steps[first..first + WINDOW], least));
        }
    }
    let has_pop: Vec<bool> = sizes.iter().map(|&size| size > 0.0).collect();
    let per_s = (runs(&has_pop).count() as f64 * clip.fps() / clip.frames() as f64) as f32;
    Some(Pops { largest: Finding::largest(sizes), per_s })
}

/// How far `step` is from the median of `window`, or 0 unless it stands out: a Hampel filter.
///
/// A median follows a sudden stop, so a blow or a foot strike is no pop.
fn jump(step: Vec3, window: &[Vec3], least: f32) -> f32 {
    let spread = window.iter().fold(Vec3::zeros(), |most, other| most.sup(&(other - step).abs()));
    if spread.norm_squared() < least * least {
        return 0.0;
    }
    let middle = |value: &dyn Fn(Vec3) -> f32| {
        let mut values: [f32; WINDOW] = std::array::from_fn(|index| value(window[index]));
        values.sort_unstable_by(f32::total_cmp);
        values[WINDOW / 2]
    };
    let usual = Vec3::from_fn(|axis, _| middle(&|other| other[axis]));
    let size = (step - usual).norm();
    let stands_out = size >= least && size > ISOLATION * middle(&|other| (other - usual).norm());
    if stands_out { size } else { 0.0 }
}
