//! The curves that clips and points share: position, velocity and strain.

use nalgebra::Vector3;

use super::{Measure, Pair};
use crate::math::Vec3;

/// A share of the body's size. The length of a shorter bone or edge is mostly rounding.
const SHORTEST: f64 = 1e-3;

/// Frame-major positions at the common times. The candidate's may stop sooner.
#[derive(Clone, Copy)]
pub(super) struct Paths<'a> {
    pub(super) reference: &'a [Vec3],
    pub(super) candidate: &'a [Vec3],
    pub(super) width: usize,
}

impl<'a> Paths<'a> {
    /// The reference's and the candidate's points in each frame that both have.
    pub(super) fn frames(self) -> impl Iterator<Item = [&'a [Vec3]; 2]> {
        let both = self.reference.chunks(self.width).zip(self.candidate.chunks(self.width));
        both.map(<[_; 2]>::from)
    }
}

/// From `a` to `b`, in float64.
pub(super) fn between(a: Vec3, b: Vec3) -> Vector3<f64> {
    b.cast::<f64>() - a.cast::<f64>()
}

/// `weights` has one for each point, and a positive sum.
pub(super) fn add_positions(pair: &mut Pair, paths: Paths, weights: &[f64]) {
    let total: f64 = weights.iter().sum();
    let rms = |error: &dyn Fn(usize) -> Vector3<f64>| {
        let squares = weights.iter().enumerate().map(|(i, w)| w * error(i).norm_squared());
        (squares.sum::<f64>() / total).sqrt()
    };
    let positions: Vec<f64> = paths.frames().map(|[r, c]| rms(&|i| between(r[i], c[i]))).collect();
    // Forward differences, since a central difference cannot see frame-to-frame jitter.
    let steps = paths.frames().zip(paths.frames().skip(1));
    let velocities: Vec<f64> = steps
        .map(|([r0, c0], [r, c])| pair.fps * rms(&|i| between(c0[i], c[i]) - between(r0[i], r[i])))
        .collect();

    let length = f64::from(pair.reference_length_m);
    pair.add(Measure::RelativePositionRmse, positions.iter().map(|error| error / length));
    pair.add(Measure::PositionRmse, positions);
    pair.add(Measure::VelocityRmse, velocities.first().into_iter().chain(&velocities).copied());
}

/// `frames` has, for each bone or edge, its length in the reference and in the candidate.
pub(super) fn add_strain(
    pair: &mut Pair,
    size_m: f32,
    frames: impl Iterator<Item = impl Iterator<Item = [f64; 2]>>,
) {
    let shortest = SHORTEST * f64::from(size_m);
    let (stretch, compression): (Vec<f64>, Vec<f64>) = frames
        .map(|lengths| {
            let ratios = lengths.filter(|[own, _]| *own > shortest).map(|[own, other]| other / own);
            let (most, least) = ratios.fold((1.0, 1.0), |(a, b), r| (r.max(a), r.min(b)));
            (most - 1.0, 1.0 - least)
        })
        .unzip();
    pair.add(Measure::Stretch, stretch);
    pair.add(Measure::Compression, compression);
}
