//! Smooth envelopes over time, which never fall below their input.

use std::collections::VecDeque;

use nalgebra::Vector3;

use crate::math::{Vec3, smoothstep};

/// 1 at each flag, and easing to 0 within `fade` frames of the nearest.
pub(crate) fn around(flags: &[bool], fade: usize) -> Vec<f32> {
    of_weights(&flags.iter().map(|&flag| f32::from(flag)).collect::<Vec<_>>(), fade)
}

/// A smooth curve that is nowhere under `weights`, and is 0 from `fade` frames beyond them.
pub(crate) fn of_weights(weights: &[f32], fade: usize) -> Vec<f32> {
    let vectors: Vec<Vec3> = weights.iter().map(|&weight| Vec3::x() * weight).collect();
    of_vectors(&vectors, fade).iter().map(|vector| vector.x).collect()
}

/// The same for vectors, as far as neighbours point the same way.
///
/// A sliding maximum comes first, so that the box filters after it do not lower any peak.
pub(crate) fn of_vectors(values: &[Vec3], fade: usize) -> Vec<Vec3> {
    let reach = (fade / 2).min(values.len());
    mean(&mean(&longest(values, reach), reach / 2), reach - reach / 2)
}

/// 1 up to `near` and 0 from `far`.
pub(crate) fn within(value: f32, [near, far]: [f32; 2]) -> f32 {
    if value <= near { 1.0 } else { smoothstep((far - value) / (far - near)) }
}

/// For each value, the longest of those at most `reach` places from it.
fn longest(values: &[Vec3], reach: usize) -> Vec<Vec3> {
    // A monotonic queue: indices of ever shorter values, with the longest in front.
    let (mut queue, mut next) = (VecDeque::<usize>::new(), 0);
    let around = |place: usize| {
        while next < values.len() && next <= place + reach {
            let length = values[next].norm_squared();
            while queue.back().is_some_and(|&last| values[last].norm_squared() <= length) {
                queue.pop_back();
            }
            queue.push_back(next);
            next += 1;
        }
        if queue[0] + reach < place {
            queue.pop_front();
        }
        values[queue[0]]
    };
    (0..values.len()).map(around).collect()
}

/// For each value, the mean of those at most `reach` places from it. That of zeros is exactly zero.
fn mean(values: &[Vec3], reach: usize) -> Vec<Vec3> {
    let mut sums = vec![Vector3::<f64>::zeros()];
    for (place, value) in values.iter().enumerate() {
        sums.push(sums[place] + value.cast());
    }
    let around = |place: usize| {
        let (start, end) = (place.saturating_sub(reach), (place + reach + 1).min(values.len()));
        ((sums[end] - sums[start]) / (end - start) as f64).cast()
    };
    (0..values.len()).map(around).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_envelope_covers_its_values_smoothly_and_ends() {
        let mut weights = [0.0; 100];
        (weights[0], weights[50], weights[53]) = (0.3, 1.0, 0.5);
        let curve = of_weights(&weights, 20);
        assert!(curve.iter().zip(weights).all(|(&got, asked)| got >= asked && got <= 1.0));
        assert!(curve[21..30].iter().chain(&curve[74..]).all(|&weight| weight == 0.0));
        assert!(curve.windows(3).all(|w| (w[0] - 2.0 * w[1] + w[2]).abs() < 0.02));
        assert_eq!(of_weights(&weights, 0), weights);
        assert_eq!(of_weights(&weights, usize::MAX), [1.0; 100]);
    }
}
