//! Jitter, which is sustained noise, and pops, which are jumps between two frames.

use super::body::members;
use super::finding::Finding;
use crate::math::filter::LowPass;
use crate::math::{Vec3, runs_above};
use crate::motion::Clip;

/// Little voluntary motion is faster, and it is still below the Nyquist frequency at 20 fps.
const JITTER_HZ: f64 = 8.0;
/// The Hampel filter's window, in frame-to-frame steps. A spike corrupts two, which is a minority.
pub(super) const WINDOW: usize = 5;
/// L. A smaller jump counts as jitter.
const MIN_POP: f32 = 0.05;
/// L. The same for the two steps at each end of the clip, where the window is one-sided.
const MIN_POP_AT_END: f32 = 0.25;
/// A pop's least distance from the median step, in median absolute deviations.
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
            let least = if index == first + WINDOW / 2 { MIN_POP } else { MIN_POP_AT_END };
            let least = least * clip.body.leg_length;
            *size = size.max(jump(steps[index], &steps[first..first + WINDOW], least));
        }
    }
    let per_s = (runs_above(&sizes, 0.0).len() as f64 * clip.fps() / clip.frames() as f64) as f32;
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
    let (usual, deviation) = median_and_deviation(window);
    let size = (step - usual).norm();
    if size >= least && size > ISOLATION * deviation { size } else { 0.0 }
}

/// The median of [`WINDOW`] steps on each axis, and their median distance from it.
pub(super) fn median_and_deviation(window: &[Vec3]) -> (Vec3, f32) {
    let middle = |value: &dyn Fn(Vec3) -> f32| {
        let mut values: [f32; WINDOW] = std::array::from_fn(|index| value(window[index]));
        values.sort_unstable_by(f32::total_cmp);
        values[WINDOW / 2]
    };
    let usual = Vec3::from_fn(|axis, _| middle(&|other| other[axis]));
    (usual, middle(&|other| (other - usual).norm()))
}
