//! Filters over time: a zero-phase low-pass, and a sliding minimum.

use std::f64::consts::{PI, SQRT_2};

use nalgebra::Quaternion;

use super::lanes::{LANES, Lanes3, vectorised};
use super::{Quat, Vec3};

/// Padding at each end, in periods of the cut-off: long enough for the transient to decay.
const PADDING_PERIODS: f64 = 3.0;
/// (√2 - 1)^¼. Dividing by it keeps the half-power point at the cut-off over two passes.
const TWO_PASS_CORRECTION: f64 = 0.802_243_262_923_15;
/// A filtered quaternion this short is the mean of whole revolutions, and cannot be normalised.
const MIN_NORM: f64 = 1e-3;
/// Tracks that are filtered together, so that no step waits for the one before.
const TOGETHER: usize = 4;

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
            let read =
                |frame: usize| <[f32; 3]>::from(values[frame * width + column]).map(f64::from);
            self.forwards(values.len() / width, read, point_reflection).backwards(
                |frame, smooth| {
                    values[frame * width + column] = smooth.map(|value| value as f32).into();
                },
            );
        }
    }

    /// Gives `write` each frame of eight smoothed paths, the last frame first.
    pub(crate) fn smooth_lanes(&self, paths: &[Lanes3], mut write: impl FnMut(usize, Lanes3)) {
        vectorised(
            #[inline(always)]
            || {
                let half_done = self.forwards::<{ 3 * LANES }>(
                    paths.len(),
                    #[inline(always)]
                    |frame| each(|i| paths[frame].0[i / LANES].0[i % LANES].into()),
                    point_reflection,
                );
                half_done.backwards(
                    #[inline(always)]
                    |frame, smooth| {
                        let mut lanes = Lanes3::default();
                        for (axis, values) in lanes.0.iter_mut().zip(smooth.as_chunks::<LANES>().0)
                        {
                            axis.0
                                .iter_mut()
                                .zip(values)
                                .for_each(|(lane, &value)| *lane = value as f32);
                        }
                        write(frame, lanes);
                    },
                );
            },
        );
    }

    /// Smooths each of the `width` tracks of a frame-major array of sign-continuous rotations.
    ///
    /// A weighted sum of quaternions, made unit again, does not depend on the choice of axes and
    /// leaves a steady spin as it is.
    pub(crate) fn smooth_rotations(&self, values: &mut [Quat], width: usize) {
        // Point reflection about the end, which preserves the angular velocity.
        let reflect = |end: [f64; 4 * TOGETHER], inner: [f64; 4 * TOGETHER]| {
            let dot = |first: usize| (first..first + 4).map(|i| end[i] * inner[i]).sum::<f64>();
            each(|i| end[i] * (2.0 * dot(i - i % 4)) - inner[i])
        };
        for first in (0..width).step_by(TOGETHER) {
            let place = |frame: usize, track: usize| frame * width + (first + track).min(width - 1);
            vectorised(
                #[inline(always)]
                || {
                    let half_done = self.forwards(
                        values.len() / width,
                        #[inline(always)]
                        |frame| each(|i| values[place(frame, i / 4)].coords[i % 4].into()),
                        reflect,
                    );
                    half_done.backwards(
                        #[inline(always)]
                        |frame, smooth| {
                            for (track, &coords) in smooth.as_chunks::<4>().0.iter().enumerate() {
                                if let Some(unit) =
                                    nalgebra::Vector4::from(coords).try_normalize(MIN_NORM)
                                {
                                    values[place(frame, track)] =
                                        Quat::new_unchecked(Quaternion::from(unit.cast()));
                                }
                            }
                        },
                    );
                },
            );
        }
        super::make_continuous(values, width);
    }

    /// The first pass over `N` tracks of at least one frame. `reflect(end, inner)` continues them
    /// past an end.
    #[inline(always)]
    fn forwards<const N: usize>(
        &self,
        frames: usize,
        read: impl Fn(usize) -> [f64; N],
        reflect: impl Fn([f64; N], [f64; N]) -> [f64; N],
    ) -> HalfDone<N> {
        let last = frames - 1;
        let padding = self.padding.min(last);
        let mut values = Vec::with_capacity(frames + 2 * padding);
        values.extend((1..=padding).rev().map(|i| reflect(read(0), read(i))));
        for frame in 0..frames {
            values.push(read(frame));
        }
        values.extend((1..=padding).map(|i| reflect(read(last), read(last - i))));

        // Detrend, so that the tracks start and end at zero like the filter's state.
        let (start, steps) = (values[0], values.len() - 1);
        let slope = each(|i| (values[steps][i] - start[i]) / steps.max(1) as f64);
        let (mut state, mut time) = ([[0.0; N]; 2], 0.0);
        for value in &mut values {
            *value = self.step(&mut state, each(|i| value[i] - (start[i] + slope[i] * time)));
            time += 1.0;
        }
        HalfDone { filter: *self, values, padding, start, slope }
    }

    #[inline(always)]
    fn step<const N: usize>(&self, state: &mut [[f64; N]; 2], values: [f64; N]) -> [f64; N] {
        let input: [f64; N] = each(|i| values[i] * self.gain);
        let output: [f64; N] = each(|i| input[i] + state[0][i]);
        *state = [
            each(|i| (input[i] * 2.0 + state[1][i]) - output[i] * self.feedback[0]),
            each(|i| input[i] - output[i] * self.feedback[1]),
        ];
        output
    }
}

/// Padded tracks that have been filtered forwards, less the line through their ends.
struct HalfDone<const N: usize> {
    filter: LowPass,
    values: Vec<[f64; N]>,
    padding: usize,
    start: [f64; N],
    slope: [f64; N],
}

impl<const N: usize> HalfDone<N> {
    /// The second pass. Gives `write` each frame with its values, the last frame first.
    #[inline(always)]
    fn backwards(self, mut write: impl FnMut(usize, [f64; N])) {
        let Self { filter, values, padding, start, slope } = self;
        let (frames, mut state) = (values.len() - 2 * padding, [[0.0; N]; 2]);
        let mut time = values.len() as f64;
        for (frame, &value) in values[padding..].iter().enumerate().rev() {
            let smooth = filter.step(&mut state, value);
            time -= 1.0;
            if frame < frames {
                write(frame, each(|i| smooth[i] + (start[i] + slope[i] * time)));
            }
        }
    }
}

/// `std::array::from_fn`, but sure to be inlined into a kernel.
#[inline(always)]
fn each<const N: usize>(value: impl Fn(usize) -> f64) -> [f64; N] {
    let mut values = [0.0; N];
    for (index, place) in values.iter_mut().enumerate() {
        *place = value(index);
    }
    values
}

fn point_reflection<const N: usize>(end: [f64; N], inner: [f64; N]) -> [f64; N] {
    each(|i| end[i] * 2.0 - inner[i])
}

/// Low-passes one track in place. Does nothing if `cutoff_hz` is at or above the Nyquist frequency.
pub(crate) fn smooth(values: &mut [f32], cutoff_hz: f64, fps: f64) {
    let Some(filter) = LowPass::new(cutoff_hz, fps) else { return };
    // Mirrored at the ends, so that an outlier in the first or last frame has little weight.
    let half_done = filter.forwards(values.len(), |frame| [values[frame].into()], |_, inner| inner);
    half_done.backwards(|frame, [smooth]| values[frame] = smooth as f32);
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
