//! Smoothing of a foot's correction that leaves its stances as they are.

use crate::math::Vec3;

/// The most that bending the curve may cost. Beyond it, the solve would lose its precision.
const MAX_STIFFNESS: f64 = 1e10;

/// Whittaker smoothing: the curve that minimises its weighted distance from `values` plus its second
/// differences. Where the weight is 1 it is a low-pass filter at `cutoff_hz`; it follows heavier
/// frames closely, and leaves them without a kink.
pub(super) fn smooth_weighted(values: &mut [Vec3], weights: &[f32], cutoff_hz: f64, fps: f64) {
    let frames = values.len();
    let period = fps / (std::f64::consts::TAU * cutoff_hz);
    let stiffness = (period * period * period * period).min(MAX_STIFFNESS);
    // The upper bands of the symmetric system, and its right side.
    let mut bands: Vec<[f64; 3]> = weights.iter().map(|&w| [f64::from(w), 0.0, 0.0]).collect();
    let mut right: Vec<_> =
        values.iter().zip(&bands).map(|(v, b)| v.cast::<f64>() * b[0]).collect();
    for first in 0..frames.saturating_sub(2) {
        let rows = [[1.0, -2.0, 1.0], [4.0, -2.0, 0.0], [1.0, 0.0, 0.0]];
        for (band, row) in bands[first..].iter_mut().zip(rows) {
            band.iter_mut().zip(row).for_each(|(sum, term)| *sum += stiffness * term);
        }
    }
    for row in 0..frames {
        let ([pivot, near, far], known) = (bands[row], right[row]);
        if row + 1 < frames {
            bands[row + 1][0] -= near * near / pivot;
            bands[row + 1][1] -= near * far / pivot;
            right[row + 1] -= known * (near / pivot);
        }
        if row + 2 < frames {
            bands[row + 2][0] -= far * far / pivot;
            right[row + 2] -= known * (far / pivot);
        }
    }
    for row in (0..frames).rev() {
        let [pivot, near, far] = bands[row];
        let later = |by: usize| right.get(row + by).copied().unwrap_or_default();
        right[row] = (right[row] - later(1) * near - later(2) * far) / pivot;
        values[row] = right[row].cast();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wave_at_the_cutoff_is_halved_except_where_it_is_held() {
        let wave =
            |frame: usize| Vec3::x() * libm::cosf(std::f32::consts::TAU * frame as f32 / 60.0);
        let mut values: Vec<Vec3> = (0..900).map(wave).collect();
        let weights: Vec<f32> = (0..900).map(|frame| if frame < 600 { 1.0 } else { 1e6 }).collect();
        smooth_weighted(&mut values, &weights, 2.0, 120.0);
        assert!((values[300].x - 0.5).abs() < 0.01, "{}", values[300].x);
        assert!((620..900).all(|frame| (values[frame] - wave(frame)).norm() < 1e-3));
    }
}
