//! NPSS: how far apart two motions' power spectra are.

use std::f64::consts::TAU;

use crate::eval::summary::Tally;
use crate::math::Quat;

/// The real part of the Fourier transform of one length.
///
/// Gaps are short, and cosines are even in both time and frequency, so plain sums over half of each
/// are as quick as an FFT, and their order is fixed.
pub(super) struct Transform {
    cosines: Vec<f64>,
}

/// For each frequency up to the middle one, the power of each quaternion component.
pub(super) struct Spectrum {
    frames: usize,
    power: Vec<f64>,
    /// For each component, over all frequencies.
    totals: Vec<f64>,
}

impl Transform {
    pub(super) fn new(frames: usize) -> Self {
        Self { cosines: (0..frames).map(|t| libm::cos(TAU * t as f64 / frames as f64)).collect() }
    }

    /// `rotations` is frame-major.
    pub(super) fn spectrum(&self, rotations: &[Quat]) -> Spectrum {
        let frames = self.cosines.len();
        let values: &[f32] = bytemuck::cast_slice(rotations);
        let width = values.len() / frames;
        let mut folded = vec![0.0; (frames / 2 + 1) * width];
        for (frame, row) in values.chunks_exact(width).enumerate() {
            let sums = &mut folded[fold(frame, frames) * width..];
            sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += f64::from(value));
        }
        let mut power = vec![0.0; folded.len()];
        for (bin, sums) in power.chunks_exact_mut(width).enumerate() {
            for (frame, row) in folded.chunks_exact(width).enumerate() {
                let cosine = self.cosines[bin * frame % frames];
                sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += cosine * value);
            }
            sums.iter_mut().for_each(|sum| *sum *= *sum);
        }
        let mut totals = vec![0.0; width];
        for bin in 0..frames {
            let row = &power[fold(bin, frames) * width..];
            totals.iter_mut().zip(row).for_each(|(total, power)| *total += power);
        }
        Spectrum { frames, power, totals }
    }
}

impl Spectrum {
    /// The earth mover's distance of each component, weighted by its power in `truth`.
    pub(super) fn distance(&self, truth: &Self) -> Tally {
        let width = self.totals.len();
        let of_component = |component: usize| {
            let [own_scale, truth_scale] = [self, truth].map(|spectrum| {
                let total = spectrum.totals[component];
                if total > 0.0 { 1.0 / total } else { 0.0 }
            });
            let (mut ahead, mut distance) = (0.0, 0.0);
            for bin in 0..self.frames {
                let at = fold(bin, self.frames) * width + component;
                ahead += self.power[at] * own_scale - truth.power[at] * truth_scale;
                distance += f64::abs(ahead);
            }
            let weight = truth.totals[component];
            Tally { sum: distance * weight, weight }
        };
        (0..width).map(of_component).sum()
    }
}

/// The index in the first half that has the same cosines.
fn fold(index: usize, length: usize) -> usize {
    index.min(length - index)
}
