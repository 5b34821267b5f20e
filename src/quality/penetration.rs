//! How often, how deep and how long something is inside a surface.

use serde::Serialize;

use super::finding::Finding;
use crate::math::runs_above;
use crate::math::stats::quantile;

/// All zero if no frame penetrates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Penetration {
    /// Of all frames.
    pub(crate) share: f32,
    /// Depths among the frames that penetrate.
    pub(crate) p50_m: f32,
    pub(crate) p95_m: f32,
    pub(crate) max_m: f32,
    pub(crate) longest_s: f32,
    /// The first frame at the greatest depth.
    pub(crate) frame: usize,
}

impl Penetration {
    /// `depths` has the metres below the surface in each frame, of a point or the deepest of many.
    /// A frame penetrates if that is over `tolerance`, which is not negative.
    pub(crate) fn of(depths: &[f32], fps: f64, tolerance: f32) -> Self {
        let Some(longest) = runs_above(depths, tolerance).iter().map(|run| run.len()).max() else {
            return Self::default();
        };
        let mut inside: Vec<f32> = depths.iter().copied().filter(|&d| d > tolerance).collect();
        let deepest = Finding::largest(depths.iter().copied());
        Self {
            share: (inside.len() as f64 / depths.len() as f64) as f32,
            p50_m: quantile(&mut inside, 0.5).unwrap_or_default(),
            p95_m: quantile(&mut inside, 0.95).unwrap_or_default(),
            max_m: deepest.size,
            longest_s: (longest as f64 / fps) as f32,
            frame: deepest.frame,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_among_the_frames_that_penetrate() {
        let depths = [-9.0, 1.0, 0.5, 2.0, 5.0, 3.0, f32::NAN, 4.0, -1.0, 0.0];
        let Penetration { share, p50_m, p95_m, max_m, longest_s, frame } =
            Penetration::of(&depths, 10.0, 0.5);
        assert_eq!((share, p50_m, max_m, longest_s, frame), (0.5, 3.0, 5.0, 0.3, 4));
        assert!((p95_m - 4.8).abs() < 1e-5);
        assert_eq!(Penetration::of(&depths, 10.0, 5.0), Penetration::default());
        assert_eq!(Penetration::of(&[], 10.0, 0.0), Penetration::default());
    }
}
