//! Filters over time: a zero-phase low-pass, and a sliding minimum.

use std::f64::consts::{PI, SQRT_2};

use nalgebra::{Quaternion, SVector};

use super::{Quat, Vec3};

/// Padding at each end, in periods of the cut-off: long enough for the transient to decay.
const PADDING_PERIODS: f64 = 3.0;
/// (√2 - 1)^¼. Dividing by it keeps the half-power point at the cut-off over two passes.
const TWO_PASS_CORRECTION: f64 = 0.802_243_262_923_15;
/// A filtered quaternion this short is the mean of whole revolutions, and cannot be normalised.
const MIN_NORM: f64 = 1e-3;

/// A second-order Butterworth filter run forwards and then backwards, so that nothing is delayed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LowPass {
    gain: f64,
    feedback: [f64; 2],
    padding: usize,
}

impl LowPass {
    /// The half-power point is at `cutoff_hz`. `None` unless that is below the Nyquist frequency.
    pub(crate) fn new(cutoff_hz: f64, fps: f64) -> Option<Self> {
        let cycles_per_frame = cutoff_hz / fps;
        (cycles_per_frame > 0.0 && cycles_per_frame < 0.5).then(|| {
            let k = libm::tan(PI * cycles_per_frame) / TWO_PASS_CORRECTION;
            let scale = 1.0 / (1.0 + SQRT_2 * k + k * k);
            Self {
                gain: k * k * scale,
                feedback: [2.0 * (k * k - 1.0) * scale, (1.0 - SQRT_2 * k + k * k) * scale],
                padding: (PADDING_PERIODS / cycles_per_frame).ceil() as usize,
            }
        })
    }

    /// Smooths each of the `width` tracks of a frame-major array.
    pub(crate) fn smooth_vectors(&self, values: &mut [Vec3], width: usize) {
        for column in 0..width {
            let track: Vec<_> = values[column..].iter().step_by(width).map(|v| v.cast()).collect();
            let smooth = self.filtered(&track, |end, inner| end * 2.0 - inner);
            for (value, smooth) in values[column..].iter_mut().step_by(width).zip(smooth) {
                *value = smooth.cast();
            }
        }
    }

    /// Smooths each of the `width` tracks of a frame-major array of sign-continuous rotations.
    ///
    /// A weighted sum of quaternions, made unit again, does not depend on the choice of axes and
    /// leaves a steady spin as it is.
    pub(crate) fn smooth_rotations(&self, values: &mut [Quat], width: usize) {
        for column in 0..width {
            let track = values[column..].iter().step_by(width);
            let track: Vec<_> = track.map(|q| q.coords.cast()).collect();
            // Point reflection about the end, which preserves the angular velocity.
            let smooth = self.filtered(&track, |end, inner| end * (2.0 * end.dot(inner)) - inner);
            for (value, smooth) in values[column..].iter_mut().step_by(width).zip(smooth) {
                if let Some(unit) = smooth.try_normalize(MIN_NORM) {
                    *value = Quat::new_unchecked(Quaternion::from(unit.cast()));
                }
            }
        }
        super::make_continuous(values, width);
    }

    /// `reflect(end, inner)` continues the track past an end.
    fn filtered<const N: usize>(
        &self,
        track: &[SVector<f64, N>],
        reflect: impl Fn(&SVector<f64, N>, &SVector<f64, N>) -> SVector<f64, N>,
    ) -> Vec<SVector<f64, N>> {
        let last = track.len() - 1;
        let padding = self.padding.min(last);
        let before = (1..=padding).rev().map(|i| reflect(&track[0], &track[i]));
        let after = (1..=padding).map(|i| reflect(&track[last], &track[last - i]));
        let mut padded: Vec<_> = before.chain(track.iter().copied()).chain(after).collect();

        // Detrend, so that the track starts and ends at zero like the filter's state.
        let (start, steps) = (padded[0], padded.len() - 1);
        let slope = (padded[steps] - start) / steps.max(1) as f64;
        let line = |i: usize| start + slope * i as f64;
        padded.iter_mut().enumerate().for_each(|(i, value)| *value -= line(i));
        self.pass(padded.iter_mut());
        self.pass(padded.iter_mut().rev());
        (padding..=padding + last).map(|i| padded[i] + line(i)).collect()
    }

    fn pass<'a, const N: usize>(&self, values: impl Iterator<Item = &'a mut SVector<f64, N>>) {
        let mut state = [SVector::zeros(); 2];
        for value in values {
            let input = *value * self.gain;
            *value = input + state[0];
            state = [
                input * 2.0 - *value * self.feedback[0] + state[1],
                input - *value * self.feedback[1],
            ];
        }
    }
}

/// Low-passes one track in place. Does nothing if `cutoff_hz` is at or above the Nyquist frequency.
pub(crate) fn smooth(values: &mut [f32], cutoff_hz: f64, fps: f64) {
    let Some(filter) = LowPass::new(cutoff_hz, fps) else { return };
    let track: Vec<_> = values.iter().map(|&value| SVector::from([f64::from(value)])).collect();
    // Mirrored at the ends, so that an outlier in the first or last frame has little weight.
    let smooth = filter.filtered(&track, |_, inner| *inner);
    values.iter_mut().zip(smooth).for_each(|(value, smooth)| *value = smooth[0] as f32);
}

