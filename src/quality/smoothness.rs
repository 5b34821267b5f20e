//! Jitter, which is sustained noise, and pops, which are jumps between two frames.

use super::body::members;
use super::finding::Finding;
use super::hampel::{WINDOW, Window};
use super::paths::Paths;
use crate::math::filter::LowPass;
use crate::math::lanes::{LANES, Lanes, vectorised};
use crate::math::runs_above;
use crate::motion::Clip;

/// Little voluntary motion is faster, and it is still below the Nyquist frequency at 20 fps.
const JITTER_HZ: f64 = 8.0;
/// L. A smaller jump counts as jitter.
const MIN_POP: f32 = 0.05;
/// L. The same for the two steps at each end of the clip, where the window is one-sided.
const MIN_POP_AT_END: f32 = 0.25;
/// A pop's least distance from the median step, in median absolute deviations.
const ISOLATION: f32 = 6.0;

/// The mean, over frames, of the joints' root mean square distance from their smoothed paths.
pub(super) fn jitter(clip: &Clip, paths: &Paths) -> Option<Finding> {
    let filter = LowPass::new(JITTER_HZ, clip.fps()).filter(|_| clip.frames() > WINDOW)?;
    let squares = paths.roughness(&filter);
    let sum: f64 = squares.iter().map(|&sum| (f64::from(sum) / paths.count as f64).sqrt()).sum();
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
    let joints = (0..).zip(members(clip)).filter_map(|(joint, is)| is.then_some(joint));
    for joints in Vec::from_iter(joints).chunks(LANES) {
        let paths = Paths::of(clip, joints, &[]);
        vectorised(
            #[inline(always)]
            || {
                for group in &paths.groups {
                    for (frame, size) in sizes.iter_mut().enumerate().skip(1) {
                        let window = Window::of(&group.at, frame);
                        let least = if window.own == WINDOW / 2 { MIN_POP } else { MIN_POP_AT_END };
                        *size = size.max(jump(&window, least * clip.body.leg_length));
                    }
                }
            },
        );
    }
    let per_s = (runs_above(&sizes, 0.0).len() as f64 * clip.fps() / clip.frames() as f64) as f32;
    Some(Pops { largest: Finding::largest(sizes), per_s })
}

/// The farthest that a path's own step is from the median of its `window`, or 0 unless one stands
/// out: a Hampel filter.
///
/// A median follows a sudden stop, so a blow or a foot strike is no pop.
#[inline(always)]
fn jump(window: &Window, least: f32) -> f32 {
    let usual = window.median();
    let size = (window.step(window.own) - usual).norm();
    let is_large = !Lanes::splat(least).is_over(size);
    if !is_large.any() {
        return 0.0;
    }
    size.within(is_large & size.is_over(window.deviation(usual) * ISOLATION)).largest()
}