/// For each value, a weighted sum of those around it: two moving averages, each `reach` values either
/// side. Nothing lies beyond the ends, so the ratio of two such sums is a weighted mean.
pub(crate) fn triangle_sums(values: &[f32], reach: usize) -> Vec<f32> {
    let reach = reach.min(values.len());
    let averaged = |values: &[f32]| -> Vec<f32> {
        let mut totals = vec![0.0; values.len() + 1];
        for (index, &value) in values.iter().enumerate() {
            totals[index + 1] = totals[index] + f64::from(value);
        }
        let sum =
            |at: usize| totals[values.len().min(at + reach + 1)] - totals[at.saturating_sub(reach)];
        (0..values.len()).map(|at| (sum(at) / (2 * reach + 1) as f64) as f32).collect()
    };
    averaged(&averaged(values))
}

/// The minimum within `reach` places of each value. Takes linear time for any `reach`.
pub(crate) fn sliding_min(values: &[f32], reach: usize) -> Vec<f32> {
    let reach = reach.min(values.len());
    let width = 2 * reach + 1;
    let mut to_end = vec![f32::INFINITY; values.len() + 2 * reach];
    to_end[reach..][..values.len()].copy_from_slice(values);
    let mut from_start = to_end.clone();
    // In blocks as wide as the window, any window is one block's tail and the next one's head.
    for (head, tail) in from_start.chunks_mut(width).zip(to_end.chunks_mut(width)) {
        let (mut forwards, mut backwards) = (f32::INFINITY, f32::INFINITY);
        for (head, tail) in head.iter_mut().zip(tail.iter_mut().rev()) {
            (forwards, backwards) = (lesser(forwards, *head), lesser(backwards, *tail));
            (*head, *tail) = (forwards, backwards);
        }
    }
    to_end.iter().zip(&from_start[2 * reach..]).map(|(&tail, &head)| lesser(tail, head)).collect()
}

/// One instruction, where `f32::min` spends several on NaN.
pub(crate) fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::{FRAC_1_SQRT_2, TAU};

    use super::*;
    use crate::math::angle_between;

    fn sine(hz: f32, frame: usize) -> f32 {
        libm::sinf(TAU * hz * frame as f32 / 120.0)
    }

    #[test]
    fn a_sine_keeps_its_phase_and_has_half_its_power_at_the_cutoff() {
        for (hz, gain) in [(1.0, 1.0), (10.0, FRAC_1_SQRT_2), (50.0, 0.0)] {
            let mut track: Vec<_> = (0..=240).map(|frame| Vec3::x() * sine(hz, frame)).collect();
            LowPass::new(10.0, 120.0).unwrap().smooth_vectors(&mut track, 1);
            for (frame, value) in track.iter().enumerate() {
                assert!((value.x - gain * sine(hz, frame)).abs() < 1e-3, "{hz} Hz, frame {frame}");
            }
        }
    }

    #[test]
    fn steady_travel_of_any_length_is_unchanged() {
        for frames in [1, 2, 3, 50] {
            let line: Vec<_> = (0..2 * frames).map(|i| Vec3::new(i as f32, 7.0, -1.0)).collect();
            let mut tracks = line.clone();
            LowPass::new(1.0, 120.0).unwrap().smooth_vectors(&mut tracks, 2);
            assert!(tracks.iter().zip(&line).all(|(a, b)| (a - b).norm() < 1e-5));
        }
    }

    #[test]
    fn a_spin_through_whole_turns_loses_only_its_tremor() {
        let spin = |frame: usize| Quat::from_scaled_axis(Vec3::new(0.06, 0.08, 0.0) * frame as f32);
        let tremor = |frame| Quat::from_scaled_axis(Vec3::z() * 0.05 * sine(50.0, frame));
        let mut track: Vec<_> = (0..=240).map(|frame| spin(frame) * tremor(frame)).collect();
        LowPass::new(6.0, 120.0).unwrap().smooth_rotations(&mut track, 1);
        for (frame, q) in track.iter().enumerate() {
            assert!(angle_between(q, &spin(frame)) < 1e-3, "frame {frame}");
        }
    }

    #[test]
    fn the_sliding_minimum_matches_a_plain_search() {
        let values: Vec<f32> = (0..23).map(|i| (i * 17 % 11) as f32 - 0.1 * i as f32).collect();
        for reach in [0, 1, 4, 22, usize::MAX] {
            let near = |i: usize| (0..23_usize).filter(move |j| j.abs_diff(i) <= reach);
            let plain = (0..23).map(|i| near(i).map(|j| values[j]).fold(f32::MAX, f32::min));
            assert_eq!(sliding_min(&values, reach), plain.collect::<Vec<_>>());
        }
    }
}
